//! CSV and TSV as people save them. A table that could be read in two ways is refused.

mod header;
mod number;
mod pool;
mod rows;
mod structs;
mod write;

use ribo_diagnostics::wording::count;
use ribo_engine::runtime::value::Dict;
use ribo_engine::runtime::value::{Array, Value};

use self::number::Numbers;
use self::rows::{Cell, Rows};
pub use self::write::write;
use super::problem::Step;
use super::schema::{Form, Ty};
use super::seed::{insert, untyped_map};
use super::{Problem, Reading, json, scalar};

/// Reads the rows, each as a `row`. `separator` is the one that the file's name suggests.
pub fn read(
    reading: &Reading<'_>,
    row: Ty<'_>,
    text: &str,
    separator: u8,
) -> Result<Array, Problem> {
    let candidates = header::candidates(text, separator);
    let width = match row.form {
        Form::Struct(product) => return structs::read(reading, row, product, &candidates),
        Form::Tuple(tuple) => Some(tuple.fields.len()),
        Form::Array(_) | Form::Dict(..) | Form::Any => None,
        _ => Some(1),
    };
    let mut rows =
        if width == Some(1) { candidates[0].clone() } else { header::by_width(&candidates, width) };
    let has_header = matches!(row.form, Form::Dict(..) | Form::Any) && rows.advance()?;
    let names = Vec::from_iter(rows.texts());
    let width = if has_header { Some(names.len()) } else { width };
    let numbers = Numbers::new(&rows, Vec::new());

    let mut array = Array::empty()?;
    while rows.advance()? {
        let at = |ty, index: usize| {
            cell(&numbers, &rows, ty, &rows.cells[index]).map_err(|problem| {
                match names.get(index) {
                    Some(name) => problem.in_field(name),
                    None if width == Some(1) => problem,
                    None => problem.inside(Step::Index(index)),
                }
            })
        };
        let value = (|| match (row.form, width) {
            (_, Some(width)) if rows.cells.len() != width => Err(wrong_width(&rows, width)),
            (Form::Tuple(tuple), _) => {
                let cells = tuple.fields.iter().map(|field| at(row.part(field.ty), field.slot));
                Ok(tuple.build(&mut cells.collect::<Result<Vec<_>, _>>()?)?)
            }
            (Form::Array(element), _) => {
                let mut cells = Array::empty()?;
                for index in 0..rows.cells.len() {
                    cells.push(at(row.part(*element), index)?)?;
                }
                Ok(cells.into())
            }
            (Form::Dict(key, value), _) => {
                let mut dict = Dict::new()?;
                for (index, name) in names.iter().enumerate() {
                    let (key, value) =
                        (scalar::typed(row.part(*key), name)?, at(row.part(*value), index)?);
                    dict = insert(dict, key, value).map_err(|problem| problem.in_field(name))?;
                }
                Ok(dict.into())
            }
            (Form::Any, _) => {
                let entries =
                    names.iter().enumerate().map(|(index, name)| Ok((name, at(row, index)?)));
                untyped_map(entries.collect::<Result<_, Problem>>()?)
            }
            _ => at(row, 0),
        })();
        array.push(value.map_err(|problem| problem.in_row(rows.number))?)?;
        reading.count_item();
    }
    Ok(array)
}

#[inline(always)]
fn cell(numbers: &Numbers<'_>, rows: &Rows<'_>, ty: Ty<'_>, cell: &Cell) -> Result<Value, Problem> {
    let text = &*rows.text(cell);
    let inner = ty.required();
    let plain = || match inner.form {
        Form::Text | Form::Any => Ok(Value::text(text)?),
        Form::Int | Form::UInt | Form::Float => numbers.read(inner, text),
        Form::Bool | Form::Enum(_) => scalar::typed(inner, text),
        _ if text.is_empty() => Err(Problem::unexpected(inner, text)),
        _ => json::value(&Reading::default(), inner, text, 0..text.len()),
    };
    // Only where it is no value of the type does the word null mean that there is none.
    let value = match ty.form {
        Form::Option(optional) if text.is_empty() => Ok(optional.none()?),
        Form::Option(optional) => match plain() {
            Err(_) if text.eq_ignore_ascii_case("null") => Ok(optional.none()?),
            value => value.and_then(|value| Ok(optional.some(value)?)),
        },
        _ => plain(),
    };
    value.map_err(|problem| problem.at(cell.range()))
}

#[cold]
fn wrong_width(rows: &Rows<'_>, expected: usize) -> Problem {
    let found = rows.cells.len();
    let problem = Problem::new(format!("expected {}, found {found}", count(expected, "cell")))
        .at(rows.range());
    if found < expected {
        return problem;
    }
    problem.help(format!("a cell that holds `{}` needs quotes", rows.separator.escape_ascii()))
}
