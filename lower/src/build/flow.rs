//! Structured control flow: the branches, joins and loops from which every construct is made, with SSA
//! renaming across them.
//!
//! Each open construct has a frame, an undo log of the outer variables written since it began and of the
//! values that they had then. So a join costs time only for the variables that changed.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;
use ribo_ir::{Data, Logic};

use super::locals::Slot;
use super::{Builder, Diverges, Flow, Stop};
use crate::graph::{Block, Instruction, Op, Routine, Terminator, Value, Values};
use crate::{Expr, Label, Problem, Returns};

#[derive(Default)]
pub(super) struct Control {
    frames: Vec<Frame>,
    pub loop_depth: usize,
    labels: HashMap<Label, Targets>,
    /// Where `return` goes. No jump goes to a frame before it.
    returns: Option<Join>,
    /// What a `return` hands back besides, in a function with `inout` parameters.
    pub inout: Option<(Rc<[Slot]>, Returns)>,
}

/// A join point: the end of an open [`Builder::scope`], to which code inside it may jump.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Join(usize);

#[derive(Clone, Copy)]
struct Targets {
    break_to: Join,
    continue_to: Option<Join>,
}

struct Frame {
    changed: IndexMap<Slot, Value, foldhash::fast::RandomState>,
    /// The blocks that jump to the end of this scope. Each passes the scope's value, and then the
    /// value of each slot that had changed by the time of the jump.
    predecessors: Vec<(Block, Values)>,
    loop_depth: usize,
    is_reached_from_loop: bool,
}

impl Control {
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    /// The join of the next scope to be opened. A jump to an earlier one leaves that scope.
    pub fn next_join(&self) -> Join {
        Join(self.frames.len())
    }

    /// Gives the number of frames that did not list the slot yet.
    pub fn note_write(&mut self, slot: Slot, slot_depth: usize, old: Value) -> usize {
        let frames = self.frames.iter_mut().skip(slot_depth).rev();
        // A frame that lists a slot lies inside frames that all do.
        let unaware = frames.take_while(|frame| !frame.changed.contains_key(&slot));
        unaware.map(|frame| frame.changed.insert(slot, old)).count()
    }
}

