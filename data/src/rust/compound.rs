//! Hands the parts of a Rust sequence, map, struct or variant to the converter's builders.

use ribo_runtime::convert::{
    ConvertError, Converted, Direction, Field, ListBuilder, ObjectBuilder, Product, Ty, TyKind,
    ValueReader, variant_with_names,
};
use ribo_runtime::value::{Array, Value};
use serde::ser::{self, Serialize};

use super::to_value;
use crate::json;

pub struct List<'a>(pub ListBuilder<'a>);

macro_rules! lists {
    ($($kind:ident::$method:ident),*) => {$(
        impl ser::$kind for List<'_> {
            type Ok = Value;
            type Error = ConvertError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Converted<()> {
                self.0.read(|ty| to_value(element, ty))
            }

            fn end(self) -> Converted {
                self.0.finish()
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
}

pub struct Map<'a> {
    object: ObjectBuilder<'a>,
    /// The type of the value that comes next, unless that is to be skipped.
    next: Option<Ty<'a>>,
    any: Ty<'static>,
}

impl<'a> Map<'a> {
    pub fn new(ty: Ty<'a>) -> Converted<Self> {
        Ok(Self { object: ty.object()?, next: None, any: Ty::any(ty.heap()) })
    }
}

impl ser::SerializeMap for Map<'_> {
    type Ok = Value;
    type Error = ConvertError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Converted<()> {
        let refusal = match self.object.key_type().map(|ty| to_value(key, ty)) {
            Some(Ok(key)) => return self.object.key_value(key).map(|ty| self.next = Some(ty)),
            Some(Err(error)) if !error.is_mismatch() => return Err(error),
            other => other.and_then(Result::err),
        };
        // It is a name, or comes from JSON, which has no way to write a key but as a text.
        self.next = match (to_value(key, self.any)?.as_text(), refusal) {
            (Some(text), _) => self.object.key_with(text, json::embedded)?,
            (None, Some(error)) => return Err(error),
            (None, None) => Some(self.object.key_value(Value::NULL)?),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Converted<()> {
        self.next.take().map_or(Ok(()), |ty| self.object.read(ty, |ty| to_value(value, ty)))
    }

    fn end(mut self) -> Converted {
        self.object.finish()
    }
}

/// The most fields that a [`Struct`] puts straight into place.
const MAX_PLACED: usize = 16;

/// While a struct's fields are exactly those that are declared, in order, each goes straight to its
/// slot, which takes neither a lookup nor an allocation. At the first that is not, a builder takes over.
pub struct Struct<'a> {
    ty: Ty<'a>,
    expected: &'a [Field],
    slots: [Value; MAX_PLACED],
    object: Option<Box<ObjectBuilder<'a>>>,
}

impl<'a> Struct<'a> {
    #[inline(always)]
    pub fn new(ty: Ty<'a>) -> Self {
        let expected = Self::placed(ty).map_or(&[][..], |product| &product.fields);
        Self { ty, expected, slots: [const { Value::NULL }; MAX_PLACED], object: None }
    }

    #[inline(always)]
    fn placed(ty: Ty<'a>) -> Option<&'a Product> {
        match ty.required().kind {
            TyKind::Struct(product) if product.fields.len() <= MAX_PLACED => Some(product),
            _ => None,
        }
    }

    #[inline(never)]
    fn object(&mut self) -> Converted<&mut ObjectBuilder<'a>> {
        if let Some(object) = self.object.take() {
            return Ok(self.object.insert(object));
        }
        let mut object = Box::new(self.ty.object()?);
        object.forget_order();
        let fields = Self::placed(self.ty).map_or(&[][..], |product| &product.fields);
        for field in &fields[..fields.len() - std::mem::take(&mut self.expected).len()] {
            object.key(&field.name)?;
            object.put(self.slots[field.slot].take())?;
        }
        Ok(self.object.insert(object))
    }

    #[inline(never)]
    fn add_by_name<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Converted<()> {
        let object = self.object()?;
        object.key(name)?.map_or(Ok(()), |ty| object.read(ty, |ty| to_value(value, ty)))
    }
}

impl ser::SerializeStruct for Struct<'_> {
    type Ok = Value;
    type Error = ConvertError;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Converted<()> {
        match self.expected {
            // Inlined, this compares with a constant of known length, and calls nothing.
            [field, rest @ ..] if *name == *field.name => {
                let value = to_value(value, self.ty.part(field.ty));
                self.slots[field.slot] = value.map_err(|error| error.in_field(name))?;
                self.expected = rest;
                Ok(())
            }
            _ => self.add_by_name(name, value),
        }
    }

    #[inline(always)]
    fn end(mut self) -> Converted {
        match (Self::placed(self.ty), self.expected, &self.object) {
            (Some(product), [], None) => {
                Ok(self.ty.wrap(product.build(&mut self.slots[..product.fields.len()])?)?)
            }
            _ => self.object()?.finish(),
        }
    }
}

/// A variant with named fields.
pub enum StructVariant<'a> {
    /// The type has no names for them.
    Positional(ListBuilder<'a>),
    /// They are gathered as untyped data, which keeps their names for the converter.
    Named { ty: Ty<'a>, variant: &'static str, names: Array, values: Array },
}

impl<'a> StructVariant<'a> {
    pub fn new(ty: Ty<'a>, variant: &'static str) -> Converted<Self> {
        let has_names = matches!(ty.kind, TyKind::Untyped)
            || ty.find_variant(variant).is_some_and(|(_, payload)| payload.takes_named_fields());
        Ok(match has_names {
            true => Self::Named {
                ty,
                variant,
                names: ty.heap().array([])?,
                values: ty.heap().array([])?,
            },
            false => Self::Positional(ty.variant(variant)?),
        })
    }
}

impl ser::SerializeStructVariant for StructVariant<'_> {
    type Ok = Value;
    type Error = ConvertError;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Converted<()> {
        match self {
            Self::Positional(payload) => payload.read(|ty| to_value(value, ty)),
            Self::Named { ty, variant, names, values } => {
                let value = to_value(value, Ty::untyped(ty.heap()));
                values.push(value.map_err(|error| error.in_field(name).in_field(variant))?)?;
                Ok(names.push(ty.heap().text(name)?)?)
            }
        }
    }

    fn end(self) -> Converted {
        match self {
            Self::Positional(payload) => payload.finish(),
            Self::Named { ty, variant, names, values } => {
                let untyped = variant_with_names(variant, values, names)?;
                match ty.kind {
                    TyKind::Untyped => Ok(untyped),
                    _ => ValueReader::new(Direction::In, None).read(&untyped, ty),
                }
            }
        }
    }
}
