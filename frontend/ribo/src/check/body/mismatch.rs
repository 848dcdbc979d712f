//! Compares an expression's type with the expected one, and explains a difference.

use ribo_diagnostics::Code;
use ribo_diagnostics::lines;
use ribo_diagnostics::wording::cut;

use super::{BodyChecker, Expected};
use crate::hir::{Callee, DefinitionKind, ExprId, ExprKind, Literal, OPTION, RESULT};
use crate::reporter::{Reported, Span};
use crate::types::{Head, Mismatch, Ty};

/// The help for an `Option` or a `Result` that is used as what it holds.
pub const TAKE_IT_OUT: &str = "take the value out with `match`, `?`, `.or(default)` or `.unwrap()`";

/// The help for `{}` where a dict was meant.
pub const EMPTY_DICT: &str = "`{}` is an empty block; an empty dict is `dict()`";

impl BodyChecker<'_, '_> {
    /// An expression that does not fit takes the error type, so nothing around it is blamed too.
    pub(super) fn expect(&mut self, expr: ExprId, expected: Expected) {
        let (found, span) = (self.type_of(expr), self.span_of(expr));
        let Err(mismatch) = self.types().unify(expected.ty, found) else { return };
        if self.types().shallow(expected.ty) == Ty::UNIT && expected.because.is_none() {
            if self.is_run_for_its_change(expr) {
                return self.discard(expr);
            }
            self.report_dropped(expr);
        } else {
            let help = self.conversion(expr, expected.ty);
            let (before, after) = self.wrapping(expr, expected.ty).unwrap_or_default();
            let edits = [(span.before(), &before), (span.after(), &after)];
            self.report_mismatch(mismatch, expected, found, span).maybe_help(help).fix(
                format_args!("Write `{before}…{after}`"),
                edits.into_iter().filter(|(_, text)| !text.is_empty()),
            );
        }
        self.nodes.exprs[expr].ty = Ty::ERROR;
    }

    /// The same for something that is not an expression. Says whether it fits.
    pub(super) fn expect_at(
        &mut self,
        span: Span,
        found: Ty,
        expected: impl Into<Expected>,
    ) -> bool {
        let expected = expected.into();
        let Err(mismatch) = self.types().unify(expected.ty, found) else { return true };
        self.report_mismatch(mismatch, expected, found, span);
        false
    }

