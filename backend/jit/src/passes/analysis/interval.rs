//! Intervals of integers and their arithmetic, for `ranges`.

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_ir::{Arithmetic, Checked};

use crate::mir::IntOp;

/// A loop's parameter that keeps growing jumps to the next of these.
const THRESHOLDS: [i64; 6] = [i64::MIN, -1, 0, u32::MAX as i64, i64::MAX - 1, i64::MAX];

/// Empty if `low > high`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Default for Interval {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Interval {
    pub const EMPTY: Self = Self { low: i64::MAX, high: i64::MIN };
    pub const ALL: Self = Self { low: i64::MIN, high: i64::MAX };

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn hull(self, other: Self) -> Self {
        if other.is_empty() {
            self
        } else {
            Self { low: self.low.min(other.low), high: self.high.max(other.high) }
        }
    }

    pub fn widened(self, new: Self) -> Self {
        let below = THRESHOLDS
            .into_iter()
            .rfind(|&threshold| threshold <= new.low)
            .filter(|_| new.low < self.low);
        let above = THRESHOLDS
            .into_iter()
            .find(|&threshold| threshold >= new.high)
            .filter(|_| new.high > self.high);
        Self { low: below.unwrap_or(new.low), high: above.unwrap_or(new.high) }
    }

    /// The part of it that can compare so with some value of `other`.
    pub fn where_it(self, code: IntCC, other: Self) -> Self {
        let (low, high) = (i128::from(other.low), i128::from(other.high));
        let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let (low, high) = match code {
            _ if other.is_empty() => return Self::EMPTY,
            IntCC::Equal => (low, high),
            IntCC::NotEqual if low == high && other.low == self.low => (low + 1, max),
            IntCC::NotEqual if low == high && other.low == self.high => (min, high - 1),
            IntCC::SignedLessThan => (min, high - 1),
            IntCC::SignedLessThanOrEqual => (min, high),
            IntCC::SignedGreaterThan => (low + 1, max),
            IntCC::SignedGreaterThanOrEqual => (low, max),
            IntCC::UnsignedLessThan if low >= 0 => (0, high - 1),
            IntCC::UnsignedLessThanOrEqual if low >= 0 => (0, high),
            IntCC::UnsignedGreaterThan if low >= 0 && self.low >= 0 => (low + 1, max),
            IntCC::UnsignedGreaterThanOrEqual if low >= 0 && self.low >= 0 => (low, max),
            _ => return self,
        };
        let (low, high) = (low.max(self.low.into()), high.min(self.high.into()));
        if low > high { Self::EMPTY } else { Self { low: low as i64, high: high as i64 } }
    }

    /// The least and the greatest result of an operation that is monotonic in each operand.
    fn corners(self, other: Self, combine: fn(i128, i128) -> i128) -> [i128; 2] {
        let [[a, b], [c, d]] = [self.low, self.high]
            .map(|left| [other.low, other.high].map(|right| combine(left.into(), right.into())));
        [a.min(b).min(c).min(d), a.max(b).max(c).max(d)]
    }

    /// The bounds of a sum, a difference or a product, had it room enough.
    pub fn exactly(self, op: Checked, other: Self) -> [i128; 2] {
        match op.arithmetic() {
            Arithmetic::Add => self.corners(other, |a, b| a + b),
            Arithmetic::Sub => self.corners(other, |a, b| a - b),
            _ => self.corners(other, |a, b| a * b),
        }
    }

    pub fn apply(self, op: IntOp, other: Self) -> Self {
        let corners = |combine| {
            let [low, high] = self.corners(other, combine).map(|bound| i64::try_from(bound).ok());
            low.zip(high).map_or(Self::ALL, |(low, high)| Self { low, high })
        };
        let (is_natural, is_shift) = (self.low >= 0, other.low >= 0 && other.high < 64);
        match op {
            _ if self.is_empty() || other.is_empty() => Self::EMPTY,
            IntOp::Add => corners(|a, b| a + b),
            IntOp::Sub => corners(|a, b| a - b),
            IntOp::Mul => corners(|a, b| a * b),
            IntOp::Shl if is_shift => corners(|a, b| a << b),
            IntOp::Shr if is_shift => corners(|a, b| a >> b),
            IntOp::UShr if is_shift && is_natural => corners(|a, b| a >> b),
            IntOp::UShr if is_shift && other.low > 0 => {
                Self { low: 0, high: (u64::MAX >> other.low) as i64 }
            }
            IntOp::Div if other.low > 0 => corners(|a, b| a / b),
            IntOp::Div | IntOp::UDiv if is_natural && other.low >= 0 => {
                Self { low: 0, high: self.high }
            }
            IntOp::Rem => {
                let largest =
                    (other.low.unsigned_abs().max(other.high.unsigned_abs()).saturating_sub(1))
                        as i64;
                Self { low: self.low.clamp(-largest, 0), high: self.high.clamp(0, largest) }
            }
            IntOp::URem if other.low >= 0 => Self { low: 0, high: (other.high - 1).max(0) },
            IntOp::And if is_natural || other.low >= 0 => {
                let highs =
                    [self, other].into_iter().filter(|side| side.low >= 0).map(|side| side.high);
                Self { low: 0, high: highs.min().unwrap_or(i64::MAX) }
            }
            IntOp::Or | IntOp::Xor if is_natural && other.low >= 0 => Self {
                low: 0,
                high: i64::MAX >> ((self.high | other.high | 1).leading_zeros() - 1),
            },
            _ => Self::ALL,
        }
    }
}
