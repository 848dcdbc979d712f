//! A table with a header, read as an array of structs.

use ribo_diagnostics::wording::quoted;
use ribo_runtime::Scalar;
use ribo_runtime::convert::{ConvertError, Converted, Field, Product, Ty, fold};
use ribo_runtime::value::{Array, Value};

use super::cell::Cells;
use super::number::is_numeric;
use super::pool::Pool;
use super::rows::{Cell, Rows};
use super::{cell, header, wrong_width};
use crate::reading::Reading;

/// Whether this is what the first cell of a row of totals may say.
pub fn is_total_label(cell: &str) -> bool {
    const LABELS: [&str; 6] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt"];
    cell.len() < 32 && LABELS.iter().any(|label| fold(cell).eq(label.chars()))
}

pub fn read(
    reading: &Reading<'_>,
    ty: Ty<'_>,
    product: &Product,
    candidates: &[Rows<'_>],
) -> Converted<Array> {
    let mut rows = header::by_names(candidates, product)?;
    let mut layout =
        Layout::new(&rows, ty, product, &header::columns(reading, &rows, ty, product)?)?;
    layout.refuse_data_above(candidates)?;

    let (mut array, mut last) = (ty.heap().array([])?, rows.clone());
    while rows.advance_to_data()? {
        // Files that were joined repeat their header.
        if !layout.is_header(&rows) {
            match layout.row(&rows) {
                Ok(value) => array.push(value)?,
                Err(error) if error.is_mismatch() && rows.is_all_empty() => continue,
                Err(error) if rows.texts().take(2).any(|text| is_total_label(&text)) => {
                    let help = "if this is a row of totals, remove it";
                    return Err(error.in_row(rows.number).with_help(help));
                }
                Err(error) => return Err(error.in_row(rows.number)),
            }
            reading.count_item();
        }
        // The row after the last is blank or absent, and the last is still needed.
        last.number = rows.number;
        std::mem::swap(&mut last.cells, &mut rows.cells);
    }
    layout.refuse_totals(&last, &array)?;
    Ok(array)
}

/// How the columns become fields.
struct Layout<'a> {
    product: &'a Product,
    header: Rows<'a>,
    columns: Vec<Column<'a>>,
    /// The slots of the optional fields that no column has, each with its `None`.
    absent: Vec<(usize, Value)>,
    /// A row may end early, but only by optional fields and columns without a name.
    least_width: usize,
    /// By how many empty cells the rows so far were wider than the header. Where they disagree, a
    /// stray separator has shifted the cells of one of them.
    excess: Option<usize>,
    cells: Cells<'a>,
    slots: Vec<Value>,
}

struct Column<'a> {
    index: usize,
    field: &'a Field,
    ty: Ty<'a>,
    /// `None` for numbers, which take no memory of their own.
    pool: Option<Pool>,
}

