//! Evaluations of one program, and the choice of tier for them.

pub(crate) mod compute;

use std::sync::Arc;

use ribo_ir::Repository;
use ribo_runtime::code::{Entry, FuncId, Setting};
use ribo_runtime::interpreter::UNLIMITED_DEPTH;
use ribo_runtime::value::Value;
use ribo_runtime::{CodeCache, Evaluation, Fault, Host, Limits, Machine, Result};

use crate::memo::Memo;
use crate::stats::Stats;
use crate::tiers::{Heat, Tier, Tiers, Tuning};

/// Keeps a program's decoded and compiled code from one evaluation to the next.
pub struct Runner {
    tiers: Tiers,
    machine: Machine,
    cache: Option<Arc<dyn CodeCache>>,
    memo: Memo,
    generation: u64,
}

pub struct Outcome<T> {
    pub result: Result<T>,
    pub stats: Stats,
}

/// An evaluation in progress, in which values can be made and read.
pub struct Session<'a, 'e> {
    pub evaluation: &'a mut Evaluation<'e>,
    tiers: &'a mut Tiers,
    memo: &'a mut Memo,
    generation: u64,
}

impl Runner {
    pub fn new(setting: Setting, tier: Tier, cache: Option<Arc<dyn CodeCache>>) -> Self {
        Self::tuned(setting, tier, cache, Tuning::default())
    }

    pub fn tuned(
        setting: Setting,
        tier: Tier,
        cache: Option<Arc<dyn CodeCache>>,
        tuning: Tuning,
    ) -> Self {
        let machine = Machine::new(setting, tuning.platform.clone())
            .with_json(crate::HEAP, ribo_data::JSON)
            .with_compute(crate::HEAP, compute::answer);
        Self {
            tiers: Tiers::new(tier, cache.clone(), tuning),
            machine,
            cache,
            memo: Memo::default(),
            generation: 0,
        }
    }

    /// Each function that has heat or native code, on the tier `auto`.
    pub fn heat(&mut self) -> Vec<Heat> {
        self.tiers.heat(self.machine.code())
    }

    /// Keeps the results of costly pure runs in `cache`, and answers later runs from there.
    #[must_use]
    pub fn memoizing(mut self, cache: Option<Arc<dyn CodeCache>>) -> Self {
        self.memo.cache = cache;
        self
    }

    /// On the tier `auto`, leaves all compiling to `queue`, and interprets until the code is there.
    #[cfg(feature = "jit")]
    #[must_use]
    pub fn compiling_in(mut self, queue: Arc<dyn crate::CompileQueue>) -> Self {
        let is_deferred = self.tiers.tier == Tier::Auto && self.tiers.tuning.platform.has_threads();
        self.tiers.jit.queue = is_deferred.then_some(queue);
        self
    }

    /// Frees what it can do without, for a runner that is one of many.
    /// `pause` is called now and then, if there is much.
    pub fn trim(&mut self, pause: &dyn Fn()) {
        self.machine.trim(pause);
        self.tiers.trim();
    }

    /// See [`Machine::give_back`].
    #[inline]
    pub fn give_back(&mut self, pause: &dyn Fn()) {
        self.machine.give_back(pause);
    }

    /// About how much memory it holds between evaluations.
    #[inline]
    pub fn bytes(&self) -> usize {
        /// Its own tables, which are never quite empty.
        const LEAST_BYTES: usize = 16 << 10;
        LEAST_BYTES + self.machine.code_bytes() + self.tiers.bytes()
    }

    /// Runs `run` as one evaluation: one budget, one heap, one deadline.
    ///
    /// # Safety
    /// `run` and `host` keep the promises of [`HeapAccess::new`](crate::HeapAccess::new), and the
    /// host lends the same memory throughout.
    #[inline]
    #[expect(unsafe_code, reason = "values are valid only within their evaluation")]
    pub unsafe fn session<T>(
        &mut self,
        repository: &dyn Repository,
        host: &mut dyn Host,
        limits: Limits,
        run: impl FnOnce(&mut Session<'_, '_>) -> Result<T>,
    ) -> Outcome<T> {
        match self.machine.is_current(repository) {
            Ok(true) => {}
            Ok(false) => self.start_afresh(),
            Err(fault) => return Outcome { result: Err(fault), stats: Stats::default() },
        }
        let (tiers, memo, generation) = (&mut self.tiers, &mut self.memo, self.generation);
        // SAFETY: the caller keeps values from crossing, and the tiers keep only constants.
        let (result, steps) = unsafe {
            self.machine.evaluate(repository, host, limits, |evaluation| {
                run(&mut Session { evaluation, tiers, memo, generation })
            })
        };
        Outcome {
            result,
            stats: Stats {
                steps: limits.steps.map(|_| steps),
                memo_hits: std::mem::take(&mut self.memo.hits),
                ..self.tiers.take_stats()
            },
        }
    }

