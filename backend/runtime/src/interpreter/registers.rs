//! The running bytecode's slots and constants.

use std::cell::Cell;

use super::bytecode::{Opcode, Operand, Slot};
use crate::Evaluation;
use crate::fault::Result;
use crate::operation::Operation;
use crate::value::Dict;
use crate::value::{Borrowed, Kind, LayoutWord, Value};

pub(super) struct Registers<'a> {
    pub(super) slots: &'a mut [Value],
    pub(super) constants: &'a [Borrowed<'static>],
}

impl Registers<'_> {
    #[inline(always)]
    pub(super) fn peek(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Copy(slot) | Operand::Move(slot) => &self.slots[slot as usize],
            Operand::Constant(index) => &self.constants[index as usize],
        }
    }

    #[inline(always)]
    pub(super) fn fetch(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Move(slot) => self.slots[slot as usize].take(),
            _ => self.peek(operand).clone(),
        }
    }

    /// Ends the use of an operand that was only peeked at.
    #[inline(always)]
    pub(super) fn release(&mut self, operand: Operand) {
        if let Operand::Move(slot) = operand {
            self.set(slot, Value::NULL);
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        self.slots[slot as usize] = value;
    }

    #[inline(always)]
    pub(super) fn force(&mut self, operand: Operand) -> Result<()> {
        if self.peek(operand).kind() == Kind::Error {
            self.fetch(operand).forced()?;
        }
        self.release(operand);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn gather(&mut self, operands: &[Operand], buffer: &mut Vec<Value>) {
        operands.iter().for_each(|&operand| buffer.push(self.fetch(operand)));
    }

    #[inline(always)]
    pub(super) fn pass(&mut self, args: &[Operand], params: &[Slot], buffer: &mut Vec<Value>) {
        if let (&[arg], &[param]) = (args, params) {
            let value = self.fetch(arg);
            return self.set(param, value);
        }
        self.gather(args, buffer);
        while let Some(value) = buffer.pop() {
            self.set(params[buffer.len()], value);
        }
    }

    #[inline(always)]
    pub(super) fn perform(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        operation: &Operation,
        args: &[Operand],
        buffer: &mut Vec<Value>,
    ) -> Result<Value> {
        self.gather(args, buffer);
        let result = operation.execute(evaluation, buffer);
        buffer.clear();
        result
    }

    /// Reads a slot of the first operand where it lies, or `None` to leave it to the operation.
    #[inline(always)]
    pub(super) fn project(
        &mut self,
        operation: &Operation,
        args: &[Operand],
        last: bool,
        cached_slot: &Cell<Option<(LayoutWord, u32)>>,
    ) -> Result<Option<Value>> {
        let parent = self.peek(args[0]);
        let position = match (operation, parent.as_record(), parent.as_array()) {
            (Operation::Field(name), Some(record), _) => match cached_slot.get() {
                Some((layout, slot)) if layout == record.layout() => Some(slot as usize),
                _ => record
                    .class()
                    .slot(name)
                    .inspect(|&slot| cached_slot.set(Some((record.layout(), slot as u32)))),
            },
            (Operation::Index | Operation::Element, _, Some(array)) => self
                .peek(args[1])
                .as_int()
                .map(|index| index as usize)
                .filter(|&index| index < array.len()),
            (Operation::Library(_), Some(dict), _) if last && dict.is_dict() => {
                return self.take_entry(args);
            }
            _ => None,
        };
        let Some(position) = position else { return Ok(None) };
        let value = match args[0] {
            Operand::Copy(slot) | Operand::Move(slot) if last => {
                self.slots[slot as usize].take_part(position)
            }
            _ => parent.part(position).owned(),
        };
        self.release(args[0]);
        if matches!(operation, Operation::Element) { Ok(value) } else { value.forced() }.map(Some)
    }

    /// Does one of the releases of an [`super::early_release::Case`].
    pub(super) fn release_early(&mut self, release: &Opcode) -> Result<()> {
        match release {
            Opcode::Clear(slots) => slots.iter().for_each(|&slot| self.set(slot, Value::NULL)),
            Opcode::Project { operation, args, cached_slot, .. } => {
                self.project(operation, args, true, cached_slot)?;
            }
            _ => unreachable!("a release clears a slot or empties a part"),
        }
        Ok(())
    }

    fn take_entry(&mut self, args: &[Operand]) -> Result<Option<Value>> {
        let (Operand::Copy(slot) | Operand::Move(slot)) = args[0] else { return Ok(None) };
        let key = self.peek(args[1]).clone();
        let mut dict = Dict::try_from(self.slots[slot as usize].take())?;
        let value = dict.take(&key)?;
        self.set(slot, dict.into());
        args.iter().for_each(|&arg| self.release(arg));
        Ok(Some(value))
    }
}
