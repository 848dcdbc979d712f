//! What reaches outside the evaluation: the tree and the host's handlers.

use std::borrow::Cow;
use std::sync::Arc;

use ribo_ir::{Entity, path};
use serde::{Deserialize, Serialize};

use super::{Names, field, text};
use crate::fault::{Fault, Result, codes, quoted};
use crate::grants::{self, Access};
use crate::value::{Kind, Value, heap};
use crate::{Evaluation, Request, materialize};

/// A call to a handler of the host.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dispatch {
    pub path: Arc<str>,
    pub operation: Arc<str>,
    pub arguments: Names,
    pub has_resource: bool,
    pub has_capability: bool,
    /// Whether it gives the field `value` of the reply, so that a primitive is never wrapped.
    pub takes_value: bool,
}

impl Dispatch {
    pub(super) fn execute(
        &self,
        evaluation: &mut Evaluation<'_>,
        args: &mut [Value],
    ) -> Result<Value> {
        before_effect(evaluation)?;
        let grants = &evaluation.code.setting().grants;
        let path = match path::is_normal(&self.path) && grants.allows(Access::Call, &self.path) {
            true => Cow::Borrowed(&*self.path),
            false => grants.check(Access::Call, &self.path)?.into(),
        };
        let mut values = args.iter_mut().map(Value::take);
        let arguments = self.arguments.iter().map(|name| &**name).zip(&mut values).collect();
        let (resource, capability) = (values.next(), values.next());
        if let Some(capability) = &capability
            && !covers(evaluation, capability, &path)?
        {
            let message = format!("the capability does not cover a call to {}", quoted(&path));
            return Err(Fault::new(codes::PERMISSION_DENIED, message));
        }
        let request =
            Request { path: &path, operation: &self.operation, arguments, resource, capability };
        let reply = evaluation.host.dispatch(request, &mut evaluation.meter)?;
        if self.takes_value && reply.kind() >= Kind::Entity {
            return field(evaluation.repository, &reply.forced()?, "value");
        }
        Ok(reply)
    }
}

/// A capability narrows the grants to the patterns in its field `call`.
fn covers(evaluation: &Evaluation<'_>, capability: &Value, path: &str) -> Result<bool> {
    /// Matching may take the product of the two lengths, which the program chooses.
    const MAX_WORK: usize = 1 << 24;
    let patterns = field(evaluation.repository, capability, "call").unwrap_or_default();
    for pattern in patterns.as_array().iter().flat_map(|patterns| patterns.iter()) {
        let Some(pattern) = pattern.as_text() else { continue };
        let work = (pattern.len() + 16).saturating_mul(path.len() + 16);
        heap::work(work)?;
        if work <= MAX_WORK && grants::matches(pattern, path) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `path` is in normal form, and granted.
pub(super) fn read(evaluation: &mut Evaluation<'_>, path: &str) -> Result<Entity> {
    before_effect(evaluation)?;
    let entity = evaluation
        .repository
        .binding(path)?
        .map(|hash| evaluation.repository.entity(hash))
        .transpose()?;
    let entity = entity.flatten().ok_or_else(|| crate::code::nothing_at(path))?;
    evaluation.note_read(&entity).map(|()| entity)
}

pub(super) fn store(evaluation: &mut Evaluation<'_>, path: &Value, value: &Value) -> Result<Value> {
    before_effect(evaluation)?;
    let path = evaluation.code.check_write(text(path, "a path")?)?;
    let (entity, entities) = materialize(value)?.into_entity(evaluation.repository)?;
    evaluation.check_references(&entities)?;
    evaluation.repository.bind(&path, entity.hash(), &entities)?;
    Ok(Value::NULL)
}

/// An effect happens only within the budget, and may take any time.
fn before_effect(evaluation: &mut Evaluation<'_>) -> Result<()> {
    evaluation.meter.charge(0)?;
    evaluation.has_looked_outside = true;
    heap::work(4096)
}
