//! Strength reduction for `ranges`: division by a constant, as a multiplication and shifts.
//!
//! ```text
//! q = n / 10      =>      q = high_half(n * M) >> s      where M is about 2^(64 + s) / 10
//! ```
//!
//! The method is that of "Division by Invariant Integers using Multiplication" (Granlund and
//! Montgomery). A dividend that is known not to be negative needs no correction for its sign.

use ribo_runtime::ssa::Var;

use crate::mir::{IntOp, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dividend {
    /// From 0 to 2^63 - 1.
    Natural,
    Signed,
    Unsigned,
}

/// The quotient or the remainder. `divisor` is at least 2.
pub fn divide(
    write: &mut Writer<'_>,
    wants_remainder: bool,
    dividend: Var,
    range: Dividend,
    divisor: i64,
) -> Var {
    if wants_remainder && range != Dividend::Signed && divisor.count_ones() == 1 {
        return write.int_with(IntOp::And, dividend, divisor - 1);
    }
    let quotient = quotient(write, dividend, range, divisor as u64);
    if !wants_remainder {
        return quotient;
    }
    let multiple = write.int_with(IntOp::Mul, quotient, divisor);
    write.int(IntOp::Sub, dividend, multiple)
}

fn quotient(write: &mut Writer<'_>, dividend: Var, range: Dividend, divisor: u64) -> Var {
    let bits = i64::from(divisor.next_power_of_two().trailing_zeros());
    match (range, divisor.is_power_of_two()) {
        (Dividend::Signed, true) => {
            // A negative dividend is raised by `divisor - 1`, so that the shift rounds toward zero.
            let signs = write.int_with(IntOp::Shr, dividend, if bits == 1 { 0 } else { 63 });
            let bias = write.int_with(IntOp::UShr, signs, 64 - bits);
            let biased = write.int(IntOp::Add, dividend, bias);
            write.int_with(IntOp::Shr, biased, bits)
        }
        (_, true) => write.int_with(IntOp::UShr, dividend, bits),
        (Dividend::Unsigned, false) => {
            let multiplier =
                (((1_u128 << bits) - u128::from(divisor)) << 64) / u128::from(divisor) + 1;
            let high = write.int_with(IntOp::UMulHigh, dividend, multiplier as i64);
            let rest = write.int(IntOp::Sub, dividend, high);
            let half = write.int_with(IntOp::UShr, rest, 1);
            let sum = write.int(IntOp::Add, high, half);
            write.int_with(IntOp::UShr, sum, bits - 1)
        }
        (Dividend::Natural, false) => {
            let (multiplier, shift) = reciprocal(divisor);
            let high = write.int_with(IntOp::UMulHigh, dividend, multiplier);
            write.int_with(IntOp::UShr, high, shift)
        }
        (Dividend::Signed, false) => {
            let (multiplier, shift) = reciprocal(divisor);
            let high = write.int_with(IntOp::MulHigh, dividend, multiplier);
            let high = if multiplier < 0 { write.int(IntOp::Add, high, dividend) } else { high };
            let (floor, sign) =
                (write.int_with(IntOp::Shr, high, shift), write.int_with(IntOp::Shr, dividend, 63));
            write.int(IntOp::Sub, floor, sign)
        }
    }
}

/// The bits of 2^(64 + shift) / divisor, rounded up, with the least shift that is exact for 63
/// bits.
fn reciprocal(divisor: u64) -> (i64, i64) {
    let candidates =
        (0..63).map(|shift| ((1_u128 << (64 + shift)).div_ceil(divisor.into()), shift));
    let mut exact = candidates.filter(|&(multiplier, shift)| {
        multiplier * u128::from(divisor) - (1 << (64 + shift)) <= 2 << shift
    });
    exact
        .next()
        .map(|(multiplier, shift)| (multiplier as i64, shift))
        .expect("the divisor's own width, less one, is always exact")
}

#[cfg(test)]
mod tests {
    use ribo_runtime::ssa::{Block, SiteId};

    use super::{Dividend, divide};
    use crate::mir::Function;

    #[test]
    fn it_agrees_with_the_processor_at_every_edge() {
        let near_powers = || (1..63).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        let mut function = Function::default();
        for divisor in (2..130)
            .chain(near_powers())
            .chain([10_007, 1_000_000_007, i64::MAX])
            .filter(|&divisor| divisor > 1)
        {
            let top = i64::MAX / divisor * divisor;
            let magnitudes =
                [0, 1, divisor - 1, divisor, top - 1, top, i64::MAX, 0x1234_5678_9abc_def0];
            for value in magnitudes.into_iter().flat_map(|value| [value, -value, !value]) {
                let signed = [value / divisor, value % divisor];
                let unsigned = [value as u64 / divisor as u64, value as u64 % divisor as u64]
                    .map(|bits| bits as i64);
                let ranges = [
                    (Dividend::Signed, signed),
                    (Dividend::Unsigned, unsigned),
                    (Dividend::Natural, signed),
                ];
                for &(range, expected) in &ranges[..if value < 0 { 2 } else { 3 }] {
                    let dividend = function.int(value);
                    let found = [false, true].map(|wants_remainder| {
                        let result = divide(
                            &mut function.writer(Block::ENTRY, SiteId::default()),
                            wants_remainder,
                            dividend,
                            range,
                            divisor,
                        );
                        function.bits(result)
                    });
                    assert_eq!(found, expected.map(Some), "{value} by {divisor}");
                }
            }
        }
    }
}
