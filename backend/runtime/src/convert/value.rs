//! The reader of values that are already in the heap: what the tree holds, and what handlers reply.
//!
//! Such a value may be as a program holds it, with nested entities stored as hashes, or
//! [untyped](super::untyped). A part that is shared is converted once, and stays shared. All else is
//! built anew, so the memory limit bounds the work.

use std::collections::hash_map::Entry;
use std::ptr;

use foldhash::HashMap;
use ribo_ir::value::{PRIMITIVE, RESULT};
use ribo_ir::{Entity, Hash, VARIANT_FIELD};
use ribo_stack::recurse;

use super::scalar::fits_json;
use super::{
    ConvertError, Converted, Entries, JSON, ListBuilder, OPTION, ObjectBuilder, Product, TUPLE, Ty,
    TyKind, has_names, untyped,
};
use crate::fault::{Fault, Result, codes};
use crate::limits;
use crate::load::load_entity;
use crate::scalars::Scalar;
use crate::value::{Array, Borrowed, Family, Kind, Record, Value};
use crate::value::{DICT_TYPE, Dict};

const MAX_DEPTH: u32 = 100_000;
/// Shared objects are remembered only after this many, so that a small value needs no table.
const UNREMEMBERED: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// Into the program.
    In,
    /// Out of it. A `UInt` gets the unsigned encoding that those without its type need, and a
    /// set becomes an array.
    Out,
}

pub struct ValueReader<'a> {
    direction: Direction,
    /// Gives the entity that a hash stands for. Without it, a hash is only a byte string.
    follow: Option<&'a mut dyn FnMut(Hash) -> Result<Entity>>,
    loaded: HashMap<Hash, Value>,
    /// What shared objects became, by address and type. Each is kept, so that its address is its own.
    shared: HashMap<(u64, *const TyKind), [Value; 2]>,
    unremembered: usize,
    depth: u32,
}

impl<'a> ValueReader<'a> {
    pub fn new(
        direction: Direction,
        follow: Option<&'a mut dyn FnMut(Hash) -> Result<Entity>>,
    ) -> Self {
        let (loaded, shared) = Default::default();
        Self { direction, follow, loaded, shared, unremembered: UNREMEMBERED, depth: 0 }
    }

    pub fn read(&mut self, value: &Value, ty: Ty<'_>) -> Converted {
        limits::work(32)?;
        let bits = value.bits();
        match (value.kind(), ty.kind) {
            (Kind::Bytes | Kind::Entity, _) if let Some(inner) = self.unwrapped(value)? => {
                self.nested(|this| this.read(&inner, ty))
            }
            (_, TyKind::Any) => Ok(value.clone()),
            (Kind::Int | Kind::UInt, TyKind::UInt) if self.direction == Direction::Out => {
                Ok(i64::try_from(bits).map_or(Value::unsigned(bits), Value::from))
            }
            (Kind::Null, _) => ty.null(),
            (Kind::Bool, _) => ty.bool(bits != 0),
            (Kind::Int, _) => ty.integer(bits.cast_signed().into()),
            (Kind::UInt, _) => ty.integer(bits.into()),
            (Kind::Float, _) => ty.float(f64::from_bits(bits)),
            _ if let Some(text) = value.as_text() => match ty.content().kind {
                TyKind::Text => Ok(ty.wrap(value.clone())?),
                _ => ty.text(text),
            },
            _ => self.nested(|this| this.compound_once(value, ty)),
        }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Converted) -> Converted {
        if self.depth >= MAX_DEPTH {
            let message = format!("the value nests more than {MAX_DEPTH} levels deep");
            return Err(Fault::fatal(codes::DEPTH_EXCEEDED, message).into());
        }
        self.depth += 1;
        let converted = recurse(|| read(self));
        self.depth -= 1;
        converted
    }

