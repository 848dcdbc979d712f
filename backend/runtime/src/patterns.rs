//! The regular expressions that this thread has compiled, and searching with them under the limits.

use std::cell::Cell;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::iter::Searcher;
use regex_automata::{Anchored, Input, Match, hybrid};
use ribo_library::pattern::{self, Pattern};

use crate::fault::{Fault, Result, codes, quoted};
use crate::limits::{self, Reservation};

/// Past this, all that was compiled is forgotten.
const KEPT_BYTES: usize = 32 << 20;
/// The most that the slowest engine may need on a thread without limits.
const SHARED_BYTES: usize = 4 << 20;
/// About what the slowest engine takes to try one part of a pattern at one byte.
const NANOS_PER_STEP: usize = 10;
/// A search that takes at most so long is begun without a look at the clock.
const SHORT_NANOS: usize = 1 << 20;

#[derive(Default)]
struct Compiled {
    by_pattern: IndexMap<Box<str>, Box<Matcher>, RandomState>,
    /// The position of the one that was used last, which in a loop is the next one too.
    latest: usize,
    bytes: usize,
}

pub(crate) struct Matcher {
    source: Box<str>,
    pattern: Pattern,
    cache: Cache,
    /// Made for the first search that could otherwise take too long.
    quick: Option<Box<(hybrid::regex::Regex, hybrid::regex::Cache)>>,
    /// Those of the latest search that asked for them.
    pub groups: Captures,
    uses: u32,
    bytes: usize,
}

/// A compiled pattern for a thread that has no limits, and so makes only short searches.
pub struct SharedPattern {
    pub source: Box<str>,
    regex: Regex,
    /// It searches only texts of fewer bytes.
    text_limit: usize,
}

thread_local! {
    /// It is taken out while it is in use, since the evaluation may pause and change threads.
    static COMPILED: Cell<Option<Box<Compiled>>> = const { Cell::new(None) };
}

pub(crate) fn with<T>(pattern: &str, work: impl FnOnce(&mut Matcher) -> Result<T>) -> Result<T> {
    limits::work(16 + pattern.len())?;
    let mut compiled = ribo_stack::local(&COMPILED, Cell::take).unwrap_or_default();
    let outcome = compiled.with(pattern, work);
    ribo_stack::local(&COMPILED, |kept| kept.set(Some(compiled)));
    outcome
}

impl Compiled {
    fn with<T>(
        &mut self,
        pattern: &str,
        work: impl FnOnce(&mut Matcher) -> Result<T>,
    ) -> Result<T> {
        if self.by_pattern.get_index(self.latest).is_none_or(|(known, _)| **known != *pattern) {
            self.latest = match self.by_pattern.get_index_of(pattern) {
                Some(known) => known,
                None => {
                    self.by_pattern.insert_full(pattern.into(), Matcher::new(pattern)?.into()).0
                }
            };
        }
        let matcher = &mut self.by_pattern[self.latest];
        let is_huge = matcher.pattern.search_bytes > KEPT_BYTES;
        let _tables =
            is_huge.then(|| Reservation::new(matcher.pattern.search_bytes)).transpose()?;
        let outcome = work(matcher);
        // Its tables grow as it is used, but adding them up takes as long as a short search.
        if is_huge || matcher.uses.is_multiple_of(64) || matcher.uses < 64 {
            let bytes = 4096
                + 2 * pattern.len()
                + matcher.quick.as_ref().map_or(0, |it| 2 * it.1.memory_usage())
                + matcher.pattern.regex.memory_usage()
                + matcher.cache.memory_usage();
            self.bytes = self.bytes + bytes - std::mem::replace(&mut matcher.bytes, bytes);
        }
        matcher.uses = matcher.uses.wrapping_add(1);
        if self.bytes > KEPT_BYTES {
            *self = Self::default();
        }
        outcome
    }
}

impl Matcher {
    fn new(source: &str) -> Result<Self> {
        let pattern = pattern::compile(source).map_err(|problem| {
            Fault::new(
                codes::FAILED,
                format!("{} is no regular expression: {problem}", quoted(source)),
            )
        })?;
        drop(Reservation::new(pattern.regex.memory_usage())?);
        limits::check_deadline()?;
        let (cache, groups) = (pattern.regex.create_cache(), pattern.regex.create_captures());
        Ok(Self { source: source.into(), pattern, cache, quick: None, groups, uses: 0, bytes: 0 })
    }

    pub fn is_match(&mut self, text: &str) -> Result<bool> {
        let input = Input::new(text).earliest(true);
        if !self.admits(text.len(), false)? {
            return Ok(self.search_quickly(&input, false)?.is_some());
        }
        Ok(self.pattern.regex.search_half_with(&mut self.cache, &input).is_some())
    }

