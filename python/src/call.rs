//! The call that a thread is making for Python, and when that gives up the GIL.
//!
//! Taking the GIL back can cost a wait of 5 ms, so a short call keeps it. A call that is still
//! running after a millisecond lets go of it, at one of the evaluation's readings of the clock. It
//! takes it back for a handler, for its result, and now and then to let Python see Ctrl-C.
//!
//! PyO3 does not know when that is. So code inside [`Call::run`] touches Python objects, and drops
//! them, only within [`Call::attached`].

#![expect(unsafe_code, reason = "the GIL is released and retaken in the middle of an evaluation")]

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyException;
use pyo3::ffi;
use pyo3::prelude::*;
use ribo::platform::Flag;
use ribo::{Fault, codes};
use ribo_diagnostics::wording::cut;

use crate::fork::{self, Permit};

const KEEPS_GIL_FOR: Duration = Duration::from_millis(1);
/// How long a call may go on after Ctrl-C.
pub const SIGNAL_PERIOD: Duration = Duration::from_millis(50);
/// Python's own C code recurses without asking whether the stack has room.
const PYTHON_STACK: usize = 1 << 20;

thread_local! {
    static CURRENT: Cell<*const Call<'static>> = const { Cell::new(ptr::null()) };
}

pub struct Call<'a> {
    /// A dict from a path and an operation to its handler, and from `None` to `on_print`.
    handlers: Option<&'a Py<PyAny>>,
    mode: Mode<'a>,
    /// Set while the GIL is released.
    released: Cell<Option<NonNull<ffi::PyThreadState>>>,
    permit: Cell<Option<Permit>>,
    uses_objects: Cell<bool>,
    /// When the GIL is to be released, or once it is, when signals are to be checked.
    due: Cell<Option<Instant>>,
    raised: Cell<Option<PyErr>>,
    is_aborted: Cell<bool>,
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Blocking,
    /// One turn of an async call, which is short and so keeps the GIL.
    Turn(&'a Awaiting),
    /// Without the GIL and without handlers, until the flag is set.
    Worker(&'a AtomicBool),
}

/// What passes between an async call and the coroutine that drives it.
#[derive(Default)]
pub struct Awaiting {
    /// What a handler returned, and the seconds that the call has left.
    pub awaitable: Cell<Option<(Py<PyAny>, Option<f64>)>>,
    /// What that came to. It stays empty if the time ran out.
    pub outcome: Cell<Option<PyResult<Py<PyAny>>>>,
}

/// Passes each reading of the clock on to the current call.
pub struct CurrentCall;

impl<'a> Call<'a> {
    #[inline]
    pub fn new(_: Python<'_>, handlers: &'a Py<PyAny>, mode: Mode<'a>) -> Self {
        Self::with(Some(handlers), mode)
    }

    pub fn worker(stop: &'a AtomicBool) -> Self {
        let call = Self::with(None, Mode::Worker(stop));
        call.permit.set(Some(fork::permit()));
        call
    }

    #[inline]
    fn with(handlers: Option<&'a Py<PyAny>>, mode: Mode<'a>) -> Self {
        let (released, permit, uses_objects, due, raised, is_aborted) = Default::default();
        Self { handlers, mode, released, permit, uses_objects, due, raised, is_aborted }
    }

    /// Makes this the thread's call during `work`. That is `Send`, so it borrows no `Bound` object.
    #[inline]
    pub fn run<T>(&self, work: impl FnOnce() -> T + Send) -> T {
        struct Running<'c, 'a>(&'c Call<'a>, *const Call<'static>);
        impl Drop for Running<'_, '_> {
            #[inline]
            fn drop(&mut self) {
                self.0.take_gil();
                CURRENT.set(self.1);
            }
        }
        let _running = Running(self, CURRENT.replace(ptr::from_ref(self).cast()));
        work()
    }

    /// An async call may go on on another thread, so the thread-local gets a frame of its own.
    #[inline(never)]
    pub fn with_current<T>(action: impl FnOnce(Option<&Call<'_>>) -> T) -> T {
        // SAFETY: the pointer is set only while `run` borrows the call.
        action(unsafe { CURRENT.get().as_ref() })
    }

    /// Runs `work` with the GIL. It gives `None` on a worker, and outside any call.
    #[inline]
    pub fn attached<T>(work: impl FnOnce(Python<'_>, &Call<'_>) -> T) -> Option<T> {
        Self::with_current(|call| {
            let call = call.filter(|call| call.handlers.is_some())?;
            call.take_gil();
            let before = call.uses_objects.replace(true);
            // SAFETY: a call with handlers began with the GIL, and has it again.
            let outcome = work(unsafe { Python::assume_attached() }, call);
            call.uses_objects.set(before);
            Some(outcome)
        })
    }

    pub fn handlers<'py>(&self, py: Python<'py>) -> &Bound<'py, PyAny> {
        self.handlers.expect("a worker is never attached").bind(py)
    }

    pub fn mode(&self) -> Mode<'a> {
        self.mode
    }

    /// What Python code raised last, as the cause of the call's failure.
    pub fn take_raised(&self, _: Python<'_>) -> Option<PyErr> {
        self.raised.take()
    }

    /// Keeps an exception, and gives the failure that stands for it in the script.
    pub fn failure(&self, py: Python<'_>, raised: PyErr, subject: &str) -> Fault {
        let fault = match raised.is_instance_of::<PyException>(py) {
            true => Fault::new(
                codes::FAILED,
                format!("{subject} raised {}", cut(&raised.to_string(), 300)),
            ),
            false => Fault::interrupted(),
        };
        self.raised.set(Some(raised));
        fault
    }

    /// Ends the call at its next reading of the clock, with this exception.
    pub fn abort(&self, raised: PyErr) {
        self.raised.set(Some(raised));
        self.is_aborted.set(true);
    }

    /// Lets other threads and signals have their turn, and tells whether the call must end.
    pub fn is_interrupted(&self) -> bool {
        match self.mode {
            _ if self.is_aborted.get() => true,
            Mode::Worker(stop) => {
                self.renew_permit();
                stop.load(Ordering::Relaxed)
            }
            Mode::Blocking if !self.uses_objects.get() => self.share_gil(),
            Mode::Blocking | Mode::Turn(_) => self.has_signal(),
        }
    }

    fn share_gil(&self) -> bool {
        let now = Instant::now();
        let due = self.due.get().unwrap_or(now + KEEPS_GIL_FOR);
        self.due.set(Some(due));
        if now < due {
            self.renew_permit();
            return false;
        }
        self.take_gil();
        if self.has_signal() {
            return true;
        }
        // SAFETY: the thread has the GIL, and uses no object until `take_gil`.
        self.released.set(NonNull::new(unsafe { ffi::PyEval_SaveThread() }));
        self.permit.set(Some(fork::permit()));
        self.due.set(Some(Instant::now() + SIGNAL_PERIOD));
        false
    }

    /// Runs Python's signal handlers. The thread has the GIL.
    fn has_signal(&self) -> bool {
        // SAFETY: only a call with handlers gets here, and never while the GIL is released.
        let py = unsafe { Python::assume_attached() };
        let before = self.uses_objects.replace(true);
        let raised = with_stack(|| py.check_signals()).map_err(|it| self.abort(it));
        self.uses_objects.set(before);
        raised.is_err()
    }

    #[inline]
    fn take_gil(&self) {
        if let Some(thread) = self.released.take() {
            self.permit.take();
            self.due.set(None);
            // SAFETY: this thread released the GIL, and was given that state.
            unsafe { ffi::PyEval_RestoreThread(thread.as_ptr()) };
        }
    }

    fn renew_permit(&self) {
        if self.permit.take().map(drop).is_some() {
            self.permit.set(Some(fork::permit()));
        }
    }
}

/// Runs the library's work other than a call, and lets other threads run meanwhile.
pub fn without_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| Call::worker(&AtomicBool::new(false)).run(work))
}

/// Runs Python code from within an evaluation, which may have used nearly all of the stack.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    ribo_stack::with_room(PYTHON_STACK, work)
}

impl Flag for CurrentCall {
    fn is_set(&self) -> bool {
        Call::with_current(|call| call.is_some_and(Call::is_interrupted))
    }
}
