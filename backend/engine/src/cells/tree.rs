//! The tree as one run of a program sees it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use ribo_ir::{Entity, Hash, Repository, StoreError, code};
use ribo_store::Transaction;

use super::Cells;
use crate::{Handlers, lock};

/// Reads come from one snapshot, so that inputs and cells agree, until the program writes or calls
/// a handler. Each write brings the cells up to date.
pub struct Tree<'a> {
    cells: &'a Cells,
    handlers: &'a dyn Handlers,
    /// Taken at the first read of data.
    snapshot: Mutex<Option<Box<Transaction>>>,
    is_used: AtomicBool,
}

impl Cells {
    /// The cells that its writes run may call `handlers`.
    #[inline]
    pub fn tree<'a>(&'a self, handlers: &'a dyn Handlers) -> Tree<'a> {
        Tree { cells: self, handlers, snapshot: Mutex::new(None), is_used: AtomicBool::new(false) }
    }

    /// The store at one moment.
    pub fn snapshot(&self) -> Result<Transaction, StoreError> {
        self.require_idle().and_then(|()| self.store.snapshot())
    }

    fn write(
        &self,
        handlers: &dyn Handlers,
        path: &str,
        hash: Hash,
        entities: &[Entity],
    ) -> Result<(), StoreError> {
        let mut update = self.update(handlers)?;
        update.bind(path, hash, entities)?;
        update.commit().map(drop)
    }
}

impl Tree<'_> {
    fn read<T>(
        &self,
        is_data: bool,
        read: impl FnOnce(&dyn Repository) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.is_used.store(true, Ordering::Relaxed);
        match &mut *lock(&self.snapshot) {
            Some(snapshot) => read(&**snapshot),
            none if is_data => read(&**none.insert(Box::new(self.cells.snapshot()?))),
            None => self.cells.require_idle().and_then(|()| read(&self.cells.store)),
        }
    }

    /// For before a handler, which may write to the tree or take long.
    pub fn end_snapshot(&self) {
        if self.is_used() {
            *lock(&self.snapshot) = None;
        }
    }

    /// Whether anything was read or written.
    pub fn is_used(&self) -> bool {
        self.is_used.load(Ordering::Relaxed)
    }
}

impl Repository for Tree<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.read(false, |repository| repository.entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.read(!code::is_code(path), |repository| repository.binding(path))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.is_used.store(true, Ordering::Relaxed);
        self.end_snapshot();
        self.cells.write(self.handlers, path, hash, entities)
    }

    fn set_cell(
        &self,
        path: &str,
        record: Option<&Entity>,
        parts: &[Entity],
    ) -> Result<(), StoreError> {
        self.is_used.store(true, Ordering::Relaxed);
        self.end_snapshot();
        self.cells.replace(self.handlers, path, record, parts)
    }
}

/// The store as it is at each read. The cells that a write runs have no handlers.
impl Repository for Cells {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.store.entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.store.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.write(&(), path, hash, entities)
    }

    fn set_cell(
        &self,
        path: &str,
        record: Option<&Entity>,
        parts: &[Entity],
    ) -> Result<(), StoreError> {
        self.replace(&(), path, record, parts)
    }
}