    /// The next match, with its `groups` if they are wanted.
    pub fn next(
        &mut self,
        searcher: &mut Searcher<'_>,
        wants_groups: bool,
    ) -> Result<Option<Match>> {
        // Any search may read to the end, so that all of them together take quadratic time.
        if self.admits(searcher.input().get_span().len(), wants_groups)? {
            return Ok(searcher.advance(|input| Ok(self.search(input, wants_groups))));
        }
        let mut refusal = None;
        let found = searcher.advance(|input| {
            Ok(self.search_quickly(input, wants_groups).unwrap_or_else(|fault| {
                refusal = Some(fault);
                None
            }))
        });
        refusal.map_or(Ok(found), Err)
    }

    #[inline]
    fn search(&mut self, input: &Input<'_>, wants_groups: bool) -> Option<Match> {
        if !wants_groups {
            return self.pattern.regex.search_with(&mut self.cache, input);
        }
        self.pattern.regex.search_captures_with(&mut self.cache, input, &mut self.groups);
        self.groups.get_match()
    }

    /// As [`Matcher::search`], in one quick pass over the text or else not at all.
    #[cold]
    fn search_quickly(&mut self, input: &Input<'_>, wants_groups: bool) -> Result<Option<Match>> {
        let too_slow = || {
            let bytes = input.get_span().len();
            let message = format!("a search of {bytes} bytes for this pattern could take too long");
            Fault::fatal(codes::TIMEOUT, message)
        };
        let (regex, cache) = &mut **match &mut self.quick {
            Some(quick) => quick,
            none => {
                let regex = pattern::compile_quick(&self.source).ok_or_else(too_slow)?;
                let cache = regex.create_cache();
                self.uses = 0;
                none.insert(Box::new((regex, cache)))
            }
        };
        // Earlier searches may have filled the cache.
        let found = regex.try_search(cache, input).or_else(|_| {
            regex.reset_cache(cache);
            regex.try_search(cache, input)
        });
        let found = found.map_err(|_| too_slow())?;
        limits::work(2 * (found.map_or(input.end(), |it| it.end()) - input.start()))?;
        match found {
            Some(found) if wants_groups => {
                let matched = input.clone().range(found.range()).anchored(Anchored::Yes);
                let is_admitted = self.admits(found.len(), true)?;
                is_admitted.then(|| self.search(&matched, true)).ok_or_else(too_slow)
            }
            found => Ok(found),
        }
    }

    /// Whether a search of so many bytes ends in time even at worst, since it cannot be interrupted.
    #[inline]
    fn admits(&self, bytes: usize, wants_groups: bool) -> Result<bool> {
        limits::work(32 + self.pattern.positions.saturating_mul(bytes).min(1 << 24))?;
        let nanos = self.worst_nanos_per_byte(wants_groups).saturating_mul(bytes);
        Ok(nanos <= SHORT_NANOS
            || limits::longest_operation().is_none_or(|most| most.as_nanos() >= nanos as u128))
    }

    #[inline]
    fn worst_nanos_per_byte(&self, wants_groups: bool) -> usize {
        // Each step copies the places of all the groups.
        let copies = if wants_groups { self.groups.group_len() / 2 } else { 0 };
        self.pattern.positions.saturating_mul(NANOS_PER_STEP + copies)
    }
}

impl SharedPattern {
    pub fn new(source: &str) -> Result<Self> {
        with(source, |matcher| {
            let (regex, nanos) =
                (matcher.pattern.regex.clone(), matcher.worst_nanos_per_byte(true));
            let is_small = matcher.pattern.search_bytes <= SHARED_BYTES;
            let text_limit = if is_small { SHORT_NANOS / nanos.max(1) } else { 0 };
            Ok(Self { source: source.into(), regex, text_limit })
        })
    }

    /// A function that appends the places of the groups of the first match in a text, if any. It
    /// gives false, and appends nothing, if the text is too long.
    pub fn searcher(&self) -> impl FnMut(&str, &mut Vec<Range<usize>>) -> bool {
        let mut groups = self.regex.create_captures();
        move |text, found| {
            let is_short = text.len() < self.text_limit;
            if is_short {
                self.regex.search_captures(&Input::new(text), &mut groups);
                found.extend(places(&groups));
            }
            is_short
        }
    }
}

/// Where each group lies in the text, and none if there was no match. One that took no part is empty.
#[inline]
pub(crate) fn places(groups: &Captures) -> impl ExactSizeIterator<Item = Range<usize>> {
    let slots = if groups.is_match() { groups.slots() } else { &[] };
    slots.as_chunks().0.iter().map(|ends| match ends {
        [Some(start), Some(end)] => start.get()..end.get(),
        _ => 0..0,
    })
}
