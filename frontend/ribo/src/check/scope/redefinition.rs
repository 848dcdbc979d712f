//! What happens to an earlier input's item when a later one takes its name.

use foldhash::{HashMap, HashSet};
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::list;

use super::{Scope, prompt};
use crate::check::Checker;
use crate::check::modules::Module;
use crate::hir::{AdtId, Definition, DefinitionId, Local};
use crate::syntax::ast::{Ast, ItemKind, Name};
use crate::types::{Head, Ty};

impl Checker<'_> {
    /// Frees the names of these items, and gives the variables that had some of them.
    pub(super) fn hide_namesakes(&mut self, ast: &Ast) -> Vec<Local> {
        let (module, mut hidden) = (&mut self.modules[prompt()], Vec::new());
        for item in &ast.items {
            let name = &item.name.symbol;
            module.imported_items.remove(name);
            match item.kind {
                ItemKind::Test { .. } => continue,
                ItemKind::Import { .. } => {}
                ItemKind::Struct { .. } | ItemKind::Enum { .. } | ItemKind::Alias { .. } => {
                    module.aliases.remove(name);
                    let Some(adt) = module.adts.remove(name) else { continue };
                    let variants = self.program.adts[adt].variants();
                    for variant in variants.iter().flat_map(|all| all.keys()) {
                        let Some(namesakes) = module.variants.get_mut(variant) else { continue };
                        namesakes.retain(|namesake| namesake.adt != adt);
                        if namesakes.is_empty() {
                            module.variants.remove(variant);
                        }
                    }
                }
                _ => _ = module.definitions.remove(name),
            }
            hidden.extend(self.variables.remove(name));
        }
        hidden
    }

    /// Warns of whatever still uses an item that was visible `before`, and no longer is.
    pub(super) fn warn_of_hidden_items(&mut self, before: &Module, first_new_adt: usize) {
        let (program, now) = (&self.program, &self.modules[prompt()]);
        // For each hidden item, the name of the one that hides it, and the names of its users.
        let mut definitions: HashMap<DefinitionId, (Name, Vec<Name>)> = HashMap::default();
        for (name, &old) in &before.definitions {
            if let Some(&new) = now.definitions.get(name).filter(|&&new| new != old) {
                definitions.insert(old, (program.definitions[new].name, Vec::new()));
            }
        }
        let mut adts: HashMap<AdtId, (Name, Vec<Name>)> = HashMap::default();
        for new in program.adts.values().skip(first_new_adt) {
            let name = &new.name.symbol;
            let hidden = before.adts.get(name).filter(|&old| now.adts.get(name) != Some(old));
            if let Some(&old) = hidden.filter(|_| new.full_name == program.symbols[*name]) {
                adts.insert(old, (new.name, Vec::new()));
            }
        }
        if definitions.is_empty() && adts.is_empty() {
            return;
        }

        let note = |hidden: Option<&mut (Name, Vec<Name>)>, user: Name| {
            let Some((_, users)) = hidden else { return };
            users.extend(users.last().is_none_or(|last| last.span != user.span).then_some(user));
        };
        let mut note_type = |ty: Ty, user: Name| {
            program.types.each_head(ty, &mut |head| {
                if let Head::Adt(adt) = head {
                    note(adts.get_mut(&adt), user);
                }
            });
        };
        for item in now.definitions.values().map(|&id| &program.definitions[id]) {
            used_by(item).for_each(|used| note(definitions.get_mut(&used), item.name));
            types(item).for_each(|ty| note_type(ty, item.name));
        }
        for adt in now.adts.values().map(|&adt| &program.adts[adt]) {
            adt.parts().for_each(|ty| note_type(ty, adt.name));
        }
        self.variables.values().for_each(|variable| note_type(variable.ty, variable.name));

        let warnings = definitions.into_values().chain(adts.into_values());
        let mut warnings = Vec::from_iter(warnings.filter(|(_, users)| !users.is_empty()));
        warnings.sort_by_key(|(name, _)| name.span);
        for (name, mut users) in warnings {
            users.sort_by_key(|user| user.span);
            let (verb, them) = if users.len() == 1 { ("uses", "it") } else { ("use", "them") };
            let users = list(users.iter().map(|user| self.quote(user.symbol)), "and");
            let message = format!("{users} still {verb} the earlier {}", self.quote(name.symbol));
            (self
                .reporter
                .warning(Code::HiddenItem, name.span, message)
                .label("defined anew here"))
            .help(format!("enter {them} again to use the new one"));
        }
    }
}

impl Scope {
    /// Marks each type that has the name of one from `first_new` on.
    pub(super) fn supersede_types(&mut self, first_new: usize) {
        let adts = &mut self.program.adts;
        let new: HashSet<_> =
            adts.values().skip(first_new).map(|it| it.full_name.clone()).collect();
        if new.is_empty() {
            return;
        }
        for adt in adts.values_mut().take(first_new) {
            adt.is_superseded |= new.contains(&adt.full_name);
        }
    }
}

fn used_by(user: &Definition) -> impl Iterator<Item = DefinitionId> {
    let exprs = user.body.iter().flat_map(|body| body.nodes.exprs.values());
    exprs.filter_map(|expr| expr.kind.used_definition()).map(|(id, _)| id)
}

fn types(definition: &Definition) -> impl Iterator<Item = Ty> {
    let exprs = definition.body.iter().flat_map(|body| body.nodes.exprs.values());
    let params = definition.params.iter().map(|param| param.ty);
    params.chain([definition.result]).chain(exprs.map(|expr| expr.ty))
}
