//! Runs the functions that Forth's text interpreter calls: one runner for the whole session, and
//! one evaluation for each call.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use ribo_engine::runtime::LinearMemory;
use ribo_engine::runtime::platform::Platform;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Host, Meter, Request, Result};
use ribo_engine::{Entry, Fault, Grants, Limits, Runner, Setting, Stats, codes};
use ribo_forth::{Answer, Backend, Call, CodeLimits, Failure, HANDLER, Heat, Services};
use smallvec::SmallVec;

use super::Forth;
use crate::HEAP;

/// Under [`Engine::ration_calls`], the part of the allowance that a call gets, and its least.
const SHARE: u64 = 32;
const LEAST_SHARE: u64 = 20_000;

pub(super) struct Engine<'a> {
    memory: &'a LinearMemory,
    limits: Limits,
    platform: Arc<dyn Platform>,
    /// When the limits began to apply.
    started: Rc<Cell<Instant>>,
    state: RefCell<State>,
}

struct State {
    runner: Runner,
    stats: Stats,
    /// The steps taken since the limits began to apply.
    spent: u64,
    allowance: Option<u64>,
    /// Why the last call failed.
    fault: Option<Fault>,
}

pub fn setting() -> Setting {
    let grants = Grants { call: vec![HANDLER.into()], ..Grants::default() };
    Setting::new(Vec::new(), grants)
}

impl<'a> Engine<'a> {
    pub fn new(forth: &Forth, memory: &'a LinearMemory) -> Self {
        let state = State {
            runner: Runner::tuned(setting(), forth.tier, forth.cache.clone(), forth.tuning.clone()),
            stats: Stats { steps: forth.limits.steps.map(|_| 0), ..Stats::default() },
            spent: 0,
            allowance: None,
            fault: None,
        };
        Self {
            memory,
            limits: forth.limits,
            platform: forth.tuning.platform.clone(),
            started: Rc::new(Instant::now().into()),
            state: RefCell::new(state),
        }
    }

    pub fn stats(&self) -> Stats {
        self.state.borrow().stats
    }

    pub fn renew_limits(&self) {
        self.state.borrow_mut().spent = 0;
        self.started.set(Instant::now());
    }

    /// Lowering shares the time limit with running.
    pub fn code_limits(&self, bytes: usize) -> CodeLimits {
        let (timeout, started) = (self.limits.timeout, self.started.clone());
        let time_left = move || {
            let started = started.get();
            let clock: ribo_budget::Clock = Box::new(move || started.elapsed());
            Some((timeout?.saturating_sub(started.elapsed()), clock))
        };
        CodeLimits { bytes, time_left: Box::new(time_left) }
    }

    /// Makes calls share `allowance` in place of the budget, so that an endless one leaves steps
    /// for the rest.
    pub fn ration_calls(&self, allowance: u64) {
        self.state.borrow_mut().allowance = Some(allowance);
    }

    pub fn take_fault(&self) -> Option<Fault> {
        self.state.borrow_mut().fault.take()
    }

    /// What is left of the limits.
    fn remaining(&self, state: &State) -> Limits {
        let Limits { steps, timeout, .. } = self.limits;
        Limits {
            steps: steps.map(|budget| budget.saturating_sub(state.spent)),
            timeout: timeout.map(|timeout| timeout.saturating_sub(self.started.get().elapsed())),
            ..self.limits
        }
    }

    fn failure(&self, fault: &Fault) -> Failure {
        let message = match self.limits.steps {
            Some(budget) if fault.code() == codes::BUDGET_EXHAUSTED => {
                format!("the program used up its budget of {budget} steps")
            }
            _ => fault.message().to_owned(),
        };
        let trace = fault.trace().iter().map(|site| (site.path.to_string(), site.occurrence));
        Failure { code: fault.code().into(), message, trace: trace.collect() }
    }
}

