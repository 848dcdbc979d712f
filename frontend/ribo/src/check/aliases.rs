//! Type aliases. An alias is expanded where it is written, so no later pass sees one.

use ribo_diagnostics::Code;

use super::Checker;
use super::index::Target;
use super::modules::ModuleId;
use super::written_types::TypeScope;
use crate::hir::{AdtId, Alias, AliasId, Expansion};
use crate::syntax::Symbol;
use crate::syntax::ast::{Item, ItemKind, Name};
use crate::types::{Head, Ty};

impl Checker<'_> {
    pub(super) fn declare_alias(&mut self, module: ModuleId, item: &Item) -> Option<AliasId> {
        let ItemKind::Alias { ref generics, ty } = item.kind else { return None };
        self.check_type_name(module, item.name);
        let (name, generics) = (item.name, self.generics(generics));
        let (expansion, is_public) = (Expansion::Written(ty), item.is_public);
        let id = self.program.aliases.push(Alias {
            name,
            generics,
            expansion,
            is_public,
            is_used: false,
        });
        self.note_declaration(name.span, Target::Alias(id));
        self.modules[module].aliases.entry(name.symbol).or_insert(id);
        Some(id)
    }

    /// The alias that `path` names, if it names one.
    pub(super) fn find_alias(&mut self, path: &[Name], scope: TypeScope) -> Option<AliasId> {
        let id = match *path {
            [name] if !scope.generics.contains(&name.symbol) => {
                self.modules[scope.module].note_use(name.symbol);
                *self.modules[scope.module].aliases.get(&name.symbol)?
            }
            [module, name] => {
                let module = self.qualifier(scope.module, module)?;
                let module = Some(&self.modules[module]).filter(|it| it.declares(name.symbol))?;
                let id = *module.aliases.get(&name.symbol)?;
                let Alias { is_public, name: declared, .. } = self.program.aliases[id];
                self.require_public(is_public, name, declared);
                id
            }
            _ => return None,
        };
        self.program.aliases[id].is_used = true;
        self.note_use(path[path.len() - 1].span, Target::Alias(id));
        Some(id)
    }

    /// What it stands for, in terms of its own type parameters. Only one that the file of `scope`
    /// declares can still be unexpanded.
    pub(super) fn expand_alias(&mut self, id: AliasId, scope: TypeScope) -> Ty {
        let alias = &mut self.program.aliases[id];
        let ty = match std::mem::replace(&mut alias.expansion, Expansion::InProgress) {
            Expansion::Done(ty) => ty,
            Expansion::Written(ty) => {
                let generics = &alias.generics.clone();
                self.written_type(ty, TypeScope { generics, owner: None, in_body: false, ..scope })
            }
            Expansion::InProgress => {
                let name = alias.name;
                let message = format!("the alias {} stands for itself", self.quote(name.symbol));
                (self.reporter.error(Code::RecursiveDefinition, name.span, message))
                    .help("a recursive type must be declared as a struct or an enum");
                Ty::ERROR
            }
        };
        self.program.aliases[id].expansion = Expansion::Done(ty);
        ty
    }

    /// The struct or enum that `name` is in `module`, directly or by an alias.
    pub(super) fn adt_in(&mut self, module: ModuleId, name: Symbol) -> Option<AdtId> {
        let module = &mut self.modules[module];
        module.note_use(name);
        module.adts.get(&name).copied().or_else(|| {
            let alias = &mut self.program.aliases[*module.aliases.get(&name)?];
            let Expansion::Done(ty) = alias.expansion else { return None };
            let Head::Adt(adt) = self.program.types.head(ty) else { return None };
            alias.is_used = true;
            Some(adt)
        })
    }
}
