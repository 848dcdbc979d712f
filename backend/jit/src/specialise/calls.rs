//! Calls and returns. A closure whose classes are known is called directly; any other through an
//! entry that is found, and if need be compiled, at run time.

use std::sync::Arc;

use ribo_runtime::code::{Callee, FuncId, Function as Source};
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};
use ribo_runtime::value::Kind;

use super::Call;
use super::flow::vars;
use super::walker::{Flow, Stop, Typed, Walker};
use crate::mir::{Function, FunctionId, IntOp, Op, Ty};
use crate::shape::{Shape, Variant};

/// A closure of at most so many classes is called by a test for each.
const MAX_CALLED_CLASSES: usize = 32;

/// A tail call, which stays one if the callee's result has the type of this function's.
pub(super) struct TailCall {
    block: Block,
    site: SiteId,
    /// `None` for a call through an entry.
    callee: Option<FunctionId>,
    args: Vec<Var>,
    result: Shape,
}

impl Walker<'_, '_, '_> {
    /// `level` is `None` for a tail call.
    pub(super) fn call(&mut self, callee: Callee, args: &[Typed], level: Option<u32>) -> Flow {
        match callee {
            Callee::Known(function) | Callee::Loop(function) => {
                self.call_known(function, args, level)
            }
            Callee::Once(function) => self.constant_value(function, level),
            Callee::Closure if self.has_classes(args[0].shape, MAX_CALLED_CLASSES) => {
                // The resolved form has tested that it is a closure, and one that takes these.
                let shape = self.shapes().restrict(args[0].shape, Kind::Closure.into());
                let closure = self.narrow(args[0], shape);
                self.by_class(closure, |walker, closure, variant| {
                    let (function, source) = walker.function_of(variant)?;
                    if source.params.len() + 1 != args.len() || source.defect.is_some() {
                        return Err(walker.unreachable());
                    }
                    let captures = (0..variant.fields.len())
                        .map(|slot| walker.load_field(closure, variant, slot));
                    let args: Vec<_> = captures.chain(args[1..].iter().copied()).collect();
                    walker.call_known(function, &args, level)
                })
            }
            Callee::Closure => {
                let prepare = Op::Prepare {
                    kinds: self.kinds_of(args),
                    is_caught: self.out.is_caught || self.catch.is_some(),
                };
                let entry = self.write().value(prepare, &vars(args), Ty::Int);
                let args: Vec<_> = [entry].into_iter().chain(self.depth_at(level)).collect();
                match level {
                    Some(_) => self.fallible(Op::CallEntry, &args, Shape::ANY, true),
                    None => self.leave_by(None, args, Shape::ANY, true),
                }
            }
        }
    }

    pub(super) fn tail_call(&mut self, function: FuncId, args: &[Typed]) -> Flow {
        self.call_known(function, args, None)
    }

    pub(super) fn inspect_closure(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let result = match operation {
            Operation::Accepts(_) => Shape::of(Kind::Bool),
            Operation::Adapt(_) => Shape::ANY,
            _ => Shape::of(Kind::Null),
        };
        let variants = self.specialiser.shapes[args[0].shape].variants.clone();
        let mut sources = Vec::new();
        for variant in variants.iter().filter(|variant| variant.kind == Kind::Closure) {
            sources.push((variant.class, self.function_of(variant)?.1));
        }
        if !self.has_classes(args[0].shape, MAX_CALLED_CLASSES)
            || sources.iter().any(|(_, source)| source.defect.is_some())
        {
            return self.runtime(operation, args, result);
        }
        let params = |variant: &Variant| {
            &sources
                .iter()
                .find(|(class, _)| *class == variant.class)
                .expect("each closure was looked up")
                .1
                .params
        };
        self.requiring(operation, args, &[Kind::Closure.into()], |walker, args| match operation {
            Operation::Accepts(names) => Ok(Typed::of(
                Kind::Bool,
                walker.has_class(args[0], |variant| params(variant) == names),
            )),
            Operation::Adapt(template) => walker.by_class(args[0], |walker, _, variant| {
                walker.construct(
                    &Arc::new(Operation::adapter_class(template, params(variant))),
                    &args[1..],
                )
            }),
            &Operation::RequireArity(count) => {
                let fits =
                    walker.has_class(args[0], |variant| params(variant).len() == count as usize);
                walker.if_else(
                    fits,
                    |walker| Ok(walker.null()),
                    |walker| walker.runtime(operation, args, Shape::NEVER),
                )
            }
            _ => unreachable!("the walker sends only these here"),
        })
    }

    /// Writes the returns and tail calls, now that the function's result is known.
    pub(super) fn finish(mut self) -> Function {
        let results = self
            .returns
            .iter()
            .map(|(_, value)| value.shape)
            .chain(self.tail_calls.iter().map(|call| call.result));
        let joined = self.specialiser.shapes.join_all(results);
        let known = &mut self.specialiser.instances[self.id].result;
        known.grow(self.specialiser.shapes, joined);
        let result = known.shape;
        self.out.results = vec![self.ty(result)];
        for TailCall { block, site, callee, args, result: found } in
            std::mem::take(&mut self.tail_calls)
        {
            (self.block, self.site) = (block, site);
            match callee {
                Some(callee) if self.ty(found) != self.ty(result) => {
                    let value = self.fallible(
                        Op::Call(callee),
                        &args,
                        found,
                        self.specialiser.instances[callee].may_fail,
                    );
                    self.returns.extend(value.ok().map(|value| (self.block, value)));
                }
                _ => self.write().exit(callee.map_or(Op::TailCallEntry, Op::TailCall), &args, &[]),
            }
        }
        self.site = SiteId::default();
        for (block, value) in std::mem::take(&mut self.returns) {
            self.block = block;
            let value = self.coerce(value, result);
            self.write().exit(Op::Return, &[value], &[]);
        }
        self.specialiser.instances[self.id].cost = self.straight_line_cost();
        self.out
    }

    pub(super) fn call_known(
        &mut self,
        function: FuncId,
        args: &[Typed],
        level: Option<u32>,
    ) -> Flow {
        let callee = self.callee(function, args)?;
        let instance = &self.specialiser.instances[callee];
        let (params, result, may_fail) =
            (instance.call.args.clone(), instance.result.shape, instance.may_fail);
        let mut passed = Vec::from_iter(self.depth_at(level));
        passed.extend(args.iter().zip(params).map(|(&arg, param)| self.coerce(arg, param)));
        match level {
            Some(_) => self.fallible(Op::Call(callee), &passed, result, may_fail),
            None => self.leave_by(Some(callee), passed, result, may_fail),
        }
    }

    pub(super) fn callee(&mut self, function: FuncId, args: &[Typed]) -> Flow<FunctionId> {
        let call = Call {
            function,
            args: args.iter().map(|arg| arg.shape).collect(),
            is_caught: self.out.is_caught || self.catch.is_some(),
        };
        Ok(self.specialiser.instance(call, self.id)?)
    }

    fn leave_by(
        &mut self,
        callee: Option<FunctionId>,
        args: Vec<Var>,
        result: Shape,
        may_fail: bool,
    ) -> Flow {
        self.specialiser.instances[self.id].may_fail |= may_fail && self.out.is_caught;
        // A tail call leaves no frame for the trace of a failure to show.
        let is_traced = self.specialiser.tables.traces_tail_calls;
        let site = if is_traced { self.site } else { SiteId::default() };
        self.tail_calls.push(TailCall { block: self.block, site, callee, args, result });
        Err(Stop::Diverged)
    }

    fn straight_line_cost(&self) -> Option<usize> {
        let cfg = Cfg::new(&self.out.body);
        let cost = |op: &Op| match op {
            Op::Call(callee) | Op::TailCall(callee) => {
                self.specialiser.instances[*callee].cost.filter(|_| *callee > self.id)
            }
            _ if op.is_free() => Some(0),
            Op::Int(_) | Op::Guard(_) | Op::Return => Some(1),
            _ => op.is_arithmetic().then_some(1),
        };
        self.out
            .body
            .insts(&cfg)
            .try_fold(0, |total: usize, (_, inst)| total.checked_add(cost(&inst.op)?))
    }

    fn depth_at(&mut self, level: Option<u32>) -> Option<Var> {
        let depth = self.depth?;
        Some(self.write().int_with(IntOp::Add, depth, -i64::from(level.unwrap_or(0))))
    }

    fn function_of(&mut self, closure: &Variant) -> Flow<(FuncId, std::rc::Rc<Source>)> {
        let evaluation = &mut *self.specialiser.evaluation;
        let function = evaluation.code.function_of(evaluation.repository, closure.class)?;
        Ok((function, evaluation.code.function(function).clone()))
    }
}
