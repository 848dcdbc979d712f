//! The two equalities: `eq`, and being the same key of a dict.
//!
//! Both walk the values depth first with a stack of their own, and visit a pair of shared objects
//! once.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use smallvec::SmallVec;

use crate::fault::{Fault, Result};
use crate::limits::{self, Reservation, STRIDE};
use crate::materialize::materialize;
use crate::scalars::Scalar;
use crate::value::{Array, Dict, Family, Kind, Record, Value, same_bytes};

/// The IR's `eq`: numbers by value, arrays and maps element by element, entities by their bytes.
pub fn equal(left: &Value, right: &Value) -> Result<bool> {
    Walk::default().run(left, right, Mode::Equal)
}

/// Whether two values materialize to the same bytes, but for what [`Scalar::key`] leaves out.
#[inline(always)]
pub fn same_key(left: &Value, right: &Value) -> Result<bool> {
    if left.kind() == right.kind() && is_plainly_same(left, right) {
        return Ok(true);
    }
    same_compound_key(left, right)
}

#[inline(never)]
fn same_compound_key(left: &Value, right: &Value) -> Result<bool> {
    // The usual one is a tuple or a struct of numbers and texts.
    if let (Some(left), Some(right)) = (left.as_record(), right.as_record())
        && left.layout() == right.layout()
        && left.fields().zip(right.fields()).all(|(left, right)| is_plainly_same(&left, &right))
    {
        return Ok(true);
    }
    Walk { are_keys: true, ..Walk::default() }.run(left, right, Mode::Identical)
}

fn integers_of(value: &Value) -> Option<&[i64]> {
    value.as_array()?.as_slice()
}

/// For two values of one kind. A dict's probe has reported the work of hashing as many bytes.
#[inline(always)]
fn is_plainly_same(left: &Value, right: &Value) -> bool {
    let texts = || left.as_bytes().zip(right.as_bytes());
    left.bits() == right.bits() || texts().is_some_and(|(left, right)| same_bytes(left, right))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    Equal,
    Identical,
}

/// Pairs are remembered only after this many, so that small comparisons allocate nothing.
const UNREMEMBERED_PAIRS: usize = 256;
/// About what the table of visited pairs takes for each, with its room to grow.
const VISITED_BYTES: usize = 128;

/// The visited objects are kept alive, so that no address comes to mean another.
type Visited = HashMap<(u64, u64, Mode), [Value; 2], RandomState>;

#[derive(Default)]
struct Walk {
    pending: SmallVec<[Pair; 4]>,
    /// There may be as many pairs as the product of the two sizes, so they count as memory.
    visited: Option<(Visited, Reservation)>,
    pairs: usize,
    are_keys: bool,
}

/// Two compound values that are yet to be compared. Arrays are equal before the element `from`.
struct Pair {
    left: Value,
    right: Value,
    mode: Mode,
    from: usize,
}

impl Walk {
    fn run(mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        if let (Some(left), Some(right)) = (integers_of(left), integers_of(right)) {
            return slices_equal(left, right);
        }
        let mut same = self.compare(left, right, mode)?;
        while same && let Some(pair) = self.pending.pop() {
            same = self.open(&pair)?;
        }
        Ok(same)
    }

    /// Compares what has no parts, and queues the rest.
    fn compare(&mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        let kinds = (left.kind(), right.kind());
        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
            return Ok(a == b && (mode == Mode::Equal || a >= 0 || kinds.0 == kinds.1));
        }
        if let (Some(a), Some(b)) = (left.to_float(), right.to_float()) {
            let same_bytes =
                kinds.0 == kinds.1 && (a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan());
            return Ok(if mode == Mode::Equal { a == b } else { same_bytes });
        }
        if let (Some(a), Some(b)) = (left.as_bytes(), right.as_bytes()) {
            return Ok(kinds.0 == kinds.1 && slices_equal(a, b)?);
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
        if (mode == Mode::Equal || left.bits() != right.bits()) && self.is_new(left, right, mode)? {
            self.queue(left.clone(), right.clone(), mode, 0)?;
        }
        Ok(true)
    }

