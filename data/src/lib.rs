//! Data formats: how values are read from files and Rust, and written back. `docs/data.md` gives
//! the rules.
//!
//! ```text
//! JSON, CSV, text, Rust ─► a reader ─► the converter ─► a value ─► a View ─► JSON, CSV, CBOR, Rust
//! ```
//!
//! A reader knows only its syntax. It tells what it finds to the [converter](ribo_runtime::convert),
//! which has all the rules about types and names. A writer walks a [`View`], which shows a value as
//! plain data. Both work only inside an evaluation, whose memory and time limits they obey.
//!
//! # Adding a format
//!
//! - To read it, write a module beside `json` and `csv`, and give it a variant of [`InputFormat`] and of
//!   `Layout` in `input/format.rs`, which matches its file extension. A format of rows gives a `Plan`,
//!   and `chunks` then reads it in parallel, for arrays and streams alike.
//! - To write it, give it a variant of [`Format`] in `output.rs`, and of `Format` in `cli/options.rs`.
//!   A `View` implements `Serialize`.
//! - Describe it in `docs/data.md`, and under `--output` in `docs/command.md`.
//! - Add it to the readers in `tests/embedding/conversion.rs` of the root package, which runs one
//!   table of cases through all of them.

mod chunks;
mod codec;
mod csv;
mod encoding;
mod error;
mod input;
mod json;
mod lines;
mod output;
mod reading;
mod rows;
mod rust;
mod serialize;
mod source;
mod view;

pub use chunks::File;
pub use codec::JSON;
pub use encoding::Encoding;
pub use error::Error;
pub use input::{FileStream, read_argument, read_file};
pub use output::{Format, StreamWriter, write};
pub use reading::{InputFormat, Progress, ReadOptions};
pub use rust::{Plain, from_view, from_view_seed, to_value};
pub use source::show;
pub use view::{Name, Shown, View};

/// How deeply a value that is read or written may nest.
const MAX_DEPTH: u32 = 250_000;

fn too_deep() -> String {
    format!("the value nests more than {MAX_DEPTH} levels deep")
}
