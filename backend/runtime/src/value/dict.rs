//! The layout of a dict, and reading its entries in order. The module `dict` has the hash table.
//!
//! To the IR a dict is the entity `ribo/dict {keys, values}`. In an evaluation it is a record of
//! plain arrays, so sharing, copying on write and updates in place need nothing of their own.

use std::sync::LazyLock;

use super::{Array, Borrowed, Class, Family, Record, Value};
use crate::fault::Result;
use crate::limits;

pub const DICT_TYPE: &str = "ribo/dict";

/// A value that is known to be a dict.
#[derive(Clone)]
#[repr(transparent)]
pub struct Dict(pub(crate) Record);

impl Dict {
    /// The fields of the record that native code reads.
    pub const KEYS: usize = 0;
    pub const VALUES: usize = 1;
    /// Open addressing, from the hash's low bits on. An entry is the key's hash above its slot plus
    /// one, 32 bits each; zero is free.
    pub const TABLE: usize = 2;
    /// Tells of each slot, up to the last removed one, whether it is removed.
    pub(crate) const REMOVED: usize = 3;
    pub const LEN: usize = 4;

    pub(crate) const FIRST_TABLE_SIZE: usize = 8;

    pub fn class() -> Class {
        Class {
            family: Family::Dict,
            fields: ["keys", "values", "table", "removed", "len"].map(Into::into).to_vec(),
        }
    }

    pub(crate) fn new() -> Result<Self> {
        static CLASS: LazyLock<Class> = LazyLock::new(Dict::class);
        let empty = || Array::empty().map(Value::from);
        let table = Array::repeat(&0_i64.into(), Self::FIRST_TABLE_SIZE)?;
        let mut fields = [empty()?, empty()?, table.into(), empty()?, 0_i64.into()];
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

    /// The keys or the values, without those that were removed.
    fn column(&self, field: usize) -> Result<Array> {
        let (column, removed) = (self.0.at(field), self.0.at(Self::REMOVED));
        let (column, removed) = (Self::array(&column), Self::array(&removed));
        if removed.is_empty() {
            return Ok(column.clone());
        }
        let is_live = |&slot: &usize| slot >= removed.len() || removed.at(slot).bits() == 0;
        let element = |slot| limits::work(8).map(|()| column.at(slot).owned());
        Array::collect((0..column.len()).filter(is_live).map(element))
    }

    #[inline]
    pub(crate) fn array<'a>(field: &'a Borrowed<'_>) -> &'a Array {
        field.as_array().expect("a dict's fields other than its length are arrays")
    }
}

impl Record {
    /// Whether it is a dict with its hash table, rather than a plain entity of that type.
    #[inline]
    pub fn is_dict(&self) -> bool {
        matches!(self.class().family, Family::Dict)
    }

    #[inline]
    pub fn as_dict(&self) -> Option<&Dict> {
        // SAFETY: a `Dict` is a transparent wrapper of a record of this class.
        self.is_dict().then(|| unsafe { &*std::ptr::from_ref(self).cast::<Dict>() })
    }
}

impl From<Dict> for Value {
    fn from(dict: Dict) -> Self {
        dict.0.into()
    }
}
