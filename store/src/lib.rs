//! The store: entities, the tree and a cache, in one SQLite database that processes share.
//!
//! What must stay true, each with a test in `tests/store`:
//! - A write that has returned survives its process being killed, and is seen whole or not at all.
//! - An entity is checked against its hash whenever it is read.
//! - A path under `code/` is bound only while all the entities of its function are present.
//! - Starting a program waits for no `fsync` in the common case; see `database.rs`.

mod cache;
mod cells;
mod collect;
mod database;
mod lease;
mod programs;
mod report;
mod secret;
mod tables;
mod transaction;

use ribo_ir::{Entity, Hash, Repository, StoreError, code};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cache::Cache;
pub use cells::{IndexedCell, Rank};
pub use collect::Collected;
pub use report::{Fault, Info, Verification};
pub use transaction::{Transaction, Watcher};

use self::database::Database;
use self::lease::Lease;

/// The layout that this version reads and writes.
pub const FORMAT: u32 = 1;

/// A handle to a store. Clones share it, and threads may use it at once.
#[derive(Clone, Debug)]
pub struct Store(Arc<Shared>);

#[derive(Clone, Debug)]
pub struct Options {
    /// The file with the secret that authenticates the cache, created on first use. It must lie
    /// outside the store. Without one, cache entries last only as long as the handle.
    pub secret_file: Option<PathBuf>,
    /// The cache's size in bytes.
    pub cache_limit: u64,
    /// How many bytes of programs are kept only because they were run lately.
    pub program_limit: u64,
}

#[derive(Debug)]
struct Shared {
    database: Database,
    lease: Lease,
    cache: cache::State,
    options: Options,
}

impl Default for Options {
    fn default() -> Options {
        let secret_file = secret::default_file();
        Options { secret_file, cache_limit: 128 << 20, program_limit: 128 << 20 }
    }
}

impl Store {
    /// Opens the store in `directory`, creating both if need be.
    pub fn open(directory: impl AsRef<Path>) -> Result<Store, StoreError> {
        Store::open_with(directory, Options::default())
    }

    pub fn open_with(directory: impl AsRef<Path>, options: Options) -> Result<Store, StoreError> {
        Ok(Store::new(Database::open(directory.as_ref())?, options))
    }

    /// A store that touches no file.
    pub fn in_memory() -> Result<Store, StoreError> {
        Ok(Store::new(Database::in_memory()?, Options { secret_file: None, ..Options::default() }))
    }

    fn new(database: Database, options: Options) -> Store {
        let lease = Lease::new(database.directory());
        Store(Arc::new(Shared { database, lease, cache: Default::default(), options }))
    }

    /// `None` for a store in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.0.database.directory()
    }

    /// The bindings at and below `prefix`, in order of path. Functions are listed only for a
    /// prefix that starts with `code`.
    pub fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>, StoreError> {
        self.0.database.run(|tables| tables.list(prefix))
    }

    /// Unbinds `path`, and tells whether it was bound.
    pub fn remove(&self, path: &str) -> Result<bool, StoreError> {
        let transaction = self.transaction()?;
        let was_bound = transaction.remove(path)?;
        transaction.commit().map(|()| was_bound)
    }

    /// Lets [`Store::gc`] free what this handle has read or installed so far. A host that keeps a
    /// store open calls this when no evaluation is under way, and installs its programs again.
    pub fn release(&self) {
        self.0.lease.release();
    }

    fn pin(&self, hash: Hash) -> Result<bool, StoreError> {
        self.0.lease.pin(hash).map_err(|error| self.0.database.explain(error.into()))
    }
}

impl Repository for Store {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.0.database.run(|tables| tables.entity(hash))
    }

    /// What the hash reaches stays in the store until this handle is dropped or released.
    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        let read = || self.0.database.run(|tables| tables.binding(path));
        let mut bound = read()?;
        // A pin counts only if the path still led to the hash afterwards: a collection that missed
        // the pin then found the path. A function is held by whatever led to it.
        while let Some(hash) = bound
            && !code::is_code(path)
            && self.pin(hash)?
        {
            bound = read()?;
        }
        Ok(bound)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        let transaction = self.transaction()?;
        transaction.bind(path, hash, entities)?;
        transaction.commit()
    }
}

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
