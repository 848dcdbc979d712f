//! Splits a table into rows and cells, borrowing from its text.
//!
//! General CSV readers forgive what must not be forgiven here, such as a quote that is never closed
//! and swallows the rows after it, and they drop the blank rows that a spreadsheet counts.

use std::borrow::Cow;
use std::ops::Range;

use ribo_runtime::convert::{ConvertError, Converted};
use ribo_runtime::limits::{self, Reservation};
use ribo_runtime::simd::{self, Bytes};

use super::{NO_CELLS, guard};
use crate::encoding::after_mark;

#[derive(Clone)]
pub struct Rows<'t> {
    pub text: &'t str,
    pub separator: u8,
    /// Whether the file ends with the text. If not, a row that reaches its end is not read.
    is_last: bool,
    /// The bytes at which the row that was read last starts, and the next.
    pub start: usize,
    pub position: usize,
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
    pub fn new(text: &'t str, start: usize, separator: u8, is_last: bool) -> Self {
        Self { text, separator, is_last, start, position: start, number: 0, cells: Vec::new() }
    }

    /// Moves to the next row that is not blank, and tells whether there was one. A row with a
    /// quoted cell is not blank.
    #[inline(always)]
    pub fn advance(&mut self) -> Converted<bool> {
        while self.position < self.text.len() {
            (self.start, self.number) = (self.position, self.number + 1);
            let Some(end) = self.split().map_err(|error| error.in_row(self.number))? else {
                self.number -= 1;
                break;
            };
            self.position = end;
            limits::work(32 + 4 * (end - self.start))?;
            if self.cells.iter().any(|cell| cell.is_quoted || !cell.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As [`Rows::advance`], once the separator is settled.
    #[inline(always)]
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

    /// Whether a cell's bytes are its text, and are not only guards.
    #[inline(always)]
    pub fn is_verbatim(&self, cell: &Cell) -> bool {
        !cell.has_doubled_quotes
            && self.text.as_bytes().get(cell.start) != Some(&(guard::GUARD as u8))
    }

    #[inline]
    pub fn has_no_cells(&self) -> bool {
        matches!(&self.cells[..], [only] if !only.is_quoted && self.text(only) == NO_CELLS)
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

    /// A separator is one byte, and its cell is kept several times over, outside the heap.
    #[cold]
    fn make_room(&mut self) -> Converted<()> {
        Reservation::new(8 * size_of_val(&self.cells[..]))?;
        self.cells.reserve(2 * CellEnds::BLOCK);
        Ok(())
    }

    /// Finds the cells of the row at `start`, and gives its end. `None` if more text may continue it.
    #[inline(always)]
    fn split(&mut self) -> Converted<Option<usize>> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let is_space = |byte: u8| byte == b' ' || byte == b'\t' && separator != b'\t';
        let skip_spaces =
            |at: usize| at + bytes[at..].iter().take_while(|&&it| is_space(it)).count();
        let mut start = after_mark(self.text, self.start);
        let mut ends = CellEnds::from(bytes, start, separator);
        self.cells.clear();
        loop {
            if self.cells.capacity() - self.cells.len() <= CellEnds::BLOCK {
                self.make_room()?;
            }
            while let Some(end) = ends.next_if_plain() {
                self.cells.push(Cell { start, end, is_quoted: false, has_doubled_quotes: false });
                start = end + 1;
            }
            // A space, a tab and a quote all come before any letter or digit.
            let is_plain = bytes.get(start).is_none_or(|&first| first > b'"' || first == b'\n');
            if !is_plain {
                start = skip_spaces(start);
            }
            let at = if !is_plain && bytes.get(start) == Some(&b'"') {
                let Some(cell) = quoted_cell(bytes, start) else { return self.unclosed(start) };
                self.cells.push(cell);
                let at = skip_spaces(cell.end + 1);
                ends.pass(at + 1);
                at
            } else {
                if !is_plain {
                    ends.pass(start);
                }
                let (at, is_quoted, has_doubled_quotes) = (ends.next(), false, false);
                let spaces =
                    bytes[start..at].iter().rev().take_while(|&&it| it <= b' ' && is_space(it));
                self.cells.push(Cell {
                    start,
                    end: at - spaces.count(),
                    is_quoted,
                    has_doubled_quotes,
                });
                at
            };
            match bytes[at..] {
                [byte, ..] if byte == separator => start = at + 1,
                [b'\n', ..] => return Ok(Some(at + 1)),
                [b'\r', b'\n', ..] => return Ok(Some(at + 2)),
                [] | [b'\r'] => return Ok(self.is_last.then_some(bytes.len())),
                [b'\r', ..] => return Ok(Some(at + 1)),
                _ => return Err(self.after_quote(start..at)),
            }
        }
    }

    #[cold]
    fn unclosed(&mut self, quote: usize) -> Converted<Option<usize>> {
        if !self.is_last {
            return Ok(None);
        }
        self.position = self.text.len();
        Err(ConvertError::new("a quote is never closed").at(quote..quote + 1))
    }

    /// Moves on to the end of the line, where a search for the header goes on.
    #[cold]
    fn after_quote(&mut self, cell: Range<usize>) -> ConvertError {
        let rest = &self.text.as_bytes()[cell.end..];
        self.position = cell.end + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let error = ConvertError::new("a quoted cell goes on after its closing quote").at(cell);
        error.with_help("close the quote, and double each quote inside it")
    }
}

impl Cell {
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }
}

/// The separators and line ends from some byte on, found 64 bytes at a time.
struct CellEnds<'t> {
    bytes: &'t [u8],
    separator: u8,
    /// A bit for each that is still to come in the block at `block`.
    found: u64,
    block: usize,
    /// Those that are a separator, after a cell with no space or quote at either end.
    plain: u64,
}

