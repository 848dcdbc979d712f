//! What reaches outside the evaluation: the tree and the host's handlers.

use std::borrow::Cow;

use ribo_ir::{Entity, path};

use crate::evaluation::{Evaluation, Request};
use crate::fault::{Fault, Result, codes, quoted};
use crate::grants::{self, Access};
use crate::limits::{self, Reservation};
use crate::materialize::materialize;
use crate::operation::{Dispatch, field};
use crate::value::expect::text;
use crate::value::{Kind, Value};

const PATH_BYTES_PER_BYTE: usize = 16;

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
    let patterns = match field(evaluation.repository, capability, "call") {
        Err(fault) if !fault.is_containable() => return Err(fault),
        patterns => patterns.unwrap_or_default(),
    };
    for pattern in patterns.as_array().iter().flat_map(|patterns| patterns.iter()) {
        limits::work(4)?;
        let Some(pattern) = pattern.as_text() else { continue };
        let work = (pattern.len() + 16).saturating_mul(path.len() + 16);
        limits::work(work)?;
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
    let path = text(path, "a path")?;
    // Its normal form is made from a list of its segments.
    let _memory = Reservation::new(PATH_BYTES_PER_BYTE * path.len())?;
    let path = evaluation.code.check_write(path)?;
    let (entity, entities) = materialize(value)?.into_entity(evaluation.repository)?;
    evaluation.check_references(&entities)?;
    limits::pinned(|| evaluation.repository.bind(&path, entity.hash(), &entities))?;
    // A write may wait for a disk or another writer, and runs the cells that depend on it.
    limits::check_deadline().map(|()| Value::NULL)
}

/// An effect happens only within the budget, and may take any time.
fn before_effect(evaluation: &mut Evaluation<'_>) -> Result<()> {
    evaluation.meter.charge(0)?;
    evaluation.has_looked_outside = true;
    limits::work(4096)
}
