//! A copy of values that belongs to no heap. Unlike stored data, it keeps nested entities in place.

use foldhash::HashMap;
use ribo_runtime::Result;
use ribo_runtime::library::Dict;
use ribo_runtime::value::{Array, Class, Family, Kind, Record, Value};
use serde::{Deserialize, Serialize};

/// Each whole comes before its parts, the last part first. Read backwards, it is a stack program.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Flat {
    classes: Vec<Class>,
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
enum Item {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
    Array(usize),
    /// So many keys, then as many values.
    Dict(usize),
    /// With the position of its class.
    Record(usize),
}

/// About what an item takes, besides its text.
const ITEM_BYTES: usize = 8;

impl Flat {
    /// `None` if the values hold a closure, or take more than about `bytes`.
    pub fn of(values: &[Value], bytes: usize) -> Option<Self> {
        let (mut flat, mut room, mut pending) = (Self::default(), bytes, values.to_vec());
        let mut positions = HashMap::default();
        while let Some(value) = pending.pop() {
            let mut take = |bytes: usize| room.checked_sub(bytes).map(|rest| room = rest);
            take(value.as_bytes().map_or(0, <[u8]>::len))?;
            flat.items.push(match value.kind() {
                Kind::Null => Item::Null,
                Kind::Bool => Item::Bool(value.bits() != 0),
                Kind::Int => Item::Int(value.bits().cast_signed()),
                Kind::UInt => Item::UInt(value.bits()),
                Kind::Float => Item::Float(value.bits()),
                Kind::Text => Item::Text(value.as_text()?.to_string()),
                Kind::Bytes => Item::Bytes(value.as_bytes()?.to_vec()),
                Kind::Closure => return None,
                Kind::Array => {
                    let array = value.as_array()?;
                    take(ITEM_BYTES * array.len())?;
                    pending.extend(array.iter().map(|element| element.owned()));
                    Item::Array(array.len())
                }
                _ if value.as_record()?.class().family == Family::Dict => {
                    let dict = Dict::try_from(value).ok()?;
                    take(2 * ITEM_BYTES * dict.len())?;
                    for column in [dict.keys().ok()?, dict.values().ok()?] {
                        pending.extend(column.iter().map(|part| part.owned()));
                    }
                    Item::Dict(dict.len())
                }
                _ => {
                    let record = value.as_record()?;
                    take(ITEM_BYTES * record.fields().len())?;
                    pending.extend(record.fields().map(|field| field.owned()));
                    Item::Record(*positions.entry(record.class_id()).or_insert_with(|| {
                        flat.classes.push(record.class().clone());
                        flat.classes.len() - 1
                    }))
                }
            });
        }
        Some(flat)
    }

    /// The values again, in the current heap.
    pub fn build(&self) -> Result<Vec<Value>> {
        let classes = self.classes.iter().map(Class::intern).collect::<Result<Vec<_>>>()?;
        let mut stack = Vec::new();
        for item in self.items.iter().rev() {
            let mut parts = |count: usize| stack.split_off(stack.len() - count);
            let value = match *item {
                Item::Null => Value::NULL,
                Item::Bool(value) => value.into(),
                Item::Int(number) => number.into(),
                Item::UInt(number) => Value::unsigned(number),
                Item::Float(bits) => f64::from_bits(bits).into(),
                Item::Text(ref text) => Value::text(text)?,
                Item::Bytes(ref bytes) => Value::bytes(bytes)?,
                Item::Array(len) => Array::collect(parts(len).into_iter().map(Ok))?.into(),
                Item::Dict(len) => {
                    let (values, keys) = (parts(len), parts(len));
                    let mut entries = keys.into_iter().zip(values);
                    entries.try_fold(Dict::new()?, |dict, (key, it)| dict.with(key, it))?.into()
                }
                Item::Record(at) => {
                    Record::new(classes[at], &mut parts(self.classes[at].fields.len()))?.into()
                }
            };
            stack.push(value);
        }
        Ok(stack)
    }
}
