//! The names that could be typed next, for completion.

use super::{Scope, prompt};
use crate::check::modules::{Module, PRELUDE};
use crate::check::written_types::{BUILTIN_TYPES, LIBRARY_TYPES};
use crate::hir::{Program, Shape};
use crate::library::LibraryModule;
use crate::syntax::Symbol;
use crate::types::{Head, Ty};

const KEYWORDS: [&str; 19] = [
    "break", "const", "continue", "else", "enum", "extern", "false", "import", "input", "loop",
    "match", "return", "struct", "true", "while", "let", "var", "inout", "type",
];

impl Scope {
    pub fn names(&self) -> Vec<&str> {
        let own = &self.modules[prompt()];
        let declared = (self.variables.keys().chain(own.imports.keys()).copied())
            .chain(own.names())
            .chain(self.modules[PRELUDE].adts.keys().copied())
            .chain(self.modules[PRELUDE].variants.keys().copied());
        let built_in = LibraryModule::Prelude
            .public_names()
            .chain(BUILTIN_TYPES.iter().chain(&LIBRARY_TYPES).map(|it| it.0));
        self.spelled(declared).chain(built_in).chain(KEYWORDS).collect()
    }

    /// What may follow `owner.`, if that is the name of a module or an enum.
    pub fn items_of(&self, owner: &str) -> Option<Vec<&str>> {
        let own = &self.modules[prompt()];
        let owner =
            self.program.symbols.find(owner).filter(|it| !self.variables.contains_key(it))?;
        if let Some(import) = own.imports.get(&owner) {
            return Some(self.spelled(self.exports(&self.modules[import.module])).collect());
        }
        let variants = self.program.adts[*own.adts.get(&owner)?].variants()?;
        Some(self.spelled(variants.keys().copied()).collect())
    }

    /// The fields and methods of a value of type `ty`, or the methods of any.
    pub fn members(&self, ty: Option<Ty>) -> Vec<&str> {
        let (own, Program { adts, types, .. }) = (&self.modules[prompt()], &self.program);
        let libraries = match ty {
            Some(ty) => LibraryModule::for_receiver(ty, types),
            None => LibraryModule::ALL
                .into_iter()
                .filter(|&library| library != LibraryModule::Prelude)
                .collect(),
        };
        let mut members: Vec<_> =
            libraries.into_iter().flat_map(LibraryModule::public_names).collect();
        if let Some(Head::Adt(adt)) = ty.map(|ty| types.head(ty))
            && let Shape::Struct(fields) = &adts[adt].shape
            && !adt.is_opaque()
        {
            members.extend(self.spelled(fields.keys().copied()));
        }
        let functions = own.definitions.iter().filter(|&(_, &id)| {
            self.program.definitions[id].params.first().is_some_and(|first| {
                let head = types.head(first.ty);
                matches!(head, Head::Param(..)) || ty.is_none_or(|ty| types.head(ty) == head)
            })
        });
        members.extend(self.spelled(functions.map(|(&name, _)| name)));
        members
    }

    fn exports<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Symbol> {
        let Program { adts, definitions, .. } = &self.program;
        let items = module.definitions.iter().filter(|&(_, &id)| definitions[id].is_public);
        let types = module.adts.values().map(|&adt| &adts[adt]).filter(|adt| adt.is_public);
        let types = types.flat_map(|adt| {
            adt.variants().into_iter().flat_map(|all| all.keys()).chain([&adt.name.symbol])
        });
        items.map(|(name, _)| name).chain(types).copied()
    }

    fn spelled(&self, names: impl Iterator<Item = Symbol>) -> impl Iterator<Item = &str> {
        names.map(|name| &self.program.symbols[name])
    }
}
