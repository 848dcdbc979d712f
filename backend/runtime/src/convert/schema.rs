//! A signature's types, made ready for building and taking apart values: each generic type is
//! instantiated once, and each record's class is interned once.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, LazyLock};

use foldhash::HashSet;
use indexmap::IndexSet;
use ribo_ir::program::{Definition, Shape, Signature, Type};
use ribo_ir::{VARIANT_FIELD, key_order};

use super::types::{
    DictTy, Field, OPTION, Optional, Product, SetTy, TUPLE, Ty, TyId, TyKind, Variants,
};
use super::{JSON, JsonTy, Names, ScalarTy};
use crate::access::HeapAccess;
use crate::fault::Result;
use crate::limits;
use crate::scalars::ScalarKind;
use crate::value::{Class, Family, Template};

/// Ends the instantiation of a type like `enum E<T> { A(E<[T]>) }`, which has no end of its own.
const MAX_TYPES: usize = 10_000;
const ENDLESS: TyKind = TyKind::Opaque("a type that never ends");
/// About what a type or one of its fields takes, besides its name.
const PART_BYTES: usize = 192;

/// Its classes belong to the heap in which it was made.
pub struct Schema {
    kinds: Arc<[TyKind]>,
    parameters: Vec<TyId>,
    result: TyId,
    bytes: usize,
}

/// A type that another thread may [pack](super::Packed) values for, but make none of.
pub struct SharedTy(Schema);

impl SharedTy {
    #[inline]
    pub fn get(&self) -> Ty<'_> {
        self.0.result()
    }
}

impl Ty<'_> {
    /// `None` for a type that is in no schema, for which nothing can be packed.
    pub fn shared(self) -> Option<SharedTy> {
        let kinds = self.schema.kinds.clone();
        let result = kinds.iter().position(|kind| std::ptr::eq(kind, self.kind))?;
        Some(SharedTy(Schema { kinds, parameters: Vec::new(), result, bytes: 0 }))
    }
}

impl Schema {
    /// In every schema, the position of [`TyKind::Any`].
    pub const ANY: TyId = 0;

    pub fn new(_: HeapAccess, signature: &Signature) -> Result<Self> {
        let mut instances = Instances {
            definitions: &signature.definitions,
            keys: IndexSet::from_iter([Key::Simple(&Type::Any)]),
            unbuilt: VecDeque::from([Key::Simple(&Type::Any)]),
            bytes: 0,
        };
        let parameters = signature.parameters.iter().map(|(_, ty)| instances.id(ty, &[])).collect();
        let result = instances.id(&signature.result, &[]);
        let mut kinds = Vec::new();
        while let Some(key) = instances.unbuilt.pop_front() {
            kinds.push(instances.kind(key)?);
        }
        find_cores_of_options(&mut kinds);
        Ok(Self { kinds: kinds.into(), parameters, result, bytes: instances.bytes })
    }

    #[inline]
    pub fn parameter(&self, position: usize) -> Ty<'_> {
        self.result().part(self.parameters[position])
    }

    pub fn parameters(&self) -> &[TyId] {
        &self.parameters
    }

    #[inline]
    pub fn result(&self) -> Ty<'_> {
        Ty { schema: self, kind: &self.kinds[self.result] }
    }

    pub fn result_id(&self) -> TyId {
        self.result
    }

    /// All of its types, by [`TyId`].
    #[inline]
    pub fn kinds(&self) -> &[TyKind] {
        &self.kinds
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// The types without parts need no classes, so they belong to no heap.
impl Ty<'static> {
    pub fn any(_: HeapAccess) -> Self {
        Self::without_parts(&TyKind::Any)
    }

    pub fn untyped(_: HeapAccess) -> Self {
        Self::without_parts(&TyKind::Untyped)
    }

    /// One of [`Type::SIMPLE`].
    pub(crate) fn simple(ty: &Type) -> Option<Self> {
        Some(Self::without_parts(match ty {
            Type::Any => &TyKind::Any,
            Type::Unit => &TyKind::Unit,
            Type::Bool => &TyKind::Bool,
            Type::Int => &TyKind::Int,
            Type::UInt => &TyKind::UInt,
            Type::Float => &TyKind::Float,
            Type::Text => &TyKind::Text,
            _ => return None,
        }))
    }

    fn without_parts(kind: &'static TyKind) -> Self {
        static ONLY_ANY: LazyLock<Schema> = LazyLock::new(|| Schema {
            kinds: [TyKind::Any].into(),
            parameters: Vec::new(),
            result: Schema::ANY,
            bytes: 0,
        });
        Self { schema: &ONLY_ANY, kind }
    }
}

