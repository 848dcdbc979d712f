//! The two equalities: `eq`, and having the same materialized bytes.
//!
//! Both walk the values with a work list, and visit a pair of shared objects once.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use smallvec::SmallVec;

use crate::fault::Result;
use crate::library::Dict;
use crate::materialize::materialize;
use crate::operation::number::as_float;
use crate::value::{Array, Family, Kind, Record, Value, heap};

/// The IR's `eq`: numbers by value, arrays and maps element by element, entities by their bytes.
pub fn equal(left: &Value, right: &Value) -> Result<bool> {
    Walk::default().run(left, right, Mode::Equal)
}

/// Whether two values materialize to the same bytes.
#[inline]
pub fn identical(left: &Value, right: &Value) -> Result<bool> {
    if left.kind() == right.kind() {
        if left.bits() == right.bits() {
            return Ok(true);
        }
        if let (Some(left), Some(right)) = (left.as_bytes(), right.as_bytes()) {
            return Ok(left == right);
        }
        // The usual compound key: a tuple or a struct of numbers.
        if let (Some(left), Some(right)) = (left.as_record(), right.as_record())
            && left.layout() == right.layout()
            && left.fields().zip(right.fields()).all(|(left, right)| left.bits() == right.bits())
        {
            return Ok(true);
        }
    }
    Walk::default().run(left, right, Mode::Identical)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    Equal,
    Identical,
}

/// Pairs are remembered only after this many, so that small comparisons allocate nothing.
const UNREMEMBERED_PAIRS: usize = 256;

#[derive(Default)]
struct Walk {
    pending: SmallVec<[(Value, Value, Mode); 4]>,
    visited: Option<HashSet<(u64, u64, Mode), RandomState>>,
    /// Keeps the visited objects alive, so that no address comes to mean another.
    kept: Vec<Value>,
    pairs: usize,
}

impl Walk {
    fn run(mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        let mut same = self.compare(left, right, mode)?;
        while same && let Some((left, right, mode)) = self.pending.pop() {
            same = self.open(&left, &right, mode)?;
        }
        Ok(same)
    }

    /// Compares what has no parts, and queues the rest.
    fn compare(&mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        let kinds = (left.kind(), right.kind());
        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
            return Ok(a == b && (mode == Mode::Equal || a >= 0 || kinds.0 == kinds.1));
        }
        if let (Some(a), Some(b)) = (as_float(left), as_float(right)) {
            let same_bytes =
                kinds.0 == kinds.1 && (a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan());
            return Ok(if mode == Mode::Equal { a == b } else { same_bytes });
        }
        if let (Some(a), Some(b)) = (left.as_bytes(), right.as_bytes()) {
            heap::work(a.len() / 16)?;
            return Ok(kinds.0 == kinds.1 && a == b);
        }
        // Inside an entity, a nested one is its hash, which a byte string can equal.
        let is_hash =
            |kind| kind >= Kind::Entity || (kind == Kind::Bytes && mode == Mode::Identical);
        let mode = match kinds {
            (a, b) if is_hash(a) && is_hash(b) => Mode::Identical,
            (a, b) if a != b => return Ok(false),
            (Kind::Array | Kind::Map, _) => mode,
            _ => return Ok(left.bits() == right.bits()),
        };
        if (mode == Mode::Equal || left.bits() != right.bits()) && self.is_new(left, right, mode) {
            self.pending.push((left.clone(), right.clone(), mode));
        }
        Ok(true)
    }

    fn is_new(&mut self, left: &Value, right: &Value, mode: Mode) -> bool {
        self.pairs += 1;
        if self.pairs <= UNREMEMBERED_PAIRS || !(left.is_shared() && right.is_shared()) {
            return true;
        }
        let is_new = self.visited.get_or_insert_default().insert((left.bits(), right.bits(), mode));
        if is_new {
            self.kept.extend([left.clone(), right.clone()]);
        }
        is_new
    }

    fn open(&mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        if let (Some(left), Some(right)) = (left.as_array(), right.as_array()) {
            return self.elements(left, right, mode);
        }
        if let (Some(left), Some(right)) = (left.as_map(), right.as_map()) {
            return Ok(self.elements(&left.0, &right.0, Mode::Identical)?
                && self.elements(&left.1, &right.1, mode)?);
        }
        if let (Some(left), Some(right)) = (left.as_record(), right.as_record())
            && let Some(same) = self.entities(left, right)?
        {
            return Ok(same);
        }
        let stored = |value| Ok::<_, crate::Fault>(ribo_ir::Data::from(materialize(value)?.root));
        Ok(stored(left)? == stored(right)?)
    }

    /// `None` if only their bytes can tell.
    fn entities(&mut self, left: &Record, right: &Record) -> Result<Option<bool>> {
        heap::work(16)?;
        Ok(Some(match (&left.class().family, &right.class().family) {
            (
                Family::Entity { .. } | Family::Opaque { .. },
                Family::Entity { .. } | Family::Opaque { .. },
            ) => {
                let mut same = left.class_id() == right.class_id();
                for (left, right) in left.fields().zip(right.fields()) {
                    same = same && self.compare(&left, &right, Mode::Identical)?;
                }
                same
            }
            (Family::Error, Family::Error) => {
                self.compare(&left.at(0), &right.at(0), Mode::Identical)?
            }
            (Family::Dict, Family::Dict) => {
                let [left, right] =
                    [left, right].map(|record| Dict::try_from(Value::from(record.clone())));
                let (left, right) = (left?, right?);
                self.elements(&left.keys()?, &right.keys()?, Mode::Identical)?
                    && self.elements(&left.values()?, &right.values()?, Mode::Identical)?
            }
            _ => return Ok(None),
        }))
    }

    fn elements(&mut self, left: &Array, right: &Array, mode: Mode) -> Result<bool> {
        if left.len() != right.len() {
            return Ok(false);
        }
        heap::work(2 * left.len())?;
        if !left.as_integers().is_empty() && !right.as_integers().is_empty() {
            return Ok(left.as_integers() == right.as_integers());
        }
        for (left, right) in left.iter().zip(right.iter()) {
            if !self.compare(&left, &right, mode)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
