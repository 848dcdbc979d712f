//! A program laid over a repository, so that it runs without being installed there.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use crate::{Artifact, Entity, Hash, Repository, StoreError, lock};

/// A program's own entities and bindings in front of another repository, which takes the writes.
/// A path that is written through the overlay is from then on read from that repository.
#[derive(Debug)]
pub struct Overlay<R, A = Arc<Artifact>> {
    artifact: A,
    overwritten: Mutex<BTreeSet<String>>,
    base: R,
}

impl<R: Repository> Overlay<R> {
    pub fn new(artifact: impl Into<Arc<Artifact>>, base: R) -> Overlay<R> {
        Overlay { artifact: artifact.into(), overwritten: Default::default(), base }
    }
}

impl<'a, R: Repository> Overlay<R, &'a Artifact> {
    #[inline]
    pub fn borrowing(artifact: &'a Artifact, base: R) -> Self {
        Overlay { artifact, overwritten: Default::default(), base }
    }
}

impl<R: Repository, A: Deref<Target = Artifact> + Send + Sync> Repository for Overlay<R, A> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.artifact.entity(hash)?.map_or_else(|| self.base.entity(hash), |own| Ok(Some(own)))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        match self.artifact.binding(path)? {
            Some(own) if !lock(&self.overwritten).contains(path) => Ok(Some(own)),
            _ => self.base.binding(path),
        }
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.base.bind(path, hash, entities)?;
        if self.artifact.program.bindings.contains_key(path) {
            lock(&self.overwritten).insert(path.to_owned());
        }
        Ok(())
    }

    fn set_cell(
        &self,
        path: &str,
        record: Option<&Entity>,
        parts: &[Entity],
    ) -> Result<(), StoreError> {
        self.base.set_cell(path, record, parts)
    }
}
