//! The regular expressions that this thread has compiled, and searching with them under the limits.

use std::cell::Cell;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::meta::Cache;
use regex_automata::util::captures::Captures;
use regex_automata::util::iter::Searcher;
use regex_automata::{Input, Match};
use ribo_library::pattern::{self, Pattern};

use crate::fault::{Fault, Result, codes, quoted};
use crate::limits::{self, Reservation};

/// Past this, all that was compiled is forgotten.
const KEPT_BYTES: usize = 32 << 20;

#[derive(Default)]
struct Compiled {
    by_pattern: IndexMap<Box<str>, Box<Matcher>, RandomState>,
    /// The position of the one that was used last, which in a loop is the next one too.
    latest: usize,
    bytes: usize,
}

pub(crate) struct Matcher {
    pattern: Pattern,
    cache: Cache,
    /// Those of the latest search that asked for them.
    pub groups: Captures,
    uses: u32,
    bytes: usize,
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
        if self.bytes > KEPT_BYTES {
            *self = Self::default();
        }
        if self.by_pattern.get_index(self.latest).is_none_or(|(known, _)| **known != *pattern) {
            self.latest = match self.by_pattern.get_index_of(pattern) {
                Some(known) => known,
                None => {
                    self.by_pattern.insert_full(pattern.into(), Matcher::new(pattern)?.into()).0
                }
            };
        }
        let matcher = &mut self.by_pattern[self.latest];
        let outcome = work(matcher);
        // Its tables grow as it is used, but adding them up takes as long as a short search.
        if matcher.uses.is_multiple_of(64) || matcher.uses < 64 {
            let bytes = 4096
                + pattern.len()
                + matcher.pattern.regex.memory_usage()
                + matcher.cache.memory_usage();
            self.bytes = self.bytes + bytes - std::mem::replace(&mut matcher.bytes, bytes);
        }
        matcher.uses = matcher.uses.wrapping_add(1);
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
        Ok(Self { pattern, cache, groups, uses: 0, bytes: 0 })
    }

    pub fn is_match(&mut self, text: &str) -> Result<bool> {
        self.admit(text.len())?;
        let input = Input::new(text).earliest(true);
        Ok(self.pattern.regex.search_half_with(&mut self.cache, &input).is_some())
    }

    /// The next match, with its `groups` if they are wanted.
    pub fn next(
        &mut self,
        searcher: &mut Searcher<'_>,
        wants_groups: bool,
    ) -> Result<Option<Match>> {
        // Any search may read to the end, so that all of them together take quadratic time.
        self.admit(searcher.input().get_span().len())?;
        let Self { pattern: Pattern { regex, .. }, cache, groups, .. } = self;
        Ok(searcher.advance(|input| {
            if !wants_groups {
                return Ok(regex.search_with(cache, input));
            }
            regex.search_captures_with(cache, input, groups);
            Ok(groups.get_match())
        }))
    }

    /// A search cannot be interrupted. So one is not begun that at worst would outlast the time
    /// limit even at a nanosecond a step.
    fn admit(&self, bytes: usize) -> Result<()> {
        let steps = self.pattern.positions.saturating_mul(bytes);
        let is_too_long = |left: std::time::Duration| left.as_nanos() < steps as u128;
        if steps > 1 << 24 && limits::time_left().is_some_and(is_too_long) {
            let message =
                format!("a search of {bytes} bytes for this pattern could outlast the time limit");
            return Err(Fault::fatal(codes::TIMEOUT, message));
        }
        limits::work(32 + steps.min(1 << 24))
    }
}