impl<'t> CellEnds<'t> {
    const BLOCK: usize = 64;

    #[inline(always)]
    fn from(bytes: &'t [u8], block: usize, separator: u8) -> Self {
        let [separators, line_ends, low] = simd::classify_block(bytes, block, |vector| {
            let is = |byte| vector.simd_eq(Bytes::splat(byte));
            [is(separator), is(b'\n') | is(b'\r'), vector.min(Bytes::splat(b'"')).simd_eq(vector)]
        });
        let found = separators | line_ends;
        let doubtful = low & !found;
        // The carry runs from a cell's first byte to its end.
        let starts_badly = (!found).wrapping_add((found << 1 | 1) & doubtful);
        Self {
            bytes,
            separator,
            found,
            block,
            plain: separators & !starts_badly & !(doubtful << 1),
        }
    }

    /// The next, if it is in this block and its cell needs no look. The first of each later block
    /// is taken by [`CellEnds::next`], so the cell starts in this block too.
    #[inline(always)]
    fn next_if_plain(&mut self) -> Option<usize> {
        (self.found & self.found.wrapping_neg() & self.plain != 0).then(|| self.take())
    }

    #[inline(always)]
    fn take(&mut self) -> usize {
        let at = self.block + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        at
    }

    /// After the last comes the end of the bytes.
    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.found == 0 {
            if self.block + Self::BLOCK >= self.bytes.len() {
                return self.bytes.len();
            }
            *self = Self::from(self.bytes, self.block + Self::BLOCK, self.separator);
        }
        self.take()
    }

    /// Drops those before the byte `at`.
    #[inline(always)]
    fn pass(&mut self, at: usize) {
        match at - self.block {
            passed @ ..Self::BLOCK => self.found &= u64::MAX << passed,
            _ => (self.found, self.block) = (0, at - Self::BLOCK),
        }
    }
}

/// `None` if the quote is not closed.
#[inline(always)]
fn quoted_cell(bytes: &[u8], quote: usize) -> Option<Cell> {
    let mut cell =
        Cell { start: quote + 1, end: quote + 1, is_quoted: true, has_doubled_quotes: false };
    loop {
        cell.end += match simd::matches(bytes, cell.end, |it| it.simd_eq(Bytes::splat(b'"'))) {
            0 => memchr::memchr(b'"', &bytes[cell.end..])?,
            near => near.trailing_zeros() as usize,
        };
        if bytes.get(cell.end + 1) != Some(&b'"') {
            return Some(cell);
        }
        (cell.end, cell.has_doubled_quotes) = (cell.end + 2, true);
    }
}
