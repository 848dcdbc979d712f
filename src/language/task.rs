//! The compiler's work, under the limits of a run.

use std::sync::Arc;
use std::time::Duration;

use ribo_budget::{Budget, Clock};
use ribo_engine::runtime::limits::CODE_ALLOWANCE;
use ribo_engine::runtime::platform::Platform;
use ribo_engine::{Limits, Tuning};

use crate::Error;

/// What a task may take before its time counts, as [`CODE_ALLOWANCE`] is for its memory.
const TIME_ALLOWANCE: Duration = Duration::from_millis(500);

/// One compilation, or one view of a program, with its budget of memory and time.
pub struct Task {
    budget: Budget,
    limits: Limits,
}

impl Task {
    pub fn compiling(limits: Limits) -> Self {
        Self::new("compiling", limits)
    }

    /// `name` is what a refusal calls it.
    pub fn new(name: &'static str, limits: Limits) -> Self {
        Self::on(&Tuning::default().platform, name, limits)
    }

    /// With the clock and the memory of `platform`.
    pub fn on(platform: &Arc<dyn Platform>, name: &'static str, limits: Limits) -> Self {
        let clock = |platform: Arc<dyn Platform>| Box::new(move || platform.now()) as Clock;
        // An allocation that the system refuses ends the process, so the task must stop well before.
        let most = ribo_stack::address_space().map_or(usize::MAX, |bytes| bytes / 2);
        let memory = limits.memory.unwrap_or(usize::MAX).min(platform.memory_limit()).min(most);
        let budget = Budget::new(ribo_budget::Limits {
            task: name,
            memory: Some(memory),
            time: limits.timeout.map(|timeout| (timeout, clock(platform.clone()))),
            free_memory: CODE_ALLOWANCE.min(most - memory),
            free_time: TIME_ALLOWANCE,
        });
        Self { budget, limits }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The limits for what follows, which lack the time that this task has used.
    pub fn limits_left(&self) -> Limits {
        let timeout = self.limits.timeout.map(|all| all.saturating_sub(self.budget.time_used()));
        Limits { timeout, ..self.limits }
    }

    /// The limits for an evaluation that is part of this task, and so has its allowance of time.
    pub fn limits_of_part(&self) -> Limits {
        let Limits { memory, timeout, .. } = self.limits_left();
        let timeout = timeout.map(|left| left.saturating_add(TIME_ALLOWANCE));
        Limits { memory, timeout, ..Limits::default() }
    }

    /// The error to report. If the budget is exhausted, that is the cause, and `error` has the place.
    pub fn refusal(&self, error: Error) -> Error {
        let Err(cause) = self.budget.check() else { return error };
        let mut refusal = Error::from(cause);
        if let (Error::Failed(failure), Some(first)) = (&mut refusal, error.diagnostics().first()) {
            failure.diagnostic = first.clone().with_code(failure.fault.code());
        }
        refusal
    }
}
