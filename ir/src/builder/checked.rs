//! Integer arithmetic that fails on overflow, spelt in the standard IR.
//!
//! The IR's own arithmetic wraps. A checked operation binds its operands, and then runs one fixed
//! expression, which the text form writes as an operator:
//!
//! ```text
//! a +! b    is    let $l = a, $r = b in
//!                 if ($l + $r < $l) != ($r < 0) then <the error `overflow`> else $l + $r
//! ```
//!
//! Any evaluator can run that as it stands. One that knows the fixed expression by its hash, as
//! ribo's backend does, may run it as a single instruction.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{Arithmetic, Builder, Comparison, Expr, Hash, Node, Numeric};

/// The code of the failure.
pub const OVERFLOW: &str = "overflow";
/// The names that the operands are bound to.
pub const OPERANDS: [&str; 2] = ["$l", "$r"];

/// The operations that can overflow. Those that start with `U` read their operands as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Checked {
    Add,
    Sub,
    Mul,
    /// Truncates, and fails with `division_by_zero` too.
    Div,
    UAdd,
    USub,
    UMul,
}

/// An expression over the two operands.
#[derive(Clone, Copy)]
pub enum Formula {
    /// Its position in [`OPERANDS`].
    Operand(usize),
    Int(i64),
    Float(f64),
    Arithmetic(Arithmetic, &'static [Formula; 2]),
    Compare(Comparison, &'static [Formula; 2]),
    And(&'static [Formula; 2]),
    Cast(Numeric, &'static Formula),
}

/// The fixed expression of an operation is `if overflows then <error> else result`.
///
/// No leaf of either formula lies deeper than the first leaf of `overflows`, so an evaluator can
/// test its depth limit once, before anything can fail.
pub struct Definition {
    pub overflows: Formula,
    pub result: Formula,
}

impl Checked {
    pub const ALL: [Self; 7] =
        [Self::Add, Self::Sub, Self::Mul, Self::Div, Self::UAdd, Self::USub, Self::UMul];

    /// `None` for an operation that cannot overflow.
    pub fn of(op: Arithmetic, of: Numeric) -> Option<Self> {
        Self::ALL.into_iter().find(|it| (it.arithmetic(), it.numeric()) == (op, of))
    }

    pub fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Add | Self::UAdd => Arithmetic::Add,
            Self::Sub | Self::USub => Arithmetic::Sub,
            Self::Mul | Self::UMul => Arithmetic::Mul,
            Self::Div => Arithmetic::Div,
        }
    }

    pub fn numeric(self) -> Numeric {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div => Numeric::Int,
            Self::UAdd | Self::USub | Self::UMul => Numeric::UInt,
        }
    }

    /// The bits of the result, or `None` where the operation fails.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let (a, b) = (left.cast_unsigned(), right.cast_unsigned());
        match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right),
            Self::Div => left.checked_div(right),
            Self::UAdd => a.checked_add(b).map(u64::cast_signed),
            Self::USub => a.checked_sub(b).map(u64::cast_signed),
            Self::UMul => a.checked_mul(b).map(u64::cast_signed),
        }
    }

    /// The operation that `node` spells, with its operands.
    pub fn recognise(node: &Node) -> Option<(Self, [Hash; 2])> {
        let Node::Let { bindings, body: Some(body) } = node else { return None };
        let [(left_name, left), (right_name, right)] = &bindings[..] else { return None };
        if [left_name, right_name] != OPERANDS {
            return None;
        }
        Some((Self::ALL.into_iter().find(|it| it.body_hash() == *body)?, [(*left)?, (*right)?]))
    }

    pub fn definition(self) -> &'static Definition {
        use self::Arithmetic::{Add, Div, Mod, Mul, Sub};
        use Comparison::{Eq, Gt, Lt, Neq};
        use Formula::{And, Arithmetic, Cast, Compare, Float, Int, Operand};
        use Numeric::{Float as AS_FLOAT, UInt as AS_UINT};

        const L: Formula = Operand(0);
        const R: Formula = Operand(1);
        const SUM: Formula = Arithmetic(Add, &[L, R]);
        const DIFFERENCE: Formula = Arithmetic(Sub, &[L, R]);
        const PRODUCT: Formula = Arithmetic(Mul, &[L, R]);
        const R_IS_NEGATIVE: Formula = Compare(Lt, &[R, Int(0)]);
        // A product that has wrapped is at most half of the true one, which floats give closely
        // enough. Zero by zero is NaN, which is not less than anything.
        const RATIO: Formula =
            Arithmetic(Div, &[Cast(AS_FLOAT, &PRODUCT), Arithmetic(Mul, &[Cast(AS_FLOAT, &L), R])]);
        const UNSIGNED_RATIO: Formula = Arithmetic(
            Div,
            &[
                Cast(AS_FLOAT, &Cast(AS_UINT, &PRODUCT)),
                Arithmetic(Mul, &[Cast(AS_FLOAT, &Cast(AS_UINT, &L)), Cast(AS_UINT, &R)]),
            ],
        );
        match self {
            Self::Add => &Definition {
                overflows: Compare(Neq, &[Compare(Lt, &[SUM, L]), R_IS_NEGATIVE]),
                result: SUM,
            },
            Self::Sub => &Definition {
                overflows: Compare(Neq, &[Compare(Gt, &[DIFFERENCE, L]), R_IS_NEGATIVE]),
                result: DIFFERENCE,
            },
            Self::Mul => {
                &Definition { overflows: Compare(Lt, &[RATIO, Float(0.75)]), result: PRODUCT }
            }
            // The IR's `/` gives a float unless it is exact, so the remainder is taken off first.
            Self::Div => &Definition {
                overflows: And(&[Compare(Eq, &[L, Int(i64::MIN)]), Compare(Eq, &[R, Int(-1)])]),
                result: Arithmetic(Div, &[Arithmetic(Sub, &[L, Arithmetic(Mod, &[L, R])]), R]),
            },
            Self::UAdd => {
                &Definition { overflows: Compare(Lt, &[Cast(AS_UINT, &SUM), L]), result: SUM }
            }
            Self::USub => {
                &Definition { overflows: Compare(Lt, &[Cast(AS_UINT, &L), R]), result: DIFFERENCE }
            }
            Self::UMul => &Definition {
                overflows: Compare(Lt, &[UNSIGNED_RATIO, Float(0.75)]),
                result: PRODUCT,
            },
        }
    }

    /// Adds the fixed expression to `builder`.
    fn body(self, builder: &mut Builder) -> Expr {
        let Definition { overflows, result } = self.definition();
        let (overflows, result) = (overflows.build(builder), result.build(builder));
        let error = builder.error(OVERFLOW);
        builder.if_else(overflows, error, result)
    }

    /// Each is worked out when it is first asked for, to keep start-up short.
    fn body_hash(self) -> Hash {
        static HASHES: [OnceLock<Hash>; Checked::ALL.len()] =
            [const { OnceLock::new() }; Checked::ALL.len()];
        *HASHES[self as usize].get_or_init(|| {
            let mut builder = Builder::new();
            let body = self.body(&mut builder);
            builder.finish(body).expect("it declares no function").artifact.program.root
        })
    }
}

