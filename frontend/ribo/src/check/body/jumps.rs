//! `break`, `continue`, `return` and `?`.

use ribo_diagnostics::Code;

use super::loops::Loop;
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::hir::{DefinitionKind, ExprId, ExprKind, OPTION, RESULT};
use crate::reporter::Span;
use crate::syntax::ast::{self, Name};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn break_expr(
        &mut self,
        label: Option<Name>,
        value: Option<ast::ExprId>,
        span: Span,
    ) -> Typed {
        let Some((depth, target)) = self.target_loop("break", label, span) else {
            return self.skip(value);
        };
        target.has_break = true;
        let value = match (target.result, value) {
            (Some(result), _) => self.jump_value(value, result, span),
            (None, None) => None,
            (None, Some(_)) => {
                self.error(Code::InvalidControlFlow, span, "only `loop` can be left with a value");
                return self.skip(value);
            }
        };
        (ExprKind::Break(depth, value), self.never())
    }

    pub(super) fn continue_expr(&mut self, label: Option<Name>, span: Span) -> Typed {
        let depth = self.target_loop("continue", label, span).map_or(0, |(depth, _)| depth);
        (ExprKind::Continue(depth), self.never())
    }

    /// The loop that a jump is for, and how many others lie in between.
    fn target_loop(
        &mut self,
        keyword: &str,
        label: Option<Name>,
        span: Span,
    ) -> Option<(usize, &mut Loop)> {
        let is_target = |it: &Loop| {
            label.is_none_or(|wanted| it.label.is_some_and(|own| own.symbol == wanted.symbol))
        };
        if !self.frame().loops.iter().any(is_target) {
            let is_in_closure = self.frames.iter().any(|frame| frame.loops.iter().any(is_target));
            let message = match label {
                Some(label) => format!(
                    "no loop around this has the label `{}`",
                    self.checker.reporter.text(label.span)
                ),
                None => format!("`{keyword}` outside the body of a loop"),
            };
            (self.error(Code::InvalidControlFlow, span, message))
                .maybe_help(is_in_closure.then_some("a closure cannot leave the loop around it"));
        }
        self.frame().loops.iter_mut().rev().enumerate().find(|(_, it)| is_target(it))
    }

    pub(super) fn return_expr(&mut self, value: Option<ast::ExprId>, span: Span) -> Typed {
        let result = self.result_to_return("return", span);
        (ExprKind::Return(self.jump_value(value, result, span)), self.never())
    }

    fn result_to_return(&mut self, keyword: &str, span: Span) -> Expected {
        let kind = self.checker.program.definitions[self.definition].kind;
        if self.frames.len() == 1
            && matches!(kind, DefinitionKind::Constant | DefinitionKind::Statements)
        {
            self.error(Code::InvalidControlFlow, span, format!("`{keyword}` outside a function"));
            return Ty::ERROR.into();
        }
        self.frame().result
    }

    fn jump_value(
        &mut self,
        value: Option<ast::ExprId>,
        expected: Expected,
        span: Span,
    ) -> Option<ExprId> {
        if value.is_none() {
            self.expect_at(span, Ty::UNIT, expected);
        }
        value.map(|value| self.check(value, expected))
    }

    /// The type of an expression that never gives a value, and so fits anywhere.
    pub(super) fn never(&mut self) -> Ty {
        self.diverges = true;
        self.types().fresh()
    }

    pub(super) fn question_mark(&mut self, value: ast::ExprId, span: Span) -> Typed {
        let value = self.infer(value);
        let (ty, result) = (self.type_of(value), self.result_to_return("?", span));
        let types = self.types();
        let head = if types.is_unknown(ty) { types.head(result.ty) } else { types.head(ty) };
        // The payload, and what is returned instead: the same failure beside any other payload.
        let (payload, other, failure) = (types.fresh(), types.fresh(), types.fresh());
        let (operand, returned) = match head {
            Head::Adt(OPTION) => (types.make(head, [payload]), types.make(head, [other])),
            Head::Adt(RESULT) => {
                (types.make(head, [payload, failure]), types.make(head, [other, failure]))
            }
            Head::Error => return FAULTY,
            _ => {
                let message = format!(
                    "`?` takes an `Option` or a `Result`, not {}",
                    self.checker.describe(ty)
                );
                self.error(Code::TypeMismatch, span, message);
                return FAULTY;
            }
        };
        self.expect(value, operand.into());
        if self.types().unify(result.ty, returned).is_err() {
            let [from, to] = [returned, result.ty].map(|ty| self.checker.describe(ty));
            let help = match (head, self.types().head(result.ty)) {
                (Head::Adt(OPTION), Head::Adt(RESULT)) => {
                    "turn `None` into an error with `.ok_or(…)`"
                }
                _ => "handle the failure here with `match`, `.or(default)` or `.unwrap()`",
            };
            let error = self
                .error(
                    Code::TypeMismatch,
                    span,
                    format!("`?` would return {from} from a function that returns {to}"),
                )
                .help(help);
            if let Some(because) = result.because {
                error.also(because, "the function returns this");
            }
        }
        (ExprKind::Try(value), payload)
    }
}