impl<'m> Builder<'_, 'm> {
    /// Builds `body`, which may jump to the join that it is given, and continues at that join. The
    /// result is the value that `body` ends or jumps with.
    pub(super) fn scope(
        &mut self,
        body: impl FnOnce(&mut Self, Join) -> Flow<Value>,
    ) -> Flow<Value> {
        let (start, first_inner) = (self.current, self.graph.next_value());
        let (label, inner) = (self.graph.block(), self.graph.block());
        self.terminate(Terminator::Goto(inner));
        self.current = inner;
        let join = self.control.next_join();
        let mut frame = self.framed(|builder| {
            let value = body(builder, join)?;
            builder.jump(join, value)
        })?;
        self.count_arguments(frame.predecessors.len() * frame.changed.len());
        self.check_size()?;
        for (_, values) in &mut frame.predecessors {
            values.extend(frame.changed.values().skip(values.len() - 1).copied());
        }

        let merged = match &frame.predecessors[..] {
            [] => return Err(Stop::Diverged),
            [(only, values)] if !frame.is_reached_from_loop => {
                self.current = *only;
                values.clone()
            }
            _ => {
                self.graph[start].terminator = Terminator::Scope { label, body: inner };
                self.current = label;
                self.merge(&frame, label, first_inner)
            }
        };
        for (&slot, &value) in frame.changed.keys().zip(&merged[1..]) {
            self.restore(slot, value);
        }
        Ok(merged[0])
    }

    /// Ends each predecessor with a jump to `label`, which gets a parameter for each value that differs
    /// between them.
    fn merge(&mut self, frame: &Frame, label: Block, first_inner: Value) -> Values {
        let mut merged = frame.predecessors[0].1.clone();
        let mut passed = Vec::new();
        for (position, value) in merged.iter_mut().enumerate() {
            let agree = frame.predecessors.iter().all(|(_, values)| values[position] == *value);
            if !agree || (*value >= first_inner && self.graph.as_literal(*value).is_none()) {
                let slot = position.checked_sub(1).and_then(|index| frame.changed.get_index(index));
                *value = self.graph.param(label, slot.map(|(&slot, _)| self.name_of(slot)));
                passed.push(position);
            }
        }
        for (block, values) in &frame.predecessors {
            let args = passed.iter().map(|&position| values[position]).collect();
            self.graph[*block].terminator = Terminator::Jump(label, args);
        }
        merged
    }

    pub(super) fn jump(&mut self, join: Join, value: Value) -> Diverges {
        let changed = self.control.frames[join.0].changed.keys().map(|&slot| self.read(slot));
        let values: Values = [value].into_iter().chain(changed).collect();
        self.count_arguments(values.len() - 1);
        self.check_size()?;
        self.note_jump(join, &values);
        let frame = &mut self.control.frames[join.0];
        frame.predecessors.push((self.current, values));
        frame.is_reached_from_loop |= self.control.loop_depth > frame.loop_depth;
        self.graph[self.current].span = self.span;
        Err(Stop::Diverged)
    }

    /// Ends the program with an operation that fails.
    pub(super) fn stop(&mut self, failure: Value) -> Diverges {
        self.terminate(Terminator::Stop(failure));
        Err(Stop::Diverged)
    }

    /// Branches: builds `leave`, which must jump away, for the case that `condition` equals `sense`,
    /// and continues in the other case.
    pub(super) fn when(
        &mut self,
        mut condition: Value,
        mut sense: bool,
        leave: impl FnOnce(&mut Self) -> Diverges,
    ) -> Flow<()> {
        while let Some(Instruction { op: Op::Logic(Logic::Not), operands, .. }) =
            self.graph.instruction(condition)
        {
            (condition, sense) = (operands[0], !sense);
        }
        match self.graph.as_literal(condition) {
            Some(&Data::Bool(known)) if known == sense => match leave(self)? {},
            Some(Data::Bool(_)) => return Ok(()),
            _ => {}
        }
        let (then, otherwise) = (self.graph.block(), self.graph.block());
        self.terminate(Terminator::If { condition, then, otherwise });
        let (leaving, staying) = if sense { (then, otherwise) } else { (otherwise, then) };
        self.current = leaving;
        for (slot, before) in self.framed(leave)?.changed {
            self.restore(slot, before);
        }
        self.current = staying;
        Ok(())
    }

    /// Goes on only if `condition` is true.
    pub(super) fn require(&mut self, condition: Value, otherwise: Join) -> Flow<()> {
        self.when(condition, false, |builder| builder.jump(otherwise, builder.unit))
    }

    pub(super) fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.scope(|builder, end| {
            builder.when(condition, true, |builder| {
                let value = then(builder)?;
                builder.jump(end, value)
            })?;
            otherwise(builder)
        })
    }

    /// Builds a loop that runs `body` again whenever it ends. It may write no outer slot but
    /// those that are `carried`.
    pub(super) fn repeat(
        &mut self,
        carried: &[Slot],
        body: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Diverges {
        let carried = &[carried, self.spill_area.map(|area| area.slot).as_slice()].concat();
        let header = self.graph.block();
        let current = |builder: &Self| carried.iter().map(|&slot| builder.read(slot)).collect();
        self.terminate(Terminator::Loop(header, current(self)));
        self.current = header;
        for &slot in carried {
            let param = self.graph.param(header, None);
            self.write(slot, param);
        }
        self.control.loop_depth += 1;
        let ended = body(self);
        self.control.loop_depth -= 1;
        ended?;
        self.terminate(Terminator::Jump(header, current(self)));
        Err(Stop::Diverged)
    }

    /// Builds a routine apart from the current block.
    pub(super) fn routine(
        &mut self,
        arity: usize,
        body: impl FnOnce(&mut Self, &[Value]) -> Flow<Value>,
    ) -> Flow<Routine> {
        let routine = Routine { exit: self.graph.exit(), entry: self.graph.block() };
        let params: Values = (0..arity).map(|_| self.graph.param(routine.entry, None)).collect();
        let outer = std::mem::replace(&mut self.current, routine.entry);
        self.framed(|builder| {
            let result = builder.with_spill_area(|builder| body(builder, &params))?;
            builder.terminate(Terminator::Jump(routine.exit, Values::from_slice(&[result])));
            Err(Stop::Diverged)
        })?;
        self.current = outer;
        Ok(routine)
    }

    /// Builds the body of a function: `return` leaves it, and no other jump does.
    pub(super) fn returning(&mut self, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        self.scope(|builder, end| {
            let outer = (builder.control.returns.replace(end), builder.control.inout.take());
            let result = builder.capturing(body);
            (builder.control.returns, builder.control.inout) = outer;
            result
        })
    }

    pub(super) fn labelled(
        &mut self,
        label: Label,
        break_to: Join,
        continue_to: Option<Join>,
        body: &'m Expr,
    ) -> Flow<Value> {
        let hidden = self.control.labels.insert(label, Targets { break_to, continue_to });
        let result = self.value(body);
        match hidden {
            Some(targets) => self.control.labels.insert(label, targets),
            None => self.control.labels.remove(&label),
        };
        result
    }

    pub(super) fn break_(&mut self, label: Label, value: Value) -> Diverges {
        self.leave(self.control.labels.get(&label).map(|targets| targets.break_to), value)
    }

    pub(super) fn continue_(&mut self, label: Label) -> Diverges {
        let target = self.control.labels.get(&label).and_then(|targets| targets.continue_to);
        self.leave(target, self.unit)
    }

    pub(super) fn return_(&mut self, value: Value) -> Diverges {
        let value = self.with_inout_values(value);
        self.leave(self.control.returns, value)
    }

    fn leave(&mut self, target: Option<Join>, value: Value) -> Diverges {
        match target {
            Some(join) if Some(join) >= self.control.returns => self.jump(join, value),
            _ => self.refuse(Problem::StrayJump),
        }
    }

    /// Builds code that ends in a jump, and gives its frame. Its values do not dominate what follows.
    fn framed(&mut self, build: impl FnOnce(&mut Self) -> Diverges) -> Flow<Frame> {
        let first_inner = self.graph.next_value();
        self.control.frames.push(Frame {
            changed: IndexMap::default(),
            predecessors: Vec::new(),
            loop_depth: self.control.loop_depth,
            is_reached_from_loop: false,
        });
        let Err(stop) = self.lexically(build);
        self.forget_from(first_inner);
        let frame = self.control.frames.pop().expect("it was pushed above");
        if matches!(stop, Stop::Diverged) { Ok(frame) } else { Err(stop) }
    }

    fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.graph[self.current];
        (block.terminator, block.span) = (terminator, self.span);
    }
}
