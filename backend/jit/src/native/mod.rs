//! The boundary between Rust and native code: loading it, entering it, and what it calls back.

#![expect(unsafe_code, reason = "this module tree runs generated code")]

mod context;
mod helpers;
mod load;

pub use context::{Cell, Context, Status, enter};
pub use helpers::Helper;
pub use load::{Cells, Loaded};
