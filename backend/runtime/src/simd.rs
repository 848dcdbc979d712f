//! Looks at many bytes at a time, with the vectors that every processor of its kind has.

use std::ops::Range;

pub use wide::u8x16 as Bytes;

/// A bit for each of the 16 bytes from `at` on that passes `test`. Those past the end do not.
#[inline(always)]
pub fn matches(bytes: &[u8], at: usize, test: impl Fn(Bytes) -> Bytes) -> u32 {
    let mask = |vector: [u8; 16]| test(Bytes::from_array(vector)).to_bitmask();
    let rest = bytes.get(at..).unwrap_or_default();
    match (rest.first_chunk(), bytes.last_chunk()) {
        (Some(&next), _) => mask(next),
        (None, Some(&last)) => mask(last) >> (16 - rest.len()),
        (None, None) => {
            let ends = match (rest.first_chunk(), rest.last_chunk()) {
                (Some(&first), Some(&last)) => [
                    u64::from_le_bytes(first),
                    u64::from_le_bytes(last).unbounded_shr(8 * (16 - rest.len() as u32)),
                ],
                _ => [little_endian(rest), 0],
            };
            mask((u128::from(ends[1]) << 64 | u128::from(ends[0])).to_le_bytes())
                & !(u32::MAX << rest.len())
        }
    }
}

/// As [`matches()`], for 64 bytes.
#[inline(always)]
pub fn matches_in_block(bytes: &[u8], at: usize, test: impl Fn(Bytes) -> Bytes) -> u64 {
    classify_block(bytes, at, |vector| [test(vector)])[0]
}

/// The same for several tests.
#[inline(always)]
pub fn classify_block<const N: usize>(
    bytes: &[u8],
    at: usize,
    tests: impl Fn(Bytes) -> [Bytes; N],
) -> [u64; N] {
    let classify = |block: &[u8; 64]| {
        let mut masks = [0; N];
        for (index, &part) in block.as_chunks().0.iter().enumerate() {
            for (mask, passed) in masks.iter_mut().zip(tests(Bytes::from_array(part))) {
                *mask |= u64::from(passed.to_bitmask()) << (16 * index);
            }
        }
        masks
    };
    let rest = bytes.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(block) => classify(block),
        None => classify(&padded(rest)).map(|mask| mask & !(u64::MAX << rest.len())),
    }
}

/// Up to seven bytes as a number, by overlapping reads rather than a loop.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}

#[cold]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// Moves `at` over decimal digits, and appends them to `value`, which wraps if they are too many.
///
/// Eight are converted at once, without a branch on their number. See "Number Parsing at a Gigabyte
/// per Second" (Lemire).
#[inline(always)]
pub fn digits(bytes: &[u8], at: &mut usize, mut value: u64) -> u64 {
    const POWERS: [u64; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    while let Some(&chunk) = bytes.get(*at..).and_then(<[u8]>::first_chunk) {
        let (word, count) = leading_digits(chunk);
        if count == 0 {
            return value;
        }
        value = value.wrapping_mul(POWERS[count]).wrapping_add(number_of(word, count).into());
        *at += count;
        if count < 8 {
            return value;
        }
    }
    while let Some(digit @ b'0'..=b'9') = bytes.get(*at) {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        *at += 1;
    }
    value
}

/// The number that the bytes in `range` spell, if they are one to eight digits, and eight bytes
/// can be read there.
#[inline(always)]
pub fn natural(bytes: &[u8], range: Range<usize>) -> Option<u32> {
    let (word, count) = leading_digits(*bytes.get(range.start..)?.first_chunk()?);
    (count > 0 && count == range.len()).then(|| number_of(word, count))
}

/// The eight digits of a number below 10^8, the first in the lowest byte. Each step halves every group.
#[inline(always)]
pub(crate) fn digits_of(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
}

/// The bytes as the values of digits, and how many of them are such before the first other.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let word = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    let others = (word.wrapping_add(ONES * 0x76) | word) & (ONES << 7);
    (word, others.trailing_zeros() as usize / 8)
}

/// Of the first `count` digits, which is at least one.
#[inline(always)]
fn number_of(digits: u64, count: usize) -> u32 {
    let ones = digits << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_are_those_of_a_plain_loop_at_every_length_and_offset() {
        for len in 0..150 {
            let bytes = Vec::from_iter((0..len).map(|at| (at * at % 3) as u8));
            for at in 0..len + 2 {
                let zeros = (0..64).filter(|bit| bytes.get(at + bit) == Some(&0));
                let found = matches_in_block(&bytes, at, |it| it.simd_eq(Bytes::splat(0)));
                assert_eq!(found, zeros.map(|bit| 1 << bit).sum::<u64>(), "{at} of {len}");
            }
        }
    }

    #[test]
    fn each_half_of_a_number_gives_its_digits() {
        for number in (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_001]) {
            let spelled = digits_of(number).to_le_bytes().map(|digit| digit + b'0');
            assert_eq!(spelled, format!("{number:08}").as_bytes());
        }
    }

    #[test]
    fn digits_end_at_any_other_byte() {
        for count in 0..=19 {
            let number = &"9081726354908172635"[..count];
            for other in (0..=255).filter(|byte: &u8| !byte.is_ascii_digit()) {
                for after in ["", "1", "12345678"] {
                    let (bytes, mut at) =
                        ([number.as_bytes(), &[other], after.as_bytes()].concat(), 0);
                    assert_eq!(
                        (digits(&bytes, &mut at, 0), at),
                        (number.parse().unwrap_or(0), count)
                    );
                }
            }
        }
    }
}
