//! Whole programs, run as the command runs them: arguments as they are typed, and output as text.
//!
//! ```
//! use ribo::{Program, Run, Store};
//!
//! let program = Program::load("examples/collatz.ribo".as_ref(), &Store::in_memory()?)?;
//! let mut output = Vec::new();
//! Run::new(program.kind()).execute(&program, &["30".into()], &mut output).result?;
//! assert_eq!(output, b"27 takes 111 steps, the most below 30\n");
//! # Ok::<(), ribo::Error>(())
//! ```

mod cache;
mod deferred;
#[cfg(feature = "peer")]
mod remote;
mod run;
mod streams;

use std::path::Path;
use std::sync::Arc;

use ribo_diagnostics::Diagnostic;
use ribo_engine::cells::Cells;
use ribo_engine::{CodeCache, Tier};
use ribo_frontend::Options;
use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Repository};
use ribo_store::Store;

use self::deferred::DeferredInstall;
pub use self::run::Run;
use crate::evaluation::{NativeCache, SourceMap};
use crate::language::{Built, Kind, Task, bound_data, build};
use crate::{Error, Failure};

/// A program that is ready to run on a store.
pub struct Program {
    kind: Kind,
    /// One that came from the cache has no entities here: the store has them.
    artifact: Arc<Artifact>,
    repository: Arc<dyn Repository>,
    store: Store,
    install: DeferredInstall,
    /// Whether `repository` leads somewhere other than `store`.
    is_detached: bool,
    /// Native code that came with it, which takes the place of the store's.
    code: Option<Arc<dyn CodeCache>>,
    warnings: Vec<Diagnostic>,
}

impl Program {
    /// Reads, compiles and installs the program at `path`. A source whose files are as they were
    /// when it was last loaded into this store is not compiled again.
    pub fn load(path: &Path, store: &Store) -> Result<Self, Error> {
        Self::load_within(path, store, &Task::compiling(Kind::of_file(path).default_limits()))
    }

    /// As [`Program::load`], under other limits than those of its kind.
    pub fn load_within(path: &Path, store: &Store, task: &Task) -> Result<Self, Error> {
        let kind = Kind::of_file(path);
        if kind == Kind::Source {
            let (built, is_installed) = cache::load(path, store, task)?;
            return Ok(Self::new(kind, built, store, is_installed));
        }
        Self::install(kind, build(path, Options::default(), task)?, store)
    }

    /// If the store is busy or cannot be written, that is put off until the program writes.
    pub fn install(kind: Kind, built: Built, store: &Store) -> Result<Self, Error> {
        bound_data::check(&built.artifact)?;
        let is_installed = store.try_install(&built.artifact)?.is_some();
        Ok(Self::new(kind, built, store, is_installed))
    }

    fn new(kind: Kind, built: Built, store: &Store, is_installed: bool) -> Self {
        let (artifact, warnings) = (Arc::new(built.artifact), built.warnings);
        let install = match is_installed {
            true => DeferredInstall::default(),
            false => DeferredInstall::new(artifact.clone(), store.clone()),
        };
        let code = Arc::new(NativeCache(store.clone()));
        let cells = Cells::new(store.clone(), Tier::default(), Some(code), None);
        let repository = Arc::new(Overlay::new(artifact.clone(), install.before_writes_to(cells)));
        Self {
            kind,
            artifact,
            repository,
            store: store.clone(),
            install,
            is_detached: false,
            code: None,
            warnings,
        }
    }

    /// A program that finds its entities in `entities`, and touches no file.
    pub fn detached(
        kind: Kind,
        program: ribo_ir::Program,
        entities: Arc<dyn Repository>,
    ) -> Result<Self, Error> {
        let built = Built::from(Artifact::new(program, []));
        let bare = Self::new(kind, built, &Store::in_memory()?, true);
        Ok(Self {
            repository: Arc::new(Overlay::new(bare.artifact.clone(), entities)),
            is_detached: true,
            ..bare
        })
    }

    /// What it sees when `tree` stands for its store, unless it uses none.
    fn over<R: Repository>(&self, tree: R) -> Option<impl Repository + use<R>> {
        let tree = self.install.before_writes_to(tree);
        (!self.is_detached).then(|| Overlay::new(self.artifact.clone(), tree))
    }

    pub fn with_code(self, code: Arc<dyn CodeCache>) -> Self {
        Self { code: Some(code), ..self }
    }

    fn has_code(&self) -> bool {
        self.code.is_some()
    }

    fn code_cache(&self) -> Arc<dyn CodeCache> {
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
