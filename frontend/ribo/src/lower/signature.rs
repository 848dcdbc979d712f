//! A function's types in the form that hosts read, to convert its arguments and result.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use ribo_ir::program::{Definition, Shape, Signature, Type, Variant};

use crate::hir::{self, AdtId, DefinitionId, Program};
use crate::limits::recurse;
use crate::types::{Head, Ty};

pub fn of(id: DefinitionId, program: &Program) -> Signature {
    let definition = &program.definitions[id];
    let mut writer = Writer { program, mentioned: Vec::new() };
    let parameters = (1..).zip(&definition.params).map(|(ordinal, param)| {
        let name = param
            .name
            .map_or_else(|| format!("argument_{ordinal}"), |name| program.symbols[name].to_owned());
        (name, writer.ty(param.ty))
    });
    let parameters = parameters.collect();
    let result = writer.ty(definition.result);
    writer.finish(parameters, result)
}

/// A signature without parameters, whose result is `ty`.
pub fn of_type(ty: Ty, program: &Program) -> Signature {
    let mut writer = Writer { program, mentioned: Vec::new() };
    let result = writer.ty(ty);
    writer.finish(Vec::new(), result)
}

/// What `ribo/stream` needs to know: the same for `Option<ty>`.
pub fn of_option(ty: Ty, program: &Program) -> Signature {
    let mut writer = Writer { program, mentioned: vec![hir::OPTION] };
    let option = Type::Named(writer.name(hir::OPTION), vec![writer.ty(ty)]);
    writer.finish(Vec::new(), option)
}

/// What `ribo/json` needs to know: the same for `(Result<ty, Text>, Json)`.
pub fn for_json(ty: Ty, program: &Program) -> Signature {
    let mut writer = Writer { program, mentioned: vec![hir::RESULT, hir::JSON] };
    let outcome = Type::Named(writer.name(hir::RESULT), vec![writer.ty(ty), Type::Text]);
    let json = Type::Named(writer.name(hir::JSON), Vec::new());
    writer.finish(Vec::new(), Type::Tuple(vec![outcome, json]))
}

struct Writer<'a> {
    program: &'a Program,
    /// The structs and enums whose definitions may still be missing.
    mentioned: Vec<AdtId>,
}

impl Writer<'_> {
    fn finish(mut self, parameters: Vec<(String, Type)>, result: Type) -> Signature {
        let mut definitions = BTreeMap::new();
        while let Some(adt) = self.mentioned.pop() {
            if self.program.types.budget.is_exhausted() {
                break;
            }
            definitions.entry(self.name(adt)).or_insert_with(|| self.definition(adt));
        }
        Signature { parameters, result, definitions }
    }

    fn ty(&mut self, ty: Ty) -> Type {
        let (head, args) = (self.program.types.head(ty), self.program.types.args(ty));
        self.charge(if let Head::Adt(adt) = head { &self.program.adts[adt].full_name } else { "" });
        if self.program.types.budget.is_exhausted() {
            return Type::Any;
        }
        let mut args: Vec<_> = recurse(|| args.iter().map(|&arg| self.ty(arg)).collect());
        let mut take_last = || Box::new(args.pop().unwrap_or(Type::Unit));
        match head {
            Head::Int => Type::Int,
            Head::UInt => Type::UInt,
            Head::Float => Type::Float,
            Head::Bool => Type::Bool,
            Head::Text => Type::Text,
            Head::Tuple if ty == Ty::UNIT => Type::Unit,
            Head::Tuple => Type::Tuple(args),
            Head::Array => Type::Array(take_last()),
            Head::Dict => {
                let value = take_last();
                Type::Dict(take_last(), value)
            }
            Head::Set => Type::Set(take_last()),
            Head::Stream => Type::Stream(take_last()),
            Head::Function => {
                let result = take_last();
                Type::Function(args, result)
            }
            Head::Adt(adt) => {
                self.mentioned.push(adt);
                Type::Named(self.name(adt), args)
            }
            Head::Param(position, _) => Type::Parameter(position),
            Head::Heap | Head::Var(_) | Head::Error => Type::Any,
        }
    }

    /// A signature is copied for the toolkit and the IR's builder, and then encoded.
    fn charge(&self, name: &str) {
        self.program.types.budget.allocate(256 + 4 * name.len());
    }

    /// `Option` and `Result` go by their short names, so a root file's namesakes give way.
    fn name(&self, id: AdtId) -> String {
        let adt = &self.program.adts[id];
        match (id, &*adt.full_name) {
            (hir::OPTION | hir::RESULT, _) => self.program.symbols[adt.name.symbol].to_owned(),
            (_, name @ ("Option" | "Result")) => format!("own {name}"),
            (_, name) if adt.is_superseded => format!("earlier {name} {}", id.index()),
            (_, name) => name.to_owned(),
        }
    }

    fn definition(&mut self, id: AdtId) -> Definition {
        let (adt, symbols) = (&self.program.adts[id], &self.program.symbols);
        let fields = adt.fields().into_iter().flat_map(|fields| fields.keys());
        let variants = adt.variants().into_iter().flat_map(|variants| variants.keys());
        fields.chain(variants).chain(&adt.generics).for_each(|&name| self.charge(&symbols[name]));
        let shape = match &adt.shape {
            hir::Shape::Struct(fields) => Shape::Struct(
                fields.iter().map(|(&name, &ty)| (symbols[name].to_owned(), self.ty(ty))).collect(),
            ),
            hir::Shape::Enum(variants) => {
                let variants =
                    variants.iter().enumerate().map(|(position, (&name, payload))| Variant {
                        name: symbols[name].to_owned(),
                        payload: payload.iter().map(|&ty| self.ty(ty)).collect(),
                        fields: self
                            .program
                            .field_names(hir::Variant { adt: id, position })
                            .map(String::from)
                            .collect(),
                    });
                Shape::Enum(variants.collect())
            }
        };
        let parameters = adt.generics.iter().map(|&name| symbols[name].to_owned()).collect();
        adt.outer_names
            .iter()
            .for_each(|(own, outer)| [own, outer].into_iter().for_each(|it| self.charge(it)));
        let (outer_names, tag) =
            (adt.outer_names.clone(), adt.tag.map(|key| symbols[key].to_owned()));
        Definition { entity_type: adt.full_name.clone(), parameters, shape, outer_names, tag }
    }
}
