//! A part of an array or a text, and an array with one element more or fewer.

use std::ops::Range;

use crate::fault::{Fault, Result, codes};
use crate::operation::collection::index_out_of_range;
use crate::value::{Array, Text, Value};

#[inline]
pub(super) fn of_array(mut array: Array, from: i64, to: i64) -> Result<Array> {
    array.keep(range(from, to, array.len())?)?;
    Ok(array)
}

#[inline]
pub(super) fn insert(mut array: Array, index: i64, item: Value) -> Result<Array> {
    array.insert(place("insert", index, array.len(), array.len() + 1)?, item)?;
    Ok(array)
}

#[inline]
pub(super) fn remove(mut array: Array, index: i64) -> Result<Array> {
    array.remove(place("remove", index, array.len(), array.len())?)?;
    Ok(array)
}

#[inline(always)]
pub(super) fn of_text(text: &Text, from: i64, to: i64) -> Result<Text> {
    let range = range(from, to, text.len())?;
    let inside_character = || {
        let message = format!("the range {range:?} cuts a character in two");
        Fault::new(codes::INDEX_OUT_OF_RANGE, message)
    };
    text.part(range.clone()).ok_or_else(inside_character)?
}

#[inline]
pub(super) fn byte(text: &str, index: i64) -> Result<i64> {
    let byte = usize::try_from(index).ok().and_then(|index| text.as_bytes().get(index));
    byte.map(|&byte| byte.into()).ok_or_else(|| index_out_of_range(index, text.len()))
}

fn range(from: i64, to: i64, len: usize) -> Result<Range<usize>> {
    if 0 <= from && from <= to && to as usize <= len {
        return Ok(from as usize..to as usize);
    }
    Err(bad_range(from, to, len))
}

#[cold]
pub fn bad_range(from: i64, to: i64, len: usize) -> Fault {
    let message = format!("the range is {from}..{to}, but the length is {len}");
    Fault::new(codes::INDEX_OUT_OF_RANGE, message)
}

/// `index`, if it is one of so many `places` in an array of the length `len`.
#[inline]
fn place(action: &str, index: i64, len: usize, places: usize) -> Result<usize> {
    let place = usize::try_from(index).ok().filter(|&index| index < places);
    place.ok_or_else(|| bad_place(action, index, len))
}

#[cold]
pub fn bad_place(action: &str, index: i64, len: usize) -> Fault {
    let message = format!("cannot {action} at {index} in an array of length {len}");
    Fault::new(codes::INDEX_OUT_OF_RANGE, message)
}
