//! The arguments that a call changes.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::quoted;

use super::{BodyChecker, FAULTY, Typed};
use crate::hir::{Callee, DefinitionId, Expr, ExprId, ExprKind, LocalId, RESULT, Statement};
use crate::reporter::Span;
use crate::syntax::ast::{self, ExprKind as Written, Name};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    /// `&place`
    pub(super) fn inout_argument(&mut self, written: ast::ExprId) -> Typed {
        let mut root = self.ast.unparenthesised(written);
        let place = self.place(written, root.span);
        while let Written::Field(base, _) | Written::Element(base, _) | Written::Index(base, _) =
            root.kind
        {
            root = self.ast.unparenthesised(base);
        }
        let Written::Name(name) = root.kind else { return FAULTY };
        let Some(&local) = self.visible.get(&name) else { return FAULTY };
        self.nodes.locals[local].is_read = true;
        (ExprKind::Inout(place, local), self.type_of(place))
    }

    /// Holds the arguments to the parameters of `callee`, which a function value lacks. A receiver,
    /// written at that depth of closures, needs no `&`.
    pub(super) fn check_inout(
        &mut self,
        callee: Option<DefinitionId>,
        args: &mut [ExprId],
        receiver_depth: Option<usize>,
    ) {
        let mut changed = Vec::<(LocalId, ExprId)>::new();
        for (position, arg) in args.iter_mut().enumerate() {
            let param = callee.map(|id| &self.checker.program.definitions[id].params[position]);
            let (is_inout, span) = (param.is_some_and(|param| param.is_inout), self.span_of(*arg));
            if let (true, 0, Some(depth)) = (is_inout, position, receiver_depth) {
                *arg = self.inout_receiver(*arg, depth);
            }
            match (&self.nodes.exprs[*arg].kind, is_inout) {
                _ if self.type_of(*arg) == Ty::ERROR => {}
                (&ExprKind::Inout(_, root), true) => {
                    if let Some(&(_, first)) = changed.iter().find(|(other, _)| *other == root) {
                        let (name, first) = (
                            self.checker.quote(self.nodes.locals[root].name.symbol),
                            self.span_of(first),
                        );
                        (self.error(Code::InvalidInout, span, format!("this call would change {name} through two arguments")))
                            .also(first, "and here")
                            .help("pass the whole variable once, or move one part into a `var` of its own");
                    }
                    changed.push((root, *arg));
                }
                (ExprKind::Inout(..), false) => {
                    self.error(Code::InvalidInout, span, "this parameter is not `inout`")
                        .help("leave out the `&`: passing a value copies nothing")
                        .fix("Remove the `&`", [(Span { end: span.start + 1, ..span }, "")]);
                }
                (_, true) => {
                    let is_place = self.is_place(*arg);
                    let help = match is_place {
                        true => format!("write `&{}`", self.checker.reporter.text(span)),
                        false => "put the value in a `var`, and pass that with `&`".into(),
                    };
                    self.error(
                        Code::InvalidInout,
                        span,
                        "this parameter is `inout`, so the call changes its argument",
                    )
                    .help(help)
                    .fix("Pass it with `&`", is_place.then_some((span.before(), "&")));
                }
                (_, false) => {}
            }
        }
    }

    /// Whether it makes sense without its value, as `queue.pop_first()` does. An error is never
    /// dropped unseen.
    pub(super) fn is_run_for_its_change(&self, mut expr: ExprId) -> bool {
        if self.checker.program.types.head(self.type_of(expr)) == Head::Adt(RESULT) {
            return false;
        }
        let is_inout = |&arg: &ExprId| matches!(self.nodes.exprs[arg].kind, ExprKind::Inout(..));
        loop {
            expr = match &self.nodes.exprs[expr].kind {
                ExprKind::Call(_, args, _) if args.iter().any(is_inout) => return true,
                ExprKind::Call(Callee::Definition(id, _), args, _)
                    if matches!(
                        &*self.checker.program.definitions[*id].full_name,
                        "option.unwrap" | "option.expect" | "result.unwrap" | "result.expect"
                    ) =>
                {
                    args[0]
                }
                ExprKind::Try(inner) => *inner,
                _ => return false,
            };
        }
    }

    /// In `stack = stack.push(stack.pop_last()?)` the receiver is read first, so the assignment undoes
    /// the pop. `first_new` is where the assignment's expressions start in the arena.
    pub(super) fn warn_of_lost_change(
        &mut self,
        is_update: bool,
        target: ExprId,
        value: ExprId,
        first_new: usize,
    ) {
        let text = |expr| self.checker.reporter.text(self.span_of(expr));
        let starts_with = |long: &str, place: &str| {
            let rest = long.strip_prefix(place);
            rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        let assigned = text(target);
        if !self.is_place(target) || !(is_update || starts_with(text(value), assigned)) {
            return;
        }
        let lost = self.nodes.exprs.values().skip(first_new).find_map(|expr| {
            let ExprKind::Inout(place, _) = expr.kind else { return None };
            let is_later = is_update || expr.span.start > self.span_of(value).start;
            let overlaps = starts_with(text(place), assigned) || starts_with(assigned, text(place));
            (is_later && overlaps).then_some(expr.span)
        });
        let Some(changed) = lost else { return };
        let message = format!("what this call does to {} is lost", quoted(assigned));
        let span = self.span_of(target);
        (self.checker.reporter.warning(Code::LostChange, changed, message))
            .also(span, "its old value is read first, and then replaces the change")
            .help("make the call first, in a `let` of its own");
    }

    /// Makes `expr` a block that runs it and gives `()`.
    pub(super) fn discard(&mut self, expr: ExprId) {
        let (ty, span) = (self.type_of(expr), self.span_of(expr));
        let kind = std::mem::replace(&mut self.nodes.exprs[expr].kind, ExprKind::Error);
        let statement = Statement::Expr(self.add((kind, ty), span));
        self.nodes.exprs[expr] =
            Expr { kind: ExprKind::Block(vec![statement], None), ty: Ty::UNIT, span };
    }

    fn inout_receiver(&mut self, place: ExprId, depth: usize) -> ExprId {
        let (root, span) = (self.root_of(place), self.span_of(place));
        let ExprKind::Local(local) = self.nodes.exprs[root].kind else {
            self.error(
                Code::InvalidInout,
                span,
                "this method changes its receiver, which must be a variable or a part of one",
            )
            .help("put the value in a `var` first");
            return self.add(FAULTY, span);
        };
        let name = Name { symbol: self.nodes.locals[local].name.symbol, span: self.span_of(root) };
        self.require_assignable(local, name, span, depth);
        self.add((ExprKind::Inout(place, local), self.type_of(place)), span)
    }
}
