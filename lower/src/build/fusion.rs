//! Loop fusion: a chain of `map` and `filter`, with the `fold`, `sum`, `count` or search that may end
//! it, becomes one loop without arrays in between.
//!
//! ```text
//! a.filter(p).map(f).sum()   =>   for x in a { if p(x) { total += f(x) } }
//! ```
//!
//! Fusing interleaves the calls of the stages. That cannot be observed as long as at most one of them
//! can fail, diverge or have effects, so a chain is cut into separate loops before each second such
//! stage. Stages that can only overflow count as one: in either order the chain fails, with the same
//! code. A search skips the calls for later elements, so it is never fused with such a stage before it.

use ribo_ir::{Data, Numeric, Span};

use super::flow::Join;
use super::locals::Slot;
use super::sequence::Sequence;
use super::{Builder, Flow};
use crate::analysis::Effect;
use crate::graph::{Op, Value};
use crate::syntax::{Closure, Kind, Search, Stage};
use crate::{Binary, Expr, Variant};

#[derive(Clone, Copy)]
struct Link<'m> {
    stage: &'m Stage,
    span: Option<Span>,
}

/// A stage whose operands have been evaluated.
struct PreparedStage<'m> {
    link: Link<'m>,
    function: Option<Callable<'m>>,
    initial: Option<Value>,
}

#[derive(Clone, Copy)]
enum Callable<'m> {
    Literal(&'m Closure),
    Value(Value),
}

/// The input of a pass.
#[derive(Clone, Copy)]
enum Input<'m> {
    Source(&'m Expr),
    Previous(Value),
}

