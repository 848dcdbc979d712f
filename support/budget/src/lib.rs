//! The memory and time that one compilation may take.
//!
//! A library cannot see what the allocator hands out, so each pass *charges* an estimate wherever
//! it makes something whose size the input decides. A charge never fails. It leaves the budget
//! exhausted for good, and each pass [checks](Budget::check) for that at every node that it visits.
//!
//! ```
//! use ribo_budget::{Budget, Limits};
//!
//! let budget = Budget::new(Limits { memory: Some(1000), ..Limits::none("compiling") });
//! budget.allocate(600);
//! assert!(budget.check().is_ok());
//! budget.allocate(600);
//! let refusal = budget.check().unwrap_err().to_string();
//! assert_eq!(refusal, "compiling needs more than the limit of 1000 bytes of memory");
//! ```

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// A handle on one budget, which its clones share. The default has no limits.
#[derive(Clone, Default)]
pub struct Budget(Option<Arc<State>>);

/// What a [`Budget`] allows.
pub struct Limits {
    /// What a refusal calls the work, such as "compiling".
    pub task: &'static str,
    pub memory: Option<usize>,
    pub time: Option<(Duration, Clock)>,
    /// What is free before the limits count, so that an ordinary program compiles under any.
    pub free_memory: usize,
    pub free_time: Duration,
}

/// Gives the time since any fixed moment. The compiler has no clock of its own.
pub type Clock = Box<dyn Fn() -> Duration + Send + Sync>;

/// The limit that a task has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    Memory { task: &'static str, limit: usize },
    Time { task: &'static str, limit: Duration },
}

/// Memory that is given back to its budget when this is dropped.
#[derive(Default)]
pub struct Reservation {
    budget: Budget,
    bytes: usize,
}

/// The work between two readings of the clock.
const WORK_SLICE: usize = 1 << 17;

/// A task runs on one thread at a time, so the counters are loaded and stored, which costs no more
/// than a `Cell`. They are atomic so that whatever holds a budget can be sent to another thread.
struct State {
    limits: Limits,
    room: AtomicUsize,
    work_before_clock: AtomicUsize,
    /// The first reading of the clock. A small task ends before it.
    started: OnceLock<Duration>,
    exhausted: OnceLock<Exhausted>,
}

impl Limits {
    pub fn none(task: &'static str) -> Self {
        Self { task, memory: None, time: None, free_memory: 0, free_time: Duration::ZERO }
    }
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        let room = limits.memory.unwrap_or(usize::MAX).saturating_add(limits.free_memory);
        Self(Some(Arc::new(State {
            limits,
            room: room.into(),
            work_before_clock: WORK_SLICE.into(),
            started: OnceLock::new(),
            exhausted: OnceLock::new(),
        })))
    }

    /// Charges memory that stays in use until the task ends, and the work of filling it.
    #[inline]
    pub fn allocate(&self, bytes: usize) {
        let Some(state) = &self.0 else { return };
        match state.room.load(Relaxed).checked_sub(bytes) {
            Some(room) => state.room.store(room, Relaxed),
            None => state.run_out_of_memory(),
        }
        self.work(bytes);
    }

    /// Charges work that takes no memory, in units of about a nanosecond. They only decide when the
    /// clock is read next.
    #[inline]
    pub fn work(&self, units: usize) {
        let Some(state) = &self.0 else { return };
        match state.work_before_clock.load(Relaxed).checked_sub(units) {
            Some(left) => state.work_before_clock.store(left, Relaxed),
            None => state.read_clock(),
        }
    }

    /// Starts to charge memory that is freed before the task ends.
    pub fn reserve(&self, bytes: usize) -> Reservation {
        let mut reservation = Reservation { budget: self.clone(), bytes: 0 };
        reservation.grow(bytes);
        reservation
    }

    #[inline]
    pub fn check(&self) -> Result<(), Exhausted> {
        self.0.as_ref().and_then(|state| state.exhausted.get()).map_or(Ok(()), |&cause| Err(cause))
    }

    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.check().is_err()
    }

    /// The bytes that may still be charged.
    pub fn room(&self) -> usize {
        self.0.as_ref().map_or(usize::MAX, |state| state.room.load(Relaxed))
    }

    /// How much of the limit on time has been used.
    pub fn time_used(&self) -> Duration {
        let started = self.0.as_ref().filter(|state| state.started.get().is_some());
        started.map_or(Duration::ZERO, |state| state.time_used())
    }
}

impl State {
    #[cold]
    fn run_out_of_memory(&self) {
        if let Limits { task, memory: Some(limit), .. } = self.limits {
            self.exhausted.get_or_init(|| Exhausted::Memory { task, limit });
        }
    }

    #[cold]
    fn read_clock(&self) {
        self.work_before_clock.store(WORK_SLICE, Relaxed);
        if let Limits { task, time: Some((limit, _)), .. } = self.limits
            && self.time_used() > limit
        {
            self.exhausted.get_or_init(|| Exhausted::Time { task, limit });
        }
    }

    fn time_used(&self) -> Duration {
        let Some((_, clock)) = &self.limits.time else { return Duration::ZERO };
        let now = clock();
        now.saturating_sub(*self.started.get_or_init(|| now)).saturating_sub(self.limits.free_time)
    }
}

impl Reservation {
    #[inline]
    pub fn grow(&mut self, bytes: usize) {
        // A charge that does not fit takes nothing, so nothing is given back for it.
        let room = self.budget.room();
        self.budget.allocate(bytes);
        self.bytes += room - self.budget.room();
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(state) = &self.budget.0 {
            state.room.store(state.room.load(Relaxed).saturating_add(self.bytes), Relaxed);
        }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget").field("room", &self.room()).finish_non_exhaustive()
    }
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory { task, limit } => {
                write!(f, "{task} needs more than the limit of {limit} bytes of memory")
            }
            Self::Time { task, limit } => {
                write!(f, "{task} takes longer than the time limit of {} s", limit.as_secs_f64())
            }
        }
    }
}

impl std::error::Error for Exhausted {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reservation_is_given_back_but_exhaustion_lasts() {
        let budget = Budget::new(Limits { memory: Some(60), free_memory: 40, ..Limits::none("") });
        (0..3).for_each(|_| drop(budget.reserve(100)));
        assert_eq!((budget.check(), budget.room()), (Ok(()), 100));
        drop(budget.reserve(101));
        let exhausted = Exhausted::Memory { task: "", limit: 60 };
        assert_eq!((budget.check(), budget.room()), (Err(exhausted), 100));
    }

    #[test]
    fn time_counts_from_the_first_reading_and_after_what_is_free() {
        let (seconds, limit) = (AtomicUsize::new(100), Duration::from_secs(2));
        let clock = move || Duration::from_secs(seconds.fetch_add(1, Relaxed) as u64);
        let (time, free_time) = (Some((limit, Box::new(clock) as Clock)), Duration::from_secs(3));
        let budget = Budget::new(Limits { time, free_time, ..Limits::none("") });
        budget.work(WORK_SLICE);
        assert_eq!(budget.time_used(), Duration::ZERO);
        (0..6).for_each(|_| budget.work(WORK_SLICE + 1));
        assert_eq!(budget.check(), Ok(()));
        budget.work(WORK_SLICE + 1);
        assert_eq!(budget.check(), Err(Exhausted::Time { task: "", limit }));
    }
}
