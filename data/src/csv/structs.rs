//! A table with a header, whose rows are structs.

use ribo_runtime::convert::{ConvertError, Converted, Field, Product, Ty};
use ribo_runtime::value::Value;

use super::cell::Cells;
use super::number::is_numeric;
use super::pack::Form;
use super::pool::Pool;
use super::rows::{Cell, Rows};
use super::table::Layout;
use super::totals::{self, Sums, has_total_label, is_total_label};
use super::{cell, header, wrong_width};
use crate::chunks::{Found, Plan};
use crate::reading::Reading;

pub fn plan<'s>(
    reading: &Reading<'_>,
    ty: Ty<'s>,
    product: &'s Product,
    candidates: &[Rows<'_>],
) -> Converted<Plan<'s>> {
    let rows = header::by_names(candidates, product)?;
    let indices = header::columns(reading, &rows, ty, product)?;
    let new = || Structs::new(&rows, ty, product, &indices, reading.is_stream());
    new()?.refuse_data_above(&rows, candidates)?;
    let layout = new()?;
    let form = Form::Struct(layout.header.clone(), indices);
    super::plan(ty, layout, form, rows)
}

#[derive(Clone)]
pub struct Header {
    /// Each with how many bytes it takes, and whether it has quotes.
    names: Vec<(String, (usize, bool))>,
    /// A row may end early, but only by optional fields and columns without a name.
    least_width: usize,
}

impl Header {
    pub fn new(row: &Rows<'_>, least_width: usize) -> Self {
        let name = |cell: &Cell| (row.text(cell).into(), (cell.range().len(), cell.is_quoted));
        Self { names: row.cells.iter().map(name).collect(), least_width }
    }

    /// Whether the row is data, and has `excess` empty cells past the header.
    #[inline(always)]
    pub fn fits(&self, rows: &Rows<'_>, excess: usize) -> bool {
        self.excess(rows) == Some(excess) && !self.is_repeated(rows)
    }

    /// How many cells the row has past the header. `None` if one is not empty, or it has too few.
    #[inline(always)]
    fn excess(&self, rows: &Rows<'_>) -> Option<usize> {
        let beyond = rows.cells.get(self.names.len()..).unwrap_or_default();
        (rows.cells.len() >= self.least_width && beyond.iter().all(|it| it.is_empty()))
            .then_some(beyond.len())
    }

    /// Files that were joined repeat their header.
    #[inline(always)]
    pub fn is_repeated(&self, rows: &Rows<'_>) -> bool {
        let (names, cells) = (&self.names, &rows.cells);
        let differs = |(cell, (_, outline)): (&Cell, &(_, _))| {
            (cell.range().len(), cell.is_quoted) != *outline
        };
        names.len() > 1
            && names.len() == cells.len()
            && !cells.iter().zip(names).any(differs)
            && rows.texts().eq(names.iter().map(|(name, _)| &**name))
    }
}

/// How the columns become fields.
struct Structs<'a> {
    ty: Ty<'a>,
    product: &'a Product,
    header: Header,
    columns: Vec<Column<'a>>,
    /// The slots of the optional fields that no column has, each with its `None`.
    absent: Vec<(usize, Value)>,
    cells: Cells,
    slots: Vec<Value>,
    sums: Sums,
}

struct Column<'a> {
    index: usize,
    field: &'a Field,
    ty: Ty<'a>,
    /// `None` for numbers, which take no memory of their own.
    pool: Option<Pool>,
}

impl<'a> Structs<'a> {
    /// `indices` has the column of each field.
    fn new(
        header: &Rows<'_>,
        ty: Ty<'a>,
        product: &'a Product,
        indices: &[Option<usize>],
        is_stream: bool,
    ) -> Converted<Self> {
        let (mut columns, mut absent) = (Vec::new(), Vec::new());
        for (field, index) in product.fields.iter().zip(indices) {
            let ty = ty.part(field.ty);
            match *index {
                Some(index) => {
                    let pool = (!is_numeric(ty)).then(|| Pool::new(indices.len(), is_stream));
                    columns.push(Column { index, field, ty, pool });
                }
                None => absent.push((field.slot, ty.null()?)),
            }
        }
        columns.sort_by_key(|column| column.index);
        let mut is_numeric = vec![false; header.cells.len()];
        let mut is_needed = Vec::from_iter(header.cells.iter().map(|name| !name.is_empty()));
        for column in &columns {
            is_numeric[column.index] = column.is_numeric();
            is_needed[column.index] = !column.ty.takes_null();
        }
        let least_width = is_needed.iter().rposition(|&is_needed| is_needed).map_or(0, |at| at + 1);
        Ok(Self {
            ty,
            product,
            header: Header::new(header, least_width),
            absent,
            columns,
            cells: Cells::new(header.separator, is_numeric),
            slots: vec![Value::NULL; product.fields.len()],
            sums: Sums::new(product),
        })
    }

