//! Keeps the logical clock, and decides at each of the interpreter's calls which tier runs it.
//!
//! No decision is made while native code is running. A loop is a function that calls itself in tail
//! position, so on-stack replacement is no more than running its next iteration natively.

mod loaded;
mod restart;

use std::time::Duration;

use cranelift_entity::SecondaryMap;
use ribo_jit::{Effort, Jit, Ready, are_small};
use ribo_runtime::code::{Code, FuncId};
use ribo_runtime::interpreter::{Call, Tiering};
use ribo_runtime::value::{Value, heap};
use ribo_runtime::{Evaluation, Result};

use self::restart::Restart;
use super::check_budget::{CheckBudget, SMALL_CHECK};
use super::heartbeat::Heartbeat;
use super::heat::Counters;
use super::tier_up::TierUp;
use super::window::{Sample, Window, shapes_of};
use super::{Loop, Policy};
use crate::profile::{Change, DryRun, Profile};

/// About what entering native code costs.
const ENTRY_TICKS: u64 = 16;
/// A huge function is compiled only if that takes at most about four times as long as its heat has.
const PATIENCE_NANOS_PER_TICK: u64 = 16;
/// Copying is on the clock, since native code often avoids it. A loop of few steps that copies a
/// large array at each iteration thus gets hot as soon as compiling it would pay.
const COPIED_BYTES_PER_TICK: u64 = 64;

/// The state of the tier `auto`, which lasts from one evaluation to the next.
pub struct Controller {
    policy: Policy,
    counters: SecondaryMap<FuncId, Counters>,
    window: Window,
    heartbeat: Heartbeat,
    /// The clock minus the meter's steps. Between calls from the host, it is the clock itself.
    offset: u64,
    /// The tick of the next sample or heartbeat.
    periodic_work_due: u64,
    /// The copied bytes that are on the clock already.
    copied: u64,
    /// The function that returned since the last call.
    returned: Option<FuncId>,
    /// The functions that have native code, and the bytes of all code when that was last checked.
    loaded: Vec<FuncId>,
    loaded_bytes: usize,
    /// Whether all the code that was needed so far was found in the store.
    store_is_warm: bool,
    /// A hash of every decision so far, with its tick.
    pub digest: u64,
    pub evicted: usize,
    /// If a profiler watches, what it has not been told yet.
    changes: Option<Vec<Change<FuncId>>>,
}

/// The controller during one call from the host.
pub struct Adaptive<'a> {
    state: &'a mut Controller,
    jit: &'a mut Jit,
    root: FuncId,
    /// If the next call is a tail call, the tick at which the call that it replaces began.
    replaced: Option<u64>,
    /// The budgets for shape checks: on the way into loaded code, and for a function that has
    /// reached its threshold. With one budget, an inner loop could use it all, and its caller would
    /// never be compiled.
    entry_checks: CheckBudget,
    tier_up_checks: CheckBudget,
    /// How often code that needs a large stack has been entered.
    deep_entries: u32,
    wants_stack: bool,
    /// The steps that native code charged to the meter.
    native_steps: u64,
    restart: Restart,
}

impl Controller {
    pub fn new(mut policy: Policy, is_watched: bool) -> Self {
        if !policy.loops.has(Loop::Heat) {
            policy.load_cost = 0;
        }
        Self {
            policy,
            counters: SecondaryMap::new(),
            window: Window::new(),
            heartbeat: Heartbeat::new(&policy),
            offset: 0,
            periodic_work_due: 0,
            copied: 0,
            returned: None,
            loaded: Vec::new(),
            loaded_bytes: 0,
            store_is_warm: false,
            digest: 0,
            evicted: 0,
            changes: is_watched.then(Vec::new),
        }
    }

    /// The heat of each function that has any, and whether it has native code. Not during a call.
    pub fn heat(&mut self) -> impl Iterator<Item = (FuncId, u64, bool)> {
        let (now, decayed) = (self.offset, self.heartbeat.decayed);
        self.counters.iter_mut().filter_map(move |(function, counters)| {
            counters.update(now, decayed);
            let heat = counters.heat + counters.spent;
            (heat > 0).then_some((function, heat, counters.is_loaded))
        })
    }

    /// Heat that the function has earned elsewhere. It says nothing about shapes, and so does not
    /// count towards further code for a function that has some.
    pub fn add_heat(&mut self, function: FuncId, ticks: u64) {
        let counters = &mut self.counters[function];
        counters.heat += if counters.is_loaded { 0 } else { ticks };
    }

    pub fn trim(&mut self) {
        self.window.trim();
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.counters.capacity() * size_of::<Counters>() + self.window.bytes()
    }

    /// The functions that have been interpreted, unless `root` has native code.
    pub fn interpreted_under(&mut self, root: FuncId) -> Option<Vec<FuncId>> {
        let is_native = self.counters[root].is_loaded;
        (!is_native).then(|| self.heat().filter(|it| !it.2).map(|it| it.0).collect())
    }

