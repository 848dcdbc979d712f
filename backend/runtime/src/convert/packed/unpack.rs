//! Makes the value that a word stands for.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::{Packed, Word};
use crate::convert::leaves::MAX_SPREAD_DEPTH;
use crate::convert::{DictTy, Product, Spread, Ty, TyKind};
use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::value::{Array, Dict, MAX_SHORT_TEXT, Text, Value};

pub struct Unpacker<'a> {
    pub packed: &'a Packed,
    pub input: &'a str,
    pub repeats: Option<&'a mut Repeats>,
}

/// The texts that were made lately, for values that are all kept. Names and categories repeat all
/// the way down a table, and one shared value for each takes less memory and stays in the cache.
pub struct Repeats(Vec<Value>);

/// How the [leaves](Ty::spread) of a type are unpacked, worked out once for all rows.
pub struct LeafPlan<'s>(Vec<Step<'s>>);

/// For the field at `position` of the record around it, or for the row if its `depth` is zero.
struct Step<'s> {
    depth: usize,
    position: usize,
    action: Action<'s>,
}

enum Action<'s> {
    Int,
    Text,
    /// A record, whose fields are the next steps.
    Open,
    Nullable(Ty<'s>),
    Other(Ty<'s>),
}

impl<'s> LeafPlan<'s> {
    pub fn of(row: Ty<'s>) -> Self {
        let mut plan = Self(Vec::new());
        plan.add(row, 0, 0);
        plan
    }

    fn add(&mut self, ty: Ty<'s>, depth: usize, position: usize) {
        let spread = ty.spread(depth);
        let action = match (&spread, ty.kind) {
            (Spread::Record(_), _) => Action::Open,
            (Spread::Nullable(optional), _) => Action::Nullable(ty.part(optional.inner)),
            (Spread::Whole, TyKind::Int | TyKind::UInt) => Action::Int,
            (Spread::Whole, TyKind::Text) => Action::Text,
            (Spread::Whole, _) => Action::Other(ty),
        };
        self.0.push(Step { depth, position, action });
        if let Spread::Record(product) = spread {
            for &position in &product.by_slot {
                self.add(ty.part(product.fields[position].ty), depth + 1, position);
            }
        }
    }
}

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
        unless_mismatch(self.value(ty, word))
    }

    /// As [`Unpacker::unpack`], as leaves. It tells whether it has made them.
    #[inline(always)]
    pub fn unpack_leaves(
        &mut self,
        plan: &LeafPlan<'_>,
        row: Word,
        leaves: &mut Vec<Value>,
    ) -> Result<bool> {
        let outcome = self.leaves(plan, row, leaves).inspect_err(|_| leaves.clear());
        Ok(unless_mismatch(outcome)?.is_some())
    }

    #[inline(always)]
    fn leaves(&mut self, plan: &LeafPlan<'_>, row: Word, leaves: &mut Vec<Value>) -> Result<()> {
        // By depth, where the words of the record that is open there start.
        let (words, mut starts) = (&self.packed.words[..], [0; MAX_SPREAD_DEPTH]);
        for step in &plan.0 {
            let word =
                step.depth.checked_sub(1).map_or(row, |outer| words[starts[outer] + step.position]);
            let (start, variant) = word.halves();
            let leaf = match step.action {
                Action::Int => word.0.cast_signed().into(),
                Action::Text => self.text(word)?,
                Action::Open => {
                    starts[step.depth] = start;
                    continue;
                }
                Action::Nullable(_) if variant == 0 => Value::NULL,
                Action::Nullable(content) => self.value(content, words[start])?,
                Action::Other(ty) => self.value(ty, word)?,
            };
            leaves.push(leaf);
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, ty: Ty<'_>, word: Word) -> Result<Value> {
        match ty.kind {
            TyKind::Int | TyKind::UInt => Ok(word.0.cast_signed().into()),
            TyKind::Float => Ok(f64::from_bits(word.0).into()),
            TyKind::Text => self.text(word),
            _ => self.other(ty, word),
        }
    }

    #[inline(always)]
    fn text(&mut self, word: Word) -> Result<Value> {
        let (start, low) = word.halves();
        let whole = if low & 1 == 0 { self.input } else { &self.packed.texts };
        let range = start..start + (low >> 1);
        match &mut self.repeats {
            Some(repeats) if range.len() > MAX_SHORT_TEXT => repeats.share(&whole[range]),
            _ => Text::cut(whole, range).map(Value::from),
        }
    }

    fn other(&mut self, ty: Ty<'_>, word: Word) -> Result<Value> {
        let (start, low) = word.halves();
        match ty.kind {
            TyKind::Struct(product) | TyKind::Tuple(product) => self.record(ty, product, start),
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

#[inline(always)]
fn unless_mismatch<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|fault| match fault.code() {
        codes::TYPE_MISMATCH => Ok(None),
        _ => Err(fault),
    })
}
