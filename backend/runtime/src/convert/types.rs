//! The types of a [`Schema`], with the classes of the records that hold their values.

use ribo_diagnostics::wording::{count, list, quoted};

use super::{ConvertError, Converted, JsonTy, Names, ScalarTy, Schema};
use crate::access::HeapAccess;
use crate::fault::Result;
use crate::value::{Class, ClassId, Template, Value};

/// The entity types of options and tuples.
pub const OPTION: &str = "ribo/Option";
pub const TUPLE: &str = "ribo/tuple";

/// One of a schema's types. Its methods build the values of that type.
#[derive(Clone, Copy)]
pub struct Ty<'s> {
    pub(super) schema: &'s Schema,
    pub kind: &'s TyKind,
}

/// The position of a type in its schema.
pub type TyId = usize;

#[repr(u8)]
pub enum TyKind {
    /// The IR's own data, in which a map has its keys in canonical order.
    Any,
    /// Data that will get its type later. It is like `Any`, but keeps what that type may need: the
    /// order of keys, a `Some` around a null, and the names of a variant's fields.
    Untyped,
    Unit,
    Bool,
    Int,
    UInt,
    Float,
    Text,
    Array(TyId),
    Dict(DictTy),
    Set(SetTy),
    Tuple(Product),
    Struct(Product),
    Option(Optional),
    Enum(Variants),
    Scalar(ScalarTy),
    Json(JsonTy),
    /// One variant of an enum, as the type of what follows its name in `{"Node":[…]}`.
    Payload(Product),
    /// A type whose values are not data, as a message describes it.
    Opaque(&'static str),
}

#[derive(Clone, Copy)]
pub struct DictTy {
    pub key: TyId,
    pub value: TyId,
    /// The tuple of both.
    pub entry: TyId,
}

/// A set is held as a dict whose values are `()`, and is an array in data.
#[derive(Clone, Copy)]
pub struct SetTy {
    pub item: TyId,
    pub unit: TyId,
    /// The array of its items.
    pub array: TyId,
}

/// A struct, a tuple or one variant.
#[non_exhaustive]
pub struct Product {
    pub name: String,
    pub class: ClassId,
    /// In declared order.
    pub fields: Vec<Field>,
    /// The names of a struct's fields. Those of other products go by position.
    pub names: Names,
    /// Whether data has other names for it or its fields than the program has.
    pub(super) is_renamed: bool,
    /// The positions of the fields, in the record's order.
    pub(super) by_slot: Vec<usize>,
    pub(super) template: Template,
}

pub struct Field {
    /// As data has it.
    pub name: String,
    pub ty: TyId,
    /// Its position in the record.
    pub slot: usize,
}

pub struct Optional {
    pub inner: TyId,
    /// The first type inside that is not an option, and how many options are around it.
    pub(super) core: (TyId, usize),
    pub some: ClassId,
    pub none: ClassId,
    /// Of `None` and of `Some`.
    pub(super) templates: [Template; 2],
}

pub struct Variants {
    /// Each is a [`TyKind::Payload`], or for a variant that names its fields a [`TyKind::Struct`].
    pub(super) payloads: Vec<TyKind>,
    pub(super) names: Names,
    /// The names that the program has for them.
    pub(super) own_names: Names,
    /// The key that holds the variant's name, if each is an object with its fields beside that.
    pub tag: Option<String>,
}

impl<'s> Ty<'s> {
    /// A type is made only with this permission, and so stands for it.
    #[inline]
    pub fn heap(self) -> HeapAccess {
        HeapAccess::RUNTIME
    }

    /// Another type of the same schema.
    #[inline]
    pub fn part(self, id: TyId) -> Self {
        Self { kind: &self.schema.kinds()[id], ..self }
    }

    /// The type without the options around it.
    #[inline]
    pub fn required(self) -> Self {
        if let TyKind::Option(optional) = self.kind { self.part(optional.core.0) } else { self }
    }

    /// The type of the value, if this is a variant that has exactly one.
    #[inline]
    pub(super) fn only_value(self) -> Option<Self> {
        let TyKind::Payload(variant) = self.kind else { return None };
        let [only] = &variant.fields[..] else { return None };
        Some(self.part(only.ty))
    }

    /// The type that the data itself must fit. An option and a variant of one value have no data of
    /// their own: `5` is also `Some(5)`, and `{"A":5}` is `A(5)`.
    #[inline]
    pub fn content(self) -> Self {
        self.only_value().unwrap_or(self).required()
    }

    /// Makes a value of this type from a value of its [content](Ty::content).
    #[inline(always)]
    pub fn wrap(self, content: Value) -> Result<Value> {
        match self.kind {
            TyKind::Option(optional) if let TyKind::Json(json) = self.required().kind => {
                optional.wrap(json.wrap(content)?)
            }
            TyKind::Option(optional) => optional.wrap(content),
            TyKind::Json(json) => json.wrap(content),
            TyKind::Payload(variant) => self.wrap_in_variant(variant, content),
            _ => Ok(content),
        }
    }

    #[inline(never)]
    fn wrap_in_variant(self, variant: &Product, content: Value) -> Result<Value> {
        variant.build(&mut [self.part(variant.fields[0].ty).wrap(content)?])
    }

