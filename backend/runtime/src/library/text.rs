//! Joining, trimming and parsing texts.

use std::iter;
use std::str::FromStr;

use super::search;
use crate::fault::{Fault, Result, codes};
use crate::limits::{self, STRIDE};
use crate::value::{Array, Borrowed, Text, TextBuilder, Value, digit_count, expect};

/// Appends in place if `left` is unique.
#[inline]
pub fn concat(left: Text, right: &Text) -> Result<Text> {
    let mut text = TextBuilder::after(left);
    text.reserve(right.len())?;
    text.push(right)?;
    text.finish()
}

/// Appends texts, and signed integers in digits, as a chain of `concat` and `format` would.
#[inline]
pub fn interpolate(left: Text, parts: &[Value]) -> Result<Text> {
    let number = |part: &Value| part.bits().cast_signed();
    let len = |part: &Value| match part.as_text() {
        Some(text) => text.len(),
        None => digit_count(number(part).unsigned_abs()) + usize::from(number(part) < 0),
    };
    let mut text = TextBuilder::after(left);
    text.reserve(parts.iter().map(len).sum())?;
    for part in parts {
        match part.as_text() {
            Some(part) => text.push(part)?,
            None => {
                if number(part) < 0 {
                    text.push_str("-")?;
                }
                text.push_digits(number(part).unsigned_abs())?
            }
        }
    }
    text.finish()
}

#[derive(Clone, Copy)]
pub(super) enum Ends {
    Start,
    End,
    Both,
}

#[inline(always)]
pub(super) fn trim(text: &Text, ends: Ends) -> Result<Text> {
    let is_visible = |character: char| !character.is_whitespace();
    // Usually a few spaces are followed by a visible character in ASCII.
    if text.len() <= STRIDE {
        let start = match ends {
            Ends::End => 0,
            Ends::Start | Ends::Both => text.len() - text.trim_ascii_start().len(),
        };
        let rest =
            if let Ends::Start = ends { &text[start..] } else { text[start..].trim_ascii_end() };
        if let (Some(first), Some(last)) = (rest.bytes().next(), rest.bytes().next_back())
            && first.is_ascii_graphic()
            && last.is_ascii_graphic()
        {
            limits::work(text.len() - rest.len())?;
            return text.part(start..start + rest.len()).expect("whole characters were trimmed");
        }
    }
    let end = match ends {
        Ends::Start => text.len(),
        Ends::End | Ends::Both => search::end_of_last(text, is_visible)?.unwrap_or(0),
    };
    let start = match ends {
        Ends::End => 0,
        Ends::Start | Ends::Both => search::position(&text[..end], 0, is_visible)?.unwrap_or(end),
    };
    text.part(start..end).expect("whole characters were trimmed")
}

pub(super) fn replace(text: &Text, from: &str, to: &str) -> Result<Text> {
    /// If it could grow by more, the result is measured first, so that it is refused at once.
    const UNMEASURED_GROWTH: usize = 1 << 24;
    let Some(first) = search::first(text, from)? else { return Ok(text.clone()) };
    let (before, rest) = text.split_at(first);
    let (growth, mut pieces) = (to.len().saturating_sub(from.len()), 2);
    if growth.saturating_mul(rest.len()) > UNMEASURED_GROWTH {
        pieces = 0;
        search::split(rest, from, |_| {
            pieces += 1;
            Ok(())
        })?;
    }
    let expected = growth.saturating_mul(pieces - 1).saturating_add(text.len());
    let (mut replaced, mut separator) = (TextBuilder::new(), "");
    replaced.reserve(expected)?;
    replaced.push_str(before)?;
    search::split(rest, from, |piece| {
        replaced.push_str(std::mem::replace(&mut separator, to))?;
        replaced.push_str(piece)
    })?;
    // A short result must not hold the memory that was set aside for a long one.
    let replaced = replaced.finish()?;
    if replaced.len() < expected / 2 { Text::new(&replaced) } else { Ok(replaced) }
}

pub(super) fn repeat(text: &str, count: i64) -> Result<Text> {
    let negative = || {
        Fault::new(codes::COUNT_OUT_OF_RANGE, format!("a text cannot be repeated {count} times"))
    };
    let count = usize::try_from(count).map_err(|_| negative())?;
    let count = if text.is_empty() { 0 } else { count };
    let len = text.len().saturating_mul(count);
    if let (&[first, ..], ..=STRIDE) = (text.as_bytes(), len)
        && text.len() <= 8
        && text.bytes().all(|byte| byte == first)
    {
        let mut repeated = TextBuilder::new();
        repeated.reserve(len)?;
        repeated.push_repeated(first.into(), len)?;
        return repeated.finish();
    }
    // Appending a short text many times would be slow, so it is first repeated into a block.
    const BLOCK_BYTES: usize = 4096;
    if len <= BLOCK_BYTES || text.len() > BLOCK_BYTES {
        return Text::from_parts(len, iter::repeat_n(text, count));
    }
    let block = text.repeat(BLOCK_BYTES / text.len());
    let rest = &block[..len % block.len()];
    Text::from_parts(len, iter::repeat_n(&*block, len / block.len()).chain([rest]))
}

pub(super) fn join(parts: &Array, separator: &Text) -> Result<Text> {
    match parts.texts() {
        Some(texts) => join_all(texts, separator),
        None => join_all(parts.iter(), separator),
    }
}

#[inline(always)]
fn join_all<'a>(
    parts: impl ExactSizeIterator<Item = Borrowed<'a>> + Clone,
    separator: &Text,
) -> Result<Text> {
    let count = parts.len();
    // Reporting each part on its own would take as long as copying it.
    let report = |index: usize| match index % STRIDE {
        0 => limits::work(2 * STRIDE.min(count - index)),
        _ => Ok(()),
    };
    let mut len = separator.len() * count.saturating_sub(1);
    for (index, part) in parts.clone().enumerate() {
        report(index)?;
        len = len.saturating_add(expect::text(&part, "a text")?.len());
    }
    let (mut joined, is_separated) = (TextBuilder::new(), !separator.is_empty());
    joined.reserve(len)?;
    for (index, part) in parts.enumerate() {
        if is_separated && index > 0 {
            joined.push(separator)?;
        }
        report(index)?;
        part.as_text().map_or(Ok(()), |part| joined.push(part))?;
    }
    joined.finish()
}

pub(super) fn parse<T: FromStr>(text: &str) -> Result<Option<T>> {
    limits::work(4 * text.len()).map(|()| text.parse().ok())
}

pub(super) fn parse_radix(text: &str, base: i64) -> Result<Option<i64>> {
    if !(2..=36).contains(&base) {
        let message = format!("the base must be from 2 to 36, but it is {base}");
        return Err(Fault::new(codes::FAILED, message));
    }
    limits::work(4 * text.len()).map(|()| i64::from_str_radix(text, base as u32).ok())
}
