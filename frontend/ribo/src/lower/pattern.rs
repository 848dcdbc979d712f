//! Lowers what takes values apart: patterns, and the left sides of assignments.

use cranelift_entity::EntityRef;
use ribo_lower::{Expr, Pattern, Place, Target};

use super::expr::BodyLowerer;
use super::operators::{decimal_operator, numeric, operator};
use crate::hir::{ExprId, ExprKind, Literal, PatternId, PatternKind, Rest};
use crate::limits::recurse;
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

impl BodyLowerer<'_, '_> {
    pub fn pattern(&self, id: PatternId) -> Pattern {
        let (program, pattern) = (self.lowerer.program, &self.nodes.patterns[id]);
        let all = |parts: &[PatternId]| {
            recurse(|| parts.iter().map(|&part| self.pattern(part)).collect::<Vec<_>>())
        };
        let text = match pattern.kind {
            PatternKind::Literal(Literal::Text(value)) => &program.symbols[value],
            _ => "",
        };
        self.lowerer.charge(1, text.len());
        match pattern.kind {
            _ if self.lowerer.reporter.is_full() => Pattern::wildcard(),
            PatternKind::Wildcard => Pattern::wildcard(),
            PatternKind::Bind(local) => self.locals[local.index()].into(),
            PatternKind::Literal(Literal::Int(value)) => Pattern::int(value),
            PatternKind::Literal(Literal::Float(value)) => Pattern::float(value),
            PatternKind::Literal(Literal::Bool(value)) => Pattern::bool(value),
            PatternKind::Literal(Literal::Text(_)) => Pattern::text(text),
            PatternKind::Product(ref parts) => match program.types.head(pattern.ty) {
                _ if parts.is_empty() => Pattern::wildcard(),
                Head::Adt(adt) => {
                    let is_named = |&(_, &part): &(usize, &PatternId)| {
                        !matches!(self.nodes.patterns[part].kind, PatternKind::Wildcard)
                    };
                    Pattern::record(parts.iter().enumerate().filter(is_named).map(|(at, &part)| {
                        (program.field_name(adt, at), recurse(|| self.pattern(part)))
                    }))
                }
                _ => Pattern::tuple(all(parts)),
            },
            PatternKind::Variant(variant, ref parts) => {
                Pattern::variant(&self.lowerer.variant(variant), all(parts))
            }
            PatternKind::Range(low, high) => {
                Pattern::range(low, high, numeric(program.types.head(pattern.ty)))
            }
            PatternKind::Array { ref elements, rest: None } => Pattern::array(all(elements)),
            PatternKind::Array { ref elements, rest: Some(Rest { position, local }) } => {
                let (first, last) = elements.split_at(position);
                Pattern::array_around(
                    all(first),
                    local.map(|it| self.locals[it.index()]),
                    all(last),
                )
            }
            PatternKind::Or(ref choices) => Pattern::any_of(all(choices)),
        }
    }

    pub fn assign(&mut self, op: Option<BinaryOp>, target: ExprId, value: ExprId) -> Expr {
        match op {
            Some(op) if self.type_of(target) == Ty::DECIMAL => {
                let function = self.lowerer.decimal_operator(decimal_operator(op));
                Expr::update_with(self.place(target), function, self.expr(value))
            }
            Some(op) => Expr::update(
                self.place(target),
                operator(op, self.head_of(target)),
                self.expr(value),
            ),
            None => Expr::assign(self.target(target), self.expr(value)),
        }
    }

    fn target(&mut self, id: ExprId) -> Target {
        match &self.nodes.exprs[id].kind {
            ExprKind::Discard => Target::discard(),
            ExprKind::Tuple(parts) => {
                recurse(|| Target::tuple(parts.iter().map(|&part| self.target(part))))
            }
            _ => self.place(id).into(),
        }
    }

    pub fn place(&mut self, id: ExprId) -> Place {
        let (program, expr) = (self.lowerer.program, &self.nodes.exprs[id]);
        let place = recurse(|| match expr.kind {
            ExprKind::Local(local) => Place::from(self.locals[local.index()]),
            ExprKind::Field(base, position) => match self.head_of(base) {
                Head::Adt(adt) => self
                    .place(base)
                    .field(&self.lowerer.record(adt), program.field_name(adt, position)),
                _ => {
                    let length = program.types.args(self.type_of(base)).len();
                    self.lowerer.charge(1, 48 * length);
                    self.place(base).element(position, length)
                }
            },
            ExprKind::Index(base, key) if self.head_of(base) == Head::Dict => {
                self.place(base).key(self.expr(key))
            }
            ExprKind::Index(base, index) => self.place(base).index(self.expr(index)),
            _ => unreachable!("the checker builds places from nothing else"),
        });
        match self.lowerer.span(expr.span) {
            Some(span) => place.at(span),
            None => place,
        }
    }
}
