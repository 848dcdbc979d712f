//! From a file in any language to IR.
//!
//! Each [`Kind`] of file has one implementation of `Language`, and the rest of the library knows
//! languages only through the functions here. To add one, implement the trait and give it a kind.

pub(crate) mod bound_data;
mod bundle;
mod format;
#[cfg(feature = "forth")]
pub mod forth;
mod kind;
pub mod seal;
pub(crate) mod source;
mod task;
mod text_ir;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use ribo_diagnostics::Diagnostic;
use ribo_engine::{CodeCache, Limits, Setting, Tier, Tuning};
use ribo_frontend::Options;
use ribo_ir::{Artifact, Program, Repository};

pub use self::format::Formatted;
pub use self::kind::Kind;
pub use self::task::Task;
use crate::evaluation::Report;
use crate::{Error, file};

const MAX_SOURCE_BYTES: usize = 1 << 30;

trait Language {
    /// Reads and compiles the file at `path`.
    fn build(&self, path: &Path, options: Options, task: &Task) -> Result<Built, Error>;

    /// The file's warnings, unless it has errors.
    fn check(&self, path: &Path, task: &Task) -> Result<Vec<Diagnostic>, Error> {
        self.build(path, Options::default(), task).map(|built| built.warnings)
    }

    /// The structure of the file's text, if the language can show that without building it.
    fn outline(&self, _path: &Path, _task: &Task) -> Option<Result<String, Error>> {
        None
    }

    /// `None` if running a program just means evaluating its root.
    fn driver(&self) -> Option<&dyn Driver> {
        None
    }
}

/// Runs the programs of a language that has a main loop of its own, such as Forth's text
/// interpreter. That loop may call any function that the program exports.
pub(crate) trait Driver {
    /// Whether this language built `program`, which may since have been put in a bundle.
    fn recognises(&self, program: &Program) -> bool;

    /// What the program's functions are compiled under.
    fn setting(&self) -> Setting;

    fn run(&self, launch: Launch<'_>) -> Report;
}

/// All that a [`Driver`] is given for one run.
#[cfg_attr(not(feature = "forth"), expect(dead_code, reason = "only Forth has a driver"))]
pub(crate) struct Launch<'a> {
    pub program: &'a Program,
    pub repository: &'a dyn Repository,
    pub arguments: &'a [String],
    pub output: &'a mut dyn Write,
    pub tier: Tier,
    pub tuning: Tuning,
    pub limits: Limits,
    pub cache: Arc<dyn CodeCache>,
}

/// A program with all of its entities, in no store.
pub struct Built {
    pub artifact: Artifact,
    pub warnings: Vec<Diagnostic>,
}

impl From<Artifact> for Built {
    fn from(artifact: Artifact) -> Self {
        Self { artifact, warnings: Vec::new() }
    }
}

/// Reads and compiles the program at `path`. The options concern only a source.
pub fn build(path: &Path, options: Options, task: &Task) -> Result<Built, Error> {
    language_of(path)?.build(path, options, task).map_err(|error| task.refusal(error))
}

/// The warnings of the program at `path`, unless it has errors. It needs no `main`.
pub fn check(path: &Path, task: &Task) -> Result<Vec<Diagnostic>, Error> {
    language_of(path)?.check(path, task).map_err(|error| task.refusal(error))
}

/// The structure of the text at `path`, which need not check. `None` for a bundle or text IR.
pub fn outline(path: &Path, task: &Task) -> Option<Result<String, Error>> {
    Some(language_of(path).ok()?.outline(path, task)?.map_err(|error| task.refusal(error)))
}

/// The driver that runs `program`, unless that is done by evaluating its root.
pub(crate) fn driver_of(program: &Program) -> Option<&'static dyn Driver> {
    let mut drivers = Kind::ALL.into_iter().filter_map(|kind| kind.language()?.driver());
    drivers.find(|driver| driver.recognises(program))
}

pub fn read_source(path: &Path, task: &Task) -> io::Result<Vec<u8>> {
    read_within(task, MAX_SOURCE_BYTES, |limit| file::read(path, limit))
}

pub fn read_text(path: &Path, task: &Task) -> Result<String, Error> {
    let bytes = read_source(path, task);
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
    text.map_err(|error| task.refusal(Error::unreadable(path, &error)))
}

/// Lets `read` take at most `limit` bytes, and no more than the task has room for.
fn read_within(
    task: &Task,
    limit: usize,
    read: impl FnOnce(usize) -> io::Result<Vec<u8>>,
) -> io::Result<Vec<u8>> {
    let budget = task.budget();
    read(limit.min(budget.room())).map_err(|error| {
        if error.kind() == io::ErrorKind::FileTooLarge && budget.room() < limit {
            budget.allocate(limit);
        }
        budget.check().map_or_else(io::Error::other, |()| error)
    })
}

fn language_of(path: &Path) -> Result<&'static dyn Language, Error> {
    Kind::of_file(path).language().ok_or_else(|| {
        let reason = "this ribo was built without the cargo feature `forth`";
        Error::input(format!("cannot read {}: {reason}", path.display()))
    })
}
