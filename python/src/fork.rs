//! Makes `fork` wait until no other thread is in the middle of the library's work.
//!
//! A child has only the thread that forked, so a lock that another one held would stay locked for
//! ever. Python forks while it holds the GIL, which keeps out all but the threads that work without
//! it. Each of those holds a [`Permit`], and renews it whenever it reads the clock.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use pyo3::prelude::*;

static PERMITS: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

/// Its holder must not wait for the GIL.
pub type Permit = RwLockReadGuard<'static, ()>;

pub fn permit() -> Permit {
    PERMITS.read().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
pub fn before_fork(py: Python<'_>) {
    // Another thread that forks may need the GIL before it gives the lock back.
    py.detach(|| FORKING.set(Some(PERMITS.write().unwrap_or_else(PoisonError::into_inner))));
}

#[pyfunction]
pub fn after_fork() {
    FORKING.take();
}
