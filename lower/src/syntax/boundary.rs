//! Values that enter the program from the tree or a handler, and values that leave it.

use std::collections::BTreeMap;

use ribo_ir::program::{Definition, Shape, Signature, Type};
use ribo_ir::{Data, Numeric};

use super::{Arm, Binary, Expr, Kind, Pattern, Primitive, Record, Reply, Unary, Variant};
use crate::Module;

/// How many parts of a type, and how far inside it, are rebuilt.
const REBUILT_PARTS: u32 = 96;
const REBUILT_DEPTH: u32 = 4;

impl Module {
    /// `value`, which came from outside, as a value of the signature's result type. If it does not
    /// fit, the program stops with `type_mismatch` and a message that starts with `subject`.
    ///
    /// ```
    /// # use ribo_lower::{Expr, Module, Signature};
    /// # use ribo_ir::program::Type;
    /// let mut module = Module::new();
    /// let rate = module.import_value(Expr::read_tree("rate"), &Signature::of(Type::Float), "the rate");
    /// # module.finish(rate, None).unwrap();
    /// ```
    pub fn import_value(&mut self, value: Expr, ty: &Signature, subject: &str) -> Expr {
        let checked = convert("check", value, ty, subject);
        let mut rebuilder =
            Rebuilder { module: self, definitions: &ty.definitions, parts: REBUILT_PARTS };
        rebuilder.rebuild(checked, &ty.result, 0)
    }
}

impl Expr {
    /// This value of the signature's result type, for a reader that does not know the type: an
    /// unsigned integer no longer passes for a negative one.
    pub fn exported(self, ty: &Signature) -> Expr {
        let declared = ty.definitions.values().flat_map(|definition| match &definition.shape {
            Shape::Struct(fields) => Vec::from_iter(fields.iter().map(|(_, ty)| ty)),
            Shape::Enum(variants) => variants.iter().flat_map(|it| &it.payload).collect(),
        });
        let needs_it = declared.chain([&ty.result]).any(mentions_unsigned);
        if needs_it { convert("export", self, ty, "the value") } else { self }
    }
}

fn convert(operation: &str, value: Expr, ty: &Signature, subject: &str) -> Expr {
    let descriptor = ty.result.simple_name().map_or_else(|| ty.to_data(), Data::from);
    let descriptor = Expr::new(Kind::Literal(descriptor));
    let args = [("value", value), ("descriptor", descriptor), ("subject", Expr::text(subject))];
    Expr::dispatch("ribo/data", operation, args, Reply::Value)
}

fn mentions_unsigned(ty: &Type) -> bool {
    match ty {
        Type::UInt => true,
        Type::Array(element) => mentions_unsigned(element),
        Type::Dict(key, value) => mentions_unsigned(key) || mentions_unsigned(value),
        Type::Tuple(parts) | Type::Named(_, parts) => parts.iter().any(mentions_unsigned),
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

impl Rebuilder<'_> {
    fn rebuild(&mut self, value: Expr, ty: &Type, depth: u32) -> Expr {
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
                let part = |(at, ty)| this.rebuild(whole.clone().element(at), ty, depth + 1);
                Expr::tuple(types.iter().enumerate().map(part))
            }),
            Type::Named(name, arguments) => match self.definitions.get(name) {
                Some(definition) => self.defined(value, definition, arguments, depth + 1),
                None => value,
            },
            _ => value,
        }
    }

    fn defined(&mut self, value: Expr, of: &Definition, arguments: &[Type], depth: u32) -> Expr {
        match &of.shape {
            Shape::Struct(fields) => self.opened(value, |this, whole| {
                let record = Record::new(&of.entity_type, fields.iter().map(|(name, _)| name));
                let fields = fields.iter().map(|(name, ty)| {
                    (
                        name,
                        this.rebuild(whole.clone().field(name), &ty.substitute(arguments), depth),
                    )
                });
                Expr::record(&record, fields)
            }),
            Shape::Enum(variants) if (1..=self.parts as usize).contains(&variants.len()) => {
                self.parts -= variants.len() as u32;
                value.match_exhaustive(variants.iter().map(|declared| {
                    let variant = Variant::new(&of.entity_type, &declared.name);
                    let types = declared.payload.iter();
                    let locals = Vec::from_iter(types.clone().map(|_| self.module.local("part")));
                    let parts = types.zip(&locals).map(|(ty, local)| {
                        self.rebuild(local.get(), &ty.substitute(arguments), depth)
                    });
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
