//! A value as plain data, for any serde format: tuples are arrays, `Some(x)` is `x`, and so on.
//!
//! The type gives what a value does not say: the order of fields, and which integers are unsigned.
//! A signature is not trusted, so a value that is not of its type is shown as if it had none.

use std::cell::Cell;
use std::sync::Arc;

use ribo_engine::runtime::value::DICT_TYPE;
use ribo_engine::runtime::value::Dict;
use ribo_engine::runtime::value::{Array, Family, Kind, Record, Value, heap};
use ribo_engine::runtime::{Result, load_entity};
use ribo_engine::{Fault, codes};
use ribo_ir::value::{PRIMITIVE, RESULT};
use ribo_ir::{Entity, Hash, VARIANT_FIELD, key_order};
use ribo_stack::recurse;
use serde::ser::{self, Serialize, SerializeMap, Serializer};

use super::schema::{ANY, Form, Id, OPTION, Product, TUPLE, Ty};
use super::{MAX_DEPTH, too_deep};

#[derive(Clone)]
pub struct View<'a> {
    ty: Ty<'a>,
    value: Value,
    depth: u32,
    /// Where the entities are that a stored value holds as hashes.
    find: Option<&'a Find<'a>>,
    /// Whether keys are in canonical order rather than as declared or inserted.
    is_canonical: bool,
    /// Serde's errors carry only text, so a fault is also left here.
    fault: Option<&'a Cell<Option<Fault>>>,
}

type Find<'a> = dyn Fn(Hash) -> Result<Option<Entity>> + 'a;

