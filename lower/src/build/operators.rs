//! The typed operators, as operations of the graph.

use ribo_ir::{Arithmetic, Comparison, Data, Logic, Numeric};
use ribo_library::Library;

use super::Builder;
use crate::analysis::overflow_check;
use crate::graph::{Op, Value};
use crate::primitives;
use crate::{Binary, Unary};

impl Builder<'_, '_> {
    pub(super) fn unary(&mut self, op: Unary, operand: Value) -> Value {
        // Subtracting from -0.0 also negates both zeros.
        let (minuend, of) = match op {
            Unary::Negate(Numeric::Float) => (Data::Float(-0.0), Numeric::Float),
            Unary::Negate(_) => (Data::Int(0), Numeric::Int),
            Unary::BitNot => (Data::Int(-1), Numeric::Int),
            Unary::Not => return self.emit(Op::Logic(Logic::Not), &[operand]),
            Unary::Convert { from, to } if (from == Numeric::Float) == (to == Numeric::Float) => {
                return operand;
            }
            Unary::Convert { from, to } => return self.emit(Op::Convert { from, to }, &[operand]),
        };
        let minuend = self.graph.literal(minuend);
        self.emit(Op::Arithmetic(Arithmetic::Sub, of), &[minuend, operand])
    }

    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let signed = |of| if of == Numeric::UInt { Numeric::Int } else { of };
        let op = match op {
            Binary::Add(of) => Op::Arithmetic(Arithmetic::Add, signed(of)),
            Binary::Sub(of) => Op::Arithmetic(Arithmetic::Sub, signed(of)),
            Binary::Mul(of) => Op::Arithmetic(Arithmetic::Mul, signed(of)),
            Binary::Div(of) => Op::Arithmetic(Arithmetic::Div, of),
            Binary::Rem(Numeric::Float) => primitives::call(Library::FloatRem),
            Binary::Rem(of) => Op::Arithmetic(Arithmetic::Mod, of),
            Binary::Checked(op, of) => {
                let literal = self.graph.as_literal(right).and_then(Data::as_int);
                match overflow_check(op, of, literal) {
                    Some(checked) => Op::Checked(checked),
                    None => return self.binary(Binary::wrapping(op, of), left, right),
                }
            }
            Binary::Compare(test @ (Comparison::Eq | Comparison::Neq), of) => {
                Op::Compare(test, Some(signed(of)))
            }
            Binary::Compare(order, of) => Op::Compare(order, Some(of)),
            Binary::CompareTexts(order) => Op::Compare(order, None),
            Binary::Equal => Op::Compare(Comparison::Eq, None),
            Binary::NotEqual => Op::Compare(Comparison::Neq, None),
            Binary::Both => Op::Logic(Logic::And),
            Binary::Either => Op::Logic(Logic::Or),
            Binary::BitAnd => primitives::call(Library::BitAnd),
            Binary::BitOr => primitives::call(Library::BitOr),
            Binary::BitXor => primitives::call(Library::BitXor),
            Binary::ShiftLeft => primitives::call(Library::ShiftLeft),
            Binary::ShiftRight(Numeric::UInt) => primitives::call(Library::ShiftRightUnsigned),
            Binary::ShiftRight(_) => primitives::call(Library::ShiftRight),
            Binary::JoinArrays => Op::JoinArrays,
            Binary::JoinTexts => primitives::call(Library::TextConcat),
        };
        self.emit(op, &[left, right])
    }
}
