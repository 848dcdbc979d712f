//! Splits a table into rows and cells, borrowing from its text.
//!
//! General CSV readers forgive what must not be forgiven here, such as a quote that is never closed
//! and swallows the rows after it, and they drop the blank rows that a spreadsheet counts.

use std::borrow::Cow;
use std::ops::Range;

use ribo_engine::runtime::value::heap;

use crate::data::Problem;

#[derive(Clone)]
pub struct Rows<'t> {
    text: &'t str,
    pub separator: u8,
    position: usize,
    /// The row that was read last, counted from 1 as in a spreadsheet.
    pub number: usize,
    pub cells: Vec<Cell>,
}

/// Without its quotes, or if it has none without the spaces around it.
#[derive(Clone, Copy)]
pub struct Cell {
    start: usize,
    end: usize,
    has_doubled_quotes: bool,
}

impl<'t> Rows<'t> {
    /// The rows from the byte `start` on.
    pub fn new(text: &'t str, start: usize, separator: u8) -> Self {
        Self { text, separator, position: start, number: 0, cells: Vec::new() }
    }

    /// Moves to the next row that is not blank, and tells whether there was one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Problem> {
        while self.position < self.text.len() {
            self.number += 1;
            self.split().map_err(|problem| problem.in_row(self.number))?;
            if !self.cells.iter().all(Cell::is_empty) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(always)]
    pub fn text(&self, cell: &Cell) -> Cow<'t, str> {
        let text = &self.text[cell.range()];
        if cell.has_doubled_quotes { text.replace("\"\"", "\"").into() } else { text.into() }
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'t, str>> {
        self.cells.iter().map(|cell| self.text(cell))
    }

    pub fn range(&self) -> Range<usize> {
        self.cells[0].start..self.cells[self.cells.len() - 1].end
    }

    /// Whether a cell further on may hold the separator.
    pub fn has_quotes(&self) -> bool {
        self.text[self.position..].contains('"')
    }

    /// A separator is one byte, and its cell is kept several times over, outside the heap.
    #[cold]
    fn require_room(&mut self) -> Result<(), Problem> {
        let bytes = 8 * size_of_val(&self.cells[..]);
        heap::charge(bytes).inspect_err(|_| self.position = self.text.len())?;
        heap::refund(bytes);
        Ok(())
    }

    #[inline]
    fn split(&mut self) -> Result<(), Problem> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let is_space = |byte: u8| byte == b' ' || byte == b'\t' && separator != b'\t';
        let skip_spaces = |mut at: usize| {
            while bytes.get(at).is_some_and(|&byte| is_space(byte)) {
                at += 1;
            }
            at
        };
        let mut at = self.position;
        self.cells.clear();
        loop {
            let start = skip_spaces(at);
            if bytes.get(start) == Some(&b'"') {
                let cell =
                    quoted_cell(bytes, start).inspect_err(|_| self.position = bytes.len())?;
                self.cells.push(cell);
                at = skip_spaces(cell.end + 1);
            } else {
                at = cell_end(bytes, start, separator);
                let mut end = at;
                while end > start && is_space(bytes[end - 1]) {
                    end -= 1;
                }
                self.cells.push(Cell { start, end, has_doubled_quotes: false });
            }
            self.position = match bytes.get(at) {
                Some(&byte) if byte == separator => {
                    if self.cells.len() == self.cells.capacity() {
                        self.require_room()?;
                    }
                    at += 1;
                    continue;
                }
                Some(b'\r') if bytes.get(at + 1) == Some(&b'\n') => at + 2,
                Some(b'\n' | b'\r') => at + 1,
                None => at,
                Some(_) => {
                    self.position =
                        memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |n| at + n);
                    return Err(Problem::new("a quoted cell goes on after its closing quote")
                        .at(start..at)
                        .help("close the quote, and double each quote inside it"));
                }
            };
            return Ok(());
        }
    }
}

impl Cell {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }
}

/// The next separator or line end. Cells are short, so it tests eight bytes at a time in place.
#[inline]
fn cell_end(bytes: &[u8], mut at: usize, separator: u8) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    while let Some(&chunk) = bytes[at..].first_chunk() {
        // The lowest bit that is set marks the first equal byte (Hacker's Delight, 6-1).
        let equal = |byte: u8| {
            let difference = u64::from_le_bytes(chunk) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        match equal(separator) | equal(b'\n') | equal(b'\r') {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    memchr::memchr3(separator, b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

fn quoted_cell(bytes: &[u8], quote: usize) -> Result<Cell, Problem> {
    let mut cell = Cell { start: quote + 1, end: quote + 1, has_doubled_quotes: false };
    loop {
        cell.end += memchr::memchr(b'"', &bytes[cell.end..])
            .ok_or_else(|| Problem::new("a quote is never closed").at(quote..quote + 1))?;
        if bytes.get(cell.end + 1) != Some(&b'"') {
            return Ok(cell);
        }
        (cell.end, cell.has_doubled_quotes) = (cell.end + 2, true);
    }
}
