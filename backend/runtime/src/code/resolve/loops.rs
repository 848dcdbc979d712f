//! The loops of `map`, `filter`, `group-by` and `fold`. These are the only loops within a body.
//!
//! The interpreter changes tier only at calls, so a long loop must be made of them. Each loop
//! therefore has two forms: blocks in its own function, and a function that calls itself for each
//! iteration. The choice between them costs no step, and native code always takes the first.
//!
//! ```text
//! if is_long_loop(len) { state = call loop(collection, len, 0, initial, captures…) }
//! else { for index in 0..len { state = step(state, collection[index]) } }
//! ```
//!
//! The second form takes only what the loop uses. So the rest of the caller's values stay where
//! they are, and a change of tier can make none of them shared.

use std::sync::Arc;

use ribo_ir::{Arithmetic, Comparison};

use super::{Context, Resolver};
use crate::code::free_names::FreeNames;
use crate::code::function::closure_class;
use crate::code::{Callee, Constant, Definition, FuncId, Op};
use crate::fault::Result;
use crate::operation::Operation;
use crate::ssa::{Block, Var};
use crate::value::{Class, LoopKind};

/// What stays the same between iterations.
struct Loop<'a> {
    kind: LoopKind,
    collection: Var,
    len: Var,
    callback: Callee,
    /// What a call of the callback takes before its arguments.
    captures: &'a [Var],
    level: u32,
}

impl Resolver<'_> {
    /// Applies `function` to each element, and gives the last state.
    pub(super) fn iterate(
        &mut self,
        kind: LoopKind,
        collection: Var,
        function: Var,
        initial: Var,
        context: Context,
    ) -> Result<Var> {
        let arity = if kind == LoopKind::Fold { 2 } else { 1 };
        let len = self.out.perform(Operation::Length, &[collection]);
        self.require_arity(function, arity);
        let (callback, captures) = self.callee_taking(function, arity);
        let level = context.operand().level;
        let own = Loop { kind, collection, len, callback, captures: &captures, level };
        let zero = self.out.constant(Constant::int(0));
        let is_long = self.out.value(Op::IsLongLoop, &[len]);
        let ([long, short], facts) = (self.out.branch(is_long), self.out.facts());
        let (after, [result]) = self.out.block_with_params();

        self.out.resume(long, &facts);
        let callee = Callee::Loop(self.declare_loop(&own)?);
        let last = self.out.value(Op::Call { callee, level }, &own.arguments(zero, initial));
        self.out.exit(Op::Jump, &[last], &[after]);

        self.out.resume(short, &facts);
        let (header, [index, state]) = self.out.block_with_params();
        self.out.exit(Op::Jump, &[zero, initial], &[header]);
        self.out.resume(header, &facts);
        let (next, done) = self.iteration(&own, index, state);
        self.out.exit(Op::Jump, &next, &[header]);
        self.out.resume(done, &facts);
        self.out.exit(Op::Jump, &[state], &[after]);
        self.out.resume(after, &facts);
        Ok(result)
    }

    /// The body of the [`Definition::Loop`] that is the function `id`.
    pub(super) fn loop_function(
        &mut self,
        id: FuncId,
        kind: LoopKind,
        callback: Option<&Arc<Class>>,
        params: &[Var],
    ) -> Result<()> {
        let &[collection, len, index, state, ref captures @ ..] = params else {
            unreachable!("a loop is declared with these parameters")
        };
        let callback = match callback {
            Some(class) => Callee::Known(self.code.function_of(self.repository, class.intern()?)?),
            None => Callee::Closure,
        };
        let (own, facts) =
            (Loop { kind, collection, len, callback, captures, level: 0 }, self.out.facts());
        let ([next_index, next_state], done) = self.iteration(&own, index, state);
        self.out.exit(Op::TailCall(Callee::Known(id)), &own.arguments(next_index, next_state), &[]);
        self.out.resume(done, &facts);
        self.out.exit(Op::Return, &[state], &[]);
        Ok(())
    }

    fn declare_loop(&mut self, own: &Loop<'_>) -> Result<FuncId> {
        let callback = match own.callback {
            Callee::Known(function) => Some(self.code.function(function).class.clone()),
            _ => None,
        };
        let definition =
            Definition::Loop { kind: own.kind, callback, site: self.out.site().clone() };
        // With its caller's origin, a profile counts it as a part of its caller.
        let class = closure_class(definition, self.origin.clone(), &FreeNames::none());
        self.code.function_of(self.repository, class.intern()?)
    }

    /// Writes the loop's test and one iteration. Gives the next index and state, and the unwritten
    /// block in which the loop has ended.
    fn iteration(&mut self, own: &Loop<'_>, index: Var, state: Var) -> ([Var; 2], Block) {
        let less = Operation::Compare { op: Comparison::Lt, unsigned: false };
        let has_more = self.out.perform(less, &[index, own.len]);
        let ([body, done], facts) = (self.out.branch(has_more), self.out.facts());
        self.out.resume(body, &facts);
        let element = self.out.perform(Operation::Element, &[own.collection, index]);
        let next_state = self.next_state(own, state, element);
        let one = self.out.constant(Constant::int(1));
        let add = Operation::Arithmetic { op: Arithmetic::Add, unsigned: false };
        ([self.out.perform(add, &[index, one]), next_state], done)
    }

    fn next_state(&mut self, own: &Loop<'_>, state: Var, element: Var) -> Var {
        let call = Op::Call { callee: own.callback, level: own.level };
        let args = |values: &[Var]| [own.captures, values].concat();
        let collected = match own.kind {
            LoopKind::Fold => return self.out.contained(call, &args(&[state, element])),
            LoopKind::Map => self.out.contained(call, &args(&[element])),
            LoopKind::Filter | LoopKind::GroupBy => self.out.value(call, &args(&[element])),
        };
        if own.kind != LoopKind::Filter {
            return self.out.perform(Operation::Collect, &[state, collected, own.len]);
        }
        let ([keep, skip], facts) = (self.out.branch(collected), self.out.facts());
        let (next, [kept]) = self.out.block_with_params();
        self.out.resume(keep, &facts);
        let longer = self.out.perform(Operation::Collect, &[state, element, own.len]);
        self.out.exit(Op::Jump, &[longer], &[next]);
        self.out.resume(skip, &facts);
        self.out.exit(Op::Jump, &[state], &[next]);
        self.out.resume(next, &facts);
        kept
    }
}

impl Loop<'_> {
    /// Those of a [`Definition::Loop`], for the iteration at `index`.
    fn arguments(&self, index: Var, state: Var) -> Vec<Var> {
        [&[self.collection, self.len, index, state], self.captures].concat()
    }
}
