//! Answering a running script's `extern`s and prints.
//!
//! A handler may be called from native code, through which no panic may unwind. Each one is caught
//! here, and becomes a failure of the calling program.

#![expect(unsafe_code, reason = "handlers are given values, and may pause the call")]

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use ribo_diagnostics::wording::cut;
use ribo_engine::cells::Tree;
use ribo_engine::runtime::limits;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Caller, Fault, Handlers, codes};

use super::closures::{Answered, Invocation, subject};
use super::handlers::{Operation, Registry, Service};
use super::script::AS_HANDLER;
use super::task::{Answer, Task};
use super::{CancelToken, nesting, serve};

/// The handlers, as one call from the host reaches them.
#[derive(Clone, Copy)]
pub(super) struct Dispatcher<'a> {
    pub registry: &'a Registry,
    pub tree: Option<&'a Tree<'a>>,
    pub context: Option<&'a (dyn Any + Send + Sync)>,
    pub token: Option<&'a CancelToken>,
    /// If this is set, the dispatcher is used only on that task's fiber, by the call itself and the
    /// scripts that answer it.
    pub task: Option<&'a Task<'a>>,
    /// The scripts that are answering one another within the call.
    pub nesting: u32,
}

impl<'a> Dispatcher<'a> {
    #[inline]
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, tree: None, context: None, token: None, task: None, nesting: 0 }
    }

    /// Answers from the call's journal as far as that goes, and then adds to it.
    fn answer_once(&self, request: &Request<'_>, caller: Caller<'_>) -> Result<Value> {
        let Some(task) = self.task.filter(|_| self.nesting == 0) else {
            return self.answer(request, caller);
        };
        if let Some(earlier) = task.journal.replay() {
            return earlier.map(|mut reply| reply.swap_remove(0));
        }
        let reply = match task.take_awaited() {
            Some(answer) => self.accept(request, answer),
            None => self.answer(request, caller),
        };
        task.journal.record(reply.as_ref().map(std::slice::from_ref));
        reply
    }

    fn answer(&self, request: &Request<'_>, caller: Caller<'_>) -> Result<Value> {
        match &self.registry.service(request.path) {
            Some(Service::Script(code)) => {
                // It spends its caller's steps, and may do anything that its caller may.
                self.task.into_iter().for_each(|task| task.journal.close());
                serve::answer(code, request, caller, &Self { nesting: self.nesting + 1, ..*self })
            }
            Some(Service::Native(all)) if let Some(it) = all.get(request.operation) => {
                self.invoke(it, request, caller.meter.steps())
            }
            Some(_) => Err(Fault::no_operation(request.path, request.operation)),
            None => Err(Fault::no_handler(request.path)),
        }
    }

    fn invoke(&self, operation: &Operation, request: &Request<'_>, steps: u64) -> Result<Value> {
        let cannot_wait = || {
            let message =
                format!("{} is async, so only `call_async` can reach it", subject(request));
            Fault::new(codes::FAILED, message)
        };
        if operation.is_async && self.task.is_none() {
            return Err(cannot_wait());
        }
        let call = Invocation { request, context: self.context };
        let answer = self.in_host(|| (operation.answer)(&call));
        match answer.map_err(|payload| panicked(request, &*payload))??.0 {
            Answered::Now(reply) => Ok(reply),
            Answered::Later(pending) => {
                let task = self.task.ok_or_else(cannot_wait)?;
                // The tree may change while the call waits.
                let can_replay =
                    task.journal.can_replay(steps) && !self.tree.is_some_and(Tree::is_used);
                // SAFETY: the promise on `task`. The host's code is never given a dispatcher.
                self.accept(request, unsafe {
                    task.wait_for(pending, self.nesting + 1, can_replay)
                })
            }
        }
    }

    /// The value of an async handler's reply.
    fn accept(&self, request: &Request<'_>, answer: Result<Answer>) -> Result<Value> {
        let reply = answer?.and_then(|reply| self.in_host(|| reply(request)));
        reply.unwrap_or_else(|payload| Err(panicked(request, &*payload)))
    }

    /// Runs the host's code, which may use thread-locals. So it gets frames of its own, which are
    /// gone by the next pause.
    #[inline(never)]
    fn in_host<T>(&self, work: impl FnOnce() -> T) -> std::thread::Result<T> {
        limits::pinned(|| nesting::within(self.nesting + 1, work))
    }
}

// SAFETY: a host's closure is given copies, and no value is kept.
unsafe impl Handlers for Dispatcher<'_> {
    fn print(&self, line: &str) {
        self.tree.into_iter().for_each(Tree::end_snapshot);
        if self.task.is_none_or(|task| task.journal.is_new_line())
            && let Some(printer) = self.registry.printer()
        {
            _ = self.in_host(|| printer(line));
        }
    }

    fn resolve(&self, path: &str, operation: &str) -> Result<()> {
        // An earlier run that came this far found the handler, or it would have closed the journal.
        if self.nesting == 0 && self.task.is_some_and(|task| task.is_replaying()) {
            return Ok(());
        }
        let found = self.registry.resolve(path, operation);
        found.inspect_err(|_| self.task.into_iter().for_each(|task| task.journal.close()))
    }

    fn dispatch(&self, request: Request<'_>, caller: Caller<'_>) -> Result<Value> {
        self.tree.into_iter().for_each(Tree::end_snapshot);
        nesting::admit(self.nesting)?;
        limits::check_deadline()?;
        // The program may have used nearly all of the stack.
        let answer = || ribo_stack::with_room(512 << 10, || self.answer_once(&request, caller));
        let outcome = panic::catch_unwind(AssertUnwindSafe(answer));
        let reply = outcome.unwrap_or_else(|payload| Err(panicked(&request, &*payload)))?;
        limits::check_deadline().map(|()| reply)
    }
}

/// As cells reach them: without a context, and without waiting.
// SAFETY: it only passes requests on.
unsafe impl Handlers for Registry {
    fn print(&self, line: &str) {
        Dispatcher::new(self).print(line);
    }

    fn resolve(&self, path: &str, operation: &str) -> Result<()> {
        let is_there = match self.service(path).ok_or_else(|| Fault::no_handler(path))? {
            Service::Native(all) => all.contains_key(operation),
            Service::Script(code) => {
                [AS_HANDLER, operation].iter().any(|it| code.exports.contains_key(*it))
            }
        };
        if is_there { Ok(()) } else { Err(Fault::no_operation(path, operation)) }
    }

    fn dispatch(&self, request: Request<'_>, caller: Caller<'_>) -> Result<Value> {
        Dispatcher::new(self).dispatch(request, caller)
    }
}

fn panicked(request: &Request<'_>, payload: &(dyn Any + Send)) -> Fault {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let reason = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
    Fault::new(codes::FAILED, format!("{} panicked: {}", subject(request), cut(reason, 300)))
}