    #[inline]
    fn record(&mut self, rows: &Rows<'_>) -> Converted {
        let agrees =
            |&own: &usize| *self.cells.evidence.shown.borrow_mut().excess.get_or_insert(own) == own;
        if self.header.excess(rows).filter(agrees).is_none() {
            return Err(self.wrong_width(rows));
        }
        for column in &mut self.columns {
            let Column { index, field, ty, .. } = *column;
            let Some(cell) = rows.cells.get(index) else {
                self.slots[field.slot] = ty.null()?;
                continue;
            };
            let text = &*rows.text(cell);
            let read = || cell::read(&self.cells, ty, text, index);
            let value = match &mut column.pool {
                Some(pool) => pool.share(text, read),
                None => read(),
            };
            self.slots[field.slot] =
                value.map_err(|it| it.in_field(&field.name).at(cell.range()))?;
        }
        for (slot, none) in &self.absent {
            self.slots[*slot] = none.clone();
        }
        Ok(self.product.build(&mut self.slots)?)
    }

    #[cold]
    fn wrong_width(&self, rows: &Rows<'_>) -> ConvertError {
        let (width, found) = (self.header.names.len(), rows.cells.len());
        let mut missing = self.columns.iter().filter(|it| it.index >= found && !it.ty.takes_null());
        match (missing.next(), self.cells.evidence.shown.borrow().excess) {
            (Some(column), _) => wrong_width(rows, width).in_field(&column.field.name),
            (None, Some(excess @ 1..)) if found != width + excess => {
                wrong_width(rows, width + excess).with_help(format!(
                    "the rows above have that many, though the header has {width}"
                ))
            }
            _ => wrong_width(rows, width),
        }
    }

    /// What stands above the header is skipped as a title, unless it reads as a row of numbers.
    fn refuse_data_above(mut self, header: &Rows<'_>, candidates: &[Rows<'_>]) -> Converted<()> {
        let mut starts = candidates.iter().filter(|rows| rows.separator == header.separator);
        let Some(mut rows) = starts.next().cloned() else { return Ok(()) };
        self.cells.evidence.shown.borrow_mut().has_surveyed_numbers = true;
        while rows.number + 1 < header.number {
            let is_above =
                ConvertError::tolerate(rows.advance())?.is_some() && rows.number < header.number;
            let is_full = rows.cells.len() == header.cells.len().max(3);
            let has_number = |it: &Column<'_>| it.is_numeric() && !rows.cells[it.index].is_empty();
            if is_above
                && is_full
                && self.columns.iter().any(has_number)
                && (ConvertError::tolerate(self.record(&rows))?.is_some()
                    || self.cells.evidence.question.take().is_some())
            {
                let message =
                    format!("it looks like data, but the header is in row {}", header.number);
                let error =
                    ConvertError::new(message).with_help("move the header up, or remove this row");
                return Err(error.in_row(rows.number).at(rows.range()));
            }
        }
        Ok(())
    }
}

impl Layout for Structs<'_> {
    fn cells(&self) -> &Cells {
        &self.cells
    }

    fn row(&mut self, rows: &Rows<'_>) -> Converted<Option<Value>> {
        if self.header.is_repeated(rows) {
            return Ok(None);
        }
        match self.record(rows) {
            Err(error) if error.is_mismatch() && rows.is_all_empty() => Ok(None),
            Err(error) if rows.texts().take(2).any(|text| is_total_label(&text)) => {
                Err(error.with_help("if this is a row of totals, remove it"))
            }
            outcome => outcome.map(Some),
        }
    }

    fn begin_chunk(&mut self, found: &Found) {
        let packed = found.rows.iter().filter(|row| row.word.is_some()).take(2).count();
        self.sums.add(found.sums.iter().copied(), packed);
    }

    fn accept(&mut self, rows: &Rows<'_>, value: &Value) -> Option<ConvertError> {
        // Quotes that the header does not have say that the label is data.
        let is_quoted =
            rows.cells.iter().find(|cell| !cell.is_empty()).is_some_and(|it| it.is_quoted);
        let is_labelled = has_total_label(rows) && (!is_quoted || self.header.names[0].1.1);
        let refusal =
            is_labelled.then(|| self.sums.refusal(self.ty, self.product, value)).flatten();
        self.sums.add(totals::numbers(self.ty, self.product, value), 1);
        refusal
    }
}

impl Column<'_> {
    fn is_numeric(&self) -> bool {
        self.pool.is_none()
    }
}
