//! Calling a function with Python objects: at once, or a turn at a time.

use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyBaseException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use ribo::Error;
use ribo::foreign::Foreign;
use ribo_data::View;
use ribo_diagnostics::wording::{count, quoted};
use ribo_runtime::convert::{Converted, Ty};

use crate::HEAP;
use crate::call::{Awaiting, Call, Mode};
use crate::engine::Script;
use crate::error::{checked, exception};
use crate::objects::{Writer, read};
use crate::table::{Results, Rule};

/// How long an async call computes before the event loop runs something else.
const TURN: Duration = Duration::from_micros(500);

/// The base of `ribo.Function`, so that a call passes through no Python code.
#[pyclass(frozen, subclass, module = "ribo._native")]
pub struct Function {
    script: Py<Script>,
    name: String,
    parameters: usize,
    handlers: Py<PyAny>,
}

/// An async call, which `ribo.Function.call_async` drives.
#[pyclass(module = "ribo._native")]
pub struct Task(Mutex<Option<Running>>);

struct Running {
    future: Pin<Box<dyn Future<Output = Result<Py<PyAny>, Error>> + Send>>,
    awaiting: Awaiting,
    /// The cause of a failure that is on its way out.
    raised: Option<PyErr>,
}

/// Python's side of one call.
struct Objects<'a> {
    arguments: &'a Py<PyTuple>,
    result: &'a mut Option<Py<PyAny>>,
}

#[pymethods]
impl Function {
    #[new]
    #[pyo3(signature = (script, name, handlers, *_rest))]
    fn new(
        script: Bound<'_, Script>,
        name: String,
        handlers: Py<PyAny>,
        _rest: &Bound<'_, PyTuple>,
    ) -> PyResult<Self> {
        let function = checked(script.py(), script.get().script.function(&name))?;
        let parameters = function.signature().parameters.len();
        Ok(Self { script: script.unbind(), name, parameters, handlers })
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__(
        &self,
        arguments: &Bound<'_, PyTuple>,
        keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        let (py, mut result) = (arguments.py(), None);
        if keywords.is_some_and(|it| !it.is_empty()) {
            return Err(PyTypeError::new_err(format!(
                "{} takes its arguments by position",
                quoted(&self.name)
            )));
        }
        self.check_count(arguments)?;
        let call = Call::new(py, &self.handlers, Mode::Blocking);
        let mut objects = Objects { arguments: arguments.as_unbound(), result: &mut result };
        let script = &self.script.get().script;
        match call.run(|| script.function(&self.name)?.call_foreign(HEAP, &mut objects)) {
            Ok(()) => Ok(result.expect("a success gives a result")),
            Err(error) => Err(exception(py, &error, call.take_raised(py))),
        }
    }

    fn _start(&self, arguments: Bound<'_, PyTuple>) -> PyResult<Task> {
        self.check_count(&arguments)?;
        let (script, name, arguments) =
            (self.script.get().script.clone(), self.name.clone(), arguments.unbind());
        let future = Box::pin(async move {
            let mut result = None;
            let mut objects = Objects { arguments: &arguments, result: &mut result };
            script.function(&name)?.call_foreign_async(HEAP, &mut objects).await?;
            Ok(result.expect("a success gives a result"))
        });
        Ok(Task(Some(Running { future, awaiting: Awaiting::default(), raised: None }).into()))
    }

    fn _map(
        &self,
        stream: &Bound<'_, PyCapsule>,
        has_effects: bool,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Results> {
        let Script { script, limits, kernels, .. } = self.script.get();
        kernels.map(
            &Rule { script, name: &self.name, limits: *limits, has_effects },
            stream,
            threads,
        )
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.handlers)
    }
}

impl Function {
    #[inline]
    fn check_count(&self, arguments: &Bound<'_, PyTuple>) -> PyResult<()> {
        if arguments.len() == self.parameters {
            return Ok(());
        }
        let takes = count(self.parameters, "argument");
        let message =
            format!("{} takes {takes}, but is given {}", quoted(&self.name), arguments.len());
        checked(arguments.py(), Err(Error::input(message)))
    }
}

impl Foreign for Objects<'_> {
    #[inline]
    fn argument(&mut self, position: usize, ty: Ty<'_>) -> Converted {
        Call::attached(|py, _| read(&self.arguments.bind(py).as_slice()[position], ty))
            .expect("objects are converted within a call")
    }

    #[inline]
    fn result(&mut self, result: View<'_>) -> Converted<()> {
        Call::attached(|py, _| {
            Writer::new(py).write(&result).map(|it| *self.result = Some(it.unbind()))
        })
        .expect("objects are converted within a call")
    }
}

#[pymethods]
impl Task {
    /// Runs the call for a while, and gives whether it has ended, with its result if so. Otherwise
    /// that is what a handler returned and the seconds that are left, or `None` if it only lets
    /// other tasks run.
    fn turn(&mut self, py: Python<'_>, handlers: Py<PyAny>) -> PyResult<(bool, Py<PyAny>)> {
        let Running { future, awaiting, raised } = self.running()?;
        let (call, started) = (Call::new(py, &handlers, Mode::Turn(awaiting)), Instant::now());
        loop {
            let poll = call.run(|| future.as_mut().poll(&mut Context::from_waker(Waker::noop())));
            *raised = call.take_raised(py).or(raised.take());
            match (poll, awaiting.awaitable.take()) {
                (Poll::Ready(Ok(result)), _) => return Ok((true, result)),
                (Poll::Ready(Err(error)), _) => return Err(exception(py, &error, raised.take())),
                (Poll::Pending, None) if started.elapsed() < TURN => {}
                (Poll::Pending, awaitable) => return Ok((false, awaitable.into_py_any(py)?)),
            }
        }
    }

    fn answer(&mut self, reply: Py<PyAny>) -> PyResult<()> {
        self.running().map(|it| it.awaiting.outcome.set(Some(Ok(reply))))
    }

    fn fail(&mut self, raised: Bound<'_, PyBaseException>) -> PyResult<()> {
        self.running()
            .map(|it| it.awaiting.outcome.set(Some(Err(PyErr::from_value(raised.into_any())))))
    }

    /// Whether it has not been closed. A handler may ask during a turn, which borrows the task.
    fn is_running(task: &Bound<'_, Self>) -> bool {
        task.try_borrow_mut().map_or(true, |mut task| task.running().is_ok())
    }

    /// Ends the call, if it has not ended.
    fn close(&mut self) {
        self.0 = Mutex::default();
    }
}

impl Task {
    fn running(&mut self) -> PyResult<&mut Running> {
        let running = self.0.get_mut().ok().and_then(Option::as_mut);
        running.ok_or_else(|| PyTypeError::new_err("the call has ended"))
    }
}
