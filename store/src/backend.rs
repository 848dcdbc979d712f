//! What a backend provides. The rules that hold for both, such as which paths may be written, are
//! in `transaction.rs`.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ribo_ir::{Artifact, Entity, Hash, StoreError};

use crate::report::{Collected, Info, Verification};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// The size of a cache in bytes, unless it is given another.
pub(crate) const CACHE_LIMIT: u64 = 128 << 20;
/// How long a writer waits for its turn, and what it says when it gives up.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub(crate) const LOCKED: &str = "another writer keeps it locked";

/// What to do when another writer has the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    Wait,
    GiveUp,
}

/// The methods without a comment are described at `Store` and `Cache`.
pub(crate) trait Backend: Debug + Send + Sync {
    fn directory(&self) -> Option<&Path>;

    fn begin(self: Arc<Self>, is_writer: bool) -> Result<Box<dyn View>>;

    fn version(self: Arc<Self>) -> Result<Box<dyn Version>>;

    fn entity(&self, hash: Hash) -> Result<Option<Entity>>;

    fn binding(&self, path: &str) -> Result<Option<Hash>>;

    /// Makes later collections keep what `hash` reaches. Tells whether the pin is new.
    fn pin(&self, hash: Hash) -> Result<bool>;

    fn release(&self);

    fn install(&self, artifact: &Artifact, patience: Patience) -> Result<Hash>;

    /// Pins a program, and tells whether it is installed. It does not wait for another process.
    fn hold_program(&self, hash: Hash) -> Result<bool>;

    fn gc(&self) -> Result<Collected>;

    /// Called after a commit of so many bytes that overwrote or removed a value.
    fn collect_if_due(&self, written_bytes: u64) -> Result<()>;

    fn info(&self) -> Result<Info>;

    fn cache_get(&self, key: &[u8]) -> Option<Vec<u8>>;

    fn cache_put(&self, entries: &[(&[u8], &[u8])]);

    fn cache_clear(&self) -> Result<()>;
}

/// The store inside one transaction, which is undone when this is dropped. The methods without a
/// comment are described at `Transaction`.
pub(crate) trait View: Debug + Send {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>>;

    fn binding(&self, path: &str) -> Result<Option<Hash>>;

    /// `prefix` does not end with a slash.
    fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>>;

    /// Tells whether the path was bound before.
    fn bind(&mut self, path: &str, hash: Hash, entities: &[Entity]) -> Result<bool>;

    /// Tells whether the path was bound before.
    fn unbind(&mut self, path: &str) -> Result<bool>;

    fn cell(&self, path: &str) -> Result<Option<IndexedCell>>;

    fn readers(&self, path: &str) -> Result<Vec<IndexedCell>>;

    /// The cells that read what this one writes if `is_write`, else those that write what it reads.
    fn neighbours(&self, path: &str, is_write: bool) -> Result<Vec<IndexedCell>>;

    /// There is no cell at `path` yet.
    fn index_cell(&mut self, path: &str, root: &str, links: &[(String, bool)]) -> Result<()>;

    fn rank_cell(&mut self, path: &str, rank: Rank) -> Result<()>;

    fn unindex_cell(&mut self, path: &str) -> Result<()>;

    /// Checks the entities and the bindings.
    fn verify(&self, verification: &mut Verification) -> Result<()>;

    fn commit(self: Box<Self>) -> Result<()>;
}

/// A number that changes with every commit.
pub(crate) trait Version: Debug + Send {
    fn current(&mut self) -> Result<i64>;
}

/// Refuses what could not be read back.
pub(crate) fn require_storable(entity: &Entity) -> Result<()> {
    if entity.is_too_deep() { Err(StoreError::TooDeep) } else { Ok(()) }
}

/// An entry of the index of cells. A cell is named by the path of its result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexedCell {
    pub path: String,
    /// The path of its expression.
    pub root: String,
    pub rank: Rank,
}

/// The order in which cells run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Above that of every cell that it depends on, except those in a cycle with it.
    pub level: u32,
    /// Its place in its cycle, counted from 1, or 0 if it is in none.
    pub position: u32,
}
