//! Lowers calls of named things: functions, variants and the library's intrinsics.

use ribo_lower::{Expr, Primitive, Variant};

use super::descriptors;
use super::expr::BodyLowerer;
use super::operators::numeric;
use crate::hir::{self, Callee, DefinitionKind, Origin};
use crate::library::Intrinsic;
use crate::types::Ty;

impl BodyLowerer<'_, '_> {
    pub fn call(&mut self, callee: &Callee, mut args: Vec<Expr>) -> Expr {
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
                for (position, bound) in descriptors::of(definition) {
                    args.push(self.lowerer.descriptor(
                        type_args[position as usize],
                        bound,
                        &self.descriptors,
                    ));
                }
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
            Intrinsic::Print => Expr::primitive(Primitive::Print, [show(next())]),
            Intrinsic::ToText => show(next()),
            Intrinsic::ShowPrefix => {
                self.lowerer.show_prefix(type_args[0], next(), next(), &self.descriptors)
            }
            Intrinsic::Fail => Expr::fail(next()),
            Intrinsic::Map => next().map(next()),
            Intrinsic::Filter => next().filter(next()),
            Intrinsic::Fold => next().fold(next(), next()),
            Intrinsic::Count => next().count(next()),
            Intrinsic::Any => next().any(next()),
            Intrinsic::All => next().all(next()),
            Intrinsic::Find => next().find(next()),
            Intrinsic::Sum => {
                next().checked_sum(numeric(self.lowerer.program.types.head(type_args[0])))
            }
            Intrinsic::OptionOr => next().unwrap_or(&Variant::some(), next()),
            Intrinsic::ResultOr => next().unwrap_or(&Variant::ok(), next()),
        }
    }
}
