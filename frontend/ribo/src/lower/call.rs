//! Lowers calls of named things: functions, variants and the library's intrinsics.

use ribo_lower::{Argument, Arm, Expr, Pattern, Primitive, Returns, Variant};

use super::descriptors;
use super::expr::BodyLowerer;
use super::operators::{numeric, operator};
use crate::hir::{
    self, Bound, Callee, Definition, DefinitionId, DefinitionKind, ExprId, ExprKind, Origin,
};
use crate::library::{DecimalOperator, Intrinsic};
use crate::syntax::ast::BinaryOp;
use crate::types::Ty;

/// What a function with `inout` parameters gives besides them.
pub fn returns(definition: &Definition) -> Returns {
    if definition.result == Ty::UNIT { Returns::Nothing } else { Returns::Value }
}

impl BodyLowerer<'_, '_> {
    pub fn written_call(&mut self, callee: &Callee, args: &[ExprId]) -> Expr {
        if let Callee::Definition(id, type_args) = callee {
            let definition = &self.lowerer.program.definitions[*id];
            if definition.has_inout() {
                return self.call_inout(*id, type_args, args);
            }
            if let [range, wanted] = *args
                && let ExprKind::Range { from, to, inclusive } = self.nodes.exprs[range].kind
                && (definition.origin, &*definition.full_name)
                    == (Origin::Library, "array.contains")
            {
                return self.is_between([from, to, wanted], inclusive);
            }
        }
        let args = self.exprs(args);
        self.call(callee, args)
    }

    fn call_inout(&mut self, id: DefinitionId, type_args: &[Ty], args: &[ExprId]) -> Expr {
        let args = args.iter().map(|&arg| match self.nodes.exprs[arg].kind {
            ExprKind::Inout(place, _) => Argument::Inout(self.place(place)),
            _ => Argument::Value(self.expr(arg)),
        });
        let mut args: Vec<_> = args.collect();
        args.extend(self.descriptors_for(id, type_args).into_iter().map(Argument::Value));
        self.lowerer
            .function(id)
            .get()
            .call_inout(args, returns(&self.lowerer.program.definitions[id]))
    }

    fn descriptors_for(&mut self, id: DefinitionId, type_args: &[Ty]) -> Vec<Expr> {
        let wanted = descriptors::of(&self.lowerer.program.definitions[id]);
        wanted
            .map(|(at, bound)| {
                self.lowerer.descriptor(type_args[at as usize], bound, &self.descriptors)
            })
            .collect()
    }

    /// `(from..to).contains(wanted)`
    fn is_between(&mut self, operands: [ExprId; 3], inclusive: bool) -> Expr {
        let (head, locals) =
            (self.head_of(operands[2]), self.lowerer.locals(["from", "to", "wanted"]));
        let [from, to, wanted] = locals.map(|local| local.get());
        let above = from.binary(operator(BinaryOp::Le, head), wanted.clone());
        let below =
            wanted.binary(operator(if inclusive { BinaryOp::Le } else { BinaryOp::Lt }, head), to);
        Expr::block(
            locals.into_iter().zip(operands).map(|(local, it)| Expr::let_(local, self.expr(it))),
            above.and(below),
        )
    }

    fn call(&mut self, callee: &Callee, mut args: Vec<Expr>) -> Expr {
        let (id, type_args) = match callee {
            Callee::Variant(variant) => {
                return Expr::variant(&self.lowerer.variant(*variant), args);
            }
            Callee::Definition(id, type_args) => (*id, type_args),
        };
        let definition = &self.lowerer.program.definitions[id];
        match definition.kind {
            DefinitionKind::Intrinsic(intrinsic) => self.intrinsic(intrinsic, type_args, args),
            DefinitionKind::Extern { handler } => {
                self.lowerer.call_extern(id, &self.lowerer.program.symbols[handler], args)
            }
            _ => {
                args.extend(self.descriptors_for(id, type_args));
                self.lowerer.function(id).call(args)
            }
        }
    }

