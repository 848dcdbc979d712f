//! Checks and lowers one input at a time, for a read-eval-print loop.
//!
//! ```
//! use ribo_frontend::{ReplSession, Source};
//!
//! let (mut session, no_files) = (ReplSession::default(), |_: &_| Ok(Vec::new()));
//! let budget = Default::default();
//! session.check(Source::new("1", "let words = [\"a\"]"), no_files, &budget).unwrap().keep();
//! let input = session.check(Source::new("2", "words.first()"), no_files, &budget).unwrap();
//! assert_eq!(input.described(), Some("Option<Text>"));
//! ```

use std::io;
use std::path::Path;

use ribo_budget::Budget;
use ribo_diagnostics::{Diagnostic, Source};
use ribo_ir::Artifact;

use crate::analysis::names_at_prompt;
use crate::check::index::Index;
use crate::check::{Checkpoint, Scope, Statements};
use crate::files::{Read, require_size, unreadable};
use crate::limits::recurse;
use crate::lower;
use crate::reporter::{FileId, Reporter};
use crate::syntax::{self, Cursor, PromptInput, Symbols};

/// The items and the types of the variables that earlier inputs declared. It holds no values.
pub struct ReplSession {
    scope: Scope,
    reporter: Reporter,
}

/// An input without errors. Unless it is [kept](Checked::keep), the session forgets it.
pub struct Checked<'a> {
    pub warnings: Vec<Diagnostic>,
    session: &'a mut ReplSession,
    statements: Option<Statements>,
    /// The scope and the first file of this input, until it is kept.
    before: Option<(Checkpoint, FileId)>,
}

/// An input's statements, ready to run.
pub struct Runnable {
    /// Its root is a function of the variables `reads`, and gives a tuple. The first part is the
    /// value of the last expression as a text, right at least in its first 2,000 bytes, or `()` if
    /// there is nothing to show. The others are the new values of the variables `writes`.
    pub artifact: Artifact,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

impl Default for ReplSession {
    fn default() -> Self {
        let mut reporter = Reporter::default();
        Self { scope: Scope::new(&mut reporter), reporter }
    }
}

impl ReplSession {
    /// Checks items and statements. Imports are relative to the current folder. The budget also
    /// covers lowering this input.
    pub fn check(
        &mut self,
        source: Source,
        mut read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
        budget: &Budget,
    ) -> Result<Checked<'_>, Vec<Diagnostic>> {
        self.reporter.set_budget(budget);
        self.add(source, Path::new(""), &mut read, syntax::parse_prompt_input)
    }

