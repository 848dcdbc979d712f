//! `ribo/dict`: a hash table that remembers the order of insertion.
//!
//! To the IR a dict is the entity `ribo/dict {keys, values}`. In flight it is a record of plain
//! arrays, so sharing, copying on write and the JIT's updates in place need nothing of their own.
//! A removed entry keeps its slot until half of the slots are such, which makes removal O(1).

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use smallvec::SmallVec;

use crate::fault::{Fault, Result, codes, quoted};
use crate::identical;
use crate::operation::{mismatch, owned_array};
use crate::unfold;
use crate::value::object::Storage;
use crate::value::{Array, Borrowed, Class, Family, Kind, Record, Value, heap};

pub const DICT_TYPE: &str = "ribo/dict";

pub struct Dict(Record);

/// The field that tells of each slot, up to the last removed one, whether it is removed.
const REMOVED: usize = 3;
const FIRST_TABLE_SIZE: usize = 8;

/// Seeded anew in each process, so that no program can choose keys that collide.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

impl Dict {
    /// The fields of the record that native code reads.
    pub const KEYS: usize = 0;
    pub const VALUES: usize = 1;
    /// Open addressing, from the hash's low bits on. An entry is the key's hash above its slot plus
    /// one, 32 bits each; zero is free.
    pub const TABLE: usize = 2;
    pub const LEN: usize = 4;

    /// A key that is one word hashes to the two halves of `(key ^ seed) * factor`, combined by `^`.
    pub const WORD_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

    pub fn word_seed() -> u64 {
        static SEED: LazyLock<u64> = LazyLock::new(|| HASHER.hash_one(0));
        *SEED
    }

    pub fn class() -> Class {
        Class {
            family: Family::Dict,
            fields: ["keys", "values", "table", "removed", "len"].map(Into::into).to_vec(),
        }
    }

    pub fn new() -> Result<Self> {
        let empty = || Array::empty().map(Value::from);
        let mut fields = [
            empty()?,
            empty()?,
            Array::repeat(&0_i64.into(), FIRST_TABLE_SIZE)?.into(),
            empty()?,
            0_i64.into(),
        ];
        static CLASS: LazyLock<Class> = LazyLock::new(Dict::class);
        Ok(Self(Record::new(CLASS.intern()?, &mut fields)?))
    }

