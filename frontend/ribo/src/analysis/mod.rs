//! What an editor asks of a program, which may be half written.
//!
//! ```
//! use std::path::Path;
//!
//! use ribo_frontend::analysis::Analysis;
//!
//! let (path, text) = (Path::new("a.ribo"), "fn main() { let words = [\"a\"]; print(words. }");
//! let analysis = Analysis::new(path, &mut |_| Ok(text.into()), &Default::default());
//! let (_, hover) = analysis.file(path).unwrap().hover(text.rfind("words").unwrap()).unwrap();
//! assert_eq!(hover.code, "let words: [Text]");
//! ```
//!
//! The answers come from the compiler's own checker. The parser mends what it would refuse, and the
//! checker notes in an index what each name refers to. An error that mending may have caused is not
//! shown. [`complete`] and [`signature()`] check only the body at the cursor. Offsets count bytes.

mod completion;
mod description;
mod effects;
mod highlights;
mod imports;
mod items;
mod navigation;
mod outline;
mod signature;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use cranelift_entity::PrimaryMap;
use foldhash::HashMap;
use ribo_budget::Budget;
use ribo_diagnostics::{Diagnostic, Source};

pub(crate) use self::completion::names_at_prompt;
pub use self::completion::{Completion, Completions, complete, is_abbreviation};
pub use self::description::Description;
pub use self::highlights::Highlight;
pub use self::imports::Unknown;
pub use self::navigation::{Renaming, is_name};
pub use self::outline::{OutlineItem, outline};
pub use self::signature::{Signature, signature};
use crate::check::index::{Index, Occurrence, Target};
use crate::check::{self, Indexed, Module, TypeWriter};
pub use crate::files::Read;
use crate::files::{require_size, unreadable};
use crate::hir::{Local, ModuleId, Origin, Program};
use crate::limits::recurse;
use crate::reporter::{FileId, Reporter, Span};

/// A root file with all that it imports, checked as far as that is possible.
pub struct Analysis {
    program: Program,
    modules: PrimaryMap<ModuleId, Module>,
    index: Index,
    reporter: Reporter,
    problems: Vec<Problem>,
    declarations: OnceCell<HashMap<Target, Span>>,
}

/// One of the user's files in an [`Analysis`].
#[derive(Clone, Copy)]
pub struct File<'a> {
    analysis: &'a Analysis,
    id: FileId,
    module: ModuleId,
}

pub struct Problem {
    pub diagnostic: Diagnostic,
    pub fixes: Vec<Fix>,
}

/// A change that follows a diagnostic's advice.
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

pub struct Edit {
    pub place: Place,
    pub text: String,
}

/// A range of a source, whose name is its path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub source: Source,
    pub range: Range<usize>,
    /// The library's sources are no files.
    pub is_in_library: bool,
}

/// What a name or a piece of source is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Module,
    Struct,
    Enum,
    /// An alias, or a type that is built in.
    Type,
    TypeParameter,
    Variant,
    Field,
    Function,
    /// A constant, an input or a cell.
    Constant,
    Variable,
    Parameter,
    Test,
    Keyword,
    Comment,
    Text,
    Number,
}

impl Analysis {
    pub fn new(root: &Path, read: &mut Read, budget: &Budget) -> Self {
        Self::with_index(Index::default(), root, read, budget)
    }

    /// Checks only the body at `offset` of the file `path`.
    fn focused(root: &Path, path: &Path, offset: usize, read: &mut Read, budget: &Budget) -> Self {
        let index = Index { focus: Some((path.into(), offset)), ..Index::default() };
        Self::with_index(index, root, read, budget)
    }

    fn with_index(index: Index, root: &Path, read: &mut Read, budget: &Budget) -> Self {
        let mut reporter = Reporter::within(budget);
        let mut read = |path: &Path| read(path).and_then(|it| require_size(&it).map(|()| it));
        let bytes = read(root);
        let text = bytes.as_deref().unwrap_or_default();
        let Indexed { program, modules, index } =
            recurse(|| check::check_unfinished(root, text, &mut read, index, &mut reporter));
        let reports = reporter.finish_with_fixes();
        let (problems, declarations) = Default::default();
        let mut analysis = Self { program, modules, index, reporter, problems, declarations };
        // The budget was for checking, and later questions take time in proportion to their answers.
        analysis.program.types.budget = Budget::default();

        let edit = |(span, text)| Edit { place: analysis.place(span), text };
        let problems = reports.into_iter().map(|report| {
            let fixes = report.fixes.into_iter();
            let fixes = fixes
                .map(|it| Fix { title: it.title, edits: it.edits.into_iter().map(edit).collect() });
            Problem { diagnostic: report.diagnostic, fixes: fixes.collect() }
        });
        let refusals =
            bytes.err().into_iter().flat_map(|it| unreadable(&root.display().to_string(), &it));
        let refusals = refusals.map(|diagnostic| Problem { diagnostic, fixes: Vec::new() });
        analysis.problems = refusals.chain(problems).collect();
        analysis
    }

