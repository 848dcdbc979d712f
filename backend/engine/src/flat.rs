//! A copy of values that belongs to no heap. Unlike stored data, it keeps nested entities in place,
//! and what is shared stays shared.

use std::collections::BTreeSet;

use foldhash::HashMap;
use ribo_ir::Hash;
use ribo_runtime::code::Definition;
use ribo_runtime::value::Dict;
use ribo_runtime::value::object::Storage;
use ribo_runtime::value::{Array, Class, ClassId, Family, Kind, Record, Value};
use ribo_runtime::{HeapAccess, Result};
use serde::{Deserialize, Serialize};

/// A stack program: each whole comes after its parts.
#[derive(Default, Serialize, Deserialize)]
pub struct Flat {
    classes: Vec<Class>,
    items: Vec<Item>,
    /// The positions that an [`Item::Again`] names.
    repeated: BTreeSet<usize>,
    #[serde(skip)]
    bytes: usize,
}

#[derive(Serialize, Deserialize)]
enum Item {
    Scalar(Kind, u64),
    /// An array of scalars of one kind.
    Scalars(Kind, Box<[u64]>),
    Text(Box<str>),
    Bytes(Box<[u8]>),
    Array(usize),
    /// So many keys, then as many values.
    Dict(usize),
    /// With the position of its class.
    Record(usize),
    /// What the item at this position made.
    Again(usize),
}

/// The address is that of a value that may be met again.
enum Task {
    Copy(Value, Option<u64>),
    Finish(Item, Option<u64>),
}

/// About what an item takes, besides its text.
const ITEM_BYTES: usize = 8;

impl Flat {
    /// `None` if the values take more than about `bytes`.
    pub fn of(values: &[Value], bytes: usize) -> Result<Option<Self>> {
        let (mut flat, mut room) = (Self::default(), bytes);
        let mut tasks = Vec::from_iter(values.iter().rev().map(Task::copy));
        let (mut classes, mut finished) = (HashMap::default(), HashMap::default());
        while let Some(task) = tasks.pop() {
            match task {
                Task::Copy(_, Some(address)) if let Some(&position) = finished.get(&address) => {
                    flat.repeated.insert(position);
                    flat.items.push(Item::Again(position));
                }
                Task::Copy(value, address) => {
                    let Some(rest) = room.checked_sub(own_bytes(&value)) else { return Ok(None) };
                    room = rest;
                    flat.open(&value, address, &mut classes, &mut tasks)?;
                }
                Task::Finish(item, address) => {
                    finished.extend(address.map(|address| (address, flat.items.len())));
                    flat.items.push(item);
                }
            }
        }
        Ok(Some(Self { bytes: bytes - room, ..flat }))
    }

    /// How much of its allowance [`Flat::of`] used.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds the task of finishing `value`, and on top of it those of copying its parts.
    fn open(
        &mut self,
        value: &Value,
        address: Option<u64>,
        classes: &mut HashMap<ClassId, usize>,
        tasks: &mut Vec<Task>,
    ) -> Result<()> {
        let mut finish = |item| tasks.push(Task::Finish(item, address));
        if let Some(array) = value.as_array() {
            match array.storage() {
                Storage::Packed(kind) if !kind.is_counted() && !array.is_empty() => {
                    finish(Item::Scalars(kind, array.iter().map(|it| it.bits()).collect()));
                }
                _ => {
                    finish(Item::Array(array.len()));
                    tasks.extend(array.iter().rev().map(|it| Task::copy(&it)));
                }
            }
        } else if value.as_record().is_some_and(Record::is_dict) {
            let dict = Dict::try_from(value.clone())?;
            finish(Item::Dict(dict.len()));
            for column in [dict.values()?, dict.keys()?] {
                tasks.extend(column.iter().rev().map(|it| Task::copy(&it)));
            }
        } else if let Some(record) = value.as_record() {
            finish(Item::Record(*classes.entry(record.class_id()).or_insert_with(|| {
                self.classes.push(record.class().clone());
                self.classes.len() - 1
            })));
            tasks.extend(record.fields().rev().map(|it| Task::copy(&it)));
        } else {
            finish(match (value.as_text(), value.as_bytes()) {
                (Some(text), _) => Item::Text((**text).into()),
                (_, Some(bytes)) => Item::Bytes(bytes.into()),
                _ => Item::Scalar(value.kind(), value.bits()),
            });
        }
        Ok(())
    }

    /// The code of each kind of closure in it, which a repository must have for them to be called.
    pub fn closures(&self) -> impl Iterator<Item = Hash> {
        self.classes.iter().filter_map(|class| match &class.family {
            Family::Closure(key) => match key.definition {
                Definition::Lambda { body: hash, .. } | Definition::Stored(hash) => Some(hash),
                _ => None,
            },
            _ => None,
        })
    }

    /// The values again, in the current heap.
    pub fn build(&self, heap: HeapAccess) -> Result<Vec<Value>> {
        let classes = self.classes.iter().map(Class::intern).collect::<Result<Vec<_>>>()?;
        let (mut stack, mut made) = (Vec::new(), HashMap::<usize, Value>::default());
        for (position, item) in self.items.iter().enumerate() {
            let mut parts = |count: usize| stack.split_off(stack.len() - count);
            let value = match *item {
                Item::Scalar(kind, bits) => Value::scalar(kind, bits),
                Item::Scalars(kind, ref words) => {
                    heap.array(words.iter().map(|&bits| Ok(Value::scalar(kind, bits))))?.into()
                }
                Item::Text(ref text) => heap.text(text)?,
                Item::Bytes(ref bytes) => heap.bytes(bytes)?,
                Item::Array(len) => heap.array(parts(len).into_iter().map(Ok))?.into(),
                Item::Dict(len) => {
                    let (values, keys) = (parts(len), parts(len));
                    let mut entries = keys.into_iter().zip(values);
                    entries.try_fold(heap.dict()?, |dict, (key, it)| dict.with(key, it))?.into()
                }
                Item::Record(at) => {
                    heap.record(classes[at], &mut parts(self.classes[at].fields.len()))?.into()
                }
                Item::Again(earlier) => made[&earlier].clone(),
            };
            if self.repeated.contains(&position) {
                made.insert(position, value.clone());
            }
            stack.push(value);
        }
        Ok(stack)
    }
}

impl Task {
    fn copy(value: &Value) -> Self {
        let address = value.is_shared().then(|| value.bits());
        Self::Copy(value.clone(), address)
    }
}

/// What a value takes, without what its parts hold in turn.
fn own_bytes(value: &Value) -> usize {
    let parts = match value.as_record() {
        Some(dict) if dict.is_dict() => 2 * dict.at(Dict::LEN).bits() as usize,
        Some(record) => record.fields().len(),
        None => value.as_array().map_or(0, Array::len),
    };
    ITEM_BYTES * parts + value.as_bytes().map_or(0, <[u8]>::len)
}