    /// Whether null is one of its values, so that a field of this type may be left out.
    #[inline]
    pub fn takes_null(self) -> bool {
        matches!(self.kind, TyKind::Option(_) | TyKind::Unit | TyKind::Any | TyKind::Untyped)
    }

    /// What its data looks like, for a message.
    pub fn describe(self) -> String {
        match self.content().kind {
            TyKind::Any | TyKind::Untyped | TyKind::Json(_) | TyKind::Option(_) => "JSON".into(),
            TyKind::Scalar(scalar) => scalar.describe().into(),
            TyKind::Unit => "null".into(),
            TyKind::Bool => "`true` or `false`".into(),
            TyKind::Int => "an Int".into(),
            TyKind::UInt => "a UInt".into(),
            TyKind::Float => "a Float".into(),
            TyKind::Text => "a Text".into(),
            TyKind::Array(_) | TyKind::Set(_) => "an array".into(),
            TyKind::Dict(_) => "an object, or an array of pairs".into(),
            TyKind::Tuple(product) | TyKind::Payload(product) => {
                format!("an array of {}", count(product.fields.len(), "value"))
            }
            TyKind::Struct(product) => format!("an object for {}", quoted(&product.name)),
            TyKind::Enum(variants @ Variants { tag: Some(key), .. }) => {
                let names = list(variants.iter().map(|variant| quoted(&variant.name)), "or");
                format!("an object whose {} is {names}", quoted(key))
            }
            TyKind::Enum(variants) => {
                let written = variants.iter().map(|variant| match variant.fields.len() {
                    0 => quoted(&variant.name),
                    _ if has_names(&variant.class.get()) => {
                        quoted(&format!("{{\"{}\":{{…}}}}", variant.name))
                    }
                    _ => quoted(&format!("{{\"{}\":[…]}}", variant.name)),
                });
                list(written, "or")
            }
            TyKind::Opaque(what) => (*what).into(),
        }
    }

    /// The variant of this enum that `name` stands for, and the type of its payload.
    #[inline]
    pub fn find_variant(self, name: &str) -> Option<(&'s Product, Self)> {
        self.variant_at(self.variants()?.names.find_variant(name)?)
    }

    /// The same for the tag of a program's own value.
    #[inline]
    pub fn own_variant(self, tag: &str) -> Option<(&'s Product, Self)> {
        self.variant_at(self.variants()?.own_names.find(tag)?)
    }

    /// The key that holds the variant's name, if this is a tagged enum. A reader looks that up
    /// first, and reads the whole object as the type that [`Ty::tagged_variant`] gives.
    #[inline]
    pub fn tag_key(self) -> Option<&'s str> {
        self.variants()?.tag.as_deref()
    }

    /// `name` is the text at that key, if there is one.
    pub fn tagged_variant(self, name: Option<&str>) -> Converted<Self> {
        let found = || name.map_or("no text at that key".into(), quoted);
        let variant = name.and_then(|name| self.find_variant(name));
        variant.map(|(_, ty)| ty).ok_or_else(|| ConvertError::mismatch(self, &found()))
    }

    #[inline]
    fn variants(self) -> Option<&'s Variants> {
        if let TyKind::Enum(variants) = self.content().kind { Some(variants) } else { None }
    }

    #[inline]
    pub fn variant_at(self, position: usize) -> Option<(&'s Product, Self)> {
        let kind = self.variants()?.payloads.get(position)?;
        let (TyKind::Payload(variant) | TyKind::Struct(variant)) = kind else { return None };
        Some((variant, Self { kind, ..self }))
    }
}

/// Whether a variant of this class names its fields, rather than numbering them from "0".
pub fn has_names(class: &Class) -> bool {
    class.fields.first().is_some_and(|first| &**first != "0")
}

impl Product {
    /// In the record's order.
    #[inline]
    pub fn fields_by_slot(&self) -> impl Iterator<Item = &Field> {
        self.by_slot.iter().map(|&position| &self.fields[position])
    }

    /// Moves `slots`, which are in the record's order, into a value.
    #[inline(always)]
    pub fn build(&self, slots: &mut [Value]) -> Result<Value> {
        self.template.build(slots)
    }
}

impl Optional {
    #[inline]
    pub(crate) fn of(&self, content: Option<Value>) -> Result<Value> {
        content.map_or_else(|| self.none(), |content| self.some(content))
    }

    #[inline]
    fn wrap(&self, core: Value) -> Result<Value> {
        (1..self.core.1).try_fold(self.some(core)?, |value, _| self.some(value))
    }

    #[inline]
    pub(super) fn none(&self) -> Result<Value> {
        self.templates[0].build(&mut [])
    }

    #[inline]
    pub(super) fn some(&self, value: Value) -> Result<Value> {
        self.templates[1].build(&mut [value])
    }
}

impl Variants {
    /// Of the variant that `name` stands for in data.
    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.find_variant(name)
    }

    #[inline]
    pub(super) fn at(&self, position: usize) -> &Product {
        match &self.payloads[position] {
            TyKind::Payload(variant) | TyKind::Struct(variant) => variant,
            // A variant that is malformed is found by no reader.
            _ => unreachable!("a word is packed only for a variant that has a record"),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Product> {
        self.payloads.iter().filter_map(|kind| match kind {
            TyKind::Payload(variant) | TyKind::Struct(variant) => Some(variant),
            _ => None,
        })
    }
}
