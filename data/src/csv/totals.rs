//! A last row that is labelled as a total, and holds the sum of a column, would count it twice.

use ribo_diagnostics::wording::quoted;
use ribo_runtime::Scalar;
use ribo_runtime::convert::{ConvertError, Product, Ty, TyKind, fold};
use ribo_runtime::value::Value;

use super::number::is_numeric;
use super::rows::Rows;

const LABELS: [&str; 6] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt"];

/// Whether this is what the first cell of a row of totals may say.
#[inline]
pub fn is_total_label(cell: &str) -> bool {
    let is_label = |label: &&str| {
        if !cell.is_ascii() {
            return fold(cell).eq(label.chars());
        }
        let letters = cell.bytes().filter(u8::is_ascii_alphanumeric);
        letters.map(|letter| letter.to_ascii_lowercase()).eq(label.bytes())
    };
    may_be_label(cell.as_bytes()) && LABELS.iter().any(is_label)
}

/// Rules out most cells by their first two letters, or by a digit.
#[inline(always)]
fn may_be_label(cell: &[u8]) -> bool {
    match *cell {
        _ if cell.len() >= 32 => false,
        [b'0'..=b'9', ..] => false,
        [first, second, ..] if first.is_ascii_alphabetic() && second.is_ascii_alphanumeric() => {
            matches!(&[first | 0x20, second | 0x20], b"to" | b"gr" | b"su" | b"ge")
        }
        _ => true,
    }
}

#[inline(always)]
pub fn has_total_label(rows: &Rows<'_>) -> bool {
    let Some(label) = rows.cells.iter().find(|cell| !cell.is_empty()) else { return false };
    may_be_label(&rows.text.as_bytes()[label.range()]) && is_total_label(&rows.text(label))
}

/// The sums of the columns so far, by field.
pub struct Sums {
    sums: Vec<f64>,
    /// At least so many rows are in them.
    pub rows: usize,
}

impl Sums {
    pub fn new(product: &Product) -> Self {
        Self { sums: vec![0.0; product.fields.len()], rows: 0 }
    }

    pub fn add(&mut self, numbers: impl Iterator<Item = f64>, rows: usize) {
        self.sums.iter_mut().zip(numbers).for_each(|(sum, number)| *sum += number);
        self.rows += rows;
    }

    /// The refusal of `row` if it is the last, where all the others have been added.
    pub fn refusal(&self, ty: Ty<'_>, product: &Product, row: &Value) -> Option<ConvertError> {
        let holds_sum = |(claimed, sum): (f64, &f64)| {
            claimed != 0.0 && (sum - claimed).abs() <= 0.01 + claimed.abs() * 1e-9
        };
        let position = numbers(ty, product, row)
            .zip(&self.sums)
            .position(holds_sum)
            .filter(|_| self.rows >= 2)?;
        let message = format!(
            "it looks like a row of totals, with the sum of {}",
            quoted(&product.fields[position].name)
        );
        Some(ConvertError::new(message).with_help("remove it, or it would be counted as data"))
    }
}

/// For each field of `row` its number, or zero.
pub fn numbers(ty: Ty<'_>, product: &Product, row: &Value) -> impl Iterator<Item = f64> {
    product.fields.iter().map(move |field| match ty.part(field.ty) {
        part if is_numeric(part) => number_in(part, &row.part(field.slot)),
        _ => 0.0,
    })
}

/// A number, or what an `Option` of one holds.
fn number_in(ty: Ty<'_>, value: &Value) -> f64 {
    match (value.as_record(), ty.required().kind) {
        (Some(record), _) if let Some(Scalar::Decimal(number)) = Scalar::of(record) => {
            number.as_f64()
        }
        (Some(option), _) => option.fields().map(|inner| number_in(ty, &inner)).sum(),
        (None, TyKind::UInt) => value.bits() as f64,
        (None, _) => value.to_float().unwrap_or(0.0),
    }
}
