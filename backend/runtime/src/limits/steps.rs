//! The step budget.
//!
//! Steps are charged in batches and the budget is tested only now and then, so an evaluation may
//! run a little past it. That cannot be observed: the test comes before every effect, and [`Meter::settle`]
//! replaces whatever outcome was reached too late.

use super::time::{check_deadline, slice_of};
use crate::fault::{Fault, Result, codes};

/// Steps between two looks at the clock.
const SLICE: u64 = 1 << 18;

pub struct Meter {
    /// Counts down; at zero or below, call [`Meter::refuel`].
    pub fuel: i64,
    /// The step count at which `fuel` reaches zero.
    issued: u64,
    budget: u64,
}

impl Meter {
    #[inline]
    pub(crate) fn new(budget: Option<u64>) -> Self {
        let budget = budget.unwrap_or(u64::MAX);
        let slice = budget.min(SLICE);
        Self { fuel: slice as i64, issued: slice, budget }
    }

    #[inline]
    pub fn charge(&mut self, steps: u64) -> Result<()> {
        self.fuel -= steps as i64;
        if self.fuel > 0 { Ok(()) } else { self.refuel() }
    }

    /// The steps taken so far, which is the budget once that is exhausted.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.charged().min(self.budget)
    }

    #[cold]
    pub fn refuel(&mut self) -> Result<()> {
        self.settle(Ok(()))?;
        check_deadline()?;
        let charged = self.charged();
        let slice = (self.budget - charged).min(slice_of(SLICE as usize) as u64);
        (self.fuel, self.issued) = (slice as i64, charged + slice);
        Ok(())
    }

    /// `outcome`, unless the budget ran out before it was reached.
    #[inline]
    pub fn settle<T>(&self, outcome: Result<T>) -> Result<T> {
        if self.charged() < self.budget.max(1) {
            outcome
        } else {
            Err(self.exhausted(outcome.err()))
        }
    }

    /// The failure that stands in for an outcome that was reached too late.
    #[cold]
    fn exhausted(&self, fault: Option<Fault>) -> Fault {
        if let Some(fault) = fault.as_ref().filter(|it| it.code() == codes::BUDGET_EXHAUSTED) {
            return fault.clone();
        }
        let message = format!("the program used up its budget of {} steps", self.budget);
        let mut exhausted = Fault::new(codes::BUDGET_EXHAUSTED, message);
        fault.iter().flat_map(Fault::trace).for_each(|site| exhausted.passed_through(site));
        exhausted
    }

    #[inline]
    fn charged(&self) -> u64 {
        self.issued.saturating_add_signed(-self.fuel)
    }
}
