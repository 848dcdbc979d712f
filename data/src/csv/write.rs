//! Writes a value as CSV that reads back the same, and in which no text can become a formula.
//!
//! Besides where CSV needs them, quotes are put around a text that the reader would otherwise take
//! for something else: a blank row, a repeated header, a row of totals, or the start of another format.

use std::io::Write;

use ribo_diagnostics::Diagnostic;
use ribo_runtime::convert::{Ty, TyKind};
use ribo_runtime::limits;

use super::guard::{self, GUARD};
use super::number::non_finite;
use super::totals::is_total_label;
use super::{CODE_FENCE, NO_CELLS, is_one_cell};
use crate::Error;
use crate::encoding::MARK;
use crate::serialize::{Batched, Buffer, write_json};
use crate::view::{Shown, View};

/// An array has a row for each element, a dict for each entry, and anything else is one row. Rows
/// that are structs have a header.
pub fn write(view: &View<'_>, out: &mut Batched<'_>) -> Result<(), Error> {
    let ty = view.ty().required();
    let ty = if let TyKind::Set(set) = ty.kind { ty.part(set.array) } else { ty };
    let mut rows = RowWriter::new(if let TyKind::Array(it) = *ty.kind { ty.part(it) } else { ty });
    let mut table = Table::new(out, &mut rows.state);
    match (view.show()?, ty.kind) {
        (Shown::Null, _) => return Ok(()),
        (Shown::List(elements), TyKind::Array(_) | TyKind::Any) => {
            // A refusal is to leave no part of a table behind.
            if let Shown::List(mut all) = view.show()?
                && rows.has_keys()
            {
                all.try_for_each(|row| rows.require_same_keys(&row))?;
            }
            rows.start(out)?;
            elements.into_iter().try_for_each(|row| rows.write(row, out))?;
        }
        (Shown::Pairs(mut pairs), _) => pairs.try_for_each(|pair| table.cells(pair))?,
        (Shown::Object(entries), TyKind::Dict(_)) => {
            for (key, value) in entries {
                table.text(&key)?;
                table.cells([value])?;
            }
        }
        _ if is_one_cell(ty) => table.cells([view.clone()])?,
        _ => table.parts(view)?,
    }
    // An empty file is `None`, so `Some([])` is a blank line.
    let is_empty_some = !rows.state.has_lines && matches!(view.ty().kind, TyKind::Option(_));
    out.put(if is_empty_some { "\n" } else { "" })
}

/// Writes the elements of an array or a stream.
pub struct RowWriter<'s> {
    element: Ty<'s>,
    state: State,
    /// The first that has keys.
    first: Option<View<'s>>,
    count: usize,
}

impl<'s> RowWriter<'s> {
    pub fn new(element: Ty<'s>) -> Self {
        Self { element, state: State::default(), first: None, count: 0 }
    }

    /// Writes the header of a table of structs, which has one even without rows.
    pub fn start(&mut self, out: &mut Batched<'_>) -> Result<(), Error> {
        match self.element.kind {
            TyKind::Struct(product) if !self.state.has_header && !product.fields.is_empty() => {
                Table::new(out, &mut self.state)
                    .header(product.fields.iter().map(|field| &*field.name))
            }
            _ => Ok(()),
        }
    }

    pub fn write(&mut self, row: View<'s>, out: &mut Batched<'_>) -> Result<(), Error> {
        if self.has_keys() {
            self.require_same_keys(&row)?;
        }
        self.start(out)?;
        self.count += 1;
        let may_be_totals = self.count > 2 && self.state.has_header;
        let mut table = Table { may_be_totals, ..Table::new(out, &mut self.state) };
        if is_one_cell(row.ty()) { table.cells([row]) } else { table.parts(&row) }
    }

    fn has_keys(&self) -> bool {
        matches!(self.element.kind, TyKind::Dict(_) | TyKind::Any)
    }

    fn require_same_keys(&mut self, row: &View<'s>) -> Result<(), Error> {
        let Shown::Object(entries) = row.show()? else { return Ok(()) };
        let Shown::Object(expected) = self.first.get_or_insert_with(|| row.clone()).show()? else {
            return Ok(());
        };
        let mut is_same = entries.len() == expected.len();
        for ((key, _), (expected, _)) in entries.zip(expected) {
            limits::work(16 + key.len())?;
            is_same &= *key == *expected;
        }
        let message = "the rows have different keys, so they make no table";
        if is_same { Ok(()) } else { Err(Diagnostic::error(message).into()) }
    }
}

/// What has been written of a table.
#[derive(Default)]
struct State {
    has_lines: bool,
    has_header: bool,
    first_name: Option<String>,
}

struct Table<'a, 'o> {
    out: &'a mut Batched<'o>,
    state: &'a mut State,
    line: Line,
    /// Whether the reader would look for totals in this row, if it were the last.
    may_be_totals: bool,
}

/// What has been written of the current line.
#[derive(Clone, Copy, PartialEq)]
enum Line {
    Fresh,
    /// So many cells, all empty. They wait, since a row of nothing else needs quotes.
    EmptyCells(usize),
    Cells,
}

impl<'a, 'o> Table<'a, 'o> {
    fn new(out: &'a mut Batched<'o>, state: &'a mut State) -> Self {
        Self { out, state, line: Line::Fresh, may_be_totals: false }
    }

