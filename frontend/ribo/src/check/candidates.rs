//! The items and types that could stand at the cursor. `body::candidates` adds what depends on a body.

use super::Checker;
use super::index::{Candidate, Expectation, Target};
use super::modules::{ModuleId, PRELUDE};
use super::written_types::{BUILTIN_TYPES, LIBRARY_TYPES, TypeScope};
use crate::hir::Variant;
use crate::syntax::Symbol;
use crate::syntax::ast::Name;

impl Checker<'_> {
    pub(super) fn candidate(&self, name: Symbol, target: Target) -> Candidate {
        Candidate { name: self.program.symbols[name].to_owned(), target: Some(target), fits: false }
    }

    /// All that a bare name can mean in `module`. Of namesakes, the one that hides the other is first.
    pub(super) fn items_in_scope(&self, module: ModuleId) -> Vec<Candidate> {
        let imports = self.modules[module].imports.iter();
        let mut found = Vec::from_iter(
            imports.map(|(&name, it)| self.candidate(name, Target::Module(it.module))),
        );
        found.extend(self.items(module).map(|(name, target)| self.candidate(name, target)));
        found.extend(self.exports(PRELUDE));
        found.extend(BUILTIN_TYPES.iter().chain(&LIBRARY_TYPES).map(|&(name, head)| Candidate {
            name: name.into(),
            target: Some(Target::Builtin(head)),
            fits: false,
        }));
        found
    }

    /// What an importer can name of `module`.
    pub(super) fn exports(&self, module: ModuleId) -> Vec<Candidate> {
        let program = &self.program;
        let is_public = |target| match target {
            Target::Definition(id) => program.definitions[id].is_public,
            Target::Adt(adt) | Target::Variant(Variant { adt, .. }) => program.adts[adt].is_public,
            Target::Alias(id) => program.aliases[id].is_public,
            _ => false,
        };
        let own = self.items(module).filter(|&(name, _)| self.modules[module].declares(name));
        own.filter(|it| is_public(it.1)).map(|(name, it)| self.candidate(name, it)).collect()
    }

    fn items(&self, module: ModuleId) -> impl Iterator<Item = (Symbol, Target)> {
        let module = &self.modules[module];
        let definitions =
            module.definitions.iter().map(|(&name, &id)| (name, Target::Definition(id)));
        let variants = (module.variants.iter())
            .flat_map(|(&name, all)| all.iter().map(move |&it| (name, Target::Variant(it))));
        let adts = module.adts.iter().map(|(&name, &id)| (name, Target::Adt(id)));
        let aliases = module.aliases.iter().map(|(&name, &id)| (name, Target::Alias(id)));
        definitions.chain(adts).chain(aliases).chain(variants)
    }

    /// Offers the types that `path` could name, if it ends in the cursor.
    pub(super) fn offer_types(&mut self, path: &[Name], scope: TypeScope) {
        if !path.last().is_some_and(|&last| self.is_cursor(last)) {
            return;
        }
        let mut found = match *path {
            [_] => {
                let generic = |&name| self.candidate(name, Target::TypeParameter(name, 0));
                let mut found = Vec::from_iter(scope.generics.iter().map(generic));
                found.extend(self.items_in_scope(scope.module));
                found
            }
            [module, _] if let Some(it) = self.imported(scope.module, module.symbol) => {
                self.exports(it)
            }
            _ => Vec::new(),
        };
        found.retain(|it| !matches!(it.target, Some(Target::Definition(_) | Target::Variant(_))));
        self.offer(Expectation::Candidate, found);
    }
}
