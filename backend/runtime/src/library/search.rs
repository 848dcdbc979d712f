//! Searching a text, a stride at a time, so that a long search heeds the time limit.

use std::ops::Range;

use memchr::memmem::{self, Finder, FinderRev};

use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::value::same_bytes;

/// Whether `part` occurs at the byte `start`.
#[inline]
pub(super) fn is_at(text: &str, start: usize, part: &str) -> Result<bool> {
    limits::work(part.len() / 16)?;
    let there = text.as_bytes().get(start..start + part.len());
    Ok(there.is_some_and(|there| same_bytes(there, part.as_bytes())))
}

pub(super) fn contains(text: &str, part: &str) -> Result<bool> {
    // For a short text, building a finder would take longer than the search.
    if text.len() <= STRIDE || part.len() > text.len() {
        return limits::work(text.len()).map(|()| text.contains(part));
    }
    Ok(find(&Finder::new(part), text.as_bytes(), 0)?.is_some())
}

/// Where `part` first occurs.
pub(super) fn first(text: &str, part: &str) -> Result<Option<usize>> {
    if text.len() > STRIDE && part.len() <= text.len() {
        return find(&Finder::new(part), text.as_bytes(), 0);
    }
    let found = match *part.as_bytes() {
        [byte] if text.len() < 16 => text.bytes().position(|other| other == byte),
        [byte] => memchr::memchr(byte, text.as_bytes()),
        _ if part.len() > text.len() => None,
        _ => memmem::find(text.as_bytes(), part.as_bytes()),
    };
    limits::work(found.map_or(text.len(), |at| at + part.len())).map(|()| found)
}

/// Where `part` last occurs. It searches the windows of [`find`], from the end.
pub(super) fn last(text: &str, part: &str) -> Result<Option<usize>> {
    let (mut end, len) = (text.len(), part.len());
    let Some(finder) = (len <= end).then(|| FinderRev::new(part)) else { return Ok(None) };
    while end >= len {
        let start = end.saturating_sub(STRIDE + 2 * len);
        let found = finder.rfind(&text.as_bytes()[start..end]);
        limits::work(8 + end - start - found.unwrap_or(0))?;
        if let Some(offset) = found {
            return Ok(Some(start + offset));
        }
        end = start + len - 1;
    }
    Ok(None)
}

/// Visits what lies before, between and after the occurrences of `separator`, as `str::split` does.
#[inline]
pub(super) fn split(
    text: &str,
    separator: &str,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let mut start = 0;
    match *separator.as_bytes() {
        [] => {
            return text
                .split("")
                .try_for_each(|piece| limits::work(8).and_then(|()| visit(piece)));
        }
        [byte] => {
            for end in memchr::memchr_iter(byte, text.as_bytes()) {
                limits::work(8 + (end - start) / 8)?;
                visit(&text[start..end])?;
                start = end + 1;
            }
            limits::work((text.len() - start) / 8)?;
        }
        _ if separator.len() > text.len() => {}
        _ => {
            let finder = Finder::new(separator);
            while let Some(end) = find(&finder, text.as_bytes(), start)? {
                visit(&text[start..end])?;
                start = end + separator.len();
            }
        }
    }
    visit(&text[start..])
}

/// The position of the first character at or after `from` that passes `test`.
#[inline]
pub(super) fn position(
    text: &str,
    from: usize,
    test: impl Fn(char) -> bool,
) -> Result<Option<usize>> {
    for stride in strides(text, from) {
        let found = text[stride.clone()].find(&test);
        limits::work(found.unwrap_or(stride.len()))?;
        if let Some(offset) = found {
            return Ok(Some(stride.start + offset));
        }
    }
    Ok(None)
}

/// The position just after the last character that passes `test`.
#[inline]
pub(super) fn end_of_last(text: &str, test: impl Fn(char) -> bool) -> Result<Option<usize>> {
    let mut end = text.len();
    while end > 0 {
        let start = text.floor_char_boundary(end.saturating_sub(STRIDE));
        let kept = text[start..end].trim_end_matches(|character| !test(character)).len();
        limits::work(end - start - kept)?;
        if kept > 0 {
            return Ok(Some(start + kept));
        }
        end = start;
    }
    Ok(None)
}

/// Cuts the text from `start` on into ranges of whole characters.
pub(super) fn strides(text: &str, mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let stride = start..text.floor_char_boundary(start + STRIDE);
        start = stride.end;
        (!stride.is_empty()).then_some(stride)
    })
}

/// Searches windows that overlap by the needle's length, and are at least twice as long.
fn find(finder: &Finder<'_>, text: &[u8], mut start: usize) -> Result<Option<usize>> {
    let len = finder.needle().len();
    while start + len <= text.len() {
        let end = text.len().min(start + STRIDE + 2 * len);
        let found = finder.find(&text[start..end]);
        limits::work(8 + found.map_or(end - start, |offset| offset + len))?;
        if let Some(offset) = found {
            return Ok(Some(start + offset));
        }
        start = end - len + 1;
    }
    Ok(None)
}
