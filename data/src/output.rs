//! Writes a result as text, JSON or CBOR, or hands it to the writer of tables.

use std::io::{self, Write};

use ribo_runtime::convert::{Ty, TyKind};
use ribo_runtime::value::Value;

use crate::serialize::{Batched, serialize, write_json};
use crate::view::{Shown, View};
use crate::{Error, csv};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One line, without spaces.
    Json,
    /// A line for each element of an array or a set, and one for anything else.
    JsonLines,
    Csv,
    /// What JSON would hold, in canonical CBOR.
    Cbor,
}

/// Without a format, `()` is not written, a text is written as it is, and the rest as JSON.
pub fn write(view: View<'_>, format: Option<Format>, out: &mut dyn Write) -> Result<(), Error> {
    Batched::writing(&mut Vec::new(), out, |out| write_whole(view, format, out))
}

fn write_whole(view: View<'_>, format: Option<Format>, out: &mut Batched<'_>) -> Result<(), Error> {
    match format {
        Some(Format::Json) => {}
        Some(Format::JsonLines) => {
            let has_elements = matches!(
                view.ty().required().kind,
                TyKind::Array(_) | TyKind::Set(_) | TyKind::Json(_) | TyKind::Any
            );
            if has_elements && let Shown::List(mut elements) = view.show()? {
                return elements.try_for_each(|element| write_line(element, out));
            }
        }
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
                return out.put(text).and_then(|()| out.put("\n"));
            }
            _ => {}
        },
    }
    write_line(view, out)
}

fn write_line(view: View<'_>, out: &mut Batched<'_>) -> Result<(), Error> {
    write_json(view, out).and_then(|()| out.put("\n"))
}

/// Writes what [`write()`] would of an array, an element at a time.
pub struct StreamWriter<'s> {
    element: Ty<'s>,
    form: Form<'s>,
    buffer: Vec<u8>,
}

enum Form<'s> {
    Json { is_open: bool },
    JsonLines,
    Csv(csv::RowWriter<'s>),
}

impl<'s> StreamWriter<'s> {
    /// `None` for CBOR, in which an array starts with its length.
    pub fn new(element: Ty<'s>, format: Option<Format>) -> Option<Self> {
        let form = match format {
            None | Some(Format::Json) => Form::Json { is_open: false },
            Some(Format::JsonLines) => Form::JsonLines,
            Some(Format::Csv) => Form::Csv(csv::RowWriter::new(element)),
            Some(Format::Cbor) => return None,
        };
        Some(Self { element, form, buffer: Vec::new() })
    }

    pub fn write(&mut self, element: Value, out: &mut dyn Write) -> Result<(), Error> {
        let view = View::new(self.element, element);
        Batched::writing(&mut self.buffer, out, |out| match &mut self.form {
            Form::Json { is_open } => {
                out.put(if std::mem::replace(is_open, true) { "," } else { "[" })?;
                write_json(view, out)
            }
            Form::JsonLines => write_line(view, out),
            Form::Csv(rows) => rows.write(view, out),
        })
    }

    pub fn finish(mut self, out: &mut dyn Write) -> Result<(), Error> {
        Batched::writing(&mut self.buffer, out, |out| match &mut self.form {
            Form::Json { is_open } => out.put(if *is_open { "]\n" } else { "[]\n" }),
            Form::JsonLines => Ok(()),
            Form::Csv(rows) => rows.start(out),
        })
    }
}
