//! The end of a body: inference variables are resolved, and the checks that need final types are made.

use ribo_diagnostics::Code;
use ribo_diagnostics::wording::list;

use super::BodyChecker;
use super::operators::Role;
use crate::check::Checker;
use crate::check::exhaustive::{Coverage, coverage};
use crate::hir::{Callee, ExprId, ExprKind, Nodes, PatternId};
use crate::limits;
use crate::reporter::Span;
use crate::syntax::ast::{BinaryOp, Name, UnaryOp};
use crate::syntax::report_missing;
use crate::types::{Head, Ty};

pub enum LateCheck {
    Role(Role, ExprId),
    Format(Name, ExprId),
    /// Each arm's pattern, and whether it has a guard.
    Match {
        value: ExprId,
        arms: Vec<(PatternId, bool)>,
        whole: Span,
        last_arm: Option<Span>,
    },
    Irrefutable(PatternId),
    /// Whether it is empty depends on whether it is unsigned.
    Range {
        pattern: PatternId,
        inclusive: bool,
    },
    /// An integer that is out of range for an `Int`.
    LargeLiteral {
        ty: Ty,
        is_negative: bool,
        span: Span,
    },
    /// An integer of more than 64 bits.
    WideLiteral {
        ty: Ty,
        span: Span,
    },
}

impl BodyChecker<'_, '_> {
    /// Gives the finished nodes, unless the body had to be given up.
    pub(super) fn finish(mut self) -> Option<Nodes> {
        let is_error_free = self.constrain();
        let late_checks = std::mem::take(&mut self.late_checks);
        self.resolve_types();
        if let Some(value) = self.run_on_line {
            // The body was misread, so its other errors may well be false.
            self.checker.reporter.retract_errors_after(self.errors_before);
            report_missing(";", value, self.checker.reporter);
        }
        let budget = self.checker.reporter.budget().clone();
        if self.is_abandoned || self.run_on_line.is_some() || budget.is_exhausted() {
            self.checker.obligations.truncate(self.first_obligation);
            return None;
        }
        for check in late_checks.into_iter().take_while(|_| !budget.is_exhausted()) {
            match check {
                LateCheck::Format(spec, value) if is_error_free => self.check_format(spec, value),
                LateCheck::Match { value, arms, whole, last_arm } => {
                    self.check_match(value, &arms, whole, last_arm)
                }
                LateCheck::Range { pattern, inclusive } => self.check_range(pattern, inclusive),
                LateCheck::Irrefutable(pattern) => self.check_irrefutable(pattern),
                LateCheck::LargeLiteral { ty, is_negative, span }
                    if self.types().head(ty) == Head::Int =>
                {
                    self.error(Code::InvalidLiteral, span, "this number does not fit in an `Int`")
                        .note(format!("an `Int` lies between {} and {}", i64::MIN, i64::MAX))
                        .maybe_help(
                            (!is_negative).then_some("write `as UInt` after it for a `UInt`"),
                        );
                }
                LateCheck::WideLiteral { ty, span } if self.types().head(ty) == Head::Float => {
                    self.error(Code::InvalidLiteral, span, "this number does not fit in 64 bits")
                        .help("write `as Decimal` after it for a `Decimal`, or `.0` for a `Float`");
                }
                LateCheck::Format(..)
                | LateCheck::Role(..)
                | LateCheck::LargeLiteral { .. }
                | LateCheck::WideLiteral { .. } => {}
            }
        }
        self.settle_decimals();
        self.warn_of_unread_variables();
        self.warn_of_lost_changes();
        Some(self.nodes)
    }

    /// Learns all that the body says about its types, and tells whether it had no error so far.
    pub(super) fn constrain(&mut self) -> bool {
        self.resolve_deferred();
        // Types that an error kept unknown would be guessed, and blamed wrongly.
        let is_error_free = self.checker.reporter.error_count() == self.errors_before;
        for index in (0..self.late_checks.len()).filter(|_| is_error_free) {
            if let LateCheck::Role(role, operand) = self.late_checks[index] {
                self.guess_operand(role, operand);
                self.require_role(role, operand);
            }
        }
        is_error_free
    }

    /// Gives a type that suits its operator to an operand that nothing else constrains.
    fn guess_operand(&mut self, role: Role, operand: ExprId) {
        let guess = match role {
            Role::Binary(BinaryOp::Concat) => Ty::TEXT,
            Role::Unary(UnaryOp::Not) => Ty::BOOL,
            _ => Ty::INT,
        };
        if self.checker.program.types.is_unknown(self.type_of(operand)) {
            self.expect(operand, guess.into());
        }
    }

