//! The embedding API: an [`Engine`] compiles [`Script`]s, answers their `extern`s and keeps a tree.

mod arguments;
mod background;
mod cancel;
mod cells;
mod check;
mod closures;
mod dispatch;
mod exchange;
pub mod foreign;
mod function;
mod handlers;
mod instance;
mod iterators;
mod journal;
mod nesting;
mod pool;
mod residents;
mod script;
mod serve;
mod task;
pub mod tree;
mod watch;

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ribo_diagnostics::Source;
use ribo_engine::cells::Cells;
use ribo_engine::{CodeCache, Grants, Limits, MemoryCache, Tier, Tuning};
use ribo_frontend::{Declaration, Options};
use ribo_ir::Artifact;
use ribo_store::Store;

pub use self::arguments::{Argument, Arguments, Listed, Stream};
pub use self::cancel::CancelToken;
pub use self::closures::{AsyncHandler, Context, Handler, HandlerError, Invocation};
pub use self::function::Function;
use self::handlers::Registry;
use self::instance::Instance;
use self::residents::Residents;
pub use self::script::Script;
pub use self::watch::{Change, Watch};
use crate::Error;
use crate::evaluation::NativeCache;
use crate::language::{self, Built, Kind, Task};

/// Compiles scripts, and holds the handlers and the tree that they share.
///
/// A clone is cheap and shares both. The tier, the limits, the grants and the prelude are each
/// clone's own, and a script keeps those of the clone that compiled it.
#[derive(Clone)]
pub struct Engine {
    cells: Arc<Cells>,
    handlers: Arc<Registry>,
    residents: Arc<Residents<Instance>>,
    /// The store's cache, if the store is on disk.
    disk_cache: Option<Arc<dyn CodeCache>>,
    memo: Option<Arc<dyn CodeCache>>,
    tier: Tier,
    tuning: Tuning,
    limits: Limits,
    grants: Arc<Grants>,
    prelude: Option<Arc<Prelude>>,
}

struct Prelude {
    source: Source,
    /// Its `extern`s give the types of their handlers.
    declarations: Vec<Declaration>,
}

/// What a cache in memory holds at most.
const CACHE_BYTES: usize = 32 << 20;
const EXPORTS: Options = Options { exports: true, tests: false };

impl Engine {
    /// What one call, one evaluation of a cell or one compilation may take unless it is given other limits.
    pub const DEFAULT_LIMITS: Limits = Limits {
        steps: Some(100_000_000),
        depth: None,
        memory: Some(256 << 20),
        timeout: Some(Duration::from_secs(10)),
    };

    /// The bytes of code that an engine keeps ready for its scripts' next calls, unless it is given another bound.
    pub const DEFAULT_IDLE_MEMORY: usize = 96 << 20;

    /// An engine that touches no file. Its scripts may call its handlers, and may not use its tree.
    pub fn new() -> Result<Self, Error> {
        Ok(Self::with_store(Store::in_memory()?))
    }

