//! Reading a value as one kind, or failing with `type_mismatch`.

use super::{Array, Value};
use crate::fault::{Fault, Result, codes};

#[cold]
pub(crate) fn mismatch(expected: &str, found: &Value) -> Fault {
    Fault::new(
        codes::TYPE_MISMATCH,
        format!("expected {expected}, found {}", found.kind().described()),
    )
}

#[inline]
pub(crate) fn array(value: &Value) -> Result<&Array> {
    value.as_array().ok_or_else(|| mismatch("an array", value))
}

#[inline]
pub(crate) fn owned_array(value: Value) -> Result<Array> {
    value.into_array().map_err(|found| mismatch("an array", &found))
}

#[inline]
pub(crate) fn integer(value: &Value) -> Result<i64> {
    value.as_int().ok_or_else(|| mismatch("an integer", value))
}

#[inline]
pub(crate) fn text<'a>(value: &'a Value, what: &str) -> Result<&'a str> {
    value.as_text().map(|text| &**text).ok_or_else(|| mismatch(what, value))
}

/// Any number as a float, rounded if it must be.
#[inline]
pub(crate) fn number(value: &Value) -> Result<f64> {
    value.to_float().ok_or_else(|| mismatch("a number", value))
}
