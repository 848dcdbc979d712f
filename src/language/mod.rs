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
use crate::evaluation::Report;
use crate::{Error, file};

const MAX_SOURCE_BYTES: usize = 1 << 30;

trait Language {
    /// Reads and compiles the file at `path`. `memory` bounds what reading it may take.
    fn build(&self, path: &Path, options: Options, memory: Option<usize>) -> Result<Built, Error>;

    /// The file's errors, or if there are none its warnings.
    fn check(&self, path: &Path) -> Vec<Diagnostic> {
        let built = self.build(path, Options::default(), default_memory());
        built.map_or_else(|error| error.diagnostics(), |built| built.warnings)
    }

    /// The structure of the file's text, if the language can show that without building it.
    fn outline(&self, _path: &Path) -> Option<Result<String, Error>> {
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
pub fn build(path: &Path, options: Options) -> Result<Built, Error> {
    build_within(path, options, default_memory())
}

pub(crate) fn build_within(
    path: &Path,
    options: Options,
    memory: Option<usize>,
) -> Result<Built, Error> {
    language_of(path)?.build(path, options, memory)
}

/// The errors of the program at `path`, or if there are none its warnings. It needs no `main`.
pub fn check(path: &Path) -> Vec<Diagnostic> {
    language_of(path).map_or_else(|error| error.diagnostics(), |language| language.check(path))
}

/// The structure of the text at `path`, which need not check. `None` for a bundle or text IR.
pub fn outline(path: &Path) -> Option<Result<String, Error>> {
    language_of(path).ok()?.outline(path)
}

/// The driver that runs `program`, unless that is done by evaluating its root.
pub(crate) fn driver_of(program: &Program) -> Option<&'static dyn Driver> {
    let mut drivers = Kind::ALL.into_iter().filter_map(|kind| kind.language()?.driver());
    drivers.find(|driver| driver.recognises(program))
}

pub fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    file::read(path, MAX_SOURCE_BYTES)
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    let text =
        read_source(path).and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
    text.map_err(|error| Error::unreadable(path, &error))
}

fn language_of(path: &Path) -> Result<&'static dyn Language, Error> {
    Kind::of_file(path).language().ok_or_else(|| {
        let reason = "this ribo was built without the cargo feature `forth`";
        Error::input(format!("cannot read {}: {reason}", path.display()))
    })
}

/// For a program that is read without being run.
fn default_memory() -> Option<usize> {
    Kind::Source.default_limits().memory
}
