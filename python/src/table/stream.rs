//! The Arrow C stream interface for results, as Python passes it in capsules.

use std::ffi::CStr;
use std::panic::{self, AssertUnwindSafe};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};

pub const STREAM: &CStr = c"arrow_array_stream";

/// Some rows of a result.
#[pyclass(frozen, module = "ribo._native")]
pub struct Batch(pub RecordBatch);

pub fn export_schema<'py>(py: Python<'py>, schema: &SchemaRef) -> PyResult<Bound<'py, PyCapsule>> {
    let schema = FFI_ArrowSchema::try_from(&**schema);
    let schema = schema.map_err(|error| PyValueError::new_err(error.to_string()))?;
    PyCapsule::new_with_value(py, schema, c"arrow_schema")
}

/// `batches` gives [`Batch`]es, on whichever thread reads the stream.
pub fn export<'py>(
    schema: &SchemaRef,
    batches: &Bound<'py, PyIterator>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let source = batches.clone().unbind();
    let next = move || {
        let next = AssertUnwindSafe(|| Python::try_attach(|py| next_batch(source.bind(py))));
        // The caller is C, so no panic may leave.
        let next = panic::catch_unwind(next)
            .unwrap_or_else(|_| Some(Err("the table is malformed".into())));
        let next = next.unwrap_or_else(|| Err("Python is shutting down".into()));
        next.map_err(|message| ArrowError::ExternalError(message.replace('\0', "\\0").into()))
            .transpose()
    };
    let reader = RecordBatchIterator::new(std::iter::from_fn(next), schema.clone());
    PyCapsule::new_with_value(batches.py(), FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
}

/// The interface carries only the text of an exception.
#[expect(unsafe_code, reason = "PyO3 has no safe way to make a signal pending")]
fn next_batch(batches: &Bound<'_, PyIterator>) -> Result<Option<RecordBatch>, String> {
    let unwrap = |item: PyResult<Bound<'_, PyAny>>| Ok(item?.cast::<Batch>()?.get().0.clone());
    batches.clone().next().map(unwrap).transpose().map_err(|raised: PyErr| {
        let message = raised.to_string();
        if raised.is_instance_of::<PyKeyboardInterrupt>(batches.py()) {
            // SAFETY: it only sets a flag, so that Python raises the exception again.
            unsafe { pyo3::ffi::PyErr_SetInterrupt() };
        }
        message
    })
}
