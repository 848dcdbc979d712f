//! Chooses the toolkit's operator for each of the language's, by the type of the operands.

use ribo_lower::{Arithmetic, Arm, Binary, Comparison, Expr, Numeric, Pattern, Unary};

use super::expr::BodyLowerer;
use crate::hir::{Callee, ExprId, ExprKind, Variant};
use crate::library::DecimalOperator;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::types::{Head, Ty};

impl BodyLowerer<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Expr {
        let value = self.expr(operand);
        match (op, self.head_of(operand)) {
            (UnaryOp::Negate, Head::Float) => value.unary(Unary::Negate(Numeric::Float)),
            (UnaryOp::Negate, Head::Adt(_)) => {
                self.lowerer.decimal_operator(DecimalOperator::Negate).call([value])
            }
            (UnaryOp::Negate, head) => Expr::int(0).binary(operator(BinaryOp::Sub, head), value),
            (UnaryOp::Not, Head::Bool) => value.unary(Unary::Not),
            (UnaryOp::Not, _) => value.unary(Unary::BitNot),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Expr {
        let (ty, head) = (self.type_of(left), self.head_of(left));
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        if is_equality && let Some(variant) = self.bare_variant(right) {
            // `x == None` needs only the tag, whatever the other variants hold.
            let tag = Pattern::tag(&self.lowerer.variant(variant));
            let arms = [(tag, op == BinaryOp::Eq), (Pattern::wildcard(), op == BinaryOp::Ne)];
            return self
                .expr(left)
                .match_exhaustive(arms.map(|(case, outcome)| Arm::new(case, Expr::bool(outcome))));
        }
        let (left, right) = (self.expr(left), self.expr(right));
        match op {
            BinaryOp::And => left.and(right),
            BinaryOp::Or => left.or(right),
            _ if is_equality && !head.is_ordered() => {
                let equal = self.lowerer.equal(ty, left, right, &self.descriptors);
                if op == BinaryOp::Eq { equal } else { equal.unary(Unary::Not) }
            }
            BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
                self.lowerer.ordered(op, ty, [left, right], &self.descriptors)
            }
            _ if ty == Ty::DECIMAL => {
                self.lowerer.decimal_operator(decimal_operator(op)).call([left, right])
            }
            _ => left.binary(operator(op, head), right),
        }
    }

    fn bare_variant(&self, id: ExprId) -> Option<Variant> {
        match &self.nodes.exprs[id].kind {
            ExprKind::Call(Callee::Variant(variant), payload, _) if payload.is_empty() => {
                Some(*variant)
            }
            _ => None,
        }
    }

    pub fn cast(&mut self, value: ExprId, ty: Ty) -> Expr {
        let target = self.lowerer.program.types.head(ty);
        if [ty, self.type_of(value)].contains(&Ty::DECIMAL) {
            let (from, value) = (self.head_of(value), self.expr(value));
            return self.lowerer.cast_decimal(value, from, target);
        }
        let to = numeric(target);
        match self.head_of(value) {
            Head::Bool => Expr::if_else(self.expr(value), Expr::int(1), Expr::int(0)),
            from => self.expr(value).unary(Unary::Convert { from: numeric(from), to }),
        }
    }
}

/// For an operator that runs both operands, which are of a built-in type.
pub fn operator(op: BinaryOp, head: Head) -> Binary {
    let of = numeric(head);
    let compare =
        |how| if head == Head::Text { Binary::CompareTexts(how) } else { Binary::Compare(how, of) };
    match (op, head) {
        (BinaryOp::Add, _) => Binary::Checked(Arithmetic::Add, of),
        (BinaryOp::Sub, _) => Binary::Checked(Arithmetic::Sub, of),
        (BinaryOp::Mul, _) => Binary::Checked(Arithmetic::Mul, of),
        (BinaryOp::Div, _) => Binary::Checked(Arithmetic::Div, of),
        (BinaryOp::WrappingAdd, _) => Binary::Add(of),
        (BinaryOp::WrappingSub, _) => Binary::Sub(of),
        (BinaryOp::WrappingMul, _) => Binary::Mul(of),
        (BinaryOp::Rem, _) => Binary::Rem(of),
        (BinaryOp::Concat, Head::Text) => Binary::JoinTexts,
        (BinaryOp::Concat, _) => Binary::JoinArrays,
        (BinaryOp::Shl, _) => Binary::ShiftLeft,
        (BinaryOp::Shr, _) => Binary::ShiftRight(of),
        (BinaryOp::BitAnd, Head::Bool) | (BinaryOp::And, _) => Binary::Both,
        (BinaryOp::BitOr, Head::Bool) | (BinaryOp::Or, _) => Binary::Either,
        (BinaryOp::BitXor, Head::Bool) => Binary::NotEqual,
        (BinaryOp::BitAnd, _) => Binary::BitAnd,
        (BinaryOp::BitOr, _) => Binary::BitOr,
        (BinaryOp::BitXor, _) => Binary::BitXor,
        (BinaryOp::Eq, _) => compare(Comparison::Eq),
        (BinaryOp::Ne, _) => compare(Comparison::Neq),
        (BinaryOp::Lt, _) => compare(Comparison::Lt),
        (BinaryOp::Le, _) => compare(Comparison::Lte),
        (BinaryOp::Gt, _) => compare(Comparison::Gt),
        (BinaryOp::Ge, _) => compare(Comparison::Gte),
    }
}

pub fn decimal_operator(op: BinaryOp) -> DecimalOperator {
    match op {
        BinaryOp::Add => DecimalOperator::Add,
        BinaryOp::Sub => DecimalOperator::Subtract,
        BinaryOp::Mul => DecimalOperator::Multiply,
        BinaryOp::Div => DecimalOperator::Divide,
        _ => DecimalOperator::Modulo,
    }
}

pub fn numeric(head: Head) -> Numeric {
    match head {
        Head::UInt => Numeric::UInt,
        Head::Float => Numeric::Float,
        _ => Numeric::Int,
    }
}
