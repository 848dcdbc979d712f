//! Records: entities, closures, maps and errors, each a class and one word a field.

use std::{mem, ptr};

use super::class::{Class, ClassId, LayoutWord};
use super::object::{self, HOLE, header_at, record_size};
use super::{Borrowed, Kind, Value, heap, view};
use crate::fault::Result;

view!(
    /// A value that is known to be a record.
    Record, as_record, into_record, Kind::is_record
);

impl Record {
    /// Moves `fields` into a new record.
    ///
    /// # Panics
    /// If there is not one value for each field of the class.
    #[inline]
    pub(crate) fn new(class: ClassId, fields: &mut [Value]) -> Result<Self> {
        let word = class.layout_of(fields)?;
        let record = Self::allocate(word, fields.len())?;
        for (slot, field) in fields.iter_mut().enumerate() {
            // SAFETY: the layout has this slot, of this kind.
            unsafe { record.word(slot).write(field.take().into_bits()) };
        }
        Ok(record)
    }

    #[inline]
    pub fn class_id(&self) -> ClassId {
        heap::with(|heap| heap.catalog.layout(self.layout().number()).class)
    }

    /// See [`Class::is_told_apart_by_fields`].
    #[inline]
    pub(crate) fn is_told_apart_by_fields(&self) -> bool {
        heap::with(|heap| heap.catalog.layout(self.layout().number()).is_told_apart_by_fields)
    }

    pub fn class(&self) -> &Class {
        let id = self.class_id();
        // SAFETY: a class is behind an `Arc` that the heap keeps, and the heap outlives its values.
        unsafe { &*heap::with(|heap| ptr::from_ref(heap.catalog.class(id))) }
    }

    #[inline]
    pub fn layout(&self) -> LayoutWord {
        // SAFETY: the record is alive. One without fields lies at an odd address.
        LayoutWord::of(unsafe { header_at(self.0.bits).read_unaligned() })
    }

    /// # Panics
    /// If there is no such slot.
    #[inline]
    pub fn at(&self, slot: usize) -> Borrowed<'_> {
        let kind = self.kinds()[slot];
        // SAFETY: the slot exists, and the record keeps its value alive.
        unsafe { Borrowed::from_raw(kind, self.word(slot).read()) }
    }

    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Borrowed<'_>> + DoubleEndedIterator {
        // SAFETY: each kind has its slot, and the record keeps the value alive.
        let field = |(slot, &kind)| unsafe { Borrowed::from_raw(kind, self.word(slot).read()) };
        self.kinds().iter().enumerate().map(field)
    }

    /// The field at a slot that nothing will read again: moved out if the record is unique.
    #[inline]
    pub fn take(&mut self, slot: usize) -> Value {
        let field = self.at(slot);
        if self.0.is_shared() || !field.is_object() {
            return field.owned();
        }
        let taken = Value::new(field.kind, field.bits);
        // SAFETY: the slot exists, and its count has moved to `taken`.
        unsafe { self.word(slot).write(HOLE) };
        taken
    }

    #[inline]
    pub fn make_unique(&mut self) -> Result<()> {
        if !self.0.is_shared() {
            return Ok(());
        }
        // SAFETY: the record is shared, and this value takes the copy in its place.
        let Some(copy) = (unsafe { object::copy_record(self.0.bits) }) else {
            return self.replace_by_copy();
        };
        self.0.bits = copy;
        Ok(())
    }

    #[inline(never)]
    fn replace_by_copy(&mut self) -> Result<()> {
        let copy = Self::allocate(self.layout(), self.kinds().len())?;
        for (slot, &kind) in self.kinds().iter().enumerate() {
            // SAFETY: both records have this layout, and the copied field is given a count.
            unsafe {
                let field = mem::ManuallyDrop::new(Value::new(kind, self.word(slot).read()));
                copy.word(slot).write(Value::clone(&field).into_bits());
            }
        }
        *self = copy;
        Ok(())
    }

    /// The caller must write every field before the record is read or dropped.
    #[inline(always)]
    pub(super) fn allocate(word: LayoutWord, fields: usize) -> Result<Self> {
        let (kind, bare) = heap::with(|heap| {
            let layout = heap.catalog.layout(word.number());
            (layout.kind, layout.bare.as_ref().map(|header| header.get()))
        });
        let address = match bare {
            Some(header) => header.expose_provenance() as u64,
            None => object::allocate(record_size(fields), word.number(), (word.0 >> 32) as u32)?,
        };
        Ok(Self(Value::new(kind, address)))
    }

    #[inline]
    fn kinds(&self) -> &[Kind] {
        // SAFETY: the kinds are in a box that the heap keeps, and the heap outlives its values.
        unsafe {
            &*heap::with(|heap| ptr::from_ref(&*heap.catalog.layout(self.layout().number()).kinds))
        }
    }

    #[inline]
    pub(super) fn word(&self, slot: usize) -> *mut u64 {
        header_at(self.0.bits).wrapping_byte_add(record_size(slot)).cast()
    }
}
