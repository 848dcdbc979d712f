//! Finds a table's separator and its header, which a title may precede.

use ribo_diagnostics::wording::{list, quoted};

use super::rows::Rows;
use crate::data::Problem;
use crate::data::schema::{Form, Product, Ty};

const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows that are not blank are searched.
const SEARCHED_ROWS: usize = 100;

/// The table split by each separator that it may have, the likeliest first.
pub fn candidates(text: &str, usual: u8) -> Vec<Rows<'_>> {
    // Excel takes the separator from a first line `sep=;`, and does not count that as a row.
    if let [b's', b'e', b'p', b'=', separator @ ..0x80, end @ (b'\r' | b'\n'), rest @ ..] =
        text.as_bytes()
    {
        let length = if *end == b'\r' && rest.starts_with(b"\n") { 7 } else { 6 };
        return vec![Rows::new(text, length, *separator)];
    }
    let others = SEPARATORS.into_iter().filter(|&separator| separator != usual);
    [usual].into_iter().chain(others).map(|separator| Rows::new(text, 0, separator)).collect()
}

/// For rows that name no fields: the separator that gives every row the same number of cells, and
/// more than one. Commas come last, since they also stand in numbers and sentences.
pub fn by_width<'t>(candidates: &[Rows<'t>], expected: Option<usize>) -> Rows<'t> {
    let is_even = |start: &&Rows<'t>| {
        let (mut rows, mut width) = ((*start).clone(), expected);
        (0..SEARCHED_ROWS).all(|_| {
            rows.advance().is_ok_and(|has_row| {
                !has_row || rows.cells.len() == *width.get_or_insert(rows.cells.len().max(2))
            })
        })
    };
    let even = candidates.iter().filter(is_even).min_by_key(|rows| rows.separator == b',');
    even.unwrap_or(&candidates[0]).clone()
}

/// The table at the row that names the most fields. Of two such rows, a title is the narrower.
pub fn by_names<'t>(candidates: &[Rows<'t>], product: &Product) -> Result<Rows<'t>, Problem> {
    let (mut best, mut malformed) = (None::<((usize, usize, bool), Rows<'t>)>, Vec::new());
    for mut rows in candidates.iter().cloned() {
        let mut first_problem = None;
        for _ in 0..SEARCHED_ROWS {
            match rows.advance() {
                Ok(true) => {}
                Ok(false) => break,
                Err(problem) => {
                    first_problem.get_or_insert(problem);
                    continue;
                }
            }
            let mut named: Vec<_> =
                rows.texts().filter_map(|name| product.names.find(&name)).collect();
            named.sort_unstable();
            named.dedup();
            let filled = rows.cells.iter().filter(|cell| !cell.is_empty()).count();
            let width = if named.is_empty() { 0 } else { rows.cells.len() };
            let score = (named.len(), width, filled > 1);
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, rows.clone()));
            }
        }
        malformed.push(first_problem);
    }
    // Quotes that are wrong under every separator may be what hides the header.
    let is_malformed = malformed.iter().all(Option::is_some);
    match (best, malformed.swap_remove(0).filter(|_| is_malformed)) {
        (Some(((0, ..), _)) | None, Some(problem)) => Err(problem),
        (Some((_, rows)), _) => Ok(rows),
        (None, None) => Err(Problem::new("the file is empty")),
    }
}

/// For each column of the header, the position of its field.
pub fn columns(
    header: &Rows<'_>,
    ty: Ty<'_>,
    product: &Product,
) -> Result<Vec<Option<usize>>, Problem> {
    let columns: Vec<_> = header.texts().map(|name| product.names.find(&name)).collect();
    let mut given = vec![None; product.fields.len()];
    for (cell, position) in header.cells.iter().zip(&columns).filter_map(|(a, b)| Some((a, (*b)?)))
    {
        if let Some(first) = given[position].replace(cell) {
            let [first, second] = [first, cell].map(|cell| quoted(&header.text(cell)));
            return Err(Problem::new(format!("the columns {first} and {second} both match it"))
                .in_field(&product.fields[position].name)
                .in_row(header.number)
                .at(cell.range()));
        }
    }
    let has_none = given.iter().all(Option::is_none);
    let missing = product.fields.iter().zip(given).filter(|(field, cell)| {
        cell.is_none() && (has_none || !matches!(ty.part(field.ty).form, Form::Option(_)))
    });
    let missing: Vec<_> = missing.map(|(field, _)| quoted(&field.name)).collect();
    if missing.is_empty() {
        return Ok(columns);
    }
    let help = match has_none {
        true => "a table starts with a header that names its columns".to_owned(),
        false => format!("its columns are {}", list(header.texts().map(|it| quoted(&it)), "and")),
    };
    Err(Problem::new(format!("the header has no column for {}", list(missing, "or")))
        .in_row(header.number)
        .at(header.range())
        .help(help))
}
