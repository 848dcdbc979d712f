//! Numbers as text, in a base from 2 to 36.

/// Digits with an optional `-`. Like arithmetic, it wraps.
pub(super) fn parse(text: &[u8], base: u32) -> Option<i64> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    let magnitude = digits.iter().try_fold(0_i64, |value, &byte| {
        let digit = char::from(byte).to_digit(base)?;
        Some(value.wrapping_mul(base.into()).wrapping_add(digit.into()))
    })?;
    (!digits.is_empty()).then(|| magnitude.wrapping_mul(sign))
}

pub(super) fn format(value: i128, base: u32) -> Vec<u8> {
    const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let base = u128::from(base);
    let rest = |&rest: &u128| (rest >= base).then(|| rest / base);
    let digits = std::iter::successors(Some(value.unsigned_abs()), rest);
    let digits = digits.map(|rest| DIGITS[(rest % base) as usize]);
    let mut text: Vec<u8> = digits.chain((value < 0).then_some(b'-')).collect();
    text.reverse();
    text
}
