//! Keeps the work of shape checks within a constant share of the program's own.
//!
//! Native code is specialised to the shapes of its arguments, so entering it from the interpreter
//! walks them. A search that carries a large state could do so at every call, and take quadratic
//! time. So walks draw on a budget, like a token bucket that the clock fills.
//!
//! A walk's cost is known only afterwards, so the budget may be overdrawn: a walk that is allowed
//! runs to its end, and no other starts until the clock has paid for it. A few walks are free,
//! since making the values took the program or its host as long as walking them does.

/// A check that costs no more ticks than this is always made, and is not counted.
pub const SMALL_CHECK: u64 = 256;
/// The ticks that must pass for each tick of checking, that one included.
const TICKS_PER_CHECK_TICK: u64 = 4;
/// How many checks as large as the largest so far may be unpaid before the next must wait.
const FREE_CHECKS: u64 = 3;

#[derive(Clone, Copy)]
pub struct CheckBudget {
    /// The tick by which the checks so far will have been paid for.
    paid_at: u64,
    largest: u64,
}

impl CheckBudget {
    /// The budget of a call from the host that starts at the tick `now`.
    pub fn new(now: u64) -> Self {
        Self { paid_at: now, largest: 0 }
    }

    /// Whether a check of any size may start.
    #[inline]
    pub fn is_open(self, now: u64) -> bool {
        self.paid_at <= now + FREE_CHECKS * TICKS_PER_CHECK_TICK * self.largest
    }

    #[inline]
    pub fn charge(&mut self, ticks: u64) {
        if ticks > SMALL_CHECK {
            self.paid_at += TICKS_PER_CHECK_TICK * ticks;
            self.largest = self.largest.max(ticks);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_at_every_chance_take_a_quarter_of_the_clock() {
        let (mut budget, mut now, mut checks) = (CheckBudget::new(0), 0, 0);
        while now < 4_000_000 {
            if budget.is_open(now) {
                budget.charge(10_000);
                (now, checks) = (now + 10_000, checks + 1);
            }
            now += 10;
        }
        assert_eq!(checks, 100 + FREE_CHECKS);
    }
}
