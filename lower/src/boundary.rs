//! Values that enter the program from the tree or a handler, and values that leave it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ribo_ir::program::{Definition, Shape, Signature, Type};
use ribo_ir::{Data, Numeric};

use crate::{Arm, Binary, Expr, Module, Pattern, Primitive, Record, Reply, Unary, Variant};

/// How many parts of a type, and how far inside it, are rebuilt.
const REBUILT_PARTS: u32 = 96;
const REBUILT_DEPTH: u32 = 4;
/// A wider struct is not rebuilt, or each place that imports one would cost all of its fields.
const REBUILT_FIELDS: usize = 256;

/// The result type of a [`Signature`], as values that enter or leave the program are held to it.
/// Making one costs the size of all the signature's definitions, and a clone nothing, so keep it
/// for a type that crosses in many places.
#[derive(Clone)]
pub struct Boundary {
    signature: Arc<Signature>,
    /// The literal from which the handler learns the type.
    descriptor: Expr,
    needs_export: bool,
}

impl From<&Signature> for Boundary {
    fn from(ty: &Signature) -> Boundary {
        let declared = ty.definitions.values().flat_map(|definition| match &definition.shape {
            Shape::Struct(fields) => Vec::from_iter(fields.iter().map(|(_, ty)| ty)),
            Shape::Enum(variants) => variants.iter().flat_map(|it| &it.payload).collect(),
        });
        let descriptor = ty.result.simple_name().map_or_else(|| ty.to_data(), Data::from);
        Boundary {
            signature: Arc::new(ty.clone()),
            descriptor: Expr::literal(descriptor),
            needs_export: declared.chain([&ty.result]).any(needs_export)
                || ty.definitions.values().any(|it| it.tag.is_some() || !it.outer_names.is_empty()),
        }
    }
}

impl Boundary {
    /// The literal from which an operation of the library learns the type.
    pub fn descriptor(&self) -> Expr {
        self.descriptor.clone()
    }
}

impl Module {
    /// `value`, which came from outside, as a value of the type `ty`. If it does not fit,
    /// the program stops with `type_mismatch` and a message that starts with `subject`.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Signature};
    /// # use ribo_ir::program::Type;
    /// let mut module = Module::new();
    /// let rate = module.import_value(Expr::read_tree("rate"), &Signature::of(Type::Float), "the rate");
    /// # module.finish(rate, None).unwrap();
    /// ```
    pub fn import_value(&mut self, value: Expr, ty: impl Into<Boundary>, subject: &str) -> Expr {
        let Boundary { signature, descriptor, .. } = ty.into();
        let checked = convert("check", value, descriptor, subject);
        let mut rebuilder =
            Rebuilder { module: self, definitions: &signature.definitions, parts: REBUILT_PARTS };
        rebuilder.rebuild(checked, &signature.result, None, 0)
    }
}

impl Expr {
    /// This value of the type `ty`, for a reader that does not know the type: an unsigned integer
    /// no longer passes for a negative one, a set becomes an array, and fields get their outer names.
    pub fn exported(self, ty: impl Into<Boundary>) -> Expr {
        let Boundary { descriptor, needs_export, .. } = ty.into();
        if needs_export { convert("export", self, descriptor, "the value") } else { self }
    }
}

fn convert(operation: &str, value: Expr, descriptor: Expr, subject: &str) -> Expr {
    let args = [("value", value), ("descriptor", descriptor), ("subject", Expr::text(subject))];
    Expr::dispatch("ribo/data", operation, args, Reply::Value)
}

fn needs_export(ty: &Type) -> bool {
    match ty {
        Type::UInt | Type::Set(_) => true,
        Type::Array(element) => needs_export(element),
        Type::Dict(key, value) => needs_export(key) || needs_export(value),
        Type::Tuple(parts) | Type::Named(_, parts) => parts.iter().any(needs_export),
        _ => false,
    }
}

