//! Calling the host's handlers, in the order of EXTENSION-COMPUTE §4.1: the handler is resolved, the
//! arguments are evaluated, and then the grants and the capability are checked.

use std::sync::Arc;

use ribo_ir::capability::Capability;
use ribo_ir::{COMPUTE, Data, Repository, path};

use super::effect::before_effect;
use crate::evaluation::{ComputeHandler, Evaluation, Request};
use crate::fault::{Fault, Result, codes};
use crate::grants::Access;
use crate::limits;
use crate::operation::{Dispatch, field};
use crate::value::{Kind, Value};

impl Dispatch {
    pub(super) fn resolve(self: &Arc<Self>, evaluation: &mut Evaluation<'_>) -> Result<()> {
        let is_known = evaluation.resolved.as_ref().is_some_and(|last| Arc::ptr_eq(last, self));
        // A program does not learn which of the handlers that it may not call are there.
        if is_known || !self.is_granted(evaluation) {
            return Ok(());
        }
        before_effect(evaluation)?;
        if self.own_handler(evaluation)?.is_none() {
            evaluation.host.resolve(&self.path, &self.operation)?;
        }
        evaluation.resolved = Some(self.clone());
        Ok(())
    }

    pub(super) fn execute(
        &self,
        evaluation: &mut Evaluation<'_>,
        args: &mut [Value],
    ) -> Result<Value> {
        before_effect(evaluation)?;
        if !self.is_granted(evaluation) {
            evaluation.code.setting().grants.check(Access::Call, &self.path)?;
        }
        let mut values = args.iter_mut().map(Value::take);
        let arguments = self.arguments.iter().map(|name| &**name).zip(&mut values).collect();
        let (resource, capability) = (values.next(), values.next());
        let (path, operation) = (&*self.path, &*self.operation);
        let request = Request { path, operation, arguments, resource, capability };
        if let Some(capability) = &request.capability {
            let token = &capability.to_data(evaluation.repository)?;
            let capability = Capability { token, peer: evaluation.host.peer_id() };
            require_cover(evaluation.repository, capability, &request)?;
        }
        let reply = match self.own_handler(evaluation)? {
            Some(handler) => handler(evaluation, request),
            None => evaluation.host.dispatch(request, &mut evaluation.meter),
        }?;
        if self.takes_value && reply.kind() >= Kind::Entity {
            return field(evaluation.repository, &reply.forced()?, "value");
        }
        Ok(reply)
    }

    /// The path is in normal form, unless it has none.
    fn is_granted(&self, evaluation: &Evaluation<'_>) -> bool {
        path::is_normal(&self.path)
            && evaluation.code.setting().grants.allows(Access::Call, &self.path)
    }

    /// Ribo's own `system/compute`, if this is a call of that and the host has none.
    #[inline]
    fn own_handler(&self, evaluation: &mut Evaluation<'_>) -> Result<Option<ComputeHandler>> {
        let is_absent = |fault: Fault| fault.code() == codes::NOT_FOUND;
        if &*self.path != COMPUTE
            || !evaluation.host.resolve(COMPUTE, &self.operation).is_err_and(is_absent)
        {
            return Ok(None);
        }
        match &*self.operation {
            "eval" | "install" | "uninstall" => Ok(evaluation.compute),
            other => Err(Fault::no_operation(COMPUTE, other)),
        }
    }
}

/// Fails unless `capability` covers the handler, the operation and the resource of `request`.
pub fn require_cover(
    repository: &dyn Repository,
    capability: Capability<'_>,
    request: &Request<'_>,
) -> Result<()> {
    /// Each target may be matched against each pattern, and the program chooses both.
    const MAX_WORK: usize = 1 << 28;
    let resource = request.resource.as_ref().map(|it| it.to_data(repository)).transpose()?;
    let asked = resource.as_ref().map_or(0, Data::footprint) + request.path.len();
    let work = (capability.token.footprint() + asked).saturating_mul(asked);
    limits::work(work.min(MAX_WORK) / 16)?;
    if work <= MAX_WORK && capability.covers(request.path, request.operation, resource.as_ref()) {
        return Ok(());
    }
    Err(Fault::uncovered(Access::Call, request.path))
}
