//! Installs a program at its first write, if the store was busy or read-only when it was loaded.
//!
//! Until then the program runs from memory. It must be in the store before it writes, since a
//! value may refer to its functions.

use std::sync::{Arc, Mutex, PoisonError};

use ribo_ir::{Artifact, Entity, Hash, Repository, StoreError};
use ribo_store::Store;

/// Empty once the program is installed. Clones share it.
#[derive(Clone, Default)]
pub struct DeferredInstall(Arc<Mutex<Option<Pending>>>);

struct Pending {
    artifact: Arc<Artifact>,
    store: Store,
}

/// A tree that completes the installation before it takes a write.
pub struct Installing<R> {
    install: DeferredInstall,
    tree: R,
}

impl DeferredInstall {
    pub fn new(artifact: Arc<Artifact>, store: Store) -> Self {
        Self(Arc::new(Mutex::new(Some(Pending { artifact, store }))))
    }

    pub fn before_writes_to<R>(&self, tree: R) -> Installing<R> {
        Installing { install: self.clone(), tree }
    }

    fn complete(&self) -> Result<(), StoreError> {
        let mut pending = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Pending { artifact, store }) = &*pending {
            store.install(artifact)?;
            *pending = None;
        }
        Ok(())
    }
}

impl<R: Repository> Repository for Installing<R> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.tree.entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.tree.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.install.complete().and_then(|()| self.tree.bind(path, hash, entities))
    }

    fn set_cell(
        &self,
        path: &str,
        record: Option<&Entity>,
        parts: &[Entity],
    ) -> Result<(), StoreError> {
        self.install.complete().and_then(|()| self.tree.set_cell(path, record, parts))
    }
}
