//! Hands a view to a serde serializer, for every writer that needs one.

use std::cell::Cell;
use std::io::{self, Write};

use ribo_runtime::Fault;
use ribo_runtime::limits::Reservation;

use crate::Error;
use crate::view::View;

pub(crate) fn write_json(view: View<'_>, out: &mut dyn Write) -> Result<(), Error> {
    serialize(view, |view| Ok(serde_json::to_writer(out, view)?))
}

/// A fault, such as a timeout, is kept apart from the errors of the output.
pub(crate) fn serialize(
    view: View<'_>,
    write: impl FnOnce(&View<'_>) -> io::Result<()>,
) -> Result<(), Error> {
    let fault = Cell::new(None);
    let written = write(&view.reporting_to(&fault));
    written.map_err(|error| match fault.take() {
        Some(fault) => fault.into(),
        None => error.downcast::<Fault>().map_or_else(Error::Output, Error::from),
    })
}

/// Holds a value's JSON, of which all but the start counts against the memory limit.
#[derive(Default)]
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    reservation: Reservation,
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > 1 << 20 {
            self.reservation.grow(bytes.len()).map_err(io::Error::other)?;
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
