//! Writes a value as CSV that reads back the same, and in which no text can become a formula.
//!
//! Besides where CSV needs them, quotes are put around a text that the reader would otherwise take
//! for something else: a blank row, a repeated header, a row of totals, or the start of another format.

use std::fmt::Display;
use std::io::Write;

use ribo_diagnostics::Diagnostic;
use ribo_runtime::convert::TyKind;
use ribo_runtime::limits;

use super::guard::{self, GUARD};
use super::number::non_finite;
use super::structs::is_total_label;
use super::{CODE_FENCE, NO_CELLS, is_one_cell};
use crate::Error;
use crate::serialize::{Buffer, write_json};
use crate::view::{Parts, Shown, View};

/// An array has a row for each element, a dict for each entry, and anything else is one row. Rows
/// that are structs have a header.
pub fn write(view: &View<'_>, out: &mut dyn Write) -> Result<(), Error> {
    let mut table = Table {
        out,
        line: Line::Fresh,
        is_empty: true,
        has_header: false,
        first_name: None,
        may_be_totals: false,
    };
    let ty = view.ty().required();
    let ty = if let TyKind::Set(set) = ty.kind { ty.part(set.array) } else { ty };
    match (view.show()?, ty.kind) {
        (Shown::Null, _) => return Ok(()),
        (Shown::List(rows), &TyKind::Array(element)) => match ty.part(element).kind {
            TyKind::Struct(product) if !product.fields.is_empty() => {
                table.header(product.fields.iter().map(|field| &*field.name))?;
                table.rows(rows)?;
            }
            TyKind::Dict(_) | TyKind::Any => {
                require_same_keys(view).and_then(|()| table.rows(rows))?
            }
            _ => table.rows(rows)?,
        },
        (Shown::List(rows), TyKind::Any) => {
            require_same_keys(view).and_then(|()| table.rows(rows))?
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
    let is_empty_some = table.is_empty && matches!(view.ty().kind, TyKind::Option(_));
    table.put(if is_empty_some { "\n" } else { "" })
}

/// Runs before anything is written, so that a refusal leaves no part of a table behind.
fn require_same_keys(table: &View<'_>) -> Result<(), Error> {
    let Shown::List(rows) = table.show()? else { return Ok(()) };
    let mut first = None::<View<'_>>;
    for row in rows {
        if let Shown::Object(entries) = row.show()?
            && let Shown::Object(expected) = first.get_or_insert(row).show()?
        {
            let mut is_same = entries.len() == expected.len();
            for ((key, _), (expected, _)) in entries.zip(expected) {
                limits::work(16 + key.len())?;
                is_same &= *key == *expected;
            }
            if !is_same {
                let message = "the rows have different keys, so they make no table";
                return Err(Diagnostic::error(message).into());
            }
        }
    }
    Ok(())
}

struct Table<'a> {
    out: &'a mut dyn Write,
    line: Line,
    /// Whether no line has been ended.
    is_empty: bool,
    has_header: bool,
    first_name: Option<String>,
    /// Whether this is the row in which the reader looks for totals.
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

impl Table<'_> {
    fn rows<'v>(&mut self, rows: Parts<'v, View<'v>>) -> Result<(), Error> {
        let last = rows.len().saturating_sub(1);
        for (index, row) in rows.enumerate() {
            self.may_be_totals = index == last && index >= 2 && self.has_header;
            if is_one_cell(row.ty()) { self.cells([row]) } else { self.parts(&row) }?;
        }
        Ok(())
    }

    /// Writes a row with a cell for each part of `row`.
    fn parts(&mut self, row: &View<'_>) -> Result<(), Error> {
        match row.show()? {
            Shown::List(cells) => self.cells(cells),
            Shown::Object(entries) => {
                if !self.has_header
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
        (self.has_header, self.first_name) = (true, first);
        self.cells([])
    }

    /// Ends the line with `cells`.
    fn cells<'v>(&mut self, cells: impl IntoIterator<Item = View<'v>>) -> Result<(), Error> {
        for cell in cells {
            let is_json = matches!(cell.ty().required().kind, TyKind::Json(_));
            match cell.show()? {
                Shown::Null if matches!(cell.ty().kind, TyKind::Json(_)) => self.bare("null"),
                Shown::Null => self.guards("", &cell),
                Shown::Bool(value) => self.bare(value),
                Shown::Int(number) => self.bare(number),
                Shown::UInt(number) => self.bare(number),
                Shown::Decimal(digits) => self.bare(digits),
                Shown::Float(number) if number.is_finite() => self.bare(format_args!("{number:?}")),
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
        (self.line, self.is_empty) = (Line::Fresh, false);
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
        if guards.is_empty() { self.text(text) } else { self.bare(format_args!("{guards}{text}")) }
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
        if text.contains([',', ';', '\t', '"', '\n', '\r']) || text.trim().len() < text.len() {
            return true;
        }
        match self.line {
            Line::Cells => false,
            _ if self.may_be_totals && is_total_label(text) => true,
            Line::EmptyCells(_) => false,
            Line::Fresh if self.is_empty => {
                ["[", "{", "\u{feff}", "sep=", CODE_FENCE].iter().any(|it| text.starts_with(it))
            }
            Line::Fresh => text == NO_CELLS || self.first_name.as_deref() == Some(text),
        }
    }

    fn bare(&mut self, cell: impl Display) -> Result<(), Error> {
        self.start_cell()?;
        write!(self.out, "{cell}").map_err(Error::Output)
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

    fn put(&mut self, text: &str) -> Result<(), Error> {
        self.out.write_all(text.as_bytes()).map_err(Error::Output)
    }
}
