//! `ribo/text`.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::iter;
use std::str::FromStr;

use foldhash::fast::FixedState;

use super::{range, string};
use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::value::expect::mismatch;
use crate::value::{Array, MAX_SHORT_TEXT, Text, Value};

#[inline]
pub(super) fn concat(left: Value, right: &Value) -> Result<Text> {
    let mut left = left.into_text().map_err(|found| mismatch("a text", &found))?;
    left.append(string(right)?)?;
    Ok(left)
}

pub(super) fn slice(text: &str, from: &Value, to: &Value) -> Result<Text> {
    let range = range(from, to, text.len())?;
    let inside_character = || {
        Fault::new(
            codes::INDEX_OUT_OF_RANGE,
            format!("the range {range:?} cuts a character in two"),
        )
    };
    Text::new(text.get(range.clone()).ok_or_else(inside_character)?)
}

pub(super) fn trim(value: &Value) -> Result<Value> {
    let text = string(value)?;
    let trimmed = text.trim();
    if trimmed.len() == text.len() {
        return Ok(value.clone());
    }
    limits::work(text.len())?;
    Value::text(trimmed)
}

pub(super) fn chars(text: &str) -> Result<Array> {
    Array::collect(
        text.char_indices()
            .map(|(at, character)| Value::text(&text[at..at + character.len_utf8()])),
    )
}

pub(super) fn bytes(text: &str) -> Result<Array> {
    Array::integers(text.len(), |index| text.as_bytes()[index].into())
}

pub(super) fn split(text: &str, separator: &str) -> Result<Array> {
    let &[byte] = separator.as_bytes() else { return pieces(text.split(separator)) };
    let mut start = 0;
    pieces(memchr::memchr_iter(byte, text.as_bytes()).chain([text.len()]).map(|end| {
        let piece = &text[start..end];
        start = end + 1;
        piece
    }))
}

/// Pieces of a text are mostly repeats, so a long one shares the last equal piece in its bucket.
pub(super) fn pieces<'a>(pieces: impl Iterator<Item = &'a str>) -> Result<Array> {
    const FIRST_SHARED: usize = 1024;
    const MAX_BUCKETS: usize = 1 << 17;
    let mut array = Array::empty()?;
    let mut latest: Vec<Value> = Vec::new();
    for piece in pieces {
        if piece.len() <= MAX_SHORT_TEXT || array.len() < FIRST_SHARED {
            array.push(Value::text(piece)?)?;
            continue;
        }
        if latest.len() < array.len().min(MAX_BUCKETS) {
            latest = vec![Value::NULL; (4 * array.len()).next_power_of_two().min(MAX_BUCKETS)];
        }
        let bucket = FixedState::default().hash_one(piece) as usize & (latest.len() - 1);
        if latest[bucket].as_bytes() != Some(piece.as_bytes()) {
            latest[bucket] = Value::text(piece)?;
        }
        array.push(latest[bucket].clone())?;
    }
    Ok(array)
}

/// `rewrite` makes a text at most `growth` times as long, which is charged before it runs.
pub(super) fn rewritten(
    text: &str,
    growth: usize,
    rewrite: impl Fn(&str) -> String,
) -> Result<Text> {
    limits::charge(growth * text.len())?;
    let result = rewrite(text);
    limits::refund(growth * text.len());
    Text::new(&result)
}

/// The text as a literal in ribo's syntax.
pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for (at, character) in text.char_indices() {
        match character {
            '\n' => quoted += "\\n",
            '\r' => quoted += "\\r",
            '\t' => quoted += "\\t",
            '"' | '\\' => quoted.extend(['\\', character]),
            '$' if text[at..].starts_with("${") => quoted += "\\$",
            _ if character.is_control() => _ = write!(quoted, "\\u{{{:x}}}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

pub(super) fn replace(text: &str, from: &str, to: &str) -> Result<Text> {
    let count = text.matches(from).count();
    let len = (text.len() - count * from.len()).saturating_add(count.saturating_mul(to.len()));
    Text::from_parts(len, separated(text.split(from), to))
}

pub(super) fn repeat(text: &str, count: i64) -> Result<Text> {
    let negative = || {
        Fault::new(codes::COUNT_OUT_OF_RANGE, format!("a text cannot be repeated {count} times"))
    };
    let count = usize::try_from(count).map_err(|_| negative())?;
    let count = if text.is_empty() { 0 } else { count };
    Text::from_parts(text.len().saturating_mul(count), iter::repeat_n(text, count))
}

pub(super) fn join(parts: &Array, separator: &str) -> Result<Text> {
    limits::work(4 * parts.len())?;
    let mut len = separator.len() * parts.len().saturating_sub(1);
    for part in parts.iter() {
        len += string(&part)?.len();
    }
    let mut joined = Text::new("")?;
    for (index, part) in parts.iter().enumerate() {
        joined.append_toward(if index > 0 { separator } else { "" }, len)?;
        joined.append_toward(string(&part)?, len)?;
    }
    Ok(joined)
}

pub(super) fn parse<T: FromStr + Into<Value>>(text: &str) -> Result<Array> {
    Array::collect(text.parse::<T>().ok().map(|parsed| Ok(parsed.into())))
}

fn separated<'a>(
    parts: impl Iterator<Item = &'a str>,
    separator: &'a str,
) -> impl Iterator<Item = &'a str> {
    parts.flat_map(move |part| [separator, part]).skip(1)
}
