//! The interpreter, which always works. It keeps its own stack, so calls cost none of the host's.
//!
//! At a function's first call, `assemble` turns its resolved form into `bytecode`, using
//! `moves` and `early_release` to keep values unique. `dispatch` runs one frame, and this
//! module makes the calls and returns between frames.

mod assemble;
mod bytecode;
mod dispatch;
mod early_release;
mod moves;
mod registers;
mod tiering;

use std::iter;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use self::bytecode::{Bytecode, Opcode};
use self::early_release::Case;
use self::registers::Registers;
pub use self::tiering::{Call, Tiering};
use crate::Evaluation;
use crate::code::{Callee, FuncId};
use crate::fault::{Fault, Result};
use crate::limits::{self, STACK_BYTES};
use crate::value::Value;

/// The levels that are left below a call when there is no depth limit.
pub const UNLIMITED_DEPTH: i64 = 1 << 60;

/// The prepared functions of one machine.
#[derive(Default)]
pub struct Interpreter {
    bytecodes: SecondaryMap<FuncId, Option<Rc<Bytecode>>>,
    bytecode_bytes: usize,
    /// Both are empty between calls, and kept for their memory.
    slots: Vec<Value>,
    frames: Vec<Frame>,
}

/// A call that is running, if it is the last, or else waiting for the next to return.
struct Frame {
    function: FuncId,
    bytecode: Rc<Bytecode>,
    /// The index of the step that it stopped at, or goes on from.
    at: usize,
    base: usize,
    depth: i64,
    /// The step count when a call to be memoized began.
    steps_before: u64,
}

/// What to do next. It fits a register; all else is in the [`Run`], since copying it from state to
/// state would stall on stores that have just been made.
#[derive(Clone, Copy)]
enum Next {
    /// Enter a function, whose arguments are in `Run::args`.
    Enter(FuncId),
    Resume,
    /// Hand `Run::returned` to the last frame.
    Return,
    /// Hand `Run::fault` to the last frame.
    Fail,
}

struct Run<'a, 'e> {
    interpreter: &'a mut Interpreter,
    evaluation: &'a mut Evaluation<'e>,
    args: Vec<Value>,
    /// Where the next frame starts, and the depth that it has.
    base: usize,
    depth: i64,
    caller: Option<FuncId>,
    catching_frames: usize,
    returned: Value,
    /// The failure that is ending calls, or that the next `Contain` turns into a value.
    fault: Option<Fault>,
    /// The value and the cost of each constant that was evaluated.
    memoized: SecondaryMap<FuncId, Option<(Value, u64)>>,
}

impl Interpreter {
    /// The memory of its bytecode, and of the stack that it keeps between calls.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytecode_bytes
            + self.slots.capacity() * size_of::<Value>()
            + self.frames.capacity() * size_of::<Frame>()
    }

    /// Calls `function` with its captures and arguments, and `depth` levels below its body.
    pub fn call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        tiering: &mut impl Tiering,
        function: FuncId,
        args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        let mut run = Run {
            interpreter: self,
            evaluation,
            args,
            base: 0,
            depth,
            caller: None,
            catching_frames: 0,
            returned: Value::NULL,
            fault: None,
            memoized: SecondaryMap::new(),
        };
        run.finish(tiering, function)
    }
}

impl Drop for Run<'_, '_> {
    fn drop(&mut self) {
        self.interpreter.slots.clear();
        self.interpreter.frames.clear();
        self.interpreter.slots.shrink_to(1 << 12);
        self.interpreter.frames.shrink_to(1 << 10);
    }
}

impl Run<'_, '_> {
    fn finish(&mut self, tiering: &mut impl Tiering, function: FuncId) -> Result<Value> {
        let mut next = Next::Enter(function);
        loop {
            next = match next {
                Next::Enter(function) if tiering.wants_stack() => {
                    let rest = || self.finish(tiering, function);
                    match ribo_stack::try_with_segment(STACK_BYTES * 3 / 4, STACK_BYTES, rest) {
                        Some(outcome) => return outcome,
                        None => self.enter(tiering, function),
                    }
                }
                Next::Enter(function) => self.enter(tiering, function),
                Next::Resume => self.resume(tiering),
                Next::Return | Next::Fail if self.interpreter.frames.is_empty() => {
                    return self.fault.take().map_or(Ok(self.returned.take()), Err);
                }
                Next::Return => self.return_to_caller(),
                Next::Fail => self.unwind(tiering),
            };
        }
    }

