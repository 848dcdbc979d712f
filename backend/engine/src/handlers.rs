//! Evaluating among handlers that many threads share.

use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Repository};
use ribo_runtime::value::Value;
use ribo_runtime::{Fault, Host, Limits, Meter, Request, Result};

use crate::{Outcome, Runner, Session};

/// The host's side of the drop-down. `()` has no handlers, and drops what is printed.
pub trait Handlers: Sync {
    fn print(&self, _line: &str) {}

    /// Answers a dispatch that the grants allow. It must not panic.
    fn dispatch(&self, request: Request<'_>, _caller: Caller<'_>) -> Result<Value> {
        Err(no_handler(&request))
    }
}

impl Handlers for () {}

/// What a handler needs in order to run a program on its caller's behalf.
pub struct Caller<'a> {
    pub meter: &'a mut Meter,
    pub limits: Limits,
    /// The tree as the caller sees it, but without the caller's own bindings.
    pub tree: &'a dyn Repository,
    pub handlers: &'a dyn Handlers,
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
    /// Runs `work` as one evaluation.
    #[expect(unsafe_code, reason = "this is the safe way into a session")]
    #[inline]
    pub fn enter<T: Send>(
        &mut self,
        mut world: World<'_>,
        work: impl FnOnce(&mut Session<'_, '_>) -> Result<T> + Send,
    ) -> Outcome<T> {
        let (repository, limits) = (Overlay::borrowing(world.program, world.tree), world.limits);
        // SAFETY: a value is neither `Send` nor `Sync`, so `work` can neither bring one in nor hand
        // one out, and the handlers can keep none.
        unsafe { self.session(&repository, &mut world, limits, work) }
    }
}

impl Host for World<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        self.handlers.print(line);
        Ok(())
    }

    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value> {
        let Self { tree, handlers, limits, .. } = *self;
        handlers.dispatch(request, Caller { meter, limits, tree, handlers })
    }
}

pub fn no_handler(request: &Request<'_>) -> Fault {
    Fault::no_handler(request.path, request.operation)
}
