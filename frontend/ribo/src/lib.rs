//! The ribo language: from source files to a program in the compute IR.
//!
//! ```
//! use std::path::Path;
//!
//! let read = |_: &Path| Ok("fn main(n: Int) -> Int { range(n).sum() }".to_owned());
//! let compiled = ribo_frontend::compile(Path::new("sum.ribo"), read, Default::default()).unwrap();
//! assert_eq!(compiled.artifact.program.signature.unwrap().parameters[0].0, "n");
//! ```
//!
//! `syntax` parses, `check` resolves names and infers types into the `hir`, and `lower` describes
//! that to the lowering toolkit. This crate does no IO: every file comes through the caller's `read`
//! function, for which `|path| std::fs::read(path)` is the usual choice.

mod check;
mod files;
mod format;
mod hir;
mod library;
mod limits;
mod lower;
mod repl;
mod reporter;
mod syntax;
mod types;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use files::{Read, require_size, unreadable};
pub use format::format;
pub use lower::Options;
pub use repl::{Checked, ReplSession, Runnable};
use reporter::Reporter;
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
) -> Vec<Diagnostic> {
    let mut reporter = Reporter::default();
    match check_root(root, &mut |path| read(path).map(B::into), &mut reporter) {
        Ok(_) => reporter.finish(),
        Err(unreadable) => unreadable,
    }
}

/// Checks and lowers the file `root` and all that it imports, or gives the errors.
pub fn compile<B: Into<Vec<u8>>>(
    root: &Path,
    mut read: impl FnMut(&Path) -> io::Result<B>,
    options: Options,
) -> Result<Compiled, Vec<Diagnostic>> {
    let mut files = Vec::new();
    let mut read_and_note = |path: &Path| {
        files.push(path.to_owned());
        read(path).map(B::into)
    };
    let mut reporter = Reporter::default();
    let program = check_root(root, &mut read_and_note, &mut reporter)?;
    let is_error_free = reporter.error_count() == 0;
    let lower = || limits::recurse(|| lower::lower(&program, options, &mut reporter));
    match is_error_free.then(lower).flatten() {
        Some(artifact) => Ok(Compiled {
            artifact,
            warnings: reporter.finish(),
            files,
            tests: program.test_titles(),
        }),
        None => Err(reporter.finish()),
    }
}

/// The syntax tree of one source as an indented outline, or its syntax errors.
pub fn dump_ast(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let (ast, symbols, mut reporter) = parse_alone(source)?;
    match reporter.error_count() {
        0 => Ok(syntax::dump::dump(&ast, source.text(), &symbols)),
        _ => Err(reporter.finish()),
    }
}

/// The bytes of the top-level item that holds `offset`, if the source has one there.
pub fn item_around(source: &Source, offset: usize) -> Option<Range<usize>> {
    let (ast, ..) = parse_alone(source).ok()?;
    ast.items.iter().map(|item| item.span.range()).find(|item| item.contains(&offset))
}

fn check_root(
    root: &Path,
    read: &mut Read,
    reporter: &mut Reporter,
) -> Result<hir::Program, Vec<Diagnostic>> {
    let mut read = |path: &Path| read(path).and_then(|bytes| require_size(&bytes).map(|()| bytes));
    let bytes = read(root).map_err(|error| unreadable(&root.display().to_string(), &error))?;
    Ok(limits::recurse(|| check::check(root, &bytes, &mut read, reporter)))
}

/// Parses one source, without its imports. Syntax errors are left in the reporter.
fn parse_alone(source: &Source) -> Result<(Ast, Symbols, Reporter), Vec<Diagnostic>> {
    require_size(source.text().as_bytes()).map_err(|error| unreadable(source.name(), &error))?;
    let (mut reporter, mut symbols) = (Reporter::default(), Symbols::default());
    let file = reporter.add_source(source.clone());
    let ast = syntax::parse(file, 0..source.text().len(), &mut symbols, &mut reporter);
    Ok((ast, symbols, reporter))
}
