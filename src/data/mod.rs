//! Data in and out, by the types of a program's signature. `docs/data.md` gives the rules.
//!
//! A [`Seed`] reads a value from any self-describing serde format, and a [`View`] writes one to
//! any. Tables have a reader and a writer of their own. All of it works only inside an evaluation,
//! whose memory and time limits it obeys.

mod arguments;
#[cfg(feature = "jit")]
mod domain;
mod input;
mod json;
mod output;
mod pack;
mod problem;
mod scalar;
mod schema;
mod seed;
mod table;
mod unpack;
mod view;

pub(crate) use arguments::Arguments;
pub(crate) use input::Input;
pub use output::Format;
pub(crate) use output::write;
pub(crate) use pack::pack;
pub use problem::Problem;
pub use schema::{Schema, Ty};
pub use seed::{Reading, Seed};
pub(crate) use unpack::unpack;
pub use view::View;

/// How deeply a value that is read or written may nest.
pub const MAX_DEPTH: u32 = 250_000;

/// Hears how the reading of a file goes.
pub trait Progress: Send + Sync {
    /// Called every few thousand rows or elements.
    fn advance(&self, file: &str, items: u64);

    /// The file has been read, or refused.
    fn finish(&self);
}

fn too_deep() -> String {
    format!("the value nests more than {MAX_DEPTH} levels deep")
}