    pub fn len(&self) -> usize {
        self.0.at(Self::LEN).bits() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn keys(&self) -> Result<Array> {
        self.column(Self::KEYS)
    }

    pub fn values(&self) -> Result<Array> {
        self.column(Self::VALUES)
    }

    #[inline]
    pub fn find(&self, key: &Value) -> Result<Option<usize>> {
        Self::find_in(&self.0, key)
    }

    /// As [`Dict::find`], for a record that is known to be a dict.
    #[inline]
    pub fn find_in(dict: &Record, key: &Value) -> Result<Option<usize>> {
        let (keys, table) = (dict.at(Self::KEYS), dict.at(Self::TABLE));
        let (keys, table) = (array(&keys), array(&table).as_integers());
        Ok(probe(table, keys, key, hash(key)?)?.map(|bucket| slot_of(table[bucket])))
    }

    pub fn get(&self, key: &Value) -> Result<Value> {
        let slot = self.find(key)?.ok_or_else(|| Self::missing(key))?;
        Ok(array(&self.0.at(Self::VALUES)).at(slot).owned())
    }

    /// The value of an entry that is about to be replaced: moved out if the dict is unique.
    pub fn take(dict: &mut Record, key: &Value) -> Result<Value> {
        let slot = Self::find_in(dict, key)?.ok_or_else(|| Self::missing(key))?;
        if dict.as_ref().is_shared() {
            return Ok(array(&dict.at(Self::VALUES)).at(slot).owned());
        }
        edit(dict, Self::VALUES, |values| Ok(values.take(slot)))
    }

    pub fn with(self, key: Value, value: Value) -> Result<Self> {
        let slot = self.find(&key)?;
        self.with_at(slot, &key, value)
    }

    /// As [`Dict::with`], where `slot` is what [`Dict::find`] gave for the key.
    pub fn with_at(mut self, slot: Option<usize>, key: &Value, value: Value) -> Result<Self> {
        if let Some(slot) = slot {
            edit(&mut self.0, Self::VALUES, |values| values.set(slot, value))?;
            return Ok(self);
        }
        let (slot, len) = (array(&self.0.at(Self::KEYS)).len(), self.len() + 1);
        let entry = table_entry(hash(key)?, slot);
        edit(&mut self.0, Self::KEYS, |keys| keys.push(key.clone()))?;
        edit(&mut self.0, Self::VALUES, |values| values.push(value))?;
        edit(&mut self.0, Self::TABLE, |table| {
            if 3 * len > 2 * table.len() {
                *table = rebuilt(table.as_integers().iter().copied(), 2 * table.len())?;
            }
            place(table, entry)
        })?;
        self.0.set(Self::LEN, len.into())?;
        Ok(self)
    }

    pub fn without(mut self, key: &Value) -> Result<Self> {
        let (keys, table) = (self.0.at(Self::KEYS), self.0.at(Self::TABLE));
        let Some(bucket) = probe(array(&table).as_integers(), array(&keys), key, hash(key)?)?
        else {
            return Ok(self);
        };
        let (slot, slots, len) =
            (slot_of(array(&table).as_integers()[bucket]), array(&keys).len(), self.len() - 1);
        edit(&mut self.0, Self::TABLE, |table| vacate(table, bucket))?;
        edit(&mut self.0, Self::VALUES, |values| Ok(values.take(slot)))?;
        edit(&mut self.0, REMOVED, |removed| {
            (removed.len()..=slot).try_for_each(|_| removed.push(false.into()))?;
            removed.set(slot, true.into())
        })?;
        self.0.set(Self::LEN, len.into())?;
        if 2 * len < slots && slots > FIRST_TABLE_SIZE {
            self.compact()?;
        }
        Ok(self)
    }

    #[cold]
    pub fn missing(key: &Value) -> Fault {
        let shown =
            key.as_text().map(|text| quoted(text)).or_else(|| Some(key.as_int()?.to_string()));
        let message = shown
            .map_or("the dict has no such key".into(), |key| format!("the dict has no key {key}"));
        Fault::new(codes::NOT_FOUND, message)
    }

    fn compact(&mut self) -> Result<()> {
        let (keys, values) = (self.keys()?, self.values()?);
        let hashes = keys.iter().map(|key| hash(&key)).collect::<Result<Vec<_>>>()?;
        let entries = hashes.into_iter().enumerate().map(|(slot, hash)| table_entry(hash, slot));
        let table = rebuilt(entries, (2 * keys.len()).next_power_of_two().max(FIRST_TABLE_SIZE))?;
        let fields = [
            (Self::KEYS, keys),
            (Self::VALUES, values),
            (Self::TABLE, table),
            (REMOVED, Array::empty()?),
        ];
        fields.into_iter().try_for_each(|(field, array)| self.0.set(field, array.into()))
    }

    fn column(&self, field: usize) -> Result<Array> {
        let (column, removed) = (self.0.at(field), self.0.at(REMOVED));
        let (column, removed) = (array(&column), array(&removed));
        if removed.is_empty() {
            return Ok(column.clone());
        }
        heap::work(column.len())?;
        let is_live = |&slot: &usize| slot >= removed.len() || removed.at(slot).bits() == 0;
        Array::collect((0..column.len()).filter(is_live).map(|slot| Ok(column.at(slot).owned())))
    }
}

impl From<Dict> for Value {
    fn from(dict: Dict) -> Self {
        dict.0.into()
    }
}

impl TryFrom<Value> for Dict {
    type Error = Fault;

