//! The options for reading a program's arguments and writing its result. The formats themselves
//! are in the crate `ribo-data`, and `docs/data.md` gives their rules.
//!
//! A value is valid only inside its evaluation, so nothing here gives one out, or the means to
//! make one:
//!
//! ```compile_fail,E0603
//! let convert = ribo::data::to_value::<i64>;
//! ```
//!
//! ```compile_fail,E0603
//! fn keep(view: ribo::data::View<'_>) {}
//! ```
//!
//! ```compile_fail,E0432
//! use ribo::data::{Reading, Seed};
//! ```

mod arguments;
mod input;

pub(crate) use arguments::{Arguments, written};
pub(crate) use input::Input;
pub use ribo_data::{Encoding, Format, InputFormat, Progress, ReadOptions};
pub(crate) use ribo_data::{View, from_view, from_view_seed, show, to_value};
pub(crate) use ribo_engine::runtime::convert::{ConvertError, Schema, Ty};

use crate::Error;

pub(crate) fn write(
    view: View<'_>,
    format: Option<Format>,
    out: &mut dyn std::io::Write,
) -> Result<(), Error> {
    Ok(ribo_data::write(view, format, out)?)
}

/// The error for a value that could not be converted. `subject` is what the message calls it.
#[cold]
pub(crate) fn refusal(subject: &str, error: ConvertError) -> Error {
    ribo_data::Error::about(subject, error).into()
}
