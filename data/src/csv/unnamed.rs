//! A table whose rows are not structs, so that no names show where its cells are.

use std::borrow::Cow;

use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_runtime::value::Array;

use super::cell::Cells;
use super::number::is_numeric;
use super::rows::Rows;
use super::{NO_CELLS, SAMPLED_ROWS, cell, is_one_cell, separator, wrong_width};
use crate::json;
use crate::reading::Reading;

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    OneCell,
    /// A tuple of so many cells.
    Tuple(usize),
    Array,
    /// The first row has the keys of all the others.
    Keyed,
}

pub fn read(reading: &Reading<'_>, ty: Ty<'_>, candidates: &[Rows<'_>]) -> Converted<Array> {
    let kind = match ty.kind {
        _ if is_one_cell(ty) => RowKind::OneCell,
        TyKind::Tuple(tuple) => RowKind::Tuple(tuple.fields.len()),
        TyKind::Array(_) => RowKind::Array,
        // A dict whose keys are not texts is written as JSON, but may also come with a header.
        TyKind::Dict(dict)
            if !matches!(ty.part(dict.key).kind, TyKind::Text)
                && candidates[0].starts_with("\"[") =>
        {
            RowKind::OneCell
        }
        _ => RowKind::Keyed,
    };
    let fits = |rows: &Rows<'_>| {
        let sample = read_some(&Reading::default(), ty, kind, rows.clone(), SAMPLED_ROWS);
        Ok(ConvertError::tolerate(sample)?.is_some())
    };
    let rows = match kind {
        RowKind::OneCell | RowKind::Tuple(1) => &candidates[0],
        RowKind::Tuple(width) => separator::by_width(candidates, Some(width), fits)?,
        RowKind::Array | RowKind::Keyed => separator::by_width(candidates, None, fits)?,
    };
    read_some(reading, ty, kind, rows.clone(), usize::MAX)
}

fn read_some(
    reading: &Reading<'_>,
    ty: Ty<'_>,
    kind: RowKind,
    mut rows: Rows<'_>,
    most: usize,
) -> Converted<Array> {
    let has_keys = kind == RowKind::Keyed && rows.advance_to_data()? && !has_no_cells(&rows);
    let keys = if has_keys { rows.texts().collect() } else { Vec::new() };
    let is_numeric = match ty.kind {
        TyKind::Tuple(tuple) => tuple.fields.iter().map(|it| is_numeric(ty.part(it.ty))).collect(),
        _ => Vec::new(),
    };
    let layout = Layout { ty, kind, keys, cells: Cells::new(&rows, is_numeric) };
    let mut array = ty.heap().array([])?;
    while array.len() < most && rows.advance_to_data()? {
        match layout.row(&rows) {
            Ok(value) => array.push(value)?,
            Err(error) if error.is_mismatch() && rows.is_all_empty() => continue,
            Err(error) => return Err(error.in_row(rows.number).at(rows.range())),
        }
        reading.count_item();
    }
    Ok(array)
}

struct Layout<'a> {
    ty: Ty<'a>,
    kind: RowKind,
    keys: Vec<Cow<'a, str>>,
    cells: Cells<'a>,
}

impl Layout<'_> {
    #[inline]
    fn row(&self, rows: &Rows<'_>) -> Converted {
        let (width, may_be_empty) = match self.kind {
            RowKind::OneCell => (Some(1), false),
            RowKind::Tuple(width) => (Some(width), false),
            RowKind::Array => (None, true),
            RowKind::Keyed => (Some(self.keys.len()), self.keys.is_empty()),
        };
        let cells = if may_be_empty && has_no_cells(rows) { &[] } else { &rows.cells[..] };
        if let Some(width) = width.filter(|&width| width != cells.len()) {
            return Err(wrong_width(rows, width));
        }
        let read = |ty, index: usize| {
            let value = cell::read(&self.cells, ty, &rows.text(&cells[index]), index);
            value.map_err(|error| error.at(cells[index].range()))
        };
        match self.kind {
            RowKind::OneCell => read(self.ty, 0),
            RowKind::Tuple(_) | RowKind::Array => {
                let mut list = self.ty.list()?;
                (0..cells.len()).try_for_each(|index| list.read(|ty| read(ty, index)))?;
                list.finish()
            }
            RowKind::Keyed => {
                let mut object = self.ty.object()?;
                for (index, key) in self.keys.iter().enumerate() {
                    if let Some(ty) = object.key_with(key, json::embedded)? {
                        object.read(ty, |ty| read(ty, index))?;
                    }
                }
                object.finish()
            }
        }
    }
}

fn has_no_cells(rows: &Rows<'_>) -> bool {
    matches!(&rows.cells[..], [only] if !only.is_quoted && rows.text(only) == NO_CELLS)
}
