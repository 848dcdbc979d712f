//! Entities: a type name and data, named by the hash of their encoding.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use crate::cbor::{self, Encoder};
use crate::{Data, DecodeError, Hash, MAX_DATA_DEPTH};

/// An immutable entity, cheap to clone.
#[derive(Clone)]
pub struct Entity(Arc<Inner>);

/// Entities by hash, in order of insertion.
pub type Entities = IndexMap<Hash, Entity, foldhash::fast::RandomState>;

struct Inner {
    hash: Hash,
    type_name: Cow<'static, str>,
    encoded: Box<[u8]>,
    /// Decoded on demand for built nodes, most of which are only ever hashed and stored.
    data: OnceLock<Data>,
    /// Whether readers are [lent](Entity::lend) a copy, so that this one stays undecoded.
    is_compact: bool,
}

impl Entity {
    pub fn new(type_name: impl Into<String>, data: Data) -> Entity {
        let type_name = type_name.into();
        let encoded = encode(&type_name, |encoder| encoder.data(&data));
        Entity::assemble(type_name.into(), encoded, data.into())
    }

    /// The entity whose data `write` encodes, canonically and within [`MAX_DATA_DEPTH`].
    pub(crate) fn written(type_name: &'static str, write: impl FnOnce(&mut Encoder)) -> Entity {
        Entity::assemble(type_name.into(), encode(type_name, write), OnceLock::new())
    }

    /// Reads the canonical CBOR of `{type, data}`.
    pub fn decode(bytes: &[u8]) -> Result<Entity, DecodeError> {
        let (type_name, data) = split(cbor::decode(bytes, MAX_DATA_DEPTH + 1)?)?;
        Ok(Entity::assemble(type_name.into(), bytes.into(), data.into()))
    }

    /// The entity that the map `{type, data}` describes.
    pub(crate) fn from_fields(fields: Data) -> Result<Entity, DecodeError> {
        split(fields).map(|(type_name, data)| Entity::new(type_name, data))
    }

    fn assemble(type_name: Cow<'static, str>, encoded: Box<[u8]>, data: OnceLock<Data>) -> Entity {
        let (hash, is_compact) = (Hash::of(&encoded), false);
        Entity(Arc::new(Inner { hash, type_name, encoded, data, is_compact }))
    }

    /// The same entity without its decoded data, which takes many times the memory of its bytes.
    pub(crate) fn compact(&self) -> Entity {
        self.undecoded(true)
    }

    /// The same entity, for a reader that may decode it.
    pub(crate) fn lend(&self) -> Entity {
        if self.0.is_compact { self.undecoded(false) } else { self.clone() }
    }

    fn undecoded(&self, is_compact: bool) -> Entity {
        let Inner { hash, type_name, encoded, .. } = &*self.0;
        let (type_name, encoded, data) = (type_name.clone(), encoded.clone(), OnceLock::new());
        Entity(Arc::new(Inner { hash: *hash, type_name, encoded, data, is_compact }))
    }

    pub fn type_name(&self) -> &str {
        &self.0.type_name
    }

    pub fn data(&self) -> &Data {
        self.0.data.get_or_init(|| {
            let parts = cbor::decode(self.encoded(), MAX_DATA_DEPTH + 1).and_then(split);
            parts.expect("a written entity is canonical").1
        })
    }

    pub fn hash(&self) -> Hash {
        self.0.hash
    }

    pub fn encoded(&self) -> &[u8] {
        &self.0.encoded
    }

    pub fn encode(&self) -> Vec<u8> {
        self.encoded().to_vec()
    }

    /// Whether the data nests deeper than [`MAX_DATA_DEPTH`], so that it could not be read back.
    pub fn is_too_deep(&self) -> bool {
        self.0.data.get().is_some_and(|data| data.is_deeper_than(MAX_DATA_DEPTH))
    }
}

fn encode(type_name: &str, write_data: impl FnOnce(&mut Encoder)) -> Box<[u8]> {
    let mut encoder = Encoder { bytes: Vec::with_capacity(192) };
    encoder.map(2);
    encoder.text("data");
    write_data(&mut encoder);
    encoder.text("type");
    encoder.text(type_name);
    encoder.bytes.into()
}

fn split(entity: Data) -> Result<(String, Data), DecodeError> {
    if let Data::Map(entries) = entity
        && let Ok([(first, data), (second, Data::Text(type_name))]) = <[_; 2]>::try_from(entries)
        && (first.as_text(), second.as_text()) == (Some("data"), Some("type"))
    {
        return Ok((type_name, data));
    }
    Err(DecodeError::NotAnEntity)
}

impl PartialEq for Entity {
    fn eq(&self, other: &Entity) -> bool {
        self.hash() == other.hash()
    }
}

impl Eq for Entity {}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entity").field(&self.type_name()).field(self.data()).finish()
    }
}
