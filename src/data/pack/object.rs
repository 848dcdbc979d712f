//! Packs what serde gives by name or by key.

use ribo_diagnostics::wording::count;
use ribo_engine::runtime::value::Dict;
use ribo_engine::runtime::value::{Array, Value};
use serde::ser::{self, Serialize};

use super::{Packed, Packer, pack};
use crate::data::problem::Problem;
use crate::data::scalar;
use crate::data::schema::{ANY, Field, Form, Product, Ty};
use crate::data::seed::{complete, insert, untyped_map};

/// A struct, a dict, a map or a variant in its plain form, under way.
pub(super) struct Object<'a> {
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

impl<'a> Packer<'a> {
    pub(super) fn object(self) -> Packed<Object<'a>> {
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
    pub(super) fn structure(self) -> Packed<Struct<'a>> {
        let expected = match self.ty.form {
            Form::Struct(product) if product.fields.len() <= MAX_PLACED => &product.fields[..],
            _ => &[],
        };
        let slots = [const { Value::NULL }; MAX_PLACED];
        Ok(Struct { packer: self, expected, slots, object: None })
    }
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
pub(super) struct Struct<'a> {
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
        let mut object = self.packer.object()?;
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
