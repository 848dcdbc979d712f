//! Builds a value from keys and values: a struct, a dict, or a variant written as `{"Name":…}`.

use ribo_diagnostics::wording::quoted;
use smallvec::{SmallVec, smallvec};

use super::{ConvertError, Converted, DictTy, Matcher, Product, Ty, TyKind, untyped};
use crate::limits;
use crate::value::Dict;
use crate::value::{Array, Value};

/// For each entry, a reader calls [`ObjectBuilder::key`]. If that gives a type, it then calls
/// [`ObjectBuilder::read`]; or, if it can pass over its input only once, `put` or `locate`.
pub struct ObjectBuilder<'s> {
    ty: Ty<'s>,
    members: Members<'s>,
}

#[expect(clippy::large_enum_variant, reason = "reading a struct allocates nothing but its record")]
enum Members<'s> {
    Struct(Fields<'s>),
    /// The dict is absent only while it is being added to.
    Dict {
        ty: DictTy,
        dict: Option<Dict>,
        key: Value,
    },
    Variant {
        variant: Option<&'s Product>,
        value: Value,
    },
    Untyped {
        keys: Array,
        values: Array,
        keeps_order: bool,
    },
}

struct Fields<'s> {
    product: &'s Product,
    matcher: Matcher<'s>,
    /// In the order of the record.
    slots: SmallVec<[Value; 16]>,
    /// The position of the field whose value comes next.
    current: usize,
    /// Why loosely matched keys did not fit their fields. An exact key may still come.
    deferred: Vec<(usize, ConvertError)>,
}

impl<'s> Ty<'s> {
    #[inline]
    pub fn object(self) -> Converted<ObjectBuilder<'s>> {
        let members = match self.content().kind {
            TyKind::Struct(product) => Members::Struct(Fields {
                product,
                matcher: Matcher::new(&product.names),
                slots: smallvec![Value::NULL; product.fields.len()],
                current: 0,
                deferred: Vec::new(),
            }),
            &TyKind::Dict(ty) => Members::Dict { ty, dict: Some(Dict::new()?), key: Value::NULL },
            TyKind::Json(json) => {
                Members::Dict { ty: json.object, dict: Some(Dict::new()?), key: Value::NULL }
            }
            TyKind::Enum(_) => Members::Variant { variant: None, value: Value::NULL },
            kind @ (TyKind::Any | TyKind::Untyped) => Members::Untyped {
                keys: Array::empty()?,
                values: Array::empty()?,
                keeps_order: matches!(kind, TyKind::Untyped),
            },
            _ => return Err(ConvertError::mismatch(self, "an object")),
        };
        Ok(ObjectBuilder { ty: self, members })
    }

    /// Whether the fields of a variant, for which this is the payload's type, go by their names.
    pub fn takes_named_fields(self) -> bool {
        matches!(self.content().kind, TyKind::Struct(_) | TyKind::Dict(_))
    }
}

