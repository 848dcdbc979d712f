//! Frames and envelopes (§1.6 and §3.1).
//!
//! A frame is a length in four big-endian bytes, and then that much canonical CBOR.

use std::io::{Read, Write};

use ribo_ir::{Data, Entities, Entity};

use crate::Error;

pub const MAX_FRAME_BYTES: usize = 16 << 20;
/// A byte of CBOR may become 32 bytes of data.
const MAX_DECODED_BYTES: usize = 256 << 20;

/// A request or a response, and the entities that it refers to.
pub struct Envelope {
    pub root: Entity,
    pub included: Entities,
}

impl Envelope {
    pub fn new(root: Entity, included: impl IntoIterator<Item = Entity>) -> Self {
        Self { root, included: included.into_iter().map(|it| (it.hash(), it)).collect() }
    }

    pub fn write(&self, stream: &mut impl Write) -> Result<(), Error> {
        let included = Data::map(self.included.values().map(|it| (it.hash(), embed(it))));
        let payload = Data::map([("root", embed(&self.root)), ("included", included)]).encode();
        if payload.len() > MAX_FRAME_BYTES {
            return Err(Error::LargeRequest { bytes: payload.len(), limit: MAX_FRAME_BYTES });
        }
        Ok(stream.write_all(&[&(payload.len() as u32).to_be_bytes(), &payload[..]].concat())?)
    }

    /// Reads a frame, and checks the hash of each entity in it.
    pub fn read(stream: &mut impl Read) -> Result<Self, Error> {
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length) as usize;
        if length > MAX_FRAME_BYTES {
            return Err(Error::LargeFrame { bytes: length, limit: MAX_FRAME_BYTES });
        }
        let mut payload = vec![0; length];
        stream.read_exact(&mut payload)?;
        let envelope = Data::decode_within(&payload, MAX_DECODED_BYTES)?;
        let root = extract(envelope.get("root"))?;
        Ok(Self { root, included: included_in(&envelope)? })
    }
}

/// An entity as it stands in data: `{type, data, content_hash}`.
pub fn embed(entity: &Entity) -> Data {
    Data::map([
        ("type", entity.type_name().into()),
        ("data", entity.data().clone()),
        ("content_hash", entity.hash().into()),
    ])
}

/// The inverse of [`embed`]. Peers leave the hash out of some results, which the hash of the
/// response covers.
pub fn extract(embedded: Option<&Data>) -> Result<Entity, Error> {
    let field = |name| embedded?.get(name);
    let (Some(type_name), Some(data)) = (field("type").and_then(Data::as_text), field("data"))
    else {
        return Err(Error::Protocol("an entity lacks its type or its data"));
    };
    let entity = Entity::new(type_name, data.clone());
    field("content_hash").map_or(Ok(()), |claimed| check(&entity, claimed)).map(|()| entity)
}

/// The entities in the field `included` of an envelope's data.
pub(crate) fn included_in(envelope: &Data) -> Result<Entities, Error> {
    let entries = envelope.get("included").and_then(Data::as_map).unwrap_or_default().iter();
    let checked = entries.map(|(claimed, embedded)| {
        let entity = extract(Some(embedded))?;
        check(&entity, claimed).map(|()| (entity.hash(), entity))
    });
    checked.collect()
}

fn check(entity: &Entity, claimed: &Data) -> Result<(), Error> {
    match claimed.as_hash() {
        Some(hash) if hash == entity.hash() => Ok(()),
        Some(hash) => Err(Error::WrongHash(hash)),
        None => Err(Error::Protocol("a hash is not in the format ecfv1-sha256")),
    }
}
