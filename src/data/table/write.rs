//! Writes a value as CSV that reads back the same, and in which no text can become a formula.

use std::io::{self, Write};

use ribo_engine::runtime::value::heap;

use crate::Error;
use crate::data::View;
use crate::data::output::write_json;
use crate::data::schema::Form;
use crate::data::view::Shown;

/// An array is a row an element, and so is a dict. Anything else is one row. Rows that are structs
/// have a header.
pub fn write(view: &View<'_>, out: &mut dyn Write) -> Result<(), Error> {
    let mut table = Table { out, line: Line::Fresh, has_header: false };
    let ty = view.ty().required();
    if let Form::Array(element) = ty.form
        && let Form::Struct(product) = ty.part(*element).form
    {
        table.header(product.fields.iter().map(|field| &*field.name))?;
    } else if let Shown::List(rows) = view.show()?
        && matches!(ty.form, Form::Array(_) | Form::Any)
    {
        require_same_keys(rows)?;
    }
    match (view.show()?, ty.form) {
        (Shown::Null, _) => Ok(()),
        (Shown::List(mut rows), Form::Array(_) | Form::Any) => {
            rows.try_for_each(|row| table.row(&row))
        }
        (Shown::Pairs(pairs), _) => pairs.into_iter().try_for_each(|pair| table.cells(pair)),
        (Shown::Object(entries), Form::Dict(..)) => {
            entries.into_iter().try_for_each(|(key, value)| {
                table.text(key.as_ref())?;
                table.cells([value])
            })
        }
        _ => table.row(view),
    }
}

/// Runs before anything is written, so that a refusal leaves no part of a table behind.
fn require_same_keys<'v>(rows: impl Iterator<Item = View<'v>>) -> Result<(), Error> {
    let mut first: Option<Vec<String>> = None;
    for row in rows {
        let Shown::Object(entries) = row.show()? else { continue };
        let keys = entries.iter().map(|(key, _)| -> &str { key.as_ref() });
        if !first.get_or_insert_with(|| keys.clone().map(str::to_owned).collect()).iter().eq(keys) {
            return Err(Error::input("the rows have different keys, so they make no table"));
        }
    }
    Ok(())
}

struct Table<'a> {
    out: &'a mut dyn Write,
    line: Line,
    has_header: bool,
}

/// What has been written of the current line.
#[derive(Default, PartialEq)]
enum Line {
    #[default]
    Fresh,
    EmptyCell,
    Cells,
}

impl Table<'_> {
    fn row(&mut self, row: &View<'_>) -> Result<(), Error> {
        match row.show()? {
            Shown::List(cells) => self.cells(cells),
            Shown::Object(entries) => {
                self.header(entries.iter().map(|(name, _)| name.as_ref()))?;
                self.cells(entries.into_iter().map(|(_, cell)| cell))
            }
            _ => self.cells([row.clone()]),
        }
    }

    /// Writes the names if they are the first.
    fn header<'n>(&mut self, mut names: impl Iterator<Item = &'n str>) -> Result<(), Error> {
        if std::mem::replace(&mut self.has_header, true) {
            return Ok(());
        }
        names.try_for_each(|name| self.text(name))?;
        self.cells([])
    }

    /// Ends the line with `cells`.
    fn cells<'v>(&mut self, cells: impl IntoIterator<Item = View<'v>>) -> Result<(), Error> {
        for cell in cells {
            match cell.show()? {
                Shown::Null => self.text(""),
                Shown::Bool(value) => self.bare(value),
                Shown::Int(number) => self.bare(number),
                Shown::UInt(number) => self.bare(number),
                Shown::Float(number) => self.bare(format_args!("{number:?}")),
                Shown::String(ref value) if let Some(text) = value.as_text() => self.text(text),
                Shown::Variant(name, payload) if payload.is_empty() => self.text(&name),
                _ => {
                    let mut json = Charged(Vec::new());
                    write_json(cell, &mut json)?;
                    self.text(&String::from_utf8_lossy(&json.0))
                }
            }?;
        }
        // A lone empty cell needs quotes, or it would be taken for a blank line.
        let end = if std::mem::take(&mut self.line) == Line::EmptyCell { "\"\"\n" } else { "\n" };
        self.out.write_all(end.as_bytes()).map_err(Error::Output)
    }

    fn text(&mut self, text: &str) -> Result<(), Error> {
        if text.is_empty() && self.line == Line::Fresh {
            self.line = Line::EmptyCell;
            return Ok(());
        }
        let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        // A spreadsheet in another locale splits at semicolons, which would expose what follows one.
        if text.contains([',', ';', '\t', '"', '\n', '\r']) || text.trim().len() < text.len() {
            self.bare(format_args!("\"{guard}{}\"", text.replace('"', "\"\"")))
        } else {
            self.bare(format_args!("{guard}{text}"))
        }
    }

    fn bare(&mut self, cell: impl std::fmt::Display) -> Result<(), Error> {
        let separator =
            if std::mem::replace(&mut self.line, Line::Cells) == Line::Fresh { "" } else { "," };
        write!(self.out, "{separator}{cell}").map_err(Error::Output)
    }
}

/// Holds a nested value's JSON, of which the part past one buffer counts against the memory limit.
struct Charged(Vec<u8>);

impl Write for Charged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() > 1 << 20 {
            heap::charge(bytes.len()).map_err(io::Error::other)?;
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
