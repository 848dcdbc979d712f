//! `let`, `lambda` and `apply`.
//!
//! Arguments bind by name, and the callee's parameters decide which of them run and in what order.
//! For a closure made in the same function that is settled here. For any other, the arguments are
//! expanded for the usual case, parameters in key order, and an adapter function serves the rest.

use std::sync::Arc;

use ribo_ir::{Hash, Node};

use super::emitter::Known;
use super::{Argument, Destination, Expr, Place, Resolver};
use crate::code::function::closure_class;
use crate::code::{Callee, Definition, FuncId, Op};
use crate::fault::{Fault, Result, Site, codes, quoted};
use crate::operation::{Names, Operation};
use crate::ssa::{Block, Var, Vars};

/// A lambda bound by `let`. Applied in a tail position of that `let`, it is a block and a jump.
pub(super) struct Join {
    destination: Destination,
    known: Known,
    block: Option<(Block, Vars)>,
}

impl Resolver<'_> {
    pub(super) fn let_in(
        &mut self,
        bindings: &[Argument<'_>],
        body: Option<Expr>,
        place: Place,
    ) -> Result<Option<Var>> {
        if place.destination.is_none()
            && bindings.iter().any(|(_, value)| lambda_params(value).is_some())
        {
            return self.with_destination(place, |resolver, destination| {
                resolver
                    .let_in(bindings, body, Place { destination: Some(destination), ..place })
                    .map(drop)
            });
        }
        let mut values = Vars::new();
        for (name, expr) in bindings {
            let value = self.operand(expr.as_ref(), place)?;
            if let (Some(_), Some(destination)) = (lambda_params(expr), place.destination) {
                self.joins
                    .insert(value, Join { destination, known: self.out.known(), block: None });
            }
            self.scope.bind(name, value);
            values.push(value);
        }
        let result = match (place.destination, &body) {
            (Some(destination), _) => {
                self.tail(body.as_ref(), place.level, destination).map(|()| None)?
            }
            (None, Some(body)) => self.evaluate(body, place)?,
            (None, None) => Some(self.malformed("the `let` has no body")),
        };
        for ((name, expr), value) in bindings.iter().zip(values).rev() {
            self.scope.unbind(name);
            if let (Some(lambda), Some(params)) = (expr, lambda_params(expr))
                && let Some(Join { destination, known, block: Some((block, inputs)) }) =
                    self.joins.remove(&value)
            {
                self.out.resume(block, &known);
                params.iter().zip(inputs).for_each(|(name, input)| self.scope.bind(name, input));
                let body = self.operands(lambda)?.0.next();
                self.tail(body.as_ref(), place.level, destination)?;
                params.iter().for_each(|name| self.scope.unbind(name));
            }
        }
        Ok(result)
    }

    pub(super) fn closure(&mut self, params: &[String], body: Hash, site: &Site) -> Result<Var> {
        let origin =
            Site { path: site.path.clone(), occurrence: site.occurrence.saturating_add(1) };
        let params = params.iter().map(|name| Arc::from(name.as_str())).collect();
        let function = self.code.lambda(self.repository, params, body, origin)?;
        Ok(self.closure_of(function))
    }

    pub(super) fn closure_of(&mut self, function: FuncId) -> Var {
        let captures = self.captures(function);
        let closure = self.out.record(self.code.function(function).class.clone(), &captures);
        self.closures.insert(closure, (function, captures));
        closure
    }

    pub(super) fn apply(
        &mut self,
        apply: &Expr,
        function: Option<Expr>,
        args: &[Argument<'_>],
        place: Place,
    ) -> Result<Option<Var>> {
        let closure = self.operand(function.as_ref(), place)?;
        let Some((function, _)) = self.closures.get(&closure) else {
            return self.apply_unknown(apply, closure, args, place);
        };
        let params = self.code.function(*function).params.clone();
        let values = self.arguments_for(&params, args, place)?;
        if let Some(join) =
            self.joins.get_mut(&closure).filter(|join| place.destination == Some(join.destination))
        {
            let (block, _) = *join.block.get_or_insert_with(|| {
                let (block, []) = self.out.block_with_params();
                (block, values.iter().map(|_| self.out.add_param(block)).collect())
            });
            self.out.exit(Op::Jump, &values, &[block]);
            return Ok(None);
        }
        let (callee, args) = self.callee(closure, &values);
        Ok(self.call(callee, &args, place))
    }

    /// The body of a [`Definition::Adapter`].
    pub(super) fn adapter(&mut self, apply: &Expr, closure: Var, params: &Names) -> Result<()> {
        let Some(Node::Apply { function, args }) = apply.node() else {
            unreachable!("adapters are made for `apply` nodes")
        };
        let mut operands = self.operands(apply)?;
        operands.next(*function);
        // The caller has evaluated the function, one level down.
        self.out.enter(1);
        let values = self.arguments_for(params, &operands.named(args), Place::RETURN)?;
        self.call(Callee::Closure, &[&[closure], &values[..]].concat(), Place::RETURN);
        Ok(())
    }

    /// The body of a [`Definition::Entry`] that has arguments.
    pub(super) fn apply_by_position(&mut self, function: &Expr, args: &[Var]) -> Result<()> {
        let closure = self
            .expand(function, Place { level: 0, destination: None })?
            .expect("the place has no destination");
        self.require_arity(closure, args.len());
        let (callee, args) = self.callee(closure, args);
        self.call(callee, &args, Place::RETURN);
        Ok(())
    }

    pub(super) fn require_arity(&mut self, closure: Var, arity: usize) {
        if self
            .closures
            .get(&closure)
            .is_none_or(|(function, _)| self.code.function(*function).params.len() != arity)
        {
            self.out.effect(Op::Do(Operation::RequireArity(arity as u32)), &[closure]);
        }
    }

    /// How to call `closure` with values by position.
    pub(super) fn callee(&self, closure: Var, values: &[Var]) -> (Callee, Vec<Var>) {
        let (callee, captures) = self.callee_taking(closure, values.len());
        (callee, [&captures, values].concat())
    }

    /// How to call `closure` with so many values, and what to pass before them.
    pub(super) fn callee_taking(&self, closure: Var, arity: usize) -> (Callee, Vars) {
        match self.closures.get(&closure) {
            Some((function, captures)) if self.code.function(*function).params.len() == arity => {
                (Callee::Known(*function), captures.clone())
            }
            _ => (Callee::Closure, Vars::from_slice(&[closure])),
        }
    }

    pub(super) fn call(&mut self, callee: Callee, args: &[Var], place: Place) -> Option<Var> {
        if place.destination == Some(Destination::Return) && !matches!(callee, Callee::Once(_)) {
            self.out.exit(Op::TailCall(callee), args, &[]);
            return None;
        }
        Some(self.out.value(Op::Call { callee, level: place.level }, args))
    }

    fn apply_unknown(
        &mut self,
        apply: &Expr,
        closure: Var,
        args: &[Argument<'_>],
        place: Place,
    ) -> Result<Option<Var>> {
        let names = args.iter().map(|&(name, _)| name.into()).collect();
        let accepts = self.out.perform(Operation::Accepts(names), &[closure]);
        self.branch(accepts, place, |resolver, accepts, destination| {
            let args = if accepts {
                [&[closure], &resolver.arguments(args, place)?[..]].concat()
            } else {
                let captures = resolver.code.free_names(resolver.repository, apply.node.hash)?;
                let definition =
                    Definition::Adapter { apply: apply.node.hash, params: Names::default() };
                let template = closure_class(definition, apply.site.clone(), &captures);
                let captures = resolver.captures_for(&template);
                vec![
                    resolver.out.perform(
                        Operation::Adapt(template.into()),
                        &[&[closure], &captures[..]].concat(),
                    ),
                    closure,
                ]
            };
            let value = resolver.call(
                Callee::Closure,
                &args,
                Place { destination: Some(destination), ..place },
            );
            resolver.deliver(value, destination);
            Ok(())
        })
    }

    fn arguments_for(
        &mut self,
        params: &Names,
        args: &[Argument<'_>],
        place: Place,
    ) -> Result<Vars> {
        let argument = |param: &Arc<str>| match args
            .binary_search_by(|(name, _)| ribo_ir::key_order(name, param))
        {
            Ok(index) => self.operand(args[index].1.as_ref(), place),
            Err(_) => Ok(self.out.raise(&missing_argument(param))),
        };
        params.iter().map(argument).collect()
    }
}

pub(super) fn missing_argument(name: &str) -> Fault {
    Fault::new(codes::MISSING_ARGUMENT, format!("the argument {} is missing", quoted(name)))
}

fn lambda_params(expr: &Option<Expr>) -> Option<&[String]> {
    if let Some(Node::Lambda { params, .. }) = expr.as_ref()?.node() { Some(params) } else { None }
}
