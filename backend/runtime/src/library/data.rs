//! `ribo/data`: where a value from the tree or a handler gets its type, or is refused.

use std::rc::Rc;

use ribo_ir::program::{Signature, Type};

use crate::access::HeapAccess;
pub(super) use crate::convert::Direction;
use crate::convert::{Schema, Ty, ValueReader};
use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::value::{Kind, Value};
use crate::{Evaluation, materialize};

/// `descriptor` is the name of a simple type, or a signature whose result is the type. `subject` is
/// what a message calls the value.
pub(super) fn convert(
    evaluation: &mut Evaluation<'_>,
    direction: Direction,
    value: &Value,
    descriptor: &Value,
    subject: &str,
) -> Result<Value> {
    let schema;
    let ty = match descriptor.as_text() {
        Some(name) => Type::simple(name).as_ref().and_then(Ty::simple).ok_or_else(no_type)?,
        None => {
            schema = schema_of(evaluation, descriptor)?;
            schema.result()
        }
    };
    let follow = &mut |hash| evaluation.follow(hash);
    let converted = ValueReader::new(direction, Some(follow)).read(value, ty);
    converted.map_err(|error| error.into_fault(subject))
}

/// A constant descriptor is decoded once, so that a call in a loop does not pay for its type's size.
pub fn schema_of(evaluation: &mut Evaluation<'_>, descriptor: &Value) -> Result<Rc<Schema>> {
    let is_map = descriptor.kind() == Kind::Map;
    let kept = evaluation.code.schemas.get_mut(&descriptor.bits()).filter(|_| is_map);
    if let Some(Some(schema)) = kept {
        return Ok(schema.clone());
    }
    let signature = Signature::from_data(&materialize(descriptor)?.root.into());
    let schema = Rc::new(Schema::new(HeapAccess::RUNTIME, &signature.ok_or_else(no_type)?)?);
    if let Some(kept) = kept {
        limits::charge_code(schema.bytes())?;
        *kept = Some(schema.clone());
    }
    Ok(schema)
}

pub(super) fn no_type() -> Fault {
    Fault::new(codes::TYPE_MISMATCH, "this describes no type")
}
