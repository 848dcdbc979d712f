//! Arrays of integers that are changed a row at a time, as the JIT's flat arrays are.

use super::collection::count;
use crate::fault::Result;
use crate::limits;
use crate::value::expect::{array, owned_array};
use crate::value::{Array, Value};

pub(crate) fn tile(times: &Value, row: &Value) -> Result<Value> {
    let (times, row) = (count(times)?, array(row)?.as_integers());
    let mut tiled = Array::repeat(&row[0].into(), times * row.len())?;
    let words = tiled.integers_mut()?;
    for (column, &word) in row.iter().enumerate().filter(|&(_, &word)| word != row[0]) {
        limits::in_strides(0..times, 1, |part| {
            part.for_each(|at| words[at * row.len() + column] = word)
        })?;
    }
    Ok(tiled.into())
}

pub(crate) fn insert(rows: Value, index: &Value, row: &Value) -> Result<Value> {
    let (mut rows, index, row) = (owned_array(rows)?, count(index)?, array(row)?);
    let len = rows.len();
    rows.extend(row)?;
    let words = rows.integers_mut()?;
    words.copy_within(index..len, index + row.len());
    words[index..][..row.len()].copy_from_slice(row.as_integers());
    limits::work(len - index).map(|()| rows.into())
}

pub(crate) fn remove(rows: Value, index: &Value, width: &Value) -> Result<Value> {
    let (mut rows, index, width) = (owned_array(rows)?, count(index)?, count(width)?);
    let len = rows.len();
    if index == 0 {
        return rows.keep(width..len).map(|()| rows.into());
    }
    rows.integers_mut()?.copy_within(index + width.., index);
    rows.keep(0..len - width)?;
    limits::work(len - index).map(|()| rows.into())
}
