//! The library's engine and scripts, which the classes in `ribo/_engine.py` wrap.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ribo::platform::Interruptible;
use ribo::{Error, Limits, Tuning};
use ribo_ir::audit::{self, Effect};
use ribo_ir::{bundle, path};

use crate::call::{CurrentCall, without_gil};
use crate::error::{checked, diagnostics};
use crate::table::Kernels;
use crate::{HEAP, handler};

#[pyclass(frozen, module = "ribo._native")]
pub struct Engine {
    engine: ribo::Engine,
    prints: bool,
}

#[pyclass(frozen, module = "ribo._native")]
pub struct Script {
    pub script: ribo::Script,
    pub limits: Limits,
    /// Whether what it prints goes anywhere.
    prints: bool,
    pub kernels: Kernels,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        py: Python<'_>,
        limits: (Option<u64>, Option<usize>, Option<f64>),
        store: Option<PathBuf>,
        prelude: Option<&str>,
        prints: bool,
    ) -> PyResult<Self> {
        let (steps, memory, seconds) = limits;
        // Only code that keeps a time limit reads the clock, which is when it hears of Ctrl-C.
        let timeout = match seconds.unwrap_or(f64::INFINITY) {
            seconds @ 0.0.. => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            seconds => {
                return Err(PyValueError::new_err(format!("the timeout cannot be {seconds}")));
            }
        };
        let new = || {
            let engine = store.map_or_else(ribo::Engine::new, ribo::Engine::open)?;
            let limits = Limits { steps, memory, timeout: Some(timeout), depth: None };
            let engine = engine.with_tuning(tuning()).with_limits(limits);
            if prints {
                engine.on_print(handler::print);
            }
            prelude.into_iter().try_fold(engine, ribo::Engine::with_prelude)
        };
        Ok(Self { engine: checked(py, without_gil(py, new))?, prints })
    }

    /// Lets scripts reach the operation, and gives the path as they spell it.
    fn register(&self, py: Python<'_>, path: &str, operation: &str) -> PyResult<Option<String>> {
        checked(py, self.engine.register_foreign(HEAP, path, operation, handler::answer))?;
        Ok(path::normalize_handler(path))
    }

    fn compile(&self, py: Python<'_>, source: &str) -> PyResult<Script> {
        self.script(py, || self.engine.compile(source))
    }

    fn load(&self, py: Python<'_>, path: PathBuf) -> PyResult<Script> {
        self.script(py, || self.engine.load(path))
    }

    fn load_bundle(&self, py: Python<'_>, bytes: &[u8]) -> PyResult<Script> {
        let decode = || bundle::decode(bytes).map_err(|error| Error::input(error.to_string()));
        self.script(py, || self.engine.load_ir(decode()?))
    }
}

impl Engine {
    fn script(
        &self,
        py: Python<'_>,
        make: impl FnOnce() -> Result<ribo::Script, Error> + Send,
    ) -> PyResult<Script> {
        let script = checked(py, without_gil(py, make))?;
        Ok(Script {
            script,
            limits: self.engine.limits(),
            prints: self.prints,
            kernels: Kernels::new(tuning()),
        })
    }
}

#[pymethods]
impl Script {
    fn names(&self) -> Vec<&str> {
        self.script.functions().map(|(name, _)| name).collect()
    }

    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        diagnostics(py, self.script.warnings())
    }

    fn bundle(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let bytes = py.detach(|| bundle::encode(self.script.artifact()));
        checked(py, bytes.map_err(|error| Error::input(error.to_string())))
    }

    /// The keys of the handlers that these functions can reach, with `None` for `on_print`.
    pub fn handlers(
        &self,
        py: Python<'_>,
        names: Vec<String>,
    ) -> PyResult<BTreeSet<Option<(String, String)>>> {
        let reached = || {
            let roots = names.iter().map(|name| Ok(self.script.function(name)?.expression()));
            let roots = roots.collect::<Result<Vec<_>, Error>>()?;
            let effects = audit::audit(self.script.artifact(), &roots)?;
            let key = |effect: &Effect| match effect {
                Effect::Call { path, operation } if !path.starts_with(audit::LIBRARY) => {
                    Some(Some((path.clone(), operation.clone())))
                }
                Effect::Call { path, operation } if path == "ribo/core" => {
                    (self.prints && matches!(&**operation, "print" | "eprint")).then_some(None)
                }
                _ => None,
            };
            Ok(effects.iter().flat_map(audit::Effects::iter).filter_map(key).collect())
        };
        checked(py, py.detach(reached))
    }
}

fn tuning() -> Tuning {
    Tuning { platform: Arc::new(Interruptible(CurrentCall)), ..Tuning::default() }
}
