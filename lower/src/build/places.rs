//! Assignment to places, which becomes a functional update of the variable at their root:
//!
//! ```text
//! a[i].x = v   =>   old = a[i]
//!                   a = assoc(a, i, Point(x: v, y: old.y))
//! ```
//!
//! The keys and the right side are evaluated first. Only then are the containers read, from the outside
//! in, and rebuilt from the inside out. So each part is overwritten before anything else can read it,
//! which lets the backend update it in place.

use ribo_stack::recurse;

use ribo_library::Library;

use super::cse::{AccessPath, Projection};
use super::locals::Slot;
use super::{Builder, Flow};
use crate::graph::{Op, OpClass, Value, Values};
use crate::primitives;
use crate::syntax::{Combiner, Kind, Selector, Step, TargetKind, position};
use crate::{Expr, Place, Target};

/// How many statements back the previous store to an element is looked for.
const MAX_STORE_DISTANCE: usize = 64;

/// A place whose keys have been computed.
pub(super) struct EvaluatedPlace<'m> {
    root: Slot,
    steps: &'m [Step],
    /// By step; unit for a field.
    keys: Values,
}

impl<'m> Builder<'_, 'm> {
    pub(super) fn assign(&mut self, target: &'m Target, value: &'m Expr) -> Flow<()> {
        let nested = target.places().filter(|place| !place.steps.is_empty()).count();
        self.assignment(nested > 0, |builder| {
            let places = target.places().map(|place| builder.evaluate_keys(place));
            let places = places.collect::<Flow<Vec<_>>>()?;
            if let Some(place) = places.iter().find(|place| !place.steps.is_empty()) {
                let access_path = (nested == 1).then(|| builder.access_path(place));
                builder.end_keys(access_path);
                if matches!(*value.kind, Kind::If(..) | Kind::Match { .. } | Kind::Block(..)) {
                    builder.read_ahead(place);
                }
            }
            let value = builder.value(value)?;
            let mut parts = Vec::new();
            builder.take_apart(target, value, &mut parts);
            places.iter().zip(parts).try_for_each(|(place, part)| {
                let last = place.steps.len().saturating_sub(1);
                let root = builder.load(place.root);
                let path = builder.read_along(place, root, last);
                builder.write_back(place, &path, part)
            })
        })
    }

    pub(super) fn update(
        &mut self,
        place: &'m Place,
        combiner: &'m Combiner,
        right: &'m Expr,
    ) -> Flow<()> {
        self.assignment(!place.steps.is_empty(), |builder| {
            let length = place.steps.len();
            let is_reassigned = length == 0
                || builder.analyses.assigned_in(right, &mut builder.growth).contains(&place.root);
            let place = builder.evaluate_keys(place)?;
            if length > 0 {
                builder.end_keys(None);
            }
            // The left operand is from before the right side. If that may change the same local, the
            // operand is read first, or the old local would stay alive and be copied.
            let early = is_reassigned.then(|| builder.read_place(&place)[length]);
            let right = builder.value(right)?;
            let count = if is_reassigned { length.saturating_sub(1) } else { length };
            let root = builder.load(place.root);
            let path = builder.read_along(&place, root, count);
            let left = early.unwrap_or_else(|| path[length]);
            let new = match combiner {
                Combiner::Operator(op) => builder.binary(*op, left, right),
                Combiner::Function(function) => {
                    builder.value(function).and_then(|it| builder.call(it, &[left, right]))?
                }
            };
            builder.write_back(&place, &path, new)
        })
    }

    fn assignment(
        &mut self,
        has_steps: bool,
        build: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        if has_steps { self.with_cse(build) } else { build(self) }
    }

    pub(super) fn evaluate_keys(&mut self, place: &'m Place) -> Flow<EvaluatedPlace<'m>> {
        let keys = place.steps.iter().map(|step| match &step.selector {
            Selector::Index(key) | Selector::Key(key) => self.value(key),
            Selector::Field(..) => Ok(self.unit),
        });
        let keys = keys.collect::<Flow<_>>()?;
        Ok(EvaluatedPlace { root: self.assignable_slot(place.root)?, steps: &place.steps, keys })
    }

    fn access_path(&mut self, place: &EvaluatedPlace) -> AccessPath<'m> {
        let steps = place.steps.iter().zip(&place.keys);
        let projections = steps.map(|(step, &key)| projection(step, key)).collect();
        AccessPath { root: self.load(place.root), projections }
    }

    /// Reads the leading fields of a place, so that the branches of the right side share those reads
    /// with the write. They cannot fail, and are dropped if nothing uses them.
    fn read_ahead(&mut self, place: &EvaluatedPlace) {
        let fields =
            place.steps.iter().take_while(|step| matches!(step.selector, Selector::Field(..)));
        let root = self.load(place.root);
        self.read_along(place, root, fields.count().min(place.steps.len() - 1));
    }

    /// Adds the part of `value` for each place of `target`.
    fn take_apart(&mut self, target: &Target, value: Value, parts: &mut Vec<Value>) {
        match &*target.0 {
            TargetKind::Place(_) => parts.push(value),
            TargetKind::Tuple(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let part = self.field(value, &position(index));
                    recurse(|| self.take_apart(target, part, parts));
                }
            }
        }
    }

    /// The local as it is now, and what each step leads to.
    pub(super) fn read_place(&mut self, place: &EvaluatedPlace) -> Values {
        let root = self.load(place.root);
        self.read_along(place, root, place.steps.len())
    }

    /// `root`, and what each of the first `count` steps leads to.
    fn read_along(&mut self, place: &EvaluatedPlace, root: Value, count: usize) -> Values {
        let mut path = Values::from_slice(&[root]);
        for (index, (step, &key)) in place.steps.iter().zip(&place.keys).take(count).enumerate() {
            let container = path[index];
            let stored = self.last_store(container, key);
            let part = match (&step.selector, stored) {
                (Selector::Index(_), Some((array, element))) => {
                    path[index] = array;
                    element
                }
                _ => self
                    .at(step.span, |builder| builder.project_by(container, projection(step, key))),
            };
            path.push(part);
        }
        path
    }

    /// The array and the element that `array` was made from, if that was a store to `index` which
    /// cannot fail and which nothing has looked at. Starting from those makes the store dead, so
    /// `a[i].x = …; a[i].y = …` rebuilds the element once.
    fn last_store(&self, array: Value, index: Value) -> Option<(Value, Value)> {
        let store = self.graph.instruction(array)?;
        let (Op::Assoc, &[before, stored_at, element]) = (&store.op, &store.operands[..]) else {
            return None;
        };
        let is_same_index = self.graph.are_same(&[stored_at], &[index]);
        let mut recent = self.graph[self.current].statements.iter().rev().take(MAX_STORE_DISTANCE);
        let last_mention = recent.find(|&&value| {
            let later = self.graph.statement(value);
            value == array || later.operands.contains(&array) || later.op.routine().is_some()
        });
        let is_unseen = last_mention == Some(&array);
        (is_same_index && is_unseen && store.class.is_removable()).then_some((before, element))
    }

    /// `path` is what [`Builder::read_along`] gave, for every step or for all but the last.
    pub(super) fn write_back(
        &mut self,
        place: &EvaluatedPlace,
        path: &[Value],
        mut new: Value,
    ) -> Flow<()> {
        for (index, (step, &key)) in place.steps.iter().zip(&place.keys).enumerate().rev() {
            let (container, was_read) = (path[index], index + 1 < path.len());
            new = self.at(step.span, |builder| match &step.selector {
                Selector::Index(_) => {
                    let store = builder.emit(Op::Assoc, &[container, key, new]);
                    if was_read {
                        builder.graph.cannot_fail(store, OpClass::Update);
                    }
                    Ok(store)
                }
                Selector::Key(_) => {
                    Ok(builder.emit(primitives::call(Library::DictInsert), &[container, key, new]))
                }
                Selector::Field(record, name) => builder.construct(
                    record,
                    1,
                    |field| (field == name).then_some(new),
                    Some(container),
                ),
            })?;
        }
        self.store(place.root, new);
        Ok(())
    }
}

fn projection(step: &Step, key: Value) -> Projection<'static> {
    match &step.selector {
        Selector::Index(_) => (Op::Index, Some(key)),
        Selector::Key(_) => (primitives::call(Library::DictAt), Some(key)),
        Selector::Field(_, name) => (Op::Field(name.clone()), None),
    }
}
