//! The boundary between Rust and native code: loading it, entering it, and what it calls back.

#![expect(unsafe_code, reason = "this module tree runs generated code")]

mod context;
mod helpers;
mod load;
mod memory;

pub use context::{Context, DynamicCalls, MemoSlot, Status, enter};
pub use load::{Loaded, MemoTable, may_execute};
