//! Texts with `${…}` holes.

use ribo_diagnostics::Code;

use super::finish::LateCheck;
use super::{BodyChecker, Typed};
use crate::hir::{Bound, DECIMAL, ExprId, ExprKind, Piece};
use crate::syntax::Symbol;
use crate::syntax::ast::{Hole, Name};
use crate::syntax::format_spec::{FormatSpec, Style};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn template(&mut self, head: Symbol, holes: &[Hole]) -> Typed {
        let mut pieces = vec![Piece::Text(head)];
        for &Hole { value, spec, following } in holes {
            let value = self.infer(value);
            self.require(Bound::Show, self.type_of(value), self.span_of(value));
            self.late_checks.extend(spec.map(|spec| LateCheck::Format(spec, value)));
            pieces.extend([Piece::Hole { value, spec }, Piece::Text(following)]);
        }
        let symbols = &self.checker.program.symbols;
        pieces.retain(|piece| !matches!(*piece, Piece::Text(text) if symbols[text].is_empty()));
        (ExprKind::Template(pieces), Ty::TEXT)
    }

    pub(super) fn check_format(&mut self, written: Name, value: ExprId) {
        let spec = match FormatSpec::parse(&self.checker.program.symbols[written.symbol]) {
            Ok(spec) => spec,
            Err(problem) => {
                self.error(Code::InvalidLiteral, written.span, "invalid format specification")
                    .label(problem);
                return;
            }
        };
        let ty = self.type_of(value);
        let head = self.types().head(ty);
        let takes = match spec.style {
            _ if head == Head::Error => return,
            Style::Radix if !head.is_integer() => "an integer",
            Style::Exponent if head == Head::Adt(DECIMAL) => "an integer or a `Float`",
            Style::Exponent if !head.is_number() => "a number",
            _ if spec.needs_number && !head.has_arithmetic() => "a number",
            _ if spec.has_precision && !head.has_arithmetic() && head != Head::Text => {
                "a number or a text"
            }
            _ => return,
        };
        let found = self.checker.describe(ty);
        let place = self.span_of(value);
        (self.error(
            Code::TypeMismatch,
            written.span,
            format!("this format is for {takes}, not {found}"),
        ))
        .also(place, format!("this is {found}"));
    }
}
