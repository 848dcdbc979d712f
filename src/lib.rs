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
//! A [`Run`] does what the command does: arguments as they are typed, and output as text.
//!
//! ```
//! use ribo::{Program, Run, Store};
//!
//! let program = Program::load("examples/collatz.ribo".as_ref(), &Store::in_memory()?)?;
//! let mut output = Vec::new();
//! Run::new(program.kind()).execute(&program, &["30".into()], &mut output).result?;
//! assert_eq!(output, b"27 takes 111 steps, the most below 30\n");
//! # Ok::<(), ribo::Error>(())
//! ```

pub mod data;
mod embed;
mod error;
mod executable;
mod file;
mod format;
pub mod forth;
pub mod inspect;
mod native_cache;
pub mod program;
mod reach;
pub mod repl;
mod run;
mod scratch;
mod session;
mod start;
pub mod testing;
pub mod tree;
mod unfolded;

pub use embed::{Arguments, Change, Engine, Function, Handler, HandlerError, Script, Watch};
pub use error::{Error, Failure};
pub use executable::Executable;
pub use format::Formatted;
pub use native_cache::NativeCache;
pub use program::{Kind, Program};
pub use ribo_diagnostics::Diagnostic;
pub use ribo_engine::cells::Settled;
pub use ribo_engine::profile;
pub use ribo_engine::runtime::platform;
pub use ribo_engine::{Fault, Grants, Limits, Loop, Loops, Policy, Stats, Tier, Tuning, codes};
pub use ribo_ir as ir;
pub use ribo_store::{self as store, Store};
pub use run::{Report, Run};
pub use scratch::Scratch;
