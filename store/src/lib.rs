//! The store: entities by hash, the tree that binds paths to them, an index of cells, and a cache.
//!
//! A [`Store`] is a handle to one of two backends: plain maps in memory, or with the feature
//! `sqlite` a database in a directory that processes share.
//!
//! What must stay true, each with a test in `tests/store`:
//! - A transaction is seen whole or not at all, and readers never wait for writers.
//! - On disk, a write that has returned survives its process being killed, and an entity is checked
//!   against its hash whenever it is read.
//! - A path under `code/` is bound only while all the entities of its function are present.
//! - The cache, [`Store::try_install`] and [`Store::program`] never wait for another writer.

mod backend;
mod cache;
mod mark;
mod memory;
mod report;
#[cfg(feature = "sqlite")]
mod sqlite;
mod transaction;

use std::path::Path;
use std::sync::Arc;

use ribo_ir::{Artifact, Entity, Hash, Program, Repository, StoreError, code};

use self::backend::{Backend, Patience};
pub use self::backend::{IndexedCell, Rank};
pub use self::cache::Cache;
pub use self::report::{Collected, Fault, Info, Verification};
#[cfg(feature = "sqlite")]
pub use self::sqlite::{Options, users_secret};
pub use self::transaction::{Transaction, Watcher};

/// The layout on disk that this version reads and writes.
pub const FORMAT: u32 = 1;

/// A handle to a store. Clones share it, and threads may use it at once.
#[derive(Clone, Debug)]
pub struct Store(Arc<dyn Backend>);

#[cfg(feature = "sqlite")]
impl Store {
    /// Opens the store in `directory`, creating both if need be.
    pub fn open(directory: impl AsRef<Path>) -> Result<Store, StoreError> {
        Store::open_with(directory, Options::default())
    }

    pub fn open_with(directory: impl AsRef<Path>, options: Options) -> Result<Store, StoreError> {
        let backend = sqlite::Sqlite::new(Some(directory.as_ref()), options);
        backend.open().map(|()| Store(Arc::new(backend)))
    }

    /// A handle for a program that may need the store only as a cache. A store that is damaged or
    /// too new is refused at once. One that is locked or cannot be created, or that has no
    /// `directory`, is an error only when the tree is used.
    pub fn open_optional(directory: Option<&Path>, options: Options) -> Result<Store, StoreError> {
        let backend = sqlite::Sqlite::new(directory, options);
        backend.try_open().map(|()| Store(Arc::new(backend)))
    }
}

impl Store {
    /// A store that touches no file.
    pub fn in_memory() -> Result<Store, StoreError> {
        Ok(Store(Arc::new(memory::Memory::default())))
    }

    /// `None` for a store in memory.
    pub fn directory(&self) -> Option<&Path> {
        self.0.directory()
    }

    /// Waits for other writers, then begins a transaction.
    pub fn transaction(&self) -> Result<Transaction, StoreError> {
        Transaction::begin(&self.0, true)
    }

    /// A read-only transaction, which delays nobody. It sees the store as it is at some moment
    /// between this call and its first read.
    pub fn snapshot(&self) -> Result<Transaction, StoreError> {
        Transaction::begin(&self.0, false)
    }

    pub fn watcher(&self) -> Result<Watcher, StoreError> {
        Watcher::new(&self.0)
    }

    pub fn cache(&self) -> Cache<'_> {
        Cache(&*self.0)
    }

    /// The bindings at and below `prefix`, in order of path. Functions are listed only for a
    /// prefix that starts with `code`.
    pub fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>, StoreError> {
        self.snapshot()?.list(prefix)
    }

    /// Unbinds `path`, and tells whether it was bound.
    pub fn remove(&self, path: &str) -> Result<bool, StoreError> {
        let transaction = self.transaction()?;
        let was_bound = transaction.remove(path)?;
        transaction.commit().map(|()| was_bound)
    }

    /// Stores a program's entities and binds its functions, and gives the program's hash. It stays
    /// while this handle is open, while the tree reaches it, and for a time after it was installed.
    ///
    /// The artifact's paths must be rightly named, as are those from a builder, a bundle or text.
    /// Its bindings outside `code/` are left out of the tree.
    pub fn install(&self, artifact: &Artifact) -> Result<Hash, StoreError> {
        self.0.install(artifact, Patience::Wait)
    }

    /// As [`Store::install`], but gives `None` if the store is busy or cannot be written.
    pub fn try_install(&self, artifact: &Artifact) -> Result<Option<Hash>, StoreError> {
        unless_unavailable(self.0.install(artifact, Patience::GiveUp))
    }

    /// An installed program, which then stays while this handle is open. Reads one entity, however
    /// large the program is. `None` if it is not installed, or if a collection might still take it.
    pub fn program(&self, hash: Hash) -> Result<Option<Program>, StoreError> {
        let is_held = unless_unavailable(self.0.hold_program(hash))? == Some(true);
        is_held.then(|| Program::load(self, hash)).transpose()
    }

    /// Lets collections free what this handle has read or installed so far. A host that keeps a
    /// store open calls this when no evaluation is under way, and installs its programs again.
    pub fn release(&self) {
        self.0.release();
    }

    /// Frees all that neither the tree nor a running process can reach, and shrinks the file.
    /// If something reachable is damaged, nothing is freed.
    pub fn gc(&self) -> Result<Collected, StoreError> {
        self.0.gc()
    }

    pub fn info(&self) -> Result<Info, StoreError> {
        self.0.info()
    }

    /// Checks the database's structure, every entity's hash, every binding, and that functions are
    /// whole and rightly named. Cache entries are not checked, since a bad one is a miss.
    pub fn verify(&self) -> Result<Verification, StoreError> {
        self.snapshot()?.verify()
    }
}

impl Repository for Store {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.0.entity(hash)
    }

    /// What the hash reaches stays in the store until this handle is dropped or released.
    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        let mut bound = self.0.binding(path)?;
        // A pin counts only if the path still led to the hash afterwards: a collection that missed
        // the pin then found the path. A function is held by whatever led to it.
        while let Some(hash) = bound
            && !code::is_code(path)
            && self.0.pin(hash)?
        {
            bound = self.0.binding(path)?;
        }
        Ok(bound)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        let transaction = self.transaction()?;
        transaction.bind(path, hash, entities)?;
        transaction.commit()
    }
}

fn unless_unavailable<T>(outcome: Result<T, StoreError>) -> Result<Option<T>, StoreError> {
    match outcome {
        Err(StoreError::Unavailable { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
