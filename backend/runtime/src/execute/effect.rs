//! Reading and writing the tree.

use ribo_ir::Entity;

use crate::evaluation::Evaluation;
use crate::fault::Result;
use crate::limits::{self, Reservation};
use crate::materialize::materialize;
use crate::value::Value;
use crate::value::expect::text;

const PATH_BYTES_PER_BYTE: usize = 16;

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
pub(super) fn before_effect(evaluation: &mut Evaluation<'_>) -> Result<()> {
    evaluation.meter.charge(0)?;
    evaluation.has_looked_outside = true;
    limits::work(4096)
}
