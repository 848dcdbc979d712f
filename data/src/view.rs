//! A value as plain data, for any serde format: tuples are arrays, `Some(x)` is `x`, and so on.
//!
//! The type gives what a value does not say: the order of fields, and which integers are unsigned.
//! A signature is not trusted, so a value that is not of its type is shown as if it had none.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::Arc;

use ribo_ir::value::{PRIMITIVE, RESULT};
use ribo_ir::{Entity, Hash, VARIANT_FIELD, key_order};
use ribo_runtime::convert::{
    Entries, Field, JSON, OPTION, Product, Schema, SetTy, TUPLE, Ty, TyId, TyKind, has_names,
};
use ribo_runtime::value::{Array, DICT_TYPE, Dict, Family, Kind, Record, Text, Value};
use ribo_runtime::{Fault, Result, Scalar, codes, limits};
use ribo_stack::recurse;

use crate::{MAX_DEPTH, too_deep};

const ANY: TyId = Schema::ANY;

#[derive(Clone)]
pub struct View<'a> {
    ty: Ty<'a>,
    value: Value,
    depth: u32,
    /// Where the entities are that a stored value holds as hashes.
    find: Option<&'a Find<'a>>,
    /// Whether keys are in canonical order rather than as declared or inserted.
    is_canonical: bool,
    /// Whether only the named fields of a variant are meant, since its name has been shown.
    is_payload: bool,
    pub(crate) decimals: Decimals,
    /// Serde's errors carry only text, so a fault is also left here.
    pub(crate) fault: Option<&'a Cell<Option<Fault>>>,
}

/// What a decimal is to a serializer.
#[derive(Clone, Copy)]
pub(crate) enum Decimals {
    /// A number with all of its digits, which only serde_json can be given.
    Exact,
    Text,
    /// A number if a `Json` holds that exactly, and else a text.
    Either,
}

type Find<'a> = dyn Fn(Hash) -> Result<Option<Entity>> + 'a;

/// The outermost level of a view.
pub enum Shown<'a> {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
    Decimal(String),
    /// A text or a byte string.
    String(Value),
    List(Parts<'a, View<'a>>),
    Object(Parts<'a, (Name<'a>, View<'a>)>),
    /// A dict whose keys are not texts.
    Pairs(Parts<'a, [View<'a>; 2]>),
    Variant {
        name: Name<'a>,
        payload: Vec<View<'a>>,
        /// Known only for a variant that came from Rust.
        field_names: Option<Array>,
    },
}

/// They are made as they are asked for, so that showing a large value takes no memory.
pub type Parts<'a, T> = Box<dyn ExactSizeIterator<Item = T> + 'a>;

