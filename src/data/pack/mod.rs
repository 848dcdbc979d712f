//! Builds a value of a type straight from a Rust value, through serde.
//!
//! It takes what a [`Seed`](super::Seed) takes, and Rust's own enums and maps. For a type that is
//! not known it builds what JSON would hold. Every call from the host comes through here, so a
//! struct whose fields are in the declared order costs no lookup.

use ribo_engine::runtime::library::Dict;
use ribo_engine::runtime::value::{Array, Value};
use ribo_frontend::wording::{count, cut, quoted};
use serde::ser::{self, Serialize, Serializer};
use smallvec::{SmallVec, smallvec};

use super::problem::{Problem, Step};
use super::schema::{ANY, Field, Form, Id, Optional, Product, Ty};
use super::seed::{complete, insert, untyped_map};
use super::{descend, scalar};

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
    descend(|| value.serialize(Packer { ty: ty.required(), optional, parts: None }))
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

    fn sequence(self, variant: Option<&'static str>) -> Packed<Sequence<'a>> {
        let fixed = |product: &'a Product| {
            Gathered::Fixed(product, smallvec![Value::NULL; product.fields.len()])
        };
        let gathered = match (self.parts, variant, self.ty.form) {
            (Some(product), ..) | (_, None, Form::Tuple(product)) => fixed(product),
            (.., Form::Any) => Gathered::Array(Array::empty()?, ANY),
            (_, Some(name), _) => fixed(self.variant(name)?),
            (.., &Form::Array(element)) => Gathered::Array(Array::empty()?, element),
            (.., &Form::Dict(key, value)) => Gathered::Pairs(Some(Dict::new()?), key, value),
            _ => return self.mismatch("an array"),
        };
        Ok(Sequence { packer: self, variant, gathered, len: 0 })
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
        let members = match (self.ty.form, self.parts) {
            (Form::Struct(product), _) => {
                let len = product.fields.len();
                Members::Fields(product, vec![Value::NULL; len], vec![false; len])
            }
            (Form::Dict(..) | Form::Enum(_) | Form::Any, None) => Members::Entries(Vec::new()),
            _ => return self.mismatch("an object"),
        };
        Ok(Object { packer: self, key: Value::NULL, members })
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Packed<Struct<'a>> {
        let expected = match self.ty.form {
            Form::Struct(product) if product.fields.len() <= MAX_PLACED => &product.fields[..],
            _ => &[],
        };
        let slots = [const { Value::NULL }; MAX_PLACED];
        Ok(Struct { packer: self, expected, slots, object: None })
    }
}

/// An array, a tuple, a variant's payload or a dict's pairs, under way.
struct Sequence<'a> {
    packer: Packer<'a>,
    variant: Option<&'static str>,
    gathered: Gathered<'a>,
    len: usize,
}

enum Gathered<'a> {
    Array(Array, Id),
    Fixed(&'a Product, SmallVec<[Value; 4]>),
    /// The dict is absent only while it is being added to.
    Pairs(Option<Dict>, Id, Id),
}

impl Sequence<'_> {
    fn push<T: Serialize + ?Sized>(&mut self, part: &T) -> Packed<()> {
        let (ty, index) = (self.packer.ty, self.len);
        self.len += 1;
        let mut push = || match &mut self.gathered {
            Gathered::Array(array, element) => Ok(array.push(pack(part, ty.part(*element))?)?),
            Gathered::Fixed(product, slots) => product.fields.get(index).map_or(Ok(()), |field| {
                pack(part, ty.part(field.ty)).map(|value| slots[field.slot] = value)
            }),
            Gathered::Pairs(dict, key, value) => {
                // Rare enough to go by way of a tree, which lets each half have its own type.
                let pair = ciborium::Value::serialized(part);
                let Some([first, second]) =
                    pair.as_ref().ok().and_then(|it| Some(&it.as_array()?[..]))
                else {
                    return Err(Problem::new("expected a pair of a key and a value"));
                };
                let (key, value) = (pack(first, ty.part(*key))?, pack(second, ty.part(*value))?);
                *dict = dict.take().map(|dict| insert(dict, key, value)).transpose()?;
                Ok(())
            }
        };
        push().map_err(|problem: Problem| problem.inside(Step::Index(index)))
    }

    fn finish(self) -> Packed {
        self.packer.done(match (self.gathered, self.variant) {
            (Gathered::Array(array, _), None) => array.into(),
            (Gathered::Array(payload, _), Some(name)) => untyped_map(vec![(name, payload.into())])?,
            (Gathered::Fixed(product, mut slots), _) if slots.len() == self.len => {
                product.build(&mut slots)?
            }
            (Gathered::Fixed(_, slots), _) => {
                let expected = count(slots.len(), "value");
                return Err(Problem::new(format!("expected {expected}, found {}", self.len)));
            }
            (Gathered::Pairs(dict, ..), _) => dict.map(Value::from).unwrap_or_default(),
        })
    }
}

macro_rules! sequences {
    ($($kind:ident::$method:ident($($name:ty)?)),*) => {$(
        impl ser::$kind for Sequence<'_> {
            type Ok = Value;
            type Error = Problem;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Packed<()> {
                self.push(part)
            }

            fn end(self) -> Packed {
                self.finish()
            }
        }
    )*};
}

sequences! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStructVariant::serialize_field(&'static str)
}