    /// A plain entity of the type, such as a stored one, is given its index here.
    fn try_from(value: Value) -> Result<Self> {
        let record = value.into_record().map_err(|found| mismatch("a dict", &found))?;
        let class = record.class();
        match (&class.family, class.slot("keys"), class.slot("values")) {
            (Family::Dict, ..) => Ok(Self(record)),
            (Family::Entity { type_name, .. }, Some(keys), Some(values))
                if &**type_name == DICT_TYPE =>
            {
                let (keys, values) = (
                    owned_array(record.at(keys).owned())?,
                    owned_array(record.at(values).owned())?,
                );
                keys.iter().zip(values.iter()).try_fold(Self::new()?, |dict, (key, value)| {
                    dict.with(key.owned(), value.owned())
                })
            }
            _ => Err(mismatch("a dict", record.as_ref())),
        }
    }
}

#[inline]
fn array<'a>(field: &'a Borrowed<'_>) -> &'a Array {
    field.as_array().expect("a dict's fields other than its length are arrays")
}

fn edit<T>(
    dict: &mut Record,
    field: usize,
    change: impl FnOnce(&mut Array) -> Result<T>,
) -> Result<T> {
    dict.make_unique()?;
    let mut column = owned_array(dict.take(field))?;
    let result = change(&mut column)?;
    dict.set(field, column.into())?;
    Ok(result)
}

#[inline]
fn table_entry(hash: u32, slot: usize) -> i64 {
    (u64::from(hash) << 32 | (slot as u64 + 1)) as i64
}

#[inline]
fn slot_of(entry: i64) -> usize {
    entry as u32 as usize - 1
}

#[inline]
fn home_of(entry: i64, table: &[i64]) -> usize {
    (entry >> 32) as usize & (table.len() - 1)
}

/// Whether it equals a key of its kind only if their payloads do, as an integer or a short text.
#[inline]
fn is_word(key: &Value) -> bool {
    !key.is_object() && key.kind() != Kind::Float
}

/// The bucket that holds `key`.
#[inline]
fn probe(table: &[i64], keys: &Array, key: &Value, hash: u32) -> Result<Option<usize>> {
    let by_payload = is_word(key) && keys.storage() == Storage::Packed(key.kind());
    let is_key = |slot| {
        if by_payload {
            Ok(keys.at(slot).bits() == key.bits())
        } else {
            identical(&keys.at(slot), key)
        }
    };
    let mut bucket = hash as usize & (table.len() - 1);
    while table[bucket] != 0 {
        if (table[bucket] >> 32) as u32 == hash && is_key(slot_of(table[bucket]))? {
            return Ok(Some(bucket));
        }
        bucket = (bucket + 1) & (table.len() - 1);
    }
    Ok(None)
}

fn place(table: &mut Array, entry: i64) -> Result<()> {
    let entries = table.as_integers();
    let mut bucket = home_of(entry, entries);
    while entries[bucket] != 0 {
        bucket = (bucket + 1) & (entries.len() - 1);
    }
    table.set(bucket, entry.into())
}

/// Frees a bucket, and moves up the entries that had to probe past it (Knuth's Algorithm R).
fn vacate(table: &mut Array, mut free: usize) -> Result<()> {
    let mask = table.len() - 1;
    let mut bucket = (free + 1) & mask;
    while table.as_integers()[bucket] != 0 {
        let entry = table.as_integers()[bucket];
        let distance = |from: usize| bucket.wrapping_sub(from) & mask;
        if distance(home_of(entry, table.as_integers())) >= distance(free) {
            table.set(std::mem::replace(&mut free, bucket), entry.into())?;
        }
        bucket = (bucket + 1) & mask;
    }
    table.set(free, 0_i64.into())
}

fn rebuilt(entries: impl Iterator<Item = i64>, size: usize) -> Result<Array> {
    let mut table = Array::repeat(&0_i64.into(), size)?;
    entries.filter(|&entry| entry != 0).try_for_each(|entry| place(&mut table, entry))?;
    Ok(table)
}

/// Equal for keys that are [`identical`].
#[inline]
fn hash(key: &Value) -> Result<u32> {
    if is_word(key) {
        let product = u128::from(key.bits() ^ Dict::word_seed()) * u128::from(Dict::WORD_FACTOR);
        return Ok((product >> 64 ^ product) as u32);
    }
    let mut hasher = HASHER.build_hasher();
    if let Some(long) = key.as_bytes().filter(|bytes| bytes.len() > 256) {
        heap::work(long.len() / 8)?;
    }
    if !hash_flat(key, &mut hasher) {
        hash_parts(key, &mut hasher)?;
    }
    Ok(hasher.finish() as u32)
}

/// Hashes a value that has no parts, and tells whether it was one.
#[inline]
fn hash_flat(value: &Value, hasher: &mut impl Hasher) -> bool {
    match value.kind() {
        Kind::Text | Kind::Bytes if value.is_object() => {
            hasher.write(value.as_bytes().unwrap_or_default())
        }
        Kind::Float if value.as_float().is_some_and(f64::is_nan) => {}
        kind if kind >= Kind::Array => return false,
        _ => hasher.write_u64(value.bits()),
    }
    true
}

fn hash_parts(key: &Value, hasher: &mut impl Hasher) -> Result<()> {
    /// A key that unfolds to more parts than this may owe that to sharing.
    const MAX_UNFOLDED: usize = 1 << 12;
    let (mut pending, mut next) = (SmallVec::<[Value; 4]>::new(), Some(key.clone()));
    for _ in 0..MAX_UNFOLDED {
        let Some(value) = next.take().or_else(|| pending.pop()) else { return Ok(()) };
        hash_level(&value, hasher, |part| pending.push(part.clone()))?;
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
    mut defer: impl FnMut(&Value),
) -> Result<()> {
    let mut work = 16;
    let mut visit = |part: &Value, hasher: &mut _| {
        work += 1;
        if part.is_object() {
            work += part.as_bytes().map_or(0, |bytes| bytes.len() / 8);
        }
        if !hash_flat(part, hasher) {
            defer(part);
        }
    };
    if let Some(elements) = value.as_array() {
        hasher.write_usize(elements.len());
        elements.iter().for_each(|element| visit(&element, hasher));
    } else if let Some(record) = value.as_record() {
        match record.class().family {
            Family::Dict => visit(&Dict(record.clone()).keys()?.into(), hasher),
            Family::Closure(_) | Family::Error => {}
            _ => {
                hasher.write_u32(record.class_id().as_u32());
                record.fields().for_each(|field| visit(&field, hasher));
            }
        }
    }
    heap::work(work)
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::Dict;
    use crate::value::in_scratch_heap;

    #[test]
    fn behaves_as_an_ordered_map_through_growth_and_removal() {
        in_scratch_heap(|| {
            let (mut dict, mut model) = (Dict::new().unwrap(), IndexMap::new());
            let mut seed = 1_i64;
            for turn in 0..6000_i64 {
                seed = seed * 48_271 % 2_147_483_647;
                let key = seed % 200;
                if seed / 200 % 10 < if turn / 1000 % 2 == 0 { 7 } else { 1 } {
                    dict = dict.with(key.into(), turn.into()).unwrap();
                    model.insert(key, turn);
                } else {
                    dict = dict.without(&key.into()).unwrap();
                    model.shift_remove(&key);
                }
                assert_eq!(
                    dict.get(&key.into()).ok().and_then(|value| value.as_int()),
                    model.get(&key).copied()
                );
                assert!(dict.keys().unwrap().as_integers().iter().eq(model.keys()));
                assert!(dict.values().unwrap().as_integers().iter().eq(model.values()));
            }
        });
    }
}