impl<'a> Layout<'a> {
    /// `indices` has the column of each field.
    fn new(
        header: &Rows<'a>,
        ty: Ty<'a>,
        product: &'a Product,
        indices: &[Option<usize>],
    ) -> Converted<Self> {
        let (mut columns, mut absent) = (Vec::new(), Vec::new());
        for (field, index) in product.fields.iter().zip(indices) {
            let ty = ty.part(field.ty);
            match *index {
                Some(index) => {
                    let pool = (!is_numeric(ty)).then(|| Pool::new(indices.len()));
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
        Ok(Self {
            product,
            header: header.clone(),
            absent,
            columns,
            least_width: is_needed.iter().rposition(|&is_needed| is_needed).map_or(0, |at| at + 1),
            excess: None,
            cells: Cells::new(header, is_numeric),
            slots: vec![Value::NULL; product.fields.len()],
        })
    }

    #[inline]
    fn row(&mut self, rows: &Rows<'_>) -> Converted {
        let width = self.header.cells.len();
        let beyond = rows.cells.get(width..).unwrap_or_default();
        if rows.cells.len() < self.least_width
            || beyond.iter().any(|cell| !cell.is_empty())
            || *self.excess.get_or_insert(beyond.len()) != beyond.len()
        {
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
        let (width, found) = (self.header.cells.len(), rows.cells.len());
        let mut missing = self.columns.iter().filter(|it| it.index >= found && !it.ty.takes_null());
        match (missing.next(), self.excess) {
            (Some(column), _) => wrong_width(rows, width).in_field(&column.field.name),
            (None, Some(excess @ 1..)) if found != width + excess => {
                wrong_width(rows, width + excess).with_help(format!(
                    "the rows above have that many, though the header has {width}"
                ))
            }
            _ => wrong_width(rows, width),
        }
    }

    #[inline]
    fn is_header(&self, rows: &Rows<'_>) -> bool {
        let (names, cells) = (&self.header.cells, &rows.cells);
        let outline = |cell: &Cell| (cell.range().len(), cell.is_quoted);
        names.len() > 1
            && cells.iter().map(outline).eq(names.iter().map(outline))
            && rows.texts().eq(self.header.texts())
    }

    /// What stands above the header is skipped as a title, unless it reads as a row of numbers.
    fn refuse_data_above(&mut self, candidates: &[Rows<'_>]) -> Converted<()> {
        let mut starts = candidates.iter().filter(|rows| rows.separator == self.header.separator);
        let Some(mut rows) = starts.next().cloned() else { return Ok(()) };
        while rows.number + 1 < self.header.number {
            let is_above = ConvertError::tolerate(rows.advance())?.is_some()
                && rows.number < self.header.number;
            let is_full = rows.cells.len() == self.header.cells.len().max(3);
            let has_number = |it: &Column<'_>| it.is_numeric() && !rows.cells[it.index].is_empty();
            if is_above
                && is_full
                && self.columns.iter().any(has_number)
                && ConvertError::tolerate(self.row(&rows))?.is_some()
            {
                let message =
                    format!("it looks like data, but the header is in row {}", self.header.number);
                let error =
                    ConvertError::new(message).with_help("move the header up, or remove this row");
                return Err(error.in_row(rows.number).at(rows.range()));
            }
        }
        self.excess = None;
        Ok(())
    }

    /// A last row that is labelled as a total, and holds the sum of a column, would count it twice.
    fn refuse_totals(&self, last: &Rows<'_>, array: &Array) -> Converted<()> {
        let Some(label) = last.cells.iter().find(|cell| !cell.is_empty()) else { return Ok(()) };
        // Quotes that the header does not have say that the label is data.
        let is_data = label.is_quoted && !self.header.cells[0].is_quoted;
        if array.len() < 3 || is_data || !is_total_label(&last.text(label)) {
            return Ok(());
        }
        let holds_sum = |column: &&Column<'_>| {
            let mut numbers = array.iter().map(|row| number_in(&row.part(column.field.slot)));
            let claimed = numbers.next_back().unwrap_or(0.0);
            claimed != 0.0 && (numbers.sum::<f64>() - claimed).abs() <= 0.01 + claimed.abs() * 1e-9
        };
        self.columns.iter().filter(|column| column.is_numeric()).find(holds_sum).map_or(
            Ok(()),
            |column| {
                let message = format!(
                    "it looks like a row of totals, with the sum of {}",
                    quoted(&column.field.name)
                );
                let error = ConvertError::new(message)
                    .with_help("remove it, or it would be counted as data");
                Err(error.in_row(last.number).at(last.range()))
            },
        )
    }
}

impl Column<'_> {
    fn is_numeric(&self) -> bool {
        self.pool.is_none()
    }
}

/// A number, or what an `Option` of one holds; zero for `None`.
fn number_in(value: &Value) -> f64 {
    match value.as_record() {
        Some(record) if let Some(Scalar::Decimal(number)) = Scalar::of(record) => number.as_f64(),
        Some(option) => option.fields().map(|inner| number_in(&inner)).sum(),
        None => value.as_float().or(value.as_int().map(|number| number as f64)).unwrap_or(0.0),
    }
}