    /// Checks the items of a file, as if they had been typed.
    pub fn check_file(
        &mut self,
        path: &Path,
        text: String,
        mut read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
        budget: &Budget,
    ) -> Result<Checked<'_>, Vec<Diagnostic>> {
        self.reporter.set_budget(budget);
        let whole = 0..text.len();
        let source = Source::new(path.display().to_string(), text);
        self.add(source, path, &mut read, |file, symbols, reporter| {
            let ast = syntax::parse(file, whole, symbols, reporter);
            (!reporter.has_failed()).then_some(PromptInput { ast, statements: None, names: vec![] })
        })
    }

    /// Whether `text` could be one input, as far as its syntax goes.
    pub fn parses(text: &str, budget: &Budget) -> bool {
        let mut reporter = Reporter::within(budget);
        let file = reporter.add_source(Source::new("", text));
        require_size(text.as_bytes()).is_ok()
            && syntax::parse_prompt_input(file, &mut Symbols::default(), &mut reporter).is_some()
    }

    /// The names that may take the place of the word that `text` ends in. Some come twice.
    pub fn complete(
        &mut self,
        text: &str,
        mut read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
        budget: &Budget,
    ) -> Vec<String> {
        if require_size(text.as_bytes()).is_err() {
            return Vec::new();
        }
        let Self { scope, reporter } = self;
        reporter.set_budget(budget);
        reporter.tolerate_errors();
        let (mut checkpoint, file) =
            (scope.checkpoint(), reporter.add_source(Source::new("", text)));
        let mut cursor = Cursor::new(file, text.len(), &mut scope.program.symbols);
        let input =
            syntax::parse_unfinished_input(&mut cursor, &mut scope.program.symbols, reporter);
        scope.index = Some(Index { cursor: Some(cursor), ..Index::default() });
        recurse(|| scope.check(input, Path::new(""), &mut read, &mut checkpoint, reporter));
        reporter.finish();
        scope.undo(&mut checkpoint);
        reporter.forget_sources_from(file);
        scope.index.take().map(|index| names_at_prompt(&index)).unwrap_or_default()
    }

    fn add(
        &mut self,
        source: Source,
        path: &Path,
        read: &mut Read,
        parse: impl FnOnce(FileId, &mut Symbols, &mut Reporter) -> Option<PromptInput>,
    ) -> Result<Checked<'_>, Vec<Diagnostic>> {
        require_size(source.text().as_bytes())
            .map_err(|error| unreadable(source.name(), &error))?;
        let Self { scope, reporter } = self;
        let (mut checkpoint, file) = (scope.checkpoint(), reporter.add_source(source));
        let statements = parse(file, &mut scope.program.symbols, reporter).and_then(|input| {
            recurse(|| scope.check(input, path, read, &mut checkpoint, reporter))
        });
        let (is_error_free, diagnostics) = (!reporter.has_failed(), reporter.finish());
        let before = Some((checkpoint, file));
        let mut checked = Checked { warnings: Vec::new(), session: self, statements, before };
        if !is_error_free {
            // Dropping `checked` undoes the input.
            return Err(diagnostics);
        }
        checked.warnings = diagnostics;
        Ok(checked)
    }
}

impl Checked<'_> {
    /// The type of the last expression, if the input ends in one.
    pub fn described(&self) -> Option<&str> {
        self.statements.as_ref()?.described.as_deref()
    }

    /// `None` for an input without statements.
    pub fn to_run(&mut self) -> Result<Option<Runnable>, Vec<Diagnostic>> {
        let ReplSession { scope: Scope { program, .. }, reporter } = self.session;
        let Some(statements) = &self.statements else { return Ok(None) };
        let artifact = recurse(|| lower::lower_to_run(statements, program, reporter));
        let definition = &program.definitions[statements.definition];
        let reads = definition.params.iter().filter_map(|param| param.name);
        let writes = definition.body.iter().flat_map(|body| {
            statements.results.iter().map(|&local| body.nodes.locals[local].name.symbol)
        });
        Ok(Some(Runnable {
            artifact: artifact.ok_or_else(|| reporter.finish())?,
            reads: reads.map(|name| program.symbols[name].to_owned()).collect(),
            writes: writes.map(|name| program.symbols[name].to_owned()).collect(),
        }))
    }

    /// A program that exports the function that the input names, or else its statements as a
    /// function of the variables that they use, with the name of that export.
    pub fn to_show(&mut self) -> Result<Option<(Artifact, String)>, Vec<Diagnostic>> {
        let ReplSession { scope: Scope { program, .. }, reporter } = self.session;
        let Some(statements) = &self.statements else { return Ok(None) };
        let shown = recurse(|| lower::lower_to_show(statements, program, reporter));
        shown.map(Some).ok_or_else(|| reporter.finish())
    }

    /// Lets later inputs use this one's items and variables, and gives its warnings.
    pub fn keep(mut self) -> Vec<Diagnostic> {
        let ReplSession { scope, reporter } = self.session;
        // An input that declares nothing is forgotten too, so a long session does not grow.
        if let Some((checkpoint, _)) = &self.before
            && scope.keep(checkpoint, self.statements.as_ref(), reporter)
        {
            self.before = None;
        }
        std::mem::take(&mut self.warnings)
    }
}

impl Drop for Checked<'_> {
    fn drop(&mut self) {
        if let Some((checkpoint, file)) = &mut self.before {
            self.session.scope.undo(checkpoint);
            self.session.reporter.forget_sources_from(*file);
        }
    }
}
