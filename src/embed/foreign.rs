//! Calls and handlers for a binding to another language, which drives the converter itself.
//!
//! Serde tells a reader nothing of the type that is wanted, and a writer nothing of decimals, dates,
//! tuples or sets. So a binding is given types and values, and must show a [`HeapAccess`] for that.

use std::pin::Pin;

use ribo_engine::HeapAccess;
use ribo_engine::runtime::convert::{Converted, Ty};
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{self, Request};
use ribo_ir::Hash;

use super::arguments::{Passing, Wanted};
use super::closures::{Answer, Answered, Invocation, wrapped};
use super::exchange::Exchange;
use super::handlers::Operation;
use super::task::Reply;
use super::{Engine, Function};
use crate::Error;
use crate::data::View;

/// The binding's side of one call. The call is never paused within these methods.
pub trait Foreign: Send {
    fn argument(&mut self, position: usize, ty: Ty<'_>) -> Converted;

    fn result(&mut self, result: View<'_>) -> Converted<()>;
}

/// A handler's reply is untyped data, which the caller checks against the type that it declared.
pub enum ForeignAnswer {
    Now(Value),
    /// It fails a call that is not async.
    Later(Pin<Box<dyn Future<Output = ForeignReply> + Send>>),
}

/// Makes the reply, once the evaluation goes on.
pub type ForeignReply = Reply;

struct Adapter<'a, F>(&'a mut F);

impl Engine {
    /// As [`Engine::register_dynamic`], for a handler that may or may not have to wait.
    #[doc(hidden)]
    pub fn register_foreign(
        &self,
        _: HeapAccess,
        path: &str,
        operation: &str,
        handler: fn(&Request<'_>) -> runtime::Result<ForeignAnswer>,
    ) -> Result<(), Error> {
        let answer = Box::new(move |call: &Invocation<'_>| {
            Ok(Answer(match handler(call.request)? {
                ForeignAnswer::Now(reply) => Answered::Now(wrapped(reply)?),
                ForeignAnswer::Later(pending) => Answered::Later(Box::pin(async {
                    let reply = pending.await;
                    Box::new(|request: &Request<'_>| wrapped(reply(request)?)) as Reply
                })),
            }))
        });
        self.handlers.add(path, operation, Operation { answer, is_async: false, types: None })
    }
}

#[doc(hidden)]
impl Function<'_> {
    /// The expression in the script's artifact that gives the function.
    pub fn expression(&self) -> Hash {
        self.script.code.exports[self.export].entry.expression
    }

    #[inline]
    pub fn call_foreign(&self, _: HeapAccess, foreign: &mut impl Foreign) -> Result<(), Error> {
        self.exchange(&mut Adapter(foreign)).result
    }

    pub async fn call_foreign_async(
        self,
        _: HeapAccess,
        foreign: &mut impl Foreign,
    ) -> Result<(), Error> {
        self.exchange_async(&mut Adapter(foreign)).await.result
    }
}

impl<F: Foreign> Exchange for Adapter<'_, F> {
    #[inline(never)]
    fn pass(&mut self, _: &str, passing: &mut Passing<'_>) -> Result<(), Error> {
        let mut parameters = 0..passing.signature.parameters.len();
        parameters.try_for_each(|position| passing.push(|ty| self.0.argument(position, ty)))
    }

    /// A stream's items all came with the argument.
    fn pull(&mut self, _: usize, _: &mut Wanted<'_>) {}

    #[inline(never)]
    fn receive(&mut self, result: View<'_>) -> Converted<()> {
        self.0.result(result)
    }
}