    /// A plain function is a value as it is. Anything else is wrapped in a closure that calls it.
    pub fn function_value(&mut self, callee: &Callee, expr: &hir::Expr) -> Expr {
        let program = self.lowerer.program;
        if let Callee::Definition(id, _) = *callee
            && let definition = &program.definitions[id]
            && definition.kind == DefinitionKind::Function
            && definition.origin != Origin::Library
            && descriptors::of(definition).next().is_none()
        {
            return self.lowerer.function(id).get();
        }
        let params = program.types.args(expr.ty)[1..].iter();
        let params: Vec<_> = params.map(|_| self.lowerer.module.local("argument")).collect();
        let call = self.call(callee, params.iter().map(|param| param.get()).collect());
        Expr::closure(params, call)
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, type_args: &[Ty], args: Vec<Expr>) -> Expr {
        let mut args = args.into_iter();
        let mut next = || args.next().expect("the library declares the operands");
        let mut show = |value| self.lowerer.show(type_args[0], value, "", &self.descriptors);
        match intrinsic {
            Intrinsic::Primitive(Primitive::WriteTree) => {
                let path = next();
                let value = self.lowerer.export(type_args[0], next(), &self.descriptors);
                Expr::primitive(Primitive::WriteTree, [path, value])
            }
            Intrinsic::Primitive(primitive) => Expr::primitive(primitive, args),
            Intrinsic::Print(primitive) => Expr::primitive(primitive, [show(next())]),
            Intrinsic::ToText => show(next()),
            Intrinsic::ShowPrefix => {
                self.lowerer.show_prefix(type_args[0], next(), next(), &self.descriptors)
            }
            Intrinsic::Fail => Expr::fail(next()),
            Intrinsic::Map => next().map(next()),
            Intrinsic::Filter => next().filter(next()),
            Intrinsic::FilterMap => {
                let [option, kept, value] = self.lowerer.locals(["option", "option", "value"]);
                let [some, other] =
                    [(Pattern::tag(&Variant::some()), true), (Pattern::wildcard(), false)];
                let is_some =
                    [some, other].map(|(case, outcome)| Arm::new(case, Expr::bool(outcome)));
                let content = Arm::new(Pattern::variant(&Variant::some(), [value]), value.get());
                let options = next().map(next());
                (options.filter(Expr::closure([option], option.get().match_exhaustive(is_some))))
                    .map(Expr::closure([kept], kept.get().match_exhaustive([content])))
            }
            Intrinsic::Same => next(),
            Intrinsic::Fold => next().fold(next(), next()),
            Intrinsic::Count => next().count(next()),
            Intrinsic::Any => next().any(next()),
            Intrinsic::All => next().all(next()),
            Intrinsic::Find => next().find(next()),
            Intrinsic::Json(operation) => {
                let ty = self.lowerer.descriptor(type_args[0], Bound::Json, &self.descriptors);
                Expr::primitive(operation, [next(), ty])
            }
            Intrinsic::Sum if type_args[0] == Ty::DECIMAL => {
                let (add, terms) = (
                    self.lowerer.decimal_operator(DecimalOperator::Add),
                    self.lowerer.locals(["sum", "term"]),
                );
                next().fold(
                    self.lowerer.decimal([0, 0]),
                    Expr::closure(terms, add.call(terms.map(|it| it.get()))),
                )
            }
            Intrinsic::Sum => {
                next().checked_sum(numeric(self.lowerer.program.types.head(type_args[0])))
            }
            Intrinsic::StreamSum => self.lowerer.sum_of_stream(type_args[0], next()),
            Intrinsic::Stream => Expr::tuple(args),
            Intrinsic::OptionOr => next().unwrap_or(&Variant::some(), next()),
            Intrinsic::ResultOr => next().unwrap_or(&Variant::ok(), next()),
        }
    }
}
