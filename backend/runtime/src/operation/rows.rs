//! Arrays of integers that are changed a row at a time, as the JIT's flat arrays are.

use super::collection::count;
use crate::fault::Result;
use crate::limits;
use crate::value::expect::array;
use crate::value::{Array, Value};

pub(crate) fn tile(times: &Value, row: &Value) -> Result<Value> {
    let (times, row) = (count(times)?, array(row)?.as_integers());
    // Past the memory limit, that is the failure, and not that an array cannot have so many words.
    limits::admit(times * size_of_val(row))?;
    let mut tiled = Array::repeat(&row[0].into(), times * row.len())?;
    let words = tiled.integers_mut()?;
    for (column, &word) in row.iter().enumerate().filter(|&(_, &word)| word != row[0]) {
        limits::in_strides(0..times, 1, |part| {
            part.for_each(|at| words[at * row.len() + column] = word)
        })?;
    }
    Ok(tiled.into())
}

#[inline]
pub fn insert(mut rows: Array, index: usize, row: &Array) -> Result<Array> {
    let len = rows.len();
    rows.extend(row)?;
    let words = rows.integers_mut()?;
    words.copy_within(index..len, index + row.len());
    words[index..][..row.len()].copy_from_slice(row.as_integers());
    limits::work(len - index).map(|()| rows)
}

#[inline]
pub fn remove(mut rows: Array, index: usize, width: usize) -> Result<Array> {
    let len = rows.len();
    if index == 0 {
        return rows.keep(width..len).map(|()| rows);
    }
    rows.integers_mut()?.copy_within(index + width.., index);
    rows.keep(0..len - width)?;
    limits::work(len - index).map(|()| rows)
}
