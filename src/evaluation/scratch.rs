//! A private copy of the tree, for runs that must leave no trace.

use ribo_ir::{Entity, Hash, MemoryRepository, Repository, StoreError};

/// A repository whose writes go no further.
pub struct Scratch<'a> {
    written: MemoryRepository,
    base: &'a dyn Repository,
}

impl<'a> Scratch<'a> {
    pub fn over(base: &'a dyn Repository) -> Self {
        Self { written: MemoryRepository::default(), base }
    }
}

impl Repository for Scratch<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.written.entity(hash)?.map_or_else(|| self.base.entity(hash), |it| Ok(Some(it)))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.written.binding(path)?.map_or_else(|| self.base.binding(path), |it| Ok(Some(it)))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.written.bind(path, hash, entities)
    }
}
