//! Makes many records of one class without looking up their layout each time.

use std::sync::OnceLock;

use super::object::{self, header_at, record_size};
use super::{ClassId, Kind, LayoutWord, Record, Value};
use crate::fault::Result;

/// Remembers the layout of the first record that it made. It belongs to one heap, as its class does.
pub(crate) struct Template {
    pub class: ClassId,
    first: OnceLock<Remembered>,
}

struct Remembered {
    word: LayoutWord,
    kind: Kind,
    kinds: Box<[Kind]>,
}

impl Template {
    pub fn new(class: ClassId) -> Self {
        Self { class, first: OnceLock::new() }
    }

    /// As [`Record::new`].
    #[inline(always)]
    pub fn build(&self, fields: &mut [Value]) -> Result<Value> {
        // A record without fields need not be allocated at all.
        if fields.is_empty() {
            return Record::new(self.class, fields).map(Value::from);
        }
        let fits = |it: &&Remembered| {
            it.kinds.len() == fields.len()
                && it.kinds.iter().zip(&*fields).all(|(&kind, field)| kind == field.kind)
        };
        let Some(&Remembered { word, kind, .. }) = self.first.get().filter(fits) else {
            return self.build_other(fields);
        };
        let bits =
            object::allocate(record_size(fields.len()), word.number(), (word.0 >> 32) as u32)?;
        for (slot, field) in fields.iter_mut().enumerate() {
            let place = header_at(bits).wrapping_byte_add(record_size(slot)).cast::<u64>();
            // SAFETY: the new record has this slot, and its layout has the field's kind there.
            unsafe { place.write(field.take().into_bits()) };
        }
        Ok(Value::new(kind, bits))
    }

    #[inline(never)]
    fn build_other(&self, fields: &mut [Value]) -> Result<Value> {
        let kinds = self.first.get().is_none().then(|| fields.iter().map(Value::kind).collect());
        let record = Record::new(self.class, fields)?;
        if let Some(kinds) = kinds {
            _ = self.first.set(Remembered {
                word: record.layout(),
                kind: record.as_ref().kind,
                kinds,
            });
        }
        Ok(record.into())
    }
}
