//! Reads a Rust value out of a [`View`].
//!
//! A small value can stand for a huge or deep one by sharing its parts. So the copy counts against
//! the evaluation's memory, and is no deeper than Rust can safely drop.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

use ribo_diagnostics::wording::quoted;
use ribo_runtime::convert::{ConvertError, Converted, Matcher, Names};
use ribo_runtime::limits::Reservation;
use ribo_runtime::value::Kind;
use ribo_runtime::{Fault, codes};
use ribo_stack::recurse;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer as _, IntoDeserializer, Visitor,
};
use serde::forward_to_deserialize_any;

use super::plain::PLAIN;
use super::variant::Variant;
use crate::view::{Name, Shown, View};

const MAX_DEPTH: u32 = 1_000;
/// About what a Rust value takes, besides its text.
const VALUE_BYTES: usize = 16;
/// About what a map takes however few its entries are, and what each key takes besides its text.
const MAP_BYTES: usize = 512;
const KEY_BYTES: usize = 64;

/// The names that serde declares for a Rust type's fields or variants.
pub type RustNames = &'static [&'static str];

#[inline]
pub fn from_view<T: DeserializeOwned>(view: View<'_>) -> Converted<T> {
    from_view_seed(view, std::marker::PhantomData)
}

#[inline]
pub fn from_view_seed<T>(
    view: View<'_>,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Converted<T> {
    let shared = Shared::default();
    seed.deserialize(Deserializer {
        view,
        context: Context { shared: &shared, depth: 0 },
        whole: None,
    })
}

pub struct Deserializer<'a> {
    view: View<'a>,
    context: Context<'a>,
    /// The struct of which `view` is a field, if the Rust type may want either; see [`Variant`].
    pub whole: Option<&'a View<'a>>,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    shared: &'a Shared,
    depth: u32,
}

#[derive(Default)]
struct Shared {
    copied: RefCell<Reservation>,
    uncharged: Cell<usize>,
    names: RefCell<Vec<(RustNames, Rc<Names>)>>,
}

