//! What a prompt's earlier inputs have defined, and the checking of one more.
//!
//! Nothing is checked twice. An item with an old name is a new item that hides the old one, and
//! whatever used the old one still does. So an input only adds to the arenas, and is undone by
//! cutting them back.

mod redefinition;

use std::path::Path;
use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap};
use foldhash::{HashMap, HashSet};
use ribo_diagnostics::Code;

pub use super::body::Statements;
use super::globals::Uses;
use super::index::Index;
use super::modules::{Module, ModuleId};
use super::{Checker, body};
use crate::files::Read;
use crate::hir::{DefinitionId, DefinitionKind, Local, Origin, Program};
use crate::library::LibraryModule;
use crate::reporter::{FileId, Reporter};
use crate::syntax::ast::{ItemKind, Literal};
use crate::syntax::{PromptInput, Symbol};

/// The parts of a [`Checker`] that last from one input to the next.
#[derive(Default)]
pub struct Scope {
    pub program: Program,
    modules: PrimaryMap<ModuleId, Module>,
    libraries: HashMap<LibraryModule, ModuleId>,
    literal_constants: HashMap<DefinitionId, (Literal, bool)>,
    variables: HashMap<Symbol, Local>,
    imported_files: HashMap<String, ModuleId>,
    /// Only while an unfinished input is checked for completion.
    pub index: Option<Index>,
}

/// The state of a scope before an input, to which it can be rolled back.
pub struct Checkpoint {
    adts: usize,
    definitions: usize,
    modules: usize,
    /// The prompt's names, if the input has items.
    names: Option<Module>,
    /// The variables that those items hide.
    hidden: Vec<Local>,
}

impl Scope {
    pub fn new(reporter: &mut Reporter) -> Self {
        let mut scope = Self::default();
        scope.resume(reporter, |checker| {
            checker.open_prelude();
            checker.modules.push(Module::new(FileId(0), Origin::Root, String::new()));
        });
        scope
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let (adts, definitions) = (self.program.adts.len(), self.program.definitions.len());
        Checkpoint {
            adts,
            definitions,
            modules: self.modules.len(),
            names: None,
            hidden: Vec::new(),
        }
    }

    /// Adds an input, whose imports are found from `path`. It is fit to lower if no error was
    /// reported, and must then be kept or undone.
    pub fn check(
        &mut self,
        PromptInput { ast, statements, mut names }: PromptInput,
        path: &Path,
        read: &mut Read,
        checkpoint: &mut Checkpoint,
        reporter: &mut Reporter,
    ) -> Option<Statements> {
        let ast = Rc::new(ast);
        self.program.types.budget = reporter.budget().clone();
        self.resume(reporter, |checker| {
            if !ast.items.is_empty() {
                checkpoint.names = Some(checker.modules[prompt()].clone());
                checkpoint.hidden = checker.hide_namesakes(&ast);
                checker.load_input(prompt(), &ast, path, read)?;
                checker.check_bodies();
            }
            if checker.index.is_some() {
                names.extend(checker.variables.keys());
            }
            let statements = statements
                .and_then(|block| body::check_statements(checker, prompt(), &ast, block, &names));
            checker.check_bodies();

            checker.check_streams(checker.program.definitions.keys().skip(checkpoint.definitions));
            let definitions = &checker.program.definitions;
            let new = || definitions.keys().skip(checkpoint.definitions);
            let has_constants = new().any(|id| definitions[id].kind == DefinitionKind::Constant);
            checker.check_bounds(&Uses::by(new(), &checker.program));
            if has_constants {
                checker.check_constants(&Uses::of(&checker.program));
            }
            if let Some(before) = &checkpoint.names {
                checker.warn_of_hidden_items(before, checkpoint.adts);
            }
            let is_from_file = !path.as_os_str().is_empty();
            let test = ast.items.iter().find(|item| matches!(item.kind, ItemKind::Test { .. }));
            if !is_from_file && let Some(test) = test {
                (checker.reporter.warning(
                    Code::Unused,
                    test.name.span,
                    "a test does not run at the prompt",
                ))
                .help("`ribo test` runs the tests of a file");
            }
            statements
        })
    }

    /// Makes an input part of the scope, and tells whether it declares anything. If not, no later
    /// input can refer to it, and it may still be undone.
    pub fn keep(
        &mut self,
        checkpoint: &Checkpoint,
        statements: Option<&Statements>,
        reporter: &Reporter,
    ) -> bool {
        let mut declares = checkpoint.names.is_some();
        if let Some(Statements { definition, results, .. }) = statements
            && let Some(body) = self.program.definitions[*definition].body.take()
        {
            for variable in results.iter().map(|&local| body.nodes.locals[local]) {
                let earlier = self.variables.insert(variable.name.symbol, variable);
                declares |= earlier.is_none_or(|earlier| earlier.name.span != variable.name.span);
            }
        }
        for id in self.modules.keys().skip(checkpoint.modules) {
            let Module { file, origin: Origin::Imported, .. } = self.modules[id] else { continue };
            self.imported_files.insert(reporter.source(file).name().to_owned(), id);
        }
        self.supersede_types(checkpoint.adts);
        declares
    }

    pub fn undo(&mut self, checkpoint: &mut Checkpoint) {
        let is_old = |id: &DefinitionId| id.index() < checkpoint.definitions;
        for id in self.program.definitions.keys().skip(checkpoint.definitions) {
            self.literal_constants.remove(&id);
        }
        truncate(&mut self.program.adts, checkpoint.adts);
        truncate(&mut self.program.definitions, checkpoint.definitions);
        self.program.files.clear();
        truncate(&mut self.modules, checkpoint.modules);
        self.libraries.retain(|_, module| module.index() < checkpoint.modules);
        for &library in self.libraries.values() {
            self.modules[library].definitions.retain(|_, id| is_old(id));
        }
        if let Some(names) = checkpoint.names.take() {
            self.modules[prompt()] = names;
        }
        self.variables.extend(checkpoint.hidden.drain(..).map(|it| (it.name.symbol, it)));
    }

    fn resume<T>(&mut self, reporter: &mut Reporter, work: impl FnOnce(&mut Checker) -> T) -> T {
        let Self {
            program,
            modules,
            libraries,
            literal_constants,
            variables,
            imported_files,
            index,
        } = std::mem::take(self);
        let mut checker = Checker {
            program,
            reporter,
            modules,
            libraries,
            literal_constants,
            variables,
            imported_files,
            index,
            host_prelude: None,
            unchecked: Default::default(),
            obligations: Vec::new(),
            used_adts: HashSet::default(),
            viewpoint: prompt(),
            has_intractable_match: false,
        };
        let result = work(&mut checker);
        let Checker {
            program,
            modules,
            libraries,
            literal_constants,
            variables,
            imported_files,
            index,
            ..
        } = checker;
        *self = Self {
            program,
            modules,
            libraries,
            literal_constants,
            variables,
            imported_files,
            index,
        };
        result
    }
}

/// The module of all that is typed, which is opened right after the prelude.
pub fn prompt() -> ModuleId {
    ModuleId::new(1)
}

fn truncate<K: EntityRef, V>(map: &mut PrimaryMap<K, V>, length: usize) {
    let mut values = Vec::from(std::mem::take(map));
    values.truncate(length);
    *map = values.into();
}
