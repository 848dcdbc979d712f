//! A compiled program, with what can be called in it.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_diagnostics::wording::{did_you_mean, quoted};
use ribo_diagnostics::{self as diagnostics, Diagnostic};
use ribo_engine::{CodeCache, Entry, Setting, Tier, Tuning};
use ribo_frontend::Declaration;
use ribo_ir::Artifact;
use ribo_ir::program::{Role, Signature, Type};
use serde::de::DeserializeOwned;

use super::instance::Instance;
use super::residents::Instances;
use super::{Arguments, Engine, Function};
use crate::Error;
use crate::evaluation::{EntryPoint, SourceMap};
use crate::language::{Built, bound_data};

/// A compiled program. Clones share it, and threads may call it at once.
#[derive(Clone)]
pub struct Script {
    pub(super) code: Arc<Code>,
    pub(super) engine: Engine,
}

/// A script without its engine, which is how the engine holds one that serves as a handler.
pub(super) struct Code {
    pub artifact: Artifact,
    pub exports: IndexMap<String, Export, RandomState>,
    warnings: Vec<Diagnostic>,
    /// Empty unless it was compiled from a source.
    pub declarations: Vec<Declaration>,
    pub setting: Setting,
    pub tier: Tier,
    pub tuning: Tuning,
    pub native: Arc<dyn CodeCache>,
    pub memo: Option<Arc<dyn CodeCache>>,
    pub instances: Arc<Instances<Instance>>,
    /// These three are for the compiler's thread.
    #[cfg(feature = "jit")]
    pub itself: std::sync::Weak<Self>,
    #[cfg(feature = "jit")]
    pub store: ribo_store::Store,
    /// The queue's epoch while it has a job of this script, and else zero.
    #[cfg(feature = "jit")]
    pub job_epoch: std::sync::atomic::AtomicUsize,
    /// Read at the first failure.
    source_map: OnceLock<Option<SourceMap>>,
}

pub(super) struct Export {
    pub entry: Entry,
    pub signature: Signature,
    /// The steps that all instances together have interpreted in its calls, since it last got native code.
    pub heat: AtomicU64,
    /// Whether a call has reached an async handler. Until then, keeping a journal is not worth its cost.
    pub has_waited: AtomicBool,
}

/// The name under which a bare expression is exported as a handler, and the scope that it runs in.
pub(super) const AS_HANDLER: &str = "";
const HANDLER_SCOPE: [&str; 4] = ["operation", "params", "resource", "caller_capability"];

impl Script {
    pub(super) fn new(
        engine: &Engine,
        (Built { artifact, warnings }, declarations): (Built, Vec<Declaration>),
    ) -> Result<Self, Error> {
        bound_data::check(&artifact)?;
        let exports = exports(&artifact)?;
        let roots = exports.values().map(|export| export.entry.expression).collect();
        let code = Arc::new_cyclic(|_itself| Code {
            setting: Setting::new(roots, (*engine.grants).clone()),
            tier: engine.tier,
            tuning: engine.tuning.clone(),
            native: engine.new_cache(),
            memo: engine.memo.clone(),
            instances: engine.residents.add_script(),
            #[cfg(feature = "jit")]
            itself: _itself.clone(),
            #[cfg(feature = "jit")]
            store: engine.store().clone(),
            #[cfg(feature = "jit")]
            job_epoch: Default::default(),
            source_map: OnceLock::new(),
            artifact,
            exports,
            warnings,
            declarations,
        });
        Ok(Self { code, engine: engine.clone() })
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

    /// As [`Script::call`], as a future: see [`Function::call_async`].
    pub async fn call_async<R: DeserializeOwned + Send>(
        &self,
        name: &str,
        arguments: impl Arguments,
    ) -> Result<R, Error> {
        self.function(name)?.call_async(arguments).await
    }

    /// A `pub` function or `main`, to call with other limits, a context or a token, or often.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        match self.code.exports.get_index_of(name).filter(|_| name != AS_HANDLER) {
            Some(export) => Ok(Function::new(self, export)),
            None => {
                let message = format!("the script has no function {} to call", quoted(name));
                let help = did_you_mean(name, self.functions().map(|(name, _)| name));
                let help =
                    help.unwrap_or_else(|| "only `main` and `pub` functions can be called".into());
                Err(Diagnostic::error(message)
                    .with_help(help)
                    .classified(diagnostics::Code::MissingFunction)
                    .into())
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

impl Code {
    #[cold]
    pub fn locate(&self, error: &mut Error) {
        let load = || SourceMap::load(&self.artifact.program, &self.artifact).ok();
        if let Error::Failed(failure) = error
            && let Some(map) = self.source_map.get_or_init(load)
        {
            map.annotate(&failure.fault, &mut failure.diagnostic);
        }
    }
}

fn exports(artifact: &Artifact) -> Result<IndexMap<String, Export, RandomState>, Error> {
    let (program, functions) = (&artifact.program, artifact.functions()?);
    let is_bare = functions.values().all(|function| function.role == Role::Internal);
    let mut exports = IndexMap::default();
    let mut add = |name: &str, EntryPoint { entry, signature }: EntryPoint<'_>| {
        exports.insert(
            name.to_owned(),
            Export {
                entry,
                signature: signature.into_owned(),
                heat: AtomicU64::new(0),
                has_waited: AtomicBool::new(false),
            },
        );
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

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let functions = Vec::from_iter(self.functions().map(|(name, _)| name));
        f.debug_struct("Script").field("functions", &functions).finish_non_exhaustive()
    }
}
