//! Values, limits, handlers and the interpreter for the compute IR.
//!
//! Entities are decoded once into the resolved form ([`code`]), which the [`interpreter`] and the
//! JIT both start from. Every [`operation`] is defined here and nowhere else: native code takes a
//! fast path or calls it. `docs/architecture.md` lists the layers that the modules form.

mod access;
mod cache;
pub mod calendar;
pub mod code;
pub mod convert;
mod dict;
mod equality;
mod evaluation;
mod execute;
mod fault;
pub mod fiber;
mod grants;
mod hashing;
pub mod interpreter;
pub mod library;
pub mod limits;
mod linear_memory;
mod load;
mod machine;
mod materialize;
pub mod operation;
mod patterns;
pub mod platform;
mod scalars;
pub mod simd;
pub mod ssa;
mod unfold;
pub mod value;

pub use access::HeapAccess;
pub use cache::CodeCache;
pub use dict::Location;
pub use equality::equal;
pub use evaluation::{ComputeHandler, Evaluation, Host, Request, Streams};
pub use execute::require_cover;
pub use fault::{Fault, Result, Site, codes, quoted};
pub use grants::{Access, Grants};
pub use limits::{Limits, Meter};
pub use linear_memory::LinearMemory;
pub use load::STORED_ERROR;
pub use machine::Machine;
pub use materialize::{Materialized, Stored, materialize};
pub use patterns::SharedPattern;
pub use scalars::{Scalar, ScalarKind};
pub use unfold::unfolded_size;
