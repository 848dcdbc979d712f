//! Literals. The type of a number is left open until something in the body decides it.

use ribo_diagnostics::Code;
use ribo_library::{decimal, pattern};

use super::finish::LateCheck;
use super::{BodyChecker, Typed};
use crate::hir::{ExprId, ExprKind, Literal};
use crate::reporter::Span;
use crate::syntax::ast;
use crate::types::{Numbers, Ty};

impl BodyChecker<'_, '_> {
    pub(super) fn literal_expr(
        &mut self,
        value: ast::Literal,
        is_negative: bool,
        hint: Option<Ty>,
        span: Span,
    ) -> Typed {
        let (literal, ty) = self.literal(value, is_negative, hint, span);
        (ExprKind::Literal(literal), ty)
    }

    pub(super) fn literal(
        &mut self,
        value: ast::Literal,
        is_negative: bool,
        hint: Option<Ty>,
        span: Span,
    ) -> (Literal, Ty) {
        match value {
            ast::Literal::Int(magnitude) => {
                let ty = match hint {
                    _ if is_negative => self.types().fresh_number(Numbers::SIGNED_LITERAL),
                    Some(hint) if self.types().head(hint).is_integer() => hint,
                    _ => self.types().fresh_number(Numbers::INTEGER_LITERAL),
                };
                if magnitude > i64::MAX as u64 + u64::from(is_negative) && hint != Some(Ty::ERROR) {
                    self.late_checks.push(LateCheck::LargeLiteral { ty, is_negative, span });
                }
                let bits = if is_negative { magnitude.wrapping_neg() } else { magnitude };
                (Literal::Int(bits as i64), ty)
            }
            ast::Literal::Float(value) => {
                let ty = self.types().fresh_number(Numbers::FLOAT_LITERAL);
                if !self.checker.reporter.text(span).contains(['.', 'e', 'E']) {
                    self.late_checks.push(LateCheck::WideLiteral { ty, span });
                }
                (Literal::Float(if is_negative { -value } else { value }), ty)
            }
            ast::Literal::Bool(value) => (Literal::Bool(value), Ty::BOOL),
            ast::Literal::Text(value) => (Literal::Text(value), Ty::TEXT),
        }
    }

    /// Once the types are known: gives each literal that is a `Decimal` its digits as they are
    /// written, and brings in the functions that the operators of that type stand for.
    pub(super) fn settle_decimals(&mut self) {
        let decimals = self.nodes.exprs.iter().filter(|(_, expr)| expr.ty == Ty::DECIMAL);
        let decimals = Vec::from_iter(decimals.map(|(id, _)| id));
        if !decimals.is_empty() {
            self.checker.load_decimal_operators();
        }
        for id in decimals {
            let (ExprKind::Literal(literal), span) = (&self.nodes.exprs[id].kind, self.span_of(id))
            else {
                continue;
            };
            let written = self.checker.reporter.text(span);
            let is_negative = written.starts_with('-');
            let magnitude = match *literal {
                Literal::Int(bits) => {
                    Some((if is_negative { bits.wrapping_neg() } else { bits } as u64).into())
                }
                // A comment may stand between a sign and its number.
                _ => (written
                    .trim_start_matches('-')
                    .rsplit(|c: char| c.is_whitespace() || c == '/')
                    .next())
                .and_then(|digits| decimal::parse(&digits.replace('_', ""))),
            };
            match magnitude {
                Some(it) => {
                    self.nodes.exprs[id].kind =
                        ExprKind::Decimal(decimal::to_words(if is_negative { -it } else { it }))
                }
                None => {
                    _ = self
                        .error(
                            Code::InvalidLiteral,
                            span,
                            "this number does not fit in a `Decimal`",
                        )
                        .note("a `Decimal` has 28 digits")
                }
            }
        }
    }

    /// The argument of `regex`, if it is a literal.
    pub(super) fn check_regex(&mut self, argument: ExprId) {
        let ExprKind::Literal(Literal::Text(text)) = self.nodes.exprs[argument].kind else {
            return;
        };
        if self.checker.reporter.is_full() {
            return;
        }
        let compiled = pattern::compile(&self.checker.program.symbols[text]);
        // What is refused may have taken as long as the largest that is not.
        self.checker
            .reporter
            .budget()
            .work(compiled.as_ref().map_or(1 << 22, |it| 16 * it.regex.memory_usage()));
        if let Err(problem) = compiled {
            self.error(
                Code::InvalidLiteral,
                self.span_of(argument),
                "this is no regular expression",
            )
            .label(problem);
        }
    }
}