impl<'m> Builder<'_, 'm> {
    pub(super) fn pipeline(&mut self, last: &'m Expr) -> Flow<Value> {
        let (mut links, mut source, mut span) = (Vec::new(), last, None);
        while let Kind::Stage(input, stage) = &*source.kind
            && (links.is_empty() || matches!(stage, Stage::Map(_) | Stage::Filter(_)))
        {
            span = source.span.or(span);
            links.push(Link { stage, span });
            source = input;
        }
        links.reverse();

        let (mut input, mut rest) = (Input::Source(source), &links[..]);
        loop {
            let (length, effect) = self.next_pass(rest);
            let (pass, later) = rest.split_at(length);
            let result = self.pass(input, pass, effect)?;
            if later.is_empty() {
                return Ok(result);
            }
            (input, rest) = (Input::Previous(result), later);
        }
    }

    /// How many of the links can share a pass, and the risk of their calls.
    fn next_pass(&mut self, links: &[Link]) -> (usize, Effect) {
        let mut effect = Effect::None;
        for (index, link) in links.iter().enumerate() {
            let (initial, function) = link.stage.operands();
            let own = self.analyses.stage_effect(link.stage);
            // In a shared pass, a stage's operands run before the calls of the stages before it.
            let mut operands = initial.into_iter().chain(function);
            let skips_calls = matches!(link.stage, Stage::Search(..));
            let shows_order = own > Effect::Total && effect.max(own) > Effect::Overflows;
            if index > 0
                && (effect > Effect::Total && (shows_order || skips_calls)
                    || operands.any(|operand| self.analyses.effect(operand) > Effect::Total))
            {
                return (index, effect);
            }
            effect = effect.max(own);
        }
        (links.len(), effect)
    }

    fn pass(&mut self, input: Input<'m>, links: &[Link<'m>], effect: Effect) -> Flow<Value> {
        // The builtin sizes its result at once, but would contain a failure.
        let is_builtin =
            effect == Effect::None && links.iter().all(|link| matches!(link.stage, Stage::Map(_)));
        let sequence = match input {
            Input::Previous(array) => Sequence::Array(array),
            Input::Source(array) => self.sequence(array)?,
        };
        let stages = links.iter().map(|&link| self.prepare(link)).collect::<Flow<Vec<_>>>()?;
        if let (true, &Sequence::Array(array)) = (is_builtin, &sequence) {
            let routine = self.routine(1, |builder, args| {
                stages.iter().try_fold(args[0], |element, stage| builder.invoke(stage, &[element]))
            })?;
            return Ok(self.emit(Op::Map(routine), &[array]));
        }

        let last = stages.last().expect("a pass has a stage");
        if let Stage::Search(search, _) = *last.link.stage {
            return self.search(search, &sequence, &stages);
        }
        let initial = last.initial.unwrap_or_else(|| {
            self.graph.literal(match last.link.stage {
                Stage::Sum(Binary::Add(Numeric::Float) | Binary::Checked(_, Numeric::Float)) => {
                    Data::Float(0.0)
                }
                Stage::Sum(_) | Stage::Count(_) => Data::Int(0),
                _ => Data::Array(Vec::new()),
            })
        });
        let result = self.variable("result", initial);
        self.count_through(&sequence, "i", vec![result], |builder, element, _, next| {
            builder.iteration(&stages, element, result, next)
        })?;
        Ok(self.read(result))
    }

    fn search(
        &mut self,
        search: Search,
        sequence: &Sequence,
        stages: &[PreparedStage<'m>],
    ) -> Flow<Value> {
        let (last, earlier) = stages.split_last().expect("a pass has a stage");
        let outcome = |builder: &mut Self, decider: Option<Value>| match (search, decider) {
            (Search::Any, _) => builder.graph.literal(Data::Bool(decider.is_some())),
            (Search::All, _) => builder.graph.literal(Data::Bool(decider.is_none())),
            (Search::Find, Some(found)) => builder.emit(Op::Variant(Variant::some()), &[found]),
            (Search::Find, None) => builder.emit(Op::Variant(Variant::none()), &[]),
        };
        self.scope(|builder, done| {
            builder.count_through(sequence, "i", Vec::new(), |builder, element, _, next| {
                let element = builder.through(earlier, element, next)?;
                let holds = builder.invoke(last, &[element])?;
                builder.when(holds, search != Search::All, |builder| {
                    let result = outcome(builder, Some(element));
                    builder.jump(done, result)
                })
            })?;
            Ok(outcome(builder, None))
        })
    }

    /// Takes one element through the stages, and into `result`.
    fn iteration(
        &mut self,
        stages: &[PreparedStage<'m>],
        element: Value,
        result: Slot,
        next: Join,
    ) -> Flow<()> {
        let so_far = self.read(result);
        let element = self.through(stages, element, next)?;
        let last = stages.last().expect("a pass has a stage");
        let new = match last.link.stage {
            Stage::Fold { .. } => self.invoke(last, &[so_far, element])?,
            Stage::Sum(add) => self.binary(*add, so_far, element),
            Stage::Count(_) => {
                let one = self.int(1);
                self.binary(Binary::Add(Numeric::Int), so_far, one)
            }
            _ => self.emit(Op::Push, &[so_far, element]),
        };
        self.write(result, new);
        Ok(())
    }

    /// What the maps make of an element. One that a test rejects goes to `next`.
    fn through(
        &mut self,
        stages: &[PreparedStage<'m>],
        mut element: Value,
        next: Join,
    ) -> Flow<Value> {
        for stage in stages {
            match stage.link.stage {
                Stage::Map(_) => element = self.invoke(stage, &[element])?,
                Stage::Filter(_) | Stage::Count(_) => {
                    let keeps = self.invoke(stage, &[element])?;
                    self.require(keeps, next)?;
                }
                Stage::Fold { .. } | Stage::Sum(_) | Stage::Search(..) => {}
            }
        }
        Ok(element)
    }

    fn prepare(&mut self, link: Link<'m>) -> Flow<PreparedStage<'m>> {
        let (initial, function) = link.stage.operands();
        self.at(link.span, |builder| {
            let initial = initial.map(|initial| builder.value(initial)).transpose()?;
            let function = function.map(|function| match &*function.kind {
                Kind::Closure(closure) => Ok(Callable::Literal(closure)),
                _ => builder.value(function).map(Callable::Value),
            });
            Ok(PreparedStage { link, initial, function: function.transpose()? })
        })
    }

    fn invoke(&mut self, stage: &PreparedStage<'m>, args: &[Value]) -> Flow<Value> {
        self.at(stage.link.span, |builder| match stage.function {
            Some(Callable::Literal(closure)) => {
                builder.expand(&closure.params, &closure.body, args)
            }
            Some(Callable::Value(function)) => builder.call(function, args),
            None => unreachable!("only a sum has no function"),
        })
    }
}
