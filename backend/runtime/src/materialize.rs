//! Values as stored data: each nested entity, closure or error is replaced by its hash.
//!
//! An entity is encoded once however often it is shared, and entities wait in a list, so that their
//! depth costs no stack. The data is charged to the evaluation's memory while it is built.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use ribo_ir::value::{self as types, Captured};
use ribo_ir::{Data, Entity, Hash, MAX_DATA_DEPTH, Repository, VARIANT_FIELD};
use ribo_stack::recurse;

use crate::fault::{Fault, Result, codes};
use crate::limits::{self, Reservation};
use crate::unfold::unfolded_elements;
use crate::value::{DICT_TYPE, Definition, Dict, Family, FunctionKey, Kind, Record, Value};

/// About what the allocator adds to a block.
const BLOCK_BYTES: usize = 24;
/// Arrays that nest this deep may double at each level, so they are measured before they are copied.
const SUSPECT_DEPTH: usize = 8;

pub struct Materialized {
    pub root: Stored,
    /// The entities that were made, each after those it refers to.
    pub entities: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stored {
    Data(Data),
    Entity(Hash),
}

pub fn materialize(value: &Value) -> Result<Materialized> {
    let mut writer = Writer::default();
    let root = writer.root(value)?;
    if let Stored::Data(_) = root {
        require_room_to_encode(writer.memory.bytes())?;
    }
    Ok(Materialized { root, entities: writer.entities })
}

/// An encoding is at most as large as its data, but its buffer grows by doubling.
fn require_room_to_encode(data_bytes: usize) -> Result<()> {
    const SMALL: usize = 1 << 20;
    if data_bytes <= SMALL { Ok(()) } else { limits::require_from_system(2 * data_bytes) }
}

impl Materialized {
    /// The value as an entity; data is wrapped in a `primitive/any`.
    pub fn into_entity(mut self, repository: &dyn Repository) -> Result<(Entity, Vec<Entity>)> {
        let entity = match self.root {
            Stored::Data(data) => {
                self.entities.push(Entity::new(types::PRIMITIVE, data));
                self.entities[self.entities.len() - 1].clone()
            }
            Stored::Entity(hash) => match self.entities.last() {
                Some(entity) if entity.hash() == hash => entity.clone(),
                _ => repository.require(hash)?,
            },
        };
        limits::work(entity.encoded().len())?;
        Ok((entity, self.entities))
    }
}

impl Value {
    /// The data of an entity, or any other value as data.
    pub fn to_data(&self, repository: &dyn Repository) -> Result<Data> {
        Ok(materialize(self)?.into_entity(repository)?.0.data().clone())
    }
}

impl From<Stored> for Data {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Data(data) => data,
            Stored::Entity(hash) => hash.into(),
        }
    }
}

#[derive(Default)]
struct Writer {
    /// By address, which is stable because the root keeps every record alive.
    hashes: HashMap<u64, Hash, RandomState>,
    /// Records that an encoding met and had to leave out.
    waiting: Vec<Record>,
    entities: Vec<Entity>,
    memory: Reservation,
}

impl Writer {
    fn root(&mut self, value: &Value) -> Result<Stored> {
        let first_try = self.stored(value, 0)?;
        if self.waiting.is_empty() {
            return Ok(first_try);
        }
        while let Some(record) = self.waiting.last().cloned() {
            let (address, waiting) = (record.as_ref().bits(), self.waiting.len());
            if self.hashes.contains_key(&address) {
                self.waiting.pop();
            } else if let Some(hash) = self.entity(&record, waiting)? {
                self.hashes.insert(address, hash);
            }
        }
        self.stored(value, 0)
    }

    /// The record's hash, or `None` if it holds records that must come first.
    fn entity(&mut self, record: &Record, waiting: usize) -> Result<Option<Hash>> {
        let (class, charged) = (record.class(), self.memory.bytes());
        let (type_name, data) = match &class.family {
            Family::Entity { type_name, tag } => {
                let names = class.fields.iter().map(|name| &**name);
                let mut fields =
                    Vec::from_iter(tag.iter().map(|tag| (VARIANT_FIELD, Data::from(&**tag))));
                for (name, field) in names.zip(record.fields()) {
                    fields.push((name, self.data(&field, 1)?));
                }
                (&**type_name, Data::map(fields))
            }
            Family::Opaque { type_name } => (&**type_name, self.data(&record.at(0), 0)?),
            Family::Dict => {
                let dict = Dict(record.clone());
                let (keys, values) =
                    (self.data(&dict.keys()?.into(), 1)?, self.data(&dict.values()?.into(), 1)?);
                (DICT_TYPE, Data::map([("keys", keys), ("values", values)]))
            }
            Family::Error => (types::ERROR, Data::map([("code", self.data(&record.at(0), 1)?)])),
            Family::Closure(key) => return self.closure(record, key, waiting),
            Family::Map => unreachable!("a map is data, and never waits"),
        };
        if self.waiting.len() > waiting {
            self.memory.shrink_to(charged);
            return Ok(None);
        }
        require_room_to_encode(self.memory.bytes() - charged)?;
        self.keep(Entity::new(type_name, data)).map(Some)
    }

