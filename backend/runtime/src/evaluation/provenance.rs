//! Provenance: which hashes an evaluation has found in data that it was allowed to read.
//!
//! A stored entity holds those nested in it as hashes, and any program can write a hash as a
//! literal. So a program that may not read everything follows, and stores, only the hashes that it
//! has found in what it was allowed to read.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use ribo_ir::{Entity, Hash, Node};

use super::Evaluation;
use crate::code::missing;
use crate::fault::Result;
use crate::limits;

pub(crate) type Found = HashSet<Hash, RandomState>;

impl Evaluation<'_> {
    /// Refuses entities about to be stored if one refers to data that the program was never shown.
    pub fn check_references(&self, entities: &[Entity]) -> Result<()> {
        if self.code.setting().grants.reads_everything() {
            return Ok(());
        }
        let own = Found::from_iter(entities.iter().map(Entity::hash));
        let mut unknown = Vec::new();
        for entity in entities {
            let is_known = |hash| own.contains(&hash) || self.has_found(hash);
            entity
                .data()
                .visit_hashes(&mut |hash| unknown.extend((!is_known(hash)).then_some(hash)));
        }
        for hash in unknown {
            limits::work(4096)?;
            // Closures and results name expressions, which are no secret.
            let entity = self.repository.entity(hash)?;
            limits::work(entity.as_ref().map_or(0, |it| 4 * it.encoded().len()))?;
            if entity.is_some_and(|it| Node::decode(&it).is_none()) {
                return Err(missing(hash));
            }
        }
        Ok(())
    }

    /// The entity that a hash in readable data stands for.
    pub(crate) fn follow(&mut self, hash: Hash) -> Result<Entity> {
        self.has_looked_outside = true;
        limits::work(4096)?;
        let may_follow = self.has_found(hash) || self.code.setting().grants.reads_everything();
        let entity = if may_follow { self.repository.entity(hash)? } else { None };
        let entity = entity.ok_or_else(|| missing(hash))?;
        self.note_read(&entity).map(|()| entity)
    }

    pub(crate) fn note_read(&mut self, entity: &Entity) -> Result<()> {
        limits::work(4 * entity.encoded().len())?;
        if self.code.setting().grants.reads_everything() {
            return Ok(());
        }
        let found = self.found.get_or_insert_default();
        let before = found.len();
        entity.data().visit_hashes(&mut |hash| _ = found.insert(hash));
        limits::charge((found.len() - before) * 2 * size_of::<Hash>())
    }

    fn has_found(&self, hash: Hash) -> bool {
        self.found.as_ref().is_some_and(|found| found.contains(&hash))
    }
}
