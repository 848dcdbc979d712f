//! A table with a header, read as an array of structs.

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::value::{Array, Value};

use super::number::Numbers;
use super::pool::Pool;
use super::rows::Rows;
use super::{cell, header, wrong_width};
use crate::data::schema::{Field, Form, Optional, Product, Ty, fold};
use crate::data::{Problem, Reading};

/// What the first cell of a row of totals may say, folded.
const TOTAL_LABELS: [&str; 6] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt"];

pub fn read(
    reading: &Reading<'_>,
    ty: Ty<'_>,
    product: &Product,
    candidates: &[Rows<'_>],
) -> Result<Array, Problem> {
    let mut rows = header::by_names(candidates, product)?;
    let mut layout = Layout::new(&rows, ty, product)?;
    layout.refuse_data_above(candidates)?;

    let (mut array, mut previous) = (Array::empty()?, rows.clone());
    while rows.advance()? {
        // Files that were joined repeat their header.
        if !layout.is_header(&rows) {
            array.push(layout.row(&rows).map_err(|problem| problem.in_row(rows.number))?)?;
            reading.count_item();
        }
        // The row after the last is blank or absent, and the last is still needed.
        previous.number = rows.number;
        std::mem::swap(&mut previous.cells, &mut rows.cells);
    }
    layout.refuse_totals(&previous, &array)?;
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
    numbers: Numbers<'a>,
    slots: Vec<Value>,
}

struct Column<'a> {
    index: usize,
    field: &'a Field,
    ty: Ty<'a>,
    pool: Pool,
}

impl<'a> Layout<'a> {
    fn new(header: &Rows<'a>, ty: Ty<'a>, product: &'a Product) -> Result<Self, Problem> {
        let positions = header::columns(header, ty, product)?;
        let columns = positions.iter().enumerate().filter_map(|(index, position)| {
            let field = &product.fields[(*position)?];
            Some(Column { index, field, ty: ty.part(field.ty), pool: Pool::default() })
        });
        let columns: Vec<_> = columns.collect();
        let absent = product.fields.iter().enumerate().filter_map(|(position, field)| {
            let optional =
                optional(ty.part(field.ty)).filter(|_| !positions.contains(&Some(position)))?;
            Some(optional.none().map(|none| (field.slot, none)))
        });
        let mut is_numeric = vec![false; positions.len()];
        let mut is_needed = Vec::from_iter(header.cells.iter().map(|name| !name.is_empty()));
        for column in &columns {
            is_numeric[column.index] = column.is_numeric();
            is_needed[column.index] = optional(column.ty).is_none();
        }
        Ok(Self {
            product,
            header: header.clone(),
            absent: absent.collect::<Result<_, _>>()?,
            columns,
            least_width: is_needed.iter().rposition(|&is_needed| is_needed).map_or(0, |at| at + 1),
            excess: None,
            numbers: Numbers::new(header, is_numeric),
            slots: vec![Value::NULL; product.fields.len()],
        })
    }

    #[inline]
    fn row(&mut self, rows: &Rows<'_>) -> Result<Value, Problem> {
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
            let read =
                |text| cell(&self.numbers, rows, ty, text).map_err(|it| it.in_field(&field.name));
            self.slots[field.slot] = match rows.cells.get(index) {
                Some(text) if column.is_numeric() => read(text)?,
                Some(text) => column.pool.share(&rows.text(text), || read(text))?,
                None => optional(ty).map_or(Ok(Value::NULL), Optional::none)?,
            };
        }
        for (slot, none) in &self.absent {
            self.slots[*slot] = none.clone();
        }
        Ok(self.product.build(&mut self.slots)?)
    }

    #[cold]
    fn wrong_width(&self, rows: &Rows<'_>) -> Problem {
        let (width, found) = (self.header.cells.len(), rows.cells.len());
        let mut missing =
            self.columns.iter().filter(|it| it.index >= found && optional(it.ty).is_none());
        match (missing.next(), self.excess) {
            (Some(column), _) => wrong_width(rows, width).in_field(&column.field.name),
            (None, Some(excess @ 1..)) if found != width + excess => {
                wrong_width(rows, width + excess)
                    .help(format!("the rows above have that many, though the header has {width}"))
            }
            _ => wrong_width(rows, width),
        }
    }

    #[inline]
    fn is_header(&self, rows: &Rows<'_>) -> bool {
        let (names, cells) = (&self.header.cells, &rows.cells);
        names.len() > 1
            && cells
                .iter()
                .map(|cell| cell.range().len())
                .eq(names.iter().map(|it| it.range().len()))
            && rows.texts().eq(self.header.texts())
    }

    /// What stands above the header is skipped as a title, unless it reads as a row of numbers.
    fn refuse_data_above(&mut self, candidates: &[Rows<'_>]) -> Result<(), Problem> {
        let mut starts = candidates.iter().filter(|rows| rows.separator == self.header.separator);
        let Some(mut rows) = starts.next().cloned() else { return Ok(()) };
        while rows.number + 1 < self.header.number {
            let is_above = rows.advance().is_ok() && rows.number < self.header.number;
            let is_full = rows.cells.len() == self.header.cells.len().max(3);
            let has_number = |it: &Column<'_>| it.is_numeric() && !rows.cells[it.index].is_empty();
            if is_above && is_full && self.columns.iter().any(has_number) && self.row(&rows).is_ok()
            {
                let message =
                    format!("it looks like data, but the header is in row {}", self.header.number);
                let problem = Problem::new(message).help("move the header up, or remove this row");
                return Err(problem.in_row(rows.number).at(rows.range()));
            }
        }
        self.excess = None;
        Ok(())
    }

    /// A last row that is labelled as a total, and holds the sum of a column, would count it twice.
    fn refuse_totals(&self, last: &Rows<'_>, array: &Array) -> Result<(), Problem> {
        let label = last.texts().find(|text| !text.is_empty()).unwrap_or_default();
        if array.len() < 3 || !TOTAL_LABELS.contains(&fold(&label).trim_end_matches(':')) {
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
                let problem =
                    Problem::new(message).help("remove it, or it would be counted as data");
                Err(problem.in_row(last.number).at(last.range()))
            },
        )
    }
}

impl Column<'_> {
    fn is_numeric(&self) -> bool {
        matches!(self.ty.required().form, Form::Int | Form::UInt | Form::Float)
    }
}

fn optional(ty: Ty<'_>) -> Option<&Optional> {
    if let Form::Option(optional) = ty.form { Some(optional) } else { None }
}

/// A number, or what an `Option` of one holds; zero for `None`.
fn number_in(value: &Value) -> f64 {
    match value.as_record() {
        Some(option) => option.fields().map(|inner| number_in(&inner)).sum(),
        None => value.as_float().or(value.as_int().map(|number| number as f64)).unwrap_or(0.0),
    }
}
