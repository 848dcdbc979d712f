//! Finds the header of a table of structs, which a title may precede, and matches its columns.

use ribo_diagnostics::wording::{list, quoted};
use ribo_runtime::convert::{ConvertError, Converted, Matcher, Product, Ty, TyKind};

use super::SAMPLED_ROWS;
use super::rows::Rows;
use crate::reading::Reading;

/// Where no column matches at all, the row may be no header. Then only a name that is at least so
/// similar is suggested.
const CLOSE: f64 = 0.7;

/// The table at the row that names the most fields, under the separator that shows them. Of two
/// such rows, a title is the narrower.
pub fn by_names<'t>(candidates: &[Rows<'t>], product: &Product) -> Converted<Rows<'t>> {
    let (mut best, mut malformed) = (None::<((usize, usize, bool), Rows<'t>)>, Vec::new());
    for mut rows in candidates.iter().cloned() {
        let mut first_error = None;
        for _ in 0..SAMPLED_ROWS {
            match rows.advance() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) if !error.is_mismatch() => return Err(error),
                Err(error) => {
                    first_error.get_or_insert(error);
                    continue;
                }
            }
            let mut named: Vec<_> =
                rows.texts().filter_map(|name| product.names.find(&name)).collect();
            named.sort_unstable();
            named.dedup();
            if named.len() == product.fields.len().max(2) {
                return Ok(rows);
            }
            let filled = rows.cells.iter().filter(|cell| !cell.is_empty()).count();
            let width = if named.is_empty() { 0 } else { rows.cells.len() };
            let score = (named.len(), width, filled > 1);
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, rows.clone()));
            }
        }
        malformed.push(first_error);
    }
    // Quotes that are wrong under every separator may be what hides the header.
    let is_malformed = malformed.iter().all(Option::is_some);
    match (best, malformed.swap_remove(0).filter(|_| is_malformed)) {
        (Some(((0, ..), _)) | None, Some(error)) => Err(error),
        (Some((_, rows)), _) => Ok(rows),
        (None, None) => Err(ConvertError::new("the file is empty")
            .with_help("a table needs a header; with `--input jsonl`, an empty file has no rows")),
    }
}

/// Why a later row could be a better header than the best so far, if one could.
pub fn doubt(candidates: &[Rows<'_>], product: &Product) -> Converted<Option<String>> {
    let header = by_names(candidates, product)?;
    let mut is_named = vec![false; product.fields.len()];
    for name in header.texts() {
        // A title such as `Name:` easily has one name, but hardly as the field spells it.
        let is_sure = |&at: &usize| product.fields.len() > 1 || *product.fields[at].name == *name;
        product.names.find(&name).filter(is_sure).inspect(|&at| is_named[at] = true);
    }
    let unnamed = product.fields.iter().zip(is_named).find(|(_, is_named)| !is_named);
    Ok(unnamed.map(|(field, _)| {
        format!(
            "row {} has no column called {}, and may be a title",
            header.number,
            quoted(&field.name)
        )
    }))
}

/// For each field, the index of its column. Only an optional field may have none.
pub fn columns(
    reading: &Reading<'_>,
    header: &Rows<'_>,
    ty: Ty<'_>,
    product: &Product,
) -> Converted<Vec<Option<usize>>> {
    let located = |error: ConvertError| error.in_row(header.number).at(header.range());
    let (mut matcher, mut indices) =
        (Matcher::new(&product.names), vec![None; product.fields.len()]);
    for (index, cell) in header.cells.iter().enumerate() {
        let matched = matcher.offer(&header.text(cell)).map_err(|error| {
            located(error.with_message("two columns have its name").at(cell.range()))
        })?;
        matched.inspect(|&position| indices[position] = Some(index));
    }
    (0..indices.len())
        .try_for_each(|position| matcher.check(position, "column"))
        .map_err(located)?;

    let has_none = indices.iter().all(Option::is_none);
    let (mut missing, mut suggestion) = (Vec::new(), None);
    for (position, field) in product.fields.iter().enumerate().filter(|it| indices[it.0].is_none())
    {
        let nearest = matcher.nearest_unused(position).filter(|it| !has_none || it.1 >= CLOSE);
        let (nearest, ty) = (nearest.map(|(name, _)| name), ty.part(field.ty));
        if has_none || !ty.takes_null() {
            missing.push(quoted(&field.name));
            suggestion = suggestion.or(nearest.map(|name| (&field.name, name)));
        } else if let TyKind::Option(_) = ty.kind {
            reading.warn_of_absent(&field.name, "column", nearest);
        }
    }
    if missing.is_empty() {
        return Ok(indices);
    }
    let all = || list(header.texts().map(|name| quoted(&name)), "and");
    let help = match suggestion {
        Some((field, name)) => {
            format!("the column nearest to {} is {}", quoted(field), quoted(name))
        }
        None if has_none => "a table starts with a header that names its columns".to_owned(),
        None => format!("its columns are {}", all()),
    };
    let message = format!("the header has no column for {}", list(missing, "or"));
    Err(located(ConvertError::new(message).with_help(help)))
}
