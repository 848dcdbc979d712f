//! Ribo as a library. An [`Engine`] compiles scripts, which any thread may then call with serde
//! types, within limits:
//!
//! ```
//! #[derive(serde::Serialize)]
//! struct Order { country: String, net: f64 }
//!
//! let engine = ribo::Engine::new()?;
//! engine.register("shop/tax", "rate", ["country"], |country: String| {
//!     Ok(if country == "DE" { 0.25 } else { 0.0 })
//! })?;
//! let script = engine.compile(r#"
//!     extern "shop/tax" fn rate(country: Text) -> Float;
//!     pub struct Order { country: Text, net: Float }
//!     pub fn gross(order: Order) -> Float { order.net * (1.0 + rate(order.country)) }
//! "#)?;
//! let gross: f64 = script.call("gross", &Order { country: "DE".into(), net: 100.0 })?;
//! assert_eq!(gross, 125.0);
//! # Ok::<(), ribo::Error>(())
//! ```
//!
//! # Cargo features
//!
//! All are on by default. With `default-features = false, features = ["jit"]` an engine still has
//! its tree, cells and memo, in memory.
//!
//! | Feature | Adds |
//! |---|---|
//! | `jit` | Native code. Without it, everything is interpreted. |
//! | `sqlite` | Stores on disk: `Engine::open` and `Store::open`. |
//! | `forth` | The module `forth`, and loading Forth files. |
//! | `inspect` | The module `inspect`, with its disassembler. |
//! | `peer` | The client that runs a program on a peer, with its cryptography. |
//! | `cli` | The `ribo` command, with the four features above. |

// A module uses only those above it. The hidden ones are public for the command alone.
mod error;

mod file;

#[doc(hidden)]
pub mod data;

#[doc(hidden)]
pub mod evaluation;

#[doc(hidden)]
pub mod language;

mod embed;
#[cfg(feature = "inspect")]
pub mod inspect;
mod program;

#[expect(unsafe_code, reason = "this crate works on values")]
// SAFETY: no value here outlasts its session, and a host's code is given only copies.
const HEAP: ribo_engine::HeapAccess = unsafe { ribo_engine::HeapAccess::new() };

pub use embed::{
    Argument, Arguments, AsyncHandler, CancelToken, Change, Context, Engine, Function, Handler,
    HandlerError, Invocation, Listed, Script, Stream, Watch,
};
pub use error::{Error, Failure};
#[doc(inline)]
pub use evaluation::Report;
#[doc(inline)]
pub use language::Formatted;
#[cfg(feature = "forth")]
#[doc(inline)]
pub use language::forth;
pub use ribo_diagnostics::{Diagnostic, Label, Severity};
pub use ribo_engine::cells::Settled;
pub use ribo_engine::evaluator;
pub use ribo_engine::platform;
pub use ribo_engine::profile;
pub use ribo_engine::{Fault, Grants, Limits, Loop, Loops, Policy, Stats, Tier, Tuning, codes};
pub use ribo_ir as ir;
pub use ribo_store::{self as store, Store};
#[doc(hidden)]
pub use {
    embed::{foreign, tree},
    language::Kind,
    program::{Program, Run},
};