    /// What a hash, or an entity that only wraps a primitive, stands for.
    fn unwrapped(&mut self, value: &Value) -> Result<Option<Value>> {
        if let Some((hash, follow)) =
            value.as_bytes().and_then(Hash::from_bytes).zip(self.follow.as_mut())
        {
            return Ok(Some(match self.loaded.entry(hash) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(load_entity(&follow(hash)?)?.forced()?).clone(),
            }));
        }
        Ok(value.as_record().and_then(|record| match &record.class().family {
            Family::Opaque { type_name } if &**type_name == PRIMITIVE => Some(record.at(0).owned()),
            Family::Entity { type_name, .. } if &**type_name == RESULT => {
                record.class().slot("value").map(|slot| record.at(slot).owned())
            }
            _ => None,
        }))
    }

    fn compound_once(&mut self, value: &Value, ty: Ty<'_>) -> Converted {
        self.unremembered = self.unremembered.saturating_sub(1);
        if self.unremembered > 0 || !value.is_shared() {
            return self.compound(value, ty);
        }
        let key = (value.bits(), ptr::from_ref(ty.kind));
        if let Some([_, converted]) = self.shared.get(&key) {
            return Ok(converted.clone());
        }
        let converted = self.compound(value, ty)?;
        self.shared.insert(key, [value.clone(), converted.clone()]);
        Ok(converted)
    }

    fn compound(&mut self, value: &Value, ty: Ty<'_>) -> Converted {
        if let Some(array) = value.as_array() {
            return self.elements(ty.list()?, array.iter());
        }
        if let Some(entries) = Entries::of_map(value)? {
            return self.entries(ty, &entries);
        }
        if let Some([name, value]) = untyped::as_member(value)
            && let Some(name) = name.as_text()
        {
            return ty.member(name, |ty| self.read(&value, ty));
        }
        let other = || match value.as_fault() {
            Some(fault) => fault.into(),
            None => ConvertError::mismatch(ty, value.kind().described()),
        };
        let record = value.as_record().ok_or_else(other)?;
        let (type_name, tag) = match &record.class().family {
            Family::Entity { type_name, tag } => (&**type_name, tag.as_deref()),
            Family::Dict => (DICT_TYPE, None),
            Family::Opaque { .. } => return self.read(&record.at(0), ty),
            _ => return Err(other()),
        };
        if let Some(scalar) = Scalar::of(record) {
            return match (ty.content().kind, &scalar, scalar.spelling()?) {
                (TyKind::Scalar(wanted), ..) if wanted.product.class == record.class_id() => {
                    Ok(ty.wrap(value.clone())?)
                }
                (TyKind::Json(_), Scalar::Decimal(_), digits) if !fits_json(&digits) => {
                    ty.text(&digits)
                }
                (_, Scalar::Decimal(_), digits) => ty.digits(&digits),
                (.., text) => ty.text(&text),
            };
        }
        let own = match ty.content().kind {
            TyKind::Struct(product) => Some((product, ty.content())),
            _ => tag.and_then(|tag| ty.own_variant(tag)),
        };
        if let Some((product, _)) = own.filter(|(it, _)| it.is_renamed || ty.tag_key().is_some())
            && self.direction == Direction::Out
            && product.class == record.class_id()
        {
            return Ok(ty.wrap(self.with_outer_names(record, product, tag.is_some(), ty)?)?);
        }
        let wants_struct = matches!(ty.content().kind, TyKind::Struct(_));
        match (type_name, tag, record.fields().len()) {
            (OPTION, Some("None"), 0) => ty.null(),
            (OPTION, Some("Some"), 1) => self.some(&record.at(0), ty),
            (DICT_TYPE, None, _) if let TyKind::Set(set) = ty.content().kind => {
                let items = Dict::try_from(value.clone())?.keys()?.into();
                match self.direction {
                    Direction::In => self.read(&items, ty.content()),
                    Direction::Out => self.read(&items, ty.part(set.array)),
                }
                .and_then(|converted| Ok(ty.wrap(converted)?))
            }
            (DICT_TYPE, None, _) => {
                let dict = Dict::try_from(value.clone())?;
                let (keys, values) = (dict.keys()?, dict.values()?);
                self.entries(ty, &Entries { keys, values, field_names: None })
            }
            (JSON, Some(_), 0) => ty.null(),
            (JSON, Some(_), 1) => self.read(&record.at(0), ty),
            (_, Some(_), _) if !wants_struct && let Some((variant, payload)) = own => {
                if !has_names(record.class()) && ty.tag_key().is_none() {
                    return self.elements(ty.variant(&variant.name)?, record.fields());
                }
                let read = self.fields(record, None, payload);
                Ok(ty.wrap(read.map_err(|error| error.in_field(&variant.name))?)?)
            }
            (TUPLE, None, _) => self.elements(ty.list()?, record.fields()),
            (_, Some(tag), _)
                if type_name != PRIMITIVE && !wants_struct && has_names(record.class()) =>
            {
                let mut object = ty.object()?;
                if let Some(payload) = object.key(tag)? {
                    object.read(payload, |ty| self.fields(record, None, ty))?;
                }
                object.finish()
            }
            (_, Some(tag), _) if type_name != PRIMITIVE && !wants_struct => {
                self.elements(ty.variant(tag)?, record.fields())
            }
            _ => self.fields(record, tag, ty),
        }
    }

    fn some(&mut self, content: &Value, ty: Ty<'_>) -> Converted {
        match ty.kind {
            // A `Some(None)` for a type with one level of options is `None`, as it is in JSON.
            TyKind::Option(it)
                if content.kind() == Kind::Null && !ty.part(it.inner).takes_null() =>
            {
                ty.null()
            }
            _ => ty.some(|ty| self.read(content, ty)),
        }
    }

    fn elements<'v>(
        &mut self,
        mut list: ListBuilder<'_>,
        elements: impl Iterator<Item = Borrowed<'v>>,
    ) -> Converted {
        for element in elements {
            list.read(|ty| self.read(&element, ty))?;
        }
        list.finish()
    }

    fn fields(&mut self, record: &Record, tag: Option<&str>, ty: Ty<'_>) -> Converted {
        let mut object = ty.object()?;
        let renamed = match ty.content().kind {
            TyKind::Struct(product) if product.is_renamed => Some((product, product.class.get())),
            _ => None,
        };
        for (name, field) in record.class().fields.iter().zip(record.fields()) {
            limits::work(renamed.as_ref().map_or(0, |(product, _)| product.fields.len()))?;
            // A record has the program's own names, and the builder takes those of data.
            let outer = renamed.as_ref().and_then(|(product, class)| {
                let slot = class.slot(name)?;
                product.fields.iter().find(|field| field.slot == slot)
            });
            self.entry(&mut object, outer.map_or(name, |field| &field.name), &field)?;
        }
        // In plain data this is a key like any other, though the record holds it apart.
        if let Some(tag) = tag {
            self.entry(&mut object, VARIANT_FIELD, &Value::text(tag)?)?;
        }
        object.finish()
    }

    fn entry(&mut self, object: &mut ObjectBuilder<'_>, key: &str, value: &Value) -> Converted<()> {
        object.key(key)?.map_or(Ok(()), |ty| object.read(ty, |ty| self.read(value, ty)))
    }

    /// A struct or a variant as untyped data, for a reader that cannot know its names from a type.
    fn with_outer_names(
        &mut self,
        record: &Record,
        product: &Product,
        is_variant: bool,
        ty: Ty<'_>,
    ) -> Converted {
        let parts = product.fields.iter().map(|it| self.read(&record.at(it.slot), ty.part(it.ty)));
        let parts = parts.collect::<Converted<Vec<_>>>()?;
        let object = |entries: Vec<(&str, Value)>| {
            let keys = Array::collect(entries.iter().map(|(key, _)| Value::text(key)))?;
            untyped::object(
                &keys,
                &Array::collect(entries.into_iter().map(|(_, it)| Ok(it)))?,
                true,
            )
        };
        let name = Value::text(&product.name)?;
        let fields = product.fields.iter().map(|field| &*field.name).zip(parts.iter().cloned());
        match ty.tag_key() {
            Some(key) => object([(key, name)].into_iter().chain(fields).collect()),
            None if !is_variant => object(fields.collect()),
            None if parts.is_empty() => Ok(name),
            None if has_names(record.class()) => {
                object(vec![(&product.name, object(fields.collect())?)])
            }
            None => {
                Ok(untyped::variant(&product.name, Array::collect(parts.iter().cloned().map(Ok))?)?)
            }
        }
    }

    fn entries(&mut self, ty: Ty<'_>, entries: &Entries) -> Converted {
        if let Some(key) = ty.tag_key() {
            let at = entries.keys.iter().position(|it| it.as_text().is_some_and(|it| &**it == key));
            let name = at.map(|at| without_json_variant(entries.values.at(at).owned()));
            let variant = ty.variant_with_tag(&name.unwrap_or_default())?;
            return Ok(ty.wrap(self.entries(variant, entries)?)?);
        }
        let mut object = ty.object()?;
        for (index, (key, value)) in entries.keys.iter().zip(entries.values.iter()).enumerate() {
            let ty = match (key.as_text(), object.key_type()) {
                (Some(_), Some(Ty { kind: TyKind::Text, .. })) | (None, None) => {
                    object.key_value(key.owned())?
                }
                (None, Some(ty)) => {
                    object.key_value(self.read(&key, ty).map_err(|it| it.in_element(index))?)?
                }
                (Some(name), _) => match object.key(name)? {
                    Some(ty) => ty,
                    None => continue,
                },
            };
            match (&entries.field_names, value.as_array()) {
                (Some(names), Some(payload)) if ty.takes_named_fields() => {
                    let value = self.named_payload(ty, names, payload);
                    object.put(value.map_err(|error| object.locate(error))?)?;
                }
                _ => object.read(ty, |ty| self.read(&value, ty))?,
            }
        }
        object.finish()
    }

    /// A variant's named fields as those of the type's variant, or of the one struct that it holds. A
    /// single field may also be that struct.
    fn named_payload(&mut self, ty: Ty<'_>, names: &Array, payload: &Array) -> Converted {
        let mut whole = None;
        if payload.len() == 1 && matches!(ty.kind, TyKind::Payload(_)) {
            match self.elements(ty.list()?, payload.iter()) {
                Err(error) if error.is_mismatch() => whole = Some(error),
                converted => return converted,
            }
        }
        let (keys, values) = (names.clone(), payload.clone());
        let by_name = self.entries(ty, &Entries { keys, values, field_names: None });
        by_name.map_err(|error| whole.into_iter().fold(error, |error, it| it.or_further(error)))
    }
}

/// The text in a `Json.Text`, and so on. Any other value stays as it is.
fn without_json_variant(value: Value) -> Value {
    let json = value.as_record().filter(|record| {
        matches!(&record.class().family, Family::Entity { type_name, .. } if &**type_name == JSON)
    });
    json.and_then(|record| record.fields().next().map(|it| it.owned())).unwrap_or(value)
}
