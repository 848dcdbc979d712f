//! Refuses to write out a value whose shared parts would make it larger than the memory limit.
//!
//! A value without sharing always passes, since it takes more bytes in the heap than are counted.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Result, unfolded_size};
use ribo_engine::{Fault, Limits, codes};
use ribo_ir::{Entity, Hash, Repository};

pub fn check(value: &Value, limits: Limits) -> Result<()> {
    require(unfolded_size(value)?, limits)
}

/// Reads the entities that a stored value holds as hashes. Measuring them reads each once more, so
/// that waits until repeats are most of what was read.
pub struct Follower<'a> {
    repository: &'a dyn Repository,
    root: Hash,
    limits: Limits,
    /// `None` once the value has been measured.
    repeats: RefCell<Option<Repeats>>,
}

struct Repeats {
    seen: HashSet<Hash>,
    /// The bytes that may still be read again.
    allowance: usize,
}

const FIRST_ALLOWANCE: usize = 1 << 20;
const ALLOWANCE_PER_BYTE: usize = 8;

impl<'a> Follower<'a> {
    pub fn new(repository: &'a dyn Repository, root: Hash, limits: Limits) -> Self {
        let repeats = Repeats { seen: HashSet::default(), allowance: FIRST_ALLOWANCE };
        Self { repository, root, limits, repeats: Some(repeats).into() }
    }

    pub fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        let entity = self.repository.entity(hash)?;
        let bytes = entity.as_ref().map_or(0, |entity| entity.encoded().len());
        if self.repeats.borrow_mut().take_if(|repeats| !repeats.admits(hash, bytes)).is_some() {
            require(self.unfolded_bytes()?, self.limits)?;
        }
        Ok(entity)
    }

    fn unfolded_bytes(&self) -> Result<u64> {
        let mut sizes = HashMap::<Hash, u64>::default();
        // An entity comes back, with its own size and its parts, when those have been measured.
        let mut pending = vec![(self.root, None::<(u64, Vec<Hash>)>)];
        while let Some((hash, opened)) = pending.pop() {
            if let Some((own, parts)) = opened {
                sizes.insert(hash, parts.iter().map(|it| sizes[it]).fold(own, u64::saturating_add));
            } else if !sizes.contains_key(&hash) {
                let (entity, mut parts) = (self.repository.entity(hash)?, Vec::new());
                entity.iter().for_each(|it| it.data().visit_hashes(&mut |part| parts.push(part)));
                let own = entity.map_or(0, |it| it.encoded().len());
                pending.push((hash, Some((own as u64, parts.clone()))));
                pending.extend(parts.into_iter().map(|part| (part, None)));
            }
        }
        Ok(sizes[&self.root])
    }
}

impl Repeats {
    fn admits(&mut self, hash: Hash, bytes: usize) -> bool {
        let allowance = match self.seen.insert(hash) {
            true => Some(self.allowance + ALLOWANCE_PER_BYTE * bytes),
            false => self.allowance.checked_sub(bytes),
        };
        allowance.map(|allowance| self.allowance = allowance).is_some()
    }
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
