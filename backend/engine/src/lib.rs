//! Runs the compute IR on the best tier.
//!
//! A [`Runner`] holds one program's code on one thread at a time. Every tier gives the same result,
//! effects and step count.

mod adaptive;
pub mod cells;
pub mod evaluator;
mod flat;
mod guard;
mod handlers;
mod memo;
mod plain;
pub mod platform;
pub mod profile;
mod recent;
mod runner;
mod stats;
mod subgraph;
mod summaries;
mod tiers;
pub mod vector;

pub use adaptive::{Loop, Loops, Policy};
pub use flat::Flat;
pub use handlers::{Caller, Handlers, World};
pub use plain::{PlainHost, Reply};
pub use recent::MemoryCache;
#[cfg(feature = "jit")]
pub use ribo_jit::{CompileJob, CompileQueue, Domain, Frequency, Listing, Mark, Trace, Values};
pub use ribo_runtime as runtime;
pub use ribo_runtime::code::{Entry, Setting};
pub use ribo_runtime::{
    CodeCache, Fault, Grants, HeapAccess, Limits, Materialized, Site, Stored, codes,
};
pub use runner::{Outcome, Runner, Session};
pub use stats::Stats;
pub use tiers::{Heat, Tier, Tuning};

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[expect(unsafe_code, reason = "this crate works on values")]
// SAFETY: no value here outlasts its session, and only `Handlers` and those who have this
// permission themselves are given one.
const HEAP: HeapAccess = unsafe { HeapAccess::new() };