    #[cold]
    fn start_afresh(&mut self) {
        let (setting, tuning) = (self.machine.code().setting().clone(), self.tiers.tuning.clone());
        let fresh = Self::tuned(setting, self.tiers.tier, self.cache.clone(), tuning);
        let fresh = Self { memo: self.memo.renewed(), generation: self.generation + 1, ..fresh };
        let _stale = std::mem::replace(self, fresh);
        #[cfg(feature = "jit")]
        self.tiers.jit.queue.clone_from(&_stale.tiers.jit.queue);
    }
}

#[expect(unsafe_code, reason = "the tiers point only into the machine beside them")]
// SAFETY: nothing outside a runner refers to its `Rc`s or constants between evaluations.
unsafe impl Send for Runner {}

/// Native code remembers values, which must go before their evaluation ends, even by a panic.
impl Drop for Session<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        self.tiers.end_evaluation(self.evaluation.code);
    }
}

impl Session<'_, '_> {
    /// `values` are those of the entry's scope, then its arguments.
    ///
    /// # Panics
    /// If there are more or fewer.
    pub fn run(&mut self, entry: &Entry, values: Vec<Value>) -> Result<Value> {
        let function = self.function(entry, values.len())?;
        let evaluation = &mut *self.evaluation;
        let depth = depth_below_root(evaluation.limits)?;
        self.memo.call(evaluation, (entry, function), values, |evaluation, values| {
            self.tiers.call(evaluation, function, values, depth)
        })
    }

    /// As [`Session::run`], where `streams` continues the arrays that are given for streams, and may
    /// take the elements of one that is returned.
    pub fn run_streaming(
        &mut self,
        entry: &Entry,
        values: Vec<Value>,
        streams: &mut dyn ribo_runtime::Streams,
    ) -> Result<Value> {
        let function = self.function(entry, values.len())?;
        let depth = depth_below_root(self.evaluation.limits)?;
        let call =
            |evaluation: &mut Evaluation<'_>| self.tiers.call(evaluation, function, values, depth);
        self.evaluation.with_streams(streams, call)
    }

    /// As [`Session::run`] if native code for such values is loaded, and otherwise `None`. Neither the
    /// memo nor the choice of tiers hears of it.
    #[inline]
    #[cfg_attr(not(feature = "jit"), expect(unused_variables, reason = "no code is ever loaded"))]
    pub fn run_loaded(&mut self, function: FuncId, values: &mut [Value]) -> Option<Result<Value>> {
        #[cfg(feature = "jit")]
        {
            let depth = depth_below_root(self.evaluation.limits).ok()?;
            self.tiers.jit.call_loaded(self.evaluation, function, values, depth)
        }
        #[cfg(not(feature = "jit"))]
        None
    }

    /// Counts the steps that other runners of the program have interpreted as the function's heat.
    pub fn add_heat(&mut self, function: FuncId, steps: u64) {
        self.tiers.add_heat(function, steps);
    }

    /// Whether all that has run so far depends only on its code, its arguments and its limits.
    pub fn is_pure(&mut self) -> bool {
        crate::memo::is_pure(self.evaluation)
    }

    /// Changes when the runner starts afresh, which voids the classes that were interned in it.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Loads or compiles native code ahead, which serves every run with values from `domain`.
    ///
    /// # Panics
    /// If it has more or fewer parameters than the entry takes values.
    #[cfg(feature = "jit")]
    pub fn prepare(&mut self, entry: &Entry, domain: &crate::Domain) -> Result<()> {
        let function = self.function(entry, domain.parameters.len())?;
        self.tiers.prepare(self.evaluation, function, domain)
    }

    /// The code of [`Session::prepare`], the entry first. `name` names a function by its origin.
    #[cfg(feature = "jit")]
    pub fn list(
        &mut self,
        entry: &Entry,
        domain: &crate::Domain,
        name: &dyn Fn(&crate::Site) -> String,
    ) -> Result<Vec<crate::Listing>> {
        let function = self.function(entry, domain.parameters.len())?;
        self.tiers.jit.list(self.evaluation, function, domain, name)
    }

    /// The entry's number, which holds within this [generation](Session::generation).
    ///
    /// # Panics
    /// If it does not take so many values.
    pub fn function(&mut self, entry: &Entry, values: usize) -> Result<FuncId> {
        let function = self.evaluation.code.entry(self.evaluation.repository, entry)?;
        assert_eq!(values, self.evaluation.code.function(function).arity());
        Ok(function)
    }
}

/// The root takes the first level.
#[inline]
fn depth_below_root(limits: Limits) -> Result<i64> {
    match limits.depth {
        Some(0) => Err(Fault::too_deep()),
        Some(depth) => Ok((depth - 1).min(UNLIMITED_DEPTH as u64) as i64),
        None => Ok(UNLIMITED_DEPTH),
    }
}
