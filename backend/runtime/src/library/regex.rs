//! Operations with regular expressions.

use std::ops::Range;

use regex_automata::Input;
use regex_automata::util::iter::Searcher;

use crate::fault::Result;
use crate::limits::{self, Reservation};
use crate::value::{Array, Text, TextBuilder, Value};
use crate::{Evaluation, patterns};

fn searcher(text: &str) -> Searcher<'_> {
    Searcher::new(Input::new(text))
}

pub(super) fn find(pattern: &str, text: &str) -> Result<Option<Text>> {
    let found = patterns::with(pattern, |matcher| matcher.next(&mut searcher(text), false))?;
    found.map(|found| Text::new(&text[found.range()])).transpose()
}

pub(super) fn find_all(pattern: &str, text: &str) -> Result<Array> {
    patterns::with(pattern, |matcher| {
        let (mut all, mut searcher) = (Array::empty()?, searcher(text));
        while let Some(found) = matcher.next(&mut searcher, false)? {
            all.push(Value::text(&text[found.range()])?)?;
        }
        Ok(all)
    })
}

/// Empty if there is no match.
pub(super) fn captures(
    evaluation: &mut Evaluation<'_>,
    pattern: &str,
    text: &Text,
) -> Result<Array> {
    let streams = evaluation.streams.as_mut();
    if let Some(places) = streams.and_then(|streams| streams.host.searched_ahead(pattern, text)) {
        limits::work(16 + pattern.len() + text.len())?;
        return parts(text, places.iter().cloned());
    }
    patterns::with(pattern, |matcher| match matcher.next(&mut searcher(text), true)? {
        Some(_) => parts(text, patterns::places(&matcher.groups)),
        None => Array::empty(),
    })
}

fn parts(text: &Text, places: impl ExactSizeIterator<Item = Range<usize>>) -> Result<Array> {
    let part = |place| text.part(place).expect("a group holds whole characters").map(Value::from);
    Array::collect(places.map(part))
}

pub(super) fn split(pattern: &str, text: &str) -> Result<Array> {
    patterns::with(pattern, |matcher| {
        let (mut parts, mut searcher, mut start) = (Array::empty()?, searcher(text), 0);
        while let Some(found) = matcher.next(&mut searcher, false)? {
            parts.push(Value::text(&text[start..found.start()])?)?;
            start = found.end();
        }
        parts.push(Value::text(&text[start..])?).map(|()| parts)
    })
}

pub(super) fn replace(pattern: &str, text: &str, with: &str) -> Result<Text> {
    limits::work(with.len())?;
    let references = memchr::memchr_iter(b'$', with.as_bytes()).count();
    patterns::with(pattern, |matcher| {
        let (mut replaced, mut searcher, mut start) = (TextBuilder::new(), searcher(text), 0);
        let mut expanded = String::new();
        while let Some(found) = matcher.next(&mut searcher, references > 0)? {
            replaced.push_str(&text[start..found.start()])?;
            start = found.end();
            if references > 0 {
                let most = references.saturating_mul(found.len()).saturating_add(with.len());
                drop(Reservation::new(most)?);
                limits::work(most)?;
                expanded.clear();
                matcher.groups.interpolate_string_into(text, with, &mut expanded);
            }
            replaced.push_str(if references > 0 { &expanded } else { with })?;
        }
        replaced.push_str(&text[start..])?;
        replaced.finish()
    })
}
