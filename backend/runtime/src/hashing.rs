//! The hash of a dict's key. Keys that are [the same](crate::equality::same_key) hash alike.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use smallvec::SmallVec;

use crate::fault::Result;
use crate::limits::{self, STRIDE};
use crate::scalars::Scalar;
use crate::unfold;
use crate::value::{Dict, Family, Kind, Record, Value};

/// Seeded anew in each process, so that no program can choose keys that collide.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Hashing a longer text is reported as work.
const LONG_TEXT: usize = 256;

impl Dict {
    /// A key that is one word hashes to the two halves of `(key ^ seed) * factor`, combined by `^`.
    /// A record of such words starts from `seed ^ stamp`, and each field's hash is the next one's seed.
    pub const WORD_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    pub const MAX_MIXED_FIELDS: usize = 8;
    /// A long text of at most so many bytes is mixed as three words: its length, its first eight bytes
    /// and its last eight.
    pub const MAX_MIXED_BYTES: usize = 16;

    #[inline]
    pub fn word_seed() -> u64 {
        static SEED: LazyLock<u64> = LazyLock::new(|| HASHER.hash_one(0));
        *SEED
    }
}

/// Whether it equals a key of its kind only if their payloads do, as an integer or a short text.
#[inline]
pub(crate) fn is_word(key: &Value) -> bool {
    !key.is_object() && key.kind() != Kind::Float && !key.kind().is_record()
}

#[inline(always)]
pub(crate) fn hash(key: &Value) -> Result<u32> {
    match key.as_bytes() {
        _ if is_word(key) => Ok(mix(Dict::word_seed(), key.bits()) as u32),
        Some(text) if text.len() <= LONG_TEXT => Ok(hash_text(text) as u32),
        _ => hash_object(key),
    }
}

/// Of a flat key.
#[inline(always)]
pub(crate) fn hash_words(words: impl Iterator<Item = u64>) -> u32 {
    words.fold(Dict::word_seed(), mix) as u32
}

#[inline(always)]
fn hash_text(text: &[u8]) -> u64 {
    if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk())
        && text.len() <= Dict::MAX_MIXED_BYTES
    {
        let words = [text.len() as u64, u64::from_le_bytes(first), u64::from_le_bytes(last)];
        return words.into_iter().fold(Dict::word_seed(), mix);
    }
    let mut hasher = HASHER.build_hasher();
    hasher.write(text);
    hasher.finish()
}

fn hash_object(key: &Value) -> Result<u32> {
    if let Some(hash) = key.as_record().and_then(hash_small_record) {
        return Ok(hash as u32);
    }
    let mut hasher = HASHER.build_hasher();
    if key.as_array().is_some_and(|array| !array.as_integers().is_empty()) {
        hash_level(key, &mut hasher, |_| Ok(()))?;
    } else if !hash_flat(key, &mut hasher)? {
        hash_parts(key, &mut hasher)?;
    }
    Ok(hasher.finish() as u32)
}

#[inline(always)]
fn mix(seed: u64, word: u64) -> u64 {
    let product = u128::from(word ^ seed) * u128::from(Dict::WORD_FACTOR);
    (product >> 64 ^ product) as u64
}

/// The usual compound key is a few words and texts. `None` for any other.
#[inline]
fn hash_small_record(record: &Record) -> Option<u64> {
    let mut fields = record.fields();
    if fields.len() > Dict::MAX_MIXED_FIELDS || !record.is_told_apart_by_fields() {
        return None;
    }
    fields.try_fold(Dict::word_seed() ^ record.layout().bits() >> 32, |seed, field| {
        let word = match field.as_bytes() {
            _ if is_word(&field) => field.bits(),
            Some(text) if text.len() <= LONG_TEXT => hash_text(text),
            _ => stamp_if_bare(&field)?,
        };
        Some(mix(seed, word))
    })
}

#[inline]
fn stamp_if_bare(value: &Value) -> Option<u64> {
    let is_bare = value.kind() == Kind::Entity && !value.is_object();
    Some(value.as_record().filter(|_| is_bare)?.layout().bits() >> 32)
}

