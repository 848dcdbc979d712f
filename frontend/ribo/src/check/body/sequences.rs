//! The patterns of arrays and of ranges.

use ribo_diagnostics::Code;

use super::BodyChecker;
use super::finish::LateCheck;
use super::pattern::Bindings;
use crate::hir::{Literal, PatternId, PatternKind, Rest};
use crate::reporter::Span;
use crate::syntax::ast::{self, Subpattern};
use crate::types::Ty;

impl BodyChecker<'_, '_> {
    pub(super) fn array_pattern(
        &mut self,
        parts: &[Subpattern],
        ty: Ty,
        span: Span,
        bindings: &mut Bindings,
    ) -> PatternKind {
        let element = self.types().fresh();
        let array = self.array_of(element);
        if !self.expect_at(span, array, ty) {
            return self.faulty_pattern(parts, bindings);
        }
        let (mut elements, mut rest) = (Vec::new(), None);
        for part in parts {
            match *part {
                Subpattern::Positional(id) => elements.push(self.pattern(id, element, bindings)),
                Subpattern::Named(name, _) => {
                    self.error(
                        Code::InvalidPattern,
                        name.span,
                        "the elements of an array have no names",
                    );
                    self.faulty_pattern(std::slice::from_ref(part), bindings);
                }
                Subpattern::Rest(span, name) => {
                    let local = match name.map(|name| self.variable(name, array, bindings)) {
                        Some(PatternKind::Bind(local)) => Some(local),
                        _ => None,
                    };
                    if rest.replace(Rest { position: elements.len(), local }).is_some() {
                        self.error(Code::InvalidPattern, span, "a pattern may have only one `..`");
                    }
                }
            }
        }
        PatternKind::Array { elements, rest }
    }

    pub(super) fn range_pattern(
        &mut self,
        ends: [ast::PatternId; 2],
        inclusive: bool,
        ty: Ty,
        span: Span,
    ) -> PatternKind {
        let errors = self.checker.reporter.error_count();
        let ends = ends.map(|end| self.pattern(end, ty, &mut Bindings::default()));
        match ends.map(|end| &self.nodes.patterns[end].kind) {
            [
                &PatternKind::Literal(Literal::Int(low)),
                &PatternKind::Literal(Literal::Int(high)),
            ] => {
                // The caller adds this pattern's node next.
                self.late_checks
                    .push(LateCheck::Range { pattern: self.nodes.patterns.next_key(), inclusive });
                return PatternKind::Range(low, high);
            }
            _ if self.checker.reporter.error_count() > errors => {}
            _ => {
                self.error(
                    Code::InvalidPattern,
                    span,
                    "the ends of a range pattern are integer literals or constants",
                )
                .help("compare in a guard instead: `x if low <= x && x <= high`");
            }
        }
        PatternKind::Wildcard
    }

    /// Refuses an empty range, and makes any other include its end.
    pub(super) fn check_range(&mut self, id: PatternId, inclusive: bool) {
        let pattern = &mut self.nodes.patterns[id];
        let PatternKind::Range(low, high) = pattern.kind else { return };
        let order =
            if pattern.ty == Ty::UINT { (low as u64).cmp(&(high as u64)) } else { low.cmp(&high) };
        let (is_empty, span) = (order.is_gt() || order.is_eq() && !inclusive, pattern.span);
        pattern.kind = PatternKind::Range(
            low,
            if is_empty { low } else { high.wrapping_sub((!inclusive).into()) },
        );
        if is_empty {
            self.error(Code::InvalidPattern, span, "this range is empty")
                .help("write the lower end first");
        }
    }
}
