//! Searching a text, a stride at a time, so that a long search heeds the time limit.

use std::ops::Range;

use memchr::memmem::{self, Finder, FinderRev};

use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::simd::{self, Bytes};
use crate::value::same_bytes;

/// Whether `part` occurs at the byte `start`.
#[inline]
pub(super) fn is_at(text: &str, start: usize, part: &str) -> Result<bool> {
    limits::work(part.len() / 16)?;
    let there = text.as_bytes().get(start..start + part.len());
    Ok(there.is_some_and(|there| same_bytes(there, part.as_bytes())))
}

pub(super) fn contains(text: &str, part: &str) -> Result<bool> {
    if part.len() == 1 {
        return Ok(first(text, part)?.is_some());
    }
    // For a short text, building a finder would take longer than the search.
    if text.len() <= STRIDE || part.len() > text.len() {
        return limits::work(text.len()).map(|()| text.contains(part));
    }
    Ok(find(&Finder::new(part), text.as_bytes(), 0)?.is_some())
}

/// Where `part` first occurs.
#[inline]
pub(super) fn first(text: &str, part: &str) -> Result<Option<usize>> {
    if text.len() > STRIDE && part.len() <= text.len() {
        return find(&Finder::new(part), text.as_bytes(), 0);
    }
    let found = match *part.as_bytes() {
        [byte] if text.len() <= 16 => {
            let found = simd::matches(text.as_bytes(), 0, |it| it.simd_eq(Bytes::splat(byte)));
            (found != 0).then(|| found.trailing_zeros() as usize)
        }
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
#[inline(always)]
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
            positions(
                text.as_bytes(),
                |it| it.simd_eq(Bytes::splat(byte)),
                #[inline(always)]
                |end| visit(&text[std::mem::replace(&mut start, end + 1)..end]),
            )?;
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

/// Visits the position of each byte that passes `test`. They are found many at a time, since a search
/// for each would mispredict its end.
#[inline(always)]
pub(super) fn positions(
    bytes: &[u8],
    test: impl Fn(Bytes) -> Bytes + Copy,
    mut visit: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    for block in (0..bytes.len()).step_by(64) {
        let mut found = block_of(bytes, block, test);
        limits::work(8 + 8 * found.count_ones() as usize)?;
        while found != 0 {
            visit(block + found.trailing_zeros() as usize)?;
            found &= found - 1;
        }
    }
    Ok(())
}

/// How many bytes of a short text pass `test`.
#[inline(always)]
pub(super) fn count(bytes: &[u8], test: impl Fn(Bytes) -> Bytes + Copy) -> usize {
    (0..bytes.len()).step_by(64).map(|at| block_of(bytes, at, test).count_ones() as usize).sum()
}

/// As [`simd::matches_in_block`], but quicker where fewer bytes are left.
#[inline(always)]
fn block_of(bytes: &[u8], at: usize, test: impl Fn(Bytes) -> Bytes + Copy) -> u64 {
    if bytes.len() <= 16 {
        return simd::matches(bytes, at, test).into();
    }
    let part = |offset: usize| {
        let start = (at + offset).min(bytes.len() - 16);
        let found = u64::from(simd::matches(&bytes[start..][..16], 0, test));
        found >> (at + offset - start).min(16) << offset
    };
    part(0) | part(16) | part(32) | part(48)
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