    /// Tells a profile what has happened since it was last told. Not during a call.
    pub fn report(&mut self, code: &Code, profile: &mut Profile) {
        for Change { tick, function, heat, decision } in
            self.changes.iter_mut().flat_map(std::mem::take)
        {
            let function = profile.note_heat(code, function, heat);
            profile.changes.push(Change { tick, function, heat, decision });
        }
        for function in std::mem::take(&mut profile.called) {
            profile.note_heat(code, function, self.counters[function].heat);
        }
    }

    fn tier_up<'a, 'c>(&'a mut self, call: &'a Call<'c>) -> TierUp<'a, 'c> {
        let (counters, store_is_warm) = (&mut self.counters[call.function], self.store_is_warm);
        TierUp { counters, call, policy: &self.policy, window: &self.window, store_is_warm }
    }

    fn content_hash(&mut self, evaluation: &Evaluation<'_>, function: FuncId) -> u32 {
        let counters = &mut self.counters[function];
        if counters.content_hash == 0 {
            counters.content_hash = evaluation.code.function(function).class.stamp();
        }
        counters.content_hash
    }
}

impl<'a> Adaptive<'a> {
    /// The root stays open until [`Adaptive::end`], so that its heat includes its tail calls.
    #[inline]
    pub fn begin(state: &'a mut Controller, jit: &'a mut Jit, root: FuncId, steps: u64) -> Self {
        let counters = &mut state.counters[root];
        counters.update(state.offset, state.heartbeat.decayed);
        counters.open_call();
        counters.entered_at = state.offset;
        let checks = CheckBudget::new(state.offset);
        state.offset = state.offset.wrapping_sub(steps);
        Self {
            state,
            jit,
            root,
            replaced: None,
            entry_checks: checks,
            tier_up_checks: checks,
            deep_entries: 0,
            wants_stack: false,
            native_steps: 0,
            restart: Restart::Impossible,
        }
    }

    /// Returns the steps that were not interpreted.
    #[inline]
    pub fn end(self, steps: u64) -> u64 {
        self.state.offset = self.now(steps);
        self.state.counters[self.root].close_call(self.state.offset);
        self.state.returned = Some(self.root);
        self.native_steps
    }

    #[inline]
    fn now(&self, steps: u64) -> u64 {
        steps.wrapping_add(self.state.offset)
    }