    fn resolve_types(&mut self) {
        let types = &mut self.checker.program.types;
        let mut too_large = None;
        let mut resolve = |ty: &mut Ty, span: Span| {
            if too_large.is_none() && !types.budget.is_exhausted() {
                *ty = types.resolve(*ty);
                too_large = types.overflowed.then_some(span);
            }
        };
        for expr in self.nodes.exprs.values_mut() {
            resolve(&mut expr.ty, expr.span);
            if let ExprKind::Call(Callee::Definition(_, args), ..)
            | ExprKind::Function(Callee::Definition(_, args)) = &mut expr.kind
            {
                args.iter_mut().for_each(|arg| resolve(arg, expr.span));
            }
        }
        self.nodes.patterns.values_mut().for_each(|pattern| resolve(&mut pattern.ty, pattern.span));
        self.nodes.locals.values_mut().for_each(|local| resolve(&mut local.ty, local.name.span));
        let obligations = &mut self.checker.obligations[self.first_obligation..];
        obligations.iter_mut().for_each(|obligation| resolve(&mut obligation.ty, obligation.span));
        if let Some(span) = too_large {
            self.notice_overflow(span);
        }
    }

    fn check_match(
        &mut self,
        value: ExprId,
        arms: &[(PatternId, bool)],
        whole: Span,
        last_arm: Option<Span>,
    ) {
        let (ty, span) = (self.type_of(value), whole.to(self.span_of(value)));
        let program = &self.checker.program;
        if let Head::Adt(adt) = program.types.head(ty)
            && program.adts[adt].variants().is_some_and(|variants| variants.is_empty())
        {
            return;
        }
        let Some(found) = self.coverage(ty, arms, span) else { return };
        if !found.missing.is_empty() {
            let has_guard = arms.iter().any(|arm| arm.1);
            let cases = cases(&found);
            let qualifier = match self.types().head(ty) {
                Head::Adt(adt) => self.variant_qualifier(adt),
                _ => String::new(),
            };
            let patterns = found.missing.iter().filter(|it| !it.contains('…'));
            let patterns = Vec::from_iter(patterns.map(|it| format!("{qualifier}{it}")));
            let addition = self.checker.adding_arms(whole, last_arm, &patterns);
            let error = self.error(
                Code::NotExhaustive,
                span,
                format!("this `match` is not exhaustive: it does not cover {cases}"),
            );
            let error = error
                .label(format!("no arm for {cases}"))
                .help("add the missing arms, or a last arm `_ => …`")
                .fix("Add the missing arms", addition);
            if has_guard {
                error.note("an arm with a guard may not match, so it covers nothing");
            }
        }
        for (&(pattern, _), _) in
            arms.iter().zip(found.is_reachable).filter(|(_, is_reachable)| !is_reachable)
        {
            (self.checker.reporter.warning(
                Code::Unreachable,
                self.nodes.patterns[pattern].span,
                "unreachable arm",
            ))
            .label("the arms above match all that this does");
        }
    }

    fn check_irrefutable(&mut self, pattern: PatternId) {
        let (ty, span) = (self.nodes.patterns[pattern].ty, self.nodes.patterns[pattern].span);
        if let Some(found) =
            self.coverage(ty, &[(pattern, false)], span).filter(|found| !found.missing.is_empty())
        {
            (self.error(Code::NotExhaustive, span, "this pattern must match every value"))
                .label(format!("it does not cover {}", cases(&found)))
                .help("use `match`, `if let` or `let … else`");
        }
    }

    fn coverage(&mut self, ty: Ty, arms: &[(PatternId, bool)], span: Span) -> Option<Coverage> {
        if self.types().has_error(ty) {
            return None;
        }
        let matches_all = |&(pattern, has_guard): &(PatternId, bool)| {
            !has_guard && self.nodes.patterns[pattern].kind.is_catch_all()
        };
        let must_decide = !arms.iter().any(matches_all) && !self.checker.has_intractable_match;
        let most_steps = must_decide.then_some(limits::MATCH_WORK);
        self.checker.reporter.charge(0, span);
        let Checker { program, reporter, .. } = &*self.checker;
        let found = coverage(arms, &self.nodes, program, most_steps, reporter.budget());
        if found.is_none() && must_decide {
            self.checker.has_intractable_match = true;
            let message = format!(
                "checking these patterns takes more than the limit of {} steps",
                limits::MATCH_WORK
            );
            self.error(Code::LimitExceeded, span, message)
                .help("end with an arm `_ => …`, or split the `match`");
        }
        found
    }
}

fn cases(coverage: &Coverage) -> String {
    list(coverage.missing.iter().map(|case| format!("`{case}`")), "or")
}