/// The instances of generic types that have been met so far.
struct Instances<'a> {
    definitions: &'a BTreeMap<String, Definition>,
    /// By [`TyId`].
    keys: IndexSet<Key<'a>, foldhash::fast::RandomState>,
    unbuilt: VecDeque<Key<'a>>,
    bytes: usize,
}

/// A type whose parts are shared, so that substitution cannot make it grow.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key<'a> {
    Simple(&'a Type),
    Array(TyId),
    Dict(TyId, TyId),
    Set(TyId),
    Tuple(Vec<TyId>),
    Named(&'a str, Vec<TyId>),
}

impl<'a> Instances<'a> {
    fn id(&mut self, ty: &'a Type, arguments: &[TyId]) -> TyId {
        let mut one = |part: &'a Type| ribo_stack::recurse(|| self.id(part, arguments));
        let key = match ty {
            Type::Parameter(position) => {
                return *arguments.get(*position as usize).unwrap_or(&Schema::ANY);
            }
            Type::Array(element) | Type::Stream(element) => Key::Array(one(element)),
            Type::Dict(key, value) => Key::Dict(one(key), one(value)),
            Type::Set(item) => Key::Set(one(item)),
            Type::Tuple(parts) => Key::Tuple(parts.iter().map(one).collect()),
            Type::Named(name, parts) => Key::Named(name, parts.iter().map(one).collect()),
            simple => Key::Simple(simple),
        };
        self.intern(key)
    }

    fn intern(&mut self, key: Key<'a>) -> TyId {
        let (id, is_new) = self.keys.insert_full(key.clone());
        self.unbuilt.extend(is_new.then_some(key));
        id
    }

    fn kind(&mut self, key: Key<'a>) -> Result<TyKind> {
        self.account(PART_BYTES)?;
        Ok(match key {
            Key::Simple(Type::Any) => TyKind::Any,
            Key::Simple(Type::Unit) => TyKind::Unit,
            Key::Simple(Type::Bool) => TyKind::Bool,
            Key::Simple(Type::Int) => TyKind::Int,
            Key::Simple(Type::UInt) => TyKind::UInt,
            Key::Simple(Type::Float) => TyKind::Float,
            Key::Simple(Type::Text) => TyKind::Text,
            Key::Simple(_) => TyKind::Opaque("a function"),
            Key::Array(element) => TyKind::Array(element),
            Key::Dict(key, value) => TyKind::Dict(DictTy {
                key,
                value,
                entry: self.intern(Key::Tuple(vec![key, value])),
            }),
            Key::Set(item) => {
                let [unit, array] =
                    [Key::Simple(&Type::Unit), Key::Array(item)].map(|it| self.intern(it));
                TyKind::Set(SetTy { item, unit, array })
            }
            Key::Tuple(parts) => TyKind::Tuple(self.product("", TUPLE, None, numbered(parts))?),
            Key::Named(..) if self.keys.len() > MAX_TYPES + 8 * self.definitions.len() => ENDLESS,
            Key::Named(name, arguments) => match self.definitions.get(name) {
                Some(definition) => self.defined(name, definition, &arguments)?,
                None => TyKind::Opaque("a type that the program does not define"),
            },
        })
    }

    fn defined(
        &mut self,
        name: &'a str,
        definition: &'a Definition,
        arguments: &[TyId],
    ) -> Result<TyKind> {
        let entity_type = &definition.entity_type;
        if let Some(kind) = ScalarKind::of(entity_type) {
            let [int, text] = [&Type::Int, &Type::Text].map(|it| self.intern(Key::Simple(it)));
            let typed = |&name: &&str| {
                (name.into(), if matches!(name, "zone" | "pattern") { text } else { int })
            };
            let product =
                self.product(name, entity_type, None, kind.fields().iter().map(typed).collect())?;
            return Ok(TyKind::Scalar(ScalarTy { kind, product }));
        }
        let variants = match &definition.shape {
            Shape::Enum(_) if entity_type == JSON => return self.json(name).map(TyKind::Json),
            Shape::Enum(variants) => variants,
            Shape::Struct(fields) => {
                let typed = fields.iter().map(|(name, ty)| (name.clone(), self.id(ty, arguments)));
                let typed = typed.collect();
                return self.with_names(name, definition, None, typed);
            }
        };
        // A signature is not trusted, and native code tells a variant's fields by its name.
        let mut seen = HashSet::default();
        if !variants.iter().all(|variant| seen.insert(&variant.name)) {
            return Ok(TyKind::Opaque("a malformed enum"));
        }
        let outer_name = |own: &'a str| definition.outer_names.get(own).map_or(own, String::as_str);
        let all = variants.iter().map(|variant| {
            let payload = Vec::from_iter(variant.payload.iter().map(|ty| self.id(ty, arguments)));
            let (name, tag) = (outer_name(&variant.name), Some(&*variant.name));
            if variant.fields.is_empty() && definition.tag.is_none() {
                return self
                    .product(name, entity_type, tag, numbered(payload))
                    .map(TyKind::Payload);
            }
            self.with_names(
                name,
                definition,
                tag,
                variant.fields.iter().cloned().zip(payload).collect(),
            )
        });
        let payloads = all.collect::<Result<Vec<_>>>()?;
        let find = |name, size| {
            payloads.iter().find_map(|kind| match kind {
                TyKind::Payload(it) if it.name == name && it.fields.len() == size => Some(it),
                _ => None,
            })
        };
        if let (OPTION, Some(some), Some(none)) = (&**entity_type, find("Some", 1), find("None", 0))
        {
            let (inner, some, none) = (some.fields[0].ty, some.class, none.class);
            let templates = [none, some].map(Template::new);
            return Ok(TyKind::Option(Optional { inner, core: (inner, 1), some, none, templates }));
        }
        let own = || variants.iter().map(|variant| &*variant.name);
        let names = Names::with_exact(
            own().map(|it| (outer_name(it), definition.outer_names.contains_key(it))),
        );
        Ok(TyKind::Enum(Variants {
            payloads,
            names,
            own_names: Names::new(own()),
            tag: definition.tag.clone(),
        }))
    }

    /// `name` is what the signature calls the type.
    fn json(&mut self, name: &'a str) -> Result<JsonTy> {
        let json = self.intern(Key::Named(name, Vec::new()));
        let [bool, int, float, text] = [&Type::Bool, &Type::Int, &Type::Float, &Type::Text]
            .map(|it| self.intern(Key::Simple(it)));
        let [array, dict, entry] =
            [Key::Array(json), Key::Dict(text, json), Key::Tuple(vec![text, json])]
                .map(|it| self.intern(it));
        let contents = [None].into_iter().chain([bool, int, float, text, array, dict].map(Some));
        let variants = (JsonTy::VARIANTS.into_iter().zip(contents)).map(|(tag, content)| {
            self.product(tag, JSON, Some(tag), numbered(Vec::from_iter(content)))
        });
        Ok(JsonTy {
            variants: variants.collect::<Result<_>>()?,
            object: DictTy { key: text, value: json, entry },
        })
    }

    /// A struct, or a variant that names its fields.
    fn with_names(
        &mut self,
        name: &str,
        definition: &Definition,
        tag: Option<&str>,
        fields: Vec<(String, TyId)>,
    ) -> Result<TyKind> {
        let outer_name = |own: &str| match tag {
            Some(tag) => definition.outer_names.get(&format!("{tag}.{own}")),
            None => definition.outer_names.get(own),
        };
        let outer = Vec::from_iter(fields.iter().map(|(own, _)| outer_name(own)));
        let shown = fields
            .iter()
            .zip(&outer)
            .map(|((own, _), outer)| (&**outer.unwrap_or(own), outer.is_some()));
        let mut names = Names::with_exact(shown);
        // A signature is not trusted, and the runtime relies on what a class may hold.
        let mut own = HashSet::default();
        if names.has_repeats()
            || fields.iter().any(|(name, _)| name == VARIANT_FIELD || !own.insert(name))
        {
            return Ok(TyKind::Opaque("a malformed struct"));
        }
        let written = outer.iter().flatten().copied().chain(&definition.tag);
        self.account(written.map(|it| 4 * it.len()).sum())?;
        names.tag.clone_from(&definition.tag);
        let mut product =
            Product { names, ..self.product(name, &definition.entity_type, tag, fields)? };
        for (field, outer) in product.fields.iter_mut().zip(outer) {
            product.is_renamed |= outer.inspect(|outer| field.name.clone_from(outer)).is_some();
        }
        Ok(TyKind::Struct(product))
    }

    fn product(
        &mut self,
        name: &str,
        entity_type: &str,
        tag: Option<&str>,
        fields: Vec<(String, TyId)>,
    ) -> Result<Product> {
        let names = fields.iter().map(|(name, _)| &**name).chain([name, entity_type]);
        self.account(names.map(|name| PART_BYTES + 4 * name.len()).sum())?;
        let mut sorted: Vec<Arc<str>> = fields.iter().map(|(name, _)| (**name).into()).collect();
        sorted.sort_by(|a, b| key_order(a, b));
        let family = Family::Entity { type_name: entity_type.into(), tag: tag.map(Into::into) };
        let class = Class { family, fields: sorted };
        let fields = Vec::from_iter(fields.into_iter().map(|(name, ty)| Field {
            slot: class.slot(&name).expect("the class has these fields"),
            name,
            ty,
        }));
        let is_renamed = tag.is_some_and(|own| own != name);
        let (name, names) = (name.to_owned(), Names::default());
        let mut by_slot = Vec::from_iter(0..fields.len());
        by_slot.sort_by_key(|&position| fields[position].slot);
        let class = class.intern()?;
        Ok(Product {
            name,
            class,
            fields,
            names,
            is_renamed,
            by_slot,
            template: Template::new(class),
        })
    }

    /// Instances multiply the size of a signature, so making them heeds the limits.
    fn account(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        limits::work(bytes)?;
        limits::admit_code(self.bytes)
    }
}

fn numbered(types: Vec<TyId>) -> Vec<(String, TyId)> {
    types.into_iter().enumerate().map(|(position, ty)| (position.to_string(), ty)).collect()
}

/// Looks through options of options once, so that building a value need not.
fn find_cores_of_options(kinds: &mut [TyKind]) {
    /// More than a source can write. Only a forged signature has an option that holds itself.
    const MAX_LEVELS: usize = 1_000;
    let core_of = |start: TyId| {
        let inner =
            |&id: &TyId| if let TyKind::Option(it) = &kinds[id] { Some(it.inner) } else { None };
        std::iter::successors(Some(start), inner).zip(0..=MAX_LEVELS).last()
    };
    let cores = Vec::from_iter((0..kinds.len()).filter_map(core_of));
    for (kind, core) in kinds.iter_mut().zip(cores) {
        match kind {
            _ if core.1 == MAX_LEVELS => *kind = ENDLESS,
            TyKind::Option(optional) => optional.core = core,
            _ => {}
        }
    }
}
