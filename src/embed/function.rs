//! One of a script's functions, and the ways to call it.

use std::any::Any;
use std::marker::PhantomData;

use ribo_engine::Limits;
use ribo_ir::program::Signature;
use serde::de::{DeserializeOwned, DeserializeSeed};

use super::dispatch::Dispatcher;
use super::exchange::{Exchange, Typed};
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
    token: Option<&'a CancelToken>,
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
        self.run(arguments, PhantomData)
    }

    /// As [`Function::call`], for a result that needs some state to be made.
    pub fn call_seed<R: Send>(
        &self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
    ) -> Result<R, Error> {
        self.run(arguments, seed).result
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
        let mut typed = Typed::new(arguments, seed);
        let report = self.exchange_async(&mut typed).await;
        typed.finish(report)
    }

    #[inline]
    fn run<R: Send>(
        &self,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
    ) -> Report<R> {
        let mut typed = Typed::new(arguments, seed);
        let report = self.exchange(&mut typed);
        typed.finish(report)
    }

    #[inline]
    pub(super) fn exchange(&self, exchange: &mut dyn Exchange) -> Report {
        self.located(self.attempt(exchange, None))
    }

    pub(super) async fn exchange_async(self, exchange: &mut dyn Exchange) -> Report {
        let has_waited = &self.script.code.exports[self.export].has_waited;
        let call = |task: Task<'_>| self.attempt(exchange, Some(&task));
        let outcome = task::run(self.token, has_waited, call).await;
        self.located(outcome.unwrap_or_else(|fault| Error::from(fault).into()))
    }

    #[inline]
    fn attempt(&self, exchange: &mut dyn Exchange, task: Option<&Task<'_>>) -> Report {
        let Self { script: Script { code, engine }, export, mut limits, context, token } = *self;
        limits.timeout = task.and_then(|task| task.time_left).or(limits.timeout);
        let (registry, tree) = (&*engine.handlers, engine.cells.tree(&*engine.handlers));
        let dispatcher =
            Dispatcher { registry, tree: Some(&tree), context, token, task, nesting: 0 };
        code.call(export, exchange, &tree, &dispatcher, limits)
    }

    #[inline]
    fn located(&self, mut report: Report) -> Report {
        if let Err(error) = &mut report.result {
            self.script.code.locate(error);
        }
        report
    }
}
