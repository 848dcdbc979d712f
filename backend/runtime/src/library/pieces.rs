//! Cutting a text into an array of texts.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::search;
use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::value::{Array, Kind, MAX_SHORT_TEXT, Text, Value};

pub(super) fn chars(text: &str) -> Result<Array> {
    let character =
        |(at, character): (usize, char)| Value::text(&text[at..at + character.len_utf8()]);
    Array::of_ascii(text).unwrap_or_else(|| Array::collect(text.char_indices().map(character)))
}

pub(super) fn split(text: &str, separator: &str) -> Result<Array> {
    // Counting the fields of a line is quicker than growing their array.
    let expected = match *separator.as_bytes() {
        [byte] if text.len() <= STRIDE => 1 + memchr::memchr_iter(byte, text.as_bytes()).count(),
        _ => Array::FIRST_CAPACITY,
    };
    let mut pieces = Pieces::new(text, expected)?;
    search::split(text, separator, |piece| pieces.push(piece))?;
    Ok(pieces.array)
}

pub(super) fn lines(text: &str) -> Result<Array> {
    let mut pieces = Pieces::new(text, Array::FIRST_CAPACITY)?;
    for line in text.lines() {
        limits::work(16 + line.len())?;
        pieces.push(line)?;
    }
    Ok(pieces.array)
}

pub(super) fn words(text: &str) -> Result<Array> {
    let (mut pieces, mut start) = (Pieces::new(text, Array::FIRST_CAPACITY)?, 0);
    while start < text.len() {
        let stride_end = text.floor_char_boundary(start + STRIDE);
        let end = search::position(text, stride_end, char::is_whitespace)?.unwrap_or(text.len());
        limits::work(4 * (end - start))?;
        text[start..end].split_whitespace().try_for_each(|word| pieces.push(word))?;
        start = end;
    }
    Ok(pieces.array)
}

/// The pieces of a text are mostly repeats, so a long one shares the last equal piece in its bucket.
struct Pieces<'a> {
    whole: &'a str,
    array: Array,
    latest: Vec<Value>,
}

impl<'a> Pieces<'a> {
    const FIRST_SHARED: usize = 1024;
    const MAX_BUCKETS: usize = 1 << 17;

    #[inline(always)]
    fn new(whole: &'a str, expected: usize) -> Result<Self> {
        Ok(Self { whole, array: Array::with_room(Kind::Text, expected)?, latest: Vec::new() })
    }

    /// `piece` lies within the whole.
    #[inline(always)]
    fn push(&mut self, piece: &str) -> Result<()> {
        if piece.len() > MAX_SHORT_TEXT && self.array.len() >= Self::FIRST_SHARED {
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
