//! From files to a checked [`Program`]. The passes, in order:
//!
//! 1. `modules` loads and parses the files, and `declare` enters each one's items, imports first.
//! 2. `body` infers and checks each body. A library function is read when a body first names it.
//! 3. `streams` checks that each stream is used once.
//! 4. `bounds` and `globals` check what depends on the whole graph of calls.
//!
//! `scope` runs the same passes over one input of a prompt at a time. For an editor, they also fill
//! an `index`, and go on after errors.

mod aliases;
mod body;
mod bounds;
mod candidates;
mod declare;
mod describe;
mod effects;
mod exhaustive;
mod fixes;
mod globals;
mod host_prelude;
mod imports;
pub mod index;
mod library;
mod modules;
mod outer_names;
mod scope;
mod splitting;
mod streams;
mod written_types;

use std::collections::VecDeque;
use std::path::Path;
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use foldhash::{HashMap, HashSet};
use ribo_diagnostics::Source;

use crate::files::Read;
use crate::hir::{AdtId, DefinitionId, Local, Program};
use crate::library::LibraryModule;
use crate::reporter::Reporter;
use crate::syntax::Symbol;
use crate::syntax::ast::{Ast, Literal};
use bounds::Obligation;
pub use bounds::TypesContaining;
pub use describe::TypeWriter;
use index::Index;
pub use modules::Module;
use modules::{ModuleId, PRELUDE};
pub use scope::{Checkpoint, Scope, Statements};
pub use written_types::{BUILTIN_TYPES, LIBRARY_TYPES};

/// Checks the program whose root file is `path`. It is fit to lower if no error was reported.
pub fn check(
    path: &Path,
    bytes: &[u8],
    read: &mut Read,
    host_prelude: Option<&Source>,
    reporter: &mut Reporter,
) -> Program {
    let mut checker = Checker::new(host_prelude, None, reporter);
    if checker.load_program(path, bytes, read).is_some() {
        checker.check_definitions();
    }
    checker.program
}

/// All that is known of a program, however wrong it is.
pub struct Indexed {
    pub program: Program,
    pub modules: PrimaryMap<ModuleId, Module>,
    pub index: Index,
}

/// As [`check`], but it mends what does not parse, and fills `index`.
pub fn check_unfinished(
    path: &Path,
    bytes: &[u8],
    read: &mut Read,
    index: Index,
    reporter: &mut Reporter,
) -> Indexed {
    reporter.tolerate_errors();
    let is_focused = index.focus.is_some();
    let mut checker = Checker::new(None, Some(index), reporter);
    checker.load_program(path, bytes, read);
    if is_focused {
        checker.check_bodies()
    } else {
        checker.check_definitions()
    }
    let mut index = checker.index.unwrap_or_default();
    index.sort();
    Indexed { program: checker.program, modules: checker.modules, index }
}

struct Checker<'a> {
    program: Program,
    reporter: &'a mut Reporter,
    modules: PrimaryMap<ModuleId, Module>,
    libraries: HashMap<LibraryModule, ModuleId>,
    host_prelude: Option<ModuleId>,
    unchecked: VecDeque<Unchecked>,
    obligations: Vec<Obligation>,
    used_adts: HashSet<AdtId>,
    /// The constants that patterns may name: each one's literal, and whether a `-` precedes it.
    literal_constants: HashMap<DefinitionId, (Literal, bool)>,
    /// At a prompt, the variables of earlier inputs, and the files that they imported, by name.
    variables: HashMap<Symbol, Local>,
    imported_files: HashMap<String, ModuleId>,
    /// Messages write types as this module would.
    viewpoint: ModuleId,
    /// Once one `match` has met the limit on work, the program is refused, and no other gets as much.
    has_intractable_match: bool,
    index: Option<Index>,
}

impl<'a> Checker<'a> {
    fn new(
        host_prelude: Option<&Source>,
        index: Option<Index>,
        reporter: &'a mut Reporter,
    ) -> Self {
        let mut checker = Checker {
            program: Program::default(),
            reporter,
            modules: PrimaryMap::default(),
            libraries: HashMap::default(),
            host_prelude: None,
            unchecked: VecDeque::new(),
            obligations: Vec::new(),
            used_adts: HashSet::default(),
            literal_constants: HashMap::default(),
            variables: HashMap::default(),
            imported_files: HashMap::default(),
            viewpoint: PRELUDE,
            has_intractable_match: false,
            index,
        };
        checker.open_prelude();
        host_prelude.into_iter().for_each(|source| checker.open_host_prelude(source));
        checker.program.types.budget = checker.reporter.budget().clone();
        checker
    }

    fn check_definitions(&mut self) {
        self.check_bodies();
        let uses = globals::Uses::of(&self.program);
        self.check_streams(self.program.definitions.keys());
        self.check_bounds(&uses);
        self.check_globals(&uses);
    }

    fn check_bodies(&mut self) {
        while let Some(unchecked) = self.unchecked.pop_front()
            && !self.reporter.is_full()
        {
            let span = unchecked.ast.items[unchecked.item].span;
            if self.cursor().is_none_or(|cursor| span.touches(cursor.file, cursor.offset)) {
                body::check(self, &unchecked);
            }
        }
    }
}

/// A declared definition whose body is still to be checked.
struct Unchecked {
    definition: DefinitionId,
    module: ModuleId,
    ast: Rc<Ast>,
    item: usize,
}
