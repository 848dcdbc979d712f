//! The operators that take two cells and leave one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    DivideUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessUnsigned,
}

impl Operator {
    /// `None` for a division by zero.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let (unsigned_left, unsigned_right) = (left as u64, right as u64);
        Some(match self {
            Self::Divide | Self::Remainder | Self::DivideUnsigned if right == 0 => return None,
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::DivideUnsigned => (unsigned_left / unsigned_right) as i64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => unsigned_left.wrapping_shr(right as u32) as i64,
            Self::ShiftRightSigned => left.wrapping_shr(right as u32),
            Self::Equal => (left == right).into(),
            Self::NotEqual => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::Greater => (left > right).into(),
            Self::LessUnsigned => (unsigned_left < unsigned_right).into(),
        })
    }
}
