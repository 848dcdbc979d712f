//! The words that the text interpreter performs itself, since they are only a few primitives.

use super::{Machine, Progress};
use crate::code::{Instruction, Op};
use crate::error::{Problem, Result};
use crate::service::Service;

impl Machine<'_> {
    /// Performs a word if it is a macro that needs no backend, and else hands it back.
    pub(super) fn perform_word(&mut self, mut token: i64) -> Result<Progress> {
        loop {
            let code = self.code_at(token)?;
            let definition = self.definitions[code].clone();
            if let [Instruction { op: Op::Execute, .. }] = definition.code[..]
                && definition.is_macro
            {
                token = self.pop()?;
                continue;
            }
            if Some(code) == self.known.emit {
                return self.perform(Op::Service(Service::Emit)).map(|()| Progress::Done);
            }
            let needs_backend = |instruction: &Instruction| {
                use Op::{Call, DivideWide, Execute, FromReturn, ToReturn};
                match instruction.op {
                    Call(callee) => Some(callee) != self.known.emit,
                    op => matches!(op, Execute | ToReturn | FromReturn | DivideWide),
                }
            };
            if !definition.is_macro || definition.code.iter().any(needs_backend) {
                return Ok(Progress::Run(token));
            }
            self.enter(token)?;
            definition.code.iter().try_for_each(|instruction| self.perform(instruction.op))?;
            return Ok(Progress::Done);
        }
    }

    fn perform(&mut self, op: Op) -> Result<()> {
        let result = match op {
            Op::Literal(value) => value,
            Op::Pick(count) => self.memory.get(self.item(count.into())?),
            Op::Roll(count) => {
                let mut cells = self.take(count.into())?;
                cells.rotate_left(1);
                return cells.into_iter().try_for_each(|cell| self.push(cell));
            }
            Op::Drop => return self.pop().map(drop),
            Op::Depth => self.depth() as i64,
            Op::Binary(operator) => {
                let (right, left) = (self.pop()?, self.pop()?);
                operator.apply(left, right).ok_or(Problem::DivisionByZero)?
            }
            Op::Fetch(size) => self.memory.load(self.pop()?, size)?,
            Op::Store(size) => return self.memory.store(self.pop()?, size, self.pop()?),
            Op::Ensure(problem) => {
                return if self.pop()? == 0 { Err(problem.into()) } else { Ok(()) };
            }
            Op::Service(service) => {
                let effect = service.effect();
                let arguments = self.take(effect.map_or(0, |effect| effect.inputs))?;
                let result = self.service(service, &arguments)?;
                if effect.and_then(|effect| effect.outputs) != Some(1) {
                    return Ok(());
                }
                result
            }
            // Any call but that of `EMIT` needs the backend.
            Op::Call(_) => return self.perform(Op::Service(Service::Emit)),
            // Only `EXIT` itself gets here, by its token, and has no word to leave.
            _ => return Ok(()),
        };
        self.push(result)
    }
}
