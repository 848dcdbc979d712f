//! The time limit. Reading the clock is slow, so it is read once for about a millisecond of work.
//! Each reading is also where a [`Supervisor`] may end the evaluation, or pause it.

#![expect(unsafe_code, reason = "a thread-local points to the deadline on the evaluation's stack")]

use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::time::Duration;

use ribo_stack::local;

use crate::fault::{Fault, Result};
use crate::platform::Platform;

/// Units of work between two readings of the clock.
const WORK_SLICE: usize = 1 << 20;
/// How many times more often the clock is read for a supervisor.
const SUPERVISED_RATE: usize = 64;
/// How many elements or bytes a bulk operation handles before it reports its work.
pub(crate) const STRIDE: usize = 1 << 13;

thread_local! {
    static CLOCK: Cell<Clock> = const { Cell::new(Clock::STOPPED) };
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    work_left: usize,
    /// Null outside an evaluation.
    deadline: *const Deadline<'static>,
}

/// Reading the clock costs as much as a short evaluation, so the time runs from the first reading:
/// before a handler, or after about a millisecond of work.
pub(crate) struct Deadline<'a> {
    platform: &'a dyn Platform,
    timeout: Option<Duration>,
    started: Cell<Option<Duration>>,
    supervisor: Cell<Option<NonNull<dyn Supervisor>>>,
    is_pinned: Cell<bool>,
}

/// Whoever waits for an evaluation, and is asked at each reading of the clock whether it goes on.
pub trait Supervisor {
    /// It may pause the evaluation's fiber first, unless the evaluation `is_pinned` to its thread.
    fn check(&self, now: Duration, is_pinned: bool) -> Result<()>;
}

/// Reports work done within one step, in units of about a nanosecond. It fails once the time is up.
#[inline]
pub fn work(units: usize) -> Result<()> {
    let has_enough = local(&CLOCK, |current| {
        let clock = current.get();
        let (work_left, is_short) = clock.work_left.overflowing_sub(units);
        current.set(Clock { work_left, ..clock });
        !is_short
    });
    if has_enough { Ok(()) } else { check_deadline() }
}

/// Calls `step` on consecutive parts of `range`, and reports `cost` units of work for each index.
#[inline(always)]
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
///
/// Unless this is called within [`pinned`], it may return on another thread.
#[cold]
pub fn check_deadline() -> Result<()> {
    let work_left = slice_of(WORK_SLICE);
    local(&CLOCK, |current| current.set(Clock { work_left, ..current.get() }));
    with_deadline(|deadline| deadline.map_or(Ok(()), Deadline::check))
}

/// The time that this evaluation has left, for another that runs on its behalf.
pub fn time_left() -> Option<Duration> {
    with_deadline(|deadline| {
        let deadline = deadline.filter(|deadline| deadline.timeout.is_some())?;
        deadline.time_left(deadline.platform.now())
    })
}

/// How long an operation that cannot be interrupted may take, at worst.
pub(crate) fn longest_operation() -> Option<Duration> {
    const IF_SUPERVISED: Duration = Duration::from_millis(50);
    time_left().map(|left| if is_supervised() { left.min(IF_SUPERVISED) } else { left })
}

/// Runs `wait`, whose time is not taken from this evaluation's, as when it waits for its input.
pub fn waiting<T>(wait: impl FnOnce() -> T) -> T {
    with_deadline(|deadline| {
        let Some(deadline) = deadline.filter(|it| it.timeout.is_some()) else { return wait() };
        let (before, result) = (deadline.platform.now(), wait());
        let waited = deadline.platform.now().saturating_sub(before);
        deadline.started.update(|started| Some(started.unwrap_or(before).saturating_add(waited)));
        result
    })
}

