//! Which tier runs a call.

use std::sync::Arc;

use ribo_runtime::code::{Code, FuncId};
use ribo_runtime::interpreter::Interpreter;
use ribo_runtime::value::Value;
use ribo_runtime::{CodeCache, Evaluation, Result, Site};

use crate::adaptive::Policy;
#[cfg(feature = "jit")]
use crate::adaptive::{Adaptive, Controller, Ledger};
use crate::platform::{OperatingSystem, Platform};
use crate::profile::{DryRun, Profiler, Recorder};
use crate::stats::Stats;
use crate::summaries::SummaryCache;

/// How a program is executed. All tiers give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    #[default]
    Auto,
    Interp,
    /// Compiles before the first call, and interprets only where it can have no native code.
    Native,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Interp, Self::Native, Self::Auto];
}

/// How a runner chooses tiers, who watches it, and what it runs on.
#[derive(Clone)]
pub struct Tuning {
    pub policy: Policy,
    pub profiler: Option<Profiler>,
    pub platform: Arc<dyn Platform>,
}

/// What `auto` knows of a function.
pub struct Heat {
    pub origin: Site,
    pub heat: u64,
    pub is_native: bool,
}

pub(crate) struct Tiers {
    pub(crate) tier: Tier,
    pub(crate) tuning: Tuning,
    interpreter: Interpretation,
    summaries: SummaryCache,
    /// Until the first call, which alone is entered in the [`Ledger`].
    #[cfg(feature = "jit")]
    ledger_cache: Option<Arc<dyn CodeCache>>,
    #[cfg(feature = "jit")]
    pub(crate) jit: ribo_jit::Jit,
    #[cfg(feature = "jit")]
    native: Native,
    stats: Stats,
}

/// When native code runs.
#[cfg(feature = "jit")]
enum Native {
    Never,
    Always,
    Adaptively(Box<Controller>),
}

struct Interpretation {
    interpreter: Interpreter,
    recorder: Option<Recorder>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { policy: Policy::default(), profiler: None, platform: Arc::new(OperatingSystem) }
    }
}

impl From<Policy> for Tuning {
    fn from(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }
}

impl Tiers {
    pub(crate) fn new(tier: Tier, cache: Option<Arc<dyn CodeCache>>, tuning: Tuning) -> Self {
        let recorder = tuning.profiler.clone().map(Recorder::new);
        Self {
            tier,
            interpreter: Interpretation { interpreter: Interpreter::default(), recorder },
            summaries: SummaryCache::new(cache.clone().filter(|_| tier != Tier::Native)),
            #[cfg(feature = "jit")]
            ledger_cache: cache.clone(),
            #[cfg(feature = "jit")]
            jit: ribo_jit::Jit::new(cache),
            #[cfg(feature = "jit")]
            native: Native::new(tier, &tuning),
            tuning,
            stats: Stats::default(),
        }
    }

