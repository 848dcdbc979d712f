//! What an evaluation cost.

/// The counts of one evaluation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Counted only under a step budget.
    pub steps: Option<u64>,
    pub interpreted_steps: u64,
    /// Functions compiled, and functions loaded from the cache.
    pub compiled: usize,
    pub cached: usize,
    pub memo_hits: usize,
    /// The work of checking the shapes of arguments on the way into native code, in ticks.
    pub shape_checks: u64,
    /// Functions whose native code was freed.
    pub evicted: usize,
    /// A hash of every change of tier since the runner was made, or zero if there was none.
    pub decisions: u64,
}
