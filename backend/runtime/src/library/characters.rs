//! The characters of a text, as Unicode numbers and classes.

use super::search;
use crate::fault::Result;
use crate::limits;
use crate::value::{Array, Text, Value};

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
pub(super) fn count(text: &Text) -> Result<i64> {
    /// How many of a word's bytes go on with a character, and so start with the bits `10`.
    fn continuations(word: u64) -> usize {
        const EACH: u64 = u64::MAX / 0xff;
        ((word >> 7 & !word >> 6 & EACH).wrapping_mul(EACH) >> 56) as usize
    }
    // A loop over the bytes of a word or a name would mostly mispredict its end.
    let (len, (words, rest)) = (text.len(), text.as_bytes().as_chunks());
    let Some(&last) = text.as_bytes().last_chunk() else {
        return Ok((len - continuations(Value::bits(text.as_ref()))) as i64);
    };
    if len <= 128 {
        let rest = u64::from_le_bytes(last).unbounded_shr(64 - 8 * rest.len() as u32);
        let words = words.iter().map(|&word| u64::from_le_bytes(word)).chain([rest]);
        return Ok((len - words.map(continuations).sum::<usize>()) as i64);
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
