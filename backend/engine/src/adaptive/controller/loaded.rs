//! Which functions have native code: noting those that gain it, and evicting the coldest.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use ribo_jit::{Effort, Jit};
use ribo_runtime::Evaluation;
use ribo_runtime::code::FuncId;

use super::{Adaptive, Controller};
use crate::adaptive::Loop;
use crate::profile::{Change, Decision};

impl Controller {
    /// Notes the code that was loaded without a decision of its own: by the host ahead of time, or
    /// for a dynamic call.
    pub fn sync_loaded(&mut self, jit: &Jit) {
        self.loaded_bytes = jit.loaded_bytes();
        for function in jit.loaded_functions() {
            if !self.counters[function].is_loaded {
                self.mark_loaded(function);
            }
        }
    }

    fn mark_loaded(&mut self, function: FuncId) {
        let counters = &mut self.counters[function];
        if !counters.is_loaded {
            self.loaded.push(function);
        }
        counters.apply_decay(self.heartbeat.decayed);
        counters.set_loaded(true, self.policy.load_cost);
    }

    fn decide(&mut self, evaluation: &Evaluation<'_>, now: u64, function: FuncId, what: Decision) {
        let content_hash = self.content_hash(evaluation, function);
        self.digest = FixedState::default().hash_one((self.digest, now, content_hash, what as u8));
        self.evicted += usize::from(what == Decision::Evicted);
        if let Some(changes) = &mut self.changes {
            let heat = self.counters[function].heat;
            changes.push(Change { tick: now, function, heat, decision: what });
        }
    }
}

impl Adaptive<'_> {
    #[cold]
    pub(super) fn promote(
        &mut self,
        evaluation: &Evaluation<'_>,
        function: FuncId,
        now: u64,
        by: Effort,
    ) {
        let state = &mut *self.state;
        let (spent, successor) =
            (state.counters[function].heat, state.counters[function].successor());
        let what = if by == Effort::Load { Decision::Loaded } else { Decision::Compiled };
        state.decide(evaluation, now, function, what);
        state.store_is_warm =
            by == Effort::Load && (state.store_is_warm || !state.counters[function].was_evicted);
        // Its callers' heat includes its own, which compiling them would no longer save.
        for caller in state.counters.values_mut().filter(|counters| counters.is_running()) {
            caller.update(now, state.heartbeat.decayed);
            caller.heat = caller.heat.saturating_sub(spent);
        }
        if let Some(successor) = successor.filter(|_| state.policy.loops.has(Loop::Transitions)) {
            let counters = &mut state.counters[successor];
            if !counters.is_loaded {
                (counters.is_expected, counters.threshold, counters.load_threshold) = (true, 0, 1);
            }
        }
        state.mark_loaded(function);
        self.enforce_cache_size(evaluation, now, function);
    }

    #[cold]
    pub(super) fn enforce_cache_size(
        &mut self,
        evaluation: &Evaluation<'_>,
        now: u64,
        exempt: FuncId,
    ) {
        self.state.sync_loaded(self.jit);
        let room = self.state.policy.code_cache;
        self.evict_while(evaluation, now, exempt, |jit, _| jit.loaded_bytes() > room);
    }

    /// Frees the code of each function that `must_go`, given its recency. The coldest is asked
    /// first, and of those equally cold, the one that was called longest ago.
    pub(super) fn evict_while(
        &mut self,
        evaluation: &Evaluation<'_>,
        now: u64,
        exempt: FuncId,
        must_go: impl Fn(&Jit, u64) -> bool,
    ) {
        let state = &mut *self.state;
        let (mut loaded, mut has_work) = (std::mem::take(&mut state.loaded), false);
        for &function in &loaded {
            state.counters[function].update(now, state.heartbeat.decayed);
            has_work |= must_go(self.jit, state.counters[function].recency);
        }
        if has_work {
            loaded.sort_by_cached_key(|&function| {
                let content_hash = state.content_hash(evaluation, function);
                (
                    state.counters[function].recency,
                    state.counters[function].entered_at,
                    content_hash,
                    function,
                )
            });
            loaded.retain(|&function| {
                let stays =
                    function == exempt || !must_go(self.jit, state.counters[function].recency);
                if !stays {
                    self.jit.evict(function);
                    state.counters[function].set_loaded(false, state.policy.load_cost);
                    state.decide(evaluation, now, function, Decision::Evicted);
                }
                stays
            });
        }
        (state.loaded, state.loaded_bytes) = (loaded, self.jit.loaded_bytes());
    }
}
