//! Sharing values between the two sides of an assignment.
//!
//! `s.rows[i + 1] = s.rows[i + 1].push(x)` is in place only if the backend can see that the row it
//! reads is the one that is overwritten. So inside one assignment, a key is computed once, and a
//! part that was read is the one written back. Outside assignments nothing is shared: holding on to
//! a part while its parent is still read would make the next update of that part copy it.

use super::flow::Join;
use super::{Builder, library};
use crate::facts::Risk;
use crate::graph::{Callee, Op, Value, Weight};

/// Bounds that keep the search constant for an assignment of any size.
const MAX_OFFERS: usize = 32;
const MAX_DISTANCE: usize = 256;

pub(super) struct Reuse {
    /// Each dominates the current block.
    offers: Vec<Value>,
    is_in_keys: bool,
    /// A jump to a join before this one leaves the assignment.
    first_join: Join,
}

impl Builder<'_, '_> {
    /// Builds an assignment that starts with its keys.
    pub(super) fn sharing<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let first_join = self.control.next_join();
        let outer = self.reuse.replace(Reuse { offers: Vec::new(), is_in_keys: true, first_join });
        let result = build(self);
        self.reuse = outer;
        result
    }

    pub(super) fn end_keys(&mut self) {
        if let Some(reuse) = &mut self.reuse {
            reuse.is_in_keys = false;
        }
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
            offered.operands[..] == *operands && offered.op == *op
        })?;
        (!is_projection(op) || self.is_last_read(same)).then_some(same)
    }

    /// Forgets the values from `first` on, which do not dominate what follows.
    pub(super) fn withdraw_from(&mut self, first: Value) {
        if let Some(reuse) = &mut self.reuse {
            reuse.offers.retain(|&offer| offer < first);
        }
    }

    /// On a path that leaves the assignment nothing is overwritten, so no part can be taken out.
    pub(super) fn note_jump(&mut self, target: Join) {
        if let Some(reuse) = &mut self.reuse
            && target < reuse.first_join
        {
            reuse.offers.retain(|&offer| !is_projection(&self.graph.statement(offer).op));
        }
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
        Op::Dispatch(_) => *op == library::dict_at(),
        _ => false,
    }
}
