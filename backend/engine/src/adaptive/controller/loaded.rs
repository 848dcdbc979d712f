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
    /// Takes in the code that was loaded without a decision: ahead, or by other native code.
    pub fn take_stock(&mut self, jit: &Jit) {
        self.loaded_bytes = jit.loaded_bytes();
        for function in jit.loaded_functions() {
            if !self.records[function].is_loaded {
                self.mark_loaded(function);
            }
        }
    }

    fn mark_loaded(&mut self, function: FuncId) {
        let record = &mut self.records[function];
        if !record.is_loaded {
            self.loaded.push(function);
        }
        record.catch_up(self.heartbeat.cooled);
        record.set_loaded(true, self.policy.load_cost);
    }

    fn decide(&mut self, evaluation: &Evaluation<'_>, now: u64, function: FuncId, what: Decision) {
        let stamp = self.stamp(evaluation, function);
        self.digest = FixedState::default().hash_one((self.digest, now, stamp, what as u8));
        self.evicted += usize::from(what == Decision::Evicted);
        if let Some(changes) = &mut self.changes {
            let heat = self.records[function].heat;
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
            (state.records[function].heat, state.records[function].successor());
        let what = if by == Effort::Load { Decision::Loaded } else { Decision::Compiled };
        state.decide(evaluation, now, function, what);
        state.store_is_warm =
            by == Effort::Load && (state.store_is_warm || !state.records[function].was_evicted);
        // Its callers had that heat through it, and compiling them would no longer save it.
        for caller in state.records.values_mut().filter(|record| record.is_running()) {
            caller.update(now, state.heartbeat.cooled);
            caller.heat = caller.heat.saturating_sub(spent);
        }
        if let Some(successor) = successor.filter(|_| state.policy.loops.has(Loop::Transitions)) {
            let record = &mut state.records[successor];
            if !record.is_loaded {
                (record.is_expected, record.due, record.probe_due) = (true, 0, 1);
            }
        }
        state.mark_loaded(function);
        self.make_room(evaluation, now, function);
    }

    #[cold]
    pub(super) fn make_room(&mut self, evaluation: &Evaluation<'_>, now: u64, spared: FuncId) {
        self.state.take_stock(self.jit);
        let room = self.state.policy.code_cache;
        self.evict_while(evaluation, now, spared, |jit, _| jit.loaded_bytes() > room);
    }

    /// Frees the code of each function that `must_go`, given its warmth. The coldest is asked first,
    /// and of those equally cold, the one that was called longest ago.
    pub(super) fn evict_while(
        &mut self,
        evaluation: &Evaluation<'_>,
        now: u64,
        spared: FuncId,
        must_go: impl Fn(&Jit, u64) -> bool,
    ) {
        let state = &mut *self.state;
        let (mut loaded, mut has_work) = (std::mem::take(&mut state.loaded), false);
        for &function in &loaded {
            state.records[function].update(now, state.heartbeat.cooled);
            has_work |= must_go(self.jit, state.records[function].warmth);
        }
        if has_work {
            loaded.sort_by_cached_key(|&function| {
                let stamp = state.stamp(evaluation, function);
                (state.records[function].warmth, state.records[function].began, stamp, function)
            });
            loaded.retain(|&function| {
                let stays =
                    function == spared || !must_go(self.jit, state.records[function].warmth);
                if !stays {
                    self.jit.evict(function);
                    state.records[function].set_loaded(false, state.policy.load_cost);
                    state.decide(evaluation, now, function, Decision::Evicted);
                }
                stays
            });
        }
        (state.loaded, state.loaded_bytes) = (loaded, self.jit.loaded_bytes());
    }
}
