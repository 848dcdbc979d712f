//! Lowers the expressions of one body.

use cranelift_entity::EntityRef;
use ribo_lower::{Arm, Expr, Label, Local, Pattern, Place, Primitive, Variant};

use super::Lowerer;
use super::call::returns;
use super::descriptors::Descriptors;
use crate::hir::{
    self, Binder, Body, Constructor, Definition, ExprId, ExprKind, Literal, Nodes, Piece, Statement,
};
use crate::limits::{self, recurse};
use crate::types::{Head, Ty};

/// Gives the parameters, with those for descriptors last, and the value.
pub fn lower_body(
    lowerer: &mut Lowerer,
    definition: &Definition,
    body: &Body,
) -> (Vec<Pattern>, Expr) {
    let mut this = BodyLowerer::new(lowerer, definition, body);
    let params = body.params.iter().map(|&param| this.pattern(param));
    let params = params.chain(this.descriptors.locals().map(Pattern::from)).collect();
    let value = this.expr(body.value);
    if !definition.has_inout() {
        return (params, value);
    }
    let locals = body.nodes.locals.values().zip(this.locals);
    let changed =
        locals.filter(|(it, _)| matches!(it.binder, Binder::Inout)).map(|(_, local)| local);
    (params, Expr::inout_body(changed, returns(definition), value))
}

pub struct BodyLowerer<'a, 'p> {
    pub lowerer: &'a mut Lowerer<'p>,
    pub nodes: &'a Nodes,
    /// By [`hir::LocalId`].
    pub locals: Vec<Local>,
    pub descriptors: Descriptors,
    /// The loops around the expression, the innermost last.
    pub loops: Vec<Label>,
}

impl<'a, 'p> BodyLowerer<'a, 'p> {
    pub fn new(lowerer: &'a mut Lowerer<'p>, definition: &Definition, body: &'a Body) -> Self {
        let (nodes, symbols) = (&body.nodes, &lowerer.program.symbols);
        let locals = nodes
            .locals
            .values()
            .map(|local| match local.ty {
                Ty::INT | Ty::UINT | Ty::FLOAT | Ty::BOOL => {
                    lowerer.module.scalar(&symbols[local.name.symbol])
                }
                _ => lowerer.module.local(&symbols[local.name.symbol]),
            })
            .collect();
        let descriptors = Descriptors::new(super::descriptors::of(definition), &mut lowerer.module);
        Self { lowerer, nodes, locals, descriptors, loops: Vec::new() }
    }

    pub fn expr(&mut self, id: ExprId) -> Expr {
        let expr = &self.nodes.exprs[id];
        if !self.lowerer.can_afford(limits::TREE_NODE_BYTES, expr.span) {
            return Expr::unit();
        }
        let lowered = recurse(|| self.without_span(expr));
        let span = if let ExprKind::Call(_, _, site) = expr.kind { site } else { expr.span };
        match self.lowerer.span(span) {
            Some(span) => lowered.at(span),
            None => lowered,
        }
    }

    pub fn exprs(&mut self, ids: &[ExprId]) -> Vec<Expr> {
        ids.iter().map(|&id| self.expr(id)).collect()
    }

    pub fn type_of(&self, id: ExprId) -> Ty {
        self.nodes.exprs[id].ty
    }

    pub fn head_of(&self, id: ExprId) -> Head {
        self.lowerer.program.types.head(self.type_of(id))
    }

    fn or_unit(&mut self, id: Option<ExprId>) -> Expr {
        id.map_or_else(Expr::unit, |id| self.expr(id))
    }

