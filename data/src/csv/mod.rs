//! CSV and TSV as people save them. A table that could be read in two ways is refused.
//!
//! `rows` splits the text, `separator` and `header` find out how, `structs` and `unnamed` make a
//! value of each row, and `cell` of each cell. What `write` writes, they read back the same.

mod cell;
mod date;
mod guard;
mod header;
mod number;
mod pool;
mod rows;
mod separator;
mod structs;
mod unnamed;
mod write;

use ribo_diagnostics::wording::count;
use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_runtime::value::Array;

use self::rows::Rows;
pub use self::write::write;
use crate::reading::Reading;

/// How many rows that are not blank are examined to find the separator and the header.
const SAMPLED_ROWS: usize = 100;
/// Stands for a row without cells, since a blank line is skipped.
const NO_CELLS: &str = "[]";
/// What starts a table that was copied from Markdown.
const CODE_FENCE: &str = "```";

/// An array has a row for each element, a dict for each entry, and anything else is one row.
/// `separator` is the one that the file's name suggests.
pub fn read(reading: &Reading<'_>, ty: Ty<'_>, text: &str, separator: u8) -> Converted {
    if text.starts_with(CODE_FENCE) {
        let error = ConvertError::new("the table is inside a code fence").at(0..CODE_FENCE.len());
        return Err(error.with_help("remove the lines of backticks around it"));
    }
    let (required, candidates) = (ty.required(), separator::candidates(text, separator));
    let rows = |row| read_rows(reading, row, &candidates);
    let value = match required.kind {
        TyKind::Any => rows(required)?.into(),
        _ if text.is_empty() && ty.takes_null() => return ty.null(),
        &TyKind::Array(element) => rows(ty.part(element))?.into(),
        TyKind::Dict(dict) => {
            let mut pairs = required.list()?;
            for pair in rows(ty.part(dict.entry))?.iter() {
                pairs.push(pair.owned()).map_err(ConvertError::with_rows)?;
            }
            pairs.finish()?
        }
        _ => match rows(required)? {
            rows if rows.len() == 1 => rows.at(0).owned(),
            rows => {
                return Err(ConvertError::new(format!("expected one row, found {}", rows.len())));
            }
        },
    };
    Ok(ty.wrap(value)?)
}

fn read_rows(reading: &Reading<'_>, row: Ty<'_>, candidates: &[Rows<'_>]) -> Converted<Array> {
    match row.kind {
        TyKind::Struct(product) if !is_one_cell(row) => {
            structs::read(reading, row, product, candidates)
        }
        _ => unnamed::read(reading, row, candidates),
    }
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
