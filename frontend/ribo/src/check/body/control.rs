//! Blocks and branches.

use ribo_diagnostics::Code;

use super::finish::LateCheck;
use super::mismatch::EMPTY_DICT;
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::hir::{Arm, Binder, ExprId, ExprKind, PatternId, PatternKind, Statement};
use crate::reporter::Span;
use crate::syntax::ast::{self, BinaryOp, Condition};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn block(
        &mut self,
        written: &[ast::Statement],
        value: Option<ast::ExprId>,
        expected: Option<Expected>,
        span: Span,
    ) -> Typed {
        let wanted = expected.map(|expected| self.types().shallow(expected.ty));
        let needs_value = wanted
            .is_some_and(|ty| ty != Ty::UNIT && ty != Ty::ERROR && !self.types().is_unknown(ty));
        let errors = self.checker.reporter.error_count();
        let ((statements, value), diverges) = self.branch(|this| {
            let last = written.len().wrapping_sub(1);
            let statements =
                written.iter().enumerate().map(|(index, statement)| match *statement {
                    // Perhaps this was meant to be the block's value. That is sorted out below.
                    ast::Statement::Expr { value: expr, .. }
                        if index == last && needs_value && value.is_none() =>
                    {
                        Statement::Expr(this.infer(expr))
                    }
                    _ => this.statement(statement),
                });
            (statements.collect::<Vec<_>>(), value.map(|value| this.expr(value, expected)))
        });
        self.diverges |= diverges;
        let ty = match (value, expected) {
            (Some(value), _) => self.type_of(value),
            (None, _) if diverges => {
                if let Some(&Statement::Expr(last)) = statements.last() {
                    self.expect(last, Ty::UNIT.into());
                }
                self.types().fresh()
            }
            (None, Some(expected)) if needs_value => {
                if self.checker.reporter.error_count() == errors {
                    self.report_missing_value(statements.last(), expected, span);
                }
                Ty::ERROR
            }
            (None, _) => Ty::UNIT,
        };
        (ExprKind::Block(statements, value), ty)
    }

    fn report_missing_value(&mut self, last: Option<&Statement>, expected: Expected, block: Span) {
        let message = format!(
            "mismatched types: expected {}, found `()`",
            self.checker.describe(expected.ty)
        );
        let dropped = match last {
            Some(&Statement::Expr(last)) => Some((last, self.type_of(last))),
            _ => None,
        };
        let error = match dropped {
            Some((last, ty)) if self.types().unify(expected.ty, ty).is_ok() => {
                let end = self.span_of(last).after();
                let semicolon = self.checker.reporter.text(end.to(block)).find(';');
                let start = semicolon.map(|distance| end.start + distance as u32);
                (self.error(Code::TypeMismatch, end, message).label("this `;` drops the value"))
                    .help("remove the `;` to make it the block's value")
                    .fix(
                        "Remove the `;`",
                        start.map(|start| (Span { start, end: start + 1, ..end }, "")),
                    )
            }
            _ => {
                let is_dict = last.is_none() && self.types().head(expected.ty) == Head::Dict;
                (self.error(Code::TypeMismatch, Span { start: block.end - 1, ..block }, message))
                    .label("the block ends without a value")
                    .maybe_help(is_dict.then_some(EMPTY_DICT))
            }
        };
        if let Some(because) = expected.because {
            error.also(because, "expected because of this");
        }
    }

    pub(super) fn statement(&mut self, statement: &ast::Statement) -> Statement {
        match *statement {
            ast::Statement::Expr { value, .. } => Statement::Expr(self.check(value, Ty::UNIT)),
            ast::Statement::Let { is_var, pattern, ty, value, otherwise } => {
                let expected = ty.map(|ty| self.annotation(ty));
                let value = self.expr(value, expected);
                let ty = expected.map_or(self.type_of(value), |expected| expected.ty);
                let binder = Binder::Statement { is_var };
                let Some(otherwise) = otherwise.map(|block| self.leaving_block(block)) else {
                    return Statement::Let(self.irrefutable(pattern, ty, binder), value);
                };
                Statement::LetElse { pattern: self.bind(pattern, ty, binder), value, otherwise }
            }
        }
    }

    /// The `else` of a `let`.
    fn leaving_block(&mut self, block: ast::ExprId) -> ExprId {
        let (block, diverges) = self.branch(|this| this.infer(block));
        if !diverges && self.type_of(block) != Ty::ERROR {
            self.error(Code::InvalidControlFlow, self.span_of(block), "the `else` of a `let` must leave")
                .help("end it with `return`, `break`, `continue` or `fail(…)`; for a default, use `.or(…)` or `match`");
        }
        block
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Condition,
        then: ast::ExprId,
        otherwise: Option<ast::ExprId>,
        mut expected: Option<Expected>,
        span: Span,
    ) -> Typed {
        if otherwise.is_none() {
            if let Some(wanted) =
                expected.filter(|wanted| self.types().unify(wanted.ty, Ty::UNIT).is_err())
            {
                let message = format!(
                    "this `if` needs an `else` to give {}",
                    self.checker.describe(wanted.ty)
                );
                self.error(Code::TypeMismatch, span, message)
                    .label("gives `()` when the condition is false");
                self.guarded(condition, |this| this.expr(then, expected));
                return FAULTY;
            }
            expected = Some(Ty::UNIT.into());
        }
        let (value, pattern, then, then_diverges) =
            self.guarded(condition, |this| this.expr(then, expected));
        let expected = self.after_branch(expected, then);
        let (otherwise, diverges) =
            self.branch(|this| otherwise.map(|id| this.check(id, expected)));
        self.diverges |= then_diverges && diverges;
        let kind = match pattern {
            None => ExprKind::If { condition: value, then, otherwise },
            Some(pattern) => {
                let otherwise = otherwise
                    .unwrap_or_else(|| self.add((ExprKind::Tuple(Vec::new()), Ty::UNIT), span));
                self.two_way_match(value, pattern, then, otherwise)
            }
        };
        (kind, expected.ty)
    }

    /// What the other branches must give, once `first` has been checked.
    fn after_branch(&mut self, expected: Option<Expected>, mut first: ExprId) -> Expected {
        let ty = self.type_of(first);
        while let ExprKind::Block(_, Some(value)) = self.nodes.exprs[first].kind {
            first = value;
        }
        let is_informative = !self.types().is_unknown(ty);
        expected.unwrap_or(Expected { ty, because: is_informative.then(|| self.span_of(first)) })
    }

    /// Checks a condition and the code that runs when it holds. Gives the tested value, the pattern,
    /// the code, and whether the code diverges.
    pub(super) fn guarded(
        &mut self,
        condition: &Condition,
        code: impl FnOnce(&mut Self) -> ExprId,
    ) -> (ExprId, Option<PatternId>, ExprId, bool) {
        let value = self.refuse_chain(condition);
        let value = self.expr(value, condition.pattern.is_none().then(|| Ty::BOOL.into()));
        let ((pattern, code), diverges) = self.branch(|this| {
            (
                condition
                    .pattern
                    .map(|pattern| this.bind(pattern, this.type_of(value), Binder::Pattern)),
                code(this),
            )
        });
        (value, pattern, code, diverges)
    }

    /// Reports `let Some(x) = e && …`, and gives the value that the pattern was meant for.
    fn refuse_chain(&mut self, condition: &Condition) -> ast::ExprId {
        use ast::PatternKind::{Array, Constructor, Range, Tuple};
        let (mut value, pattern) =
            (condition.value, condition.pattern.map(|it| &self.ast.patterns[it].kind));
        if matches!(pattern, Some(Constructor(..) | Tuple(_) | Array(_) | Range { .. })) {
            while let ast::ExprKind::Binary(BinaryOp::And, left, _) = self.ast.exprs[value].kind {
                value = left;
            }
        }
        if value != condition.value {
            let rest = self.ast.exprs[value].span.after().to(self.ast.exprs[condition.value].span);
            self.error(Code::Syntax, rest, "a `let` condition cannot be joined with `&&`")
                .help("nest a second `if` in the block, or use `match` with a guard: `Some(x) if x > 0 => …`");
        }
        value
    }

    pub(super) fn two_way_match(
        &mut self,
        value: ExprId,
        pattern: PatternId,
        then: ExprId,
        otherwise: ExprId,
    ) -> ExprKind {
        let rest =
            self.add_pattern(PatternKind::Wildcard, self.type_of(value), self.span_of(value));
        let arms = [(pattern, then), (rest, otherwise)];
        ExprKind::Match(
            value,
            arms.map(|(pattern, body)| Arm { pattern, guard: None, body }).into(),
        )
    }

    pub(super) fn match_expr(
        &mut self,
        value: ast::ExprId,
        written: &[ast::Arm],
        mut expected: Option<Expected>,
        span: Span,
    ) -> Typed {
        let value = self.infer(value);
        let mut arms = Vec::with_capacity(written.len());
        let (mut all_diverge, mut has_sound_patterns) = (true, true);
        for arm in written {
            let (arm, diverges) = self.branch(|this| {
                let errors = this.checker.reporter.error_count();
                let pattern = this.bind(arm.pattern, this.type_of(value), Binder::Pattern);
                has_sound_patterns &= this.checker.reporter.error_count() == errors;
                let guard = arm.guard.map(|guard| this.check(guard, Ty::BOOL));
                Arm { pattern, guard, body: this.expr(arm.body, expected) }
            });
            expected = Some(self.after_branch(expected, arm.body));
            all_diverge &= diverges;
            arms.push(arm);
        }
        self.diverges |= all_diverge;
        if has_sound_patterns {
            let patterns = arms.iter().map(|arm| (arm.pattern, arm.guard.is_some())).collect();
            self.late_checks.push(LateCheck::Match {
                value,
                arms: patterns,
                whole: span,
                last_arm: written.last().map(|arm| self.ast.exprs[arm.body].span),
            });
        }
        (ExprKind::Match(value, arms), self.or_fresh(expected).ty)
    }
}
