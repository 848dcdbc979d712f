//! `import a.{f, T};`, which enters another module's items among a file's own names.

use super::Checker;
use super::index::{Expectation, Target};
use super::modules::{Import, Module, ModuleId};
use crate::hir::Variant;
use crate::syntax::Symbol;
use crate::syntax::ast::ImportedItem;

impl Checker<'_> {
    /// Says whether `from` has the item. An enum brings its variants along.
    pub(super) fn import_item(
        &mut self,
        from: ModuleId,
        item: ImportedItem,
        into: &mut Module,
    ) -> bool {
        if self.is_cursor(item.declared) {
            self.offer(Expectation::Candidate, self.exports(from));
        }
        let (ImportedItem { declared, local }, source) = (item, &self.modules[from]);
        if !source.declares(declared.symbol) {
            self.report_missing_member(from, declared);
            return false;
        }
        let (program, name) = (&self.program, declared.symbol);
        let mut visibility = Vec::new();
        if let Some(&id) = source.definitions.get(&name) {
            visibility.push((
                program.definitions[id].is_public,
                program.definitions[id].name,
                Target::Definition(id),
            ));
            into.definitions.insert(local.symbol, id);
        }
        if let Some(&id) = source.aliases.get(&name) {
            visibility.push((
                program.aliases[id].is_public,
                program.aliases[id].name,
                Target::Alias(id),
            ));
            into.aliases.insert(local.symbol, id);
        }
        if let Some(&adt) = source.adts.get(&name) {
            visibility.push((
                program.adts[adt].is_public,
                program.adts[adt].name,
                Target::Adt(adt),
            ));
            into.adts.insert(local.symbol, adt);
            let variants = program.adts[adt].variants().into_iter().flat_map(|all| all.keys());
            for (position, &name) in variants.enumerate() {
                into.add_variant(name, Variant { adt, position });
            }
        }
        let variants = source.variants.get(&name).into_iter().flatten();
        for &variant in variants.filter(|it| program.adts[it.adt].module == from) {
            let owner = &program.adts[variant.adt];
            visibility.push((owner.is_public, owner.name, Target::Variant(variant)));
            into.add_variant(local.symbol, variant);
        }
        let Some(&(is_public, first, _)) = visibility.iter().max_by_key(|it| it.0) else {
            self.report_missing_member(from, declared);
            return false;
        };
        self.require_public(is_public, declared, first);
        for span in [declared.span, local.span] {
            visibility.iter().take(1).for_each(|&(.., target)| self.note_use(span, target));
        }
        let import = Import { module: from, span: local.span, is_used: false };
        if let Some(first) = into.imported_items.insert(local.symbol, import) {
            self.duplicate(local, first.span).help("give one another name with `as`");
        }
        true
    }

    /// A use of a variant is a use of the import of its enum.
    pub(super) fn note_use_of_variant(&mut self, module: ModuleId, variant: Variant) {
        if self.program.adts[variant.adt].module != module {
            let Module { adts, imported_items, .. } = &mut self.modules[module];
            for (name, import) in imported_items {
                import.is_used |= adts.get(name) == Some(&variant.adt);
            }
        }
    }
}

impl Module {
    pub fn add_variant(&mut self, name: Symbol, variant: Variant) {
        let namesakes = self.variants.entry(name).or_default();
        if !namesakes.contains(&variant) {
            namesakes.push(variant);
        }
    }
}
