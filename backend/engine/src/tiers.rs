//! Which tier runs a call.

use std::sync::Arc;

use ribo_runtime::code::FuncId;
use ribo_runtime::interpreter::Interpreter;
use ribo_runtime::value::Value;
use ribo_runtime::{CodeCache, Evaluation, Result};

use crate::{Stats, Tier};

pub(crate) struct Tiers {
    pub(crate) tier: Tier,
    interpreter: Interpreter,
    #[cfg(feature = "jit")]
    pub(crate) jit: ribo_jit::Jit,
    stats: Stats,
}

impl Tiers {
    #[cfg_attr(
        not(feature = "jit"),
        expect(unused_variables, reason = "only native code is cached")
    )]
    pub(crate) fn new(tier: Tier, cache: Option<Arc<dyn CodeCache>>) -> Self {
        Self {
            tier,
            interpreter: Interpreter::default(),
            #[cfg(feature = "jit")]
            jit: ribo_jit::Jit::new(cache),
            stats: Stats::default(),
        }
    }

    pub(crate) fn call(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        mut args: Vec<Value>,
        depth: i64,
    ) -> Result<Value> {
        #[cfg(feature = "jit")]
        if self.tier != Tier::Interp {
            return self.jit.call(evaluation, function, &mut args, depth, false);
        }
        let before = evaluation.meter.steps();
        let result =
            self.interpreter.call(evaluation, &mut (), function, std::mem::take(&mut args), depth);
        self.stats.interpreted_steps += evaluation.meter.steps() - before;
        result
    }

    pub(crate) fn end_evaluation(&mut self) {
        #[cfg(feature = "jit")]
        {
            self.jit.end_evaluation();
            let counts = std::mem::take(&mut self.jit.counts);
            (self.stats.compiled, self.stats.cached) = (counts.compiled, counts.cached);
        }
    }

    pub(crate) fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }
}
