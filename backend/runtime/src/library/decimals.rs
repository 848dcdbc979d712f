//! Arithmetic on decimals, for what does not fit the one-word cases in `decimal.ribo`.

use ribo_library::decimal::{self, Decimal, from_words};
use rust_decimal::RoundingStrategy;

use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::operation::number::division_by_zero;
use crate::value::Array;

/// One word of `left sign right`. The operands are the words of both.
#[inline]
pub(super) fn apply(sign: char, operands: [i64; 4], word: i64) -> Result<i64> {
    let [left, right] = [0, 2].map(|at| from_words(operands[at], operands[at + 1]));
    // rust_decimal drops the places of a zero, but `0.00 + 5` should be `5.00`.
    let (result, places) = match sign {
        '+' => (left.checked_add(right), left.scale().max(right.scale())),
        '-' => (left.checked_sub(right), left.scale().max(right.scale())),
        '*' => (left.checked_mul(right), left.scale() + right.scale()),
        _ if right.is_zero() => return Err(division_by_zero()),
        '/' => (
            left.checked_div(right).map(|quotient| quotient.normalize()),
            left.scale().saturating_sub(right.scale()),
        ),
        _ => (left.checked_rem(right), left.scale().max(right.scale())),
    };
    let result = result.ok_or_else(|| overflow(format!("{left} {sign} {right}")))?;
    Ok(word_of(with_places(result, places), word))
}

pub(super) fn round(number: Decimal, places: i64, to_even: bool, word: i64) -> Result<i64> {
    let Some(places) = u32::try_from(places).ok().filter(|&it| it <= Decimal::MAX_SCALE) else {
        let message = format!("a `Decimal` has from 0 to 28 places, not {places}");
        return Err(Fault::new(codes::FAILED, message));
    };
    let rounded = with_places(rounded(number, places, to_even), places);
    if rounded.scale() < places {
        return Err(overflow(format!("{number} with {places} places")));
    }
    Ok(word_of(rounded, word))
}

pub(super) fn rounded(number: Decimal, places: u32, to_even: bool) -> Decimal {
    use RoundingStrategy::{MidpointAwayFromZero, MidpointNearestEven};
    number.round_dp_with_strategy(
        places,
        if to_even { MidpointNearestEven } else { MidpointAwayFromZero },
    )
}

/// The digits that the float shows.
pub(super) fn from_float(number: f64, word: i64) -> Result<i64> {
    limits::work(256)?;
    let converted = if number.abs() < 1e-28 {
        Some(Decimal::ZERO)
    } else {
        decimal::parse(&format!("{number:?}"))
    };
    converted
        .map(|it| word_of(it, word))
        .ok_or_else(|| cannot_cast(format!("{number:?}"), "a `Decimal`"))
}

pub(super) fn to_float(number: Decimal) -> f64 {
    // Only by way of its digits is the nearest float found.
    number.array_string().as_ref().parse().unwrap_or_default()
}

pub(super) fn to_integer<T: TryFrom<i128>>(number: Decimal, target: &str) -> Result<T> {
    T::try_from(number.trunc().mantissa()).map_err(|_| cannot_cast(number.to_string(), target))
}

pub(super) fn parse(text: &str) -> Result<Array> {
    limits::work(128)?;
    Array::collect(
        decimal::parse(text).into_iter().flat_map(decimal::to_words).map(|it| Ok(it.into())),
    )
}

/// Adds zeros up to that many places, as far as they fit.
#[inline]
fn with_places(mut number: Decimal, places: u32) -> Decimal {
    if number.scale() < places {
        number.rescale(places.min(Decimal::MAX_SCALE));
    }
    number
}

#[inline]
fn word_of(number: Decimal, word: i64) -> i64 {
    decimal::to_words(number)[usize::from(word != 0)]
}

#[cold]
fn overflow(what: String) -> Fault {
    Fault::new(codes::OVERFLOW, format!("{what} does not fit in a `Decimal`"))
}

#[cold]
fn cannot_cast(number: String, target: &str) -> Fault {
    Fault::new(codes::CAST_OUT_OF_RANGE, format!("{number} does not fit in {target}"))
}
