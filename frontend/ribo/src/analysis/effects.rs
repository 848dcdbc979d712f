//! Says in words what a function can do besides giving its result.

use std::collections::BTreeSet;

use foldhash::HashSet;
use ribo_diagnostics::wording::{list, quoted};

use super::Analysis;
use crate::hir::{Definition, DefinitionId, DefinitionKind};
use crate::library::Intrinsic;
use crate::types::Head;

impl Analysis {
    /// The effects of all that the function `id` names, however indirectly.
    pub(super) fn effects(&self, id: DefinitionId) -> Option<String> {
        let (definitions, types) = (&self.program.definitions, &self.program.types);
        definitions[id].is_function().then_some(())?;
        let (mut pending, mut seen, mut effects) = (vec![id], HashSet::default(), BTreeSet::new());
        while let Some(next) = pending.pop() {
            let definition = &definitions[next];
            // A cell is read from the tree, and not computed here.
            if definition.is_effect() {
                effects.insert(self.effect(definition));
                continue;
            }
            let exprs = definition.body.iter().flat_map(|body| body.nodes.exprs.values());
            let used = exprs.filter_map(|expr| expr.kind.used_definition());
            pending.extend(used.map(|(used, _)| used).filter(|&used| seen.insert(used)));
        }
        let is_function = |head| head == Head::Function;
        let takes_functions =
            definitions[id].params.iter().any(|it| types.any_head(it.ty, is_function));
        Some(match (effects.is_empty(), takes_functions) {
            (true, false) => "No effects.".into(),
            (true, true) => "No effects but those of the functions that it is given.".into(),
            (false, _) => format!("Effects: {}.", list(effects, "and")),
        })
    }

    fn effect(&self, definition: &Definition) -> String {
        let symbols = &self.program.symbols;
        match definition.kind {
            DefinitionKind::Extern { handler } => format!("calls {}", quoted(&symbols[handler])),
            DefinitionKind::Input { path } | DefinitionKind::Cell { path } => {
                format!("reads {}", quoted(&symbols[path]))
            }
            DefinitionKind::Intrinsic(Intrinsic::Print(_)) => "prints".into(),
            _ => "writes to the tree".into(),
        }
    }
}