    pub(crate) fn call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        #[cfg_attr(not(feature = "jit"), expect(unused_mut))] mut args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        self.summaries.load(evaluation)?;
        let before = evaluation.meter.steps();
        #[cfg(feature = "jit")]
        match &mut self.native {
            Native::Never => {}
            Native::Always => {
                if let Some(result) = self.jit.call(evaluation, function, &mut args, depth, false) {
                    return result;
                }
            }
            Native::Adaptively(controller) => {
                let ledger = self.ledger_cache.take().and_then(|it| Ledger::open(it, evaluation));
                ledger.iter().for_each(|ledger| controller.add_heat(function, ledger.due()));
                let mut adaptive = Adaptive::begin(controller, &mut self.jit, function, before);
                let result = self.interpreter.call_adaptively(
                    evaluation,
                    &mut adaptive,
                    function,
                    args,
                    depth,
                );
                let after = evaluation.meter.steps();
                self.stats.interpreted_steps += after - before - adaptive.end(after);
                if let Some(ledger) = ledger.filter(|_| result.is_ok()) {
                    ledger.close(
                        evaluation,
                        controller.interpreted_under(function),
                        &self.tuning.policy,
                    );
                }
                if let Some(recorder) = &self.interpreter.recorder {
                    controller.report(evaluation.code, &mut recorder.profiler.profile());
                }
                return result;
            }
        }
        let result = self.interpreter.call(evaluation, &mut (), function, args, depth);
        self.stats.interpreted_steps += evaluation.meter.steps() - before;
        result
    }

    #[cfg(feature = "jit")]
    pub(crate) fn prepare(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        domain: &crate::Domain,
    ) -> Result<()> {
        self.jit.prepare(evaluation, function, domain)?;
        if let Native::Adaptively(controller) = &mut self.native {
            controller.sync_loaded(&self.jit);
        }
        Ok(())
    }

    #[cfg_attr(not(feature = "jit"), expect(unused_variables, reason = "nothing has heat"))]
    pub(crate) fn heat(&mut self, code: &Code) -> Vec<Heat> {
        #[cfg(feature = "jit")]
        if let Native::Adaptively(controller) = &mut self.native {
            let origin = |function| code.function(function).key.origin.clone();
            let heat =
                |(function, heat, is_native)| Heat { origin: origin(function), heat, is_native };
            return controller.heat().map(heat).collect();
        }
        Vec::new()
    }

    #[cfg_attr(not(feature = "jit"), expect(unused_variables, reason = "nothing has heat"))]
    pub(crate) fn add_heat(&mut self, function: FuncId, ticks: u64) {
        #[cfg(feature = "jit")]
        if let Native::Adaptively(controller) = &mut self.native {
            controller.add_heat(function, ticks);
        }
    }

    pub(crate) fn trim(&mut self) {
        #[cfg(feature = "jit")]
        if let Native::Adaptively(controller) = &mut self.native {
            controller.trim();
        }
    }

    /// About how much memory they hold, besides code.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        #[cfg(feature = "jit")]
        if let Native::Adaptively(controller) = &self.native {
            return self.interpreter.interpreter.bytes() + controller.bytes();
        }
        self.interpreter.interpreter.bytes()
    }

    #[inline]
    pub(crate) fn end_evaluation(&mut self, code: &Code) {
        self.summaries.save(code);
        #[cfg(feature = "jit")]
        {
            self.jit.end_evaluation();
            let counts = std::mem::take(&mut self.jit.counts);
            (self.stats.compiled, self.stats.cached) = (counts.compiled, counts.cached);
            self.stats.shape_checks = std::mem::take(&mut self.jit.shape_checks);
            if let Native::Adaptively(controller) = &mut self.native {
                self.stats.evicted = std::mem::take(&mut controller.evicted);
                self.stats.decisions = controller.digest;
            }
        }
    }

    #[inline]
    pub(crate) fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }
}

#[cfg(feature = "jit")]
impl Native {
    fn new(tier: Tier, tuning: &Tuning) -> Self {
        let (room, is_watched) = (tuning.platform.executable_memory(), tuning.profiler.is_some());
        let policy = match tier {
            _ if room == 0 => return Self::Never,
            Tier::Interp => return Self::Never,
            Tier::Native if !is_watched => return Self::Always,
            // Without heat, the first call is compiled.
            Tier::Native => {
                Policy { loops: crate::Loops::NONE, code_cache: usize::MAX, ..tuning.policy }
            }
            Tier::Auto => {
                Policy { code_cache: room.min(tuning.policy.code_cache), ..tuning.policy }
            }
        };
        Self::Adaptively(Box::new(Controller::new(policy, is_watched)))
    }
}

impl Interpretation {
    /// As [`Interpretation::call`], and once more if the run is to start again.
    #[cfg(feature = "jit")]
    fn call_adaptively(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        adaptive: &mut Adaptive<'_>,
        function: FuncId,
        args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        let Some(start) = adaptive.allow_restart(evaluation, &args) else {
            return self.call(evaluation, adaptive, function, args, depth);
        };
        let checkpoint = self.recorder.as_ref().map(Recorder::checkpoint);
        let outcome = self.call(evaluation, adaptive, function, args, depth);
        let Some(args) = adaptive.restart(evaluation, start, &outcome) else { return outcome };
        if let Some((recorder, checkpoint)) = self.recorder.as_mut().zip(checkpoint) {
            recorder.roll_back(checkpoint);
        }
        self.call(evaluation, adaptive, function, args, depth)
    }

    fn call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        tiering: &mut impl DryRun,
        function: FuncId,
        args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        let Some(recorder) = &mut self.recorder else {
            return self.interpreter.call(evaluation, tiering, function, args, depth);
        };
        let mut recording = recorder.watch(tiering, evaluation.meter.steps());
        self.interpreter.call(evaluation, &mut recording, function, args, depth)
    }
}