    #[inline]
    fn queue(&mut self, left: Value, right: Value, mode: Mode, from: usize) -> Result<()> {
        self.pending.try_reserve(1).map_err(|_| Fault::out_of_system_memory())?;
        self.pending.push(Pair { left, right, mode, from });
        Ok(())
    }

    fn is_new(&mut self, left: &Value, right: &Value, mode: Mode) -> Result<bool> {
        self.pairs += 1;
        if self.pairs <= UNREMEMBERED_PAIRS || !(left.is_shared() && right.is_shared()) {
            return Ok(true);
        }
        let (visited, memory) = self.visited.get_or_insert_default();
        let key = (left.bits(), right.bits(), mode);
        limits::work(32)?;
        if visited.contains_key(&key) {
            return Ok(false);
        }
        // With little memory left, the walk goes on without remembering, and only takes longer.
        if limits::memory_left() >= VISITED_BYTES {
            memory.grow(VISITED_BYTES)?;
            visited.insert(key, [left.clone(), right.clone()]);
        }
        Ok(true)
    }

    fn open(&mut self, &Pair { ref left, ref right, mode, from }: &Pair) -> Result<bool> {
        if let (Some(left), Some(right)) = (left.as_array(), right.as_array()) {
            return self.elements(left, right, mode, from);
        }
        if let (Some(left), Some(right)) = (left.as_map(), right.as_map()) {
            return Ok(self.elements(&left.0, &right.0, Mode::Identical, 0)?
                && self.elements(&left.1, &right.1, mode, 0)?);
        }
        if let (Some(left), Some(right)) = (left.as_record(), right.as_record())
            && let Some(same) = self.entities(left, right)?
        {
            return Ok(same);
        }
        let stored = |value| Ok::<_, Fault>(ribo_ir::Data::from(materialize(value)?.root));
        Ok(stored(left)? == stored(right)?)
    }

    /// `None` if only their bytes can tell.
    fn entities(&mut self, left: &Record, right: &Record) -> Result<Option<bool>> {
        limits::work(16 + 4 * left.fields().len())?;
        if self.are_keys
            && let Some(key) = Scalar::key(left)
        {
            return Ok(Some(
                left.class_id() == right.class_id() && Scalar::key(right) == Some(key),
            ));
        }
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
                let (left, right) = (Dict(left.clone()), Dict(right.clone()));
                self.elements(&left.keys()?, &right.keys()?, Mode::Identical, 0)?
                    && self.elements(&left.values()?, &right.values()?, Mode::Identical, 0)?
            }
            _ => return Ok(None),
        }))
    }

    /// Takes a batch of elements at a time, so that the stack grows with depth and not with width.
    fn elements(&mut self, left: &Array, right: &Array, mode: Mode, from: usize) -> Result<bool> {
        const BATCH: usize = 256;
        if left.len() != right.len() {
            return Ok(false);
        }
        if !left.as_integers().is_empty() && !right.as_integers().is_empty() {
            return slices_equal(left.as_integers(), right.as_integers());
        }
        let end = left.len().min(from + BATCH);
        if end < left.len() {
            self.queue(left.clone().into(), right.clone().into(), mode, end)?;
        }
        limits::work(16 + 4 * (end - from))?;
        let references =
            left.references().zip(right.references()).filter(|_| left.storage() == right.storage());
        for index in (from..end).filter(|&at| references.is_none_or(|(a, b)| a[at] != b[at])) {
            if !self.compare(&left.at(index), &right.at(index), mode)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[inline]
fn slices_equal<T: Eq>(left: &[T], right: &[T]) -> Result<bool> {
    if left.len() != right.len() {
        return Ok(false);
    }
    for (left, right) in left.chunks(STRIDE).zip(right.chunks(STRIDE)) {
        limits::work(4 + size_of_val(left) / 16)?;
        if left != right {
            return Ok(false);
        }
    }
    Ok(true)
}
