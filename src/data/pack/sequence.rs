//! Packs what serde gives part by part, without names.

use ribo_diagnostics::wording::count;
use ribo_engine::runtime::value::Dict;
use ribo_engine::runtime::value::{Array, Value};
use serde::ser::{self, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Packed, Packer, pack};
use crate::data::problem::{Problem, Step};
use crate::data::schema::{ANY, Form, Id, Product};
use crate::data::seed::{insert, untyped_map};

/// An array, a tuple, a variant's payload or a dict's pairs, under way.
pub(super) struct Sequence<'a> {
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

impl<'a> Packer<'a> {
    pub(super) fn sequence(self, variant: Option<&'static str>) -> Packed<Sequence<'a>> {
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

impl Sequence<'_> {
    pub(super) fn push<T: Serialize + ?Sized>(&mut self, part: &T) -> Packed<()> {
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

    pub(super) fn finish(self) -> Packed {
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
