//! A compiled program, and calls into it from any number of threads.
//!
//! A runner serves one thread at a time, so a script keeps a pool of them. They share a cache of
//! machine code, so that only the first one compiles. All of it goes when the script is dropped.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::{count, did_you_mean, quoted};
use ribo_engine::{
    CodeCache, Entry, Handlers, Limits, Runner, Setting, Stats, Tier, Tuning, World,
};
use ribo_ir::program::{Role, Signature, Type};
use ribo_ir::{Artifact, Repository};
use serde::de::DeserializeOwned;

use super::arguments::Passing;
use super::pool::Pool;
use super::{Arguments, Engine};
use crate::data::{Schema, View, from_view, refusal};
use crate::evaluation::{EntryPoint, SourceMap};
use crate::language::{Built, bound_data};
use crate::{Error, HEAP, Report};

/// A compiled program. Clones share it, and threads may call it at once.
#[derive(Clone)]
pub struct Script {
    pub(super) code: Arc<Code>,
    pub(super) engine: Engine,
}

/// One of a script's functions, with the limits of its calls.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    script: &'a Script,
    export: usize,
    limits: Limits,
}

/// A script without its engine, which is how the engine holds one that serves as a handler.
pub(super) struct Code {
    pub artifact: Artifact,
    pub exports: IndexMap<String, Export, RandomState>,
    warnings: Vec<Diagnostic>,
    setting: Setting,
    tier: Tier,
    tuning: Tuning,
    native: Arc<dyn CodeCache>,
    memo: Option<Arc<dyn CodeCache>>,
    workers: Pool<Box<Worker>>,
    /// Read at the first failure.
    source_map: OnceLock<Option<SourceMap>>,
}

pub(super) struct Export {
    entry: Entry,
    pub signature: Signature,
}

/// The name under which a bare expression is exported as a handler, and the scope that it runs in.
pub(super) const AS_HANDLER: &str = "";
const HANDLER_SCOPE: [&str; 4] = ["operation", "params", "resource", "caller_capability"];

struct Worker {
    runner: Runner,
    /// By export.
    functions: Vec<FunctionState>,
}

/// What a worker keeps from one call of a function to the next.
#[derive(Default)]
struct FunctionState {
    /// With the generation of the runner that it belongs to.
    schema: Option<(u64, Schema)>,
    /// How many calls in a row were short, and ran in native code alone.
    streak: u32,
}

/// Choosing a tier and asking the memo cost as much as a short call does. After this many short
/// calls in a row, only one in this many pays for them, which is enough to keep its code loaded.
const SAMPLE_PERIOD: u32 = 64;
const SHORT_STEPS: u64 = 10_000;

impl Script {
    pub(super) fn new(engine: &Engine, Built { artifact, warnings }: Built) -> Result<Self, Error> {
        bound_data::check(&artifact)?;
        let exports = exports(&artifact)?;
        let roots = exports.values().map(|export| export.entry.expression).collect();
        let code = Code {
            setting: Setting::new(roots, (*engine.grants).clone()),
            tier: engine.tier,
            tuning: engine.tuning.clone(),
            native: engine.new_cache(),
            memo: engine.memo.clone(),
            workers: Pool::new(),
            source_map: OnceLock::new(),
            artifact,
            exports,
            warnings,
        };
        Ok(Self { code: Arc::new(code), engine: engine.clone() })
    }

    /// Calls a `pub` function, or `main`, within the engine's limits.
    #[inline]
    pub fn call<R: DeserializeOwned + Send>(
        &self,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<R, Error> {
        self.function(name)?.call(arguments)
    }

    /// A `pub` function or `main`, to call with other limits, or often.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        match self.code.exports.get_index_of(name).filter(|_| name != AS_HANDLER) {
            Some(export) => Ok(Function { script: self, export, limits: self.engine.limits }),
            None => {
                let message = format!("the script has no function {} to call", quoted(name));
                let help = did_you_mean(name, self.functions().map(|(name, _)| name));
                let help =
                    help.unwrap_or_else(|| "only `main` and `pub` functions can be called".into());
                Err(Diagnostic::error(message).with_help(help).into())
            }
        }
    }

    /// The functions that can be called, with their types.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &Signature)> {
        let named = self.code.exports.iter().filter(|(name, _)| *name != AS_HANDLER);
        named.map(|(name, export)| (&**name, &export.signature))
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.code.warnings
    }

    /// Its IR and source, to audit or to bundle.
    pub fn artifact(&self) -> &Artifact {
        &self.code.artifact
    }
}

impl Function<'_> {
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces only the step budget.
    #[must_use]
    pub fn with_steps(self, steps: u64) -> Self {
        self.with_limits(Limits { steps: Some(steps), ..self.limits })
    }

    #[inline]
    pub fn call<R: DeserializeOwned + Send>(&self, arguments: impl Arguments) -> Result<R, Error> {
        self.measure(arguments).result
    }

    /// Calls it, and also tells what that cost.
    #[inline]
    pub fn measure<R: DeserializeOwned + Send>(&self, arguments: impl Arguments) -> Report<R> {
        let Script { code, engine } = self.script;
        let tree = engine.cells.tree(&*engine.handlers);
        let mut report = code.call(self.export, arguments, &tree, &tree, self.limits);
        if let Err(error) = &mut report.result {
            code.locate(error);
        }
        report
    }
}

