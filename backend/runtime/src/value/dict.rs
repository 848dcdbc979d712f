//! The layout of a dict, and reading its entries in order. The module `dict` has the hash table.
//!
//! To the IR a dict is the entity `ribo/dict {keys, values}`. In an evaluation it is a record of
//! plain arrays, so sharing, copying on write and updates in place need nothing of their own.

use std::mem::ManuallyDrop;

use super::{Array, Borrowed, Class, Family, Kind, LayoutWord, Record, Value, heap};
use crate::fault::Result;
use crate::limits;

pub const DICT_TYPE: &str = "ribo/dict";

/// A value that is known to be a dict.
#[derive(Clone)]
#[repr(transparent)]
pub struct Dict(pub(crate) Record);

/// The fields of a unique dict, while they are being changed. `len` lies apart from the arrays'
/// addresses: reading it together with one, just after it was written alone, would stall the processor.
#[repr(C)]
pub(crate) struct Columns {
    pub len: usize,
    pub keys: Array,
    pub values: Array,
    pub table: Array,
    pub removed: Array,
}

impl Dict {
    /// The fields of the record that native code reads.
    pub const KEYS: usize = 0;
    pub const VALUES: usize = 1;
    /// Open addressing, from the hash's low bits on. An entry is the key's hash above its slot plus
    /// one, 32 bits each; zero is free.
    pub const TABLE: usize = 2;
    /// Tells of each slot, at least up to the last removed one, whether it is removed.
    pub const REMOVED: usize = 3;
    pub const LEN: usize = 4;

    /// A table holds at most so many entries for so many buckets.
    pub const MAX_LOAD: [usize; 2] = [2, 3];

    pub(crate) const FIRST_TABLE_SIZE: usize = 8;

    pub fn class() -> Class {
        Class {
            family: Family::Dict,
            fields: ["keys", "values", "table", "removed", "len"].map(Into::into).to_vec(),
        }
    }

    pub(crate) fn new() -> Result<Self> {
        let (empty, table) = (Array::empty()?, Array::integers(Self::FIRST_TABLE_SIZE, |_| 0)?);
        let (keys, values) = (empty.clone(), empty.clone());
        Self::holding(Columns { keys, values, table, removed: empty, len: 0 })
    }

    #[inline(always)]
    pub(crate) fn holding(columns: Columns) -> Result<Self> {
        let layout = heap::with(|heap| heap.catalog.dict).map_or_else(Self::intern_layout, Ok)?;
        let dict = Self(Record::allocate(layout, Self::LEN + 1)?);
        // SAFETY: the record is new.
        unsafe { dict.write(columns) };
        Ok(dict)
    }

    #[cold]
    fn intern_layout() -> Result<LayoutWord> {
        let kinds = [Kind::Array; Self::LEN].into_iter().chain([Kind::Int]);
        let layout = Self::class().intern()?.layout(kinds)?;
        Ok(heap::with(|heap| *heap.catalog.dict.insert(layout)))
    }

    /// Lets `change` work on the fields in place. A dict that is shared is copied first.
    #[inline(always)]
    pub(crate) fn edit<T>(&mut self, change: impl FnOnce(&mut Columns) -> Result<T>) -> Result<T> {
        struct Opened<'a>(&'a Dict, ManuallyDrop<Columns>);
        impl Drop for Opened<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                // SAFETY: the record is unique, and its old words gave their counts to the columns.
                unsafe { self.0.write(ManuallyDrop::take(&mut self.1)) };
            }
        }
        self.0.make_unique()?;
        // SAFETY: each count is taken over until `Opened` puts it back, and nothing reads the record.
        let take = |field| unsafe { std::ptr::read(Self::array(&self.field(field))) };
        let columns = Columns {
            keys: take(Self::KEYS),
            values: take(Self::VALUES),
            table: take(Self::TABLE),
            removed: take(Self::REMOVED),
            len: self.len(),
        };
        change(&mut Opened(self, ManuallyDrop::new(columns)).1)
    }

    /// # Safety
    /// The record is unique, and its fields hold no counts.
    #[inline(always)]
    unsafe fn write(&self, Columns { keys, values, table, removed, len }: Columns) {
        let [keys, values, table, removed] =
            [keys, values, table, removed].map(|array| Value::from(array).into_bits());
        // SAFETY: a dict has these five fields.
        unsafe {
            self.0.word(0).cast::<[u64; 5]>().write([keys, values, table, removed, len as u64])
        }
    }

    /// One of the fields that are arrays.
    #[inline(always)]
    pub(crate) fn field(&self, field: usize) -> Borrowed<'_> {
        assert!(field < Self::LEN);
        // SAFETY: the dict keeps its arrays alive.
        unsafe { Borrowed::from_raw(Kind::Array, self.0.word(field).read()) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: a dict has this field.
        unsafe { self.0.word(Self::LEN).read() as usize }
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
        let (column, removed) = (self.field(field), self.field(Self::REMOVED));
        let (column, removed) = (Self::array(&column), Self::array(&removed));
        if removed.is_empty() {
            return Ok(column.clone());
        }
        let is_live = |&slot: &usize| slot >= removed.len() || removed.at(slot).bits() == 0;
        let element = |index| limits::work(8).map(|()| column.at(index).owned());
        // A flat key takes several elements.
        let slots = Self::array(&self.field(Self::VALUES)).len();
        let width = column.len() / slots;
        let live = (0..slots).filter(is_live).flat_map(|slot| slot * width..(slot + 1) * width);
        Array::collect(live.map(element))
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
        heap::with(|heap| heap.catalog.dict) == Some(self.layout())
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
