//! A table whose rows are not structs, so that no names show where its cells are.

use ribo_runtime::convert::{ConvertError, Converted, Ty, TyKind};
use ribo_runtime::value::Value;

use super::cell::Cells;
use super::number::is_numeric;
use super::pack::Form;
use super::rows::Rows;
use super::structs::Header;
use super::table::Layout;
use super::{SAMPLED_ROWS, cell, is_one_cell, separator, wrong_width};
use crate::chunks::Plan;
use crate::json;

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    OneCell,
    /// A tuple of so many cells.
    Tuple(usize),
    Array,
    /// The first row has the keys of all the others.
    Keyed,
}

pub fn plan<'s>(ty: Ty<'s>, candidates: &[Rows<'_>]) -> Converted<Plan<'s>> {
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
    let fits =
        |rows: &Rows<'_>| Ok(ConvertError::tolerate(try_sample(ty, kind, rows.clone()))?.is_some());
    let rows = match kind {
        RowKind::OneCell | RowKind::Tuple(1) => &candidates[0],
        RowKind::Tuple(width) => separator::by_width(candidates, Some(width), fits)?,
        RowKind::Array | RowKind::Keyed => separator::by_width(candidates, None, fits)?,
    };
    let form = match kind {
        RowKind::OneCell => Form::OneCell,
        RowKind::Tuple(_) => Form::Tuple,
        RowKind::Array => Form::Array,
        RowKind::Keyed => Form::Other,
    };
    let mut rows = rows.clone();
    super::plan(ty, Unnamed::new(ty, kind, &mut rows)?, form, rows)
}

/// Reads the first rows, of which only those at hand may settle a doubt.
fn try_sample(ty: Ty<'_>, kind: RowKind, mut rows: Rows<'_>) -> Converted<()> {
    let (mut layout, all) = (Unnamed::new(ty, kind, &mut rows)?, rows.clone());
    let (mut count, mut asked) = (0, Vec::new());
    while count < SAMPLED_ROWS && rows.advance_to_data()? {
        while let Err(error) = layout.row(&rows) {
            let question = layout.cells.evidence.question.take().filter(|it| !asked.contains(it));
            layout.cells.survey(question.ok_or(error)?, all.clone(), true)?;
            asked.extend(question);
        }
        count += 1;
    }
    Ok(())
}

struct Unnamed<'a> {
    ty: Ty<'a>,
    kind: RowKind,
    keys: Vec<String>,
    header: Option<Header>,
    cells: Cells,
}

impl Layout for Unnamed<'_> {
    fn cells(&self) -> &Cells {
        &self.cells
    }

    fn row(&mut self, rows: &Rows<'_>) -> Converted<Option<Value>> {
        if self.header.as_ref().is_some_and(|header| header.is_repeated(rows)) {
            return Ok(None);
        }
        match self.value(rows) {
            Err(error) if error.is_mismatch() && rows.is_all_empty() => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}

impl<'a> Unnamed<'a> {
    /// It moves `rows` past the keys, if there are any.
    fn new(ty: Ty<'a>, kind: RowKind, rows: &mut Rows<'_>) -> Converted<Self> {
        let has_keys = kind == RowKind::Keyed && rows.advance_to_data()? && !rows.has_no_cells();
        let keys = if has_keys { rows.texts().map(String::from).collect() } else { Vec::new() };
        let is_numeric = match ty.kind {
            TyKind::Tuple(tuple) => {
                tuple.fields.iter().map(|it| is_numeric(ty.part(it.ty))).collect()
            }
            _ => Vec::new(),
        };
        let header = has_keys.then(|| Header::new(rows, keys.len()));
        Ok(Self { ty, kind, keys, header, cells: Cells::new(rows.separator, is_numeric) })
    }

    #[inline]
    fn value(&self, rows: &Rows<'_>) -> Converted {
        let (width, may_be_empty) = match self.kind {
            RowKind::OneCell => (Some(1), false),
            RowKind::Tuple(width) => (Some(width), false),
            RowKind::Array => (None, true),
            RowKind::Keyed => (Some(self.keys.len()), self.keys.is_empty()),
        };
        let cells = if may_be_empty && rows.has_no_cells() { &[] } else { &rows.cells[..] };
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
