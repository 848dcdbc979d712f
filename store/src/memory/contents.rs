//! All that a store in memory holds at one moment.

use std::convert::Infallible;

use ribo_ir::{Artifact, Entity, Hash, code};
use rpds::{RedBlackTreeMapSync as Map, RedBlackTreeSetSync as Set};

use crate::backend::{IndexedCell, Result, require_storable};
use crate::mark::Marks;
use crate::report::Collected;

/// A path, whether it is written rather than read, and the cell that does so.
pub(super) type Link = (String, bool, String);

#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    /// Encoded, which takes a fraction of the memory.
    pub entities: Map<Hash, Box<[u8]>>,
    pub entity_bytes: u64,
    pub tree: Map<String, Hash>,
    pub code: Map<String, Hash>,
    pub programs: Set<Hash>,
    pub cells: Map<String, IndexedCell>,
    pub links: Set<Link>,
    /// The same links by cell, in order.
    pub links_of_cell: Map<String, Vec<(String, bool)>>,
    /// What `used_bytes` was after the last collection.
    pub kept_bytes: u64,
    /// Counts the commits.
    pub version: i64,
}

/// About what an entity costs beyond its encoding.
const ENTITY_OVERHEAD: u64 = 128;

impl Contents {
    pub fn entity(&self, hash: Hash) -> Option<Entity> {
        Entity::decode(self.entities.get(&hash)?).ok()
    }

    pub fn binding(&self, path: &str) -> Option<Hash> {
        self.bindings_like(path).get(path).copied()
    }

    /// The functions for a path under `code/`, and otherwise the tree.
    pub fn bindings_like(&self, path: &str) -> &Map<String, Hash> {
        if code::is_code(path) { &self.code } else { &self.tree }
    }

    pub fn used_bytes(&self) -> u64 {
        self.entity_bytes + self.entities.size() as u64 * ENTITY_OVERHEAD
    }

    pub fn insert(&mut self, entity: &Entity) {
        if !self.entities.contains_key(&entity.hash()) {
            self.entities.insert_mut(entity.hash(), entity.encoded().into());
            self.entity_bytes += entity.encoded().len() as u64;
        }
    }

    pub fn install(&mut self, artifact: &Artifact, program: &Entity) -> Result<()> {
        for entity in artifact.entities.values().chain([program]) {
            require_storable(entity)?;
            self.insert(entity);
        }
        let functions = artifact.program.bindings.iter().filter(|(path, _)| code::is_code(path));
        functions.for_each(|(path, &body)| self.code.insert_mut(path.clone(), body));
        self.programs.insert_mut(program.hash());
        Ok(())
    }

    /// The contents without what neither the tree nor `pins` reach.
    pub fn collect(&self, pins: impl Iterator<Item = Hash>) -> (Self, Collected) {
        let (mut marks, roots) = (Marks::default(), self.tree.values().copied().chain(pins));
        let entity = |hash| Ok::<_, Infallible>(self.entity(hash));
        let Ok(()) = marks.extend(roots.collect(), entity, |path| Ok(self.binding(path)));
        let is_dead = |hash: &Hash| !marks.live.contains(hash);

        let (mut kept, mut collected) = (self.clone(), Collected::default());
        for (hash, bytes) in self.entities.iter().filter(|(hash, _)| is_dead(hash)) {
            collected.entities += u64::from(kept.entities.remove_mut(hash));
            collected.bytes += bytes.len() as u64;
        }
        for (path, _) in self.code.iter().filter(|(_, body)| is_dead(body)) {
            collected.functions += u64::from(kept.code.remove_mut(path));
        }
        for program in self.programs.iter().filter(|program| is_dead(program)) {
            collected.programs += u64::from(kept.programs.remove_mut(program));
        }
        kept.entity_bytes -= collected.bytes;
        kept.kept_bytes = kept.used_bytes();
        (kept, collected)
    }
}