    fn report_mismatch(
        &mut self,
        mismatch: Mismatch,
        expected: Expected,
        found: Ty,
        span: Span,
    ) -> Reported<'_> {
        if mismatch == Mismatch::Infinite {
            return (self.error(
                Code::RecursiveDefinition,
                span,
                "this would need a type that contains itself",
            ))
            .note("a recursive type must be declared as a struct or an enum");
        }
        let [wanted, found] = self.checker.describe_both(expected.ty, found);
        let error = self.error(
            Code::TypeMismatch,
            span,
            format!("mismatched types: expected {wanted}, found {found}"),
        );
        let error = error.label(format!("this is {found}"));
        match expected.because {
            Some(because) => error.also(because, "expected because of this"),
            None => error,
        }
    }

    /// How to turn `expr` into what is wanted, where there is a usual way.
    fn conversion(&self, expr: ExprId, wanted: Ty) -> Option<String> {
        let types = &self.checker.program.types;
        let found = self.type_of(expr);
        let holds = |outer: Ty, inner: Ty| types.head(types.args(outer)[0]) == types.head(inner);
        Some(match (types.head(wanted), types.head(found), &self.nodes.exprs[expr].kind) {
            (Head::Float, Head::Int, ExprKind::Literal(Literal::Int(value))) => {
                format!("write `{value}.0`")
            }
            (to, from, _) if to.has_arithmetic() && from.has_arithmetic() => {
                let target = self.checker.describe(wanted);
                format!("nothing converts implicitly: add `as {}`", target.trim_matches('`'))
            }
            (_, Head::Adt(OPTION | RESULT), _) if holds(found, wanted) => TAKE_IT_OUT.into(),
            (Head::Adt(OPTION), ..) if holds(wanted, found) => "wrap it in `Some(…)`".into(),
            (Head::Adt(RESULT), ..) if holds(wanted, found) => "wrap it in `Ok(…)`".into(),
            (Head::Text, Head::Int, _)
                if self.checker.reporter.text(self.span_of(expr)).starts_with('\'') =>
            {
                "a character in single quotes is its number; a text has double quotes".into()
            }
            (Head::Text, from, _) if from.is_number() => {
                "`.to_text()` or \"${…}\" makes a text of it".into()
            }
            (Head::Bool, from, _)
                if from.is_number() && self.frames.last().is_some_and(|it| it.is_comparator) =>
            {
                "say whether the first comes before the second, as in `a < b`, or use `sort_by_key`"
                    .into()
            }
            (Head::Dict, ..) if found == Ty::UNIT => EMPTY_DICT.into(),
            (Head::Bool, Head::Set, _) => "to ask whether it has an item, use `contains`".into(),
            (Head::Bool, Head::Int, _) => "compare it, as in `n != 0`".into(),
            (to, Head::Function, ExprKind::Function(_)) if to != Head::Function => {
                "call it, with `(…)`".into()
            }
            _ => return None,
        })
    }

    /// What to write before and after `expr` for that conversion, where it leaves nothing to choose.
    fn wrapping(&self, expr: ExprId, wanted: Ty) -> Option<(String, String)> {
        let (types, kind) = (&self.checker.program.types, &self.nodes.exprs[expr].kind);
        let found = types.head(self.type_of(expr));
        let is_chain =
            matches!(kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Field(..))
                || matches!(kind, ExprKind::Index(..) | ExprKind::Call(..));
        let (open, close) = if is_chain { ("", "") } else { ("(", ")") };
        let text = self.checker.reporter.text(self.span_of(expr));
        // In `P(x:)` the value has no place of its own.
        let is_shorthand = self.checker.around(self.span_of(expr)).1.starts_with(':');
        let (before, after) = match types.head(wanted) {
            _ if is_shorthand => return None,
            Head::Float if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", ".0".into()),
            to if to.has_arithmetic() && found.has_arithmetic() => {
                (open, format!("{close} as {}", self.checker.type_writer().write(wanted)))
            }
            Head::Adt(adt @ (OPTION | RESULT)) if types.head(types.args(wanted)[0]) == found => {
                (if adt == OPTION { "Some(" } else { "Ok(" }, ")".into())
            }
            Head::Text if found.is_number() && !text.starts_with('\'') => {
                (open, format!("{close}.to_text()"))
            }
            _ => return None,
        };
        Some((before.into(), after))
    }

    fn report_dropped(&mut self, expr: ExprId) {
        let (ty, span) = (self.type_of(expr), self.span_of(expr));
        let found = self.checker.describe(ty);
        let text = cut(self.checker.reporter.text(span), 60);
        let text = if text.contains(lines::ENDS) { "…" } else { &text };
        let discard = format!("`let _ = {text};` discards it");
        let updated = self.updated_place(expr);
        let assignment = updated
            .map(|place| (span.before(), format!("{} = ", self.checker.reporter.text(place))));
        let is_statement = self.checker.around(span).1.starts_with(';');
        let help = if let Some(place) = updated {
            let place = cut(self.checker.reporter.text(place), 60);
            format!("this leaves its receiver as it was: write `{place} = {text};`")
        } else if self.may_be_result(span) {
            format!("to return it, add `-> {}` to the function; {discard}", found.trim_matches('`'))
        } else {
            discard
        };
        let message = format!("this result of type {found} is unused");
        (self.error(Code::UnusedResult, span, message).label("expected `()` here").help(help))
            .fix("Assign the result to the receiver", assignment)
            .fix("Discard it with `let _ =`", is_statement.then_some((span.before(), "let _ = ")));
    }

    /// For a call that gives a changed copy of its first argument, where that argument is written.
    fn updated_place(&self, expr: ExprId) -> Option<Span> {
        let ExprKind::Call(Callee::Definition(..), args, _) = &self.nodes.exprs[expr].kind else {
            return None;
        };
        let mut receiver = *args.first()?;
        while let ExprKind::Call(_, args, _) = &self.nodes.exprs[receiver].kind {
            receiver = *args.first()?;
        }
        let span = self.span_of(receiver);
        let types = &self.checker.program.types;
        let has_same_type = types.head(self.type_of(receiver)) == types.head(self.type_of(expr));
        (has_same_type && self.is_place(receiver)).then_some(span)
    }

    /// Whether only closing braces follow `span`, in a function that declares no result.
    fn may_be_result(&self, span: Span) -> bool {
        let after = self.checker.reporter.text(span.after().to(self.span));
        self.checker.program.definitions[self.definition].kind == DefinitionKind::Function
            && matches!(&self.frames[..], [only] if only.result.because.is_none() && only.loops.is_empty())
            && after.chars().all(|c| c == '}' || c.is_whitespace())
    }
}
