//! Blocks, branches, loops and jumps.

use super::finish::LateCheck;
use super::{BodyChecker, Expected, FAULTY, Typed};
use crate::diagnostic::reporter::Span;
use crate::hir::{
    Arm, DefinitionKind, ExprId, ExprKind, Literal, OPTION, PatternId, PatternKind, RESULT,
    Statement,
};
use crate::syntax::ast::{self, Condition};
use crate::types::{Head, Ty};

pub struct Loop {
    /// The type of what `break` gives. Only `loop` has one.
    result: Option<Expected>,
    has_break: bool,
}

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
        let error = match last {
            Some(&Statement::Expr(last))
                if self
                    .checker
                    .program
                    .types
                    .unify(expected.ty, self.nodes.exprs[last].ty)
                    .is_ok() =>
            {
                (self.error(self.span_of(last).after(), message).label("this `;` drops the value"))
                    .help("remove the `;` to make it the block's value")
            }
            _ => self
                .error(Span { start: block.end - 1, ..block }, message)
                .label("the block ends without a value"),
        };
        if let Some(because) = expected.because {
            error.also(because, "expected because of this");
        }
    }

    pub(super) fn statement(&mut self, statement: &ast::Statement) -> Statement {
        match *statement {
            ast::Statement::Expr { value, .. } => Statement::Expr(self.check(value, Ty::UNIT)),
            ast::Statement::Let { is_var, pattern, ty, value } => {
                let expected = ty.map(|ty| self.annotation(ty));
                let value = self.expr(value, expected);
                let ty = expected.map_or(self.type_of(value), |expected| expected.ty);
                Statement::Let(self.irrefutable(pattern, ty, is_var), value)
            }
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Condition,
        then: ast::ExprId,
        otherwise: Option<ast::ExprId>,
        expected: Option<Expected>,
        span: Span,
    ) -> Typed {
        let mut expected = expected;
        if otherwise.is_none() {
            if let Some(wanted) =
                expected.filter(|wanted| self.types().unify(wanted.ty, Ty::UNIT).is_err())
            {
                let message = format!(
                    "this `if` needs an `else` to give {}",
                    self.checker.describe(wanted.ty)
                );
                self.error(span, message).label("gives `()` when the condition is false");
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
    fn guarded(
        &mut self,
        condition: &Condition,
        code: impl FnOnce(&mut Self) -> ExprId,
    ) -> (ExprId, Option<PatternId>, ExprId, bool) {
        let value =
            self.expr(condition.value, condition.pattern.is_none().then(|| Ty::BOOL.into()));
        let ((pattern, code), diverges) = self.branch(|this| {
            (
                condition.pattern.map(|pattern| this.bind(pattern, this.type_of(value), false)),
                code(this),
            )
        });
        (value, pattern, code, diverges)
    }

    fn two_way_match(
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
                let pattern = this.bind(arm.pattern, this.type_of(value), false);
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
                span: span.to(self.span_of(value)),
            });
        }
        (ExprKind::Match(value, arms), self.or_fresh(expected).ty)
    }

    pub(super) fn for_loop(
        &mut self,
        pattern: ast::PatternId,
        source: ast::ExprId,
        body: ast::ExprId,
    ) -> Typed {
        let run = |this: &mut Self, element: Ty| {
            let inside = |this: &mut Self| {
                (this.irrefutable(pattern, element, false), this.loop_body(body, None).0)
            };
            this.branch(inside).0
        };
        if let ast::ExprKind::Range { from, to, inclusive } = self.ast.unparenthesised(source).kind
        {
            let (from, to) = self.range(from, to);
            let (pattern, body) = run(self, self.type_of(from));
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
        let (pattern, body) = run(self, element);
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

    pub(super) fn break_expr(&mut self, value: Option<ast::ExprId>, span: Span) -> Typed {
        let Some(target) = self.innermost_loop("break", span) else { return self.skip(value) };
        target.has_break = true;
        let value = match (target.result, value) {
            (Some(result), _) => self.jump_value(value, result, span),
            (None, None) => None,
            (None, Some(_)) => {
                self.error(span, "only `loop` can be left with a value");
                return self.skip(value);
            }
        };
        (ExprKind::Break(value), self.never())
    }

    pub(super) fn continue_expr(&mut self, span: Span) -> Typed {
        self.innermost_loop("continue", span);
        (ExprKind::Continue, self.never())
    }

    fn innermost_loop(&mut self, keyword: &str, span: Span) -> Option<&mut Loop> {
        if self.frame().loops.is_empty() {
            let is_in_closure = self.frames.iter().any(|frame| !frame.loops.is_empty());
            (self.error(span, format!("`{keyword}` outside the body of a loop")))
                .maybe_help(is_in_closure.then_some("a closure cannot leave the loop around it"));
        }
        self.frame().loops.last_mut()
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
            self.error(span, format!("`{keyword}` outside a function"));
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
    fn never(&mut self) -> Ty {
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
                self.error(span, message);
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
                .error(span, format!("`?` would return {from} from a function that returns {to}"))
                .help(help);
            if let Some(because) = result.because {
                error.also(because, "the function returns this");
            }
        }
        (ExprKind::Try(value), payload)
    }
}
