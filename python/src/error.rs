//! The library's errors as the exceptions in `ribo/_errors.py`.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use ribo::{Diagnostic, Error};
use ribo_runtime::convert::ConvertError;

/// `raised` is what Python code raised during the call, which made it fail.
pub fn exception(py: Python<'_>, error: &Error, raised: Option<PyErr>) -> PyErr {
    match raised {
        // `KeyboardInterrupt` and `SystemExit` are not failures of the script.
        Some(raised) if !raised.is_instance_of::<PyException>(py) => raised,
        // Nor is what `on_print` or a signal's handler raises.
        Some(raised) if error.code() == Some(ribo::codes::INTERRUPTED) => raised,
        raised => {
            let exception = new_exception(py, error).map_or_else(|it| it, PyErr::from_value);
            if raised.is_some() {
                exception.set_cause(py, raised);
            }
            exception
        }
    }
}

/// For the result of the library's work that runs no Python code.
pub fn checked<T>(py: Python<'_>, result: Result<T, Error>) -> PyResult<T> {
    result.map_err(|error| exception(py, &error, None))
}

/// `subject` is what the message calls the value.
pub fn refusal(subject: &str, error: ConvertError) -> Error {
    ribo_data::Error::about(subject, error).into()
}

fn new_exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let (classes, shown) = (py.import("ribo._errors")?, error.to_string());
    let message = shown.trim_end();
    match error {
        Error::Program(all) => {
            classes.call_method1("CompileError", (message, diagnostics(py, all)?))
        }
        Error::Failed(failure) => classes.call_method1("RunError", (message, failure.fault.code())),
        Error::Input(_) => classes.call_method1("InputError", (message,)),
        _ => classes.call_method1("Error", (message,)),
    }
}

pub fn diagnostics<'py>(py: Python<'py>, all: &[Diagnostic]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let class = py.import("ribo._errors")?.getattr("Diagnostic")?;
    let one = |diagnostic: &Diagnostic| {
        let label = diagnostic.labels.first();
        let (line, column) = label.map(|it| it.source.position(it.range.start)).unzip();
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        let Diagnostic { message, code, help, .. } = diagnostic;
        let file = label.map(|it| it.source.name());
        class.call1((message, line, column, file, severity, code.as_deref(), help))
    };
    all.iter().map(one).collect()
}
