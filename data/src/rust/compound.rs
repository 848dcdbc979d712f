//! Hands the parts of a Rust sequence, map, struct or variant to the converter's builders.

use ribo_runtime::convert::{
    ConvertError, Converted, Direction, Field, ListBuilder, ObjectBuilder, Product, Ty, TyKind,
    ValueReader, variant_with_names,
};
use ribo_runtime::value::{Array, RecordBuilder, Value};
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

/// While a struct's fields are exactly those that are declared, in order, each goes straight to its
/// slot, which takes neither a lookup nor a copy. At the first that is not, a builder takes over.
pub struct Struct<'a> {
    ty: Ty<'a>,
    expected: &'a [Field],
    record: Option<RecordBuilder>,
    object: Option<Box<ObjectBuilder<'a>>>,
}

impl<'a> Struct<'a> {
    #[inline(always)]
    pub fn new(ty: Ty<'a>) -> Converted<Self> {
        if let Some(product) = Self::declared(ty)
            && let Some(record) = ty.heap().record_builder(product.class)?
        {
            return Ok(Self { ty, expected: &product.fields, record: Some(record), object: None });
        }
        Ok(Self { ty, expected: &[], record: None, object: None })
    }

    #[inline(always)]
    fn declared(ty: Ty<'a>) -> Option<&'a Product> {
        if let TyKind::Struct(product) = ty.required().kind { Some(product) } else { None }
    }

    #[inline(never)]
    fn object(&mut self) -> Converted<&mut ObjectBuilder<'a>> {
        if let Some(object) = self.object.take() {
            return Ok(self.object.insert(object));
        }
        let mut object = Box::new(self.ty.object()?);
        object.forget_order();
        self.expected = &[];
        if let (Some(product), Some(record)) = (Self::declared(self.ty), self.record.take()) {
            for field in &product.fields {
                let Some(value) = record.get(field.slot) else { break };
                object.key(&field.name)?;
                object.put(value)?;
            }
        }
        Ok(self.object.insert(object))
    }

    /// For a field of another kind than it had in the last such struct.
    #[inline(never)]
    fn add_converted(&mut self, name: &str, value: Value) -> Converted<()> {
        let object = self.object()?;
        object.key(name)?;
        object.put(value)
    }

    #[inline(never)]
    fn add_by_name<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Converted<()> {
        let object = self.object()?;
        object.key(name)?.map_or(Ok(()), |ty| object.read(ty, |ty| to_value(value, ty)))
    }

    #[inline(never)]
    fn end_object(mut self) -> Converted {
        self.object()?.finish()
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
        match (self.expected, &mut self.record) {
            // Inlined, this compares with a constant of known length, and calls nothing.
            ([field, rest @ ..], Some(record)) if *name == *field.name => {
                let value = to_value(value, self.ty.part(field.ty));
                self.expected = rest;
                let placed = record.put(field.slot, value.map_err(|error| error.in_field(name))?);
                placed.or_else(|value| self.add_converted(name, value))
            }
            _ => self.add_by_name(name, value),
        }
    }

    #[inline(always)]
    fn end(self) -> Converted {
        match self {
            Self { ty, expected: [], record: Some(record), object: None } => {
                Ok(ty.wrap(record.finish().into())?)
            }
            unfinished => unfinished.end_object(),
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
