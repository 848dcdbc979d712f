//! The hash table of a dict: open addressing with linear probing, over entries in insertion order.
//!
//! A removed entry keeps its slot until half of the slots are such, which makes removal O(1).
//!
//! Native code may make a dict's keys *flat*: each is then several integers in a row. It finds them
//! itself, and changes such a dict only through the functions here that take a key's words.

use std::cell::Cell;
use std::slice;

use crate::equality::same_key;
use crate::fault::{Fault, Result, codes, quoted};
use crate::hashing::{hash, hash_words, is_word};
use crate::limits;
use crate::value::expect::{mismatch, owned_array};
use crate::value::object::Storage;
use crate::value::{Array, Columns, DICT_TYPE, Dict, Family, Record, Value};

/// Where a key is in a dict.
#[derive(Clone, Copy)]
pub enum Location {
    Slot(usize),
    Missing { hash: u32 },
}

impl Dict {
    #[inline]
    pub fn find(&self, key: &Value) -> Result<Option<usize>> {
        Ok(if let Location::Slot(slot) = self.locate(key)? { Some(slot) } else { None })
    }

    /// As [`Dict::find`], but for a missing key it gives the hash, which [`Dict::with_at`] needs.
    #[inline]
    pub fn locate(&self, key: &Value) -> Result<Location> {
        let hash = hash(key)?;
        Ok(self
            .probe(key, hash)?
            .map_or(Location::Missing { hash }, |(_, slot)| Location::Slot(slot)))
    }

    pub fn get(&self, key: &Value) -> Result<Value> {
        let slot = self.find(key)?.ok_or_else(|| Self::missing(key))?;
        Ok(Self::array(&self.field(Self::VALUES)).at(slot).owned())
    }

    /// The value of an entry that is about to be replaced: moved out if the dict is unique.
    pub(crate) fn take(&mut self, key: &Value) -> Result<Value> {
        if self.0.as_ref().is_shared() {
            return self.get(key);
        }
        let slot = self.find(key)?.ok_or_else(|| Self::missing(key))?;
        self.edit(|dict| Ok(dict.values.take(slot)))
    }

    /// The dict that pairs two arrays of one length. `None` if a key comes twice.
    pub(crate) fn of_distinct(keys: Array, values: Array) -> Result<Option<Self>> {
        let len = keys.len();
        let size = (3 * len).div_ceil(2).next_power_of_two().max(Self::FIRST_TABLE_SIZE);
        let mut table = Array::integers(size, |_| 0)?;
        let buckets = table.integers_mut()?;
        for (slot, key) in keys.iter().enumerate() {
            limits::work(16)?;
            let hash = hash(&key)?;
            if probe(buckets, hash, |other| same_key(&keys.at(other), &key))?.is_some() {
                return Ok(None);
            }
            place(buckets, table_entry(hash, slot));
        }
        Self::holding(Columns { keys, values, table, removed: Array::empty()?, len }).map(Some)
    }

    pub fn with(self, key: Value, value: Value) -> Result<Self> {
        let location = self.locate(&key)?;
        self.with_at(location, slice::from_ref(&key), value)
    }

    /// As [`Dict::with`], where `location` is what [`Dict::locate`] gave for the key. That is one
    /// value, or the words of a flat key.
    #[inline]
    pub fn with_at(mut self, location: Location, key: &[Value], value: Value) -> Result<Self> {
        if let Location::Missing { hash } = location
            && Self::array(&self.field(Self::KEYS)).capacity() == 0
        {
            return self.first_entry(hash, key, value);
        }
        self.edit(|dict| match location {
            Location::Slot(slot) => dict.values.set(slot, value),
            Location::Missing { hash } => dict.append(hash, key, value),
        })?;
        Ok(self)
    }

    /// A new dict in place of this empty one, which has no room and is usually shared.
    #[inline]
    fn first_entry(self, hash: u32, key: &[Value], value: Value) -> Result<Self> {
        let mut keys = Array::with_room(key[0].kind(), Columns::FIRST_CAPACITY * key.len())?;
        let mut values = Array::with_room(value.kind(), Columns::FIRST_CAPACITY)?;
        key.iter().try_for_each(|part| keys.push(part.clone()))?;
        values.push(value)?;
        let mut table = Array::integers(Self::FIRST_TABLE_SIZE, |_| 0)?;
        place(table.integers_mut()?, table_entry(hash, 0));
        let removed = Self::array(&self.field(Self::KEYS)).clone();
        Self::holding(Columns { keys, values, table, removed, len: 1 })
    }