    fn closure(
        &mut self,
        record: &Record,
        key: &FunctionKey,
        waiting: usize,
    ) -> Result<Option<Hash>> {
        let (params, body) = match &key.definition {
            Definition::Lambda { params, body } => (params, *body),
            &Definition::Stored(hash) => return Ok(Some(hash)),
            Definition::Adapter { .. }
            | Definition::Loop { .. }
            | Definition::Value
            | Definition::Entry { .. } => {
                unreachable!("these are applied at once, and never escape")
            }
        };
        let scope: Vec<(Data, Value)> =
            match record.fields().next().and_then(|scope| scope.as_map()) {
                Some((names, values)) if key.is_open => {
                    let entries = names.iter().zip(values.iter());
                    entries
                        .map(|(name, value)| Ok((self.data(&name, 0)?, value.owned())))
                        .collect::<Result<_>>()?
                }
                _ => {
                    let entries = record.class().fields.iter().zip(record.fields());
                    entries.map(|(name, value)| (Data::from(&**name), value.owned())).collect()
                }
            };
        let mut bindings = Vec::new();
        for (name, value) in scope.into_iter().filter(|(_, value)| !value.is_unbound()) {
            bindings.push(match self.stored(&value, 3)? {
                Stored::Data(data) => (name, Captured::Value(data)),
                Stored::Entity(hash) => (name, Captured::Entity(hash)),
            });
        }
        if self.waiting.len() > waiting {
            return Ok(None);
        }
        let env = if bindings.is_empty() { None } else { Some(self.keep(types::scope(bindings))?) };
        self.keep(types::closure(params, body, env)).map(Some)
    }

    fn stored(&mut self, value: &Value, depth: usize) -> Result<Stored> {
        match value.as_record().filter(|_| value.kind() != Kind::Map) {
            None => self.data(value, depth).map(Stored::Data),
            Some(record) => Ok(self.hashes.get(&value.bits()).map_or_else(
                || {
                    self.waiting.push(record.clone());
                    Stored::Data(Data::Null)
                },
                |&hash| Stored::Entity(hash),
            )),
        }
    }

    fn data(&mut self, value: &Value, depth: usize) -> Result<Data> {
        if depth < SUSPECT_DEPTH {
            self.level(value, depth)
        } else {
            recurse(|| self.level(value, depth))
        }
    }

    fn level(&mut self, value: &Value, depth: usize) -> Result<Data> {
        limits::work(16)?;
        if value.kind().is_counted() {
            self.memory.grow(BLOCK_BYTES + value.as_bytes().map_or(0, <[u8]>::len))?;
        }
        if matches!(value.kind(), Kind::Array | Kind::Map) && depth >= MAX_DATA_DEPTH {
            let message =
                format!("stored arrays and maps nest at most {MAX_DATA_DEPTH} levels deep");
            return Err(Fault::fatal(codes::DEPTH_EXCEEDED, message));
        }
        if let Some(text) = value.as_text() {
            return Ok(Data::from(&**text));
        }
        if let Some(array) = value.as_array() {
            if depth == SUSPECT_DEPTH {
                let elements = usize::try_from(unfolded_elements(value)?).unwrap_or(usize::MAX);
                let bytes = elements.saturating_mul(size_of::<Data>());
                limits::admit(bytes)?;
            }
            self.memory.grow(array.len() * size_of::<Data>())?;
            let mut elements = Vec::with_capacity(array.len());
            for element in array.iter() {
                elements.push(self.data(&element, depth + 1)?);
            }
            return Ok(Data::Array(elements));
        }
        if let Some((keys, values)) = value.as_map() {
            self.memory.grow(2 * keys.len() * size_of::<Data>())?;
            let entries = keys.iter().zip(values.iter());
            let entries = entries.map(|(key, value)| {
                Ok((self.data(&key, depth + 1)?, self.data(&value, depth + 1)?))
            });
            return entries.collect::<Result<_>>().map(Data::Map);
        }
        Ok(match value.kind() {
            Kind::Null => Data::Null,
            Kind::Bool => Data::Bool(value.bits() != 0),
            Kind::Int => Data::Int(value.bits() as i64),
            Kind::UInt => value.bits().into(),
            Kind::Float => Data::Float(f64::from_bits(value.bits())),
            Kind::Bytes => Data::Bytes(value.as_bytes().unwrap_or_default().to_vec()),
            _ => self.stored(value, depth)?.into(),
        })
    }

    fn keep(&mut self, entity: Entity) -> Result<Hash> {
        let fields = entity.data().as_map().map_or(0, size_of_val);
        self.memory.grow(256 + fields + entity.encoded().len())?;
        limits::work(256 + entity.encoded().len())?;
        let hash = entity.hash();
        self.entities.push(entity);
        Ok(hash)
    }
}
