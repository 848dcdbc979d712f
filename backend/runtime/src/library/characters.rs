//! The characters of a text, as Unicode numbers and classes.

use super::search;
use crate::fault::Result;
use crate::limits;
use crate::value::{Array, Text};

pub(super) fn bytes(bytes: &[u8]) -> Result<Array> {
    Array::integers(bytes.len(), move |index| bytes[index].into())
}

pub(super) fn codes(text: &str) -> Result<Array> {
    if text.is_ascii() {
        return bytes(text.as_bytes());
    }
    Array::collect(text.chars().map(|character| Ok(i64::from(u32::from(character)).into())))
}

#[inline]
pub(super) fn count(text: &str) -> Result<i64> {
    if text.len() <= 64 && text.is_ascii() {
        return Ok(text.len() as i64);
    }
    search::strides(text, 0)
        .map(|stride| limits::work(stride.len()).map(|()| text[stride].chars().count() as i64))
        .sum()
}

pub(super) fn from_code(code: i64) -> Result<Text> {
    match u32::try_from(code).ok().and_then(char::from_u32) {
        Some(character) => Text::new(character.encode_utf8(&mut [0; 4])),
        None => Text::new(""),
    }
}

/// Whether the text has characters, and none of them is `unwanted`.
#[inline]
pub(super) fn has_no(text: &str, unwanted: impl Fn(char) -> bool) -> Result<bool> {
    Ok(!text.is_empty() && search::position(text, 0, unwanted)?.is_none())
}
