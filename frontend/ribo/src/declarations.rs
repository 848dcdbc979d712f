//! What a script declares at its boundary, with the places, for a host that checks it.

use foldhash::HashMap;
use ribo_diagnostics::Label;
use ribo_ir::program::Signature;

use crate::hir::{DefinitionId, DefinitionKind, Origin, Program};
use crate::lower::signature;
use crate::reporter::{Reporter, Span};

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    /// Where its name is written. For an `extern` of the prelude, that is its first use.
    pub place: Label,
    pub kind: Declared,
}

#[derive(Clone, Debug)]
pub enum Declared {
    /// A function of the root file.
    Function { is_public: bool },
    /// An `extern` that the script declares, or one of the prelude's that it names.
    Extern { path: String, signature: Box<Signature> },
}

pub(crate) fn list(program: &Program, reporter: &Reporter) -> Vec<Declaration> {
    let uses = uses_of_prelude(program);
    let declarations = program.definitions.iter().filter_map(|(id, definition)| {
        let span = match definition.origin {
            Origin::Root | Origin::Imported => definition.name.span,
            Origin::Prelude | Origin::Library => *uses.get(&id)?,
        };
        let kind = match definition.kind {
            DefinitionKind::Function if definition.origin == Origin::Root => {
                Declared::Function { is_public: definition.is_public }
            }
            DefinitionKind::Extern { handler } => {
                let signature = Box::new(signature::of(id, program));
                Declared::Extern { path: program.symbols[handler].to_owned(), signature }
            }
            _ => return None,
        };
        let source = reporter.source(span.file).clone();
        let place = Label { source, range: span.range(), message: String::new() };
        Some(Declaration { name: program.symbols[definition.name.symbol].into(), place, kind })
    });
    declarations.collect()
}

/// The first place at which the script names each of the prelude's items.
fn uses_of_prelude(program: &Program) -> HashMap<DefinitionId, Span> {
    let own = program.definitions.values();
    let own = own.filter(|it| matches!(it.origin, Origin::Root | Origin::Imported));
    let mut uses = HashMap::default();
    for expr in own.flat_map(|it| &it.body).flat_map(|body| body.nodes.exprs.values()) {
        if let Some((used, _)) = expr.kind.used_definition()
            && program.definitions[used].origin == Origin::Prelude
        {
            uses.entry(used).or_insert(expr.span);
        }
    }
    uses
}
