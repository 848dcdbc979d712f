//! Finds the separator of a table whose rows name no fields.

use ribo_runtime::convert::{ConvertError, Converted};

use super::SAMPLED_ROWS;
use super::number::is_number;
use super::rows::Rows;

const SEPARATORS: [u8; 3] = *b",;\t";

/// The table split by each separator that it may have, the likeliest first.
pub fn candidates(text: &str, usual: u8, is_whole: bool) -> Vec<Rows<'_>> {
    // Excel takes the separator from a first line `sep=;`, and does not count that as a row.
    if let [b's', b'e', b'p', b'=', separator @ ..0x80, end @ (b'\r' | b'\n'), rest @ ..] =
        text.as_bytes()
    {
        let length = if *end == b'\r' && rest.starts_with(b"\n") { 7 } else { 6 };
        return vec![Rows::new(text, length, *separator, is_whole)];
    }
    let others = SEPARATORS.into_iter().filter(|&separator| separator != usual);
    [usual]
        .into_iter()
        .chain(others)
        .map(|separator| Rows::new(text, 0, separator, is_whole))
        .collect()
}

/// What the first rows are like under one separator.
struct Sample {
    /// Whether every row has the same number of cells, and more than one.
    is_even: bool,
    /// Whether quotes stand only around cells.
    is_clean: bool,
    /// Whether every comma outside quotes is in a number.
    has_commas_only_in_numbers: bool,
}

/// The separator that gives every row the same number of cells: `expected`, or else more than one.
/// Where both commas and semicolons do, the one under which the rows `fit` their type.
pub fn by_width<'c, 't>(
    candidates: &'c [Rows<'t>],
    expected: Option<usize>,
    fit: impl Fn(&Rows<'t>) -> Converted<bool>,
) -> Converted<&'c Rows<'t>> {
    let samples = candidates.iter().map(|rows| Sample::of(rows.clone(), expected));
    let samples = samples.collect::<Converted<Vec<_>>>()?;
    let can_be_clean = samples.iter().any(|sample| sample.is_clean);
    let even = |separator| {
        let mut all = candidates.iter().zip(&samples);
        all.find(|(rows, _)| rows.separator == separator)
            .filter(|(_, sample)| sample.is_even && sample.is_clean == can_be_clean)
    };
    match SEPARATORS.map(even) {
        // Commas and semicolons also stand in sentences, and tabs do not.
        [.., Some((tabs, _))] => Ok(tabs),
        [Some((commas, _)), Some((semicolons, sample)), _] => {
            match (fit(commas)?, fit(semicolons)?) {
                (true, false) => Ok(commas),
                (true, true) if !sample.has_commas_only_in_numbers => {
                    Err(ambiguous(commas.clone()))
                }
                _ => Ok(semicolons),
            }
        }
        [Some((only, _)), ..] | [_, Some((only, _)), _] => Ok(only),
        _ => Ok(&candidates[0]),
    }
}

/// Why later rows could make [`by_width`] choose another separator that reads the first row too.
pub fn doubt(candidates: &[Rows<'_>], expected: Option<usize>) -> Converted<Option<String>> {
    let mut possible = 0;
    for (index, mut rows) in candidates.iter().cloned().enumerate() {
        let has_row = ConvertError::tolerate(rows.advance())?.is_some();
        // Rows of uneven widths get the first candidate.
        let fits = expected.map_or(index == 0 || rows.cells.len() > 1, |it| it == rows.cells.len());
        possible += usize::from(has_row && fits);
    }
    let is_open = possible > 1 && expected != Some(1);
    Ok(is_open
        .then(|| "they may show another separator; a first line such as `sep=;` names it".into()))
}

#[cold]
fn ambiguous(mut rows: Rows<'_>) -> ConvertError {
    let message = "the separator is ambiguous: every row can be split at `,` as well as at `;`";
    let help = "start the file with the line `sep=,` or `sep=;`, or put quotes around the cells \
                that hold the other one";
    let error = ConvertError::new(message).with_help(help);
    if matches!(rows.advance(), Ok(true)) { error.at(rows.range()) } else { error }
}

impl Sample {
    fn of(mut rows: Rows<'_>, mut width: Option<usize>) -> Converted<Self> {
        let mut sample = Self { is_even: true, is_clean: true, has_commas_only_in_numbers: true };
        for _ in 0..SAMPLED_ROWS {
            match ConvertError::tolerate(rows.advance())? {
                Some(true) => {}
                Some(false) => break,
                None => return Ok(Self { is_even: false, is_clean: false, ..sample }),
            }
            sample.is_even &= rows.cells.len() == *width.get_or_insert(rows.cells.len().max(2));
            sample.is_clean &= !rows.has_stray_quote();
            sample.has_commas_only_in_numbers &= (rows.cells.iter().zip(rows.texts()))
                .all(|(cell, text)| cell.is_quoted || !text.contains(',') || is_number(&text));
        }
        Ok(sample)
    }
}
