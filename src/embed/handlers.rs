//! The drop-down: Rust closures as the operations of handlers.
//!
//! A handler may be called from native code, through which no panic may unwind. Each one is caught
//! here, and becomes a failure of the calling program.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use ribo_diagnostics::wording::{cut, quoted};
use ribo_engine::runtime::limits;
use ribo_engine::runtime::value::{Kind, Value};
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Caller, Fault, Handlers, codes, no_handler};
use ribo_ir::audit::LIBRARY;
use ribo_ir::path;
use ribo_ir::value::RESULT;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::script::Code;
use super::{Engine, Script, serve};
use crate::data::{Ty, View, from_view, to_value};
use crate::{Error, HEAP};

/// Why a handler failed. The program stops with its message, and with the code `failed` unless it
/// is a [`Fault`] or an [`Error`] that has a code of its own.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// A closure of `N` arguments that implement [`DeserializeOwned`], which gives a `Result` of
/// something that implements [`Serialize`] and a [`HandlerError`].
pub trait Handler<Arguments, const N: usize>: Send + Sync + 'static {
    #[doc(hidden)]
    fn answer(&self, received: Received<'_>) -> Result<Answer>;
}

/// Other crates can name neither this nor [`Answer`], and so cannot implement [`Handler`].
pub struct Received<'a> {
    names: std::slice::Iter<'a, String>,
    request: &'a Request<'a>,
}

pub struct Answer(Value);

#[derive(Default)]
pub(super) struct Registry {
    services: RwLock<HashMap<String, Service>>,
    printer: RwLock<Option<Arc<Printer>>>,
}

type Printer = dyn Fn(&str) + Send + Sync;
type Operation = dyn Fn(&Request<'_>) -> Result<Value> + Send + Sync;

#[derive(Clone)]
enum Service {
    Native(Arc<HashMap<String, Arc<Operation>>>),
    Script(Arc<Code>),
}

/// How many handlers may be waiting for one another on a thread.
const MAX_NESTING: u32 = 16;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

impl Engine {
    /// Makes `handler` the `operation` of the handler at `path`, in place of any before it.
    /// Arguments travel by name, so `parameters` gives the name of each of the closure's.
    ///
    /// ```
    /// let engine = ribo::Engine::new()?;
    /// engine.register("app/text", "repeat", ["word", "times"], |word: String, times: usize| {
    ///     Ok(word.repeat(times.min(100)))
    /// })?;
    /// let script = engine.compile(
    ///     r#"extern "app/text" fn repeat(word: Text, times: Int) -> Text;
    ///        fn main() -> Text { repeat("ha", 3) }"#,
    /// )?;
    /// assert_eq!(script.call::<String>("main", ())?, "hahaha");
    /// # Ok::<(), ribo::Error>(())
    /// ```
    pub fn register<A, const N: usize>(
        &self,
        path: &str,
        operation: &str,
        parameters: [&str; N],
        handler: impl Handler<A, N>,
    ) -> std::result::Result<(), Error> {
        let names = parameters.map(str::to_owned);
        let answer = move |request: &Request<'_>| {
            handler.answer(Received { names: names.iter(), request }).map(|answer| answer.0)
        };
        self.handlers.replace(path, |old| {
            let mut operations =
                if let Some(Service::Native(old)) = old { old } else { Arc::default() };
            Arc::make_mut(&mut operations).insert(operation.to_owned(), Arc::new(answer));
            Some(Service::Native(operations))
        })
    }

    /// Makes `script` the handler at `path`, with its `pub` functions as the operations. A bare
    /// expression in the IR answers every operation. It runs with its own grants, and within what
    /// is left of its caller's limits.
    pub fn register_script(&self, path: &str, script: &Script) -> std::result::Result<(), Error> {
        self.handlers.replace(path, |_| Some(Service::Script(script.code.clone())))
    }

    /// Removes the handler at `path`, with all of its operations.
    pub fn unregister(&self, path: &str) -> std::result::Result<(), Error> {
        self.handlers.replace(path, |_| None)
    }

    /// Hands `printer` each line that a script prints, without its newline. Until then, and if it
    /// panics, lines are dropped.
    pub fn on_print(&self, printer: impl Fn(&str) + Send + Sync + 'static) {
        *self.handlers.printer.write().unwrap_or_else(PoisonError::into_inner) =
            Some(Arc::new(printer));
    }
}

impl Registry {
    fn replace(
        &self,
        path: &str,
        change: impl FnOnce(Option<Service>) -> Option<Service>,
    ) -> std::result::Result<(), Error> {
        let is_free = |path: &String| {
            !path.is_empty() && !path.starts_with(LIBRARY) && !path.starts_with(ribo_ir::BUILTINS)
        };
        let Some(path) = path::normalize(path).filter(is_free) else {
            let reason = "the root, `ribo/` and the builtins are ribo's own";
            return Err(Error::input(format!("no handler can be at {}: {reason}", quoted(path))));
        };
        let mut services = self.services.write().unwrap_or_else(PoisonError::into_inner);
        let service = change(services.remove(&path));
        services.extend(service.map(|service| (path, service)));
        Ok(())
    }

