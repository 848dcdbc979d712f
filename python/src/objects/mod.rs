//! Python objects as values, and values as Python objects.

mod read;
mod write;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use ribo_runtime::convert::{ConvertError, Converted};

pub use self::read::read;
pub use self::write::Writer;
use crate::call::Call;

/// How deeply an object may nest. It ends a cycle, and Python cannot hash or show much deeper ones.
const MAX_DEPTH: u32 = 1_000;

/// `ribo/_values.py`, which has what is easier to say in Python.
fn helpers(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("ribo._values").map(Bound::unbind))?.bind(py))
}

trait OrRefuse<T> {
    /// An exception becomes a refusal of the value, and its cause.
    fn or_refuse(self, py: Python<'_>) -> Converted<T>;
}

impl<T> OrRefuse<T> for PyResult<T> {
    #[inline(always)]
    fn or_refuse(self, py: Python<'_>) -> Converted<T> {
        self.map_err(|raised| refusal(py, raised))
    }
}

#[cold]
fn refusal(py: Python<'_>, raised: PyErr) -> ConvertError {
    let fault = Call::with_current(|call| {
        call.expect("objects are converted within a call").failure(py, raised, "converting it")
    });
    if fault.is_containable() { ConvertError::new(fault.message()) } else { fault.into() }
}

#[cold]
fn too_deep() -> ConvertError {
    ConvertError::new(format!("it nests more than {MAX_DEPTH} levels deep, or contains itself"))
}
