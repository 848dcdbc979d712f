//! Ribo as a library: load a program, give it data, run it.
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
mod error;
mod executable;
mod file;
pub mod forth;
pub mod inspect;
pub mod program;
mod reach;
mod run;
mod session;
mod start;
pub mod tree;

pub use error::{Error, Failure};
pub use executable::Executable;
pub use program::{Kind, Program};
pub use ribo_engine::{Fault, Grants, Limits, Stats, Tier, codes};
pub use ribo_frontend::Diagnostic;
pub use ribo_ir::Store;
pub use run::{NativeCache, Report, Run};