impl Builder {
    /// Arithmetic that fails with `overflow`, as [`crate::checked`] spells it.
    pub fn checked(&mut self, op: Checked, left: Expr, right: Expr) -> Expr {
        let body = self.once(op as usize, |builder| op.body(builder));
        let bindings = OPERANDS.into_iter().zip([left, right]);
        let bindings = bindings.map(|(name, operand)| (name.into(), Some(operand))).collect();
        self.add(Node::Let { bindings, body: Some(body) })
    }
}

impl Formula {
    /// Its operands, in the order of evaluation.
    pub fn parts(&self) -> &'static [Formula] {
        match *self {
            Self::Operand(_) | Self::Int(_) | Self::Float(_) => &[],
            Self::Arithmetic(_, parts) | Self::Compare(_, parts) | Self::And(parts) => parts,
            Self::Cast(_, part) => std::slice::from_ref(part),
        }
    }

    /// The number of its nodes, and so of the steps that it takes.
    pub fn size(&self) -> u64 {
        1 + self.parts().iter().map(Self::size).sum::<u64>()
    }

    /// The number of nodes from its root to its first leaf.
    pub fn first_depth(&self) -> u64 {
        1 + self.parts().first().map_or(0, Self::first_depth)
    }

    fn build(&self, builder: &mut Builder) -> Expr {
        let parts: Vec<_> = self.parts().iter().map(|part| part.build(builder)).collect();
        match *self {
            Self::Operand(position) => builder.variable(OPERANDS[position]),
            Self::Int(value) => builder.literal(value),
            Self::Float(value) => builder.literal(value),
            Self::Arithmetic(op, _) => builder.arithmetic(op, parts[0], parts[1]),
            Self::Compare(op, _) => builder.compare(op, parts[0], parts[1]),
            Self::And(_) => builder.and(parts[0], parts[1]),
            Self::Cast(to, _) => builder.cast(parts[0], to),
        }
    }
}
