//! What `info`, `verify` and `gc` report.

use std::path::PathBuf;

use ribo_ir::{Hash, code};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    /// `None` for a store in memory.
    pub directory: Option<PathBuf>,
    pub format: u32,
    pub file_bytes: u64,
    pub entities: u64,
    pub entity_bytes: u64,
    /// Bindings outside `code/`.
    pub paths: u64,
    pub functions: u64,
    pub programs: u64,
    pub cache_entries: u64,
    pub cache_bytes: u64,
    pub cache_limit: u64,
    /// Why cache entries will not outlast this handle, if they will not.
    pub cache_problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    pub entities: u64,
    pub bindings: u64,
    /// Empty for a sound store.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the database is damaged: {0}")]
    Database(String),
    #[error("the entity {0} does not match its hash")]
    Entity(Hash),
    #[error("`{path}` is bound to {hash}, which is missing")]
    Dangling { path: String, hash: Hash },
    #[error(transparent)]
    Code(code::NamingError),
}

/// What a collection freed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub entities: u64,
    /// The size of those entities.
    pub bytes: u64,
    pub functions: u64,
    pub programs: u64,
}
