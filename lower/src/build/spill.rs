//! Spilling: the fallback that keeps the IR linear where SSA form would be quadratic.
//!
//! With thousands of variables alive across thousands of jumps or nested loops, every jump and loop
//! would pass them all. When [`Growth`](crate::analysis::Growth) sees that coming, the function is
//! built again with its numbers and booleans in one array, which is then the only such argument:
//!
//! ```text
//! a = a + 1                     vars = assoc(vars, 0, vars[0] + 1)
//! jump next(a, b, c, …)    =>   jump next(vars)
//! ```
//!
//! Other values are never spilled. The array would hold them past their last use, and an update of
//! one would then have to copy it.

use ribo_ir::Data;

use super::locals::Slot;
use super::{Builder, Flow};
use crate::Local;
use crate::analysis::Scalars;
use crate::graph::{Def, Op, OpClass, Value};

/// The array that holds the scalars of one routine.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub slot: Slot,
    length: usize,
}

/// The element of an [`Area`] that stands for a local.
#[derive(Clone, Copy)]
pub(super) struct Spilled {
    area: Slot,
    index: usize,
}

impl Builder<'_, '_> {
    /// Builds the body of a routine, with an area of its own if scalars are spilled.
    pub(super) fn with_spill_area<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        if self.growth.scalars != Scalars::Spilled {
            return body(self);
        }
        // The literal gets its elements at the end, when their number is known.
        let initial = self.graph.literal(Data::Null);
        let area = Area { slot: self.variable("vars", initial), length: 0 };
        let outer = self.spill_area.replace(area);
        let result = body(self);
        let Area { length, .. } = std::mem::replace(&mut self.spill_area, outer).unwrap_or(area);
        self.graph[initial].def = Def::Literal(Data::Array(vec![Data::Int(0); length]).into());
        result
    }

    /// Gives `local` an element, if it is to be spilled.
    pub(super) fn allot_element(&mut self, local: Local) -> Option<Spilled> {
        let area = self.spill_area.as_mut().filter(|_| self.analyses.module.is_scalar(local))?;
        area.length += 1;
        Some(Spilled { area: area.slot, index: area.length - 1 })
    }

    pub(super) fn load_element(&mut self, Spilled { area, index }: Spilled) -> Value {
        let array = self.load(area);
        self.earlier_load(array, index).unwrap_or_else(|| {
            let operands = [array, self.int(index as i64)];
            let element = self.graph.append(self.current, Op::Index, &operands, self.span);
            self.graph.cannot_fail(element, OpClass::Read);
            self.note_load(array, index, element);
            element
        })
    }

    pub(super) fn store_element(&mut self, Spilled { area, index }: Spilled, value: Value) {
        let operands = [self.read(area), self.int(index as i64), value];
        let updated = self.graph.append(self.current, Op::Assoc, &operands, self.span);
        self.graph.cannot_fail(updated, OpClass::Update);
        self.write(area, updated);
    }
}
