//! `for`, `while` and `loop`.

use super::{BodyChecker, Expected, Typed};
use crate::hir::{Binder, ExprId, ExprKind, Literal};
use crate::reporter::Span;
use crate::syntax::ast::{self, Condition};
use crate::types::{Head, Ty};

pub struct Loop {
    /// The type of what `break` gives. Only `loop` has one.
    pub result: Option<Expected>,
    pub has_break: bool,
}

impl BodyChecker<'_, '_> {
    pub(super) fn for_loop(
        &mut self,
        pattern: ast::PatternId,
        source: ast::ExprId,
        body: ast::ExprId,
    ) -> Typed {
        let run = |this: &mut Self, element: Ty, binder: Binder| {
            let inside = |this: &mut Self| {
                (this.irrefutable(pattern, element, binder), this.loop_body(body, None).0)
            };
            this.branch(inside).0
        };
        if let ast::ExprKind::Range { from, to, inclusive } = self.ast.unparenthesised(source).kind
        {
            let (from, to) = self.range(from, to);
            let (pattern, body) = run(self, self.type_of(from), Binder::Counter);
            return (ExprKind::ForRange { pattern, from, to, inclusive, body }, Ty::UNIT);
        }
        let array = self.infer(source);
        let (ty, mut element) = (self.type_of(array), self.types().fresh());
        let wanted = self.array_of(element);
        if self.types().unify(wanted, ty).is_err() {
            let help = match self.types().head(ty) {
                Head::Dict => Some("go over its `.entries()`, `.keys()` or `.values()`"),
                Head::Text => Some("go over its `.chars()`, `.words()` or `.lines()`"),
                Head::Int => Some("write a range, such as `0..n`"),
                _ => None,
            };
            let message =
                format!("`for` takes an array or a range, not {}", self.checker.describe(ty));
            self.error(self.span_of(array), message).maybe_help(help);
            element = Ty::ERROR;
        }
        let is_name = matches!(self.ast.patterns[pattern].kind, ast::PatternKind::Path(_));
        let binder = if is_name && self.is_place(array) {
            Binder::Element { array: self.span_of(array) }
        } else {
            Binder::Pattern
        };
        let (pattern, body) = run(self, element, binder);
        (ExprKind::ForEach { pattern, array, body }, Ty::UNIT)
    }

    fn range(&mut self, from: ast::ExprId, to: ast::ExprId) -> (ExprId, ExprId) {
        // A literal start follows the end, so that `0..n` counts in the type of `n`.
        let is_literal = self.is_integer_literal(from);
        let (leader, follower) = if is_literal { (to, from) } else { (from, to) };
        let leader = self.infer(leader);
        let integer = self.types().fresh_integer();
        self.expect(leader, integer.into());
        let follower = self.check(follower, self.like(leader));
        if is_literal { (follower, leader) } else { (leader, follower) }
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Condition,
        body: ast::ExprId,
        span: Span,
    ) -> Typed {
        let mut has_break = false;
        // The condition runs inside the loop, so a jump in it would have no clear meaning.
        let outer_loops = std::mem::take(&mut self.frame().loops);
        let (value, pattern, body, _) = self.guarded(condition, |this| {
            let checked;
            (checked, has_break) = this.loop_body(body, None);
            checked
        });
        self.frame().loops = outer_loops;
        if let Some(pattern) = pattern {
            let leave = self.add((ExprKind::Break(None), Ty::UNIT), span);
            let step = self.two_way_match(value, pattern, body, leave);
            return (ExprKind::Loop(self.add((step, Ty::UNIT), span)), Ty::UNIT);
        }
        if matches!(self.nodes.exprs[value].kind, ExprKind::Literal(Literal::Bool(true))) {
            return (ExprKind::Loop(body), if has_break { Ty::UNIT } else { self.never() });
        }
        (ExprKind::While { condition: value, body }, Ty::UNIT)
    }

    pub(super) fn endless_loop(&mut self, body: ast::ExprId, expected: Option<Expected>) -> Typed {
        let result = self.or_fresh(expected);
        let ((body, has_break), _) = self.branch(|this| this.loop_body(body, Some(result)));
        self.diverges |= !has_break;
        (ExprKind::Loop(body), result.ty)
    }

    /// Also says whether a `break` leaves the loop.
    fn loop_body(&mut self, body: ast::ExprId, result: Option<Expected>) -> (ExprId, bool) {
        self.frame().loops.push(Loop { result, has_break: false });
        let body = self.check(body, Ty::UNIT);
        (body, self.frame().loops.pop().is_some_and(|finished| finished.has_break))
    }
}