impl<'a> Context<'a> {
    #[inline]
    pub fn inner(self, view: View<'a>) -> Deserializer<'a> {
        Deserializer { view, context: Self { depth: self.depth + 1, ..self }, whole: None }
    }

    pub fn list(
        self,
        parts: impl IntoIterator<Item = View<'a>>,
    ) -> SeqDeserializer<impl Iterator<Item = Deserializer<'a>>, ConvertError> {
        SeqDeserializer::new(parts.into_iter().map(move |part| self.inner(part)))
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(self, shown: Shown<'a>, visitor: V) -> Converted<V::Value> {
        match shown {
            Shown::Null => visitor.visit_unit(),
            Shown::Bool(value) => visitor.visit_bool(value),
            Shown::Int(number) => visitor.visit_i64(number),
            Shown::UInt(number) => visitor.visit_u64(number),
            Shown::Float(number) => visitor.visit_f64(number),
            Shown::Decimal(digits) => visitor.visit_string(digits),
            Shown::String(value) => match value.as_text() {
                Some(text) => visitor.visit_str(text),
                None => visitor.visit_string(hex::encode(value.as_bytes().unwrap_or_default())),
            },
            Shown::Variant { name, payload, .. } if payload.is_empty() => visitor.visit_str(&name),
            compound => recurse(|| self.visit_compound(compound, visitor)),
        }
    }

    fn visit_compound<'de, V: Visitor<'de>>(
        self,
        shown: Shown<'a>,
        visitor: V,
    ) -> Converted<V::Value> {
        match shown {
            Shown::List(elements) => self.list(elements).deserialize_any(visitor),
            Shown::Pairs(pairs) => {
                SeqDeserializer::new(pairs.map(|pair| self.list(pair))).deserialize_any(visitor)
            }
            Shown::Object(entries) => {
                self.charge_map(entries.len())?;
                self.visit_entries(entries, visitor)
            }
            Shown::Variant { name, payload, .. } => {
                self.charge_map(1)?;
                self.charge(name.len())?;
                MapDeserializer::new([(&*name, self.list(payload))].into_iter())
                    .deserialize_any(visitor)
            }
            _ => unreachable!("the rest have no parts"),
        }
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: impl ExactSizeIterator<Item = (Name<'a>, View<'a>)>,
        visitor: V,
    ) -> Converted<V::Value> {
        let mut access = Entries { entries, value: None, context: self };
        let value = visitor.visit_map(&mut access)?;
        match access.entries.len() {
            0 => Ok(value),
            _ => Err(ConvertError::new("the object has more keys than the Rust type takes")),
        }
    }

    /// Gives each entry to the field that it matches, by the rule for data that comes in. So
    /// `order_id` reaches a field that serde has renamed to `orderId`.
    pub fn visit_fields<'de, V: Visitor<'de>>(
        self,
        mut entries: Vec<(Name<'a>, View<'a>)>,
        fields: RustNames,
        visitor: V,
    ) -> Converted<V::Value> {
        /// Up to so many entries, searching them is quicker than making a table of the names.
        const FEW: usize = 32;
        let keys = || entries.iter().map(|(key, _)| &**key);
        let has_all = || fields.iter().all(|field| keys().any(|key| key == *field));
        if keys().eq(fields.iter().copied()) || entries.len() <= FEW && has_all() {
            return self.visit_entries(entries.into_iter(), visitor);
        }
        let names = self.names(fields);
        let (mut matcher, mut chosen) = (Matcher::new(&names), vec![None; fields.len()]);
        for (index, key) in keys().enumerate() {
            matcher.offer(key)?.inspect(|&position| chosen[position] = Some(index));
        }
        for (position, index) in chosen.into_iter().enumerate() {
            matcher.check(position, "key")?;
            index.inspect(|&index| entries[index].0 = Name::Declared(fields[position]));
        }
        self.visit_entries(entries.into_iter(), visitor).map_err(|error| {
            let is_missing = |field| error.to_string() == format!("missing field `{field}`");
            let missing = fields.iter().position(is_missing).filter(|&it| matcher.is_missing(it));
            match missing.and_then(|position| matcher.nearest_unused(position)) {
                Some((key, _)) => error.with_help(format!("the nearest key is {}", quoted(key))),
                None => error,
            }
        })
    }

    pub fn names(self, declared: RustNames) -> Rc<Names> {
        let mut known = self.shared.names.borrow_mut();
        let at = known.iter().position(|(its, _)| ptr::eq(*its, declared)).unwrap_or_else(|| {
            known.push((declared, Rc::new(Names::new(declared.iter().copied()))));
            known.len() - 1
        });
        known[at].1.clone()
    }

    /// Fails if the memory limit has no room for the list.
    pub fn collect<T>(self, parts: impl ExactSizeIterator<Item = T>) -> Converted<Vec<T>> {
        if parts.len() > 64 {
            Reservation::new(parts.len() * size_of::<T>())?;
        }
        let mut list = Vec::with_capacity(parts.len());
        list.extend(parts);
        Ok(list)
    }

    fn charge_map(self, entries: usize) -> Converted<()> {
        self.charge(MAP_BYTES * entries.min(1) + KEY_BYTES * entries)
    }

    /// The limit is asked for a batch at a time, which a small value never fills.
    #[inline]
    fn charge(self, bytes: usize) -> Converted<()> {
        const BATCH: usize = 1024;
        self.shared.uncharged.update(|uncharged| uncharged + bytes);
        if self.shared.uncharged.get() >= BATCH {
            self.shared.copied.borrow_mut().grow(self.shared.uncharged.take())?;
        }
        Ok(())
    }
}

impl<'a> Deserializer<'a> {
    #[inline]
    fn show(&self) -> Converted<Shown<'a>> {
        if self.context.depth > MAX_DEPTH {
            let message = format!("a value for the host nests at most {MAX_DEPTH} levels deep");
            return Err(Fault::new(codes::DEPTH_EXCEEDED, message).into());
        }
        let shown = self.view.show()?;
        let text = if let Shown::String(text) = &shown { text.as_bytes() } else { None };
        self.context.charge(VALUE_BYTES + text.map_or(0, <[u8]>::len))?;
        Ok(shown)
    }

