//! Reads a Rust value out of a [`View`], through serde.
//!
//! A small value can stand for a huge or deep one by sharing its parts. So the copy counts against
//! the evaluation's memory, and is no deeper than Rust can safely drop.

use std::cell::Cell;

use ribo_engine::runtime::value::heap;
use ribo_engine::{Fault, codes};
use ribo_stack::recurse;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use super::view::Shown;
use super::{Problem, View};

const MAX_DEPTH: u32 = 1_000;
/// About what a Rust value takes, besides its text.
const VALUE_BYTES: usize = 16;

type Unpacked<T> = Result<T, Problem>;

#[inline]
pub fn unpack<T: DeserializeOwned>(view: View<'_>) -> Unpacked<T> {
    let charged = Cell::new(0);
    let value = T::deserialize(Unpacker { view, place: Place { charged: &charged, depth: 0 } });
    heap::refund(charged.get());
    value
}

struct Unpacker<'a> {
    view: View<'a>,
    place: Place<'a>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    charged: &'a Cell<usize>,
    depth: u32,
}

impl<'a> Place<'a> {
    fn inner(self, view: View<'a>) -> Unpacker<'a> {
        Unpacker { view, place: Self { depth: self.depth + 1, ..self } }
    }

    fn list(
        self,
        parts: impl IntoIterator<Item = View<'a>>,
    ) -> SeqDeserializer<impl Iterator<Item = Unpacker<'a>>, Problem> {
        SeqDeserializer::new(parts.into_iter().map(move |part| self.inner(part)))
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(self, shown: Shown<'a>, visitor: V) -> Unpacked<V::Value> {
        match shown {
            Shown::Null => visitor.visit_unit(),
            Shown::Bool(value) => visitor.visit_bool(value),
            Shown::Int(number) => visitor.visit_i64(number),
            Shown::UInt(number) => visitor.visit_u64(number),
            Shown::Float(number) => visitor.visit_f64(number),
            Shown::String(value) => match value.as_text() {
                Some(text) => visitor.visit_str(text),
                None => visitor.visit_string(hex::encode(value.as_bytes().unwrap_or_default())),
            },
            Shown::Variant(name, payload) if payload.is_empty() => visitor.visit_str(&name),
            compound => recurse(|| self.visit_compound(compound, visitor)),
        }
    }

    fn visit_compound<'de, V: Visitor<'de>>(
        self,
        shown: Shown<'a>,
        visitor: V,
    ) -> Unpacked<V::Value> {
        match shown {
            Shown::List(elements) => self.list(elements).deserialize_any(visitor),
            Shown::Pairs(pairs) => {
                let pairs = pairs.into_iter().map(|pair| self.list(pair));
                SeqDeserializer::new(pairs).deserialize_any(visitor)
            }
            Shown::Object(entries) => {
                self.charge(entries.iter().map(|(name, _)| name.as_ref().len()).sum())?;
                let entries =
                    entries.iter().map(|(name, it)| (name.as_ref(), self.inner(it.clone())));
                MapDeserializer::new(entries).deserialize_any(visitor)
            }
            Shown::Variant(name, payload) => {
                self.charge(name.len())?;
                MapDeserializer::new([(&*name, self.list(payload))].into_iter())
                    .deserialize_any(visitor)
            }
            _ => unreachable!("the rest have no parts"),
        }
    }

    #[inline]
    fn charge(self, bytes: usize) -> Unpacked<()> {
        heap::charge(bytes)?;
        self.charged.update(|charged| charged + bytes);
        Ok(())
    }
}

impl<'a> Unpacker<'a> {
    #[inline]
    fn show(&self) -> Unpacked<Shown<'a>> {
        if self.place.depth > MAX_DEPTH {
            let message = format!("a value for the host nests at most {MAX_DEPTH} levels deep");
            return Err(Fault::new(codes::DEPTH_EXCEEDED, message).into());
        }
        let shown = self.view.show()?;
        let text = if let Shown::String(text) = &shown { text.as_bytes() } else { None };
        self.place.charge(VALUE_BYTES + text.map_or(0, <[u8]>::len))?;
        Ok(shown)
    }
}

impl<'de> Deserializer<'de> for Unpacker<'_> {
    type Error = Problem;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Unpacked<V::Value> {
        match self.view.scalar() {
            Some(alone) if self.place.depth == 0 => self.place.visit(alone, visitor),
            _ => self.place.visit(self.show()?, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Unpacked<V::Value> {
        match self.view.inside_some() {
            Some(inner) => visitor.visit_some(self.place.inner(inner)),
            None if matches!(self.show()?, Shown::Null) => visitor.visit_none(),
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Unpacked<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Unpacked<V::Value> {
        let place = self.place;
        let pairs = match self.show()? {
            Shown::Pairs(pairs) => pairs,
            Shown::List(pairs) => pairs.map(halves).collect::<Unpacked<_>>()?,
            other => return place.visit(other, visitor),
        };
        let entries = pairs.into_iter().map(|[key, value]| (place.inner(key), place.inner(value)));
        recurse(|| MapDeserializer::new(entries).deserialize_any(visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Unpacked<V::Value> {
        let place = self.place;
        let visit = |name: &str, parts, visitor: V| {
            recurse(|| visitor.visit_enum(Payload { name, parts, place }))
        };
        match self.show()? {
            Shown::Variant(name, parts) => visit(&name, parts, visitor),
            Shown::String(ref name) if let Some(name) = name.as_text() => {
                visit(name, Vec::new(), visitor)
            }
            Shown::Object(ref entries)
                if let [(name, payload)] = &entries[..]
                    && let Shown::List(parts) = payload.show()? =>
            {
                visit(name.as_ref(), parts.collect(), visitor)
            }
            other => place.visit(other, visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Unpacked<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct struct identifier
    }
}

impl IntoDeserializer<'_, Problem> for Unpacker<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn halves(pair: View<'_>) -> Unpacked<[View<'_>; 2]> {
    let parts =
        if let Shown::List(parts) = pair.show()? { parts.take(3).collect() } else { vec![] };
    parts.try_into().map_err(|_| Problem::new("expected a pair of a key and a value"))
}

/// A variant. Its parts go by position, also to a Rust variant whose fields have names.
struct Payload<'n, 'a> {
    name: &'n str,
    parts: Vec<View<'a>>,
    place: Place<'a>,
}

impl<'de> de::EnumAccess<'de> for Payload<'_, '_> {
    type Error = Problem;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Unpacked<(S::Value, Self)> {
        seed.deserialize(self.name.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> VariantAccess<'de> for Payload<'_, '_> {
    type Error = Problem;

    fn unit_variant(self) -> Unpacked<()> {
        self.place.list(self.parts).end()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Unpacked<S::Value> {
        match <[_; 1]>::try_from(self.parts) {
            Ok([only]) => seed.deserialize(self.place.inner(only)),
            Err(parts) => Err(de::Error::invalid_length(parts.len(), &"one value")),
        }
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Unpacked<V::Value> {
        self.place.list(self.parts).deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &[&str], visitor: V) -> Unpacked<V::Value> {
        self.tuple_variant(names.len(), visitor)
    }
}

impl de::Error for Problem {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(ribo_diagnostics::wording::cut(&message.to_string(), 300))
    }
}
