//! From definitions to functions of the compute IR, a few at a time as they are needed.
//!
//! A definition with a static effect becomes a function from its input cells to its output cells.
//! Any other becomes a function from the stack pointer to the stack pointer. [`Version`] lists the
//! functions that lead from one convention to the other.

mod execute;
mod stack;
mod unit;
mod value;
mod word;

use std::sync::Arc;

use foldhash::HashMap;
use ribo_ir::{Artifact, Entity, Hash, MemoryRepository, Program, Repository, Span};

use self::execute::Tokens;
use self::unit::Unit;
pub(crate) use self::unit::whole_program;
use crate::budget::Budget;
use crate::code::{DefinitionId, Definitions};
use crate::error::{Result, Stop};

/// The operations of the handler that are no services.
pub(crate) mod operations {
    /// See [`root`](crate::root).
    pub const INTERPRET: &str = "interpret";
    /// From a token, [`Version::Token`](super::Version::Token).
    pub const RESOLVE: &str = "resolve";
    /// From a definition's number, [`Version::Careful`](super::Version::Careful).
    pub const CAREFUL: &str = "careful";
}

/// A function that can be made of a definition. All but the first work on the stack in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Version {
    Direct(DefinitionId),
    /// Calls a static definition with cells from the stack.
    OnStack(DefinitionId),
    /// A static definition for a stack that has fewer cells than its inputs. That is no error
    /// unless the path that is taken needs them, so this one checks as it goes.
    Careful(DefinitionId),
    /// Runs the word whose token is on the stack, which has this code.
    Token(DefinitionId),
    /// `EXECUTE`.
    Execute,
}

/// All that has been lowered.
#[derive(Default)]
pub(crate) struct Linker {
    pub repository: Arc<MemoryRepository>,
    bound: HashMap<Version, Bound>,
    closures: HashMap<Version, Entity>,
    /// For every path, the program that has its spans and the definition that it is part of.
    origins: HashMap<String, (usize, Option<DefinitionId>)>,
    programs: Vec<Program>,
    tokens: Tokens,
}

#[derive(Clone)]
pub(crate) struct Bound {
    pub path: Arc<str>,
    pub function: Hash,
}

impl Linker {
    /// The function for a call from the text interpreter.
    pub fn entry(
        &mut self,
        version: Version,
        definitions: &Definitions,
        budget: &mut Budget,
    ) -> Result<Bound> {
        let executes =
            |version: &Version| version.definition().is_none_or(|id| definitions[id].executes);
        if executes(&version) && self.tokens.renew() {
            self.bound.retain(|version, _| !executes(version));
            self.closures.retain(|version, _| !executes(version));
        }
        self.link(version, definitions, budget)
    }

    /// The function as a value, for code that is running.
    pub fn closure(
        &mut self,
        version: Version,
        definitions: &Definitions,
        budget: &mut Budget,
    ) -> Result<Entity> {
        if let Some(closure) = self.closures.get(&version) {
            return Ok(closure.clone());
        }
        let (closure, parts) =
            ribo_lower::stored_function(&self.link(version, definitions, budget)?.path, 1);
        for entity in parts.into_iter().chain([closure.clone()]) {
            self.repository.insert(entity);
        }
        self.closures.insert(version, closure.clone());
        Ok(closure)
    }

    /// The program has got the token of a word with this code.
    pub fn note_token(&mut self, code: DefinitionId) {
        self.tokens.note(code);
    }

    /// `EXECUTE` has had to ask for this code.
    pub fn note_miss(&mut self, code: DefinitionId) {
        self.tokens.note_miss(code);
    }

    pub fn owner(&self, path: &str) -> Option<DefinitionId> {
        self.origins.get(path)?.1
    }

    pub fn span(&self, path: &str, occurrence: u64) -> Option<Span> {
        let program = &self.programs[self.origins.get(path)?.0];
        program.spans(&self.repository).ok()?.get(path, occurrence)
    }

    fn link(
        &mut self,
        version: Version,
        definitions: &Definitions,
        budget: &mut Budget,
    ) -> Result<Bound> {
        if let Some(bound) = self.bound.get(&version) {
            return Ok(bound.clone());
        }
        let mut unit = Unit::new(definitions, &self.bound, self.tokens.table(), budget);
        unit.export(version, None);
        let (artifact, paths) = unit.link(budget)?;
        self.install(artifact, paths)?;
        Ok(self.bound[&version].clone())
    }

    fn install(&mut self, artifact: Artifact, paths: Vec<(Version, String)>) -> Result<()> {
        let index = self.programs.len();
        for (version, path) in paths {
            let bound =
                Bound { path: path.as_str().into(), function: artifact.program.bindings[&path] };
            self.bound.insert(version, bound);
            self.origins.insert(path, (index, version.definition()));
        }
        for (path, function) in artifact.functions().map_err(refused)? {
            if let Some(owner) = function.owner {
                self.origins.insert(path, (index, self.owner(&owner)));
            }
        }
        let Artifact { program, entities } = artifact;
        for entity in entities.into_values() {
            self.repository.insert(entity);
        }
        for (path, &function) in &program.bindings {
            self.repository.bind(path, function, &[]).map_err(refused)?;
        }
        self.programs.push(program);
        Ok(())
    }
}

impl Version {
    fn definition(self) -> Option<DefinitionId> {
        match self {
            Self::Direct(id) | Self::OnStack(id) | Self::Careful(id) | Self::Token(id) => Some(id),
            Self::Execute => None,
        }
    }
}

fn refused(error: impl std::error::Error) -> Stop {
    Stop::error("internal_error", format!("a word could not be lowered: {error}"))
}
