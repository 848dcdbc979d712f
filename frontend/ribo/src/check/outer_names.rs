//! `as "name"` and `tagged "key"`, which say what data calls the parts of a type.

use ribo_diagnostics::Code;

use super::Checker;
use crate::hir::AdtId;
use crate::syntax::ast::{Field, ItemKind, Name};

impl Checker<'_> {
    pub(super) fn declare_outer_names(&mut self, adt: AdtId, item: &ItemKind) {
        let of_field = |field: &Field| (field.name, field.outer_name);
        match item {
            ItemKind::Struct { fields, .. } => {
                self.rename(adt, None, fields.iter().map(of_field).collect())
            }
            ItemKind::Enum { tag, variants, .. } => {
                self.program.adts[adt].tag = tag.map(|key| key.symbol);
                self.rename(
                    adt,
                    None,
                    variants.iter().map(|it| (it.name, it.outer_name)).collect(),
                );
                for variant in variants {
                    self.rename(
                        adt,
                        Some(variant.name),
                        variant.fields.iter().map(of_field).collect(),
                    );
                    let Some(key) = *tag else { continue };
                    if variant.fields.len() != variant.payload.len() {
                        (self.reporter.error(
                            Code::InvalidDeclaration,
                            variant.name.span,
                            "the variants of a tagged enum have named fields or none",
                        ))
                        .help("name its parts, as in `Circle(radius: Float)`");
                    }
                    let mut names =
                        variant.fields.iter().map(|it| it.outer_name.unwrap_or(it.name));
                    if let Some(namesake) = names.find(|name| name.symbol == key.symbol) {
                        self.duplicate(namesake, key.span)
                            .help("give the field another key with `as`");
                    }
                }
            }
            _ => {}
        }
    }

    /// `parts` are those of the type itself, or the fields of one `variant`.
    fn rename(&mut self, adt: AdtId, variant: Option<Name>, parts: Vec<(Name, Option<Name>)>) {
        if parts.iter().all(|(_, outer)| outer.is_none()) {
            return;
        }
        self.require_distinct(parts.iter().map(|&(own, outer)| outer.unwrap_or(own)));
        let symbols = &self.program.symbols;
        let prefix = variant.map(|it| format!("{}.", &symbols[it.symbol])).unwrap_or_default();
        for (own, outer) in parts.into_iter().filter_map(|(own, outer)| Some((own, outer?))) {
            self.reporter.charge(prefix.len() + 128, own.span);
            if !self.reporter.is_full() {
                let names = [own, outer].map(|name| &symbols[name.symbol]);
                self.program.adts[adt]
                    .outer_names
                    .insert([&prefix, names[0]].concat(), names[1].into());
            }
        }
    }
}