    pub fn without(mut self, key: &Value) -> Result<Self> {
        if let Some((bucket, slot)) = self.probe(key, hash(key)?)? {
            self.edit(|dict| dict.remove(bucket, slot))?;
        }
        Ok(self)
    }

    /// As [`Dict::without`], where the keys are flat.
    pub fn without_words(mut self, key: &[Value]) -> Result<Self> {
        let words = || key.iter().map(|word| word.bits());
        let (keys, table) = (self.field(Self::KEYS), self.field(Self::TABLE));
        let (keys, table) = (Self::array(&keys).as_integers(), Self::array(&table).as_integers());
        let is_key = |slot: usize| {
            Ok(keys[slot * key.len()..]
                .iter()
                .zip(words())
                .all(|(&own, word)| own.cast_unsigned() == word))
        };
        if let Some((bucket, slot)) = probe(table, hash_words(words()), is_key)? {
            self.edit(|dict| dict.remove(bucket, slot))?;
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

    /// The bucket and the slot that hold `key`.
    #[inline(always)]
    fn probe(&self, key: &Value, hash: u32) -> Result<Option<(usize, usize)>> {
        let (keys, table) = (self.field(Self::KEYS), self.field(Self::TABLE));
        let (keys, table) = (Self::array(&keys), Self::array(&table).as_integers());
        let by_payload = is_word(key) && keys.storage() == Storage::Packed(key.kind());
        let is_key = |slot| match by_payload {
            true => Ok(keys.at(slot).bits() == key.bits()),
            false => same_key(&keys.at(slot), key),
        };
        probe(table, hash, is_key)
    }
}

#[inline(always)]
fn probe(
    table: &[i64],
    hash: u32,
    is_key: impl Fn(usize) -> Result<bool>,
) -> Result<Option<(usize, usize)>> {
    let mut bucket = hash as usize & (table.len() - 1);
    while table[bucket] != 0 {
        if hash_of(table[bucket]) == hash && is_key(slot_of(table[bucket]))? {
            return Ok(Some((bucket, slot_of(table[bucket]))));
        }
        bucket = (bucket + 1) & (table.len() - 1);
    }
    Ok(None)
}

impl Columns {
    /// As many entries as the first table holds.
    const FIRST_CAPACITY: usize = Dict::FIRST_TABLE_SIZE * 2 / 3;

    /// Such a table grows faster, since moving its entries costs more than the room does. A program may
    /// hold very many smaller ones.
    const QUICKLY_GROWN: std::ops::Range<usize> = 16..2048;

    #[inline(always)]
    fn append(&mut self, hash: u32, key: &[Value], value: Value) -> Result<()> {
        let slot = self.values.len();
        key.iter().try_for_each(|part| self.keys.push(part.clone()))?;
        self.values.push(value)?;
        self.len += 1;
        let [entries, buckets] = Dict::MAX_LOAD;
        if buckets * self.len > entries * self.table.len() {
            let factor = if Self::QUICKLY_GROWN.contains(&self.table.len()) { 4 } else { 2 };
            self.resize_table(factor * self.table.len(), |slot| slot)?;
        }
        place(self.table.integers_mut()?, table_entry(hash, slot));
        Ok(())
    }

    #[inline(always)]
    fn remove(&mut self, bucket: usize, slot: usize) -> Result<()> {
        vacate(self.table.integers_mut()?, bucket);
        drop(self.values.take(slot));
        if slot >= self.removed.len() {
            let unmarked = self.values.capacity() - self.removed.len();
            self.removed.extend(&Array::repeat(&false.into(), unmarked)?)?;
        }
        self.removed.set(slot, true.into())?;
        self.len -= 1;
        if 2 * self.len < self.values.len() && self.values.len() > Dict::FIRST_TABLE_SIZE {
            self.compact()?;
        }
        Ok(())
    }

    /// Closes the gaps that removed entries have left. No key is hashed again.
    #[inline(never)]
    fn compact(&mut self) -> Result<()> {
        let removed = std::mem::replace(&mut self.removed, Array::empty()?);
        let is_live = |slot: usize| slot >= removed.len() || removed.at(slot).bits() == 0;
        let live = Cell::new(0);
        let live_before = |slot| live.replace(live.get() + i64::from(is_live(slot)));
        let slots = self.values.len();
        let new_slots = Array::integers(slots, live_before)?;
        let new_slot = |slot: usize| new_slots.as_integers()[slot] as usize;
        for column in [&mut self.keys, &mut self.values] {
            let width = column.len() / slots;
            for slot in (0..slots).filter(|&slot| is_live(slot)) {
                limits::work(8 * width)?;
                for word in 0..width {
                    let moved = column.take(slot * width + word);
                    column.set(new_slot(slot) * width + word, moved)?;
                }
            }
            column.keep(0..self.len * width)?;
        }
        self.resize_table((2 * self.len).next_power_of_two().max(Dict::FIRST_TABLE_SIZE), new_slot)
    }

    #[inline(never)]
    fn resize_table(&mut self, size: usize, new_slot: impl Fn(usize) -> usize) -> Result<()> {
        let old = std::mem::replace(&mut self.table, Array::repeat(&0_i64.into(), size)?);
        let (old, table) = (old.as_integers(), self.table.integers_mut()?);
        limits::in_strides(0..old.len(), 4, |part| {
            for buckets in old[part].chunks(u64::BITS as usize) {
                // Whether a bucket is free cannot be predicted, so it is asked without a branch.
                let mut used =
                    buckets.iter().rfold(0_u64, |bits, &it| bits << 1 | u64::from(it != 0));
                while used != 0 {
                    let entry = buckets[used.trailing_zeros() as usize];
                    place(table, table_entry(hash_of(entry), new_slot(slot_of(entry))));
                    used &= used - 1;
                }
            }
        })
    }
}

impl TryFrom<Value> for Dict {
    type Error = Fault;

    /// A plain entity of the type, such as a stored one, is given its hash table here.
    #[inline]
    fn try_from(value: Value) -> Result<Self> {
        let record = value.into_record().map_err(|found| mismatch("a dict", &found))?;
        if record.is_dict() { Ok(Self(record)) } else { Self::from_entity(&record) }
    }
}

impl Dict {
    #[cold]
    fn from_entity(record: &Record) -> Result<Self> {
        let class = record.class();
        match (&class.family, class.slot("keys"), class.slot("values")) {
            (Family::Entity { type_name, .. }, Some(keys), Some(values))
                if &**type_name == DICT_TYPE =>
            {
                let (keys, values) = (
                    owned_array(record.at(keys).owned())?,
                    owned_array(record.at(values).owned())?,
                );
                keys.iter().zip(values.iter()).try_fold(Self::new()?, |dict, (key, value)| {
                    limits::work(32)?;
                    dict.with(key.owned(), value.owned())
                })
            }
            _ => Err(mismatch("a dict", record.as_ref())),
        }
    }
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
fn hash_of(entry: i64) -> u32 {
    (entry >> 32) as u32
}

#[inline]
fn place(table: &mut [i64], entry: i64) {
    let mask = table.len() - 1;
    let mut bucket = hash_of(entry) as usize & mask;
    while table[bucket] != 0 {
        bucket = (bucket + 1) & mask;
    }
    table[bucket] = entry;
}

/// Frees a bucket, and moves up the entries that had to probe past it (Knuth's Algorithm R).
#[inline]
fn vacate(table: &mut [i64], mut free: usize) {
    let mask = table.len() - 1;
    let mut bucket = (free + 1) & mask;
    while table[bucket] != 0 {
        let distance = |from: usize| bucket.wrapping_sub(from) & mask;
        if distance(hash_of(table[bucket]) as usize) >= distance(free) {
            (table[free], free) = (table[bucket], bucket);
        }
        bucket = (bucket + 1) & mask;
    }
    table[free] = 0;
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use crate::value::{Dict, in_scratch_heap};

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
