//! The tier `auto`: it interprets, and compiles what gets hot.
//!
//! Invariants: every decision follows from the program, its input and the starting store. The clock
//! counts *ticks*, which are interpreted steps and entries into native code, never time; arithmetic
//! is integer; ties break by content hash. A decision chooses a tier, never an outcome.
//!
//! The idea of steering a runtime by heat, through these seven loops, is from StarForth by R. A.
//! James.

#[cfg(feature = "jit")]
mod check_budget;
#[cfg(feature = "jit")]
mod controller;
#[cfg(feature = "jit")]
mod heartbeat;
#[cfg(feature = "jit")]
mod heat;
#[cfg(feature = "jit")]
mod ledger;
mod policy;
#[cfg(feature = "jit")]
mod price;
#[cfg(feature = "jit")]
mod statistics;
#[cfg(feature = "jit")]
mod tier_up;
#[cfg(feature = "jit")]
mod window;

#[cfg(feature = "jit")]
pub(crate) use controller::{Adaptive, Controller};
#[cfg(feature = "jit")]
pub(crate) use ledger::Ledger;
pub use policy::{Loop, Loops, Policy};
