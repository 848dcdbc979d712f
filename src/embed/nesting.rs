//! Bounds how many handlers wait for one another, as they do when a host's code calls a script.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use ribo_engine::{Fault, codes};
use ribo_stack::local;

const MAX_NESTING: u32 = 16;

thread_local! {
    /// How many are waiting for the host's code that this thread is running.
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

/// Runs the host's code, for which so many more handlers wait, and catches its panic.
#[inline]
pub(super) fn within<T>(waiting: u32, work: impl FnOnce() -> T) -> std::thread::Result<T> {
    let outer = local(&NESTING, |it| it.replace(it.get() + waiting));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    local(&NESTING, |nesting| nesting.set(outer));
    outcome
}

/// Fails unless a call in which so many handlers are waiting may call another.
#[inline]
pub(super) fn admit(waiting: u32) -> Result<(), Fault> {
    if local(&NESTING, Cell::get) + waiting < MAX_NESTING {
        return Ok(());
    }
    let message = format!("handlers call one another more than {MAX_NESTING} levels deep");
    Err(Fault::fatal(codes::DEPTH_EXCEEDED, message))
}
