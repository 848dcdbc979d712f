//! Data without a type, as the tree stores it and as handlers reply.
//!
//! It is what JSON would hold, in the IR's own arrays and maps, so that a program in the IR can read
//! it as it is. Some things that a type may need later have no place in JSON:
//!
//! | What | Is kept as |
//! |---|---|
//! | The order of a map's keys | The positions of the keys, in order, under the extra key null |
//! | The names of a variant's fields | The names, under the extra key null of `{"Name":[…]}` |
//! | `Some(None)` and `Some(())` | The entity `Some` of a program, around the null |
//! | A decimal's digits, and a time's zone | The library's own entity |
//! | The name of a host's enum member that is also a text or a number | An entity with both |
//!
//! Every other key is a text, so the extra one cannot collide. It is left out where it says nothing.

use ribo_ir::{VARIANT_FIELD, key_order};

use super::{ConvertError, Converted, OPTION};
use crate::fault::Result;
use crate::limits::{self, Reservation};
use crate::value::{Array, Family, Kind, Value};

const MEMBER: &str = "ribo/Member";

/// The entries of a map, in the order in which they were given.
pub struct Entries {
    pub keys: Array,
    pub values: Array,
    /// Set if the one entry is a variant and its payload, whose fields have these names.
    pub field_names: Option<Array>,
}

pub(super) fn some(content: Value) -> Result<Value> {
    // Any other content is its own `Some`, as in JSON.
    if !matches!(content.kind(), Kind::Null | Kind::Entity) {
        return Ok(content);
    }
    Value::entity(OPTION, [("0".into(), content), (VARIANT_FIELD.into(), Value::text("Some")?)])
}

pub(super) fn member(name: &str, value: Value) -> Result<Value> {
    Value::entity(MEMBER, [("name".into(), Value::text(name)?), ("value".into(), value)])
}

/// The name and the value of what [`member`] made.
pub(super) fn as_member(value: &Value) -> Option<[Value; 2]> {
    let record = value.as_record().filter(|record| {
        matches!(&record.class().family, Family::Entity { type_name, .. } if &**type_name == MEMBER)
    })?;
    let field = |name| record.class().slot(name).map(|slot| record.at(slot).owned());
    Some([field("name")?, field("value")?])
}

pub(super) fn variant(name: &str, payload: Array) -> Result<Value> {
    map(Array::collect([Value::text(name)])?, Array::collect([Ok(payload.into())])?, None)
}

/// A variant whose `payload` has fields with these `names`.
pub fn variant_with_names(name: &str, payload: Array, names: Array) -> Result<Value> {
    let (keys, values) = ([Value::text(name)], [Ok(payload.into())]);
    map(Array::collect(keys)?, Array::collect(values)?, Some(names).filter(|it| !it.is_empty()))
}

/// A map if the keys are texts, and otherwise an array of pairs.
pub(super) fn object(keys: &Array, values: &Array, keeps_order: bool) -> Converted {
    if keys.iter().any(|key| key.kind() != Kind::Text) {
        let pair = |at| Array::collect([keys, values].map(|it| Ok(it.at(at).owned())));
        return Ok(Array::collect((0..keys.len()).map(|at| pair(at).map(Value::from)))?.into());
    }
    let sorted = canonical_order(keys)?;
    let name = |at: usize| keys.at(at).as_text().map(|name| name.to_string()).unwrap_or_default();
    let is_repeated = |[a, b]: &&[usize; 2]| keys.at(*a).as_bytes() == keys.at(*b).as_bytes();
    if let Some(&[twice, _]) = sorted.array_windows().find(is_repeated) {
        return Err(ConvertError::new("it is given twice").in_field(&name(twice)));
    }
    if sorted.is_sorted() {
        return Ok(map(keys.clone(), values.clone(), None)?);
    }
    let mut order = None;
    if keeps_order {
        let order = order.insert(Array::integers(sorted.len(), |_| 0)?);
        sorted.iter().enumerate().try_for_each(|(position, &at)| order.set(at, position.into()))?;
    }
    let positions = || sorted.iter().copied();
    Ok(map(pick(keys, positions())?, pick(values, positions())?, order)?)
}

/// The positions of these texts, sorted as the IR and canonical CBOR sort keys.
fn canonical_order(keys: &Array) -> Result<Vec<usize>> {
    let _room = Reservation::new(keys.len() * size_of::<usize>())?;
    let mut positions = Vec::from_iter(0..keys.len());
    let text_order = |a: &Value, b: &Value| key_order(text_of(a), text_of(b));
    positions.sort_unstable_by(|&a, &b| text_order(&keys.at(a), &keys.at(b)));
    limits::work(256 * keys.len())?;
    Ok(positions)
}

fn text_of(key: &Value) -> &str {
    key.as_text().map_or("", |text| text)
}

fn pick(array: &Array, positions: impl Iterator<Item = usize>) -> Result<Array> {
    Array::collect(positions.map(|at| Ok(array.at(at).owned())))
}

/// `keys` are texts in canonical order.
fn map(keys: Array, values: Array, extra: Option<Array>) -> Result<Value> {
    let Some(extra) = extra else { return Value::map(keys, values) };
    // Null is encoded in one byte, so only the empty text sorts before it.
    let at = usize::from(text_of(&keys.at(0)).is_empty());
    let with = |array: &Array, added: Value| {
        let [before, after] = [0..at, at..array.len()].map(|it| it.map(|at| array.at(at).owned()));
        Array::collect(before.chain([added]).chain(after).map(Ok))
    };
    Value::map(with(&keys, Value::NULL)?, with(&values, extra.into())?)
}

impl Entries {
    /// `None` if the value is not a map.
    pub fn of_map(value: &Value) -> Result<Option<Self>> {
        let Some((keys, values)) = value.as_map() else { return Ok(None) };
        let extra_at = keys.iter().take(2).position(|key| key.kind() == Kind::Null);
        let extra = extra_at.and_then(|at| values.at(at).as_array().cloned());
        let (Some(extra_at), Some(extra)) = (extra_at, extra.filter(|it| !it.is_empty())) else {
            return Ok(Some(Self { keys, values, field_names: None }));
        };
        let (len, order) = (keys.len() - 1, extra.as_integers());
        let is_order = order.len() == len && order.iter().all(|at| (0..len as i64).contains(at));
        let is_names = len == 1
            && values.at(1 - extra_at).as_array().is_some_and(|it| it.len() == extra.len())
            && extra.iter().all(|name| name.kind() == Kind::Text);
        // A program in the IR may have a key null of its own.
        if !is_order && !is_names {
            return Ok(Some(Self { keys, values, field_names: None }));
        }
        let order = if is_names { &[0] } else { order };
        let positions =
            || order.iter().map(|&at| at as usize + usize::from(at as usize >= extra_at));
        let (keys, values) = (pick(&keys, positions())?, pick(&values, positions())?);
        Ok(Some(Self { keys, values, field_names: is_names.then_some(extra) }))
    }

    /// The same entries in canonical order, if their keys are texts.
    pub fn sorted(self) -> Result<Self> {
        let sorted = canonical_order(&self.keys)?;
        let positions = || sorted.iter().copied();
        Ok(Self {
            keys: pick(&self.keys, positions())?,
            values: pick(&self.values, positions())?,
            ..self
        })
    }
}
