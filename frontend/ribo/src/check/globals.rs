//! The graph of uses between definitions, and two checks on it: no constant depends on itself, and
//! an item that nothing uses gets a warning.

use std::convert::Infallible;

use cranelift_entity::EntityRef;
use ribo_diagnostics::Code;
use ribo_diagnostics::wording::list;

use super::Checker;
use super::effects::EagerParts;
use crate::hir::{DefinitionId, DefinitionKind, Origin, Program};
use crate::limits;
use crate::reporter::Span;
use crate::syntax::ast::Name;
use crate::types::Tys;

pub struct Uses {
    /// For each definition, the places that name it.
    places: Vec<Vec<Use>>,
    /// The definitions that call a function value when they run, in order.
    pub value_callers: Vec<DefinitionId>,
}

#[derive(Clone)]
pub struct Use {
    pub user: DefinitionId,
    pub type_args: Tys,
    pub span: Span,
    /// Whether running the user calls or reads it, rather than making a function value.
    pub is_run: bool,
}

impl Uses {
    pub fn of(program: &Program) -> Self {
        Self::by(program.definitions.keys(), program)
    }

    /// Only the uses in the bodies of `users`, which are in order.
    pub fn by(users: impl Iterator<Item = DefinitionId>, program: &Program) -> Self {
        let mut places = vec![Vec::new(); program.definitions.len()];
        let mut value_callers = Vec::new();
        for user in users {
            let Some(body) = &program.definitions[user].body else { continue };
            let eager = EagerParts::of(&body.nodes, program);
            value_callers.extend(eager.calls_a_value.then_some(user));
            for expr in body.nodes.exprs.values() {
                let Some((used, type_args)) = expr.kind.used_definition() else { continue };
                let (span, is_run) = (expr.span, eager.runs(expr.span));
                places[used.index()].push(Use { user, type_args: type_args.into(), span, is_run });
            }
        }
        Self { places, value_callers }
    }

    pub fn of_definition(&self, definition: DefinitionId) -> &[Use] {
        &self.places[definition.index()]
    }
}

impl Checker<'_> {
    pub(super) fn check_globals(&mut self, uses: &Uses) {
        self.check_constants(uses);
        if self.reporter.error_count() == 0 {
            self.warn_of_unused_items(uses);
        }
    }

    pub(super) fn check_constants(&mut self, uses: &Uses) {
        self.check_effects(uses);
        self.check_cycles(uses);
    }

    fn check_cycles(&mut self, uses: &Uses) {
        let definitions = &self.program.definitions;
        let is_constant =
            |&index: &usize| definitions[DefinitionId::new(index)].kind == DefinitionKind::Constant;
        let users = |index: usize| uses.places[index].iter().map(|each| each.user.index());
        let constants = (0..definitions.len()).filter(is_constant);
        let mut cycles = Vec::new();
        let Ok(()) = ribo_ir::graph::components(definitions.len(), constants, users, |group| {
            if group.len() > 1 || users(group[0]).any(|user| user == group[0]) {
                group.sort_by_key(|index| (!is_constant(index), *index));
                cycles.extend(is_constant(&group[0]).then(|| group.to_vec()));
            }
            Ok::<_, Infallible>(())
        });
        for cycle in cycles {
            let name = |&index: &usize| definitions[DefinitionId::new(index)].name;
            let message =
                format!("the constant {} depends on itself", self.quote(name(&cycle[0]).symbol));
            let others = list(cycle[1..].iter().map(|index| self.quote(name(index).symbol)), "and");
            let label = if others.is_empty() { others } else { format!("through {others}") };
            self.reporter
                .error(Code::RecursiveDefinition, name(&cycle[0]).span, message)
                .label(label);
        }
    }

    fn warn_of_unused_items(&mut self, uses: &Uses) {
        let mut unused = Vec::new();
        for id in self.program.definitions.keys() {
            let definition = &self.program.definitions[id];
            let noun = match definition.kind {
                DefinitionKind::Function | DefinitionKind::Extern { .. } => "function",
                DefinitionKind::Constant => "constant",
                DefinitionKind::Input { .. } => "input",
                DefinitionKind::Test
                | DefinitionKind::Statements
                | DefinitionKind::Intrinsic(_)
                | DefinitionKind::Cell { .. } => continue,
            };
            let is_used = definition.is_public
                || definition.origin == Origin::Library
                || &self.program.symbols[definition.name.symbol] == "main"
                || uses.of_definition(id).iter().any(|each| each.user != id);
            unused.extend((!is_used).then_some((noun, definition.name)));
        }
        for id in self.program.adts.keys().filter(|id| !self.used_adts.contains(id)) {
            let adt = &self.program.adts[id];
            unused.extend((!adt.is_public).then_some(("type", adt.name)));
        }
        let aliases = self.program.aliases.values().filter(|it| !it.is_used && !it.is_public);
        unused.extend(aliases.map(|alias| ("type", alias.name)));
        for (&symbol, import) in
            self.modules.values().flat_map(|it| it.imports.iter().chain(&it.imported_items))
        {
            unused.extend(
                (!import.is_used).then_some(("import", Name { symbol, span: import.span })),
            );
        }
        unused.sort_by_key(|(_, name)| name.span);
        unused.retain(|(_, name)| !self.program.symbols[name.symbol].starts_with('_'));
        for (noun, name) in unused.into_iter().take(limits::DIAGNOSTICS) {
            let help =
                if noun == "import" { "remove it" } else { "remove it, or export it with `pub`" };
            let message = format!("unused {noun} {}", self.quote(name.symbol));
            let export = if noun == "import" { Vec::new() } else { self.exporting(name.span) };
            let removal = self.removing(name.span);
            (self
                .reporter
                .warning(Code::Unused, name.span, message)
                .label("never used")
                .help(help))
            .fix(format_args!("Remove the {noun}"), removal)
            .fix("Export it with `pub`", export);
        }
    }
}
