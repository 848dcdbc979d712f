//! Several reads and writes that others see as one.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ribo_ir::{CODE, Entity, Hash, Repository, StoreError, code, path};

use crate::backend::{Backend, IndexedCell, Rank, Result, Version, View, require_storable};
use crate::lock;
use crate::report::{Fault, Verification};

/// A view of the store at one moment, together with its own writes. Dropping it undoes them.
///
/// While one that may write is open, every other writer waits, so do not write through the store
/// itself meanwhile. Its cache is fine.
#[derive(Debug)]
pub struct Transaction {
    backend: Arc<dyn Backend>,
    view: Mutex<Box<dyn View>>,
    is_writer: bool,
    written_bytes: AtomicU64,
    /// Whether it overwrote or removed a value, which may then be garbage.
    has_replaced: AtomicBool,
}

/// Tells cheaply whether the store has been written to.
#[derive(Debug)]
pub struct Watcher {
    version: Box<dyn Version>,
    seen: i64,
}

impl Transaction {
    pub(crate) fn begin(backend: &Arc<dyn Backend>, is_writer: bool) -> Result<Self> {
        let view = Mutex::new(backend.clone().begin(is_writer)?);
        let (written_bytes, has_replaced) = Default::default();
        Ok(Self { backend: backend.clone(), view, is_writer, written_bytes, has_replaced })
    }

    /// The bindings at and below `prefix`, in order of path.
    pub fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>> {
        self.view().list(prefix.trim_end_matches('/'))
    }

    /// Unbinds `path`, and tells whether it was bound.
    pub fn remove(&self, path: &str) -> Result<bool> {
        let was_bound = self.view_to_write(path)?.unbind(path)?;
        self.has_replaced.fetch_or(was_bound, Ordering::Relaxed);
        Ok(was_bound)
    }

    /// Makes the writes visible, and then collects garbage if that is due.
    pub fn commit(self) -> Result<()> {
        self.view.into_inner().unwrap_or_else(PoisonError::into_inner).commit()?;
        if self.has_replaced.into_inner() {
            // The write has succeeded either way, and `gc` or `verify` will report the cause.
            _ = self.backend.collect_if_due(self.written_bytes.into_inner());
        }
        Ok(())
    }

    pub(crate) fn verify(&self) -> Result<Verification> {
        let mut verification = Verification::default();
        let checked = self.view().verify(&mut verification);
        let checked = checked.and_then(|()| {
            let functions = self.list(CODE)?.into_iter().collect();
            // Anything wrong so far would only be found again.
            if verification.faults.is_empty() {
                verification.faults.extend(code::check(&functions, self).err().map(Fault::Code));
            }
            Ok(())
        });
        match checked {
            Err(StoreError::Damaged { reason, .. }) => {
                verification.faults.push(Fault::Database(reason));
            }
            other => other?,
        }
        Ok(verification)
    }

    fn view(&self) -> MutexGuard<'_, Box<dyn View>> {
        lock(&self.view)
    }

    fn view_to_write(&self, path: &str) -> Result<MutexGuard<'_, Box<dyn View>>> {
        let reason = if !self.is_writer {
            "a snapshot is read-only"
        } else if !path::is_normal(path) {
            "a path needs a name in each segment, other than `.` and `..`"
        } else if code::is_code(path) {
            "`code/` holds only the functions of programs"
        } else {
            return Ok(self.view());
        };
        Err(StoreError::Refused { path: path.to_owned(), reason })
    }
}

/// The index of reactive cells: which paths each one reads and writes, and in which order they run.
/// With it, the cost of a write depends only on the cells that it concerns.
impl Transaction {
    pub fn cell(&self, path: &str) -> Result<Option<IndexedCell>> {
        self.view().cell(path)
    }

    /// The cells that read `path`.
    pub fn readers(&self, path: &str) -> Result<Vec<IndexedCell>> {
        self.view().readers(path)
    }

    /// The cells that read what the cell at `path` writes.
    pub fn cells_after(&self, path: &str) -> Result<Vec<IndexedCell>> {
        self.view().neighbours(path, true)
    }

    /// The cells that write what the cell at `path` reads.
    pub fn cells_before(&self, path: &str) -> Result<Vec<IndexedCell>> {
        self.view().neighbours(path, false)
    }

    /// Adds a cell or replaces it. Each link is a path, and whether it is written rather than read.
    pub fn index_cell(&self, path: &str, root: &str, links: &[(String, bool)]) -> Result<()> {
        self.unindex_cell(path)?;
        self.view().index_cell(path, root, links)
    }

    pub fn rank_cell(&self, path: &str, rank: Rank) -> Result<()> {
        self.view_to_write(path)?.rank_cell(path, rank)
    }

    pub fn unindex_cell(&self, path: &str) -> Result<()> {
        self.view_to_write(path)?.unindex_cell(path)
    }
}

impl Repository for Transaction {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        self.view().entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>> {
        self.view().binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<()> {
        let mut view = self.view_to_write(path)?;
        entities.iter().try_for_each(require_storable)?;
        self.has_replaced.fetch_or(view.bind(path, hash, entities)?, Ordering::Relaxed);
        let bytes = entities.iter().map(|entity| entity.encoded().len() as u64).sum();
        self.written_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }
}

impl Watcher {
    pub(crate) fn new(backend: &Arc<dyn Backend>) -> Result<Self> {
        let mut version = backend.clone().version()?;
        Ok(Self { seen: version.current()?, version })
    }

    /// Whether anything was committed since the last call, by this process or another.
    pub fn has_changed(&mut self) -> Result<bool> {
        let now = self.version.current()?;
        Ok(std::mem::replace(&mut self.seen, now) != now)
    }
}
