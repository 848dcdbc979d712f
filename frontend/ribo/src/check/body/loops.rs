//! `for`, `while` and `loop`.

use ribo_diagnostics::Code;

use super::{BodyChecker, Expected, Typed};
use crate::hir::{Binder, ExprId, ExprKind, Literal};
use crate::reporter::Span;
use crate::syntax::ast::{self, Condition, Name};
use crate::types::{Head, Ty, Tys};

pub struct Loop {
    pub label: Option<Name>,
    /// The type of what `break` gives. Only `loop` has one.
    pub result: Option<Expected>,
    pub has_break: bool,
}

impl BodyChecker<'_, '_> {
    pub(super) fn any_loop(
        &mut self,
        written: &ast::Expr,
        label: Option<Name>,
        expected: Option<Expected>,
    ) -> Typed {
        let own = Loop { label, result: None, has_break: false };
        match written.kind {
            ast::ExprKind::For { pattern, source, body } => {
                self.for_loop(own, pattern, source, body)
            }
            ast::ExprKind::While(ref condition, body) => {
                self.while_loop(own, condition, body, written.span)
            }
            ast::ExprKind::Loop(body) => self.endless_loop(own, body, expected),
            _ => unreachable!("the grammar puts a label on nothing else"),
        }
    }

    fn for_loop(
        &mut self,
        own: Loop,
        pattern: ast::PatternId,
        source: ast::ExprId,
        body: ast::ExprId,
    ) -> Typed {
        let source = self.infer(source);
        let element = self.element_of(source);
        let is_name = matches!(self.ast.patterns[pattern].kind, ast::PatternKind::Path(_));
        let is_array = self.checker.program.types.head(self.type_of(source)) == Head::Array;
        let binder = match self.nodes.exprs[source].kind {
            ExprKind::Range { .. } => Binder::Counter,
            _ if is_name && is_array && self.is_place(source) => {
                Binder::Element { array: self.span_of(source) }
            }
            _ => Binder::Pattern,
        };
        let ((pattern, (body, _)), _) = self
            .branch(|this| (this.irrefutable(pattern, element, binder), this.loop_body(own, body)));
        (ExprKind::For { pattern, source, body }, Ty::UNIT)
    }

    /// The type of what a `for` takes from `source`.
    fn element_of(&mut self, source: ExprId) -> Ty {
        let ty = self.type_of(source);
        let (head, args) = (self.types().head(ty), Tys::from(self.types().args(ty)));
        let element = self.types().fresh();
        let array = self.array_of(element);
        let help = match head {
            Head::Dict => return self.types().make(Head::Tuple, args),
            Head::Set | Head::Stream => return args[0],
            _ if self.types().unify(array, ty).is_ok() => return element,
            Head::Text => Some("go over its `.chars()`, `.codes()`, `.words()` or `.lines()`"),
            Head::Heap => Some("take its items with `while let Some(item) = heap.pop_min()`"),
            Head::Int => Some("write a range, such as `0..n`"),
            _ => None,
        };
        let found = self.checker.describe(ty);
        let message =
            format!("`for` takes an array, a range, a dict, a set or a stream, not {found}");
        self.error(Code::TypeMismatch, self.span_of(source), message).maybe_help(help);
        Ty::ERROR
    }

    fn while_loop(
        &mut self,
        own: Loop,
        condition: &Condition,
        body: ast::ExprId,
        span: Span,
    ) -> Typed {
        let mut has_break = false;
        // The condition runs inside the loop, so a jump in it would have no clear meaning.
        let outer_loops = std::mem::take(&mut self.frame().loops);
        let (value, pattern, body, _) = self.guarded(condition, |this| {
            this.frame().loops = outer_loops;
            let checked;
            (checked, has_break) = this.loop_body(own, body);
            checked
        });
        if let Some(pattern) = pattern {
            let leave = self.add((ExprKind::Break(0, None), Ty::UNIT), span);
            let step = self.two_way_match(value, pattern, body, leave);
            return (ExprKind::Loop(self.add((step, Ty::UNIT), span)), Ty::UNIT);
        }
        if matches!(self.nodes.exprs[value].kind, ExprKind::Literal(Literal::Bool(true))) {
            return (ExprKind::Loop(body), if has_break { Ty::UNIT } else { self.never() });
        }
        (ExprKind::While { condition: value, body }, Ty::UNIT)
    }

    fn endless_loop(&mut self, own: Loop, body: ast::ExprId, expected: Option<Expected>) -> Typed {
        let result = self.or_fresh(expected);
        let own = Loop { result: Some(result), ..own };
        let ((body, has_break), _) = self.branch(|this| this.loop_body(own, body));
        self.diverges |= !has_break;
        (ExprKind::Loop(body), result.ty)
    }

    /// Also says whether a `break` leaves the loop.
    fn loop_body(&mut self, own: Loop, body: ast::ExprId) -> (ExprId, bool) {
        self.frame().loops.push(own);
        let body = self.check(body, Ty::UNIT);
        (body, self.frame().loops.pop().is_some_and(|finished| finished.has_break))
    }
}
