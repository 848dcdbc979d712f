//! The environment of SSA construction: the value that each local has at the current point.

use foldhash::HashMap;

use super::spill::Spilled;
use super::{Builder, Flow};
use crate::graph::Value;
use crate::{Local, Problem};

#[derive(Default)]
pub(super) struct Locals<'m> {
    slots: Vec<SlotData<'m>>,
    bound: HashMap<Local, Slot>,
    /// Each binding in force, with the one that it hides.
    trail: Vec<(Local, Option<Slot>)>,
    /// The slots before this one are captured by the innermost closure.
    first_own: usize,
}

/// One binding of a local, or a variable that the toolkit needs for itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Slot(usize);

struct SlotData<'m> {
    value: Value,
    name: &'m str,
    /// How many frames, and how many loops, were open when it was made.
    depth: usize,
    loop_depth: usize,
    /// If it is spilled, `value` is not used.
    spilled: Option<Spilled>,
}

impl<'m> Builder<'_, 'm> {
    pub(super) fn variable(&mut self, name: &'m str, value: Value) -> Slot {
        self.graph.suggest(value, Some(name));
        self.graph.charge(3 * size_of::<SlotData>());
        let (depth, loop_depth) = (self.control.depth(), self.control.loop_depth);
        self.locals.slots.push(SlotData { value, name, depth, loop_depth, spilled: None });
        Slot(self.locals.slots.len() - 1)
    }

    pub(super) fn declare(&mut self, local: Local, value: Value) {
        let slot = self.variable(self.analyses.module.local_name(local), value);
        let hidden = self.locals.bound.insert(local, slot);
        self.locals.trail.push((local, hidden));
        if let Some(element) = self.allot_element(local) {
            self.locals.slots[slot.0].spilled = Some(element);
            self.store_element(element, value);
        }
    }

    pub(super) fn slot(&self, local: Local) -> Flow<Slot> {
        match self.locals.bound.get(&local) {
            Some(&slot) => Ok(slot),
            None => self.refuse(Problem::Unbound(self.analyses.module.local_name(local).into())),
        }
    }

    /// The slot of a local that is bound, and not just captured.
    pub(super) fn own_slot(&self, local: Local) -> Option<Slot> {
        self.locals.bound.get(&local).copied().filter(|slot| slot.0 >= self.locals.first_own)
    }

    pub(super) fn assignable_slot(&self, local: Local) -> Flow<Slot> {
        let name = self.name_of(self.slot(local)?);
        self.own_slot(local).map_or_else(|| self.refuse(Problem::AssignsCaptured(name.into())), Ok)
    }

    pub(super) fn name_of(&self, slot: Slot) -> &'m str {
        self.locals.slots[slot.0].name
    }

    /// The value of a local's slot, which may be spilled.
    pub(super) fn load(&mut self, slot: Slot) -> Value {
        let SlotData { value, loop_depth, spilled, .. } = self.locals.slots[slot.0];
        if let Some(element) = spilled {
            return self.load_element(element);
        }
        if self.graph.as_literal(value).is_none() {
            // Each loop around this point, but not around the local, will take it as an argument.
            self.growth.arguments += self.control.loop_depth - loop_depth;
        }
        value
    }

    /// Assigns a local's slot, which may be spilled.
    pub(super) fn store(&mut self, slot: Slot, value: Value) {
        match self.locals.slots[slot.0].spilled {
            Some(element) => self.store_element(element, value),
            None => self.write(slot, value),
        }
    }

    pub(super) fn read(&self, slot: Slot) -> Value {
        self.locals.slots[slot.0].value
    }

    pub(super) fn write(&mut self, slot: Slot, value: Value) {
        let SlotData { value: old, name, depth, .. } = self.locals.slots[slot.0];
        let frames = self.control.note_write(slot, depth, old);
        self.count_arguments(frames);
        self.graph.suggest(value, Some(name));
        self.restore(slot, value);
    }

    /// Sets a slot whose change the open frames already know about.
    pub(super) fn restore(&mut self, slot: Slot, value: Value) {
        self.locals.slots[slot.0].value = value;
    }

    /// Ends the bindings that `build` makes when it is done.
    pub(super) fn lexically<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.locals.trail.len();
        let result = build(self);
        for (local, hidden) in self.locals.trail.drain(outer..).rev() {
            match hidden {
                Some(slot) => self.locals.bound.insert(local, slot),
                None => self.locals.bound.remove(&local),
            };
        }
        result
    }

    /// Makes the locals that exist now read-only for `build`.
    pub(super) fn capturing<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.locals.first_own, self.locals.slots.len());
        let result = build(self);
        self.locals.first_own = outer;
        result
    }
}
