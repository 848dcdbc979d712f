//! The step budget.
//!
//! Steps are charged in batches and the budget is tested only now and then, so an evaluation may
//! run a little past it. That cannot be observed: the test comes before every effect, and [`Meter::settle`]
//! replaces whatever outcome was reached too late.

use super::time::{check_deadline, slice_of};
use crate::fault::{Fault, Result, codes};

/// Steps between two looks at the clock.
const SLICE: u64 = 1 << 18;

#[derive(Clone)]
pub struct Meter {
    /// Counts down; at zero or below, call [`Meter::refuel`].
    pub fuel: i64,
    /// What is left of the budget besides the fuel.
    pub reserve: u64,
    budget: u64,
}

impl Meter {
    /// The most that is charged beyond the reserve. It is more than any fuel, so it still ends the run,
    /// and too little to make the fuel overflow.
    pub const OVERDRAFT: u64 = 1 << 32;

    #[inline]
    pub(crate) fn new(budget: Option<u64>) -> Self {
        let budget = budget.unwrap_or(u64::MAX);
        let slice = budget.min(SLICE);
        Self { fuel: slice as i64, reserve: budget - slice, budget }
    }

    #[inline]
    pub fn charge(&mut self, steps: u64) -> Result<()> {
        self.fuel -= steps as i64;
        if self.fuel > 0 { Ok(()) } else { self.refuel() }
    }

    /// Charges for work that is not done again, such as computing a constant. That takes no time, so
    /// it comes out of the reserve, and brings the next look at the clock no nearer.
    #[inline]
    pub(crate) fn charge_again(&mut self, steps: u64) -> Result<()> {
        let covered = steps.min(self.reserve);
        self.reserve -= covered;
        self.charge((steps - covered).min(Self::OVERDRAFT))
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
        let left = self.budget - self.charged();
        let slice = left.min(slice_of(SLICE as usize) as u64);
        (self.fuel, self.reserve) = (slice as i64, left - slice);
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
        (self.budget - self.reserve).saturating_add_signed(-self.fuel)
    }
}
