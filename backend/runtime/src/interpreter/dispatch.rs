//! The dispatch loop, which runs the instructions of one frame.

use super::Run;
use super::bytecode::{Instruction, Opcode};
use super::registers::Registers;
use crate::fault::{Fault, Result};
use crate::operation::checked::checked;
use crate::operation::{is_true, number};
use crate::value::{Record, Value};

impl Run<'_, '_> {
    /// Runs the last frame's instructions up to a call or a return, whose operands it fetches.
    #[inline(always)]
    pub(super) fn execute(&mut self) -> Result<()> {
        let frame = self.interpreter.frames.last_mut().expect("a call is running");
        let (bytecode, mut at, base, depth) = (&*frame.bytecode, frame.at, frame.base, frame.depth);
        let mut registers = Registers {
            slots: &mut self.interpreter.slots[base..base + bytecode.frame_size],
            constants: &bytecode.constants,
        };
        let (evaluation, buffer) = (&mut *self.evaluation, &mut self.args);
        loop {
            frame.at = at;
            let Instruction { cost, to, opcode, .. } = &bytecode.instructions[at];
            evaluation.meter.charge(u64::from(*cost))?;
            match opcode {
                Opcode::Clear(slots) => {
                    slots.iter().for_each(|&slot| registers.set(slot, Value::NULL))
                }
                Opcode::ChargeEach(count) => {
                    evaluation.meter.charge(registers.fetch(*count).bits())?
                }
                Opcode::Depth(level) if i64::from(*level) > depth => return Err(Fault::too_deep()),
                Opcode::Depth(_) => {}
                Opcode::Force(value) => registers.force(*value)?,
                &Opcode::Arithmetic { op, unsigned, left, right } => {
                    // Only numbers get through, and they need no clearing.
                    let result = number::arithmetic(
                        op,
                        unsigned,
                        registers.peek(left),
                        registers.peek(right),
                    )?;
                    registers.set(*to, result);
                }
                &Opcode::Checked(op, left, right) => {
                    let (left, right) = (registers.peek(left), registers.peek(right));
                    let result = checked(op, left, right, &mut evaluation.meter)?;
                    registers.set(*to, result);
                }
                &Opcode::Compare { op, unsigned, left, right } => {
                    let result =
                        number::compare(op, unsigned, registers.peek(left), registers.peek(right))?;
                    registers.release(left);
                    registers.release(right);
                    registers.set(*to, result.into());
                }
                Opcode::Construct(class, fields) => {
                    registers.gather(fields, buffer);
                    let record = Record::new(*class, buffer)?;
                    buffer.clear();
                    registers.set(*to, record.into());
                }
                Opcode::Project { operation, args, last, cached_slot } => {
                    let value = match registers.project(operation, args, *last, cached_slot)? {
                        Some(value) => value,
                        None => registers.perform(evaluation, operation, args, buffer)?,
                    };
                    registers.set(*to, value);
                }
                Opcode::Do(operation, args) => {
                    let value = registers.perform(evaluation, operation, args, buffer)?;
                    registers.set(*to, value);
                }
                Opcode::Announce(_) => return Ok(()),
                &Opcode::Exceeds(len, limit) => {
                    let exceeds = registers.fetch(len).bits() > limit;
                    registers.set(*to, exceeds.into());
                }
                Opcode::Contain => registers.set(
                    *to,
                    Value::error(&self.fault.take().expect("a failure was just caught"))?,
                ),
                Opcode::Jump { args, params, target } => {
                    registers.pass(args, params, buffer);
                    at = *target as usize;
                    continue;
                }
                &Opcode::Branch { condition, otherwise } => {
                    let holds = is_true(registers.peek(condition));
                    registers.release(condition);
                    if !holds {
                        at = otherwise as usize;
                        continue;
                    }
                }
                Opcode::Call { args, .. } | Opcode::TailCall(_, args) => {
                    registers.gather(args, buffer);
                    return Ok(());
                }
                Opcode::Return(value) => {
                    self.returned = registers.fetch(*value);
                    return Ok(());
                }
            }
            at += 1;
        }
    }
}
