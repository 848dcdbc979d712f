//! Refuses to write out a value whose shared parts would make it larger than the memory limit.
//!
//! A value without sharing always passes, since it takes more bytes in the heap than are counted.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Result, load_entity, unfolded_size};
use ribo_engine::{Fault, Limits, codes};
use ribo_ir::{Hash, MemoryRepository, Repository};

pub fn check(value: &Value, limits: Limits) -> Result<()> {
    require(unfolded_size(value, |_| Ok(None))?, limits)
}

/// For a value whose hashes stand for entities of `repository`. Gives those that it reaches.
pub fn check_stored(
    value: &Value,
    limits: Limits,
    repository: &dyn Repository,
) -> Result<MemoryRepository> {
    let (reached, mut loaded) = (MemoryRepository::default(), HashMap::default());
    let size = unfolded_size(value, |bytes| {
        let Some(hash) = Hash::from_bytes(bytes) else { return Ok(None) };
        Ok(Some(match loaded.entry(hash) {
            Entry::Occupied(known) => Value::clone(known.get()),
            Entry::Vacant(place) => {
                let Some(entity) = repository.entity(hash)? else { return Ok(None) };
                let value = place.insert(load_entity(&entity)?).clone();
                reached.insert(entity);
                value
            }
        }))
    })?;
    require(size, limits).map(|()| reached)
}

fn require(size: u64, limits: Limits) -> Result<()> {
    match limits.memory {
        Some(limit) if size > limit as u64 => {
            let message = format!(
                "with its shared parts written out, the value is larger than the memory limit of \
                 {limit} bytes"
            );
            Err(Fault::new(codes::MEMORY_EXHAUSTED, message))
        }
        _ => Ok(()),
    }
}
