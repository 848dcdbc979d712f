//! A script as a handler.
//!
//! It runs on a heap of its own. Its arguments and its reply take the way that a native handler's
//! take, through serde, which is why a caller cannot tell the two apart.

use std::marker::PhantomData;

use ribo_data::Plain;
use ribo_engine::runtime::limits;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Request, Result};
use ribo_engine::{Caller, Fault, Limits, codes};
use ribo_ir::capability::Capability;

use super::arguments::Listed;
use super::closures::{Invocation, copied, plain, subject, without_trace};
use super::dispatch::Dispatcher;
use super::exchange::Typed;
use super::script::{AS_HANDLER, Code};
use crate::Error;

pub(super) fn answer(
    code: &Code,
    request: &Request<'_>,
    caller: Caller<'_>,
    dispatcher: &Dispatcher<'_>,
) -> Result<Value> {
    let (export, arguments) = match code.exports.get_index_of(AS_HANDLER) {
        Some(export) => (export, scope(request)?),
        None => {
            let found = code.exports.get_full(request.operation);
            let (export, _, function) =
                found.ok_or_else(|| Fault::no_operation(request.path, request.operation))?;
            let names = function.signature.parameters.iter();
            (export, names.map(|(name, _)| argument(request, name)).collect::<Result<_>>()?)
        }
    };
    let Caller { meter, limits, tree } = caller;
    let (memory, timeout) = (limits::memory_left(), limits::time_left());
    let steps = limits.steps.map(|budget| budget - meter.steps());
    let limits = Limits { steps, memory: Some(memory), timeout, ..limits };
    let token = request.capability.as_ref().map(|it| it.to_data(tree)).transpose()?;
    let limits =
        token.map_or(limits, |token| limits.within(Capability { token: &token, peer: "" }));
    let mut typed = Typed::new(Listed(arguments), PhantomData::<Plain>);
    let report = code.call(export, &mut typed, tree, dispatcher, limits);
    let report = typed.finish(report);
    meter.charge(report.stats.steps.unwrap_or(0))?;
    match report.result {
        Ok(reply) => plain(request, &reply),
        Err(Error::Failed(failure)) => Err(without_trace(&failure.fault)),
        Err(error) => {
            let reason = error.diagnostics().swap_remove(0).message;
            Err(Fault::new(codes::TYPE_MISMATCH, format!("{}: {reason}", subject(request))))
        }
    }
}

/// The operation, the arguments, the resource and the capability.
fn scope(request: &Request<'_>) -> Result<Vec<Plain>> {
    let named = |(name, _): &(&str, Value)| Ok(((*name).into(), argument(request, name)?));
    let params = request.arguments.iter().map(named).collect::<Result<_>>()?;
    let extra = |value: &Option<Value>| {
        value
            .as_ref()
            .map_or(Ok(Plain::Null), |value| copied(value, PhantomData, || subject(request)))
    };
    let (resource, capability) = (extra(&request.resource)?, extra(&request.capability)?);
    Ok(vec![Plain::Text(request.operation.into()), Plain::Object(params), resource, capability])
}

fn argument(request: &Request<'_>, name: &str) -> Result<Plain> {
    Invocation { request, context: None }.argument(name)
}