    fn answer(&self, request: &Request<'_>, caller: Caller<'_>) -> Result<Value> {
        // The lock is not held meanwhile, so a handler may register another.
        let services = self.services.read().unwrap_or_else(PoisonError::into_inner);
        let service = services.get(request.path).cloned();
        drop(services);
        match &service {
            Some(Service::Script(code)) => serve::answer(code, request, caller),
            Some(Service::Native(all)) if let Some(it) = all.get(request.operation) => it(request),
            _ => Err(no_handler(request)),
        }
    }
}

#[expect(unsafe_code, reason = "handlers are given values")]
// SAFETY: a host's closure is given copies, and no value is kept.
unsafe impl Handlers for Registry {
    fn print(&self, line: &str) {
        let printer = self.printer.read().unwrap_or_else(PoisonError::into_inner).clone();
        _ = printer.map(|printer| panic::catch_unwind(AssertUnwindSafe(|| printer(line))));
    }

    fn dispatch(&self, request: Request<'_>, caller: Caller<'_>) -> Result<Value> {
        let nesting = NESTING.get();
        if nesting == MAX_NESTING {
            let message = format!("handlers call one another more than {MAX_NESTING} levels deep");
            return Err(Fault::fatal(codes::DEPTH_EXCEEDED, message));
        }
        limits::check_deadline()?;
        NESTING.set(nesting + 1);
        // The program may have used nearly all of the stack.
        let answer = || ribo_stack::with_room(512 << 10, || self.answer(&request, caller));
        let outcome = panic::catch_unwind(AssertUnwindSafe(answer));
        NESTING.set(nesting);
        let reply = outcome.unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let reason =
                text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
            let message = format!("{} panicked: {}", subject(&request), cut(reason, 300));
            Err(Fault::new(codes::FAILED, message))
        })?;
        limits::check_deadline().map(|()| reply)
    }
}

impl Received<'_> {
    fn next<T: DeserializeOwned>(&mut self) -> Result<T> {
        argument(self.request, self.names.next().expect("there is a name for each parameter"))
    }

    fn reply(&self, outcome: std::result::Result<impl Serialize, HandlerError>) -> Result<Answer> {
        let reply = outcome.map_err(|error| match error.downcast::<Fault>() {
            Ok(fault) => serve::without_trace(&fault),
            Err(error) => match error.downcast_ref::<Error>() {
                Some(Error::Failed(failure)) => serve::without_trace(&failure.fault),
                _ => Fault::new(codes::FAILED, cut(&error.to_string(), 1000)),
            },
        })?;
        plain(self.request, &reply).map(Answer)
    }
}

pub(super) fn argument<T: DeserializeOwned>(request: &Request<'_>, name: &str) -> Result<T> {
    let Some((_, value)) = request.arguments.iter().find(|(given, _)| *given == name) else {
        let message = format!("{} needs the argument {}", subject(request), quoted(name));
        return Err(Fault::new(codes::MISSING_ARGUMENT, message));
    };
    copied(value, || format!("argument {} of {}", quoted(name), subject(request)))
}

/// One of the caller's values as a Rust value.
pub(super) fn copied<T: DeserializeOwned>(value: &Value, role: impl Fn() -> String) -> Result<T> {
    from_view(View::new(Ty::any(HEAP), value.clone())).map_err(|error| error.into_fault(&role()))
}

/// A reply as untyped data, which the caller checks against the type that it declared.
pub(super) fn plain(request: &Request<'_>, reply: &impl Serialize) -> Result<Value> {
    let reply = to_value(reply, Ty::untyped(HEAP))
        .map_err(|it| it.into_fault(&format!("the reply of {}", subject(request))))?;
    // The caller takes the field `value`, and wraps the reply to have one unless it is an entity.
    if reply.kind() == Kind::Entity {
        HEAP.entity(RESULT, [("value".into(), reply)])
    } else {
        Ok(reply)
    }
}

pub(super) fn subject(request: &Request<'_>) -> String {
    format!("{} at {}", quoted(request.operation), quoted(request.path))
}

macro_rules! closures {
    ($($count:literal ($($argument:ident),*))*) => {$(
        impl<Closure, Reply, $($argument),*> Handler<($($argument,)*), $count> for Closure
        where
            Closure: Fn($($argument),*) -> std::result::Result<Reply, HandlerError>,
            Closure: Send + Sync + 'static,
            Reply: Serialize,
            $($argument: DeserializeOwned,)*
        {
            fn answer(&self, received: Received<'_>) -> Result<Answer> {
                let received = &mut { received };
                let outcome = self($(received.next::<$argument>()?),*);
                received.reply(outcome)
            }
        }
    )*};
}

closures! {
    0 ()
    1 (A)
    2 (A, B)
    3 (A, B, C)
    4 (A, B, C, D)
    5 (A, B, C, D, E)
    6 (A, B, C, D, E, F)
    7 (A, B, C, D, E, F, G)
    8 (A, B, C, D, E, F, G, H)
}
