//! Values, limits, handlers and the interpreter for the compute IR.
//!
//! Entities are decoded once into the resolved form ([`code`]), which the [`interpreter`] and the
//! JIT both start from. Every [`operation`] is defined here and nowhere else: native code takes a
//! fast path or calls it.

pub mod code;
mod equality;
mod evaluation;
mod fault;
mod grants;
pub mod interpreter;
pub mod library;
mod load;
mod materialize;
mod meter;
pub mod operation;
pub mod platform;
mod provenance;
pub mod ssa;
mod unfold;
pub mod value;

pub(crate) use equality::{equal, identical};
pub use evaluation::{CodeCache, Evaluation, Host, Limits, Machine, Request};
pub use fault::{Fault, Result, Site, codes, quoted};
pub use grants::{Access, Grants};
pub use load::{STORED_ERROR, load_data, load_entity};
pub use materialize::{Materialized, Stored, materialize};
pub use meter::Meter;
pub use unfold::unfolded_size;
