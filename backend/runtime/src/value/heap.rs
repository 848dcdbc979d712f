//! The heap of one machine, and the limits on the memory and time that its values may take.
//!
//! Values find their heap through a thread-local pointer, which keeps a `Value` at two words and
//! lets it free itself. Constants live in a space of their own, so that the evaluation's space can
//! be dropped whole.

use std::cell::Cell;
use std::mem;
use std::ptr::{self, NonNull};
use std::time::Duration;

use super::class::Catalog;
use super::space::{MAX_SMALL, Space};
use crate::fault::{Fault, Result, codes};
use crate::platform::Deadline;

thread_local! {
    static CURRENT: Cell<*mut State> = const { Cell::new(ptr::null_mut()) };
}

/// Units of work, each about a nanosecond, between two looks at the clock.
const WORK_SLICE: i64 = 1 << 20;
/// An evaluation's space is kept for the next one while it is no larger than this.
const KEPT_BYTES: usize = 1 << 20;

/// Decoding and compiling differ between a cold run and a warm one, so a program of any ordinary
/// size must not feel them. Past this, they count, so that no program can make code without end.
pub const CODE_ALLOWANCE: usize = 128 << 20;

pub(crate) struct Heap(NonNull<State>);

/// Keeps a heap current until it is dropped.
pub(crate) struct Entered(*mut State);

pub(super) struct State {
    pub(super) space: Space,
    constants: Space,
    pub(super) catalog: Catalog,
    /// Bytes that `space` holds.
    used: usize,
    /// Bytes charged to this evaluation for what lives elsewhere, such as encoded data.
    charged: usize,
    /// What this evaluation may still spend on code before that counts against its limit.
    code_allowance: usize,
    limit: usize,
    deadline: Option<Deadline>,
    work_left: i64,
    allocated: u64,
}

impl Heap {
    pub(crate) fn new() -> Self {
        Self(NonNull::from(Box::leak(Box::new(State {
            space: Space::new(),
            constants: Space::new(),
            catalog: Catalog::default(),
            used: 0,
            charged: 0,
            code_allowance: CODE_ALLOWANCE,
            limit: usize::MAX,
            deadline: None,
            work_left: WORK_SLICE,
            allocated: 0,
        }))))
    }