/// The outermost level of a view.
pub(super) enum Shown<'a> {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
    /// A text or a byte string.
    String(Value),
    List(Box<dyn ExactSizeIterator<Item = View<'a>> + 'a>),
    Object(Vec<(Name<'a>, View<'a>)>),
    /// A dict whose keys are not texts.
    Pairs(Vec<[View<'a>; 2]>),
    Variant(Arc<str>, Vec<View<'a>>),
}

pub(super) enum Name<'a> {
    Declared(&'a str),
    Held(Arc<str>),
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(ty: Ty<'a>, value: Value) -> Self {
        Self { ty, value, depth: 0, find: None, is_canonical: false, fault: None }
    }

    /// Shows in place of each hash the entity that `find` gives for it.
    pub fn following(self, find: &'a Find<'a>) -> Self {
        Self { find: Some(find), ..self }
    }

    /// Puts keys in the order of canonical CBOR.
    pub fn canonical(self) -> Self {
        Self { is_canonical: true, ..self }
    }

    /// Keeps in `fault` why serializing failed, unless it was the serializer that failed.
    pub fn reporting_to(self, fault: &'a Cell<Option<Fault>>) -> Self {
        Self { fault: Some(fault), ..self }
    }

    pub(super) fn ty(&self) -> Ty<'a> {
        self.ty
    }

    /// What the value holds if it is a `Some`, which [`View::show`] does not tell from its content.
    pub(super) fn inside_some(&self) -> Option<Self> {
        let Form::Option(optional) = self.ty.form else { return None };
        let value = self.referent().ok()?.unwrap_or_else(|| self.value.clone());
        let some = value.as_record().filter(|record| record.class_id() == optional.some)?;
        Some(self.part(optional.inner, &some.at(0)))
    }

    /// [`View::show`] for a value that takes no memory of its own.
    #[inline(always)]
    pub(super) fn scalar(&self) -> Option<Shown<'a>> {
        let bits = self.value.bits();
        Some(match (self.value.kind(), self.ty.form) {
            (Kind::Null, _) => Shown::Null,
            (Kind::Bool, _) => Shown::Bool(bits != 0),
            (Kind::Int, Form::UInt) | (Kind::UInt, Form::UInt | Form::Any) => Shown::UInt(bits),
            (Kind::Int | Kind::UInt, _) => Shown::Int(bits.cast_signed()),
            (Kind::Float, _) => Shown::Float(f64::from_bits(bits)),
            _ => return None,
        })
    }

    pub(super) fn show(&self) -> Result<Shown<'a>> {
        // A shared part is shown each time that it occurs, which the value's size does not bound.
        heap::work(64 + self.value.as_bytes().map_or(0, <[u8]>::len))?;
        if self.depth > MAX_DEPTH {
            return Err(Fault::new(codes::DEPTH_EXCEEDED, too_deep()));
        }
        let value = &self.value;
        Ok(match (value.kind(), self.ty.form) {
            _ if let Some(scalar) = self.scalar() => scalar,
            (Kind::Bytes, _) if let Some(entity) = self.referent()? => {
                self.show_in_place(entity)?
            }
            (Kind::Text | Kind::Bytes, _) => Shown::String(value.clone()),
            (Kind::Array, form) => {
                let (array, element) =
                    (self.clone(), if let Form::Array(id) = form { *id } else { ANY });
                let positions = 0..value.as_array().map_or(0, Array::len);
                Shown::List(Box::new(
                    positions.map(move |at| array.part(element, &array.value.part(at))),
                ))
            }
            _ => self.record(value.as_record().expect("the other kinds are records"))?,
        })
    }

    fn record(&self, record: &Record) -> Result<Shown<'a>> {
        let class = record.class();
        let field = |name| class.slot(name).map(|slot| record.at(slot).owned());
        let (type_name, tag) = match &class.family {
            Family::Entity { type_name, tag } => (&**type_name, tag),
            Family::Dict => (DICT_TYPE, &None),
            Family::Opaque { .. } => return self.show_instead(ANY, record.at(0).owned()),
            Family::Map => {
                let (keys, values) = self.value.as_map().expect("its family is that of maps");
                return Ok(self.entries(keys, values));
            }
            Family::Error => {
                return Ok(
                    self.object(vec![(Name::Declared("error"), self.part(ANY, &record.at(0)))])
                );
            }
            Family::Closure(_) => {
                return Err(Fault::new(
                    codes::TYPE_MISMATCH,
                    "a function cannot be written as data",
                ));
            }
        };
        let declared = match self.ty.form {
            Form::Struct(product) | Form::Tuple(product) => Some(product),
            Form::Enum(variants) => {
                tag.as_ref().and_then(|tag| Some(&variants.all[variants.names.find(tag)?]))
            }
            _ => None,
        };
        let declared = declared.filter(|product| product.class == record.class_id());
        let parts = || self.parts(record, declared);
        Ok(match (type_name, tag) {
            (DICT_TYPE, None) if let Ok(dict) = Dict::try_from(self.value.clone()) => {
                self.entries(dict.keys()?, dict.values()?)
            }
            (RESULT, None) if let Some(value) = field("value") => self.show_in_place(value)?,
            (OPTION, Some(_)) => {
                let inner =
                    if let Form::Option(optional) = self.ty.form { optional.inner } else { ANY };
                field("0").map_or(Ok(Shown::Null), |value| self.show_instead(inner, value))?
            }
            (_, Some(tag)) if type_name != PRIMITIVE => Shown::Variant(tag.clone(), parts()),
            (TUPLE, _) => Shown::List(Box::new(parts().into_iter())),
            _ => self.object(match declared {
                Some(product) => {
                    product.fields.iter().map(|it| Name::Declared(&it.name)).zip(parts()).collect()
                }
                None => {
                    let names = class.fields.iter().cloned().map(Name::Held);
                    let mut fields: Vec<_> = names.zip(parts()).collect();
                    if let Some(tag) = tag {
                        let at = class
                            .fields
                            .partition_point(|name| key_order(name, VARIANT_FIELD).is_lt());
                        fields.insert(
                            at,
                            (Name::Declared(VARIANT_FIELD), self.part(ANY, &Value::text(tag)?)),
                        );
                    }
                    fields
                }
            }),
        })
    }

    /// In declared order, or else in the record's own.
    fn parts(&self, record: &Record, declared: Option<&Product>) -> Vec<Self> {
        match declared {
            Some(product) => {
                product.fields.iter().map(|it| self.part(it.ty, &record.at(it.slot))).collect()
            }
            None => record.fields().map(|field| self.part(ANY, &field)).collect(),
        }
    }

    /// An object if the keys are texts, and otherwise an array of pairs.
    fn entries(&self, keys: Array, values: Array) -> Shown<'a> {
        let (key, value) =
            if let &Form::Dict(key, value) = self.ty.form { (key, value) } else { (ANY, ANY) };
        let may_be_text = matches!(self.ty.part(key).form, Form::Text | Form::Any);
        let names = keys.iter().map(|key| Some(Name::Held(Arc::from(&**key.as_text()?))));
        let values = values.iter().map(|each| self.part(value, &each));
        match names.collect::<Option<Vec<_>>>().filter(|_| may_be_text) {
            Some(names) => self.object(names.into_iter().zip(values).collect()),
            None => Shown::Pairs(
                keys.iter().map(|each| self.part(key, &each)).zip(values).map(Into::into).collect(),
            ),
        }
    }

    fn object(&self, mut entries: Vec<(Name<'a>, Self)>) -> Shown<'a> {
        if self.is_canonical {
            entries.sort_by(|a, b| key_order(a.0.as_ref(), b.0.as_ref()));
        }
        Shown::Object(entries)
    }

    fn referent(&self) -> Result<Option<Value>> {
        let hash = self.value.as_bytes().and_then(Hash::from_bytes);
        let Some((find, hash)) = self.find.zip(hash) else { return Ok(None) };
        find(hash)?.as_ref().map(load_entity).transpose()
    }

    /// Shows what the value only stands for, which has its type.
    fn show_in_place(&self, value: Value) -> Result<Shown<'a>> {
        recurse(|| Self { value, depth: self.depth + 1, ..*self }.show())
    }

    fn show_instead(&self, ty: Id, value: Value) -> Result<Shown<'a>> {
        recurse(|| self.part(ty, &value).show())
    }

    fn part(&self, ty: Id, value: &Value) -> Self {
        Self { ty: self.ty.part(ty), value: value.clone(), depth: self.depth + 1, ..*self }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let shown = self.show().map_err(|fault| {
            let error = ser::Error::custom(&fault);
            self.fault.inspect(|kept| kept.set(Some(fault)));
            error
        })?;
        match shown {
            Shown::Null => serializer.serialize_unit(),
            Shown::Bool(value) => serializer.serialize_bool(value),
            Shown::Int(number) => serializer.serialize_i64(number),
            Shown::UInt(number) => serializer.serialize_u64(number),
            Shown::Float(number) => {
                serializer.serialize_f64(if number.is_nan() { f64::NAN } else { number })
            }
            Shown::String(value) => match (value.as_text(), value.as_bytes().unwrap_or_default()) {
                (Some(text), _) => serializer.serialize_str(text),
                (None, bytes) if serializer.is_human_readable() => {
                    serializer.serialize_str(&hex::encode(bytes))
                }
                (None, bytes) => serializer.serialize_bytes(bytes),
            },
            Shown::List(elements) => recurse(|| serializer.collect_seq(elements)),
            Shown::Pairs(pairs) => recurse(|| serializer.collect_seq(pairs)),
            Shown::Object(entries) => recurse(|| {
                serializer.collect_map(entries.iter().map(|(name, part)| (name.as_ref(), part)))
            }),
            Shown::Variant(name, payload) if payload.is_empty() => serializer.serialize_str(&name),
            Shown::Variant(name, payload) => recurse(|| {
                let mut map = serializer.serialize_map(Some(1))?;
                map.serialize_entry(&*name, &payload)?;
                map.end()
            }),
        }
    }
}

impl AsRef<str> for Name<'_> {
    fn as_ref(&self) -> &str {
        match self {
            Self::Declared(name) => name,
            Self::Held(name) => name,
        }
    }
}
