//! Runs the compute IR on the best tier.
//!
//! A [`Runner`] holds one program's code on one thread at a time. Every tier gives the same result,
//! effects and step count.

mod plain;
mod runner;
mod tiers;
pub mod vector;

pub use plain::{PlainHost, Reply};
#[cfg(feature = "jit")]
pub use ribo_jit::{Domain, Listing, Trace, Values};
pub use ribo_runtime as runtime;
pub use ribo_runtime::code::{Entry, Setting};
pub use ribo_runtime::{CodeCache, Fault, Grants, Limits, Materialized, Site, Stored, codes};
pub use runner::{Outcome, Runner, Session, Stats, Tier};
