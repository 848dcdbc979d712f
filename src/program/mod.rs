//! From a file of any kind to a program in the store.

pub(crate) mod bound_data;
mod cache;
mod trace;

use std::io;
use std::path::Path;
use std::sync::Arc;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_engine::cells::Cells;
use ribo_engine::runtime::value::heap::CODE_ALLOWANCE;
use ribo_engine::{CodeCache, Fault, Tier};
use ribo_frontend::Options;
use ribo_ir::bundle::{self, BundleError, MAX_BUNDLE_BYTES};
use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Repository, text};
use ribo_store::Store;

pub use self::trace::SourceMap;
use crate::{Error, Failure, NativeCache, Run, executable, file};

pub(crate) const MAX_SOURCE_BYTES: usize = 1 << 30;

/// A program that is installed in a store, and ready to run.
pub struct Program {
    kind: Kind,
    /// One that came from the cache has no entities here: the store has them.
    artifact: Arc<Artifact>,
    repository: Arc<dyn Repository>,
    store: Store,
    /// Whether `repository` leads somewhere other than `store`.
    is_detached: bool,
    /// Native code that came with it, which takes the place of the store's.
    code: Option<Arc<dyn CodeCache>>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The ribo language.
    Source,
    /// The text form of the IR, `.rir`.
    Ir,
    /// `.ribx`.
    Bundle,
    /// FORTH-79: `.fth`, `.4th` or `.fs`.
    Forth,
}

/// A program with all of its entities, in no store.
pub struct Built {
    pub artifact: Artifact,
    pub warnings: Vec<Diagnostic>,
}

impl Kind {
    /// By the extension. A file with an unknown one, or none, is a source.
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "rir" => Self::Ir,
            Some(extension) if extension == "ribx" => Self::Bundle,
            Some(extension) if ["fth", "4th", "fs"].iter().any(|it| extension == *it) => {
                Self::Forth
            }
            _ => Self::Source,
        }
    }

    /// As [`Kind::of`], but an executable, whatever its name, is the bundle that it carries.
    pub fn of_file(path: &Path) -> Self {
        if executable::is_executable(path) { Self::Bundle } else { Self::of(path) }
    }
}

impl Program {
    /// Reads, compiles and installs the program at `path`. A source whose files are as they were
    /// when it was last loaded into this store is not compiled again.
    pub fn load(path: &Path, store: &Store) -> Result<Self, Error> {
        Self::load_within(path, store, default_memory())
    }

    /// As [`Program::load`], with a limit on the memory that reading a bundle takes.
    pub fn load_within(path: &Path, store: &Store, memory: Option<usize>) -> Result<Self, Error> {
        let kind = Kind::of_file(path);
        if kind == Kind::Source {
            return Ok(Self::installed(kind, cache::load(path, store)?, store));
        }
        Self::install(kind, build_within(path, Options::default(), memory)?, store)
    }

    pub fn install(kind: Kind, built: Built, store: &Store) -> Result<Self, Error> {
        bound_data::check(&built.artifact)?;
        store.install(&built.artifact)?;
        Ok(Self::installed(kind, built, store))
    }

    fn installed(kind: Kind, Built { artifact, warnings }: Built, store: &Store) -> Self {
        let artifact = Arc::new(artifact);
        let code = Arc::new(NativeCache(store.clone()));
        let cells = Cells::new(store.clone(), Tier::default(), Some(code), None);
        let repository = Arc::new(Overlay::new(artifact.clone(), cells));
        Self {
            kind,
            artifact,
            repository,
            store: store.clone(),
            is_detached: false,
            code: None,
            warnings,
        }
    }

    /// A program that finds its entities in `entities`, and touches no file.
    pub(crate) fn detached(
        kind: Kind,
        program: ribo_ir::Program,
        entities: Arc<dyn Repository>,
    ) -> Result<Self, Error> {
        let built = Built { artifact: Artifact::new(program, []), warnings: Vec::new() };
        let bare = Self::installed(kind, built, &Store::in_memory()?);
        Ok(Self {
            repository: Arc::new(Overlay::new(bare.artifact.clone(), entities)),
            is_detached: true,
            ..bare
        })
    }

