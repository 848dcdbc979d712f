//! Answers a script's `extern`s and prints with the Python functions of the current call.

use std::future::poll_fn;
use std::hint::black_box;
use std::mem;
use std::task::Poll;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple};
use pyo3::{ffi, intern};
use ribo::foreign::{ForeignAnswer, ForeignReply};
use ribo::{Fault, codes};
use ribo_data::View;
use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::Ty;
use ribo_runtime::value::Value;
use ribo_runtime::{Request, Result, limits};

use crate::HEAP;
use crate::call::{Call, Mode, with_stack};
use crate::objects::{Writer, read};

pub fn answer(request: &Request<'_>) -> Result<ForeignAnswer> {
    with_python(request, |py, call| {
        let failure = |raised| failure(py, call, request, raised);
        let (arguments, mut writer) = (PyDict::new(py), Writer::new(py));
        for (name, value) in &request.arguments {
            let argument = writer.write(&View::new(Ty::any(HEAP), value.clone()));
            let role = || format!("argument {} of {}", quoted(name), subject(request));
            arguments
                .set_item(name, argument.map_err(|it| it.into_fault(&role()))?)
                .map_err(failure)?;
        }
        let handler = call.handlers(py).get_item((request.path, request.operation));
        let handler = handler.map_err(|_| Fault::no_handler(request.path))?;
        let reply = invoke(&handler, &PyTuple::empty(py), &arguments).map_err(failure)?;
        if !is_awaitable(&reply).map_err(failure)? {
            return untyped(request, &reply).map(ForeignAnswer::Now);
        }
        let Mode::Turn(awaiting) = call.mode() else {
            // Otherwise Python would also warn that a coroutine was never awaited.
            _ = reply.call_method0(intern!(py, "close"));
            let message =
                format!("{} is async, so only `call_async` can reach it", subject(request));
            return Err(Fault::new(codes::FAILED, message));
        };
        let seconds = limits::time_left().map(|time| time.as_secs_f64());
        awaiting.awaitable.set(Some((reply.unbind(), seconds)));
        // The coroutine that drives the call takes no further turn until it has the outcome.
        let mut is_awaited = false;
        Ok(ForeignAnswer::Later(Box::pin(poll_fn(move |_| {
            match std::mem::replace(&mut is_awaited, true) {
                true => Poll::Ready(Box::new(awaited) as ForeignReply),
                false => Poll::Pending,
            }
        }))))
    })
}

/// The reply that the coroutine has awaited.
fn awaited(request: &Request<'_>) -> Result<Value> {
    with_python(request, |py, call| {
        let outcome =
            if let Mode::Turn(awaiting) = call.mode() { awaiting.outcome.take() } else { None };
        let reply = outcome.ok_or_else(Fault::timeout)?;
        untyped(request, reply.map_err(|raised| failure(py, call, request, raised))?.bind(py))
    })
}

pub fn print(line: &str) {
    Call::attached(|py, call| {
        let printed = with_stack(|| {
            let printer = call.handlers(py).get_item(py.None())?;
            let reply = invoke(&printer, &PyTuple::new(py, [line])?, &PyDict::new(py))?;
            if reply.is_none()
                || !reply.is_instance(&py.import("types")?.getattr("CoroutineType")?)?
            {
                return Ok(());
            }
            reply.call_method0("close")?;
            Err(PyTypeError::new_err("`on_print` cannot be async, but it returned a coroutine"))
        });
        printed.unwrap_or_else(|raised| call.abort(raised));
    });
}

/// Calls a function of the host's, which may wait for a long time.
///
/// Before 3.14, an interpreter that is shutting down ends a daemon thread by unwinding it, which
/// would abort the process at the first of Rust's frames. The thread sleeps instead, as it does since.
#[expect(unsafe_code, reason = "PyO3 declares this call as one that never unwinds")]
fn invoke<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    type Object = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Object, Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object, Object) -> Object;
    struct SleepForEver;
    impl Drop for SleepForEver {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }
    // SAFETY: the two ABIs differ only in unwinding. The thread has the GIL, the objects are of
    // the types that the call wants, and it gives a new reference or null.
    unsafe {
        let call = mem::transmute::<Declared, Unwinding>(black_box(ffi::PyObject_Call));
        let if_unwound = SleepForEver;
        let result = call(function.as_ptr(), arguments.as_ptr(), keywords.as_ptr());
        mem::forget(if_unwound);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

fn with_python<T>(
    request: &Request<'_>,
    work: impl FnOnce(Python<'_>, &Call<'_>) -> Result<T>,
) -> Result<T> {
    let outcome = Call::attached(|py, call| with_stack(|| work(py, call)));
    outcome.unwrap_or_else(|| Err(Fault::no_handler(request.path)))
}

/// The script checks it against the type that it declared.
fn untyped(request: &Request<'_>, reply: &Bound<'_, PyAny>) -> Result<Value> {
    let role = || format!("the reply of {}", subject(request));
    read(reply, Ty::untyped(HEAP)).map_err(|error| error.into_fault(&role()))
}

/// The failure of a script that the handler called keeps its code, as it does in Rust.
fn failure(py: Python<'_>, call: &Call<'_>, request: &Request<'_>, raised: PyErr) -> Fault {
    let class = py.import("ribo._errors").and_then(|it| it.getattr("RunError"));
    let inner = class.ok().filter(|class| raised.is_instance(py, class));
    let code = inner.and_then(|_| raised.value(py).getattr("code").ok()?.extract::<String>().ok());
    let fault = call.failure(py, raised, &subject(request));
    match code {
        Some(code) => Fault::new(code, fault.message()),
        None => fault,
    }
}

fn is_awaitable(reply: &Bound<'_, PyAny>) -> PyResult<bool> {
    // Looking for an attribute that is not there takes longer than a short handler does.
    let is_plain = reply.is_none()
        || reply.is_exact_instance_of::<PyFloat>()
        || reply.is_exact_instance_of::<PyInt>()
        || reply.is_exact_instance_of::<PyBool>()
        || reply.is_exact_instance_of::<PyString>()
        || reply.is_exact_instance_of::<PyDict>();
    Ok(!is_plain && reply.get_type().hasattr(intern!(reply.py(), "__await__"))?)
}

fn subject(request: &Request<'_>) -> String {
    format!("{} at {}", quoted(request.operation), quoted(request.path))
}