/// A compiler knows nothing of a handler's reply, and would make general code for all that uses it.
/// So the reply is built again from operations whose results have an evident kind. Arrays and dicts
/// are left alone: each use of a constant is charged its steps, which must not grow with the data.
struct Rebuilder<'a> {
    module: &'a mut Module,
    definitions: &'a BTreeMap<String, Definition>,
    parts: u32,
}

/// What the parameters of a definition stand for. They are looked up, since substituting them would
/// multiply the size of `Nest<(T, T)>` at each level.
struct Arguments<'t> {
    types: &'t [Type],
    /// For the parameters in `types`.
    outer: Option<&'t Arguments<'t>>,
}

impl Rebuilder<'_> {
    fn rebuild(&mut self, value: Expr, ty: &Type, given: Option<&Arguments>, depth: u32) -> Expr {
        self.module.budget.allocate(512);
        if let (&Type::Parameter(position), Some(given)) = (ty, given)
            && let Some(argument) = given.types.get(position as usize)
        {
            return self.rebuild(value, argument, given.outer, depth);
        }
        let Some(parts) = self.parts.checked_sub(1) else { return value };
        self.parts = parts;
        let cast = |from, to| Unary::Convert { from, to };
        match ty {
            Type::Int | Type::UInt => value.unary(cast(Numeric::Float, Numeric::Int)),
            Type::Float => value.unary(cast(Numeric::Int, Numeric::Float)),
            Type::Bool => value.binary(Binary::Equal, Expr::bool(true)),
            Type::Text => Expr::primitive(Primitive::Format, [value, Expr::text("")]),
            _ if depth == REBUILT_DEPTH => value,
            Type::Tuple(types) => self.opened(value, |this, whole| {
                let part = |(at, ty)| this.rebuild(whole.clone().element(at), ty, given, depth + 1);
                Expr::tuple(types.iter().enumerate().map(part))
            }),
            Type::Named(name, types) => match self.definitions.get(name) {
                Some(definition) => {
                    self.defined(value, definition, &Arguments { types, outer: given }, depth + 1)
                }
                None => value,
            },
            _ => value,
        }
    }

    fn defined(&mut self, value: Expr, of: &Definition, given: &Arguments, depth: u32) -> Expr {
        match &of.shape {
            Shape::Struct(fields) if fields.len() > REBUILT_FIELDS => value,
            Shape::Struct(fields) => self.opened(value, |this, whole| {
                let names = fields.iter().map(|(name, _)| 3 * name.len()).sum::<usize>();
                this.module.budget.allocate(of.entity_type.len() + names);
                let record = Record::new(&of.entity_type, fields.iter().map(|(name, _)| name));
                let fields = fields.iter().map(|(name, ty)| {
                    (name, this.rebuild(whole.clone().field(name), ty, Some(given), depth))
                });
                Expr::record(&record, fields)
            }),
            Shape::Enum(variants) if (1..=self.parts as usize).contains(&variants.len()) => {
                self.parts -= variants.len() as u32;
                value.match_exhaustive(variants.iter().map(|declared| {
                    self.module.budget.allocate(of.entity_type.len() + declared.name.len());
                    let variant =
                        Variant::new(&of.entity_type, &declared.name).with_fields(&declared.fields);
                    let types = declared.payload.iter();
                    let locals = Vec::from_iter(types.clone().map(|_| self.module.local("part")));
                    let parts = types
                        .zip(&locals)
                        .map(|(ty, local)| self.rebuild(local.get(), ty, Some(given), depth));
                    let rebuilt = Expr::variant(&variant, parts);
                    Arm::new(Pattern::variant(&variant, locals), rebuilt)
                }))
            }
            Shape::Enum(_) => value,
        }
    }

    /// Binds `value`, for `rest` to read any number of times.
    fn opened(&mut self, value: Expr, rest: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let whole = self.module.local("whole");
        Expr::block([Expr::let_(whole, value)], rest(self, whole.get()))
    }
}
