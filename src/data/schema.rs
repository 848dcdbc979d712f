//! A signature's types, made ready for building and taking apart values: each generic type is
//! instantiated once, and each record's class is interned once.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use foldhash::HashMap;
use indexmap::IndexSet;
use ribo_engine::runtime::Result;
use ribo_engine::runtime::value::{Class, ClassId, Family, Record, Value};
pub(super) use ribo_ir::program::fold_name as fold;
use ribo_ir::program::{Definition, Shape, Signature, Type};
use ribo_ir::{VARIANT_FIELD, key_order};

pub(super) const OPTION: &str = "ribo/Option";
pub(super) const TUPLE: &str = "ribo/tuple";

/// Ends the instantiation of a type like `enum E<T> { A(E<[T]>) }`, which has no end of its own.
const MAX_TYPES: usize = 10_000;

/// It belongs to the runner in which it was made, for as long as that keeps its generation.
pub struct Schema {
    forms: Vec<Form>,
    parameters: Vec<Id>,
    result: Id,
}

/// One of a schema's types.
#[derive(Clone, Copy)]
pub struct Ty<'s> {
    schema: &'s Schema,
    pub(super) form: &'s Form,
}

pub(super) type Id = usize;

pub(super) const ANY: Id = 0;

pub(super) enum Form {
    Any,
    Unit,
    Bool,
    Int,
    UInt,
    Float,
    Text,
    Array(Id),
    Dict(Id, Id),
    Tuple(Product),
    Struct(Product),
    Option(Box<Optional>),
    Enum(Variants),
    /// A type whose values are not data, as a message describes it.
    Opaque(&'static str),
}

/// A struct, a tuple or one variant.
pub(super) struct Product {
    pub name: String,
    pub class: ClassId,
    /// In declared order.
    pub fields: Vec<Field>,
    pub names: Names,
}

pub(super) struct Field {
    pub name: String,
    pub ty: Id,
    /// Its position in the record.
    pub slot: usize,
}

pub(super) struct Optional {
    pub inner: Id,
    pub some: ClassId,
    pub none: ClassId,
}

pub(super) struct Variants {
    pub all: Vec<Product>,
    pub names: Names,
}

/// Finds a name as it is, or else however it is capitalised and its words are joined.
pub(super) struct Names {
    exact: HashMap<String, usize>,
    /// `None` where two names fold alike.
    folded: HashMap<String, Option<usize>>,
}

impl Schema {
    pub fn new(signature: &Signature) -> Result<Self> {
        let mut builder = Builder {
            definitions: &signature.definitions,
            keys: IndexSet::from([Key::Simple(&Type::Any)]),
            unbuilt: VecDeque::from([Key::Simple(&Type::Any)]),
        };
        let parameters = signature.parameters.iter().map(|(_, ty)| builder.id(ty, &[])).collect();
        let result = builder.id(&signature.result, &[]);
        let mut forms = Vec::new();
        while let Some(key) = builder.unbuilt.pop_front() {
            forms.push(builder.form(key)?);
        }
        Ok(Self { forms, parameters, result })
    }

    /// Takes nothing, and gives a value of any type.
    pub fn untyped() -> Self {
        Self { forms: vec![Form::Any], parameters: Vec::new(), result: ANY }
    }

    /// The type of any value, which belongs to no runner.
    pub fn any() -> Ty<'static> {
        static UNTYPED: LazyLock<Schema> = LazyLock::new(Schema::untyped);
        UNTYPED.result()
    }

    #[inline]
    pub fn parameter(&self, position: usize) -> Ty<'_> {
        self.result().part(self.parameters[position])
    }

    pub fn parameters(&self) -> impl Iterator<Item = Ty<'_>> {
        self.parameters.iter().map(|&id| self.result().part(id))
    }

    #[inline]
    pub fn result(&self) -> Ty<'_> {
        Ty { schema: self, form: &self.forms[self.result] }
    }

    /// All that can be read for the parameters, for compiling before any of it has been.
    #[cfg(feature = "jit")]
    pub fn domain(&self) -> ribo_engine::Domain {
        let sets = self.forms.iter().map(super::domain::values).collect();
        ribo_engine::Domain { sets, parameters: self.parameters.clone() }
    }
}

impl Ty<'_> {
    /// Another type of the same schema.
    #[inline]
    pub(super) fn part(self, id: Id) -> Self {
        Self { form: &self.schema.forms[id], ..self }
    }

    /// What an `Option` holds, or any other type itself.
    #[inline]
    pub(super) fn required(self) -> Self {
        if let Form::Option(optional) = self.form { self.part(optional.inner) } else { self }
    }
}

impl Product {
    /// Moves `slots`, which are in the record's order, into a value.
    #[inline]
    pub fn build(&self, slots: &mut [Value]) -> Result<Value> {
        Record::new(self.class, slots).map(Value::from)
    }
}

impl Optional {
    #[inline]
    pub fn none(&self) -> Result<Value> {
        Record::new(self.none, &mut []).map(Value::from)
    }

    #[inline]
    pub fn some(&self, value: Value) -> Result<Value> {
        Record::new(self.some, &mut [value]).map(Value::from)
    }
}

