//! Common subexpression elimination, inside one assignment only.
//!
//! ```text
//!                                            k = i + 1
//! rows[i + 1] = rows[i + 1].push(x)    =>    row = rows[k]
//!                                            rows = assoc(rows, k, push(row, x))
//! ```
//!
//! The backend pushes in place only if it sees that the row which is read is the one that is
//! overwritten, and that nothing reads it in between. So a key is computed once, and both sides use
//! the same read of each container. If `x` itself reads `rows`, the row is read again after it.
//!
//! Outside assignments nothing is shared. Keeping a part alive while its container is still read would
//! make the next update of that part copy it.

use ribo_library::Library;

use super::Builder;
use super::flow::Join;
use crate::analysis::Effect;
use crate::graph::{Callee, Op, OpClass, Value, Values};
use crate::primitives;

/// Bounds that keep the search constant for an assignment of any size.
const MAX_AVAILABLE: usize = 32;
const MAX_DISTANCE: usize = 256;

pub(super) struct Cse<'m> {
    /// The instructions that may be reused. Each dominates the current block.
    available: Vec<Value>,
    /// The same for loads of [spilled](super::spill) locals, each with its array and index.
    loads: Vec<(Value, usize, Value)>,
    is_in_keys: bool,
    /// `None` if several places are assigned, since reading one again might follow the write of another.
    access_path: Option<AccessPath<'m>>,
    /// A jump to a join before this one leaves the assignment.
    first_join: Join,
}

/// How to read a place that is being assigned.
#[derive(Clone)]
pub(super) struct AccessPath<'m> {
    pub root: Value,
    pub projections: Vec<Projection<'m>>,
}

/// An operation that reads a part, and its key if it takes one.
pub(super) type Projection<'m> = (Op<'m>, Option<Value>);

impl<'m> Builder<'_, 'm> {
    /// Builds an assignment that starts with its keys.
    pub(super) fn with_cse<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let first_join = self.control.next_join();
        let outer = self.cse.replace(Cse {
            available: Vec::new(),
            loads: Vec::new(),
            is_in_keys: true,
            access_path: None,
            first_join,
        });
        let result = build(self);
        self.cse = outer;
        result
    }

    pub(super) fn end_keys(&mut self, access_path: Option<AccessPath<'m>>) {
        if let Some(cse) = &mut self.cse {
            (cse.is_in_keys, cse.access_path) = (false, access_path);
        }
    }

    pub(super) fn project_by(&mut self, parent: Value, (op, key): Projection<'m>) -> Value {
        self.emit(op, &[parent].into_iter().chain(key).collect::<Values>())
    }

    pub(super) fn make_available(&mut self, value: Value) {
        let Some(cse) = &mut self.cse else { return };
        let instruction = self.graph.statement(value);
        let is_repeatable = match instruction.op {
            _ if !cse.is_in_keys => is_projection(&instruction.op),
            Op::Call(Callee::Function(function)) => {
                self.analyses.function_effect(function) < Effect::Impure
            }
            _ => instruction.class != OpClass::Opaque,
        };
        if is_repeatable && cse.available.len() < MAX_AVAILABLE {
            cse.available.push(value);
        }
    }

    pub(super) fn find_available(&self, op: &Op, operands: &[Value]) -> Option<Value> {
        let same = self.cse.as_ref()?.available.iter().rev().copied().find(|&known| {
            let earlier = self.graph.statement(known);
            earlier.op == *op && self.graph.are_same(&earlier.operands, operands)
        })?;
        (!is_projection(op) || self.is_last_read(same)).then_some(same)
    }

    pub(super) fn note_load(&mut self, array: Value, index: usize, element: Value) {
        if let Some(cse) = self.cse.as_mut().filter(|cse| cse.loads.len() < MAX_AVAILABLE) {
            cse.loads.push((array, index, element));
        }
    }

    pub(super) fn earlier_load(&self, array: Value, index: usize) -> Option<Value> {
        let mut loads = self.cse.as_ref()?.loads.iter();
        loads.find(|load| (load.0, load.1) == (array, index)).map(|load| load.2)
    }

    /// If `operand` was read from the place that is being assigned, the last read of that place.
    pub(super) fn reload_if_assigned(&mut self, operand: Value) -> Value {
        let access_path = self.cse.as_ref().and_then(|cse| cse.access_path.as_ref());
        let Some(access_path) =
            access_path.filter(|access_path| self.leads_to(access_path, operand)).cloned()
        else {
            return operand;
        };
        access_path
            .projections
            .into_iter()
            .fold(access_path.root, |parent, step| self.project_by(parent, step))
    }

    /// Forgets the values from `first` on, which do not dominate what follows.
    pub(super) fn forget_from(&mut self, first: Value) {
        if let Some(cse) = &mut self.cse {
            cse.available.retain(|&known| known < first);
            cse.loads.retain(|&(.., element)| element < first);
        }
    }

    /// Forgets the reads that a jump makes unsafe to share. The backend cannot move a part out of a
    /// container that the jump passes on. If the jump leaves the assignment, that holds for every
    /// container, since nothing is overwritten on that path.
    pub(super) fn note_jump(&mut self, target: Join, carried: &[Value]) {
        let Some(cse) = &mut self.cse else { return };
        cse.available.retain(|&known| {
            let read = self.graph.statement(known);
            !is_projection(&read.op)
                || (target >= cse.first_join && !carried.contains(&read.operands[0]))
        });
    }

    fn leads_to(&self, access_path: &AccessPath, value: Value) -> bool {
        let root = access_path.projections.iter().rev().try_fold(value, |part, (op, key)| {
            let read = self.graph.instruction(part).filter(|read| read.op == *op)?;
            self.graph.are_same(&read.operands[1..], key.as_slice()).then_some(read.operands[0])
        });
        root == Some(access_path.root)
    }

    /// Whether nothing since this projection could have read the same part of its parent.
    fn is_last_read(&self, projection: Value) -> bool {
        let read = self.graph.statement(projection);
        let since = self.graph.values_from(projection).skip(1);
        since.len() <= MAX_DISTANCE
            && since.filter_map(|value| self.graph.instruction(value)).all(|later| {
                let is_other_field = matches!(later.op, Op::Field(_)) && later.op != read.op;
                is_other_field || !later.operands.contains(&read.operands[0])
            })
    }
}

fn is_projection(op: &Op) -> bool {
    match op {
        Op::Field(_) | Op::Index => true,
        Op::Dispatch(_) => *op == primitives::call(Library::DictAt),
        _ => false,
    }
}