impl Code {
    #[inline]
    pub fn call<R: DeserializeOwned + Send>(
        &self,
        export: usize,
        arguments: impl Arguments,
        tree: &dyn Repository,
        handlers: &dyn Handlers,
        limits: Limits,
    ) -> Report<R> {
        let (name, Export { entry, signature }) =
            self.exports.get_index(export).expect("an export is never removed");
        let given = arguments.count();
        if given != signature.parameters.len() {
            return wrong_count(name, signature, given).into();
        }
        // A panic in the host's own conversions drops the worker, whatever state it is in.
        let mut worker = self.workers.take().unwrap_or_else(|| self.new_worker());
        let Worker { runner, functions } = &mut *worker;
        let FunctionState { schema: kept, streak } = &mut functions[export];
        let takes_fast_path = *streak > SAMPLE_PERIOD && !streak.is_multiple_of(SAMPLE_PERIOD);
        let world = World { program: &self.artifact, tree, handlers, limits };
        let outcome = runner.enter(HEAP, world, |session| {
            let (_, schema) = match kept {
                Some(kept) if kept.0 == session.generation() => kept,
                _ => kept.insert((session.generation(), Schema::new(HEAP, signature)?)),
            };
            let mut passing = Passing { signature, schema, values: Default::default() };
            if let Err(error) = arguments.pass(&mut passing) {
                return Ok(Err(error));
            }
            let result =
                match takes_fast_path.then(|| session.run_loaded(entry, &mut passing.values)) {
                    Some(Some(result)) => result,
                    _ => session.run(entry, passing.values.into_vec()),
                };
            let result = View::new(schema.result(), result?);
            Ok(from_view(result)
                .map_err(|it| refusal(&format!("the result of {}", quoted(name)), it)))
        });
        let Stats { steps, interpreted_steps, .. } = outcome.stats;
        let is_short = interpreted_steps == 0 && steps.is_some_and(|steps| steps < SHORT_STEPS);
        *streak = if is_short { streak.wrapping_add(1) } else { 0 };
        self.workers.give_back(worker);
        Report {
            result: outcome.result.unwrap_or_else(|fault| Err(fault.into())),
            stats: outcome.stats,
        }
    }

    #[cold]
    fn locate(&self, error: &mut Error) {
        let load = || SourceMap::load(&self.artifact.program, &self.artifact).ok();
        if let Error::Failed(failure) = error
            && let Some(map) = self.source_map.get_or_init(load)
        {
            map.annotate(&failure.fault, &mut failure.diagnostic);
        }
    }

    #[cold]
    fn new_worker(&self) -> Box<Worker> {
        let (setting, tuning) = (self.setting.clone(), self.tuning.clone());
        let runner = Runner::tuned(setting, self.tier, Some(self.native.clone()), tuning);
        let functions = self.exports.iter().map(|_| FunctionState::default()).collect();
        Box::new(Worker { runner: runner.memoizing(self.memo.clone()), functions })
    }
}

fn exports(artifact: &Artifact) -> Result<IndexMap<String, Export, RandomState>, Error> {
    let (program, functions) = (&artifact.program, artifact.functions()?);
    let is_bare = functions.values().all(|function| function.role == Role::Internal);
    let mut exports = IndexMap::default();
    let mut add = |name: &str, EntryPoint { entry, signature }: EntryPoint<'_>| {
        exports.insert(name.to_owned(), Export { entry, signature: signature.into_owned() });
    };
    for (path, function) in functions.iter().filter(|(_, it)| it.role == Role::Exported) {
        if let (Some(signature), Some(&code)) = (&function.signature, program.bindings.get(path)) {
            add(&function.name, EntryPoint::function(path, code, signature));
        }
    }
    if program.signature.is_some() || is_bare {
        add("main", EntryPoint::root(program));
    }
    if program.signature.is_none() && is_bare {
        let scope = HANDLER_SCOPE.into_iter().map(Into::into).collect();
        let parameters = HANDLER_SCOPE.map(|name| (name.to_owned(), Type::Any)).into();
        let signature = Cow::Owned(Signature { parameters, ..Signature::of(Type::Any) });
        add(
            AS_HANDLER,
            EntryPoint { entry: Entry { scope, ..Entry::value(program.root) }, signature },
        );
    }
    Ok(exports)
}

#[cold]
fn wrong_count(name: &str, signature: &Signature, given: usize) -> Error {
    let takes = count(signature.parameters.len(), "argument");
    let error = Diagnostic::error(format!("{} takes {takes}, but is given {given}", quoted(name)));
    error.with_help("pass `()` for none, a reference for one, and a tuple for several").into()
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let functions = Vec::from_iter(self.functions().map(|(name, _)| name));
        f.debug_struct("Script").field("functions", &functions).finish_non_exhaustive()
    }
}
