//! The time limit. Reading the clock is slow, so it is read once for about a millisecond of work.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::fault::{Fault, Result};
use crate::platform::Platform;

/// Units of work between two readings of the clock.
const WORK_SLICE: usize = 1 << 20;
/// How many elements or bytes a bulk operation handles before it reports its work.
pub(crate) const STRIDE: usize = 1 << 18;

thread_local! {
    static WORK_LEFT: Cell<usize> = const { Cell::new(WORK_SLICE) };
    /// It is empty between evaluations, so it needs no destructor, which would slow every access.
    static DEADLINE: ManuallyDrop<RefCell<Option<Deadline>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Reading the clock costs as much as a short evaluation, so the time runs from the first reading:
/// before a handler, or after about a millisecond of work.
struct Deadline {
    platform: Arc<dyn Platform>,
    timeout: Duration,
    started: OnceCell<Duration>,
}

/// The clock of the outer evaluation, which is restored when this is dropped.
pub(super) struct Outer {
    deadline: Option<Deadline>,
    work_left: usize,
}

/// Reports work done within one step, in units of about a nanosecond. It fails once the time is up.
#[inline]
pub fn work(units: usize) -> Result<()> {
    match WORK_LEFT.get().checked_sub(units) {
        Some(left) => {
            WORK_LEFT.set(left);
            Ok(())
        }
        None => check_deadline(),
    }
}

/// Calls `step` on consecutive parts of `range`, and reports `cost` units of work for each index.
#[inline]
pub(crate) fn in_strides(
    range: Range<usize>,
    cost: usize,
    mut step: impl FnMut(Range<usize>),
) -> Result<()> {
    let mut start = range.start;
    while start < range.end {
        let end = range.end.min(start + STRIDE);
        work((end - start) * cost)?;
        step(start..end);
        start = end;
    }
    Ok(())
}

/// Reads the clock, and fails if the time is up or the evaluation was interrupted.
#[cold]
pub fn check_deadline() -> Result<()> {
    WORK_LEFT.set(WORK_SLICE);
    DEADLINE.with(|deadline| match &*deadline.borrow() {
        Some(deadline) if deadline.time_left().is_zero() => Err(Fault::timeout()),
        Some(deadline) if deadline.platform.is_interrupted() => Err(Fault::interrupted()),
        _ => Ok(()),
    })
}

/// The time that this evaluation has left, for another that runs on its behalf.
pub fn time_left() -> Option<Duration> {
    DEADLINE.with(|deadline| deadline.borrow().as_ref().map(Deadline::time_left))
}

#[inline]
pub(super) fn start_clock(timeout: Option<Duration>, platform: &Arc<dyn Platform>) -> Outer {
    let deadline = timeout.map(|timeout| Deadline {
        platform: platform.clone(),
        timeout,
        started: OnceCell::new(),
    });
    Outer {
        deadline: DEADLINE.with(|current| current.replace(deadline)),
        work_left: WORK_LEFT.replace(WORK_SLICE),
    }
}

impl Drop for Outer {
    #[inline]
    fn drop(&mut self) {
        WORK_LEFT.set(self.work_left);
        DEADLINE.with(|current| current.replace(self.deadline.take()));
    }
}

impl Deadline {
    fn time_left(&self) -> Duration {
        let now = self.platform.now();
        self.started.get_or_init(|| now).saturating_add(self.timeout).saturating_sub(now)
    }
}
