//! Writes a result as text, JSON or CBOR, or hands it to the writer of tables.

use std::io::{self, Write};

use ribo_runtime::convert::TyKind;

use crate::serialize::{serialize, write_json};
use crate::view::{Shown, View};
use crate::{Error, csv};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One line, without spaces.
    Json,
    Csv,
    /// What JSON would hold, in canonical CBOR.
    Cbor,
}

/// Without a format, `()` is not written, a text is written as it is, and the rest as JSON.
pub fn write(view: View<'_>, format: Option<Format>, out: &mut dyn Write) -> Result<(), Error> {
    match format {
        Some(Format::Json) => {}
        Some(Format::Csv) => return csv::write(&view, out),
        Some(Format::Cbor) => {
            return serialize(view.canonical(), |view| {
                ciborium::into_writer(view, out).map_err(|error| match error {
                    ciborium::ser::Error::Io(error) => error,
                    other => io::Error::other(other),
                })
            });
        }
        None if !matches!(view.ty().kind, TyKind::Unit | TyKind::Text | TyKind::Any) => {}
        None => match view.show()? {
            Shown::Null => return Ok(()),
            Shown::String(ref value) if let Some(text) = value.as_text() => {
                return writeln!(out, "{}", &**text).map_err(Error::Output);
            }
            _ => {}
        },
    }
    write_json(view, out)?;
    out.write_all(b"\n").map_err(Error::Output)
}