impl Names {
    fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let (mut exact, mut folded) = (HashMap::default(), HashMap::default());
        for (position, name) in names.enumerate() {
            exact.insert(name.to_owned(), position);
            folded.entry(fold(name)).and_modify(|other| *other = None).or_insert(Some(position));
        }
        Self { exact, folded }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&fold(name))?)
    }
}

struct Builder<'a> {
    definitions: &'a BTreeMap<String, Definition>,
    /// By [`Id`].
    keys: IndexSet<Key<'a>>,
    unbuilt: VecDeque<Key<'a>>,
}

/// A type whose parts are shared, so that substitution cannot make it grow.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key<'a> {
    Simple(&'a Type),
    Array(Id),
    Dict(Id, Id),
    Tuple(Vec<Id>),
    Named(&'a str, Vec<Id>),
}

impl<'a> Builder<'a> {
    fn id(&mut self, ty: &'a Type, arguments: &[Id]) -> Id {
        let mut one = |part: &'a Type| ribo_stack::recurse(|| self.id(part, arguments));
        let key = match ty {
            Type::Parameter(position) => return *arguments.get(*position as usize).unwrap_or(&ANY),
            Type::Array(element) => Key::Array(one(element)),
            Type::Dict(key, value) => Key::Dict(one(key), one(value)),
            Type::Tuple(parts) => Key::Tuple(parts.iter().map(one).collect()),
            Type::Named(name, parts) => Key::Named(name, parts.iter().map(one).collect()),
            simple => Key::Simple(simple),
        };
        let (id, is_new) = self.keys.insert_full(key.clone());
        self.unbuilt.extend(is_new.then_some(key));
        id
    }

    fn form(&mut self, key: Key<'a>) -> Result<Form> {
        Ok(match key {
            Key::Simple(Type::Any) => Form::Any,
            Key::Simple(Type::Unit) => Form::Unit,
            Key::Simple(Type::Bool) => Form::Bool,
            Key::Simple(Type::Int) => Form::Int,
            Key::Simple(Type::UInt) => Form::UInt,
            Key::Simple(Type::Float) => Form::Float,
            Key::Simple(Type::Text) => Form::Text,
            Key::Simple(_) => Form::Opaque("a function"),
            Key::Array(element) => Form::Array(element),
            Key::Dict(key, value) => Form::Dict(key, value),
            Key::Tuple(parts) => Form::Tuple(product("", TUPLE, None, numbered(parts))?),
            Key::Named(..) if self.keys.len() > MAX_TYPES => Form::Opaque("a type that never ends"),
            Key::Named(name, arguments) => match self.definitions.get(name) {
                Some(definition) => self.defined(name, definition, &arguments)?,
                None => Form::Opaque("a type that the program does not define"),
            },
        })
    }

    fn defined(
        &mut self,
        name: &str,
        definition: &'a Definition,
        arguments: &[Id],
    ) -> Result<Form> {
        let entity_type = &definition.entity_type;
        let variants = match &definition.shape {
            Shape::Enum(variants) => variants,
            Shape::Struct(fields) => {
                let typed = fields.iter().map(|(name, ty)| (name.clone(), self.id(ty, arguments)));
                let product = product(name, entity_type, None, typed.collect())?;
                // A signature is not trusted, and the runtime relies on what a class may hold.
                let names = &product.names.exact;
                let is_sound = names.len() == fields.len() && !names.contains_key(VARIANT_FIELD);
                return Ok(if is_sound {
                    Form::Struct(product)
                } else {
                    Form::Opaque("a malformed struct")
                });
            }
        };
        let all = variants.iter().map(|variant| {
            let payload = variant.payload.iter().map(|ty| self.id(ty, arguments)).collect();
            product(&variant.name, entity_type, Some(&variant.name), numbered(payload))
        });
        let all = all.collect::<Result<Vec<_>>>()?;
        let find = |name, size| all.iter().find(|it| it.name == name && it.fields.len() == size);
        if let (OPTION, Some(some), Some(none)) = (&**entity_type, find("Some", 1), find("None", 0))
        {
            let (inner, none) = (some.fields[0].ty, none.class);
            return Ok(Form::Option(Box::new(Optional { inner, some: some.class, none })));
        }
        let names = Names::new(all.iter().map(|variant| &*variant.name));
        Ok(Form::Enum(Variants { all, names }))
    }
}

fn numbered(types: Vec<Id>) -> Vec<(String, Id)> {
    types.into_iter().enumerate().map(|(position, ty)| (position.to_string(), ty)).collect()
}

fn product(
    name: &str,
    entity_type: &str,
    tag: Option<&str>,
    fields: Vec<(String, Id)>,
) -> Result<Product> {
    let mut sorted: Vec<_> = fields.iter().map(|(name, _)| name.as_str().into()).collect();
    sorted.sort_by(|a: &std::sync::Arc<str>, b| key_order(a, b));
    let family = Family::Entity { type_name: entity_type.into(), tag: tag.map(Into::into) };
    let class = Class { family, fields: sorted };
    let fields = Vec::from_iter(fields.into_iter().map(|(name, ty)| Field {
        slot: class.slot(&name).expect("the class has these fields"),
        name,
        ty,
    }));
    let names = Names::new(fields.iter().map(|field| &*field.name));
    Ok(Product { name: name.to_owned(), class: class.intern()?, fields, names })
}
