//! `Function.map`: a function applied to each row of a stream of Arrow batches.
//!
//! ```text
//! source ─► schedule ─► job ─┬─► vectors ─► kernel ─┬─► builder ─► stream
//!                            └─► an ordinary call ──┘
//! ```
//!
//! `plan` matches columns with arguments, and `column` reads one cell.

mod builder;
mod column;
mod job;
mod kernel;
mod plan;
mod schedule;
mod source;
mod straight;
mod stream;
mod vectors;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};
use ribo::{Error, Grants, Limits, Script, Tier, Tuning};
use ribo_diagnostics::wording::quoted;
use ribo_engine::{Runner, Setting, World};
use ribo_runtime::convert::{Schema, TyKind};

use self::builder::Builder;
use self::job::Job;
use self::kernel::Kernel;
use self::plan::{Layout, Plan};
use self::schedule::Schedule;
use self::source::Source;
pub use self::stream::Batch;
use crate::HEAP;
use crate::call::without_gil;
use crate::error::{checked, refusal};

/// The loops around one script's functions, by name. Each is made once, and keeps its native code.
pub struct Kernels {
    tuning: Tuning,
    made: Mutex<BTreeMap<KernelKey, Option<Arc<Kernel>>>>,
}

type KernelKey = (String, Layout);

/// A function that is to be applied to a table.
pub struct Rule<'a> {
    pub script: &'a Script,
    pub name: &'a str,
    pub limits: Limits,
    /// Whether it can call a handler, or print to one.
    pub has_effects: bool,
}

/// The results for a table, which are computed as they are asked for.
#[pyclass(frozen, module = "ribo._native")]
pub struct Results {
    schema: SchemaRef,
    schedule: Mutex<Schedule>,
}

impl Kernels {
    pub fn new(tuning: Tuning) -> Self {
        Self { tuning, made: Mutex::default() }
    }

    /// `stream` is a capsule with the table.
    pub fn map(
        &self,
        rule: &Rule<'_>,
        stream: &Bound<'_, PyCapsule>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Results> {
        let (py, mut input) = (stream.py(), Source::import(stream)?);
        let columns = input.schema();
        let job = checked(py, without_gil(py, || self.job(rule, &columns)))?;
        for warning in &job.plan.warnings {
            py.import("warnings")?.call_method1("warn", (warning,))?;
        }
        checked(py, input.select(job.plan.used_columns()))?;
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.filter(|_| !rule.has_effects).map_or(1, NonZeroUsize::get);
        let schema = job.finish(job.results.clone()).schema();
        Ok(Results { schema, schedule: Schedule::new(job, threads, input).into() })
    }

    fn job(&self, rule: &Rule<'_>, columns: &SchemaRef) -> Result<Job, Error> {
        let Rule { script, name, limits, has_effects } = *rule;
        let (function, program) = (script.function(name)?, script.artifact());
        let signature = function.signature();
        let parameters = Vec::from_iter(signature.parameters.iter().map(|(name, _)| &**name));
        let plan = |schema: &Schema| {
            let plan =
                Plan::new(schema, &parameters, columns).map_err(|it| refusal("the table", it))?;
            let results = Builder::for_results(schema.result())
                .map_err(|it| refusal(&format!("the result of {}", quoted(name)), it))?;
            let key = (name.to_owned(), plan.layout);
            let known = lock(&self.made).get(&key).cloned();
            let kernel = known.unwrap_or_else(|| {
                let new = || {
                    Kernel::new(
                        program,
                        function.expression(),
                        (signature, schema),
                        key.1,
                        &self.tuning,
                    )
                };
                let made = (!has_effects).then(new).flatten().map(Arc::new);
                lock(&self.made).entry(key).or_insert(made).clone()
            });
            let is_struct = matches!(schema.result().kind, TyKind::Struct(_));
            Ok(Job {
                script: script.clone(),
                name: name.into(),
                limits,
                plan,
                kernel,
                results,
                is_struct,
            })
        };
        // Types have their classes only within an evaluation, even one that runs nothing.
        let mut runner =
            Runner::new(Setting::new(Vec::new(), Grants::default()), Tier::Interp, None);
        let world = World { program, tree: program, handlers: &(), limits: Limits::default() };
        runner.enter(HEAP, world, |_| Ok(plan(&Schema::new(HEAP, signature)?))).result?
    }
}

#[pymethods]
impl Results {
    fn next(&self, py: Python<'_>, handlers: Py<PyAny>) -> PyResult<Option<Batch>> {
        let schedule = self.schedule.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::input("the result is being read already"),
            TryLockError::Poisoned(_) => Error::input("the table is malformed"),
        });
        Ok(checked(py, schedule)?.next(py, &handlers)?.map(Batch))
    }

    fn export_schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        stream::export_schema(py, &self.schema)
    }

    fn export<'py>(&self, batches: &Bound<'py, PyIterator>) -> PyResult<Bound<'py, PyCapsule>> {
        stream::export(&self.schema, batches)
    }
}

/// Locks a mutex whose value no panic can leave inconsistent.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