    /// What [`check`](crate::check()) reports, and the errors that a syntax error would keep it from.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The imports that could not be loaded, as paths from the folder of the file that has them.
    pub fn missing_imports(&self) -> &[PathBuf] {
        &self.index.missing_imports
    }

    /// The paths of the root and of all that it imports.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.program.files.iter().map(|&file| Path::new(self.reporter.source(file).name()))
    }

    /// The file `path`, if it is the root or is imported.
    pub fn file(&self, path: &Path) -> Option<File<'_>> {
        let is_it = |module: &Module| {
            module.origin != Origin::Library
                && Path::new(self.reporter.source(module.file).name()) == path
        };
        let (module, found) = self.modules.iter().find(|(_, module)| is_it(module))?;
        Some(File { analysis: self, id: found.file, module })
    }

    /// Whether the names of both programs refer to the same things, one by one.
    pub fn resolves_like(&self, other: &Analysis) -> bool {
        let [ours, theirs] = [self, other].map(|analysis| {
            analysis.index.occurrences.iter().map(|it| match it.target {
                // Its symbol is its spelling.
                Target::TypeParameter(..) => None,
                target => Some(target),
            })
        });
        ours.eq(theirs)
    }

    fn place(&self, span: Span) -> Place {
        let source = self.reporter.source(span.file).clone();
        Place { source, range: span.range(), is_in_library: self.is_in_library(span) }
    }

    fn is_in_library(&self, span: Span) -> bool {
        self.program.files.binary_search(&span.file).is_err()
    }

    /// Where its name is declared, or for a module its start.
    fn declaration(&self, target: Target) -> Option<Span> {
        if let Target::Module(module) = target {
            return Some(Span::of_file(self.modules[module].file).before());
        }
        let all = self.declarations.get_or_init(|| {
            let declared = self.index.occurrences.iter().filter(|it| it.is_declaration);
            declared.map(|it| (it.target, it.span)).collect()
        });
        all.get(&target).copied()
    }

    /// `None` also if the checker gave up on the variable's body.
    fn local(&self, target: Target) -> Option<&Local> {
        let Target::Local(owner, local) = target else { return None };
        self.program.definitions[owner].body.as_ref()?.nodes.locals.get(local)
    }

    fn kind(&self, target: Target) -> Kind {
        use crate::hir::Binder::{Inout, Param};
        match target {
            Target::Local(..) => match self.local(target).map(|local| local.binder) {
                Some(Param { .. } | Inout) => Kind::Parameter,
                _ => Kind::Variable,
            },
            Target::Definition(id) if self.program.definitions[id].is_function() => Kind::Function,
            Target::Definition(_) => Kind::Constant,
            Target::Adt(adt) if self.program.adts[adt].variants().is_some() => Kind::Enum,
            Target::Adt(_) => Kind::Struct,
            Target::Alias(_) | Target::Builtin(_) => Kind::Type,
            Target::Variant(_) => Kind::Variant,
            Target::Field(..) => Kind::Field,
            Target::Module(_) => Kind::Module,
            Target::TypeParameter(..) => Kind::TypeParameter,
        }
    }
}

impl<'a> File<'a> {
    pub fn source(&self) -> &'a Source {
        self.analysis.reporter.source(self.id)
    }

    /// Those of the [analysis](Analysis::problems) that lie in this file.
    pub fn problems(&self) -> impl Iterator<Item = &'a Problem> + use<'a> {
        let name = self.source().name();
        let is_here = move |it: &&Problem| {
            it.diagnostic.labels.first().is_some_and(|label| label.source.name() == name)
        };
        self.analysis.problems.iter().filter(is_here)
    }

    fn occurrences(&self) -> &'a [Occurrence] {
        let all = &self.analysis.index.occurrences;
        let start = all.partition_point(|it| it.span.file < self.id);
        &all[start..all.partition_point(|it| it.span.file <= self.id)]
    }

    /// The name at `offset`, or just before it. Of the two in `P(x:)`, it is the variable.
    fn occurrence(&self, offset: usize) -> Option<&'a Occurrence> {
        let all = self.occurrences();
        let earlier = &all[..all.partition_point(|it| it.span.range().start <= offset)];
        earlier.last().filter(|it| offset <= it.span.range().end)
    }

    fn types(&self) -> TypeWriter<'a> {
        let Analysis { program, modules, .. } = self.analysis;
        TypeWriter { program, modules, viewpoint: self.module }
    }
}