/// Hashes a value that has no parts, and tells whether it was one.
#[inline]
fn hash_flat(value: &Value, hasher: &mut impl Hasher) -> Result<bool> {
    match value.kind() {
        Kind::Text | Kind::Bytes if value.is_object() => match value.as_bytes().unwrap_or_default()
        {
            long if long.len() > LONG_TEXT => hash_long(long, hasher)?,
            short => hasher.write(short),
        },
        Kind::Float if value.as_float().is_some_and(f64::is_nan) => {}
        Kind::Entity if let Some(stamp) = stamp_if_bare(value) => hasher.write_u64(stamp),
        kind if kind >= Kind::Array => return Ok(false),
        _ => hasher.write_u64(value.bits()),
    }
    Ok(true)
}

#[inline(never)]
fn hash_long(bytes: &[u8], hasher: &mut impl Hasher) -> Result<()> {
    bytes
        .chunks(STRIDE)
        .try_for_each(|part| limits::work(part.len() / 8).map(|()| hasher.write(part)))
}

fn hash_parts(key: &Value, hasher: &mut impl Hasher) -> Result<()> {
    /// A key that unfolds to more compound parts than this may owe that to sharing.
    const MAX_UNFOLDED: usize = 1 << 12;
    let (mut pending, mut next) = (SmallVec::<[Value; 4]>::new(), Some(key.clone()));
    for _ in 0..MAX_UNFOLDED {
        let Some(value) = next.take().or_else(|| pending.pop()) else { return Ok(()) };
        // A list of this length cannot be finished here, so what would go beyond it is not needed.
        hash_level(&value, hasher, |part| {
            if pending.len() < MAX_UNFOLDED {
                pending.push(part.clone());
            }
            Ok(())
        })?;
    }
    drop(pending);
    hash_shared(key).map(|hash| hasher.write_u64(hash))
}

#[cold]
fn hash_shared(key: &Value) -> Result<u64> {
    let join = |whole, part| HASHER.hash_one((whole, part));
    unfold::summarise(key, join, |value, parts| {
        let mut hasher = HASHER.build_hasher();
        hash_level(value, &mut hasher, |part| parts.add(part)).map(|()| hasher.finish())
    })
}

/// Hashes a compound value but for its compound parts, which go to `defer`.
#[inline]
fn hash_level(
    value: &Value,
    hasher: &mut impl Hasher,
    mut defer: impl FnMut(&Value) -> Result<()>,
) -> Result<()> {
    let mut visit = |part: &Value, hasher: &mut _| {
        limits::work(8)?;
        if hash_flat(part, hasher)? { Ok(()) } else { defer(part) }
    };
    if let Some(elements) = value.as_array() {
        hasher.write_usize(elements.len());
        if let Some(integers) = elements.as_slice::<i64>() {
            return limits::in_strides(0..integers.len(), 8, |part| {
                integers[part].iter().for_each(|integer| hasher.write_u64(integer.cast_unsigned()));
            });
        }
        return elements.iter().try_for_each(|element| visit(&element, hasher));
    }
    let Some(record) = value.as_record() else { return Ok(()) };
    match record.class().family {
        Family::Dict => {
            let dict = Dict(record.clone());
            visit(&dict.keys()?.into(), hasher)?;
            visit(&dict.values()?.into(), hasher)
        }
        Family::Closure(_) | Family::Error => Ok(()),
        _ if let Some(words) = Scalar::key(record) => {
            words.into_iter().for_each(|word| hasher.write_i64(word));
            Ok(())
        }
        _ => {
            hasher.write_u32(record.class_id().as_u32());
            record.fields().try_for_each(|field| visit(&field, hasher))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::hash_text;

    #[test]
    fn no_byte_of_a_text_cancels_its_length() {
        let texts = (9..=16).flat_map(|len| {
            (0..=u8::MAX).map(move |first| [&[first], &[b'a'; 15][..len - 1]].concat())
        });
        assert_eq!(BTreeSet::from_iter(texts.map(|text| hash_text(&text))).len(), 8 * 256);
    }
}