/// A struct, a dict, a map or a variant in its plain form, under way.
struct Object<'a> {
    packer: Packer<'a>,
    /// A key whose value is yet to come.
    key: Value,
    members: Members<'a>,
}

enum Members<'a> {
    /// The slots, and whether each field has been given.
    Fields(&'a Product, Vec<Value>, Vec<bool>),
    Entries(Vec<(Value, Value)>),
}

impl ser::SerializeMap for Object<'_> {
    type Ok = Value;
    type Error = Problem;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Packed<()> {
        let ty = self.packer.ty;
        self.key = match *ty.form {
            // JSON has no way to write any other key, but as a text.
            Form::Dict(id, _) => pack(key, ty.part(id)).or_else(|problem| {
                let plain = pack(key, ty.part(ANY))?;
                scalar::typed(ty.part(id), plain.as_text().ok_or(problem)?)
            }),
            _ => pack(key, ty.part(ANY)),
        }?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Packed<()> {
        let (packer, key) = (self.packer, self.key.take());
        let name = key.as_text().map_or("…", |name| name);
        let entries = match &mut self.members {
            Members::Fields(product, slots, is_given) => {
                let Some(position) = product.names.find(name) else { return Ok(()) };
                if std::mem::replace(&mut is_given[position], true) {
                    return Err(Problem::new("it is given twice").in_field(name));
                }
                let field = &product.fields[position];
                let value = pack(value, packer.ty.part(field.ty));
                slots[field.slot] = value.map_err(|problem| problem.in_field(name))?;
                return Ok(());
            }
            Members::Entries(entries) => entries,
        };
        let value = match *packer.ty.form {
            Form::Dict(_, id) => pack(value, packer.ty.part(id)),
            Form::Enum(_) => value.serialize(Packer {
                optional: None,
                parts: Some(packer.variant(name)?),
                ..packer
            }),
            _ => pack(value, packer.ty),
        };
        let value = value.map_err(|problem| problem.in_field(name))?;
        entries.push((key, value));
        Ok(())
    }

    fn end(self) -> Packed {
        let ty = self.packer.ty;
        self.packer.done(match self.members {
            Members::Fields(product, mut slots, given) => {
                complete(ty, product, &mut slots, &given)?
            }
            Members::Entries(entries) => of_entries(ty, entries)?,
        })
    }
}

/// The most fields that a [`Struct`] puts straight into place.
const MAX_PLACED: usize = 16;

/// A Rust struct. While its fields are those that are declared, in order, each goes straight to its
/// slot. From the first that is not, it is an [`Object`].
struct Struct<'a> {
    packer: Packer<'a>,
    expected: &'a [Field],
    slots: [Value; MAX_PLACED],
    object: Option<Box<Object<'a>>>,
}

impl<'a> Struct<'a> {
    #[cold]
    fn take_object(&mut self) -> Packed<Box<Object<'a>>> {
        if let Some(object) = self.object.take() {
            return Ok(object);
        }
        let mut object = self.packer.serialize_map(None)?;
        if let Members::Fields(product, slots, is_given) = &mut object.members
            && product.fields.len() <= MAX_PLACED
        {
            is_given[..product.fields.len() - std::mem::take(&mut self.expected).len()].fill(true);
            slots.swap_with_slice(&mut self.slots[..product.fields.len()]);
        }
        Ok(Box::new(object))
    }

    #[inline(never)]
    fn add_by_name<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Packed<()> {
        let object = self.take_object()?;
        ser::SerializeMap::serialize_entry(&mut **self.object.insert(object), name, value)
    }
}

impl ser::SerializeStruct for Struct<'_> {
    type Ok = Value;
    type Error = Problem;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Packed<()> {
        match self.expected {
            // Inlined, this compares with a constant of known length, and calls nothing.
            [field, rest @ ..] if *name == *field.name => {
                let value = pack(value, self.packer.ty.part(field.ty));
                self.slots[field.slot] = value.map_err(|problem| problem.in_field(name))?;
                self.expected = rest;
                Ok(())
            }
            _ => self.add_by_name(name, value),
        }
    }

    #[inline(always)]
    fn end(mut self) -> Packed {
        match (self.packer.ty.form, self.expected, &self.object) {
            (Form::Struct(product), [], None) if product.fields.len() <= MAX_PLACED => {
                self.packer.done(product.build(&mut self.slots[..product.fields.len()])?)
            }
            _ => ser::SerializeMap::end(*self.take_object()?),
        }
    }
}

fn of_entries(ty: Ty<'_>, mut entries: Vec<(Value, Value)>) -> Packed {
    let named = entries.iter().map(|(key, value)| Some((&**key.as_text()?, value.clone())));
    match (ty.form, named.collect::<Option<Vec<_>>>()) {
        (Form::Dict(..), _) => {
            let add = |dict, (key, value)| insert(dict, key, value);
            entries.into_iter().try_fold(Dict::new()?, add).map(Value::from)
        }
        (Form::Any, Some(named)) => untyped_map(named),
        (Form::Any, None) => {
            let pair = |(key, value)| Array::collect([Ok(key), Ok(value)]).map(Value::from);
            Ok(Array::collect(entries.into_iter().map(pair))?.into())
        }
        _ if entries.len() == 1 => Ok(entries.remove(0).1),
        _ => Err(Problem::mismatch(ty, &format!("an object with {}", count(entries.len(), "key")))),
    }
}

impl ser::Error for Problem {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}
