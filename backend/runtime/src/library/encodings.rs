//! A text's bytes in other forms: hashed, in Base64, and as numbers.

use data_encoding::{BASE64, BASE64_NOPAD, HEXLOWER};
use sha2::{Digest, Sha256};

use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::value::{Array, Text, TextBuilder, expect};

/// A whole number of Base64's groups, both of three bytes and of four digits.
const BLOCK: usize = STRIDE / 12 * 12;

pub(super) fn sha256(text: &str) -> Result<Text> {
    let mut hasher = Sha256::new();
    for block in text.as_bytes().chunks(BLOCK) {
        limits::work(4 * block.len())?;
        hasher.update(block);
    }
    limits::work(256)?;
    Text::new(&HEXLOWER.encode(&hasher.finalize()))
}

pub(super) fn base64(text: &str) -> Result<Text> {
    let mut encoded = TextBuilder::new();
    encoded.reserve(BASE64.encode_len(text.len()))?;
    for block in text.as_bytes().chunks(BLOCK) {
        limits::work(block.len())?;
        encoded.push_str(&BASE64.encode(block))?;
    }
    encoded.finish()
}

pub(super) fn parse_base64(text: &str) -> Result<Option<Text>> {
    if !text.len().is_multiple_of(4) {
        return Ok(None);
    }
    let digits = text.strip_suffix("==").or_else(|| text.strip_suffix('=')).unwrap_or(text);
    decode_utf8(digits.as_bytes().chunks(BLOCK).map(|block| Ok(BASE64_NOPAD.decode(block).ok())))
}

pub(super) fn from_utf8(numbers: &Array) -> Result<Option<Text>> {
    let byte = |index| Ok(u8::try_from(expect::integer(&numbers.at(index))?).ok());
    let block = |start: usize| (start..numbers.len().min(start + BLOCK)).map(byte).collect();
    decode_utf8((0..numbers.len()).step_by(BLOCK).map(block))
}

/// Gives `None` if a block does, or if the bytes of all together are no text.
fn decode_utf8(blocks: impl Iterator<Item = Result<Option<Vec<u8>>>>) -> Result<Option<Text>> {
    let (mut text, mut pending) = (TextBuilder::new(), Vec::new());
    for block in blocks {
        let Some(block) = block? else { return Ok(None) };
        limits::work(4 * block.len())?;
        pending.extend(block);
        let valid = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        text.push_str(valid)?;
        pending.drain(..valid.len());
        // Only the start of one character may wait for the next block.
        if pending.len() >= 4 {
            return Ok(None);
        }
    }
    pending.is_empty().then(|| text.finish()).transpose()
}
