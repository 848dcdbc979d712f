//! A piece of a file with the rows that were found in it, and what a format does to find them.

use memchr::{memchr_iter, memrchr2};
use ribo_runtime::Result;
use ribo_runtime::convert::{Packed, Word};

use super::search::Searched;
use super::source::End;

/// A longer row is left to the converter, which heeds the limits as it goes.
pub const MAX_PACKED_ROW: usize = 1 << 18;

/// The part of a reader that runs on any thread. It makes no value and reports no error.
pub trait Syntax: Send + Sync {
    /// Guesses where the last whole row in `bytes` ends. A wrong guess only costs time. Unless more
    /// bytes are `ready`, no whole row may come after it, since that would be kept waiting.
    fn guess_end(&self, bytes: &[u8], _is_ready: bool) -> Option<usize> {
        memchr::memrchr(b'\n', bytes).map(|feed| feed + 1)
    }

    /// Finds the rows, taking the text to start with one. It stops before a row that the next chunk
    /// may continue, and after one that is malformed.
    fn scan(&self, text: &Text<'_>, found: &mut Found) -> Result<()>;
}

/// What is scanned.
pub struct Text<'a> {
    pub text: &'a str,
    /// Whether no row comes before it.
    pub is_first: bool,
    /// Whether the file ends with it.
    pub is_last: bool,
}

#[derive(Default)]
pub struct Found {
    pub rows: Vec<Row>,
    pub packed: Packed,
    /// The bytes that the rows take.
    pub len: usize,
    /// With the blank ones.
    pub row_count: usize,
    /// In a table: by field, the sum of the packed numbers.
    pub sums: Vec<f64>,
    /// In JSON: a bit for each field that a packed row has.
    pub fields: u128,
    /// Whether each packed row is a line, as a text.
    pub has_lines: bool,
    pub searched: Searched,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub start: usize,
    /// From 1 in its chunk.
    pub number: usize,
    /// Without one, the converter reads the row.
    pub word: Option<Word>,
}

#[derive(Default)]
pub struct Chunk {
    pub text: String,
    pub is_first: bool,
    pub end: Option<End>,
    pub found: Found,
    /// Of the end of the rows, from the start of the text.
    pub extent: Position,
}

/// The line ends before a place, and the characters between the last of them and it.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub lines: usize,
    pub column: usize,
}

impl Found {
    /// Adds the row that lies between the last one and `end`.
    #[inline(always)]
    pub fn push(&mut self, end: usize, word: Option<Word>) {
        self.row_count += 1;
        self.rows.push(Row { start: self.len, number: self.row_count, word });
        self.len = end;
    }

    /// Whether a row that ends at `end` may be packed.
    #[inline(always)]
    pub fn has_room(&self, end: usize) -> bool {
        end < Packed::MAX_INPUT && !self.packed.is_full()
    }
}

impl Chunk {
    pub fn is_last(&self) -> bool {
        matches!(self.end, Some(End::Complete))
    }

    pub fn scan(&mut self, syntax: &dyn Syntax) -> Result<()> {
        let text = Text { text: &self.text, is_first: self.is_first, is_last: self.is_last() };
        let Found { mut rows, mut packed, mut searched, .. } = std::mem::take(&mut self.found);
        rows.clear();
        packed.clear();
        searched.clear();
        self.found = Found { rows, packed, searched, ..Found::default() };
        syntax.scan(&text, &mut self.found)?;
        self.extent = Position::of(&self.text[..self.found.len]);
        Ok(())
    }
}

impl Position {
    /// Of the end of `text`.
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
        let line = memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1);
        let lines = memchr_iter(b'\n', bytes).count() + lone_returns.count();
        Self { lines, column: text[line..].chars().count() }
    }

    pub fn then(self, more: Self) -> Self {
        let column = more.column + if more.lines == 0 { self.column } else { 0 };
        Self { lines: self.lines + more.lines, column }
    }
}
