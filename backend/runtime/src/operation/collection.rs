//! The array builtins.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_ir::Data;

use crate::fault::{Fault, Result, codes};
use crate::limits::{self, Reservation};
use crate::materialize::materialize;
use crate::value::expect::{array, integer, owned_array};
use crate::value::object::Storage;
use crate::value::{Array, Kind, Value};

#[inline]
pub(crate) fn element(collection: &Value, index: &Value) -> Result<Value> {
    let elements = array(collection)?;
    Ok(elements.at(position(elements, index)?).owned())
}

#[inline]
pub(crate) fn assoc(collection: Value, index: &Value, value: Value) -> Result<Value> {
    let mut elements = owned_array(collection)?;
    elements.set(position(&elements, index)?, value)?;
    Ok(elements.into())
}

#[inline]
pub(crate) fn count(count: &Value) -> Result<usize> {
    let count = integer(count)?;
    // An array's header has 32 bits for its capacity.
    u32::try_from(count).map(|count| count as usize).map_err(|_| {
        Fault::new(codes::COUNT_OUT_OF_RANGE, format!("an array cannot have {count} elements"))
    })
}

pub(crate) fn concat(collections: Value) -> Result<Value> {
    let mut parts = owned_array(collections)?;
    let (mut shared_kind, mut total, mut checked) = (None, 0, None);
    for part in parts.iter() {
        limits::work(8)?;
        total += if let Some(part) = part.as_array() {
            part.len()
        } else {
            array(&part.owned().forced()?)?.len()
        };
    }
    for part in parts.iter() {
        let part = array(&part)?;
        let storage = part.storage();
        if !part.is_empty() && (checked != Some(storage) || storage == Storage::Mixed) {
            check_kinds(part, &mut shared_kind)?;
            checked = Some(storage);
        }
    }
    let mut joined = Array::empty()?;
    for index in 0..parts.len() {
        limits::work(8)?;
        joined = join(joined, &owned_array(parts.take(index))?)?;
        if joined.storage() != Storage::Mixed && (1..total).contains(&joined.len()) {
            joined.prepare(joined.storage(), total)?;
        }
    }
    Ok(joined.into())
}

#[inline]
pub fn range(length: &Value) -> Result<Value> {
    Ok(Array::integers(count(length)?, |index| index as i64)?.into())
}

#[inline]
pub fn repeat(length: &Value, value: &Value) -> Result<Value> {
    Ok(Array::repeat(value, count(length)?)?.into())
}

#[inline]
pub(crate) fn append(left: Value, right: Value) -> Result<Value> {
    let (left, right) = (owned_array(left.forced()?)?, owned_array(right.forced()?)?);
    append_to(left, &right).map(Value::from)
}

#[inline(always)]
pub fn append_to(left: Array, right: &Array) -> Result<Array> {
    if left.storage() != right.storage() || left.storage() == Storage::Mixed {
        check_both(&left, right)?;
    }
    join(left, right)
}

#[inline]
fn check_both(left: &Array, right: &Array) -> Result<()> {
    if left.is_empty() && right.storage() != Storage::Mixed {
        return Ok(());
    }
    let mut shared_kind = None;
    [left, right].into_iter().try_for_each(|side| check_kinds(side, &mut shared_kind))
}

#[inline]
pub(crate) fn push(collection: Value, value: Value) -> Result<Value> {
    let mut elements = owned_array(collection.forced()?)?;
    if elements.storage() != Storage::Packed(value.kind()) {
        let mut shared_kind = None;
        check_kinds(&elements, &mut shared_kind)?;
        check_kind(value.kind(), &mut shared_kind)?;
    }
    elements.push(value)?;
    Ok(elements.into())
}

pub(crate) fn collect(collection: Value, value: Value, expected: &Value) -> Result<Value> {
    let mut elements = owned_array(collection)?;
    elements.reserve_for(value.kind(), count(expected)?)?;
    elements.push(value)?;
    Ok(elements.into())
}

pub(crate) fn group(members: &Array, keys: &Array) -> Result<Value> {
    let mut groups = IndexMap::<Vec<u8>, (Value, Array), RandomState>::default();
    let mut memory = Reservation::default();
    for (member, key) in members.iter().zip(keys.iter()) {
        limits::work(128)?;
        let bytes = Data::from(materialize(&key)?.root).encode();
        let group = match groups.entry(bytes) {
            indexmap::map::Entry::Occupied(group) => group.into_mut(),
            indexmap::map::Entry::Vacant(place) => {
                memory.grow(place.key().len() + 96)?;
                place.insert((key.owned(), Array::empty()?))
            }
        };
        group.1.push(member.owned())?;
    }
    drop(memory);
    let entity = |(key, members): (Value, Array)| {
        Value::entity(
            "system/compute/group",
            [("key".into(), key), ("members".into(), members.into())],
        )
    };
    Ok(Array::collect(groups.into_values().map(entity))?.into())
}

#[cold]
pub fn index_out_of_range(index: i64, len: usize) -> Fault {
    Fault::new(codes::INDEX_OUT_OF_RANGE, format!("the index is {index}, but the length is {len}"))
}

#[inline]
fn position(elements: &Array, index: &Value) -> Result<usize> {
    let index = integer(index)?;
    if (index as usize) < elements.len() {
        Ok(index as usize)
    } else {
        Err(index_out_of_range(index, elements.len()))
    }
}

#[inline(always)]
fn join(mut left: Array, right: &Array) -> Result<Array> {
    if left.capacity() == 0 {
        return Ok(right.clone());
    }
    left.extend(right)?;
    Ok(left)
}

fn check_kinds(elements: &Array, shared: &mut Option<Kind>) -> Result<()> {
    let distinct = if elements.storage() == Storage::Mixed { elements.len() } else { 1 };
    for element in elements.iter().take(distinct) {
        limits::work(4)?;
        check_kind(element.kind(), shared)?;
    }
    Ok(())
}

fn check_kind(kind: Kind, shared: &mut Option<Kind>) -> Result<()> {
    let kind = match kind {
        Kind::Error => return Ok(()),
        Kind::UInt => Kind::Int,
        Kind::Closure => Kind::Entity,
        kind => kind,
    };
    match shared.replace(kind) {
        Some(other) if other != kind => {
            let message = format!(
                "`concat` cannot join {} and {} in one array",
                other.described(),
                kind.described()
            );
            Err(Fault::new(codes::TYPE_MISMATCH, message))
        }
        _ => Ok(()),
    }
}
