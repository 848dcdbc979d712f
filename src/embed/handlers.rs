//! The handlers that an engine's scripts share, by path and operation.

use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use foldhash::HashMap;
use ribo_diagnostics::wording::quoted;
use ribo_engine::Fault;
use ribo_ir::audit::LIBRARY;
use ribo_ir::path;
use serde::Serialize;

use super::closures::{Answer, Invocation, Outcome, RustTypes, to_fault};
use super::script::Code;
use super::{AsyncHandler, Engine, Handler, Script};
use crate::Error;

#[derive(Default)]
pub(super) struct Registry {
    services: RwLock<HashMap<String, Service>>,
    printer: RwLock<Option<Arc<Printer>>>,
}

type Printer = dyn Fn(&str) + Send + Sync;

#[derive(Clone)]
pub(super) enum Service {
    Native(Arc<HashMap<String, Arc<Operation>>>),
    Script(Arc<Code>),
}

pub(super) struct Operation {
    pub answer: Box<Closure>,
    pub is_async: bool,
    /// `None` for a dynamic handler, which takes any arguments.
    pub types: Option<Types>,
}

type Closure = dyn Fn(&Invocation<'_>) -> Result<Answer, Fault> + Send + Sync;

/// The names of the Rust types of a closure's parameters, each after its own name, and of its reply.
pub(super) struct Types {
    pub parameters: Vec<(String, &'static str)>,
    pub reply: &'static str,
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
    ) -> Result<(), Error> {
        let (names, types) =
            (parameters.map(str::to_owned), Types::new(parameters, handler.types()));
        let answer = Box::new(move |call: &Invocation<'_>| handler.answer(call, &names));
        self.handlers.add(
            path,
            operation,
            Operation { answer, is_async: false, types: Some(types) },
        )
    }

    /// As [`Engine::register`], for a closure that gives a future. Only
    /// [`call_async`](crate::Function::call_async) can reach it.
    ///
    /// ```
    /// # async fn stock(_: &str, _: &str) -> std::io::Result<i64> { Ok(3) }
    /// use ribo::Context;
    ///
    /// let engine = ribo::Engine::new()?;
    /// engine.register_async("shop", "stock", ["item"], |shop: Context<String>, item: String| async move {
    ///     Ok(stock(&shop, &item).await?)
    /// })?;
    /// # Ok::<(), ribo::Error>(())
    /// ```
    pub fn register_async<A, const N: usize>(
        &self,
        path: &str,
        operation: &str,
        parameters: [&str; N],
        handler: impl AsyncHandler<A, N>,
    ) -> Result<(), Error> {
        let (names, types) =
            (parameters.map(str::to_owned), Types::new(parameters, handler.types()));
        let answer = Box::new(move |call: &Invocation<'_>| handler.answer(call, &names));
        self.handlers.add(path, operation, Operation { answer, is_async: true, types: Some(types) })
    }

    /// As [`Engine::register`], for a handler whose parameters are not known to Rust, such as a
    /// function of a dynamic language.
    pub fn register_dynamic<T: Serialize>(
        &self,
        path: &str,
        operation: &str,
        handler: impl Fn(&Invocation<'_>) -> Outcome<T> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let answer = Box::new(move |call: &Invocation<'_>| Answer::now(call, handler(call)));
        self.handlers.add(path, operation, Operation { answer, is_async: false, types: None })
    }

    /// As [`Engine::register_dynamic`], for a handler that reads its arguments and then gives a future.
    pub fn register_dynamic_async<T, F>(
        &self,
        path: &str,
        operation: &str,
        handler: impl Fn(&Invocation<'_>) -> Outcome<F> + Send + Sync + 'static,
    ) -> Result<(), Error>
    where
        T: Serialize + Send + 'static,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let answer = Box::new(move |call: &Invocation<'_>| {
            handler(call).map(Answer::later).map_err(to_fault)
        });
        self.handlers.add(path, operation, Operation { answer, is_async: true, types: None })
    }

    /// Makes `script` the handler at `path`, with its `pub` functions as the operations. A bare
    /// expression in the IR answers every operation. It runs with its own grants, and within what
    /// is left of its caller's limits.
    pub fn register_script(&self, path: &str, script: &Script) -> Result<(), Error> {
        self.handlers.replace(path, Some(Service::Script(script.code.clone())))
    }

    /// Removes the handler at `path`, with all of its operations.
    pub fn unregister(&self, path: &str) -> Result<(), Error> {
        self.handlers.replace(path, None)
    }

    /// Hands `printer` each line that a script prints, without its newline. Until then, and if it
    /// panics, lines are dropped.
    pub fn on_print(&self, printer: impl Fn(&str) + Send + Sync + 'static) {
        let mut current = self.handlers.printer.write().unwrap_or_else(PoisonError::into_inner);
        let old = current.replace(Arc::new(printer));
        unlock_then_drop(current, old);
    }
}

/// Dropping a handler runs the host's code, which may use the engine.
fn unlock_then_drop<T>(guard: RwLockWriteGuard<'_, T>, old: impl Sized) {
    drop(guard);
    drop(old);
}

/// The path as scripts spell it, unless it is ribo's own.
fn handler_path(path: &str) -> Result<String, Error> {
    let is_free = |path: &String| {
        !path.is_empty() && !path.starts_with(LIBRARY) && !path.starts_with(ribo_ir::BUILTINS)
    };
    path::normalize_handler(path).filter(is_free).ok_or_else(|| {
        let reason = "the root, `ribo/` and the builtins are ribo's own";
        Error::input(format!("no handler can be at {}: {reason}", quoted(path)))
    })
}

impl Registry {
    fn replace(&self, path: &str, service: Option<Service>) -> Result<(), Error> {
        let path = handler_path(path)?;
        let mut services = self.services.write().unwrap_or_else(PoisonError::into_inner);
        let old = services.remove(&path);
        services.extend(service.map(|service| (path, service)));
        unlock_then_drop(services, old);
        Ok(())
    }

    pub fn add(&self, path: &str, name: &str, operation: Operation) -> Result<(), Error> {
        let path = handler_path(path)?;
        let mut services = self.services.write().unwrap_or_else(PoisonError::into_inner);
        let (mut operations, old_script) = match services.remove(&path) {
            Some(Service::Native(operations)) => (operations, None),
            other => (Arc::default(), other),
        };
        let old = Arc::make_mut(&mut operations).insert(name.to_owned(), Arc::new(operation));
        services.insert(path, Service::Native(operations));
        unlock_then_drop(services, (old, old_script));
        Ok(())
    }

    /// The lock is not held while it is used, so a handler may register another.
    pub fn service(&self, path: &str) -> Option<Service> {
        self.services.read().unwrap_or_else(PoisonError::into_inner).get(path).cloned()
    }

    pub fn paths(&self) -> Vec<String> {
        self.services.read().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    pub fn printer(&self) -> Option<Arc<Printer>> {
        self.printer.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Types {
    fn new<const N: usize>(names: [&str; N], RustTypes(types, reply): RustTypes<N>) -> Self {
        Self { parameters: names.map(str::to_owned).into_iter().zip(types).collect(), reply }
    }
}
