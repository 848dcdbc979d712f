//! The IR's builtins, as operations and loops.

use ribo_ir::{Arithmetic, Builtin, Comparison, Logic};

use super::calls::missing_argument;
use super::{Argument, Context, Expr, Resolver};
use crate::code::{Callee, Constant, Op};
use crate::fault::Result;
use crate::operation::Operation;
use crate::ssa::{Var, Vars};
use crate::value::LoopKind;

impl Resolver<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        args: &[Argument<'_>],
        context: Context,
    ) -> Result<Var> {
        let mut values = Vars::new();
        for (name, arg) in args {
            values.push(match (builtin, *name, arg) {
                (Builtin::Assoc | Builtin::Store, "value", Some(arg))
                | (Builtin::Fold, "initial", Some(arg)) => self.contained_operand(arg, context)?,
                _ => self.operand(arg.as_ref(), context)?,
            });
        }
        let given = Given { args, values: &values };
        Ok(match builtin {
            Builtin::Map => self.collect(LoopKind::Map, &given, context)?,
            Builtin::Filter => self.collect(LoopKind::Filter, &given, context)?,
            Builtin::GroupBy => self.collect(LoopKind::GroupBy, &given, context)?,
            Builtin::Fold => {
                let [collection, function, initial] =
                    self.required(&given, ["collection", "fn", "initial"]);
                let result =
                    self.iterate(LoopKind::Fold, collection, function, initial, context)?;
                self.out.may_be_error(result);
                self.out.force(result)
            }
            Builtin::Range => self.on(&given, ["n"], Operation::Range),
            Builtin::Assoc => self.on(&given, ["collection", "index", "value"], Operation::Assoc),
            Builtin::Store => self.on(&given, ["path", "value"], Operation::Store),
            Builtin::Concat => {
                let [collections] = self.required(&given, ["collections"]);
                self.concat(collections)
            }
            Builtin::Arithmetic | Builtin::Compare | Builtin::Logic => {
                self.operator_alias(builtin, &given, context)?
            }
            Builtin::Field => match given.expr("name").and_then(Expr::text_literal) {
                Some(name) => self.on(&given, ["entity"], Operation::Field(name.into())),
                None => self.on(&given, ["entity", "name"], Operation::FieldNamed),
            },
            Builtin::Construct => {
                let [type_name] = self.required(&given, ["entity_type"]);
                let fields = args
                    .iter()
                    .cloned()
                    .zip(values.iter().copied())
                    .filter(|((name, _), _)| *name != "entity_type");
                let (fields, values): (Vec<_>, Vars) = fields.unzip();
                match given.expr("entity_type").and_then(Expr::text_literal) {
                    Some(type_name) => self.construct(type_name, &fields, &values),
                    None => self.construct_named(type_name, &fields, &values),
                }
            }
        })
    }

    fn required<const N: usize>(&mut self, given: &Given<'_>, names: [&str; N]) -> [Var; N] {
        names.map(|name| {
            given.position(name).map_or_else(
                || self.out.raise(&missing_argument(name)),
                |index| given.values[index],
            )
        })
    }

    fn on<const N: usize>(
        &mut self,
        given: &Given<'_>,
        names: [&str; N],
        operation: Operation,
    ) -> Var {
        let values = self.required(given, names);
        self.out.perform(operation, &values)
    }

    /// An operand whose failure becomes its value.
    fn contained_operand(&mut self, expr: &Expr, context: Context) -> Result<Var> {
        let level = context.operand().level;
        self.out.enter(level);
        if let Some(value) = self.atom(expr) {
            self.out.step();
            return Ok(value);
        }
        let function = self.code.expression(self.repository, expr.node.hash, expr.site.clone())?;
        let captures = self.captures(function);
        Ok(self.out.contained(Op::Call { callee: Callee::Known(function), level }, &captures))
    }

    fn collect(&mut self, kind: LoopKind, given: &Given<'_>, context: Context) -> Result<Var> {
        let [collection, function] = self.required(given, ["collection", "fn"]);
        let empty = self.out.constant(Constant::empty_array());
        let collected = self.iterate(kind, collection, function, empty, context)?;
        Ok(match kind {
            LoopKind::GroupBy => self.out.perform(Operation::Group, &[collection, collected]),
            _ => collected,
        })
    }

    fn operator_alias(
        &mut self,
        builtin: Builtin,
        given: &Given<'_>,
        context: Context,
    ) -> Result<Var> {
        let unsigned = ["left", "right"]
            .into_iter()
            .any(|name| given.expr(name).is_some_and(Expr::is_uint_cast));
        let mut choices: Vec<(&str, Operation)> = match builtin {
            Builtin::Arithmetic => Arithmetic::ALL
                .iter()
                .map(|&op| (op.name(), Operation::Arithmetic { op, unsigned }))
                .collect(),
            Builtin::Compare => Comparison::ALL
                .iter()
                .map(|&op| (op.name(), Operation::Compare { op, unsigned }))
                .collect(),
            _ => Logic::ALL.iter().map(|&op| (op.name(), Operation::Logic(op))).collect(),
        };
        if let Some(literal) = given.expr("op").and_then(Expr::text_literal) {
            choices.retain(|&(name, _)| name == literal);
        }
        let [op] = self.required(given, ["op"]);
        let result = self.with_destination(
            Context { destination: None, ..context },
            |resolver, destination| {
                let facts = resolver.out.facts();
                for (name, operation) in choices {
                    let name = resolver.out.constant(Constant::Text(name.into()));
                    let is_this = resolver.out.perform(
                        Operation::Compare { op: Comparison::Eq, unsigned: false },
                        &[op, name],
                    );
                    let [this, other] = resolver.out.branch(is_this);
                    resolver.out.resume(this, &facts);
                    let value = match operation {
                        Operation::Logic(Logic::Not) => resolver.on(given, ["left"], operation),
                        _ => resolver.on(given, ["left", "right"], operation),
                    };
                    resolver.deliver(Some(value), destination);
                    resolver.out.resume(other, &facts);
                }
                let never = resolver.malformed("the operator is unknown");
                resolver.deliver(Some(never), destination);
                Ok(())
            },
        )?;
        Ok(result.expect("the context has no destination"))
    }
}

/// A builtin's arguments, evaluated.
struct Given<'a> {
    args: &'a [Argument<'a>],
    values: &'a [Var],
}

impl Given<'_> {
    fn position(&self, name: &str) -> Option<usize> {
        self.args.iter().position(|&(candidate, _)| candidate == name)
    }

    fn expr(&self, name: &str) -> Option<&Expr> {
        self.args[self.position(name)?].1.as_ref()
    }
}
