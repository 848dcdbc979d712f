//! Makes the value that a word stands for.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::{Packed, Word};
use crate::convert::{DictTy, Product, Ty, TyKind};
use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::value::{Array, Dict, MAX_SHORT_TEXT, Value};

pub struct Unpacker<'a> {
    pub packed: &'a Packed,
    pub input: &'a str,
    pub repeats: Option<&'a mut Repeats>,
}

/// The texts that were made lately, for values that are all kept. Names and categories repeat all
/// the way down a table, and one shared value for each takes less memory and stays in the cache.
pub struct Repeats(Vec<Value>);

impl Repeats {
    /// For an input of so many bytes. It lies outside the heap, so it keeps to a small part of the
    /// memory limit.
    pub fn for_input(bytes: Option<u64>) -> Self {
        let texts = bytes.map_or(usize::MAX, |bytes| (bytes / 64).try_into().unwrap_or(usize::MAX));
        let slots = texts.min(limits::memory_left() >> 10).clamp(2, 1 << 16);
        Self(vec![Value::NULL; 1 << slots.ilog2()])
    }

    /// Each text has two slots, and the newer one is in the first.
    #[inline]
    fn share(&mut self, text: &str) -> Result<Value> {
        let at = FixedState::default().hash_one(text.as_bytes()) as usize & (self.0.len() - 2);
        let slots = &mut self.0[at..at + 2];
        if let Some(known) = slots.iter().find(|it| it.as_bytes() == Some(text.as_bytes())) {
            return Ok(known.clone());
        }
        let new = Value::text(text)?;
        slots[1] = std::mem::replace(&mut slots[0], new.clone());
        Ok(new)
    }
}

impl Unpacker<'_> {
    /// `word` must have been packed for this type, and may nest only a few dozen levels. Gives `None`
    /// if a dict in it has a key twice.
    #[inline]
    pub fn unpack(&mut self, ty: Ty<'_>, word: Word) -> Result<Option<Value>> {
        self.value(ty, word).map(Some).or_else(|fault| match fault.code() {
            codes::TYPE_MISMATCH => Ok(None),
            _ => Err(fault),
        })
    }

    #[inline(always)]
    fn value(&mut self, ty: Ty<'_>, word: Word) -> Result<Value> {
        match ty.kind {
            TyKind::Int | TyKind::UInt => Ok(word.0.cast_signed().into()),
            TyKind::Text => self.text(word),
            _ => self.other(ty, word),
        }
    }

    #[inline(always)]
    fn text(&mut self, word: Word) -> Result<Value> {
        let (start, low) = word.halves();
        let text =
            &(if low & 1 == 0 { self.input } else { &self.packed.texts })[start..][..low >> 1];
        match &mut self.repeats {
            Some(repeats) if text.len() > MAX_SHORT_TEXT => repeats.share(text),
            _ => Value::text(text),
        }
    }

    fn other(&mut self, ty: Ty<'_>, word: Word) -> Result<Value> {
        let (start, low) = word.halves();
        match ty.kind {
            TyKind::Struct(product) | TyKind::Tuple(product) => self.record(ty, product, start),
            TyKind::Float => Ok(f64::from_bits(word.0).into()),
            TyKind::Bool => Ok((word.0 != 0).into()),
            TyKind::Option(optional) if low == 0 => optional.none(),
            TyKind::Option(optional) => {
                optional.some(self.value(ty.part(optional.inner), self.packed.words[start])?)
            }
            TyKind::Scalar(scalar) => self.record(ty, &scalar.product, start),
            TyKind::Json(json) => self.record(ty, &json.variants[low], start),
            TyKind::Enum(variants) => self.record(ty, variants.at(low), start),
            &TyKind::Array(element) => {
                Ok(self.column(ty.part(element), self.packed.words[start..][..low].iter())?.into())
            }
            &TyKind::Dict(dict) => self.dict(ty, dict, &self.packed.words[start..][..2 * low]),
            _ => Ok(Value::NULL),
        }
    }

    #[inline(always)]
    fn record(&mut self, ty: Ty<'_>, product: &Product, start: usize) -> Result<Value> {
        let words = &self.packed.words[start..][..product.fields.len()];
        match (&product.fields[..], words) {
            ([], _) => return product.build(&mut []),
            ([only], &[word]) => return product.build(&mut [self.value(ty.part(only.ty), word)?]),
            _ => {}
        }
        let mut slots = SmallVec::<[Value; 12]>::new();
        for &position in &product.by_slot {
            slots.push(self.value(ty.part(product.fields[position].ty), words[position])?);
        }
        product.build(&mut slots)
    }

    fn column<'w>(&mut self, ty: Ty<'_>, words: impl Iterator<Item = &'w Word>) -> Result<Array> {
        Array::collect(words.map(|&word| self.value(ty, word)))
    }

    #[inline(never)]
    fn dict(&mut self, ty: Ty<'_>, dict: DictTy, words: &[Word]) -> Result<Value> {
        let entries = words.as_chunks::<2>().0;
        let keys = self.column(ty.part(dict.key), entries.iter().map(|[key, _]| key))?;
        let values = self.column(ty.part(dict.value), entries.iter().map(|[_, value]| value))?;
        let built = Dict::of_distinct(keys, values)?.map(Value::from);
        built.ok_or_else(|| Fault::new(codes::TYPE_MISMATCH, "a key is given twice"))
    }
}
