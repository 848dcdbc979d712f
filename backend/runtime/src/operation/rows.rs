//! Arrays that are changed a row of several elements at a time, as the JIT's flat arrays are.

use super::collection::count;
use crate::fault::Result;
use crate::limits;
use crate::value::expect::array;
use crate::value::{Array, Text, Value};

pub(crate) fn tile(times: &Value, row: &Value) -> Result<Value> {
    let (times, row) = (count(times)?, array(row)?);
    // Past the memory limit, that is the failure, and not that an array cannot have so many words.
    limits::admit(times * row.len() * row.storage().width())?;
    row.tiled(times).map(Value::from)
}

#[inline]
pub fn insert(mut rows: Array, index: usize, row: &Array) -> Result<Array> {
    let len = rows.len();
    rows.extend(row)?;
    rows.rotate(index..rows.len(), len).map(|()| rows)
}

#[inline]
pub fn remove(mut rows: Array, index: usize, width: usize) -> Result<Array> {
    let len = rows.len();
    if index == 0 {
        return rows.keep(width..len).map(|()| rows);
    }
    rows.rotate(index..len, index + width)?;
    rows.keep(0..len - width).map(|()| rows)
}

/// The bytes of a text, as integers that take a byte each.
pub fn bytes(text: &Text) -> Result<Array> {
    Array::of_bytes(text.as_bytes())
}
