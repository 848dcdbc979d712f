//! `ribo/stream`: the elements of the streams that the host passes, and of the one that it takes.

use super::data::{no_type, schema_of};
use crate::Evaluation;
use crate::convert::TyKind;
use crate::fault::{Fault, Result, codes};
use crate::value::Value;

/// `descriptor` is a signature whose result is the `Option` of the parameter's element.
pub(super) fn next(
    evaluation: &mut Evaluation<'_>,
    parameter: i64,
    descriptor: &Value,
) -> Result<Value> {
    evaluation.meter.charge(0)?;
    evaluation.has_looked_outside = true;
    let parameter = usize::try_from(parameter).unwrap_or(usize::MAX);
    let Some(streams) = &mut evaluation.streams else {
        return check_and_read(evaluation, parameter, descriptor);
    };
    let Some(schema) = streams.checked_schema(parameter, descriptor).cloned() else {
        return check_and_read(evaluation, parameter, descriptor);
    };
    let TyKind::Option(optional) = schema.result().kind else { return Err(no_type()) };
    optional.of(streams.host.next(parameter)?)
}

/// As `ribo/stream`'s `next`, for native code: appends the [leaves](crate::convert::Ty::spread) of
/// the element, and tells whether there was one.
#[inline]
pub fn next_leaves(
    evaluation: &mut Evaluation<'_>,
    parameter: i64,
    descriptor: &Value,
    leaves: &mut Vec<Value>,
) -> Result<bool> {
    evaluation.meter.charge(0)?;
    if let (Some(streams), Ok(parameter)) = (&mut evaluation.streams, usize::try_from(parameter))
        && streams.checked_schema(parameter, descriptor).is_some()
        && streams.host.next_leaves(parameter, leaves)?
    {
        return Ok(true);
    }
    leaves_of_next(evaluation, parameter, descriptor, leaves)
}

#[inline(never)]
fn leaves_of_next(
    evaluation: &mut Evaluation<'_>,
    parameter: i64,
    descriptor: &Value,
    leaves: &mut Vec<Value>,
) -> Result<bool> {
    let (option, schema) =
        (next(evaluation, parameter, descriptor)?, schema_of(evaluation, descriptor)?);
    let Some(element) = option.as_record().and_then(|it| it.fields().next()) else {
        return Ok(false);
    };
    let TyKind::Option(optional) = schema.result().kind else { return Err(no_type()) };
    schema.result().part(optional.inner).push_leaves(&element, 0, leaves);
    Ok(true)
}

/// Native code relies on the descriptor, which a program in the IR may choose freely.
#[cold]
fn check_and_read(
    evaluation: &mut Evaluation<'_>,
    parameter: usize,
    descriptor: &Value,
) -> Result<Value> {
    let schema = schema_of(evaluation, descriptor)?;
    let option = schema.result();
    let TyKind::Option(optional) = option.kind else { return Err(no_type()) };
    let Some(streams) = &mut evaluation.streams else { return optional.of(None) };
    let Some(element) = streams.host.element_type(parameter) else { return optional.of(None) };
    if !element.is_same(option.part(optional.inner))? {
        return Err(Fault::new(codes::TYPE_MISMATCH, "the stream has elements of another type"));
    }
    // Only a constant keeps its address.
    if evaluation.code.schemas.contains_key(&descriptor.bits()) {
        streams.checked.retain(|checked| checked.0 != parameter);
        streams.checked.push((parameter, descriptor.bits(), schema.clone()));
    }
    optional.of(streams.host.next(parameter)?)
}

/// Tells whether the host took the element.
pub(super) fn write(evaluation: &mut Evaluation<'_>, element: &Value) -> Result<bool> {
    evaluation.meter.charge(0)?;
    evaluation.has_looked_outside = true;
    evaluation.streams.as_mut().map_or(Ok(false), |streams| streams.host.write(element))
}