impl Backend for &Engine<'_> {
    #[expect(unsafe_code, reason = "only a session lends a memory, and replies with a closure")]
    fn call(
        &mut self,
        call: Call<'_>,
        services: &mut dyn Services,
    ) -> std::result::Result<Vec<i64>, Failure> {
        let state = &mut *self.state.borrow_mut();
        let mut limits = self.remaining(state);
        limits.steps = state.allowance.map(|left| LEAST_SHARE.max(left / SHARE)).or(limits.steps);
        let entry =
            Entry { path: call.path.into(), ..Entry::call(call.function, call.arguments.len()) };
        let mut host = System { services, memory: self.memory };
        // SAFETY: only integers go in and out, and the host keeps no value.
        let outcome = unsafe {
            state.runner.session(call.repository, &mut host, limits, |session| {
                let arguments = call.arguments.iter().map(|&cell| Value::from(cell)).collect();
                session.run(&entry, arguments).map(|result| cells(&result))
            })
        };
        let steps = outcome.stats.steps.unwrap_or(0);
        match &mut state.allowance {
            Some(left) => *left = left.saturating_sub(steps),
            None => state.spend(steps),
        }
        state.stats.interpreted_steps += outcome.stats.interpreted_steps;
        state.stats.compiled += outcome.stats.compiled;
        state.stats.cached += outcome.stats.cached;
        state.stats.evicted += outcome.stats.evicted;
        state.stats.decisions = outcome.stats.decisions;
        outcome.result.map_err(|fault| self.failure(state.fault.insert(fault)))
    }

    fn step(&mut self) -> std::result::Result<(), Failure> {
        let state = &mut *self.state.borrow_mut();
        let fault = match self.remaining(state) {
            _ if self.platform.is_interrupted() => Fault::interrupted(),
            Limits { steps: Some(0), .. } => Fault::new(codes::BUDGET_EXHAUSTED, ""),
            Limits { timeout: Some(left), .. } if left.is_zero() => Fault::timeout(),
            _ => {
                state.spend(1);
                return Ok(());
            }
        };
        Err(self.failure(&fault))
    }

    fn heat(&self) -> Vec<Heat> {
        let heat = self.state.borrow_mut().runner.heat().into_iter();
        let by_path = heat.fold(BTreeMap::<_, (u64, bool)>::new(), |mut by_path, heat| {
            // An entry's heat includes that of the word that it calls.
            let (most, is_native) = by_path.entry(heat.origin.path).or_default();
            (*most, *is_native) = (heat.heat.max(*most), heat.is_native || *is_native);
            by_path
        });
        let heat = |(path, (heat, is_native)): (Arc<str>, _)| Heat {
            path: path.to_string(),
            heat,
            is_native,
        };
        by_path.into_iter().map(heat).collect()
    }
}

impl State {
    fn spend(&mut self, steps: u64) {
        self.spent += steps;
        self.stats.steps = self.stats.steps.map(|total| total + steps);
    }
}

/// The results of a word: none, one, or a tuple of them.
fn cells(result: &Value) -> Vec<i64> {
    match result.as_record() {
        Some(tuple) => tuple.fields().filter_map(|field| field.as_int()).collect(),
        None => result.as_int().into_iter().collect(),
    }
}

/// The host of a compiled word.
struct System<'a> {
    services: &'a mut dyn Services,
    memory: &'a LinearMemory,
}

impl Host for System<'_> {
    fn print(&mut self, _: &str) -> Result<()> {
        Err(Fault::new(codes::NOT_FOUND, "Forth prints through its own handler"))
    }

    fn dispatch(&mut self, request: Request<'_>, _: &mut Meter) -> Result<Value> {
        let arguments = request.arguments.iter().filter_map(|(_, value)| value.as_int());
        match self.services.serve(request.operation, &arguments.collect::<SmallVec<[_; 3]>>()) {
            Answer::Cell(cell) => Ok(cell.into()),
            Answer::Function(closure) => HEAP.load_entity(&closure),
            Answer::Stop => Err(Fault::fatal(codes::FAILED, "the Forth system stopped the word")),
        }
    }

    fn memory(&mut self) -> Option<&LinearMemory> {
        Some(self.memory)
    }
}