    /// What it sees when `tree` stands for its store, unless it uses none.
    pub(crate) fn over<R: Repository>(&self, tree: R) -> Option<Overlay<R>> {
        (!self.is_detached).then(|| Overlay::new(self.artifact.clone(), tree))
    }

    pub(crate) fn with_code(self, code: Arc<dyn CodeCache>) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(crate) fn has_code(&self) -> bool {
        self.code.is_some()
    }

    pub(crate) fn code_cache(&self) -> Arc<dyn CodeCache> {
        self.code.clone().unwrap_or_else(|| Arc::new(NativeCache(self.store.clone())))
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Whether loading found it in the store, and compiled nothing.
    pub fn was_cached(&self) -> bool {
        self.artifact.entities.is_empty()
    }

    /// Its root, signature and bindings.
    pub fn entity(&self) -> &ribo_ir::Program {
        &self.artifact.program
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The store as the program sees it. A write brings the installed cells up to date.
    pub fn repository(&self) -> &dyn Repository {
        &*self.repository
    }

    /// Adds the source line of a failure of this program, and the calls that led there.
    pub fn locate(&self, failure: &mut Failure) {
        // Without its descriptions a program's failure still has its code and message.
        if let Ok(map) = SourceMap::load(self.entity(), self.repository()) {
            map.annotate(&failure.fault, &mut failure.diagnostic);
        }
    }
}

/// Reads and compiles the program at `path`. The options concern only a source.
pub fn build(path: &Path, options: Options) -> Result<Built, Error> {
    build_within(path, options, default_memory())
}

/// For a bundle that is read without being run.
fn default_memory() -> Option<usize> {
    Run::new(Kind::Source).limits.memory
}

pub(crate) fn build_within(
    path: &Path,
    options: Options,
    memory: Option<usize>,
) -> Result<Built, Error> {
    let artifact = match Kind::of_file(path) {
        Kind::Source => return compile(path, options, read_source),
        Kind::Ir => read_ir(path)?,
        Kind::Bundle => read_bundle(path, memory.unwrap_or(usize::MAX))?,
        Kind::Forth => crate::forth::build(path)?,
    };
    Ok(Built { artifact, warnings: Vec::new() })
}

/// The errors of the program at `path`, or if there are none its warnings. It needs no `main`.
pub fn check(path: &Path) -> Vec<Diagnostic> {
    match Kind::of_file(path) {
        Kind::Forth => crate::forth::check(path),
        Kind::Source => ribo_frontend::check(path, read_source),
        _ => {
            build(path, Options::default()).map_or_else(|e| e.diagnostics(), |built| built.warnings)
        }
    }
}

fn compile(
    path: &Path,
    options: Options,
    read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
) -> Result<Built, Error> {
    let compiled = ribo_frontend::compile(path, read, options).map_err(Error::Program)?;
    Ok(Built { artifact: compiled.artifact, warnings: compiled.warnings })
}

pub(crate) fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    file::read(path, MAX_SOURCE_BYTES)
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let text =
        read_source(path).and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
    text.map_err(|error| Error::unreadable(path, &error))
}

fn read_ir(path: &Path) -> Result<Artifact, Error> {
    let text = read_text(path)?;
    let name = path.display().to_string();
    text::parse(&name, &text).map_err(|error| {
        let source = Source::new(name, text);
        Error::Program(vec![Diagnostic::error(error.message).with_label(&source, error.range, "")])
    })
}

fn read_bundle(path: &Path, memory: usize) -> Result<Artifact, Error> {
    let room = memory.saturating_add(CODE_ALLOWANCE);
    let bytes = match executable::is_executable(path) {
        true => executable::read_bundle(path),
        false => file::read(path, MAX_BUNDLE_BYTES),
    };
    let bytes = bytes.map_err(|error| Error::unreadable(path, &error))?;
    bundle::decode_within(&bytes, room).map_err(|error| match error {
        BundleError::NoRoom => Fault::out_of_memory(memory).into(),
        _ => Error::Program(vec![Diagnostic::error(format!("{}: {error}", path.display()))]),
    })
}