    /// Makes this the heap of the thread's values until the guard is dropped.
    ///
    /// # Safety
    /// Meanwhile no value of another heap is used or dropped, afterwards none of this one is, and
    /// the heap outlives the guard.
    #[inline]
    pub(crate) unsafe fn enter(&self) -> Entered {
        Entered(CURRENT.replace(self.0.as_ptr()))
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::leak`, and no guard outlives the heap.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// Lends the current heap to `action`, which must not create or drop a value.
#[inline]
pub(super) fn with<T>(action: impl FnOnce(&mut State) -> T) -> T {
    // SAFETY: an entered heap is alive, and no caller in this module tree nests two loans.
    action(unsafe { CURRENT.get().as_mut() }.expect("values are used only inside an evaluation"))
}

#[inline]
pub(crate) fn begin_evaluation(limit: usize, deadline: Option<Deadline>) {
    with(|heap| {
        (heap.limit, heap.deadline) = (limit, deadline);
        (heap.charged, heap.allocated, heap.work_left) = (0, 0, WORK_SLICE);
        heap.code_allowance = CODE_ALLOWANCE;
    });
}

/// Frees what an evaluation left behind, which after a failure may be anything.
///
/// # Safety
/// No value other than a constant is used or dropped afterwards.
#[inline]
pub(crate) unsafe fn end_evaluation(failed: bool) {
    with(|heap| {
        debug_assert!(
            failed || heap.space.idle_bytes(heap.used) == heap.used,
            "a count was lost or dropped twice"
        );
        if failed || heap.used > KEPT_BYTES.min(heap.limit / 16) {
            heap.space = Space::new();
            heap.used = 0;
        }
    });
}

/// Builds values that last as long as the heap.
///
/// # Safety
/// `build` frees no value that was made outside it, and keeps none in what it makes. The result is
/// never released.
pub(crate) unsafe fn lasting<T>(build: impl FnOnce() -> T) -> T {
    let swap = |heap: &mut State| mem::swap(&mut heap.space, &mut heap.constants);
    let (used, limit) = with(|heap| {
        swap(heap);
        let raised = heap.limit.saturating_add(heap.code_allowance);
        (heap.used, mem::replace(&mut heap.limit, raised))
    });
    let built = build();
    with(|heap| {
        swap(heap);
        let taken = mem::replace(&mut heap.used, used) - used;
        heap.limit = limit;
        heap.charged += heap.beyond_allowance(taken);
    });
    built
}

/// Counts memory outside the heap against the evaluation's limit.
pub fn charge(bytes: usize) -> Result<()> {
    with(|heap| heap.charge(bytes))
}

/// Gives back what was [charged](charge).
#[inline]
pub fn refund(bytes: usize) {
    with(|heap| heap.charged -= bytes);
}

/// As [`charge`], for code and what describes it.
pub fn charge_code(bytes: usize) -> Result<()> {
    with(|heap| heap.charge_code(bytes))
}

/// Fails as [`charge_code`] would, but charges nothing: for what a compiler holds while it works.
pub fn admit_code(bytes: usize) -> Result<()> {
    with(|heap| heap.admit(bytes.saturating_sub(heap.code_allowance)))
}

/// Lets other code take the place of what was [charged](charge_code).
pub fn refund_code(bytes: usize) {
    with(|heap| heap.code_allowance += bytes);
}

/// Reports work done within one step, so that a long step respects the timeout.
#[inline]
pub fn work(units: usize) -> Result<()> {
    with(|heap| heap.work(units))
}

pub fn check_deadline() -> Result<()> {
    with(State::check_deadline)
}

/// The memory and the time that this evaluation has left, for another that runs on its behalf.
pub fn headroom() -> (usize, Option<Duration>) {
    with(|heap| {
        let time = heap.deadline.as_ref().map(Deadline::time_left);
        (heap.limit.saturating_sub(heap.used + heap.charged), time)
    })
}

/// The bytes that this evaluation has taken from the allocator, freed or not.
pub fn allocated() -> u64 {
    with(|heap| heap.allocated)
}

/// The heads of the free lists by size in words, for native code to allocate from.
#[inline]
pub fn free_lists() -> *mut *mut u8 {
    CURRENT.get().wrapping_byte_add(mem::offset_of!(State, space.free)).cast()
}

impl State {
    #[inline]
    pub(super) fn allocate(&mut self, size: usize) -> Result<NonNull<u8>> {
        match self.space.reuse(size) {
            Some(cell) => Ok(cell),
            None => self.take(Space::cost(size), |space| space.allocate_fresh(size)),
        }
    }

    /// # Safety
    /// `cell` is an unused allocation of `size` bytes from this heap.
    #[inline]
    pub(super) unsafe fn release(&mut self, cell: NonNull<u8>, size: usize) {
        // SAFETY: the size tells how the cell was allocated.
        unsafe {
            if size <= MAX_SMALL {
                self.space.release_small(cell, size);
            } else {
                self.used -= self.space.release_large(cell);
            }
        }
    }

    /// # Safety
    /// `cell` is an allocation of `old` bytes from this heap, not used again if this succeeds.
    pub(super) unsafe fn grow(
        &mut self,
        cell: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>> {
        // SAFETY: the caller gives up the cell, and the new one is at least as large.
        unsafe {
            if old > MAX_SMALL && Space::skipped(cell) == 0 {
                return self.take(new - old, |space| space.grow_large(cell, new));
            }
            let grown = self.allocate(new)?;
            cell.copy_to_nonoverlapping(grown, old);
            self.release(cell, old);
            Ok(grown)
        }
    }

    pub(super) fn charge_code(&mut self, bytes: usize) -> Result<()> {
        match self.beyond_allowance(bytes) {
            0 => Ok(()),
            beyond => self.charge(beyond),
        }
    }

    fn beyond_allowance(&mut self, bytes: usize) -> usize {
        let allowed = bytes.min(self.code_allowance);
        self.code_allowance -= allowed;
        bytes - allowed
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.admit(bytes)?;
        self.charged += bytes;
        Ok(())
    }

    #[cold]
    fn take(
        &mut self,
        bytes: usize,
        allocate: impl FnOnce(&mut Space) -> Option<NonNull<u8>>,
    ) -> Result<NonNull<u8>> {
        self.admit(bytes)?;
        let cell = allocate(&mut self.space)
            .ok_or_else(|| Fault::new(codes::MEMORY_EXHAUSTED, "the system has no more memory"))?;
        self.used += bytes;
        self.allocated += bytes as u64;
        Ok(cell)
    }

    fn admit(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.limit.saturating_sub(self.used + self.charged) {
            return Err(Fault::out_of_memory(self.limit));
        }
        self.work(bytes / 8)
    }

    #[inline]
    fn work(&mut self, units: usize) -> Result<()> {
        self.work_left -= units.min(WORK_SLICE as usize) as i64;
        if self.work_left > 0 { Ok(()) } else { self.check_deadline() }
    }

    #[cold]
    fn check_deadline(&mut self) -> Result<()> {
        self.work_left = WORK_SLICE;
        match &self.deadline {
            Some(deadline) if deadline.time_left().is_zero() => Err(Fault::timeout()),
            Some(deadline) if deadline.platform.is_interrupted() => Err(Fault::interrupted()),
            _ => Ok(()),
        }
    }
}