impl<'s> ObjectBuilder<'s> {
    /// The type of the value that follows `key`, or `None` if that value is to be skipped.
    #[inline]
    pub fn key(&mut self, key: &str) -> Converted<Option<Ty<'s>>> {
        self.key_with(key, Ty::parse)
    }

    /// As [`ObjectBuilder::key`], where `parse` reads a dict's key that is not a text.
    #[inline(always)]
    pub fn key_with(
        &mut self,
        key: &str,
        parse: fn(Ty<'s>, &str) -> Converted,
    ) -> Converted<Option<Ty<'s>>> {
        let Members::Struct(fields) = &mut self.members else { return self.other_key(key, parse) };
        let Some(position) = fields.matcher.offer(key)? else {
            limits::work(64 + key.len())?;
            return Ok(None);
        };
        fields.current = position;
        Ok(Some(self.ty.part(fields.product.fields[position].ty)))
    }

    fn other_key(
        &mut self,
        key: &str,
        parse: fn(Ty<'s>, &str) -> Converted,
    ) -> Converted<Option<Ty<'s>>> {
        let found = match &mut self.members {
            Members::Dict { ty, .. } => {
                let parsed = parse(self.ty.part(ty.key), key).map_err(|it| it.in_field(key))?;
                return self.key_value(parsed).map(Some);
            }
            Members::Variant { variant: Some(_), .. } => "an object with several keys".into(),
            Members::Variant { variant, .. } => match self.ty.find_variant(key) {
                Some((named, payload)) => {
                    *variant = Some(named);
                    return Ok(Some(payload));
                }
                None => format!("an object with the key {}", quoted(key)),
            },
            _ => return self.key_value(Value::text(key)?).map(Some),
        };
        Err(ConvertError::mismatch(self.ty, &found))
    }

    /// The type of the keys, if they are values rather than names.
    #[inline]
    pub fn key_type(&self) -> Option<Ty<'s>> {
        match &self.members {
            Members::Dict { ty, .. } => Some(self.ty.part(ty.key)),
            Members::Untyped { .. } => Some(self.ty.content()),
            Members::Struct(_) | Members::Variant { .. } => None,
        }
    }

    /// As [`ObjectBuilder::key`], for a key of the type that [`ObjectBuilder::key_type`] gave.
    pub fn key_value(&mut self, given: Value) -> Converted<Ty<'s>> {
        limits::work(128)?;
        match &mut self.members {
            Members::Dict { ty, key, .. } => {
                *key = given;
                Ok(self.ty.part(ty.value))
            }
            Members::Untyped { keys, .. } => {
                keys.push(given)?;
                Ok(self.ty.content())
            }
            _ => Err(ConvertError::mismatch(self.ty, "a key that is not a text")),
        }
    }

    /// Adds the value that `read` makes. `ty` is what the key gave, and is tried first.
    #[inline]
    pub fn read(&mut self, ty: Ty<'s>, mut read: impl FnMut(Ty<'s>) -> Converted) -> Converted<()> {
        match read(ty) {
            Ok(value) => self.put(value),
            Err(error) => self.recover(ty, error, &mut read),
        }
    }

    /// Whether a value that does not fit `ty` may not be an error after all, so that only
    /// [`ObjectBuilder::read`] is sure to treat it right.
    #[inline]
    pub fn may_recover(&self, ty: Ty<'s>) -> bool {
        match &self.members {
            Members::Struct(fields) => !fields.matcher.is_exact(fields.current),
            _ => ty.only_value().is_some_and(Ty::takes_lists),
        }
    }

    #[cold]
    fn recover(
        &mut self,
        ty: Ty<'s>,
        error: ConvertError,
        read: &mut dyn FnMut(Ty<'s>) -> Converted,
    ) -> Converted<()> {
        let error = match (error.is_mismatch() && self.may_recover(ty), ty.kind, &mut self.members)
        {
            (true, _, Members::Struct(fields)) => {
                fields.deferred.push((fields.current, error));
                return Ok(());
            }
            // In `{"A":[1,2]}` the array may be the variant's one value, as serde writes it.
            (true, TyKind::Payload(variant), _) => match read(ty.part(variant.fields[0].ty)) {
                Ok(value) => return self.put(variant.build(&mut [value])?),
                Err(second) => error.or_further(second),
            },
            _ => error,
        };
        Err(self.locate(error))
    }

    /// Adds a value of the type that the key gave.
    #[inline(always)]
    pub fn put(&mut self, given: Value) -> Converted<()> {
        let Members::Struct(fields) = &mut self.members else { return self.put_other(given) };
        fields.slots[fields.product.fields[fields.current].slot] = given;
        Ok(())
    }

    fn put_other(&mut self, given: Value) -> Converted<()> {
        match &mut self.members {
            Members::Struct(_) => return self.put(given),
            Members::Dict { dict, key, .. } => {
                insert(dict, key.clone(), given).map_err(|error| self.locate(error))?;
            }
            Members::Variant { value, .. } => *value = given,
            Members::Untyped { values, .. } => values.push(given)?,
        }
        Ok(())
    }

    /// Adds to an error that it arose in the value of the last key.
    #[cold]
    pub fn locate(&self, error: ConvertError) -> ConvertError {
        let (key, index) = match &self.members {
            Members::Struct(it) => return error.in_field(&it.product.fields[it.current].name),
            Members::Variant { variant, .. } => {
                return error.in_field(variant.map_or("", |variant| &variant.name));
            }
            Members::Dict { dict, key, .. } => (key.clone(), dict.as_ref().map_or(0, Dict::len)),
            Members::Untyped { keys, values, .. } => (keys.at(values.len()).owned(), values.len()),
        };
        match (key.as_text(), key.as_int()) {
            (Some(name), _) => error.in_field(name),
            (_, Some(number)) => error.in_field(&number.to_string()),
            _ => error.in_element(index),
        }
    }

    /// Says that the keys are the names of fields, so that untyped data need not keep their order.
    pub fn forget_order(&mut self) {
        if let Members::Untyped { keeps_order, .. } = &mut self.members {
            *keeps_order = false;
        }
    }

    /// How the keys so far have matched the fields of a struct.
    pub fn matcher(&self) -> Option<&Matcher<'s>> {
        if let Members::Struct(fields) = &self.members { Some(&fields.matcher) } else { None }
    }

    /// It takes a reference, since moving a builder would copy a struct's slots. The builder is
    /// of no use afterwards.
    #[inline]
    pub fn finish(&mut self) -> Converted {
        let value = match &mut self.members {
            Members::Struct(fields) => fields.finish(self.ty)?,
            Members::Dict { dict, .. } => dict.take().map(Value::from).unwrap_or_default(),
            Members::Variant { variant: None, .. } => {
                return Err(ConvertError::mismatch(self.ty, "an empty object"));
            }
            Members::Variant { value, .. } => value.take(),
            Members::Untyped { keys, values, keeps_order } => {
                untyped::object(keys, values, *keeps_order)?
            }
        };
        Ok(self.ty.wrap(value)?)
    }
}