/// Runs part of this evaluation under `supervisor`, which is asked only if there is a timeout.
pub fn supervised<T>(supervisor: &dyn Supervisor, work: impl FnOnce() -> T) -> T {
    // SAFETY: only the lifetime changes, and the pointer is taken back before this returns.
    let supervisor = unsafe {
        std::mem::transmute::<NonNull<dyn Supervisor + '_>, NonNull<dyn Supervisor>>(
            supervisor.into(),
        )
    };
    with_deadline(|deadline| {
        let _outer = deadline.map(|it| Restored::replace(&it.supervisor, Some(supervisor)));
        work()
    })
}

/// Runs work during which the evaluation must stay on its thread, and so is not paused: work that
/// holds a lock or borrows a thread-local, and any code of a host's.
pub fn pinned<T>(work: impl FnOnce() -> T) -> T {
    with_deadline(|deadline| {
        let _outer = deadline.map(|it| Restored::replace(&it.is_pinned, true));
        work()
    })
}

/// How much to do before the next reading of the clock, given how much it usually is.
pub(super) fn slice_of(usual: usize) -> usize {
    if is_supervised() { usual / SUPERVISED_RATE } else { usual }
}

fn is_supervised() -> bool {
    with_supervisor(|supervisor, _| supervisor.is_some())
}

/// Lends this evaluation's supervisor, and tells whether it is pinned.
pub(super) fn with_supervisor<T>(action: impl FnOnce(Option<&dyn Supervisor>, bool) -> T) -> T {
    with_deadline(|deadline| {
        // SAFETY: it is set only while `supervised`, further up this stack, borrows it.
        let supervisor =
            deadline.and_then(|it| it.supervisor.get()).map(|it| unsafe { it.as_ref() });
        action(supervisor, deadline.is_some_and(|it| it.is_pinned.get()))
    })
}

/// # Safety
/// The deadline of `clock` is alive until the clock is replaced again.
#[inline]
pub(super) unsafe fn replace_clock(clock: Clock) -> Clock {
    local(&CLOCK, |current| current.replace(clock))
}

fn with_deadline<T>(action: impl FnOnce(Option<&Deadline<'_>>) -> T) -> T {
    // SAFETY: the current deadline belongs to an evaluation further up this stack.
    action(unsafe { local(&CLOCK, |current| current.get().deadline).as_ref() })
}

impl Clock {
    pub(super) const STOPPED: Self = Self { work_left: WORK_SLICE, deadline: ptr::null() };

    #[inline]
    pub(super) fn new(deadline: &Deadline<'_>) -> Self {
        Self { deadline: ptr::from_ref(deadline).cast(), ..Self::STOPPED }
    }
}

impl<'a> Deadline<'a> {
    #[inline]
    pub(super) fn new(timeout: Option<Duration>, platform: &'a dyn Platform) -> Self {
        let (started, supervisor, is_pinned) = Default::default();
        Self { platform, timeout, started, supervisor, is_pinned }
    }

    fn check(&self) -> Result<()> {
        if self.timeout.is_none() {
            return Ok(());
        }
        let now = self.platform.now();
        if self.time_left(now) == Some(Duration::ZERO) {
            return Err(Fault::timeout());
        }
        if self.platform.is_interrupted() {
            return Err(Fault::interrupted());
        }
        // SAFETY: it is set only while `supervised` borrows it.
        let supervisor = self.supervisor.get().map(|it| unsafe { it.as_ref() });
        supervisor.map_or(Ok(()), |it| it.check(now, self.is_pinned.get()))
    }

    fn time_left(&self, now: Duration) -> Option<Duration> {
        let started = self.started.get().unwrap_or(now);
        self.started.set(Some(started));
        Some(started.saturating_add(self.timeout?).saturating_sub(now))
    }
}

/// Gives a cell its earlier value back when it is dropped.
struct Restored<'a, T: Copy>(&'a Cell<T>, T);

impl<'a, T: Copy> Restored<'a, T> {
    fn replace(cell: &'a Cell<T>, value: T) -> Self {
        Self(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for Restored<'_, T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