    fn without_span(&mut self, expr: &hir::Expr) -> Expr {
        let program = self.lowerer.program;
        match expr.kind {
            ExprKind::Literal(Literal::Int(value)) => Expr::int(value),
            ExprKind::Literal(Literal::Float(value)) => Expr::float(value),
            ExprKind::Literal(Literal::Bool(value)) => Expr::bool(value),
            ExprKind::Literal(Literal::Text(value)) => Expr::text(&program.symbols[value]),
            ExprKind::Decimal(words) => self.lowerer.decimal(words),
            ExprKind::Template(ref pieces) => {
                Expr::join_texts(pieces.iter().map(|piece| self.piece(piece)))
            }
            ExprKind::Local(local) => self.locals[local.index()].get(),
            ExprKind::Global(id) => self.lowerer.constant(id).get(),
            ExprKind::Function(ref callee) => self.function_value(callee, expr),
            ExprKind::Tuple(ref elements) => Expr::tuple(self.exprs(elements)),
            ExprKind::Array(ref elements) => Expr::array(self.exprs(elements)),
            ExprKind::Repeat { element, count } => {
                Expr::primitive(Primitive::Repeat, self.exprs(&[element, count]))
            }
            ExprKind::Dict(ref entries) => self.dict(entries),
            ExprKind::Range { from, to, inclusive } => self.range(from, to, inclusive).array(),
            ExprKind::Record { of: Constructor::Variant(variant), ref fields, .. } => {
                self.variant_from_fields(variant, fields)
            }
            ExprKind::Record { of: Constructor::Struct(adt), ref fields, base } => {
                let record = self.lowerer.record(adt);
                let field =
                    |&(position, value)| (program.field_name(adt, position), self.expr(value));
                let fields: Vec<_> = fields.iter().map(field).collect();
                match base {
                    Some(base) => Expr::record_from(&record, fields, self.expr(base)),
                    None => Expr::record(&record, fields),
                }
            }
            ExprKind::Field(base, position) => match self.head_of(base) {
                Head::Adt(adt) => self.expr(base).field(program.field_name(adt, position)),
                _ => self.expr(base).element(position),
            },
            ExprKind::Index(base, index) => {
                let read = if self.head_of(base) == Head::Dict {
                    Primitive::DictAt
                } else {
                    Primitive::Index
                };
                Expr::primitive(read, self.exprs(&[base, index]))
            }
            ExprKind::Unary(op, operand) => self.unary(op, operand),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right),
            ExprKind::Cast(value) => self.cast(value, expr.ty),
            ExprKind::Call(ref callee, ref args, _) => self.written_call(callee, args),
            ExprKind::CallValue(function, ref args) => self.expr(function).call(self.exprs(args)),
            ExprKind::Closure { ref params, body } => {
                let body = self.expr(body);
                Expr::closure(params.iter().map(|&param| self.pattern(param)), body)
            }
            ExprKind::Assign { op, target, value } => self.assign(op, target, value),
            ExprKind::Block(ref statements, value) => {
                let statements: Vec<_> =
                    statements.iter().map(|statement| self.statement(statement)).collect();
                Expr::block(statements, self.or_unit(value))
            }
            ExprKind::If { condition, then, otherwise } => {
                Expr::if_else(self.expr(condition), self.expr(then), self.or_unit(otherwise))
            }
            ExprKind::Match(value, ref arms) if arms.is_empty() => self.expr(value).match_([]),
            ExprKind::Match(value, ref arms) => {
                self.expr(value).match_exhaustive(arms.iter().map(|arm| self.arm(arm)))
            }
            ExprKind::For { pattern, source, body } => self.for_loop(pattern, source, body),
            ExprKind::While { condition, body } => {
                let (label, body) = self.loop_body(body);
                Expr::while_(label, self.expr(condition), body)
            }
            ExprKind::Loop(body) => {
                let (label, body) = self.loop_body(body);
                Expr::loop_(label, body)
            }
            ExprKind::Break(depth, value) => {
                Expr::break_(self.enclosing_loop(depth), self.or_unit(value))
            }
            ExprKind::Continue(depth) => Expr::continue_(self.enclosing_loop(depth)),
            ExprKind::Return(value) => Expr::return_(self.or_unit(value)),
            ExprKind::Try(value) => {
                let is_option = self.head_of(value) == Head::Adt(hir::OPTION);
                self.expr(value).try_(&if is_option { Variant::some() } else { Variant::ok() })
            }
            ExprKind::Discard | ExprKind::Inout(..) | ExprKind::Error => {
                unreachable!("the checker lets none of these be a value")
            }
        }
    }

    fn piece(&mut self, piece: &Piece) -> Expr {
        let symbols = &self.lowerer.program.symbols;
        match *piece {
            Piece::Text(text) => Expr::text(&symbols[text]),
            Piece::Hole { value, spec } => {
                let (ty, value) = (self.type_of(value), self.expr(value));
                let spec = spec.map_or("", |spec| &symbols[spec.symbol]);
                self.lowerer.show(ty, value, spec, &self.descriptors)
            }
        }
    }

    pub fn statement(&mut self, statement: &Statement) -> Expr {
        match *statement {
            Statement::Let(pattern, value) => Expr::let_(self.pattern(pattern), self.expr(value)),
            Statement::LetElse { pattern, value, otherwise } => {
                Expr::let_else(self.pattern(pattern), self.expr(value), self.expr(otherwise))
            }
            Statement::Expr(value) => self.expr(value),
        }
    }

    fn arm(&mut self, arm: &hir::Arm) -> Arm {
        let plain = Arm::new(self.pattern(arm.pattern), self.expr(arm.body));
        match arm.guard {
            Some(guard) => plain.guarded(self.expr(guard)),
            None => plain,
        }
    }

    /// The fields run in the order in which they are written.
    fn variant_from_fields(&mut self, variant: hir::Variant, fields: &[(usize, ExprId)]) -> Expr {
        let locals: Vec<_> = fields.iter().map(|_| self.lowerer.module.local("field")).collect();
        let payload =
            Expr::variant(&self.lowerer.variant(variant), locals.iter().map(|it| it.get()));
        Expr::block(
            fields.iter().map(|&(at, value)| Expr::let_(locals[at], self.expr(value))),
            payload,
        )
    }

    fn dict(&mut self, entries: &[[ExprId; 2]]) -> Expr {
        let dict = self.lowerer.module.local("dict");
        let empty = Expr::let_(dict, Expr::primitive(Primitive::DictNew, []));
        let inserts = entries.iter().map(|&[key, value]| {
            Expr::assign(Place::from(dict).key(self.expr(key)), self.expr(value))
        });
        Expr::block([empty].into_iter().chain(inserts), dict.get())
    }
}
