//! Typed operators. The IR forgets which integers are unsigned, so each operator is told.

use ribo_ir::{Arithmetic, Comparison, Numeric};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate(Numeric),
    /// Of a boolean.
    Not,
    /// Of an integer.
    BitNot,
    /// Keeps the bits between integers. From a float it truncates, and fails when out of range.
    Convert {
        from: Numeric,
        to: Numeric,
    },
}

/// An operator that evaluates both operands. For `&&` and `||` see [`Expr::and`](crate::Expr::and).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Integer `Add`, `Sub` and `Mul` wrap.
    Add(Numeric),
    Sub(Numeric),
    Mul(Numeric),
    /// Between integers it truncates, and fails with `division_by_zero`.
    Div(Numeric),
    /// Takes the dividend's sign.
    Rem(Numeric),
    /// As the five above, but it fails with `overflow` where an integer result does not fit.
    Checked(Arithmetic, Numeric),
    Compare(Comparison, Numeric),
    /// Bytewise.
    CompareTexts(Comparison),
    /// The IR's structural equality, for values of one type. Inside an entity it compares floats by
    /// their bits and dicts in insertion order. It is also `^` on booleans, as `NotEqual`.
    Equal,
    NotEqual,
    /// `&` on booleans.
    Both,
    /// `|` on booleans.
    Either,
    BitAnd,
    BitOr,
    BitXor,
    /// Shift counts are taken modulo 64.
    ShiftLeft,
    /// Arithmetic on `Int`, logical on `UInt`.
    ShiftRight(Numeric),
    /// In place, when nothing else refers to the left operand.
    JoinArrays,
    JoinTexts,
}

impl Binary {
    pub(crate) fn wrapping(op: Arithmetic, of: Numeric) -> Binary {
        match op {
            Arithmetic::Add => Binary::Add(of),
            Arithmetic::Sub => Binary::Sub(of),
            Arithmetic::Mul => Binary::Mul(of),
            Arithmetic::Div => Binary::Div(of),
            Arithmetic::Mod => Binary::Rem(of),
        }
    }
}