impl Fields<'_> {
    #[inline]
    fn finish(&mut self, owner: Ty<'_>) -> Converted {
        if !self.matcher.is_all_exact() {
            self.settle_inexact(owner)?;
        }
        Ok(self.product.build(&mut self.slots)?)
    }

    /// Fills in the fields that may be left out, and refuses what is missing or in doubt.
    fn settle_inexact(&mut self, owner: Ty<'_>) -> Converted<()> {
        for (position, field) in self.product.fields.iter().enumerate() {
            if self.matcher.is_exact(position) {
                continue;
            }
            self.matcher.check(position, "key")?;
            if let Some(at) = self.deferred.iter().position(|(its, _)| *its == position) {
                return Err(self.deferred.swap_remove(at).1.in_field(&field.name));
            }
            if self.matcher.is_missing(position) {
                let ty = owner.part(field.ty);
                if !ty.takes_null() {
                    return Err(self.missing(position, ty).in_field(&field.name));
                }
                self.slots[field.slot] = ty.null()?;
            }
        }
        Ok(())
    }

    #[cold]
    fn missing(&self, position: usize, ty: Ty<'_>) -> ConvertError {
        let error = ConvertError::new(format!("it is missing; expected {}", ty.describe()));
        match self.matcher.nearest_unused(position) {
            Some((key, _)) => error.with_help(format!("the nearest key is {}", quoted(key))),
            None => error,
        }
    }
}

pub(super) fn insert(dict: &mut Option<Dict>, key: Value, value: Value) -> Converted<()> {
    limits::work(128)?;
    let Some(old) = dict.take() else { return Ok(()) };
    let before = old.len();
    match dict.insert(old.with(key, value)?).len() > before {
        true => Ok(()),
        false => Err(ConvertError::new("the key is given twice")),
    }
}
