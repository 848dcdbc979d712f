//! Reads a variant of a Rust enum out of a [`View`].
//!
//! The fields of a Rust variant that names them go by name wherever the data has names too: where
//! its one value is a struct, or where it was put into the tree from Rust. A payload without names
//! goes by position.

use ribo_runtime::convert::{ConvertError, Converted};
use ribo_runtime::value::Array;
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::de::{Context, RustNames};
use crate::view::{Name, Shown, View};

pub struct Variant<'a> {
    name: Name<'a>,
    payload: Payload<'a>,
    context: Context<'a>,
}

enum Payload<'a> {
    /// With the names of the fields, if they are known.
    Parts(Vec<View<'a>>, Option<Array>),
    /// What follows the name in untyped data: an array of the parts, or as serde writes it, the only
    /// part.
    Untyped(View<'a>),
}

impl<'a> Variant<'a> {
    /// Gives `shown` back if it is no variant.
    pub fn of(
        shown: Shown<'a>,
        variants: RustNames,
        context: Context<'a>,
    ) -> Converted<Result<Self, Shown<'a>>> {
        let (mut name, payload) = match shown {
            Shown::Variant { name, payload, field_names } => {
                (name, Payload::Parts(payload, field_names))
            }
            Shown::String(ref name) if let Some(name) = name.as_text() => {
                (Name::Key(name.clone()), Payload::Parts(Vec::new(), None))
            }
            Shown::Object(mut entries) if entries.len() == 1 => match entries.next() {
                Some((name, payload)) => (name, Payload::Untyped(payload)),
                None => return Ok(Err(Shown::Object(entries))),
            },
            other => return Ok(Err(other)),
        };
        if !variants.contains(&&*name)
            && let Some(position) = context.names(variants).find_variant(&name)
        {
            name = Name::Declared(variants[position]);
        }
        Ok(Ok(Self { name, payload, context }))
    }

    /// The parts and their names, for a Rust variant that has `count` fields.
    fn into_parts(self, count: usize) -> Converted<(Vec<View<'a>>, Option<Array>)> {
        match self.payload {
            Payload::Parts(parts, names) => Ok((parts, names)),
            Payload::Untyped(payload) => match payload.show()? {
                Shown::List(parts) if parts.len() == 1 || count != 1 => {
                    Ok((self.context.collect(parts)?, None))
                }
                Shown::Null if count == 0 => Ok((Vec::new(), None)),
                _ => Ok((vec![payload], None)),
            },
        }
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = ConvertError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Converted<(S::Value, Self)> {
        seed.deserialize((*self.name).into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = ConvertError;

    fn unit_variant(self) -> Converted<()> {
        self.context.list(self.into_parts(0)?.0).end()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Converted<S::Value> {
        let context = self.context;
        match self.into_parts(1)? {
            (parts, Some(names)) if parts.len() > 1 => {
                let entries = named(&names, parts);
                let entries = entries.iter().map(|(name, it)| (&**name, context.inner(it.clone())));
                seed.deserialize(MapDeserializer::new(entries))
            }
            (parts, _) => match <[_; 1]>::try_from(parts) {
                Ok([only]) => seed.deserialize(context.inner(only)),
                Err(parts) => Err(de::Error::invalid_length(parts.len(), &"one value")),
            },
        }
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Converted<V::Value> {
        self.context.list(self.into_parts(count)?.0).deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: RustNames, visitor: V) -> Converted<V::Value> {
        let context = self.context;
        let (parts, names) = self.into_parts(fields.len())?;
        if let Some(names) = names {
            return context.visit_fields(named(&names, parts), fields, visitor);
        }
        if let [whole] = &parts[..]
            && let Shown::Object(entries) = whole.show()?
        {
            let entries = context.collect(entries)?;
            if fields.len() != 1 {
                return context.visit_fields(entries, fields, visitor);
            }
            // The one field is either a field of the struct, or the struct. Its Rust type tells.
            let (names, keys) = (context.names(fields), || entries.iter());
            let exact = keys().find(|(key, _)| **key == *fields[0]);
            if let Some((_, part)) = exact.or_else(|| keys().find(|it| names.find(&it.0).is_some()))
            {
                let mut field = context.inner(part.clone());
                field.whole = Some(whole);
                return MapDeserializer::new([(fields[0], field)].into_iter())
                    .deserialize_any(visitor);
            }
        }
        context.list(parts).deserialize_any(visitor)
    }
}

fn named<'a>(names: &Array, parts: Vec<View<'a>>) -> Vec<(Name<'a>, View<'a>)> {
    names.iter().filter_map(|name| name.as_text().cloned()).map(Name::Key).zip(parts).collect()
}
