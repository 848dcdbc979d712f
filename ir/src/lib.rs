//! The compute IR: entities, nodes, their text form and bundles.
//!
//! Everything is an [`Entity`], named by the [`struct@Hash`] of its canonical CBOR. An expression is an
//! entity that decodes as a [`Node`]. A [`Builder`] makes expressions and gathers them into an
//! [`Artifact`]; a [`Repository`] is where an evaluation finds them. This crate evaluates nothing,
//! does no I/O and knows no surface language.

pub mod audit;
pub mod builder;
pub mod bundle;
pub mod capability;
mod cbor;
pub mod code;
mod dag;
mod data;
mod entity;
pub mod graph;
mod hash;
mod node;
mod operator;
pub mod path;
pub mod program;
mod repository;
pub mod text;
pub mod value;

pub use builder::checked::{self, Checked};
pub use builder::{BuildError, Builder, Expr, FunctionId};
pub use cbor::{DecodeError, MAX_DATA_DEPTH};
pub use dag::DECODED_NODE_BYTES;
pub use data::{Data, key_order};
pub use entity::{Entities, Entity};
pub use hash::{Hash, ParseHashError};
pub use node::{Node, Operand};
pub use operator::{Arithmetic, Builtin, Comparison, Logic, Numeric};
pub use program::{Artifact, Program, Span};
pub use repository::{MemoryRepository, Metered, Repository, StoreError};

/// The handler that evaluates, installs and uninstalls expressions.
pub const COMPUTE: &str = "system/compute";
/// The prefix of the builtins' handler paths.
pub const BUILTINS: &str = "system/compute/builtins/";
/// The prefix of the tree paths that hold functions. See [`code`].
pub const CODE: &str = "code/";
/// The field that holds an enum value's tag.
pub const VARIANT_FIELD: &str = "$variant";

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
