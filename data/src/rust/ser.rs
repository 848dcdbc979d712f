//! Drives the converter from a Rust value. Every call from the host comes through here.

use ribo_runtime::convert::{ConvertError, Converted, Direction, Ty, TyKind, ValueReader};
use ribo_runtime::value::Value;
use ribo_stack::recurse;
use serde::ser::{self, Serialize};

use super::compound::{List, Map, Struct, StructVariant};

#[inline(always)]
pub fn to_value<T: Serialize + ?Sized>(value: &T, ty: Ty<'_>) -> Converted {
    let is_scalar = |ty: Ty<'_>| {
        matches!(ty.kind, TyKind::Bool | TyKind::Int | TyKind::UInt | TyKind::Float | TyKind::Text)
    };
    if is_scalar(ty) || is_scalar(ty.required()) {
        value.serialize(Serializer(ty))
    } else {
        to_compound(value, ty)
    }
}

#[inline(never)]
fn to_compound<T: Serialize + ?Sized>(value: &T, ty: Ty<'_>) -> Converted {
    if ty.tag_key().is_some() {
        // The tag may be the last key, so the others must wait for it.
        let untyped = to_compound(value, Ty::untyped(ty.heap()))?;
        return ValueReader::new(Direction::In, None).read(&untyped, ty);
    }
    recurse(|| value.serialize(Serializer(ty)))
}

struct Serializer<'a>(Ty<'a>);

macro_rules! integers {
    ($($method:ident($integer:ty)),*) => {$(
        #[inline(always)]
        fn $method(self, number: $integer) -> Converted {
            self.0.integer(number.into())
        }
    )*};
}

impl<'a> ser::Serializer for Serializer<'a> {
    type Ok = Value;
    type Error = ConvertError;
    type SerializeSeq = List<'a>;
    type SerializeTuple = List<'a>;
    type SerializeTupleStruct = List<'a>;
    type SerializeTupleVariant = List<'a>;
    type SerializeStructVariant = StructVariant<'a>;
    type SerializeMap = Map<'a>;
    type SerializeStruct = Struct<'a>;

    integers!(serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    integers!(serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64));
    integers!(serialize_i128(i128));

    fn serialize_u128(self, number: u128) -> Converted {
        let too_large = |_| ConvertError::out_of_range(self.0, &number.to_string());
        self.0.integer(i128::try_from(number).map_err(too_large)?)
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Converted {
        self.0.bool(value)
    }

    fn serialize_f32(self, number: f32) -> Converted {
        self.0.float(number.into())
    }

    #[inline(always)]
    fn serialize_f64(self, number: f64) -> Converted {
        self.0.float(number)
    }

    fn serialize_char(self, character: char) -> Converted {
        self.0.text(character.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Converted {
        self.0.text(text)
    }

    /// As numbers: a byte string could pass for the hash of something in the store.
    fn serialize_bytes(self, bytes: &[u8]) -> Converted {
        self.collect_seq(bytes)
    }

    #[inline]
    fn serialize_none(self) -> Converted {
        self.0.null()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Converted {
        self.0.some(|ty| value.serialize(Serializer(ty)))
    }

    #[inline]
    fn serialize_unit(self) -> Converted {
        self.0.null()
    }

    fn serialize_unit_struct(self, _: &str) -> Converted {
        self.0.null()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Converted {
        self.0.text(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Converted {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Converted {
        let mut payload = self.0.variant(variant)?;
        payload.read(|ty| to_value(value, ty))?;
        payload.finish()
    }

    fn serialize_seq(self, _: Option<usize>) -> Converted<List<'a>> {
        self.0.list().map(List)
    }

    fn serialize_tuple(self, _: usize) -> Converted<List<'a>> {
        self.0.list().map(List)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Converted<List<'a>> {
        self.0.list().map(List)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Converted<List<'a>> {
        self.0.variant(variant).map(List)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Converted<StructVariant<'a>> {
        StructVariant::new(self.0, variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Converted<Map<'a>> {
        Map::new(self.0)
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Converted<Struct<'a>> {
        Struct::new(self.0)
    }
}
