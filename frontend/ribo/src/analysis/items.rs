//! The function or the test at a place, for the commands that show or run it.

use ribo_budget::Budget;
use ribo_diagnostics::Diagnostic;
use ribo_ir::Artifact;

use super::{Analysis, File};
use crate::check::index::Target;
use crate::hir::{Definition, DefinitionId, DefinitionKind, Origin};
use crate::limits::recurse;
use crate::lower::{self, Options};
use crate::reporter::Span;

impl<'a> File<'a> {
    /// The name of the user's function that is named at `offset`, or else of the one around it.
    pub fn function_at(&self, offset: usize) -> Option<&'a str> {
        Some(&self.analysis.program.definitions[self.function(offset)?].full_name)
    }

    /// The title of the test around `offset`.
    pub fn test_at(&self, offset: usize) -> Option<&'a str> {
        let (program, item) = (&self.analysis.program, self.item(offset)?);
        let tests = program.definitions.values().filter(|it| it.kind == DefinitionKind::Test);
        let title = tests.map(|it| it.name).find(|it| item.touches(it.span.file, it.span.start))?;
        Some(&program.symbols[title.symbol])
    }

    fn item(&self, offset: usize) -> Option<Span> {
        self.analysis.index.items.iter().copied().find(|item| item.touches(self.id, offset as u32))
    }

    fn function(&self, offset: usize) -> Option<DefinitionId> {
        let (program, item) = (&self.analysis.program, self.item(offset)?);
        let declared = self.occurrences().iter().find(|it| it.span.start >= item.start);
        let declared = declared.filter(|it| it.is_declaration && it.span.end <= item.end);
        [self.occurrence(offset), declared].into_iter().flatten().find_map(|it| {
            let Target::Definition(id) = it.target else { return None };
            let Definition { kind, origin, .. } = program.definitions[id];
            (kind == DefinitionKind::Function && origin != Origin::Library).then_some(id)
        })
    }

    /// The program with that function in it even if nothing uses it, and the function's name.
    pub fn compile_function(
        &self,
        offset: usize,
        budget: &Budget,
    ) -> Option<Result<(Artifact, String), Vec<Diagnostic>>> {
        let Analysis { program, reporter, problems, .. } = self.analysis;
        let id = self.function(offset)?;
        if problems.iter().any(|it| it.diagnostic.is_error()) {
            return Some(Err(problems.iter().map(|it| it.diagnostic.clone()).collect()));
        }
        let (mut reporter, options) =
            (reporter.fork(budget), Options { exports: true, tests: false });
        let artifact =
            recurse(|| lower::lower_including(Some(id), program, options, &mut reporter));
        let named = artifact.map(|it| (it, program.definitions[id].full_name.clone()));
        Some(named.ok_or_else(|| reporter.finish()))
    }
}
