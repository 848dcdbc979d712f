//! Runs the `test` items of a source. `docs/testing.md` describes what a user sees.
//!
//! What must stay true, each with a test in `tests/cli/testing.rs`:
//! - A test sees the tree as the user left it, with only its own writes on top.
//! - A test is skipped only if running it could not fail.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use ribo::evaluation::{NativeCache, Scratch, SourceMap, session};
use ribo::language::{Task, read_source};
use ribo::{Diagnostic, Error, Failure, Kind, Run};
use ribo_diagnostics::wording::printable;
use ribo_engine::{Entry, Runner};
use ribo_frontend::{Compiled, Options};
use ribo_ir::Artifact;
use ribo_ir::program::{Overlay, Role};
use ribo_store::Store;

use super::passes::Passes;
use super::printed::Printed;
use crate::HEAP;

/// Runs tests, and remembers in the store which of them passed.
pub struct Tester {
    run: Run,
    store: Store,
    passes: Passes,
}

/// One source, compiled for its tests.
pub struct Suite {
    /// In source order.
    pub tests: Vec<Test>,
    /// The files that it imports, however indirectly, and whether each has tests of its own.
    pub imports: Vec<(PathBuf, bool)>,
    pub warnings: Vec<Diagnostic>,
    artifact: Artifact,
    map: OnceCell<SourceMap>,
}

pub struct Test {
    /// On one line, and safe for a terminal.
    pub title: String,
    entry: Entry,
}

pub enum Event {
    Started,
    /// It passed before, and was not run.
    Cached,
    Finished {
        result: Result<(), Error>,
        printed: String,
    },
}

/// So many tests share their decoded and native code. A runner's work for each evaluation grows
/// with what it has run, so one for all would not be linear.
const BATCH: usize = 64;

impl Tester {
    /// Unless `run` memoizes, every test is run.
    pub fn new(run: Run, store: Store) -> Self {
        Self { passes: Passes::new(&run, store.clone()), run, store }
    }

    /// Runs each test that `suite` still holds, until `watch` fails.
    pub fn run(
        &mut self,
        suite: &Suite,
        mut watch: impl FnMut(&Test, Event) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for batch in suite.tests.chunks(BATCH) {
            let roots = batch.iter().map(|test| test.entry.expression).collect();
            let cache = Arc::new(NativeCache(self.store.clone()));
            let mut runner = self.run.runner(roots, self.run.tier, cache);
            for test in batch {
                watch(test, Event::Started)?;
                let event = match self.passes.has(&test.entry) {
                    true => Event::Cached,
                    false => self.execute(suite, test, &mut runner),
                };
                watch(test, event)?;
            }
            self.passes.save();
        }
        Ok(())
    }

    fn execute(&mut self, suite: &Suite, test: &Test, runner: &mut Runner) -> Event {
        let repository = Overlay::borrowing(&suite.artifact, Scratch::over(&self.store));
        let mut printed = Printed::default();
        let report = session::enter(
            HEAP,
            runner,
            &repository,
            self.run.limits,
            &mut printed,
            |session, _| {
                session.run(&test.entry, Vec::new())?;
                Ok(session.is_pure())
            },
        );
        self.passes.note(&test.entry, matches!(report.result, Ok(true)));
        Event::Finished { result: report.result.map(drop), printed: printed.into_text() }
    }
}

impl Suite {
    pub fn compile(path: &Path, task: &Task) -> Result<Self, Error> {
        if Kind::of_file(path) != Kind::Source {
            let message = format!("cannot test {}: only a ribo source has tests", path.display());
            return Err(Error::input(message));
        }
        let options = Options { tests: true, ..Options::default() };
        let compiled =
            ribo_frontend::compile(path, |path| read_source(path, task), options, task.budget());
        Self::new(compiled.map_err(|errors| task.refusal(Error::Program(errors)))?)
    }

    /// The source must have been compiled with its tests.
    pub fn new(compiled: Compiled) -> Result<Self, Error> {
        let (artifact, functions) = (&compiled.artifact, compiled.artifact.functions()?);
        let paths = functions.iter().filter(|(_, function)| function.role == Role::Test);
        let paths: HashMap<_, _> = paths.map(|(path, function)| (&function.name, path)).collect();

        let mut files = compiled.files.into_iter().zip(compiled.tests);
        let titles = files.next().into_iter().flat_map(|(_, titles)| titles);
        let tests = titles.map(|title| {
            let path = paths[&title];
            let call = Entry::call(artifact.program.bindings[path], 0);
            Test { title: printable(&title), entry: Entry { path: path.as_str().into(), ..call } }
        });
        Ok(Self {
            tests: tests.collect(),
            imports: files.map(|(file, titles)| (file, !titles.is_empty())).collect(),
            warnings: compiled.warnings,
            artifact: compiled.artifact,
            map: OnceCell::new(),
        })
    }

    /// Adds the source line of a test's failure, and the calls that led there.
    pub fn locate(&self, failure: &mut Failure) {
        let load = || SourceMap::load(&self.artifact.program, &self.artifact).unwrap_or_default();
        self.map.get_or_init(load).annotate(&failure.fault, &mut failure.diagnostic);
    }
}