    /// An engine whose tree, cells, native code and memo are kept in `directory`, which other
    /// processes and the `ribo` command may share.
    #[cfg(feature = "sqlite")]
    pub fn open(directory: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::with_store(Store::open(directory)?))
    }

    /// An engine on a store that is already open.
    pub fn with_store(store: Store) -> Self {
        let disk_cache = store.directory().map(|_| Arc::new(NativeCache(store.clone())) as _);
        let engine = Self {
            cells: Arc::new(Cells::new(store, Tier::default(), None, None)),
            handlers: Arc::default(),
            residents: Residents::new(Self::DEFAULT_IDLE_MEMORY),
            disk_cache,
            memo: None,
            tier: Tier::default(),
            tuning: Default::default(),
            limits: Self::DEFAULT_LIMITS,
            grants: Arc::new(Grants { call: vec!["*".into()], ..Grants::default() }),
            prelude: None,
        };
        engine.with_memo(true)
    }

    #[must_use]
    pub fn with_tier(self, tier: Tier) -> Self {
        Self { tier, ..self }.with_own_cells()
    }

    /// The policy of the tier `Auto` and a profiler, for the calls of scripts, and the platform, for
    /// cells too.
    #[must_use]
    pub fn with_tuning(self, tuning: impl Into<Tuning>) -> Self {
        Self { tuning: tuning.into(), ..self }.with_own_cells()
    }

    /// Whether the results of costly pure calls are kept, as they are by default.
    #[must_use]
    pub fn with_memo(self, is_on: bool) -> Self {
        Self { memo: is_on.then(|| self.new_cache()), ..self }.with_own_cells()
    }

    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Bounds the decoded and loaded code that is kept between calls, for all of the scripts that this
    /// engine and its later clones compile. Past it, those not called lately give theirs up.
    #[must_use]
    pub fn with_idle_memory(self, bytes: usize) -> Self {
        Self { residents: Residents::new(bytes), ..self }
    }

    /// Replaces all of the grants, that to call any handler too.
    #[must_use]
    pub fn with_grants(self, grants: Grants) -> Self {
        Self { grants: Arc::new(grants), ..self }
    }

    /// Lets scripts read the paths that match `pattern`, in which `*` stands for any text.
    #[must_use]
    pub fn allow_read(mut self, pattern: &str) -> Self {
        Arc::make_mut(&mut self.grants).read.push(pattern.into());
        self
    }

    /// Lets scripts store at, and have cells at, the paths that match `pattern`.
    #[must_use]
    pub fn allow_write(mut self, pattern: &str) -> Self {
        Arc::make_mut(&mut self.grants).write.push(pattern.into());
        self
    }

    /// Lets every source that it compiles use the `pub` types, constants, functions and `extern`s of
    /// `source` by their names alone. A script's own names hide them. Diagnostics call it
    /// `prelude.ribo`, and it can import nothing.
    ///
    /// ```
    /// let engine = ribo::Engine::new()?.with_prelude("pub struct Order { net: Float }")?;
    /// let script = engine.compile("pub fn tax(order: Order) -> Float { order.net / 4.0 }")?;
    /// assert_eq!(script.call::<f64>("tax", &serde_json::json!({"net": 8.0}))?, 2.0);
    /// # Ok::<(), ribo::Error>(())
    /// ```
    pub fn with_prelude(self, source: &str) -> Result<Self, Error> {
        const NAME: &str = "prelude.ribo";
        let alone = Self { prelude: None, ..self.clone() };
        let (_, declarations) = alone.build(NAME.as_ref(), only(source), &self.task())?;
        let prelude = Prelude { source: Source::new(NAME, source), declarations };
        Ok(Self { prelude: Some(Arc::new(prelude)), ..self })
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// About how many bytes count against [the bound](Engine::with_idle_memory) now.
    pub fn idle_memory(&self) -> usize {
        self.residents.bytes()
    }

    /// Blocks until the native code that calls have asked for so far is made. No host needs this but
    /// to measure, or to finish warming up.
    pub fn wait_for_compiler(&self) {
        #[cfg(feature = "jit")]
        background::compiler::wait();
    }

    pub fn store(&self) -> &Store {
        self.cells.store()
    }

    /// Compiles a source, whose `pub` functions and `main` can then be called. Diagnostics call it
    /// `script.ribo`. It can import nothing.
    pub fn compile(&self, source: &str) -> Result<Script, Error> {
        self.compile_with("script.ribo", only(source))
    }

    /// Compiles the file `root` and all that it imports, whose texts come from `read`.
    pub fn compile_with<B: Into<Vec<u8>>>(
        &self,
        root: impl AsRef<Path>,
        read: impl FnMut(&Path) -> io::Result<B>,
    ) -> Result<Script, Error> {
        Script::new(self, self.build(root.as_ref(), read, &self.task())?)
    }

    /// Reads a `.ribo` source with its imports, a `.rir` file or a `.ribx` bundle.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Script, Error> {
        let (path, task) = (path.as_ref(), self.task());
        let built = match Kind::of_file(path) {
            Kind::Source => self.build(path, |path| language::read_source(path, &task), &task)?,
            _ => (language::build(path, EXPORTS, &task)?, Vec::new()),
        };
        Script::new(self, built)
    }

    /// Takes a program in the IR, from the builder, the text form, a bundle or another frontend.
    pub fn load_ir(&self, artifact: Artifact) -> Result<Script, Error> {
        Script::new(self, (artifact.into(), Vec::new()))
    }

    fn build<B: Into<Vec<u8>>>(
        &self,
        root: &Path,
        read: impl FnMut(&Path) -> io::Result<B>,
        task: &Task,
    ) -> Result<(Built, Vec<Declaration>), Error> {
        let prelude = self.prelude.as_ref().map(|prelude| &prelude.source);
        let (compiled, declarations) =
            ribo_frontend::compile_script(root, read, prelude, task.budget())
                .map_err(|errors| task.refusal(Error::Program(errors)))?;
        let mut built = Built { artifact: compiled.artifact, warnings: compiled.warnings };
        built.artifact.compact();
        Ok((built, declarations))
    }

    fn task(&self) -> Task {
        Task::on(&self.tuning.platform, "compiling", self.limits)
    }

    fn new_cache(&self) -> Arc<dyn CodeCache> {
        Arc::new(MemoryCache::new(CACHE_BYTES, self.disk_cache.clone()))
    }

    fn with_own_cells(self) -> Self {
        let cells = self.cells.like(self.tier, Some(self.new_cache()), self.memo.clone());
        Self { cells: Arc::new(cells.on(self.tuning.platform.clone())), ..self }
    }
}

/// Reads a program whose one file is `source`.
fn only<'a>(source: &'a str) -> impl FnMut(&Path) -> io::Result<&'a str> {
    let mut source = Some(source);
    move |_| source.take().ok_or_else(|| io::Error::other("this script may import no files"))
}

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
