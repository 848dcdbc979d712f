//! `let`, `lambda` and `apply`.
//!
//! Arguments bind by name, and the callee's parameters decide which of them run and in what order.
//! For a closure made in the same function that is settled here. For any other, the arguments are
//! expanded for the usual case, parameters in key order, and an adapter function serves the rest.

use std::sync::Arc;

use ribo_ir::{Hash, Node};

use super::emitter::Facts;
use super::{Argument, Context, Destination, Expr, Resolver};
use crate::code::function::closure_class;
use crate::code::{Callee, Definition, FuncId, Op};
use crate::fault::{Fault, Result, Site, codes, quoted};
use crate::operation::{Names, Operation};
use crate::ssa::{Block, Var, Vars};

/// A join point: a lambda bound by `let`. Applied in a tail position of that `let`, it becomes a
/// block and a jump.
pub(super) struct JoinPoint {
    destination: Destination,
    facts: Facts,
    block: Option<(Block, Vars)>,
}

impl Resolver<'_> {
    pub(super) fn let_in(
        &mut self,
        bindings: &[Argument<'_>],
        body: Option<Expr>,
        context: Context,
    ) -> Result<Option<Var>> {
        if context.destination.is_none()
            && bindings.iter().any(|(_, value)| lambda_params(value).is_some())
        {
            return self.with_destination(context, |resolver, destination| {
                resolver
                    .let_in(bindings, body, Context { destination: Some(destination), ..context })
                    .map(drop)
            });
        }
        let mut values = Vars::new();
        for (name, expr) in bindings {
            let value = self.operand(expr.as_ref(), context)?;
            if let (Some(_), Some(destination)) = (lambda_params(expr), context.destination) {
                self.joins
                    .insert(value, JoinPoint { destination, facts: self.out.facts(), block: None });
            }
            self.scope.bind(name, value);
            values.push(value);
        }
        let result = match (context.destination, &body) {
            (Some(destination), _) => {
                self.tail(body.as_ref(), context.level, destination).map(|()| None)?
            }
            (None, Some(body)) => self.evaluate(body, context)?,
            (None, None) => Some(self.malformed("the `let` has no body")),
        };
        for ((name, expr), value) in bindings.iter().zip(values).rev() {
            self.scope.unbind(name);
            if let (Some(lambda), Some(params)) = (expr, lambda_params(expr))
                && let Some(JoinPoint { destination, facts, block: Some((block, inputs)) }) =
                    self.joins.remove(&value)
            {
                self.out.resume(block, &facts);
                params.iter().zip(inputs).for_each(|(name, input)| self.scope.bind(name, input));
                let body = self.operands(lambda)?.0.next();
                self.tail(body.as_ref(), context.level, destination)?;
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
        context: Context,
    ) -> Result<Option<Var>> {
        let closure = self.operand(function.as_ref(), context)?;
        let Some((function, _)) = self.closures.get(&closure) else {
            return self.apply_unknown(apply, closure, args, context);
        };
        let params = self.code.function(*function).params.clone();
        let values = self.arguments_for(&params, args, context)?;
        if let Some(join) = self
            .joins
            .get_mut(&closure)
            .filter(|join| context.destination == Some(join.destination))
        {
            let (block, _) = *join.block.get_or_insert_with(|| {
                let (block, []) = self.out.block_with_params();
                (block, values.iter().map(|_| self.out.add_param(block)).collect())
            });
            self.out.exit(Op::Jump, &values, &[block]);
            return Ok(None);
        }
        let (callee, args) = self.callee(closure, &values);
        Ok(self.call(callee, &args, context))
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
        let values = self.arguments_for(params, &operands.named(args), Context::RETURN)?;
        self.call(Callee::Closure, &[&[closure], &values[..]].concat(), Context::RETURN);
        Ok(())
    }

    /// The body of a [`Definition::Entry`] that has arguments.
    pub(super) fn apply_by_position(&mut self, function: &Expr, args: &[Var]) -> Result<()> {
        let closure = self
            .expand(function, Context { level: 0, destination: None })?
            .expect("the context has no destination");
        self.require_arity(closure, args.len());
        let (callee, args) = self.callee(closure, args);
        self.call(callee, &args, Context::RETURN);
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

    pub(super) fn call(&mut self, callee: Callee, args: &[Var], context: Context) -> Option<Var> {
        if context.destination == Some(Destination::Return) && !matches!(callee, Callee::Once(_)) {
            self.out.exit(Op::TailCall(callee), args, &[]);
            return None;
        }
        Some(self.out.value(Op::Call { callee, level: context.level }, args))
    }

    fn apply_unknown(
        &mut self,
        apply: &Expr,
        closure: Var,
        args: &[Argument<'_>],
        context: Context,
    ) -> Result<Option<Var>> {
        let names = args.iter().map(|&(name, _)| name.into()).collect();
        let accepts = self.out.perform(Operation::Accepts(names), &[closure]);
        self.branch(accepts, context, |resolver, accepts, destination| {
            let args = if accepts {
                [&[closure], &resolver.arguments(args, context)?[..]].concat()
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
                Context { destination: Some(destination), ..context },
            );
            resolver.deliver(value, destination);
            Ok(())
        })
    }

    fn arguments_for(
        &mut self,
        params: &Names,
        args: &[Argument<'_>],
        context: Context,
    ) -> Result<Vars> {
        let argument = |param: &Arc<str>| match args
            .binary_search_by(|(name, _)| ribo_ir::key_order(name, param))
        {
            Ok(index) => self.operand(args[index].1.as_ref(), context),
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
