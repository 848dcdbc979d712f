//! Operators and casts, and the types that each accepts.

use ribo_diagnostics::Code;

use super::finish::LateCheck;
use super::mismatch::TAKE_IT_OUT;
use super::{BodyChecker, Expected, Typed};
use crate::hir::{Bound, DECIMAL, ExprId, ExprKind, OPTION, RESULT};
use crate::reporter::Span;
use crate::syntax::ast::{self, BinaryOp, Name, UnaryOp};
use crate::types::{Head, Numbers, Ty};

/// A use of a value that only some types allow.
#[derive(Clone, Copy)]
pub enum Role {
    Unary(UnaryOp),
    Binary(BinaryOp),
    CastTo(Ty),
}

impl BodyChecker<'_, '_> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: ast::ExprId,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        if let ast::ExprKind::Literal(value @ (ast::Literal::Int(_) | ast::Literal::Float(_))) =
            self.ast.exprs[operand].kind
            && op == UnaryOp::Negate
        {
            return self.literal_expr(value, true, hint, span);
        }
        let operand = self.expr(
            operand,
            hint.filter(|&hint| hint == Ty::UINT || hint == Ty::DECIMAL).map(Expected::from),
        );
        self.require_role(Role::Unary(op), operand);
        (ExprKind::Unary(op, operand), self.type_of(operand))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: ast::ExprId,
        right: ast::ExprId,
        expected: Option<Expected>,
    ) -> Typed {
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            let left = self.check(left, Ty::BOOL);
            let (right, _) = self.branch(|this| this.check(right, Ty::BOOL));
            return (ExprKind::Binary(op, left, right), Ty::BOOL);
        }
        // Only these expectations change what a literal means. Others make better errors at the end.
        let expected =
            expected.filter(|expected| match self.checker.program.types.head(expected.ty) {
                Head::UInt | Head::Adt(DECIMAL) => !op.is_comparison() && op != BinaryOp::Concat,
                Head::Array => op == BinaryOp::Concat,
                _ => false,
            });
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let (left, right) = if self.is_integer_literal(left) && expected.is_none() && !is_shift {
            // In `2 * n` the literal follows `n`, as it would in `n * 2`.
            let right = self.infer(right);
            let is_number = self.checker.program.types.head(self.type_of(right)).has_arithmetic();
            let left = self.expr(left, is_number.then(|| self.like(right)));
            self.require_role(Role::Binary(op), left);
            self.expect(right, self.like(left));
            (left, right)
        } else {
            let left = self.expr(left, expected);
            (left, self.right_operand(op, left, right))
        };
        let is_faulty = self.type_of(right) == Ty::ERROR;
        let ty = if op.is_comparison() {
            Ty::BOOL
        } else {
            self.type_of(if is_faulty { right } else { left })
        };
        (ExprKind::Binary(op, left, right), ty)
    }

    pub(super) fn right_operand(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ast::ExprId,
    ) -> ExprId {
        let is_known = !self.checker.program.types.is_unknown(self.type_of(left));
        if is_known {
            self.require_role(Role::Binary(op), left);
        }
        let right = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            // As in Rust, the count may be of either integer type.
            let count = self.infer(right);
            self.require_role(Role::Binary(op), count);
            count
        } else {
            self.check(right, self.like(left))
        };
        if !is_known {
            self.require_role(Role::Binary(op), left);
        }
        right
    }

    pub(super) fn is_integer_literal(&self, id: ast::ExprId) -> bool {
        matches!(self.ast.unparenthesised(id).kind, ast::ExprKind::Literal(ast::Literal::Int(_)))
    }

    pub(super) fn cast(&mut self, value: ast::ExprId, name: Name) -> Typed {
        let ty = match self.checker.named_type(&[name], self.type_scope()) {
            Some(head) if head.has_arithmetic() => self.types().make(head, []),
            Some(head) => {
                let help = (head == Head::Text).then_some("`.to_text()` makes a text of any value");
                self.error(
                    Code::TypeMismatch,
                    name.span,
                    "`as` converts only to `Int`, `UInt`, `Float` and `Decimal`",
                )
                .maybe_help(help);
                return self.skip([value]);
            }
            None => return self.skip([value]),
        };
        let is_unsigned = ty == Ty::UINT && self.is_integer_literal(value);
        let keeps_digits = ty == Ty::DECIMAL
            && matches!(self.ast.signed_literal(value), Some((ast::Literal::Float(_), _)));
        let value = self.expr(value, (is_unsigned || keeps_digits).then(|| ty.into()));
        self.require_role(Role::CastTo(ty), value);
        (ExprKind::Cast(value), ty)
    }

    /// An operand that does not fit its role takes the error type.
    pub(super) fn require_role(&mut self, role: Role, operand: ExprId) {
        let (ty, span) = (self.type_of(operand), self.span_of(operand));
        let head = self.types().head(ty);
        let is_logical = head.is_integer() || head == Head::Bool;
        let (fits, takes) = match role {
            Role::Binary(BinaryOp::Eq | BinaryOp::Ne) => {
                return self.require(Bound::Equal, ty, span);
            }
            _ if head == Head::Error => return,
            _ if matches!(head, Head::Var(_)) => {
                return self.late_checks.push(LateCheck::Role(role, operand));
            }
            Role::Binary(BinaryOp::Lt | BinaryOp::Gt) => {
                return self.require(Bound::Less, ty, span);
            }
            Role::Binary(op) if op.is_comparison() => return self.require(Bound::Order, ty, span),
            Role::Binary(BinaryOp::Concat) => {
                (matches!(head, Head::Array | Head::Text), "arrays or texts")
            }
            Role::Binary(
                BinaryOp::Shl
                | BinaryOp::Shr
                | BinaryOp::WrappingAdd
                | BinaryOp::WrappingSub
                | BinaryOp::WrappingMul,
            ) => {
                self.types().narrow(ty, Numbers::INTEGERS);
                (head.is_integer(), "integers")
            }
            Role::Binary(BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor)
            | Role::Unary(UnaryOp::Not) => {
                self.types().narrow(ty, Numbers::INTEGERS);
                (is_logical, "`Bool`s or integers")
            }
            Role::Unary(UnaryOp::Negate) if head == Head::Int => {
                return self.types().narrow(ty, Numbers::SIGNED_LITERAL);
            }
            Role::Unary(UnaryOp::Negate) => (
                matches!(head, Head::Float | Head::Adt(DECIMAL)),
                "an `Int`, a `Float` or a `Decimal`",
            ),
            Role::CastTo(target) => (
                head.has_arithmetic() || is_logical && matches!(target, Ty::INT | Ty::UINT),
                "a number",
            ),
            Role::Binary(_) => (head.has_arithmetic(), "numbers"),
        };
        if fits {
            return;
        }
        let operator = match role {
            Role::Unary(UnaryOp::Negate) => "-",
            Role::Unary(UnaryOp::Not) => "!",
            Role::Binary(op) => op.spelling(),
            Role::CastTo(_) => "as",
        };
        let is_join =
            matches!((role, head), (Role::Binary(BinaryOp::Add), Head::Text | Head::Array));
        let help = match (role, head) {
            (_, Head::Param(..)) => {
                Some("a generic type has no arithmetic: take a function as a parameter")
            }
            _ if is_join => Some("`++` joins arrays and texts"),
            (_, Head::Adt(OPTION | RESULT)) => Some(TAKE_IT_OUT),
            (Role::CastTo(_), Head::Text) => {
                Some("`.parse_int()` and `.parse_float()` read a number from a text")
            }
            _ => None,
        };
        let found = self.checker.describe(ty);
        let doubling = if is_join { self.checker.doubling_plus(span) } else { Vec::new() };
        (self.error(Code::TypeMismatch, span, format!("`{operator}` takes {takes}, not {found}")))
            .label(format!("this is {found}"))
            .maybe_help(help)
            .fix("Write `++`", doubling);
        self.nodes.exprs[operand].ty = Ty::ERROR;
    }
}
