//! Splits a table into rows and cells, borrowing from its text.
//!
//! General CSV readers forgive what must not be forgiven here, such as a quote that is never closed
//! and swallows the rows after it, and they drop the blank rows that a spreadsheet counts.

use std::borrow::Cow;
use std::ops::Range;

use ribo_runtime::convert::{ConvertError, Converted};
use ribo_runtime::limits::{self, Reservation};

use super::guard;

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
    pub is_quoted: bool,
    has_doubled_quotes: bool,
}

impl<'t> Rows<'t> {
    /// The rows from the byte `start` on.
    pub fn new(text: &'t str, start: usize, separator: u8) -> Self {
        Self { text, separator, position: start, number: 0, cells: Vec::new() }
    }

    /// Moves to the next row that is not blank, and tells whether there was one. A row with a
    /// quoted cell is not blank.
    #[inline]
    pub fn advance(&mut self) -> Converted<bool> {
        while self.position < self.text.len() {
            let start = self.position;
            self.number += 1;
            self.split().map_err(|error| error.in_row(self.number))?;
            limits::work(32 + 4 * (self.position - start))?;
            if self.cells.iter().any(|cell| cell.is_quoted || !cell.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As [`Rows::advance`], once the separator is settled.
    #[inline]
    pub fn advance_to_data(&mut self) -> Converted<bool> {
        let has_row = self.advance()?;
        if has_row && self.separator == b'\t' && self.cells.iter().any(|cell| cell.is_quoted) {
            self.refuse_swallowed_rows()?;
        }
        Ok(has_row)
    }

    /// Many programs write tab-separated files in which a quote is a character like any other. If
    /// the lines between two quotes have the tabs of whole rows, the file could be of either kind.
    fn refuse_swallowed_rows(&self) -> Converted<()> {
        let is_doubtful = |cell: &&Cell| {
            let text = &self.text[cell.range()];
            text.contains('\n') && text.matches('\t').count() + 1 >= self.cells.len()
        };
        let Some(cell) = self.cells.iter().find(is_doubtful) else { return Ok(()) };
        let lines = self.text[cell.range()].matches('\n').count() + 1;
        let message = format!(
            "the quote is ambiguous: it could open one cell of {lines} lines, or be a character in \
             the first of {lines} rows"
        );
        let help = "for rows, put each cell that holds a quote in quotes, and double that quote; \
                    for one cell, save the table with commas";
        Err(ConvertError::new(message)
            .with_help(help)
            .in_row(self.number)
            .at(cell.start - 1..cell.start))
    }

    /// A cell's text, without the guard that keeps it from being a formula.
    #[inline(always)]
    pub fn text(&self, cell: &Cell) -> Cow<'t, str> {
        let text = guard::remove(&self.text[cell.range()]);
        if cell.has_doubled_quotes { text.replace("\"\"", "\"").into() } else { text.into() }
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'t, str>> {
        self.cells.iter().map(|cell| self.text(cell))
    }

    pub fn range(&self) -> Range<usize> {
        self.cells[0].start..self.cells[self.cells.len() - 1].end
    }

    /// Whether the row is several cells, all of them empty. Programs that quote every cell write a blank
    /// row so.
    pub fn is_all_empty(&self) -> bool {
        self.cells.len() > 1 && self.cells.iter().all(Cell::is_empty)
    }

    /// Whether a quote stands inside a cell, as one does when a row is split at the wrong places.
    pub fn has_stray_quote(&self) -> bool {
        self.cells.iter().any(|cell| !cell.is_quoted && self.text[cell.range()].contains('"'))
    }

    pub fn starts_with(&self, start: &str) -> bool {
        self.text[self.position..].starts_with(start)
    }

    /// Whether a cell further on may hold the separator.
    pub fn has_quotes(&self) -> bool {
        self.text[self.position..].contains('"')
    }

    /// A separator is one byte, and its cell is kept several times over, outside the heap.
    #[cold]
    fn require_room(&self) -> Converted<()> {
        Reservation::new(8 * size_of_val(&self.cells[..]))?;
        Ok(())
    }

    #[inline]
    fn split(&mut self) -> Converted<()> {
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
                self.cells.push(Cell { start, end, is_quoted: false, has_doubled_quotes: false });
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
                    return Err(ConvertError::new("a quoted cell goes on after its closing quote")
                        .at(start..at)
                        .with_help("close the quote, and double each quote inside it"));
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

fn quoted_cell(bytes: &[u8], quote: usize) -> Converted<Cell> {
    let mut cell =
        Cell { start: quote + 1, end: quote + 1, is_quoted: true, has_doubled_quotes: false };
    loop {
        cell.end += memchr::memchr(b'"', &bytes[cell.end..])
            .ok_or_else(|| ConvertError::new("a quote is never closed").at(quote..quote + 1))?;
        if bytes.get(cell.end + 1) != Some(&b'"') {
            return Ok(cell);
        }
        (cell.end, cell.has_doubled_quotes) = (cell.end + 2, true);
    }
}