    #[inline]
    fn enter(&mut self, tiering: &mut impl Tiering, function: FuncId) -> Next {
        let (caller, depth, is_caught) = (self.caller, self.depth, self.catching_frames > 0);
        if let Some(outcome) = tiering.intercept(
            self.evaluation,
            Call { function, caller, args: &mut self.args, depth, is_caught },
        ) {
            self.args.clear();
            return match outcome {
                Ok(value) => self.give(value),
                Err(fault) => self.fail(fault),
            };
        }
        match self.begin(function, tiering.may_intercept()) {
            Ok(()) => Next::Resume,
            Err(fault) => {
                tiering.leave(function, self.evaluation.meter.steps(), false);
                self.args.clear();
                self.fail(fault)
            }
        }
    }

    #[inline]
    fn give(&mut self, value: Value) -> Next {
        self.returned = value;
        Next::Return
    }

    #[cold]
    fn fail(&mut self, fault: Fault) -> Next {
        self.fault = Some(fault);
        Next::Fail
    }

    #[inline(always)]
    fn begin(&mut self, function: FuncId, may_change_tier: bool) -> Result<()> {
        let bytecode = match &self.interpreter.bytecodes[function] {
            Some(bytecode) => bytecode.clone(),
            None => self.prepare(function, may_change_tier)?,
        };
        let (base, depth) = (self.base, self.depth);
        let Interpreter { slots, frames, .. } = &self.interpreter;
        if base + bytecode.frame_size > slots.len() || frames.len() == frames.capacity() {
            self.grow(base + bytecode.frame_size)?;
        }
        while let Some(arg) = self.args.pop() {
            self.interpreter.slots[base + self.args.len()] = arg;
        }
        // Unlike `push`, this builds the frame where it will lie.
        let frame = || Frame { function, bytecode, at: 0, base, depth, steps_before: 0 };
        self.interpreter.frames.extend(iter::once_with(frame));
        Ok(())
    }

