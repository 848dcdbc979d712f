//! Bundles (`.ribx`): a program and its entities in one file.
//!
//! A bundle is the entity `system/envelope {root, included}`, where it and every entity in it carry
//! their `content_hash`. An artifact has exactly one bundle, so whatever is read must encode back
//! to the same bytes. Memory is counted as entities are read, before it is taken.

use ribo_budget::{Budget, Exhausted};

use crate::cbor::{Decoder, Encoder, Major};
use crate::code::{self, NamingError};
use crate::{
    Artifact, Data, DecodeError, Entities, Entity, Hash, MAX_DATA_DEPTH, Metered, Node, Program,
    StoreError,
};

pub const MAX_BUNDLE_BYTES: usize = 256 << 20;
pub const MAX_ENTITY_BYTES: usize = 16 << 20;

/// The file, and the copies of it that are made to check it and to keep its entities.
const COPIES: usize = 5;
/// About what an entity takes besides its data, here and while its functions' names are checked.
const ENTITY_BYTES: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BundleError {
    #[error("this is not a ribo bundle")]
    NotABundle,
    #[error("the bundle is cut short")]
    Truncated,
    #[error("the bundle is damaged or has been altered")]
    Altered,
    #[error("the bundle is damaged or has been altered: {0} does not match its content")]
    WrongHash(Hash),
    #[error("the bundle is damaged: {0}")]
    Undecodable(DecodeError),
    #[error(
        "a bundle holds at most {} MiB, and one entity in it at most {} MiB",
        MAX_BUNDLE_BYTES >> 20,
        MAX_ENTITY_BYTES >> 20
    )]
    TooLarge,
    #[error(transparent)]
    Exhausted(#[from] Exhausted),
    #[error("the bundle is inconsistent: {0}")]
    Misnamed(#[from] NamingError),
    #[error("the bundle is inconsistent: {0}")]
    Inconsistent(#[from] StoreError),
}

const ENVELOPE: &str = "system/envelope";
const CONTENT_HASH: &str = "content_hash";

/// The same artifact always gives the same bytes.
pub fn encode(artifact: &Artifact) -> Result<Vec<u8>, BundleError> {
    let root = artifact.program.to_entity();
    let all = || artifact.entities.values().chain([&root]);
    if all().any(Entity::is_too_deep) {
        return Err(StoreError::TooDeep.into());
    }
    let bytes = envelope(&root, &artifact.entities);
    if bytes.len() > MAX_BUNDLE_BYTES || all().any(|e| e.encoded().len() > MAX_ENTITY_BYTES) {
        return Err(BundleError::TooLarge);
    }
    Ok(bytes)
}

/// Reads a bundle, checking every hash and that functions are rightly named. Its root is a
/// program, or an expression, which is taken as a program of its own.
pub fn decode(bytes: &[u8]) -> Result<Artifact, BundleError> {
    decode_within(bytes, &Budget::default())
}

/// As [`decode`], within a budget. A bundle may need forty times its size in memory.
pub fn decode_within(bytes: &[u8], budget: &Budget) -> Result<Artifact, BundleError> {
    let artifact = read(bytes, budget);
    if matches!(artifact, Err(BundleError::Undecodable(DecodeError::NoRoom))) {
        budget.allocate(usize::MAX);
    }
    budget.check()?;
    artifact
}

fn read(bytes: &[u8], budget: &Budget) -> Result<Artifact, BundleError> {
    if bytes.len() > MAX_BUNDLE_BYTES {
        return Err(BundleError::TooLarge);
    }
    let opening = opening();
    let Some(rest) = bytes.strip_prefix(&opening.bytes[..]) else {
        let is_cut = !bytes.is_empty() && opening.bytes.starts_with(bytes);
        return Err(if is_cut { BundleError::Truncated } else { BundleError::NotABundle });
    };
    let mut decoder = Decoder::new(rest, budget.room());
    decoder.charge(COPIES * bytes.len())?;
    let root = read_entity(&mut decoder)?;
    decoder.data(0)?;
    let mut entities = Entities::default();
    for _ in 0..decoder.head(Major::Map)? {
        decoder.data(0)?;
        let entity = read_entity(&mut decoder)?;
        entities.insert(entity.hash(), entity);
        budget.allocate(budget.room() - decoder.room);
        budget.check()?;
    }
    let expected = envelope(&root, &entities);
    if expected != bytes {
        let is_cut = expected.starts_with(bytes);
        return Err(if is_cut { BundleError::Truncated } else { BundleError::Altered });
    }

    let program = match Node::decode(&root) {
        Some(_) => Program::new(entities.entry(root.hash()).or_insert(root).hash()),
        None => Program::from_entity(&root)?,
    };
    let artifact = Artifact { program, entities };
    if let Some(part) = artifact.program.parts().find(|part| !artifact.entities.contains_key(part))
    {
        return Err(StoreError::Missing(part).into());
    }
    code::check(&artifact.program.bindings, &Metered { repository: &artifact, budget })?;
    Ok(artifact)
}

/// What comes before the root.
fn opening() -> Encoder {
    let mut encoder = Encoder::default();
    encoder.map(3);
    encoder.text("data");
    encoder.map(2);
    encoder.text("root");
    encoder
}

fn envelope(root: &Entity, included: &Entities) -> Vec<u8> {
    let mut included: Vec<_> = included.values().collect();
    included.sort_unstable_by_key(|entity| entity.hash());
    let plain = Entity::written(ENVELOPE, |encoder| {
        encoder.map(2);
        encoder.text("root");
        write_entity(encoder, root);
        encoder.text("included");
        encoder.map(included.len());
        for entity in included {
            encoder.byte_string(&entity.hash().to_bytes());
            write_entity(encoder, entity);
        }
    });
    let mut encoder = Encoder::default();
    write_entity(&mut encoder, &plain);
    encoder.bytes
}

/// `content_hash` sorts last, so it is added to the entity's own two fields as they are encoded.
fn write_entity(encoder: &mut Encoder, entity: &Entity) {
    encoder.map(3);
    encoder.bytes.extend_from_slice(&entity.encoded()[1..]);
    encoder.text(CONTENT_HASH);
    encoder.byte_string(&entity.hash().to_bytes());
}

fn read_entity(decoder: &mut Decoder) -> Result<Entity, BundleError> {
    decoder.charge(ENTITY_BYTES)?;
    let Data::Map(mut fields) = decoder.data(MAX_DATA_DEPTH + 1)? else {
        return Err(BundleError::Altered);
    };
    let claimed = fields.pop().and_then(|field| field.1.as_hash()).ok_or(BundleError::Altered)?;
    let entity = Entity::from_fields(Data::Map(fields))?;
    if entity.encoded().len() > MAX_ENTITY_BYTES {
        return Err(BundleError::TooLarge);
    }
    if entity.hash() == claimed { Ok(entity) } else { Err(BundleError::WrongHash(claimed)) }
}

impl From<DecodeError> for BundleError {
    fn from(error: DecodeError) -> BundleError {
        match error {
            DecodeError::Truncated => BundleError::Truncated,
            other => BundleError::Undecodable(other),
        }
    }
}
