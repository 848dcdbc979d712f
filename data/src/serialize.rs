//! Hands a view to a serde serializer, for every writer that needs one.

use std::cell::Cell;
use std::io::{self, Write};

use ribo_runtime::Fault;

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
