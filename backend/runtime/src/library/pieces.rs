//! Cutting a text into an array of texts.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::search;
use crate::fault::Result;
use crate::limits::STRIDE;
use crate::simd::Bytes;
use crate::value::{Array, Kind, MAX_SHORT_TEXT, Text, Value};

pub(super) fn chars(text: &str) -> Result<Array> {
    let character =
        |(at, character): (usize, char)| Value::text(&text[at..at + character.len_utf8()]);
    Array::of_ascii(text).unwrap_or_else(|| Array::collect(text.char_indices().map(character)))
}

pub(super) fn split(text: &str, separator: &str) -> Result<Array> {
    // Counting the fields of a line is quicker than growing their array.
    let expected = match *separator.as_bytes() {
        [byte] if text.len() <= STRIDE => {
            1 + search::count(text.as_bytes(), |it| it.simd_eq(Bytes::splat(byte)))
        }
        _ => Array::FIRST_CAPACITY,
    };
    let mut pieces = Pieces::new(text, expected)?;
    search::split(
        text,
        separator,
        #[inline(always)]
        |piece| pieces.push(piece),
    )?;
    Ok(pieces.array)
}

pub(super) fn lines(text: &str) -> Result<Array> {
    let mut pieces = Pieces::new(text, Array::FIRST_CAPACITY)?;
    let mut start = 0;
    search::positions(
        text.as_bytes(),
        |it| it.simd_eq(Bytes::splat(b'\n')),
        |end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            pieces.push(line.strip_suffix('\r').unwrap_or(line))
        },
    )?;
    if start < text.len() {
        pieces.push(&text[start..])?;
    }
    Ok(pieces.array)
}

pub(super) fn words(text: &str) -> Result<Array> {
    let is_control = |bytes: Bytes| bytes.min(Bytes::splat(b' ')).simd_eq(bytes);
    let expected = match text.len() {
        ..=STRIDE => 1 + search::count(text.as_bytes(), is_control),
        _ => Array::FIRST_CAPACITY,
    };
    // Any whitespace starts with a space, a byte below that, or one of four others.
    let may_be_space = |bytes: Bytes| {
        let is = |byte| bytes.simd_eq(Bytes::splat(byte));
        is_control(bytes) | is(0xc2) | is(0xe1) | is(0xe2) | is(0xe3)
    };
    let (mut pieces, mut start) = (Pieces::new(text, expected)?, 0);
    search::positions(text.as_bytes(), may_be_space, |end| {
        let Some(rest) = text[end..].strip_prefix(char::is_whitespace) else { return Ok(()) };
        match std::mem::replace(&mut start, text.len() - rest.len()) {
            start if start < end => pieces.push(&text[start..end]),
            _ => Ok(()),
        }
    })?;
    if start < text.len() {
        pieces.push(&text[start..])?;
    }
    Ok(pieces.array)
}

/// The words of a text are mostly repeats, so each shares the last equal piece in its bucket.
struct Pieces<'a> {
    whole: &'a str,
    array: Array,
    latest: Vec<Value>,
}

impl<'a> Pieces<'a> {
    const FIRST_SHARED: usize = 4096;
    /// A longer piece is more likely a line, which is seldom repeated.
    const SHARED_LENGTHS: std::ops::Range<usize> = MAX_SHORT_TEXT + 1..32;
    const MAX_BUCKETS: usize = 1 << 17;

    #[inline(always)]
    fn new(whole: &'a str, expected: usize) -> Result<Self> {
        Ok(Self { whole, array: Array::with_room(Kind::Text, expected)?, latest: Vec::new() })
    }

    /// `piece` lies within the whole.
    #[inline(always)]
    fn push(&mut self, piece: &str) -> Result<()> {
        if self.array.len() >= Self::FIRST_SHARED && Self::SHARED_LENGTHS.contains(&piece.len()) {
            return self.push_shared(piece);
        }
        let start = piece.as_ptr().addr() - self.whole.as_ptr().addr();
        self.array.push(Text::cut(self.whole, start..start + piece.len())?.into())
    }

    #[inline(never)]
    fn push_shared(&mut self, piece: &str) -> Result<()> {
        let count = self.array.len();
        if self.latest.len() < count.min(Self::MAX_BUCKETS) {
            self.latest = vec![Value::NULL; (4 * count).next_power_of_two().min(Self::MAX_BUCKETS)];
        }
        let bucket = FixedState::default().hash_one(piece) as usize & (self.latest.len() - 1);
        if self.latest[bucket].as_bytes() != Some(piece.as_bytes()) {
            self.latest[bucket] = Value::text(piece)?;
        }
        self.array.push(self.latest[bucket].clone())
    }
}
