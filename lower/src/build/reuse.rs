//! Sharing values between the two sides of an assignment.
//!
//! `s.rows[i + 1] = s.rows[i + 1].push(x)` is in place only if the backend can see that the row it
//! reads is the one that is overwritten, and that nothing reads it in between. So inside one
//! assignment a key is computed once, a part that was read is the one written back, and if `x`
//! looks at `s`, the row is read again just before its update.
//!
//! Outside assignments nothing is shared: holding on to a part while its parent is still read would
//! make the next update of that part copy it.

use ribo_library::Library;

use super::flow::Join;
use super::{Builder, library};
use crate::facts::Risk;
use crate::graph::{Callee, Op, Value, Values, Weight};

/// Bounds that keep the search constant for an assignment of any size.
const MAX_OFFERS: usize = 32;
const MAX_DISTANCE: usize = 256;

pub(super) struct Reuse<'m> {
    /// Each dominates the current block.
    offers: Vec<Value>,
    /// The same for loads of [spilled](super::spill) locals, each with its array and index.
    loads: Vec<(Value, usize, Value)>,
    is_in_keys: bool,
    /// With several places there is none: reading one again could come after the write of another.
    route: Option<Route<'m>>,
    /// A jump to a join before this one leaves the assignment.
    first_join: Join,
}

/// How to read a place that is being assigned.
#[derive(Clone)]
pub(super) struct Route<'m> {
    pub root: Value,
    pub projections: Vec<Projection<'m>>,
}

/// An operation that reads a part, and its key if it takes one.
pub(super) type Projection<'m> = (Op<'m>, Option<Value>);

impl<'m> Builder<'_, 'm> {
    /// Builds an assignment that starts with its keys.
    pub(super) fn sharing<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let first_join = self.control.next_join();
        let outer = self.reuse.replace(Reuse {
            offers: Vec::new(),
            loads: Vec::new(),
            is_in_keys: true,
            route: None,
            first_join,
        });
        let result = build(self);
        self.reuse = outer;
        result
    }

    pub(super) fn end_keys(&mut self, route: Option<Route<'m>>) {
        if let Some(reuse) = &mut self.reuse {
            (reuse.is_in_keys, reuse.route) = (false, route);
        }
    }

    pub(super) fn project_by(&mut self, parent: Value, (op, key): Projection<'m>) -> Value {
        self.emit(op, &[parent].into_iter().chain(key).collect::<Values>())
    }

    pub(super) fn offer(&mut self, value: Value) {
        let Some(reuse) = &mut self.reuse else { return };
        let instruction = self.graph.statement(value);
        let is_repeatable = match instruction.op {
            _ if !reuse.is_in_keys => is_projection(&instruction.op),
            Op::Call(Callee::Function(function)) => {
                self.facts.function_risk(function) < Risk::Effects
            }
            _ => instruction.weight != Weight::Opaque,
        };
        if is_repeatable && reuse.offers.len() < MAX_OFFERS {
            reuse.offers.push(value);
        }
    }

    pub(super) fn reusable(&self, op: &Op, operands: &[Value]) -> Option<Value> {
        let same = self.reuse.as_ref()?.offers.iter().rev().copied().find(|&offer| {
            let offered = self.graph.statement(offer);
            offered.op == *op && self.graph.are_same(&offered.operands, operands)
        })?;
        (!is_projection(op) || self.is_last_read(same)).then_some(same)
    }

    pub(super) fn note_load(&mut self, array: Value, index: usize, element: Value) {
        if let Some(reuse) = self.reuse.as_mut().filter(|reuse| reuse.loads.len() < MAX_OFFERS) {
            reuse.loads.push((array, index, element));
        }
    }

    pub(super) fn earlier_load(&self, array: Value, index: usize) -> Option<Value> {
        let mut loads = self.reuse.as_ref()?.loads.iter();
        loads.find(|load| (load.0, load.1) == (array, index)).map(|load| load.2)
    }

    /// If `operand` was read from the place that is being assigned, the last read of that place.
    pub(super) fn refreshed(&mut self, operand: Value) -> Value {
        let route = self.reuse.as_ref().and_then(|reuse| reuse.route.as_ref());
        let Some(route) = route.filter(|route| self.leads_to(route, operand)).cloned() else {
            return operand;
        };
        route.projections.into_iter().fold(route.root, |parent, step| self.project_by(parent, step))
    }

    /// Forgets the values from `first` on, which do not dominate what follows.
    pub(super) fn withdraw_from(&mut self, first: Value) {
        if let Some(reuse) = &mut self.reuse {
            reuse.offers.retain(|&offer| offer < first);
            reuse.loads.retain(|&(.., element)| element < first);
        }
    }

    /// No part can be taken out of a parent that a jump carries along, nor out of any if the jump
    /// leaves the assignment, since on that path nothing is overwritten.
    pub(super) fn note_jump(&mut self, target: Join, carried: &[Value]) {
        let Some(reuse) = &mut self.reuse else { return };
        reuse.offers.retain(|&offer| {
            let read = self.graph.statement(offer);
            !is_projection(&read.op)
                || (target >= reuse.first_join && !carried.contains(&read.operands[0]))
        });
    }

    fn leads_to(&self, route: &Route, value: Value) -> bool {
        let root = route.projections.iter().rev().try_fold(value, |part, (op, key)| {
            let read = self.graph.instruction(part).filter(|read| read.op == *op)?;
            self.graph.are_same(&read.operands[1..], key.as_slice()).then_some(read.operands[0])
        });
        root == Some(route.root)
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
        Op::Dispatch(_) => *op == library::call(Library::DictAt),
        _ => false,
    }
}
