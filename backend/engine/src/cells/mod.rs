//! Reactive cells: formulas that the store keeps, and that every write brings up to date.
//!
//! What must stay true, each with a test in `tests/embedding/cells.rs`:
//! - A write commits together with all the results that follow from it, or not at all.
//! - Outside a cycle, a cell runs at most once a write, after all the cells that it depends on.
//! - A write costs what its dependents cost, however many other cells there are.

mod cascade;
mod install;
mod order;
mod pending;
mod tree;

use std::sync::{Arc, Mutex};

use ribo_runtime::CodeCache;
use ribo_store::Store;

pub use self::cascade::{Settled, Update};
pub use self::install::Formula;
pub use self::tree::Tree;
use crate::Tier;
use crate::platform::{OperatingSystem, Platform};
use crate::recent::Recent;
pub use crate::subgraph::{Cell, CellError, Permit};

/// A store's cells, with the code of those that ran lately. Threads may share it.
pub struct Cells {
    store: Store,
    tier: Tier,
    platform: Arc<dyn Platform>,
    code: Option<Arc<dyn CodeCache>>,
    memo: Option<Arc<dyn CodeCache>>,
    /// Its address is shared by all that are [alike](Cells::like).
    identity: Arc<()>,
    /// Whoever holds this is writing. Threads wait here rather than poll the database.
    runners: Mutex<cascade::Runners>,
}

const KEPT_RUNNERS: usize = 512;

impl Cells {
    /// `code` keeps native code, and `memo` the results of formulas that read nothing.
    pub fn new(
        store: Store,
        tier: Tier,
        code: Option<Arc<dyn CodeCache>>,
        memo: Option<Arc<dyn CodeCache>>,
    ) -> Self {
        let runners = Mutex::new(Recent::new(KEPT_RUNNERS));
        let platform = Arc::new(OperatingSystem);
        Self { store, tier, platform, code, memo, identity: Arc::default(), runners }
    }

    /// The same cells, run in another way.
    pub fn like(
        &self,
        tier: Tier,
        code: Option<Arc<dyn CodeCache>>,
        memo: Option<Arc<dyn CodeCache>>,
    ) -> Self {
        Self { identity: self.identity.clone(), ..Self::new(self.store.clone(), tier, code, memo) }
    }

    /// Runs the cells on `platform`, rather than on the operating system.
    #[must_use]
    pub fn on(self, platform: Arc<dyn Platform>) -> Self {
        Self { platform, ..self }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    fn identity(&self) -> usize {
        Arc::as_ptr(&self.identity).addr()
    }
}
