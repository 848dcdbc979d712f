//! Builds a value of a type straight from a Rust value, through serde.
//!
//! It takes what a [`Seed`](super::Seed) takes, and Rust's own enums and maps. For a type that is
//! not known it builds what JSON would hold. Every call from the host comes through here, so a
//! struct whose fields are in the declared order costs no lookup.

mod object;
mod sequence;

use ribo_diagnostics::wording::{cut, quoted};
use ribo_engine::runtime::value::Value;
use ribo_stack::recurse;
use serde::ser::{self, Serialize, Serializer};

use self::object::{Object, Struct};
use self::sequence::Sequence;
use super::problem::Problem;
use super::scalar;
use super::schema::{Form, Optional, Product, Ty};

type Packed<T = Value> = Result<T, Problem>;

#[inline(always)]
pub fn pack<T: Serialize + ?Sized>(value: &T, ty: Ty<'_>) -> Packed {
    match ty.form {
        Form::Bool | Form::Int | Form::UInt | Form::Float | Form::Text => {
            value.serialize(Packer { ty, optional: None, parts: None })
        }
        _ => pack_compound(value, ty),
    }
}

#[inline(never)]
fn pack_compound<T: Serialize + ?Sized>(value: &T, ty: Ty<'_>) -> Packed {
    let optional = if let Form::Option(optional) = ty.form { Some(&**optional) } else { None };
    recurse(|| value.serialize(Packer { ty: ty.required(), optional, parts: None }))
}

#[derive(Clone, Copy)]
struct Packer<'a> {
    ty: Ty<'a>,
    /// Set if an `Option` of `ty` is wanted.
    optional: Option<&'a Optional>,
    /// Set if what is wanted is an array within the plain form of `ty`.
    parts: Option<&'a Product>,
}

impl<'a> Packer<'a> {
    #[inline(always)]
    fn done(self, value: impl Into<Value>) -> Packed {
        match self.optional {
            Some(optional) => Ok(optional.some(value.into())?),
            None => Ok(value.into()),
        }
    }

    #[cold]
    fn mismatch<T>(self, found: &str) -> Packed<T> {
        Err(Problem::mismatch(self.ty, found))
    }

    /// A number that is not simply of the type that is wanted.
    #[inline(never)]
    fn integer(self, number: i128) -> Packed {
        self.done(scalar::integer(self.ty, number)?)
    }

    #[inline(never)]
    fn float(self, number: f64) -> Packed {
        self.done(scalar::float(self.ty, number)?)
    }

    /// A text where no text is wanted.
    #[inline(never)]
    fn word(self, text: &str) -> Packed {
        match (self.ty.form, self.parts) {
            (Form::Enum(variants), None) => {
                self.done(scalar::bare_variant(self.ty, variants, text)?)
            }
            _ => self.mismatch(&format!("the text {:?}", cut(text, 60))),
        }
    }

    fn variant(self, name: &str) -> Packed<&'a Product> {
        let Form::Enum(variants) = self.ty.form else { return self.mismatch("a variant") };
        match variants.names.find(name) {
            Some(position) => Ok(&variants.all[position]),
            None => self.mismatch(&format!("the variant {}", quoted(name))),
        }
    }
}

macro_rules! integers {
    ($($method:ident($integer:ty)),*) => {$(
        #[inline(always)]
        fn $method(self, number: $integer) -> Packed {
            match (self.ty.form, i64::try_from(i128::from(number))) {
                (Form::Int, Ok(number)) => self.done(number),
                _ => self.integer(number.into()),
            }
        }
    )*};
}

impl<'a> Serializer for Packer<'a> {
    type Ok = Value;
    type Error = Problem;
    type SerializeSeq = Sequence<'a>;
    type SerializeTuple = Sequence<'a>;
    type SerializeTupleStruct = Sequence<'a>;
    type SerializeTupleVariant = Sequence<'a>;
    type SerializeStructVariant = Sequence<'a>;
    type SerializeMap = Object<'a>;
    type SerializeStruct = Struct<'a>;

    integers!(serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    integers!(serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64));
    integers!(serialize_i128(i128));

    fn serialize_u128(self, number: u128) -> Packed {
        let narrow = i128::try_from(number);
        self.serialize_i128(
            narrow.map_err(|_| Problem::out_of_range(self.ty, &number.to_string()))?,
        )
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Packed {
        match self.ty.form {
            Form::Bool | Form::Any => self.done(value),
            _ => self.mismatch(if value { "`true`" } else { "`false`" }),
        }
    }

    fn serialize_f32(self, number: f32) -> Packed {
        self.serialize_f64(number.into())
    }

    #[inline(always)]
    fn serialize_f64(self, number: f64) -> Packed {
        match self.ty.form {
            Form::Float => self.done(number),
            _ => self.float(number),
        }
    }

    fn serialize_char(self, character: char) -> Packed {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Packed {
        match self.ty.form {
            Form::Text | Form::Any => self.done(Value::text(text)?),
            _ => self.word(text),
        }
    }

    /// As numbers: a byte string could pass for the hash of something in the store.
    fn serialize_bytes(self, bytes: &[u8]) -> Packed {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Packed {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Packed {
        self.done(pack(value, self.ty)?)
    }

    #[inline]
    fn serialize_unit(self) -> Packed {
        match (self.optional, self.ty.form) {
            (Some(optional), _) => Ok(optional.none()?),
            (_, Form::Unit | Form::Any) => Ok(Value::NULL),
            _ => self.mismatch("null"),
        }
    }

    fn serialize_unit_struct(self, _: &str) -> Packed {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Packed {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Packed {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Packed {
        let mut payload = self.sequence(Some(variant))?;
        payload.push(value)?;
        payload.finish()
    }

    fn serialize_seq(self, _: Option<usize>) -> Packed<Sequence<'a>> {
        self.sequence(None)
    }

    fn serialize_tuple(self, _: usize) -> Packed<Sequence<'a>> {
        self.sequence(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Packed<Sequence<'a>> {
        self.sequence(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Packed<Sequence<'a>> {
        self.sequence(Some(variant))
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Packed<Sequence<'a>> {
        self.sequence(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Packed<Object<'a>> {
        self.object()
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Packed<Struct<'a>> {
        self.structure()
    }
}

impl ser::Error for Problem {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}
