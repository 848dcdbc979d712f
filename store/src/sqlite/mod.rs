//! The store on disk: one SQLite database, and lease files that tell collections what is in use.

mod cache;
mod collect;
mod connection;
mod database;
mod failure;
mod files;
mod lease;
mod programs;
mod report;
mod secret;
mod tables;
mod transaction;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use ribo_ir::{Artifact, Entity, Hash, StoreError};

use self::database::{Database, Purpose};
use self::files::Files;
use self::lease::Lease;
pub use self::secret::users_secret;
use self::transaction::{DataVersion, SqliteView};
use crate::backend::{Backend, CACHE_LIMIT, Patience, Result, Version, View};
use crate::report::{Collected, Info};

/// The settings of a store on disk.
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

impl Default for Options {
    fn default() -> Options {
        let secret_file = secret::default_file("secret");
        Options { secret_file, cache_limit: CACHE_LIMIT, program_limit: 128 << 20 }
    }
}

#[derive(Debug)]
pub(crate) struct Sqlite {
    database: Database,
    lease: Lease,
    cache: cache::State,
    options: Options,
    /// How many more bytes may be written before the store's size is looked at again.
    unchecked_bytes: AtomicU64,
}

impl Sqlite {
    /// Touches no file yet.
    pub fn new(directory: Option<&Path>, options: Options) -> Self {
        let files = Files::new(directory);
        let (database, lease) = (Database::new(files.clone()), Lease::new(files));
        Self { database, lease, cache: Default::default(), options, unchecked_bytes: 0.into() }
    }

    pub fn open(&self) -> Result<()> {
        self.database.run(Purpose::Read, |_| Ok(()))
    }

    /// Fails only if what is at the store's path is no store that this version reads.
    pub fn try_open(&self) -> Result<()> {
        match self.database.run(Purpose::Optional, |_| Ok(())) {
            Err(StoreError::Unavailable { .. }) if !self.database.files.is_obstructed() => Ok(()),
            outcome => outcome,
        }
    }
}

impl Backend for Sqlite {
    fn directory(&self) -> Option<&Path> {
        Some(self.database.files.name())
    }

    fn begin(self: Arc<Self>, is_writer: bool) -> Result<Box<dyn View>> {
        Ok(Box::new(SqliteView::begin(self, is_writer)?))
    }

    fn version(self: Arc<Self>) -> Result<Box<dyn Version>> {
        Ok(Box::new(DataVersion::new(self)?))
    }

    fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        self.database.run(Purpose::Read, |tables| tables.entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>> {
        self.database.run(Purpose::Read, |tables| tables.binding(path))
    }

    /// Who may only read the store goes without pins.
    fn pin(&self, hash: Hash) -> Result<bool> {
        match self.lease.pin(hash) {
            Err(error) if files::is_refusal_to_write(&error) => Ok(false),
            outcome => outcome.map_err(|error| self.database.explain(error.into())),
        }
    }

    fn release(&self) {
        self.lease.release();
    }

    fn install(&self, artifact: &Artifact, patience: Patience) -> Result<Hash> {
        programs::install(self, artifact, patience)
    }

    fn hold_program(&self, hash: Hash) -> Result<bool> {
        programs::hold(self, hash, Patience::GiveUp)
    }

    fn gc(&self) -> Result<Collected> {
        collect::collect_and_shrink(self)
    }

    fn collect_if_due(&self, written_bytes: u64) -> Result<()> {
        collect::collect_if_due(self, written_bytes)
    }

    fn info(&self) -> Result<Info> {
        report::info(self)
    }

    fn cache_get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.signed_cache().get(key)
    }

    fn cache_put(&self, entries: &[(&[u8], &[u8])]) {
        self.signed_cache().put(entries);
    }

    fn cache_clear(&self) -> Result<()> {
        self.database.run(Purpose::Write, |it| it.execute("DELETE FROM cache", []).map(drop))
    }
}

impl Sqlite {
    fn signed_cache(&self) -> cache::SignedCache<'_> {
        cache::SignedCache { database: &self.database, options: &self.options, state: &self.cache }
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        self.signed_cache().write_queue();
    }
}
