//! A repository behind a check of each path.

use ribo_ir::{Data, Entity, Hash, MemoryRepository, Repository, StoreError, value};
use ribo_runtime::{Access, Fault, codes};

/// Faults are lazy, but code is read ahead of its use. So a path that may not be read seems to hold
/// the error `permission_denied`, which is raised when evaluation reaches the lookup.
pub(crate) struct Guarded<R, F> {
    repository: R,
    permits: F,
    refusals: MemoryRepository,
}

impl<R: Repository, F: Fn(Access, &str) -> bool + Send + Sync> Guarded<R, F> {
    pub fn new(repository: R, permits: F) -> Self {
        Self { repository, permits, refusals: MemoryRepository::default() }
    }
}

impl<R: Repository, F: Fn(Access, &str) -> bool + Send + Sync> Repository for Guarded<R, F> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.refusals.entity(hash)?.map_or_else(|| self.repository.entity(hash), |it| Ok(Some(it)))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        if (self.permits)(Access::Read, path) {
            return self.repository.binding(path);
        }
        let message = Fault::uncovered(Access::Read, path).message().into();
        let fields = [("code", codes::PERMISSION_DENIED.into()), ("message", message)];
        Ok(Some(self.refusals.insert(Entity::new(value::ERROR, Data::map(fields)))))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        if !(self.permits)(Access::Write, path) {
            return Err(StoreError::Denied(path.to_owned()));
        }
        self.repository.bind(path, hash, entities)
    }
}
