//! A record whose fields are written where they will lie, one at a time and in any order.

use std::ptr::NonNull;

use super::object::HOLE;
use super::{ClassId, Kind, Record, Value};
use crate::fault::Result;

/// The layout must be chosen before the fields are known, so it is a guess: that of the class's
/// latest record.
pub struct RecordBuilder {
    record: Record,
    kinds: NonNull<[Kind]>,
    /// A bit for each slot that has not been written.
    missing: u64,
}

impl RecordBuilder {
    #[inline]
    pub(crate) fn new(class: ClassId) -> Result<Option<Self>> {
        let latest = class.latest_layout().filter(|(_, kinds)| (1..=64).contains(&kinds.len()));
        let Some((layout, kinds)) = latest else { return Ok(None) };
        let record = Record::allocate(layout, kinds.len())?;
        Ok(Some(Self { record, kinds, missing: u64::MAX >> (64 - kinds.len()) }))
    }

    /// Gives the value back if the slot is of another kind, or has been written.
    #[inline(always)]
    pub fn put(&mut self, slot: usize, value: Value) -> std::result::Result<(), Value> {
        // SAFETY: the kinds are in a box that the machine keeps, and that outlives its values.
        let kinds = unsafe { self.kinds.as_ref() };
        if kinds.get(slot) != Some(&value.kind()) || self.missing >> slot & 1 == 0 {
            return Err(value);
        }
        self.missing ^= 1 << slot;
        // SAFETY: the layout has this slot, of this kind, and it holds nothing yet.
        unsafe { self.record.word(slot).write(value.into_bits()) };
        Ok(())
    }

    /// The field that was put at `slot`, if any.
    pub fn get(&self, slot: usize) -> Option<Value> {
        let is_written = slot < self.kinds.len() && self.missing >> slot & 1 == 0;
        is_written.then(|| self.record.at(slot).owned())
    }

    /// # Panics
    /// If a field is missing.
    #[inline(always)]
    pub fn finish(self) -> Record {
        assert_eq!(self.missing, 0);
        let finished = std::mem::ManuallyDrop::new(self);
        // SAFETY: the builder is not dropped, so the record's count moves out of it.
        unsafe { std::ptr::read(&raw const finished.record) }
    }
}

/// The record is dropped next, which must find no stale word in it.
impl Drop for RecordBuilder {
    fn drop(&mut self) {
        for slot in (0..self.kinds.len()).filter(|slot| self.missing >> slot & 1 == 1) {
            // SAFETY: the slot exists, and a hole is never released.
            unsafe { self.record.word(slot).write(HOLE) };
        }
    }
}