    /// Native code for the call, or `None` once it is counted as interpreted.
    #[inline]
    fn admit<'c>(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'c>,
    ) -> Result<Option<Ready<'c>>> {
        let (now, function) = (self.now(evaluation.meter.steps()), call.function);
        if now >= self.state.periodic_work_due {
            self.run_periodic_work(evaluation, &call, now);
        }
        if let Some(previous) = self.state.returned.take() {
            self.state.counters[previous].was_followed_by(function);
        }
        let counters = &mut self.state.counters[function];
        counters.update(now, self.state.heartbeat.decayed);
        let is_osr = self.replaced.is_some();
        let entered_at = self.replaced.take().unwrap_or(now);
        if !counters.is_running() {
            counters.entered_at = entered_at;
            if std::mem::take(&mut counters.awaits_outermost) {
                counters.threshold = 0;
            }
        }
        if !counters.is_loaded && counters.heat < counters.threshold {
            counters.open_call();
            return Ok(None);
        }
        let ready = self.select(evaluation, call, now, is_osr);
        self.go_on()?;
        if ready.is_none() {
            self.state.counters[function].open_call();
        }
        Ok(ready)
    }

    fn select<'c>(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'c>,
        now: u64,
        is_osr: bool,
    ) -> Option<Ready<'c>> {
        let (function, counters) = (call.function, &mut self.state.counters[call.function]);
        let is_due = counters.heat >= counters.threshold;
        let budget = if is_due { self.tier_up_checks } else { self.entry_checks };
        let is_affordable = if counters.check_cost > SMALL_CHECK {
            // The check may cost far more than the call, which must first show that it is a long
            // one. The host's own call need not, since the host has just made the arguments.
            let is_long = counters.running_for() >= counters.check_cost / 4;
            budget.is_open(now) && (is_long || call.caller.is_none())
        } else {
            budget.is_open(now) || are_small(call.args, SMALL_CHECK)
        };
        if !is_affordable {
            counters.check_cost = counters.check_cost.max(SMALL_CHECK + 1);
            return None;
        }
        let effort = match is_due.then(|| self.state.tier_up(&call).effort(evaluation)) {
            Some(Effort::Compile) if is_osr && call.caller == Some(function) => {
                Effort::CompileForOsr
            }
            effort => effort.unwrap_or(Effort::Find),
        };
        let effort = self.with_restart(evaluation, effort, call.caller.is_none(), now);
        if effort != Effort::Find && self.state.policy.loops.has(Loop::Heat) {
            // The price is linear in a function's size, and allocating its registers may not be.
            let heat = self.state.counters[function].heat;
            self.jit.patience = Duration::from_nanos(heat.saturating_mul(PATIENCE_NANOS_PER_TICK));
        }
        let checks_before = self.jit.shape_checks;
        let selected = self.jit.select(evaluation, function, call.args, call.is_caught, effort);
        let check_cost = self.jit.shape_checks - checks_before;
        self.jit.patience = Duration::MAX;
        if is_due { &mut self.tier_up_checks } else { &mut self.entry_checks }.charge(check_cost);
        let counters = &mut self.state.counters[function];
        counters.check_cost = check_cost;
        // What cannot be compiled, as for lack of memory, may still be interpreted.
        if selected.is_err() {
            counters.postpone();
        }
        let Ok(Some(ready)) = selected else {
            if check_cost > SMALL_CHECK {
                counters.entered_at = now + check_cost;
            }
            self.tick(check_cost);
            return None;
        };
        counters.count_entry(ENTRY_TICKS + check_cost);
        if ready.effort != Effort::Find {
            self.promote(evaluation, function, now, ready.effort);
        }
        self.tick(ENTRY_TICKS + check_cost);
        Some(ready)
    }

    fn tick(&mut self, ticks: u64) {
        self.state.offset = self.state.offset.wrapping_add(ticks);
    }

    #[cold]
    fn run_periodic_work(&mut self, evaluation: &Evaluation<'_>, call: &Call<'_>, now: u64) {
        let (state, function) = (&mut *self.state, call.function);
        let mut sample_due = u64::MAX;
        if state.policy.loops.has(Loop::Window) {
            let score = (state.content_hash(evaluation, function) >> 19) as u16;
            let (caller, shapes) = (call.caller.unwrap_or(function), shapes_of(call.args));
            state.window.push(Sample { tick: now as u32, function, caller, shapes, score });
            sample_due = now.saturating_add(state.policy.sample_period);
        }
        if now >= state.heartbeat.due {
            state.heartbeat.beat(now, &mut state.window, &state.policy);
            self.evict_while(evaluation, now, function, |_, recency| recency == 0);
        }
        self.state.periodic_work_due = sample_due.min(self.state.heartbeat.due);
        let earlier = std::mem::replace(&mut self.state.copied, heap::copied());
        self.tick((self.state.copied - earlier) / COPIED_BYTES_PER_TICK);
    }
}

impl Tiering for Adaptive<'_> {
    #[inline]
    fn intercept(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'_>,
    ) -> Option<Result<Value>> {
        let (function, depth) = (call.function, call.depth);
        let ready = match self.admit(evaluation, call) {
            Ok(ready) => ready?,
            Err(fault) => return Some(Err(fault)),
        };
        if ready.needs_stack() {
            self.deep_entries = self.deep_entries.saturating_add(1);
            // Each entry switches stacks. After the second, many are likely, so the interpreter
            // itself moves to a large stack.
            self.wants_stack = self.deep_entries == 2;
        }
        let before = evaluation.meter.steps();
        let Some(outcome) = self.jit.enter(evaluation, ready, depth) else {
            let (now, decayed) = (self.now(before), self.state.heartbeat.decayed);
            let counters = &mut self.state.counters[function];
            counters.update(now, decayed);
            counters.open_call();
            return None;
        };
        let after = evaluation.meter.steps();
        self.native_steps += after - before;
        self.pass_over(after - before);
        self.state.returned = Some(function);
        if self.jit.loaded_bytes() != self.state.loaded_bytes {
            self.enforce_cache_size(evaluation, self.now(after), function);
        }
        Some(outcome)
    }

    #[inline]
    fn leave(&mut self, function: FuncId, steps: u64, by_tail_call: bool) {
        let now = self.now(steps);
        let counters = &mut self.state.counters[function];
        counters.close_call(now);
        match by_tail_call {
            true => self.replaced = Some(counters.entered_at),
            false => self.state.returned = Some(function),
        }
    }

    #[inline]
    fn pass_over(&mut self, steps: u64) {
        self.state.offset = self.state.offset.wrapping_sub(steps);
    }

    #[inline]
    fn wants_stack(&mut self) -> bool {
        self.wants_stack && std::mem::take(&mut self.wants_stack)
    }
}

impl DryRun for Adaptive<'_> {
    fn would_be_native(&mut self, evaluation: &mut Evaluation<'_>, call: Call<'_>) -> Result<bool> {
        let function = call.function;
        let is_native = self.admit(evaluation, call)?.is_some();
        self.state.returned = is_native.then_some(function);
        Ok(is_native)
    }
}