    /// Writes a row with a cell for each part of `row`.
    fn parts(&mut self, row: &View<'_>) -> Result<(), Error> {
        if let Some(fields) = row.declared_fields().filter(|_| self.state.has_header) {
            limits::work(64)?;
            return self.cells(fields.map(|(_, cell)| cell));
        }
        match row.show()? {
            Shown::List(cells) => self.cells(cells),
            Shown::Object(entries) => {
                if !self.state.has_header
                    && let Shown::Object(names) = row.show()?
                {
                    self.header(names.map(|(name, _)| name))?;
                }
                self.cells(entries.map(|(_, cell)| cell))
            }
            _ => self.cells([row.clone()]),
        }
    }

    fn header(
        &mut self,
        names: impl Iterator<Item = impl std::ops::Deref<Target = str>>,
    ) -> Result<(), Error> {
        let mut first = None;
        for name in names {
            self.text(&name)?;
            first.get_or_insert_with(|| name.to_owned());
        }
        (self.state.has_header, self.state.first_name) = (true, first);
        self.cells([])
    }

    /// Ends the line with `cells`.
    fn cells<'v>(&mut self, cells: impl IntoIterator<Item = View<'v>>) -> Result<(), Error> {
        for cell in cells {
            let is_json = matches!(cell.ty().required().kind, TyKind::Json(_));
            match cell.show()? {
                Shown::Null if matches!(cell.ty().kind, TyKind::Json(_)) => self.bare("null"),
                Shown::Null => self.guards("", &cell),
                Shown::Bool(value) => self.bare(if value { "true" } else { "false" }),
                Shown::Int(number) => self.bare(itoa::Buffer::new().format(number)),
                Shown::UInt(number) => self.bare(itoa::Buffer::new().format(number)),
                Shown::Decimal(digits) => self.bare(&digits),
                Shown::Float(number) if number.is_finite() => self
                    .start_cell()
                    .and_then(|()| write!(self.out, "{number:?}").map_err(Error::Output)),
                Shown::Float(number) => self.bare(non_finite(number)),
                Shown::String(ref value) if !is_json && let Some(text) = value.as_text() => {
                    if guard::is_only_guards(text) {
                        self.guards(text, &cell)
                    } else {
                        self.text(text)
                    }
                }
                Shown::Variant { name, payload, .. } if payload.is_empty() => self.text(&name),
                _ => {
                    let mut json = Buffer::default();
                    write_json(cell, &mut json)?;
                    self.text(&String::from_utf8_lossy(&json.bytes))
                }
            }?;
        }
        match self.line {
            Line::Fresh => self.put(NO_CELLS)?,
            Line::EmptyCells(count) => {
                self.put("\"\"")?;
                self.commas(count - 1)?;
            }
            Line::Cells => {}
        }
        (self.line, self.state.has_lines) = (Line::Fresh, true);
        self.put("\n")
    }

    /// Writes `text`, which holds nothing but apostrophes, with a guard for each `Some` of `cell`.
    fn guards(&mut self, text: &str, cell: &View<'_>) -> Result<(), Error> {
        let (mut guards, mut inner) = (String::new(), cell.clone());
        while let TyKind::Option(_) = inner.ty().kind
            && let Some(content) = inner.inside_some()?
        {
            guards.push(GUARD);
            inner = content;
        }
        if guards.is_empty() { self.text(text) } else { self.bare(&(guards + text)) }
    }

    fn text(&mut self, text: &str) -> Result<(), Error> {
        if text.is_empty() && self.line != Line::Cells {
            let before = if let Line::EmptyCells(count) = self.line { count } else { 0 };
            self.line = Line::EmptyCells(before + 1);
            return Ok(());
        }
        let (is_quoted, is_guarded) = (self.needs_quotes(text), guard::is_needed(text));
        self.start_cell()?;
        if !is_quoted && !is_guarded {
            return self.put(text);
        }
        let quote = if is_quoted { "\"" } else { "" };
        self.put(quote)?;
        if is_guarded {
            self.put(GUARD.encode_utf8(&mut [0; 4]))?;
        }
        for piece in text.split_inclusive('"') {
            limits::work(16)?;
            self.put(piece)?;
            self.put(if piece.ends_with('"') { "\"" } else { "" })?;
        }
        self.put(quote)
    }

    fn needs_quotes(&self, text: &str) -> bool {
        // A spreadsheet in another locale splits at semicolons, which would expose what follows one.
        if text.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r'))
            || text.trim().len() < text.len()
        {
            return true;
        }
        match self.line {
            Line::Cells => false,
            Line::Fresh if text.starts_with(MARK) => true,
            _ if self.may_be_totals && is_total_label(text) => true,
            Line::EmptyCells(_) => false,
            Line::Fresh if !self.state.has_lines => {
                ["[", "{", "sep=", CODE_FENCE].iter().any(|it| text.starts_with(it))
            }
            Line::Fresh => text == NO_CELLS || self.state.first_name.as_deref() == Some(text),
        }
    }

    fn bare(&mut self, cell: &str) -> Result<(), Error> {
        self.start_cell()?;
        self.put(cell)
    }

    fn start_cell(&mut self) -> Result<(), Error> {
        match std::mem::replace(&mut self.line, Line::Cells) {
            Line::Fresh => Ok(()),
            Line::EmptyCells(count) => self.commas(count),
            Line::Cells => self.put(","),
        }
    }

    fn commas(&mut self, count: usize) -> Result<(), Error> {
        (0..count).try_for_each(|_| self.put(","))
    }

    #[inline(always)]
    fn put(&mut self, text: &str) -> Result<(), Error> {
        self.out.put(text)
    }
}
