//! A host's prelude: a source whose `pub` items every file of a program sees, as if imported by name.
//!
//! A file's own names hide the prelude's, so a host can add to it without breaking any script.

use std::rc::Rc;

use foldhash::HashSet;
use ribo_diagnostics::Source;

use super::Checker;
use super::modules::{Import, Module};
use crate::hir::Origin;
use crate::reporter::Span;
use crate::syntax::ast::{Ast, ItemKind};
use crate::syntax::{self, Symbol};

/// What its items' full names start with. No module's path can hold a `/`.
const PREFIX: &str = "prelude/";

impl Checker<'_> {
    /// The host has checked it already, and it is no part of what a script is charged for.
    pub(super) fn open_host_prelude(&mut self, source: &Source) {
        let symbols = &mut self.program.symbols;
        let (file, ast) = self.reporter.uncharged(|reporter| {
            let file = reporter.add_source(source.clone());
            (file, syntax::parse(file, 0..source.text().len(), symbols, reporter))
        });
        self.reporter.ignore_warnings_in(file);
        let module = self.modules.push(Module::new(file, Origin::Prelude, PREFIX.into()));
        self.declare(module, Rc::new(ast));
        self.host_prelude = Some(module);
    }

    /// Gives `module`, whose imports are loaded, those of the prelude's names that `ast` leaves free.
    pub(super) fn import_host_prelude(&mut self, ast: &Ast, module: &mut Module) {
        let Some(id) = self.host_prelude else { return };
        let mut taken: HashSet<Symbol> = module.names().collect();
        for item in ast.items.iter().filter(|item| !matches!(item.kind, ItemKind::Test { .. })) {
            taken.insert(item.name.symbol);
            if let ItemKind::Enum { variants, .. } = &item.kind {
                taken.extend(variants.iter().map(|variant| variant.name.symbol));
            }
        }
        let (prelude, program) = (&self.modules[id], &self.program);
        for name in prelude.names().filter(|name| !taken.contains(name)) {
            let adt = prelude.adts.get(&name).filter(|&&it| program.adts[it].is_public);
            module.adts.extend(adt.map(|&it| (name, it)));
            let alias = prelude.aliases.get(&name).filter(|&&it| program.aliases[it].is_public);
            module.aliases.extend(alias.map(|&it| (name, it)));
            let definition = prelude.definitions.get(&name);
            let definition = definition.filter(|&&it| program.definitions[it].is_public);
            module.definitions.extend(definition.map(|&it| (name, it)));
            let variants = prelude.variants.get(&name).into_iter().flatten();
            for &variant in variants.filter(|it| program.adts[it.adt].is_public) {
                module.add_variant(name, variant);
            }
            if module.has(name) {
                let span = Span { file: prelude.file, start: 0, end: 0 };
                module.imported_items.insert(name, Import { module: id, span, is_used: true });
            }
        }
    }
}
