//! The hash table of a dict: open addressing with linear probing, over entries in insertion order.
//!
//! A removed entry keeps its slot until half of the slots are such, which makes removal O(1).

use crate::equality::same_key;
use crate::fault::{Fault, Result, codes, quoted};
use crate::hashing::{hash, is_word};
use crate::limits;
use crate::value::expect::{mismatch, owned_array};
use crate::value::object::Storage;
use crate::value::{Array, DICT_TYPE, Dict, Family, Record, Value};

impl Dict {
    #[inline]
    pub fn find(&self, key: &Value) -> Result<Option<usize>> {
        Self::find_in(&self.0, key)
    }

    /// As [`Dict::find`], for a record that is known to be a dict.
    #[inline]
    pub fn find_in(dict: &Record, key: &Value) -> Result<Option<usize>> {
        let (keys, table) = (dict.at(Self::KEYS), dict.at(Self::TABLE));
        let (keys, table) = (Dict::array(&keys), Dict::array(&table).as_integers());
        Ok(probe(table, keys, key, hash(key)?)?.map(|bucket| slot_of(table[bucket])))
    }

    pub fn get(&self, key: &Value) -> Result<Value> {
        let slot = self.find(key)?.ok_or_else(|| Self::missing(key))?;
        Ok(Dict::array(&self.0.at(Self::VALUES)).at(slot).owned())
    }

    /// The value of an entry that is about to be replaced: moved out if the dict is unique.
    pub fn take(dict: &mut Record, key: &Value) -> Result<Value> {
        let slot = Self::find_in(dict, key)?.ok_or_else(|| Self::missing(key))?;
        if dict.as_ref().is_shared() {
            return Ok(Dict::array(&dict.at(Self::VALUES)).at(slot).owned());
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
        let (slot, len) = (Dict::array(&self.0.at(Self::KEYS)).len(), self.len() + 1);
        let entry = table_entry(hash(key)?, slot);
        edit(&mut self.0, Self::KEYS, |keys| keys.push(key.clone()))?;
        edit(&mut self.0, Self::VALUES, |values| values.push(value))?;
        edit(&mut self.0, Self::TABLE, |table| {
            if 3 * len > 2 * table.len() {
                let entries = table.as_integers().iter().filter(|&&entry| entry != 0);
                *table = rebuilt(entries.map(|&entry| Ok(entry)), 2 * table.len())?;
            }
            place(table, entry)
        })?;
        self.0.set(Self::LEN, len.into())?;
        Ok(self)
    }

    pub fn without(mut self, key: &Value) -> Result<Self> {
        let (keys, table) = (self.0.at(Self::KEYS), self.0.at(Self::TABLE));
        let Some(bucket) =
            probe(Dict::array(&table).as_integers(), Dict::array(&keys), key, hash(key)?)?
        else {
            return Ok(self);
        };
        let (slot, slots, len) = (
            slot_of(Dict::array(&table).as_integers()[bucket]),
            Dict::array(&keys).len(),
            self.len() - 1,
        );
        edit(&mut self.0, Self::TABLE, |table| vacate(table, bucket))?;
        edit(&mut self.0, Self::VALUES, |values| Ok(values.take(slot)))?;
        edit(&mut self.0, Self::REMOVED, |removed| {
            if slot >= removed.len() {
                removed.extend(&Array::repeat(&false.into(), slot + 1 - removed.len())?)?;
            }
            removed.set(slot, true.into())
        })?;
        self.0.set(Self::LEN, len.into())?;
        if 2 * len < slots && slots > Self::FIRST_TABLE_SIZE {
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
        let entries = keys.iter().enumerate().map(|(slot, key)| Ok(table_entry(hash(&key)?, slot)));
        let table =
            rebuilt(entries, (2 * keys.len()).next_power_of_two().max(Self::FIRST_TABLE_SIZE))?;
        let fields = [
            (Self::KEYS, keys),
            (Self::VALUES, values),
            (Self::TABLE, table),
            (Self::REMOVED, Array::empty()?),
        ];
        fields.into_iter().try_for_each(|(field, array)| self.0.set(field, array.into()))
    }
}

impl TryFrom<Value> for Dict {
    type Error = Fault;

    /// A plain entity of the type, such as a stored one, is given its hash table here.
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
                    limits::work(32)?;
                    dict.with(key.owned(), value.owned())
                })
            }
            _ => Err(mismatch("a dict", record.as_ref())),
        }
    }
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

/// The bucket that holds `key`.
#[inline]
fn probe(table: &[i64], keys: &Array, key: &Value, hash: u32) -> Result<Option<usize>> {
    let by_payload = is_word(key) && keys.storage() == Storage::Packed(key.kind());
    let is_key = |slot| {
        if by_payload {
            Ok(keys.at(slot).bits() == key.bits())
        } else {
            same_key(&keys.at(slot), key)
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

fn rebuilt(entries: impl Iterator<Item = Result<i64>>, size: usize) -> Result<Array> {
    let mut table = Array::repeat(&0_i64.into(), size)?;
    for entry in entries {
        limits::work(16)?;
        place(&mut table, entry?)?;
    }
    Ok(table)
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