    /// For a Rust type that has keys.
    fn show_keyed(&self) -> Converted<Shown<'a>> {
        match (self.show()?, self.whole) {
            (shown @ (Shown::Object(_) | Shown::Pairs(_)), _) | (shown, None) => Ok(shown),
            (_, Some(whole)) => Ok(whole.show()?),
        }
    }
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = ConvertError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Converted<V::Value> {
        let bytes = size_of::<V::Value>().max(VALUE_BYTES);
        let Some(scalar) = self.view.scalar() else {
            self.context.charge(bytes - VALUE_BYTES)?;
            return self.context.visit(self.show()?, visitor);
        };
        self.context.charge(bytes)?;
        // These own nothing, and dropping one through the general glue takes longer than all else here.
        match *ManuallyDrop::new(scalar) {
            Shown::Bool(value) => visitor.visit_bool(value),
            Shown::Int(number) => visitor.visit_i64(number),
            Shown::UInt(number) => visitor.visit_u64(number),
            Shown::Float(number) => visitor.visit_f64(number),
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Converted<V::Value> {
        match self.view.inside_some()? {
            Some(inner) => visitor.visit_some(self.context.inner(inner)),
            None if matches!(self.show()?, Shown::Null) => visitor.visit_none(),
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Converted<V::Value> {
        if name != PLAIN {
            return visitor.visit_newtype_struct(self);
        }
        match self.view.inside_some()? {
            Some(inner) => recurse(|| visitor.visit_some(self.context.inner(inner))),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: RustNames,
        visitor: V,
    ) -> Converted<V::Value> {
        let context = self.context;
        if context.depth <= MAX_DEPTH
            && let Some(entries) = self.view.fields_named(fields)
        {
            context.charge(VALUE_BYTES)?;
            return recurse(|| context.visit_entries(entries, visitor));
        }
        match self.show_keyed()? {
            Shown::Object(entries) => {
                recurse(|| context.visit_fields(context.collect(entries)?, fields, visitor))
            }
            other => context.visit(other, visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Converted<V::Value> {
        let context = self.context;
        let pairs = match self.show_keyed()? {
            Shown::Pairs(pairs) => context.collect(pairs)?,
            Shown::List(pairs) => {
                context.collect(pairs.map(halves))?.into_iter().collect::<Converted<_>>()?
            }
            other => return context.visit(other, visitor),
        };
        context.charge_map(pairs.len())?;
        let entries = pairs.into_iter().map(|[key, it]| (context.inner(key), context.inner(it)));
        recurse(|| MapDeserializer::new(entries).deserialize_any(visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: RustNames,
        visitor: V,
    ) -> Converted<V::Value> {
        match Variant::of(self.show()?, variants, self.context)? {
            Ok(variant) => recurse(|| visitor.visit_enum(variant)),
            Err(other) => self.context.visit(other, visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Converted<V::Value> {
        if self.view.value().kind() == Kind::Float {
            self.context.charge(VALUE_BYTES)?;
            return visitor.visit_f64(f64::from_bits(self.view.value().bits()));
        }
        match self.show()? {
            Shown::Decimal(digits) => {
                visitor.visit_f64(digits.parse().map_err(<ConvertError as de::Error>::custom)?)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Converted<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct identifier
    }
}

impl IntoDeserializer<'_, ConvertError> for Deserializer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Hands an object's entries to a visitor, one at a time.
struct Entries<'a, I> {
    entries: I,
    value: Option<View<'a>>,
    context: Context<'a>,
}

impl<'de, 'a, I> de::MapAccess<'de> for Entries<'a, I>
where
    I: Iterator<Item = (Name<'a>, View<'a>)>,
{
    type Error = ConvertError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Converted<Option<S::Value>> {
        let Some((name, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        self.context.charge(name.len())?;
        seed.deserialize((*name).into_deserializer()).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Converted<S::Value> {
        let value = self.value.take().ok_or_else(|| ConvertError::new("a value has no key"))?;
        seed.deserialize(self.context.inner(value))
    }
}

fn halves(pair: View<'_>) -> Converted<[View<'_>; 2]> {
    let parts =
        if let Shown::List(parts) = pair.show()? { parts.take(3).collect() } else { vec![] };
    parts.try_into().map_err(|_| ConvertError::new("expected a pair of a key and a value"))
}
