//! The module `ribo._native`, under the Python package in `../package`. `docs/python.md` is its manual.
//!
//! Python objects and Arrow arrays are two more readers of the converter, and limits, diagnostics
//! and tiers are the library's. The library is given no Python object to keep: handlers come with
//! each call, so Python's collector sees every cycle through them.

#![cfg(feature = "extension")]

// A module uses only those above it.
mod charge;
mod error;
mod fork;

mod call;

mod objects;

mod handler;

mod table;

mod engine;

mod function;

use pyo3::prelude::*;

#[expect(unsafe_code, reason = "this crate works on values")]
// SAFETY: no value here outlasts its evaluation, and Python is given only copies.
const HEAP: ribo_runtime::HeapAccess = unsafe { ribo_runtime::HeapAccess::new() };

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::engine::{Engine, Script};
    #[pymodule_export]
    use super::fork::{after_fork, before_fork};
    #[pymodule_export]
    use super::function::{Function, Task};
    #[pymodule_export]
    use super::table::{Batch, Results};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
