//! The ribo language: from source files to a program in the compute IR.
//!
//! ```
//! use std::path::Path;
//!
//! let read = |_: &Path| Ok("fn main(n: Int) -> Int { range(n).sum() }".to_owned());
//! let (options, unlimited) = Default::default();
//! let compiled = ribo_frontend::compile(Path::new("sum.ribo"), read, options, &unlimited).unwrap();
//! assert_eq!(compiled.artifact.program.signature.unwrap().parameters[0].0, "n");
//! ```
//!
//! `syntax` parses, `check` resolves names and infers types into the `hir`, `prune` narrows the
//! groups of streams in that, and `lower` describes it to the lowering toolkit. [`analysis`] answers an editor's questions.
//!
//! This crate does no IO: every file comes through the caller's `read`
//! function, for which `|path| std::fs::read(path)` is the usual choice. Nor does it read a clock:
//! every entry point takes a [`Budget`], and gives one error that says so if that is exhausted.

pub mod analysis;
mod check;
mod declarations;
mod files;
mod format;
mod hir;
mod library;
mod limits;
mod lower;
mod prune;
mod repl;
mod reporter;
mod syntax;
mod types;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use declarations::{Declaration, Declared};
use files::{Read, require_size, unreadable};
pub use format::format;
pub use lower::Options;
pub use repl::{Checked, ReplSession, Runnable};
use reporter::Reporter;
pub use ribo_budget::Budget;
pub use ribo_diagnostics::{Diagnostic, Source};
use ribo_ir::Artifact;
pub use syntax::Lines;
use syntax::Symbols;
use syntax::ast::Ast;

#[derive(Clone, Debug)]
pub struct Compiled {
    /// Its root is `main` and has a signature, or is `()` and has none if there is no `main`.
    pub artifact: Artifact,
    pub warnings: Vec<Diagnostic>,
    /// The files that were read, the root first.
    pub files: Vec<PathBuf>,
    /// For each of the files, the titles of its tests in source order.
    pub tests: Vec<Vec<String>>,
}

/// Checks the file `root` and all that it imports. Gives the errors, or if there are none the
/// warnings, in source order. The file needs no `main`.
pub fn check<B: Into<Vec<u8>>>(
    root: &Path,
    mut read: impl FnMut(&Path) -> io::Result<B>,
    budget: &Budget,
) -> Vec<Diagnostic> {
    let mut reporter = Reporter::within(budget);
    match check_root(root, &mut |path| read(path).map(B::into), None, &mut reporter) {
        Ok(_) => reporter.finish(),
        Err(unreadable) => unreadable,
    }
}

/// Checks and lowers the file `root` and all that it imports, or gives the errors.
pub fn compile<B: Into<Vec<u8>>>(
    root: &Path,
    mut read: impl FnMut(&Path) -> io::Result<B>,
    options: Options,
    budget: &Budget,
) -> Result<Compiled, Vec<Diagnostic>> {
    let read = &mut |path: &Path| read(path).map(B::into);
    compile_and_list(root, read, None, options, budget, |_, _| ()).map(|(compiled, ())| compiled)
}

/// As [`compile`], for a host that calls the `pub` functions and answers the `extern`s. Every file
/// sees the `pub` items of `prelude`, which must pass [`check`] alone and import nothing.
pub fn compile_script<B: Into<Vec<u8>>>(
    root: &Path,
    mut read: impl FnMut(&Path) -> io::Result<B>,
    prelude: Option<&Source>,
    budget: &Budget,
) -> Result<(Compiled, Vec<Declaration>), Vec<Diagnostic>> {
    let read = &mut |path: &Path| read(path).map(B::into);
    let options = Options { exports: true, tests: false };
    compile_and_list(root, read, prelude, options, budget, declarations::list)
}

fn compile_and_list<T>(
    root: &Path,
    read: &mut Read,
    prelude: Option<&Source>,
    options: Options,
    budget: &Budget,
    list: fn(&hir::Program, &Reporter) -> T,
) -> Result<(Compiled, T), Vec<Diagnostic>> {
    let mut files = Vec::new();
    let mut read_and_note = |path: &Path| read(path).inspect(|_| files.push(path.to_owned()));
    let mut reporter = Reporter::within(budget);
    let mut program = check_root(root, &mut read_and_note, prelude, &mut reporter)?;
    let is_error_free = !reporter.has_failed();
    let lower = || {
        limits::recurse(|| prune::run(&mut program));
        let listed = list(&program, &reporter);
        Some((limits::recurse(|| lower::lower(&program, options, &mut reporter))?, listed))
    };
    let Some((artifact, listed)) = is_error_free.then(lower).flatten() else {
        return Err(reporter.finish());
    };
    let (warnings, tests) = (reporter.finish(), program.test_titles());
    Ok((Compiled { artifact, warnings, files, tests }, listed))
}

/// The syntax tree of one source as an indented outline, or its syntax errors.
pub fn dump_ast(source: &Source, budget: &Budget) -> Result<String, Vec<Diagnostic>> {
    let (ast, symbols, mut reporter) = parse_alone(source, budget)?;
    budget.allocate(ast.exprs.len() * limits::PRINTED_TOKEN_BYTES + 2 * source.text().len());
    match reporter.has_failed() {
        false => Ok(syntax::dump::dump(&ast, source.text(), &symbols)),
        true => Err(reporter.finish()),
    }
}

/// The bytes of each top-level item that can be parsed, in order.
pub fn item_ranges(source: &Source, budget: &Budget) -> Vec<Range<usize>> {
    let items = parse_alone(source, budget).map(|(ast, ..)| ast.items).unwrap_or_default();
    items.iter().map(|item| item.span.range()).collect()
}

fn check_root(
    root: &Path,
    read: &mut Read,
    prelude: Option<&Source>,
    reporter: &mut Reporter,
) -> Result<hir::Program, Vec<Diagnostic>> {
    let mut read = |path: &Path| read(path).and_then(|bytes| require_size(&bytes).map(|()| bytes));
    let bytes = read(root).map_err(|error| unreadable(&root.display().to_string(), &error))?;
    Ok(limits::recurse(|| check::check(root, &bytes, &mut read, prelude, reporter)))
}

/// Parses one source, without its imports. Syntax errors are left in the reporter.
fn parse_alone(
    source: &Source,
    budget: &Budget,
) -> Result<(Ast, Symbols, Reporter), Vec<Diagnostic>> {
    require_size(source.text().as_bytes()).map_err(|error| unreadable(source.name(), &error))?;
    let (mut reporter, mut symbols) = (Reporter::within(budget), Symbols::default());
    let file = reporter.add_source(source.clone());
    let ast = syntax::parse(file, 0..source.text().len(), &mut symbols, &mut reporter);
    Ok((ast, symbols, reporter))
}