/// The name of a field or a variant, or a key.
pub enum Name<'a> {
    Declared(&'a str),
    OfClass(Arc<str>),
    Key(Text),
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(ty: Ty<'a>, value: Value) -> Self {
        Self {
            ty,
            value,
            depth: 0,
            find: None,
            is_canonical: false,
            is_payload: false,
            decimals: Decimals::Exact,
            fault: None,
        }
    }

    /// Shows in place of each hash the entity that `find` gives for it.
    pub fn following(self, find: &'a Find<'a>) -> Self {
        Self { find: Some(find), ..self }
    }

    /// Puts keys in the order of canonical CBOR.
    pub fn canonical(self) -> Self {
        Self { is_canonical: true, decimals: Decimals::Text, ..self }
    }

    pub(crate) fn with_decimals(self, decimals: Decimals) -> Self {
        Self { decimals, ..self }
    }

    /// Keeps in `fault` why serializing failed, unless it was the serializer that failed.
    pub fn reporting_to(self, fault: &'a Cell<Option<Fault>>) -> Self {
        Self { fault: Some(fault), ..self }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn ty(&self) -> Ty<'a> {
        self.ty
    }

    /// What the value holds if it is a `Some`, which [`View::show`] does not tell from its content.
    pub fn inside_some(&self) -> Result<Option<Self>> {
        let referent = self.referent()?;
        let Some(record) = referent.as_ref().unwrap_or(&self.value).as_record() else {
            return Ok(None);
        };
        let class = record.class();
        let is_option =
            matches!(&class.family, Family::Entity { type_name, .. } if &**type_name == OPTION);
        let slot = is_option.then(|| class.slot("0")).flatten();
        Ok(slot.map(|slot| self.part(self.inner_type(), &record.at(slot))))
    }

    /// What is inside, if the value's type is `Result`.
    pub fn outcome(&self) -> Option<std::result::Result<Self, Self>> {
        let record = self.value.as_record()?;
        let Family::Entity { type_name, tag: Some(tag) } = &record.class().family else {
            return None;
        };
        let (variant, _) =
            self.ty.find_variant(tag).filter(|it| it.0.class == record.class_id())?;
        let [only] = &variant.fields[..] else { return None };
        let content = self.part(only.ty, &record.at(0));
        (&**type_name == "ribo/Result")
            .then(|| if &**tag == "Ok" { Ok(content) } else { Err(content) })
    }

    fn inner_type(&self) -> TyId {
        if let TyKind::Option(optional) = self.ty.kind { optional.inner } else { ANY }
    }

    /// [`View::show`] for a value that takes no memory of its own.
    #[inline(always)]
    pub fn scalar(&self) -> Option<Shown<'a>> {
        let bits = self.value.bits();
        Some(match (self.value.kind(), self.ty.kind) {
            (Kind::Null, _) => Shown::Null,
            (Kind::Bool, _) => Shown::Bool(bits != 0),
            (Kind::Int, TyKind::UInt) | (Kind::UInt, TyKind::UInt | TyKind::Any) => {
                Shown::UInt(bits)
            }
            (Kind::Int | Kind::UInt, _) => Shown::Int(bits.cast_signed()),
            (Kind::Float, _) => Shown::Float(f64::from_bits(bits)),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn show(&self) -> Result<Shown<'a>> {
        // A shared part is shown each time that it occurs, which the value's size does not bound.
        limits::work(64 + self.value.as_bytes().map_or(0, <[u8]>::len))?;
        if self.depth > MAX_DEPTH {
            return Err(Fault::new(codes::DEPTH_EXCEEDED, too_deep()));
        }
        match self.scalar() {
            Some(scalar) => Ok(scalar),
            None if self.value.kind() == Kind::Text => Ok(Shown::String(self.value.clone())),
            None => self.show_object(),
        }
    }

    #[inline(never)]
    fn show_object(&self) -> Result<Shown<'a>> {
        let value = &self.value;
        Ok(match (value.kind(), self.ty.kind) {
            (Kind::Bytes, _) if let Some(entity) = self.referent()? => {
                self.show_in_place(entity)?
            }
            (Kind::Bytes, _) => Shown::String(value.clone()),
            (Kind::Array, kind) => {
                let (array, element) = (
                    self.clone(),
                    match *kind {
                        TyKind::Array(item) | TyKind::Set(SetTy { item, .. }) => item,
                        _ => ANY,
                    },
                );
                let positions = 0..value.as_array().map_or(0, Array::len);
                Shown::List(Box::new(
                    positions.map(move |at| array.part(element, &array.value.part(at))),
                ))
            }
            _ => self.typed_record(value.as_record().expect("the other kinds are records"))?,
        })
    }

    /// What [`View::show`] gives for a struct of its declared type. The rows of a table are such,
    /// and this costs them no allocation and no indirect calls.
    #[inline(always)]
    pub(crate) fn declared_fields(
        &self,
    ) -> Option<impl ExactSizeIterator<Item = (Name<'a>, Self)>> {
        let (TyKind::Struct(product), Some(record)) = (self.ty.kind, self.value.as_record()) else {
            return None;
        };
        // Otherwise `show` has the order to change, or a limit to report.
        let is_plain = !self.is_canonical && self.depth <= MAX_DEPTH;
        let part = |field: &Field| self.part(field.ty, &record.at(field.slot));
        (is_plain && product.class == record.class_id())
            .then(|| product.fields.iter().map(move |it| (Name::Declared(&it.name), part(it))))
    }

    /// [`View::declared_fields`], if they are just these in this order.
    #[inline]
    pub(crate) fn fields_named(
        &self,
        names: &[&str],
    ) -> Option<impl ExactSizeIterator<Item = (Name<'a>, Self)>> {
        let TyKind::Struct(product) = self.ty.kind else { return None };
        let is_so = product.fields.iter().map(|field| &*field.name).eq(names.iter().copied());
        self.declared_fields().filter(|_| is_so)
    }

    /// The rows of a table are structs and options, which their class tells without any names.
    #[inline]
    fn typed_record(&self, record: &Record) -> Result<Shown<'a>> {
        let class = record.class_id();
        match self.ty.kind {
            TyKind::Option(optional) if class == optional.none => Ok(Shown::Null),
            TyKind::Option(optional) if class == optional.some => {
                self.show_instead(optional.inner, record.at(0).owned())
            }
            TyKind::Struct(product) if class == product.class && !self.is_canonical => {
                Ok(self.fields(record, product))
            }
            _ => self.record(record),
        }
    }

    fn fields(&self, record: &Record, product: &'a Product) -> Shown<'a> {
        let names = product.fields.iter().map(|field| Name::Declared(&field.name));
        Shown::Object(Box::new(names.zip(self.parts(record, Some(product)))))
    }

    fn record(&self, record: &Record) -> Result<Shown<'a>> {
        let class = record.class();
        let field = |name| class.slot(name).map(|slot| record.at(slot).owned());
        let (type_name, tag) = match &class.family {
            Family::Entity { type_name, tag } => (&**type_name, tag),
            Family::Dict => (DICT_TYPE, &None),
            Family::Opaque { .. } => return self.show_instead(ANY, record.at(0).owned()),
            Family::Map => {
                return self.entries(Entries::of_map(&self.value)?.expect("it is a map"));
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
        if let Some(scalar) = Scalar::of(record) {
            return Ok(match scalar {
                Scalar::Decimal(_) => Shown::Decimal(scalar.spelling()?),
                _ => Shown::String(self.ty.heap().text(&scalar.spelling()?)?),
            });
        }
        let declared = match self.ty.kind {
            TyKind::Struct(product) | TyKind::Tuple(product) => Some(product),
            TyKind::Enum(_) => tag.as_ref().and_then(|tag| Some(self.ty.own_variant(tag)?.0)),
            _ => None,
        };
        let declared = declared.filter(|product| product.class == record.class_id());
        let parts = || self.parts(record, declared);
        let name = |tag: &Arc<str>| {
            declared.map_or_else(|| Name::OfClass(tag.clone()), |it| Name::Declared(&it.name))
        };
        Ok(match (type_name, tag, declared) {
            (DICT_TYPE, None, _) if record.is_dict() || is_stored_dict(record) => {
                let dict = Dict::try_from(self.value.clone())?;
                let (keys, values) = (dict.keys()?, dict.values()?);
                if let TyKind::Set(set) = self.ty.kind {
                    return self.show_instead(set.array, keys.into());
                }
                self.entries(Entries { keys, values, field_names: None })?
            }
            (RESULT, None, _) if let Some(value) = field("value") => self.show_in_place(value)?,
            (OPTION, Some(_), _) => match field("0") {
                Some(value) => self.show_instead(self.inner_type(), value)?,
                None => Shown::Null,
            },
            (JSON, Some(_), _) => {
                field("0").map_or(Ok(Shown::Null), |it| self.show_instead(ANY, it))?
            }
            (_, Some(_), Some(variant)) if let Some(key) = self.ty.tag_key() => {
                let tag =
                    (Name::Declared(key), self.part(ANY, &self.ty.heap().text(&variant.name)?));
                let fields =
                    variant.fields.iter().map(|field| Name::Declared(&field.name)).zip(parts());
                let entries = Vec::from_iter([tag].into_iter().chain(fields));
                if self.is_canonical {
                    self.object(entries)
                } else {
                    Shown::Object(Box::new(entries.into_iter()))
                }
            }
            (_, Some(tag), _) if type_name != PRIMITIVE && has_names(class) && !self.is_payload => {
                let payload = Self { is_payload: true, ..self.clone() };
                self.object(vec![(name(tag), payload)])
            }
            (_, Some(tag), _) if type_name != PRIMITIVE && !self.is_payload => {
                Shown::Variant { name: name(tag), payload: parts().collect(), field_names: None }
            }
            (TUPLE, ..) => Shown::List(Box::new(parts())),
            (.., Some(product)) if !self.is_canonical => self.fields(record, product),
            (.., Some(product)) => {
                let names = product.fields.iter().map(|field| Name::Declared(&field.name));
                self.object(names.zip(parts()).collect())
            }
            (.., None) => {
                let names = class.fields.iter().cloned().map(Name::OfClass);
                let mut fields: Vec<_> = names.zip(parts()).collect();
                if let Some(tag) = tag.as_ref().filter(|_| !self.is_payload) {
                    let tag = self.part(ANY, &self.ty.heap().text(tag)?);
                    fields.push((Name::Declared(VARIANT_FIELD), tag));
                }
                self.object(fields)
            }
        })
    }

    /// In declared order, or else in the record's own.
    fn parts(
        &self,
        record: &Record,
        declared: Option<&'a Product>,
    ) -> impl ExactSizeIterator<Item = Self> + use<'a> {
        let positions = 0..record.fields().len();
        let (whole, record) = (Self { value: Value::NULL, ..*self }, record.clone());
        positions.map(move |position| {
            let field = declared.map(|product| &product.fields[position]);
            let (ty, slot) = field.map_or((ANY, position), |field| (field.ty, field.slot));
            whole.part(ty, &record.at(slot))
        })
    }

    /// An object if the keys are texts, and otherwise an array of pairs.
    fn entries(&self, mut entries: Entries) -> Result<Shown<'a>> {
        let (key_type, value_type) =
            if let TyKind::Dict(dict) = self.ty.kind { (dict.key, dict.value) } else { (ANY, ANY) };
        let has_names = matches!(self.ty.part(key_type).kind, TyKind::Text | TyKind::Any)
            && entries.keys.iter().all(|key| key.kind() == Kind::Text);
        if has_names && self.is_canonical {
            entries = entries.sorted()?;
        }
        let Entries { keys, values, field_names } = entries;
        let (whole, positions) = (self.clone(), 0..keys.len());
        let name =
            |keys: &Array, at| keys.at(at).as_text().cloned().map_or(Name::Declared(""), Name::Key);
        Ok(if field_names.is_some() {
            let payload = values.at(0);
            let payload = payload.as_array().into_iter().flat_map(Array::iter);
            let payload = payload.map(|part| self.part(ANY, &part)).collect();
            Shown::Variant { name: name(&keys, 0), payload, field_names }
        } else if has_names {
            let entry = move |at| (name(&keys, at), whole.part(value_type, &values.at(at)));
            Shown::Object(Box::new(positions.map(entry)))
        } else {
            let pair = move |at| {
                [whole.part(key_type, &keys.at(at)), whole.part(value_type, &values.at(at))]
            };
            Shown::Pairs(Box::new(positions.map(pair)))
        })
    }

    /// With its keys in canonical order.
    fn object(&self, mut entries: Vec<(Name<'a>, Self)>) -> Shown<'a> {
        entries.sort_by(|a, b| key_order(&a.0, &b.0));
        Shown::Object(Box::new(entries.into_iter()))
    }

    fn referent(&self) -> Result<Option<Value>> {
        let hash = self.value.as_bytes().and_then(Hash::from_bytes);
        let Some((find, hash)) = self.find.zip(hash) else { return Ok(None) };
        find(hash)?.as_ref().map(|entity| self.ty.heap().load_entity(entity)).transpose()
    }

    /// Shows what the value only stands for, which has its type.
    fn show_in_place(&self, value: Value) -> Result<Shown<'a>> {
        recurse(|| Self { value, depth: self.depth + 1, ..*self }.show())
    }

    fn show_instead(&self, ty: TyId, value: Value) -> Result<Shown<'a>> {
        recurse(|| self.part(ty, &value).show())
    }

    #[inline]
    fn part(&self, ty: TyId, value: &Value) -> Self {
        Self {
            ty: self.ty.part(ty),
            value: value.clone(),
            depth: self.depth + 1,
            is_payload: false,
            ..*self
        }
    }
}

/// Whether an entity of the type of dicts has the fields of one.
fn is_stored_dict(record: &Record) -> bool {
    let is_array =
        |name| record.class().slot(name).is_some_and(|it| record.at(it).as_array().is_some());
    is_array("keys") && is_array("values")
}

impl Deref for Name<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Declared(name) => name,
            Self::OfClass(name) => name,
            Self::Key(name) => name,
        }
    }
}
