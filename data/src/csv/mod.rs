//! CSV and TSV as people save them. A table that could be read in two ways is refused.
//!
//! `rows` splits the text, `separator` and `header` find out how, `structs` and `unnamed` make a
//! value of each row, and `cell` of each cell. `pack` is their shortcut, and `table` joins them to the
//! file's chunks. What `write` writes, they read back the same.

mod cell;
mod date;
mod guard;
mod header;
mod number;
mod pack;
mod pool;
mod rows;
mod separator;
mod shown;
mod structs;
mod table;
mod totals;
mod unnamed;
mod write;

use std::sync::Arc;

use ribo_diagnostics::wording::count;
use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};

use self::pack::{Form, Packing};
use self::rows::Rows;
use self::table::{Layout, Table};
pub use self::write::{RowWriter, write};
use crate::chunks::Plan;
use crate::reading::Reading;

/// How many rows that are not blank are examined to find the separator and the header.
const SAMPLED_ROWS: usize = 100;
/// Stands for a row without cells, since a blank line is skipped.
const NO_CELLS: &str = "[]";
/// What starts a table that was copied from Markdown.
const CODE_FENCE: &str = "```";

/// The start of a table.
pub struct Sample<'t> {
    pub text: &'t str,
    pub is_whole: bool,
    /// The one that the file's name suggests.
    pub separator: u8,
}

impl Sample<'_> {
    /// Whether its first row is complete.
    pub fn has_row(&self) -> Converted<bool> {
        Ok(ConvertError::tolerate(self.candidates()[0].advance())? != Some(false))
    }

    /// Why more rows could change how rows of this type are read, if they could.
    pub fn doubt(&self, row: Ty<'_>) -> Converted<Option<String>> {
        let candidates = self.candidates();
        match row.kind {
            _ if is_one_cell(row) => Ok(None),
            TyKind::Struct(product) => header::doubt(&candidates, product),
            TyKind::Tuple(tuple) => separator::doubt(&candidates, Some(tuple.fields.len())),
            _ => separator::doubt(&candidates, None),
        }
    }

    /// Whether it has all the rows that are examined.
    pub fn is_enough(&self) -> Converted<bool> {
        let mut rows = self.candidates().swap_remove(0);
        for _ in 0..=SAMPLED_ROWS {
            if ConvertError::tolerate(rows.advance())? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How to read the table's rows as values of the type `row`.
    pub fn plan<'s>(&self, row: Ty<'s>, reading: &Reading<'_>) -> Converted<Plan<'s>> {
        if self.text.starts_with(CODE_FENCE) {
            let error =
                ConvertError::new("the table is inside a code fence").at(0..CODE_FENCE.len());
            return Err(error.with_help("remove the lines of backticks around it"));
        }
        match row.kind {
            TyKind::Struct(product) if !is_one_cell(row) => {
                structs::plan(reading, row, product, &self.candidates())
            }
            _ => unnamed::plan(row, &self.candidates()),
        }
    }

    fn candidates(&self) -> Vec<Rows<'_>> {
        separator::candidates(self.text, self.separator, self.is_whole)
    }
}

/// `rows` is before the first row of data.
fn plan<'s>(
    row: Ty<'s>,
    layout: impl Layout + 's,
    form: Form,
    rows: Rows<'_>,
) -> Converted<Plan<'s>> {
    let shown = layout.cells().evidence.published();
    let syntax = Arc::new(Packing { separator: rows.separator, row: row.shared(), form, shown });
    let (start, rows_before) = (rows.position, rows.number);
    Ok(Plan { syntax, rules: Box::new(Table::new(layout, rows)?), start, rows_before })
}

/// Whether a row of this type is one cell, rather than a cell for each of its parts.
fn is_one_cell(row: Ty<'_>) -> bool {
    match row.kind {
        TyKind::Struct(product) | TyKind::Tuple(product) => product.fields.is_empty(),
        TyKind::Array(_) | TyKind::Dict(_) | TyKind::Any => false,
        _ => true,
    }
}

#[cold]
fn wrong_width(rows: &Rows<'_>, expected: usize) -> ConvertError {
    let found = rows.cells.len();
    let message = format!("expected {}, found {found}", count(expected, "cell"));
    let error = ConvertError::new(message).at(rows.range());
    if found < expected {
        return error;
    }
    error.with_help(format!("a cell that holds `{}` needs quotes", rows.separator.escape_ascii()))
}
