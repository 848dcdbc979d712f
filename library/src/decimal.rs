//! How a `Decimal` is held, which the compiler needs for literals and the runtime for all else.
//!
//! It is two words. `low` is the coefficient, wrapped to a signed word. `high` has the rest of the
//! coefficient above its lowest byte, and the number of places in that byte. So `12.50` is
//! `{low: 1250, high: 2}`, and while `high` is at most 28 a program can work on `low` alone.

pub use rust_decimal::Decimal;

/// `[low, high]`
pub fn to_words(number: Decimal) -> [i64; 2] {
    let low = number.mantissa() as i64;
    let rest = ((number.mantissa() - i128::from(low)) >> 64) as i64;
    [low, rest << 8 | i64::from(number.scale())]
}

/// Words that no decimal has, which only raw IR can make, are zero.
#[inline]
pub fn from_words(low: i64, high: i64) -> Decimal {
    let coefficient = (i128::from(high >> 8) << 64) + i128::from(low);
    Decimal::try_from_i128_with_scale(coefficient, u32::from(high as u8)).unwrap_or_default()
}

/// Digits with an optional sign, point and exponent. They are rounded only past 28 digits.
pub fn parse(text: &str) -> Option<Decimal> {
    /// The parser recurses for each character.
    const LONGEST: usize = 256;
    (text.len() <= LONGEST && !text.contains('_')).then(|| text.parse().ok())?
}