    #[cold]
    fn prepare(&mut self, function: FuncId, may_change_tier: bool) -> Result<Rc<Bytecode>> {
        let bytecode = Bytecode::new(self.evaluation, function, may_change_tier)?;
        self.interpreter.bytecode_bytes +=
            size_of_val(&*bytecode.instructions) + bytecode.sites.len() * size_of::<crate::Site>();
        Ok(self.interpreter.bytecodes[function].insert(Rc::new(bytecode)).clone())
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result<()> {
        let Interpreter { slots, frames, .. } = &mut *self.interpreter;
        let len = slots.len().max(needed + 64);
        let has_room = needed * size_of::<Value>() + frames.len() * size_of::<Frame>()
            <= limits::stack_bytes()
            && slots.try_reserve(len - slots.len()).is_ok()
            && frames.try_reserve(1).is_ok();
        has_room.then(|| slots.resize(len, Value::NULL)).ok_or_else(Fault::full_stack)
    }

    #[inline]
    fn resume(&mut self, tiering: &mut impl Tiering) -> Next {
        match self.execute().and_then(|()| self.transfer(tiering)) {
            Ok(next) => next,
            Err(fault) => self.abandon(tiering, fault),
        }
    }

    /// Does the call or the return that the last frame stopped at.
    #[inline(always)]
    fn transfer(&mut self, tiering: &mut impl Tiering) -> Result<Next> {
        let frame = self.interpreter.frames.last_mut().expect("a call is running");
        let (function, steps) = (frame.function, self.evaluation.meter.steps());
        self.caller = Some(function);
        let next = match frame.bytecode.instructions[frame.at].opcode {
            Opcode::Call { callee, level, catch, .. } => {
                self.base = frame.base + frame.bytecode.frame_size;
                self.depth = frame.depth - i64::from(level);
                frame.steps_before = steps;
                let next = match callee {
                    Callee::Once(constant) => self.call_memoized(tiering, constant)?,
                    _ => Next::Enter(self.function_of(callee)?),
                };
                self.catching_frames += usize::from(catch.is_some());
                return Ok(next);
            }
            Opcode::Announce(_) => return self.announce(),
            Opcode::TailCall(callee, _) => {
                (self.base, self.depth) = (frame.base, frame.depth);
                Next::Enter(self.function_of(callee)?)
            }
            _ => Next::Return,
        };
        self.interpreter.frames.truncate(self.interpreter.frames.len() - 1);
        tiering.leave(function, steps, matches!(next, Next::Enter(_)));
        Ok(next)
    }

    /// Does the [`Opcode::Announce`] that the last frame stopped at.
    fn announce(&mut self) -> Result<Next> {
        /// Without a bound, each return of a deep recursion could tell all of its callers again.
        const MAX_CALLERS: usize = 4;
        let Interpreter { slots, frames, .. } = &mut *self.interpreter;
        let (own, callers) = frames.split_last_mut().expect("a call is running");
        let Opcode::Announce(tag) = &own.bytecode.instructions[own.at].opcode else {
            unreachable!()
        };
        let mut tag = tag;
        for Frame { bytecode, at, base, .. } in callers.iter().rev().take(MAX_CALLERS) {
            let Opcode::Call { cases, .. } = &bytecode.instructions[*at].opcode else { break };
            let is_for_tag = |case: &&Case<_>| case.tag.as_ref().is_none_or(|own| own == tag);
            let Some(case) = cases.iter().find(is_for_tag) else { break };
            let mut registers =
                Registers { slots: &mut slots[*base..], constants: &bytecode.constants };
            case.releases.iter().try_for_each(|release| registers.release_early(release))?;
            let Some(next) = &case.announces else { break };
            tag = next;
        }
        own.at += 1;
        Ok(Next::Resume)
    }

    fn call_memoized(&mut self, tiering: &mut impl Tiering, constant: FuncId) -> Result<Next> {
        let Some((value, steps)) = self.memoized[constant].clone() else {
            return Ok(Next::Enter(constant));
        };
        let meter = &mut self.evaluation.meter;
        let (before, charged) = (meter.steps(), meter.charge_again(steps));
        tiering.pass_over(meter.steps() - before);
        charged.map(|()| self.give(value))
    }

    #[inline(always)]
    fn return_to_caller(&mut self) -> Next {
        let frame = self.interpreter.frames.last_mut().expect("a call is waiting");
        let instruction = &frame.bytecode.instructions[frame.at];
        if let Opcode::Call { callee, catch, .. } = instruction.opcode {
            self.catching_frames -= usize::from(catch.is_some());
            // Under a depth limit, whether a constant has a value depends on where it is read.
            if let (Callee::Once(function), None) = (callee, self.evaluation.limits.depth) {
                let steps = self.evaluation.meter.steps() - frame.steps_before;
                self.memoized[function].get_or_insert_with(|| (self.returned.clone(), steps));
            }
        }
        self.interpreter.slots[frame.base + instruction.to as usize] = self.returned.take();
        frame.at += 1;
        Next::Resume
    }

    #[cold]
    fn unwind(&mut self, tiering: &mut impl Tiering) -> Next {
        let frame = self.interpreter.frames.last_mut().expect("a call is waiting");
        let fault = self.fault.take().expect("a call has failed");
        if let Opcode::Call { catch: Some(catch), .. } =
            frame.bytecode.instructions[frame.at].opcode
        {
            self.catching_frames -= 1;
            if fault.is_containable() {
                (frame.at, self.fault) = (catch as usize, Some(fault));
                return Next::Resume;
            }
        }
        self.abandon(tiering, fault)
    }

    /// Ends the last call with a failure.
    #[cold]
    fn abandon(&mut self, tiering: &mut impl Tiering, mut fault: Fault) -> Next {
        let frame = self.interpreter.frames.pop().expect("a call is running");
        self.caller = Some(frame.function);
        tiering.leave(frame.function, self.evaluation.meter.steps(), false);
        let instruction = &frame.bytecode.instructions[frame.at];
        if !matches!(instruction.opcode, Opcode::Call { callee: Callee::Loop(_), .. }) {
            fault.passed_through(&frame.bytecode.sites[instruction.site]);
        }
        self.interpreter.slots[frame.base..][..frame.bytecode.frame_size].fill(Value::NULL);
        self.args.clear();
        // A huge frame that fails at once has cost no steps.
        self.fail(crate::limits::work(frame.bytecode.frame_size).err().unwrap_or(fault))
    }

    /// For a closure, also replaces the first argument by what it captured.
    #[inline]
    fn function_of(&mut self, callee: Callee) -> Result<FuncId> {
        match callee {
            Callee::Known(function) | Callee::Once(function) | Callee::Loop(function) => {
                Ok(function)
            }
            Callee::Closure => {
                let closure = self.args.remove(0);
                open_closure(self.evaluation, closure, &mut self.args)
            }
        }
    }
}

/// A closure's function. What it captured is put before `args`.
pub fn open_closure(
    evaluation: &mut Evaluation<'_>,
    closure: Value,
    args: &mut Vec<Value>,
) -> Result<FuncId> {
    let mut closure = closure
        .into_record()
        .map_err(|found| crate::value::expect::mismatch("a function", &found))?;
    let function = evaluation.code.function_of(evaluation.repository, closure.class_id())?;
    let captured = closure.fields().len();
    if captured > 0 {
        args.extend((0..captured).map(|slot| closure.take(slot)));
        args.rotate_right(captured);
    }
    Ok(function)
}
