//! Evaluating among handlers that many threads share.

#![expect(unsafe_code, reason = "handlers are given values")]

use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Repository};
use ribo_runtime::value::Value;
use ribo_runtime::{Fault, HeapAccess, Host, Limits, Meter, Request, Result, limits};

use crate::{Outcome, Runner, Session};

/// The host's handlers, which answer a program's dispatches. `()` has no handlers, and drops what is printed.
///
/// ```compile_fail,E0200
/// struct Keeper;
/// impl ribo_engine::Handlers for Keeper {}
/// ```
///
/// # Safety
/// A request holds values, so `dispatch` keeps the promises of [`HeapAccess::new`].
pub unsafe trait Handlers: Sync {
    fn print(&self, _line: &str) {}

    /// As [`Host::resolve`].
    fn resolve(&self, path: &str, _operation: &str) -> Result<()> {
        Err(Fault::no_handler(path))
    }

    /// Answers a dispatch that the grants allow. It must not panic.
    fn dispatch(&self, request: Request<'_>, _caller: Caller<'_>) -> Result<Value> {
        Err(Fault::no_handler(request.path))
    }
}

// SAFETY: it drops every request.
unsafe impl Handlers for () {}

/// What a handler needs in order to run a program on its caller's behalf.
pub struct Caller<'a> {
    pub meter: &'a mut Meter,
    pub limits: Limits,
    /// The tree as the caller sees it, but without the caller's own bindings.
    pub tree: &'a dyn Repository,
}

/// All that is outside one evaluation of a program.
#[derive(Clone, Copy)]
pub struct World<'a> {
    /// Its entities and bindings stand in front of the tree's.
    pub program: &'a Artifact,
    pub tree: &'a dyn Repository,
    pub handlers: &'a dyn Handlers,
    pub limits: Limits,
}

impl Runner {
    /// Runs `work` as one evaluation. It could keep a value in a thread-local, so the caller must
    /// have promised not to:
    ///
    /// ```compile_fail,E0061
    /// fn smuggle(runner: &mut ribo_engine::Runner, world: ribo_engine::World<'_>) {
    ///     runner.enter(world, |_| Ok(()));
    /// }
    /// ```
    #[inline]
    pub fn enter<T: Send>(
        &mut self,
        _: HeapAccess,
        mut world: World<'_>,
        work: impl FnOnce(&mut Session<'_, '_>) -> Result<T> + Send,
    ) -> Outcome<T> {
        let (repository, limits) = (Overlay::borrowing(world.program, world.tree), world.limits);
        // SAFETY: the caller and the handlers have promised to keep values within the evaluation.
        unsafe { self.session(&repository, &mut world, limits, work) }
    }
}

impl Host for World<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        self.handlers.print(line);
        limits::check_deadline()
    }

    fn resolve(&mut self, path: &str, operation: &str) -> Result<()> {
        self.handlers.resolve(path, operation)
    }

    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value> {
        let Self { tree, handlers, limits, .. } = *self;
        handlers.dispatch(request, Caller { meter, limits, tree })
    }
}
