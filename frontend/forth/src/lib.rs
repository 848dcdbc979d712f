//! FORTH-79 with 64-bit cells, as a frontend on the lowering toolkit.
//!
//! A [`System`] is a live text interpreter, since defining and immediate words run while a program
//! is compiled. It performs primitives itself, and hands everything else to a [`Backend`]:
//!
//! 1. `machine` reads words, and compiles a colon definition to a list of `code` instructions.
//! 2. At `;`, `infer` finds what the definition does to both stacks.
//! 3. When the word first runs, `lower` turns it into a function of the compute IR. If its effect
//!    is static, its cells are that function's parameters and results.
//! 4. The backend calls the function, which reaches back through [`Services`].
//!
//! Most of the vocabulary is Forth, in `core.fth`. This crate does no IO and evaluates no IR.

mod blocks;
mod budget;
mod code;
mod dictionary;
mod effect;
mod error;
mod host;
mod infer;
mod input;
mod lower;
mod machine;
mod memory;
mod operator;
mod service;
mod system;

pub use budget::CodeLimits;
pub use effect::Effect;
pub use error::{Error, Location};
pub use host::{Answer, BLOCK_BYTES, Backend, Call, Devices, Failure, HANDLER, Heat, Services};
pub use input::PROGRAM_SOURCE;
pub use memory::memory_bytes;
pub use system::{Ending, Listing, System, root};
