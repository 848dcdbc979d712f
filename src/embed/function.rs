//! One of a script's functions, and the ways to call it.

use std::any::Any;
use std::marker::PhantomData;

use ribo_engine::Limits;
use ribo_ir::Repository;
use ribo_ir::program::Signature;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::dispatch::Dispatcher;
use super::task::{self, Task};
use super::{Arguments, CancelToken, Script};
use crate::{Error, Report};

/// One of a script's functions, with the limits, the context and the token of its calls.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(super) script: &'a Script,
    pub(super) export: usize,
    limits: Limits,
    context: Option<&'a (dyn Any + Send + Sync)>,
    pub(super) token: Option<&'a CancelToken>,
}

impl<'a> Function<'a> {
    #[inline]
    pub(super) fn new(script: &'a Script, export: usize) -> Self {
        Self { script, export, limits: script.engine.limits, context: None, token: None }
    }

    pub fn signature(&self) -> &'a Signature {
        &self.script.code.exports[self.export].signature
    }

    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces only the step budget.
    #[must_use]
    pub fn with_steps(self, steps: u64) -> Self {
        self.with_limits(Limits { steps: Some(steps), ..self.limits })
    }

    /// Gives `context` to each handler of its calls that takes a [`Context<C>`](crate::Context).
    #[must_use]
    pub fn with_context<C: Any + Send + Sync>(self, context: &'a C) -> Self {
        Self { context: Some(context), ..self }
    }

    /// Lets `token` end its calls, which then fail with `interrupted`.
    #[must_use]
    pub fn with_cancel(self, token: &'a CancelToken) -> Self {
        Self { token: Some(token), ..self }
    }

    #[inline]
    pub fn call<R: DeserializeOwned + Send>(&self, arguments: impl Arguments) -> Result<R, Error> {
        self.measure(arguments).result
    }

    /// Calls it, and also tells what that cost.
    #[inline]
    pub fn measure<R: DeserializeOwned + Send>(&self, arguments: impl Arguments) -> Report<R> {
        self.run(arguments, PhantomData, None)
    }

    /// As [`Function::call`], for a result that needs some state to be made.
    pub fn call_seed<R: Send>(
        &self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
    ) -> Result<R, Error> {
        self.run(arguments, seed, None).result
    }

    /// Calls it as a future, which is `Send` and needs no particular executor. It waits for async
    /// handlers without a thread, and lets other tasks run while it computes. Dropping it ends the
    /// call.
    pub async fn call_async<R: DeserializeOwned + Send>(
        self,
        arguments: impl Arguments,
    ) -> Result<R, Error> {
        self.run_async(arguments, PhantomData).await.result
    }

    /// As [`Function::measure`], as a future.
    pub async fn measure_async<R: DeserializeOwned + Send>(
        self,
        arguments: impl Arguments,
    ) -> Report<R> {
        self.run_async(arguments, PhantomData).await
    }

    /// As [`Function::call_seed`], as a future.
    pub async fn call_seed_async<R: Send>(
        self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
    ) -> Result<R, Error> {
        self.run_async(arguments, seed).await.result
    }

    async fn run_async<R: Send>(
        self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
    ) -> Report<R> {
        let outcome = task::run(self.token, |task| self.run(arguments, seed, Some(task))).await;
        outcome.unwrap_or_else(|fault| Error::from(fault).into())
    }

    #[inline]
    fn run<R: Send>(
        &self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
        task: Option<Task<'_>>,
    ) -> Report<R> {
        self.within(task, |tree, dispatcher, limits| {
            self.script.code.call(self.export, arguments, seed, tree, dispatcher, limits)
        })
    }

    /// Gives `call` the tree and the handlers, and finds the place of its failure.
    #[inline]
    pub(super) fn within<R>(
        &self,
        task: Option<Task<'_>>,
        call: impl FnOnce(&dyn Repository, &Dispatcher<'_>, Limits) -> Report<R>,
    ) -> Report<R> {
        let Self { script: Script { code, engine }, limits, context, token, .. } = *self;
        let (registry, tree) = (&*engine.handlers, engine.cells.tree(&*engine.handlers));
        let dispatcher =
            Dispatcher { registry, tree: Some(&tree), context, token, task, nesting: 0 };
        let mut report = call(&tree, &dispatcher, limits);
        if let Err(error) = &mut report.result {
            code.locate(error);
        }
        report
    }
}
