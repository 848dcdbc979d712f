//! The heap of one evaluation: where its values are allocated, within the memory limit.
//!
//! Values find their heap through a thread-local pointer, which keeps a `Value` at two words and
//! lets it free itself. A machine keeps only its `Statics`, the classes and constants of its code.
//! It lends them to a heap for each evaluation, and a thread keeps that heap for its next one, of
//! whichever machine. So idle machines hold no heap, and an evaluation's space can be dropped whole.
//!
//! The heap's state is lent only inside this module tree, so no other code can borrow it twice:
//!
//! ```compile_fail,E0603
//! ribo_runtime::value::heap::with(|_| ());
//! ```

use std::cell::Cell;
use std::mem;
use std::ptr::{self, NonNull};

use ribo_stack::local;

use super::class::Catalog;
use super::space::{MAX_LISTED, Remains, Space};
use crate::fault::{Fault, Result};
use crate::limits;

thread_local! {
    static CURRENT: Cell<*mut State> = const { Cell::new(ptr::null_mut()) };
    static SPARE: Cell<Option<Box<State>>> = const { Cell::new(None) };
}

/// An evaluation's space is kept for the next one while it holds no more than this.
const KEPT_BYTES: usize = 2 << 20;
/// A smaller heap is swept only when it meets the memory limit.
const FIRST_SWEEP: usize = 4 << 20;
/// How much the heap may grow before the system is asked again whether it has memory to spare.
const UNCHECKED_GROWTH: usize = 1 << 20;

/// The part of a heap that lasts as long as a machine.
#[derive(Default)]
pub(crate) struct Statics {
    catalog: Catalog,
    constants: Option<Box<Space>>,
    copied: u64,
    /// What the last evaluation left, if it [freed gradually](free_gradually).
    pub(crate) remains: Remains,
}

/// A copy of a machine's classes and layouts, with their numbers.
pub struct Classes(Catalog);

/// Which heap is a thread's current one.
pub(crate) struct Current(*mut State);

/// When it is dropped, this takes the statics back and restores the heap that was current before.
pub(crate) struct Entered<'a> {
    statics: &'a mut Statics,
    outer: Current,
    has_succeeded: bool,
}

pub(super) struct State {
    pub(super) space: Space,
    /// The space of the constants, or while one is being built, that of the evaluation.
    parked: Option<Box<Space>>,
    is_building_constant: bool,
    pub(super) catalog: Catalog,
    /// The size at which the space is swept next.
    next_sweep: usize,
    /// How much the space may hold before the system's margin is checked again.
    next_check: usize,
    allocated: u64,
    copied: u64,
}

impl Statics {
    /// Makes an empty heap with these statics the thread's, until the guard is dropped.
    ///
    /// # Safety
    /// Meanwhile no value of another heap is used or dropped, afterwards none of this one is but
    /// the constants, and the guard is dropped.
    #[inline]
    pub(crate) unsafe fn enter(&mut self) -> Entered<'_> {
        let mut heap = exchange_spare(None).unwrap_or_else(State::new);
        // Free cells count against the limit until a sweep, and these are another program's.
        if heap.space.used() > limits::memory_left() / 16 {
            heap.space = Space::new();
        }
        heap.exchange_statics(self);
        (heap.allocated, heap.next_sweep) = (0, FIRST_SWEEP);
        heap.next_check = heap.space.held() + UNCHECKED_GROWTH;
        heap.report_size();
        let mut outer = Current(Box::into_raw(heap));
        // SAFETY: the caller's promise.
        unsafe { outer.exchange() };
        Entered { statics: self, outer, has_succeeded: false }
    }
}

impl Classes {
    /// Those of this evaluation's machine.
    pub fn current() -> Self {
        with(|heap| Self(heap.catalog.clone()))
    }
}

impl From<Classes> for Statics {
    fn from(Classes(catalog): Classes) -> Self {
        Self { catalog, ..Self::default() }
    }
}

impl Current {
    pub(crate) const NONE: Self = Self(ptr::null_mut());

    /// Exchanges this for the thread's.
    ///
    /// # Safety
    /// Until the next exchange, only values of this heap are used, and it is alive.
    #[inline]
    pub(crate) unsafe fn exchange(&mut self) {
        self.0 = local(&CURRENT, |current| current.replace(self.0));
    }
}

impl Entered<'_> {
    /// Ends the evaluation. One that has not succeeded may have left anything behind.
    #[inline]
    pub(crate) fn leave(mut self, has_succeeded: bool) {
        self.has_succeeded = has_succeeded;
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the evaluation is over, and its heap came from `Box::into_raw`.
        let mut heap = unsafe {
            self.outer.exchange();
            Box::from_raw(self.outer.0)
        };
        heap.exchange_statics(self.statics);
        debug_assert!(
            !self.has_succeeded || heap.space.is_idle(),
            "a count was lost or dropped twice"
        );
        let remains = heap.space.large.remains.take();
        let is_gradual = remains.map(|remains| self.statics.remains = remains).is_some();
        if self.has_succeeded && heap.space.held() <= KEPT_BYTES {
            exchange_spare(Some(heap));
        } else if is_gradual {
            heap.space.bequeath(&mut self.statics.remains);
        }
    }
}

/// A thread that is ending has no spare heap. This is not inlined for the reason that [`local`] gives.
#[inline(never)]
fn exchange_spare(heap: Option<Box<State>>) -> Option<Box<State>> {
    SPARE.try_with(|spare| spare.replace(heap)).ok().flatten()
}

/// Lends the current heap to `action`. That must not come back here, so it creates and drops no
/// value, does not call [`limits::admit`] or what charges memory, and runs no code of a caller's.
#[inline(always)]
pub(super) fn with<T>(action: impl FnOnce(&mut State) -> T) -> T {
    // SAFETY: an entered heap is alive, and no caller in this module tree nests two loans.
    let heap = unsafe { local(&CURRENT, Cell::get).as_mut() };
    action(heap.expect("values are used only inside an evaluation"))
}

/// Builds a value that lasts as long as the machine. Its memory counts as code.
///
/// # Safety
/// `build` frees no value that was made outside it, and keeps none in what it makes. The result is
/// never released.
pub(crate) unsafe fn build_constant<T>(build: impl FnOnce() -> T) -> T {
    struct Swapped;
    impl Drop for Swapped {
        fn drop(&mut self) {
            with(State::swap_spaces);
        }
    }
    with(State::swap_spaces);
    let _swapped = Swapped;
    build()
}

/// Makes the cells that were freed available to every size, and returns whole chunks to the system.
pub(crate) fn reclaim() {
    with(|heap| {
        heap.space.sweep();
        heap.report_size();
    });
}

/// From now on this evaluation gives much memory back only in pieces, and reports each as work.
/// What is left at its end waits for [`Machine::give_back`](crate::Machine::give_back).
#[inline]
pub fn free_gradually() {
    with(|heap| _ = heap.space.large.remains.get_or_insert_default());
}

/// The bytes that this evaluation has taken from the allocator, freed or not.
pub fn allocated() -> u64 {
    with(|heap| heap.allocated)
}

/// The bytes of long arrays and texts that this machine has copied, as it must to update a shared one.
pub fn copied() -> u64 {
    with(|heap| heap.copied)
}

#[inline]
pub(super) fn note_copy(bytes: usize) {
    /// A shorter copy takes no longer than a few steps.
    const LONG: usize = 4096;
    if bytes >= LONG {
        with(|heap| heap.copied += bytes as u64);
    }
}

/// The heads of the free lists by size in words, for native code to allocate from.
#[inline]
pub fn free_lists() -> *mut *mut u8 {
    local(&CURRENT, Cell::get).wrapping_byte_add(mem::offset_of!(State, space.free)).cast()
}

/// How far from [`free_lists`] native code finds the address of the layouts' footprints.
pub const FOOTPRINTS_OFFSET: i32 = mem::offset_of!(State, catalog.footprints.start) as i32
    - mem::offset_of!(State, space.free) as i32;

/// `size` is a whole number of words, and not zero.
#[inline]
pub(super) fn allocate(size: usize) -> Result<NonNull<u8>> {
    match with(|heap| heap.space.free.pop(size)) {
        Some(cell) => Ok(cell),
        None => allocate_other(size),
    }
}

#[inline(never)]
fn allocate_other(size: usize) -> Result<NonNull<u8>> {
    take(Space::cost(size), |space| space.allocate_fresh(size))
}

/// # Safety
/// `cell` is an allocation of `old` bytes from this heap, not used again if this succeeds.
#[inline(always)]
pub(super) unsafe fn grow(cell: NonNull<u8>, old: usize, new: usize) -> Result<NonNull<u8>> {
    // SAFETY: the caller gives up the cell, and the new one is at least as large.
    unsafe {
        if old > MAX_LISTED && Space::skipped(cell) == 0 {
            return take(new - old, |space| space.large.grow(cell, new));
        }
        let grown = allocate(new)?;
        cell.copy_to_nonoverlapping(grown, old);
        with(|heap| heap.release(cell, old));
        Ok(grown)
    }
}

/// Lets `allocate` add at most `bytes` to the space, if the limit and the system allow that.
#[cold]
fn take(bytes: usize, allocate: impl Fn(&mut Space) -> Option<NonNull<u8>>) -> Result<NonNull<u8>> {
    while with(|heap| heap.space.large.remains.as_mut().is_some_and(Remains::give_back_some)) {
        limits::work(1 << 16)?;
    }
    if with(|heap| heap.is_sweep_due(bytes) || heap.space.held() > heap.next_check) {
        prepare_to_grow(bytes)?;
    }
    match with(|heap| heap.is_building_constant) {
        true => limits::charge_code(bytes)?,
        false => limits::admit(bytes)?,
    }
    let cell = with(|heap| {
        let before = heap.space.used();
        let cell = allocate(&mut heap.space).or_else(|| {
            heap.space.sweep();
            allocate(&mut heap.space)
        });
        heap.allocated += heap.space.used().saturating_sub(before) as u64;
        heap.report_size();
        cell
    });
    cell.ok_or_else(Fault::out_of_system_memory)
}

/// Sweeps if the heap has doubled, which costs a constant for each byte allocated, and checks that
/// the system still has memory to spare.
#[inline(never)]
fn prepare_to_grow(bytes: usize) -> Result<()> {
    with(|heap| {
        if heap.is_sweep_due(bytes) {
            heap.space.sweep();
            heap.report_size();
            heap.next_sweep = FIRST_SWEEP.max(2 * (heap.space.used() + bytes));
        }
        heap.next_check = heap.space.held() + UNCHECKED_GROWTH;
    });
    limits::require_from_system(0)
}

impl State {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            space: Space::new(),
            parked: None,
            is_building_constant: false,
            catalog: Catalog::default(),
            next_sweep: FIRST_SWEEP,
            next_check: UNCHECKED_GROWTH,
            allocated: 0,
            copied: 0,
        })
    }

    #[inline]
    fn exchange_statics(&mut self, statics: &mut Statics) {
        mem::swap(&mut self.catalog, &mut statics.catalog);
        mem::swap(&mut self.parked, &mut statics.constants);
        mem::swap(&mut self.copied, &mut statics.copied);
    }

    /// # Safety
    /// `cell` is an unused allocation of `size` bytes from this heap.
    #[inline(always)]
    pub(super) unsafe fn release(&mut self, cell: NonNull<u8>, size: usize) {
        // SAFETY: the size tells how the cell was allocated.
        unsafe {
            if Space::is_listed(cell, size) {
                self.space.free.push(cell, size)
            } else {
                self.release_large(cell)
            }
        }
    }

    /// # Safety
    /// `cell` is an unused large allocation from this heap.
    #[inline(never)]
    unsafe fn release_large(&mut self, cell: NonNull<u8>) {
        // SAFETY: the caller's promise.
        unsafe { self.space.large.release(cell) };
        self.report_size();
    }

    #[inline]
    fn is_sweep_due(&self, bytes: usize) -> bool {
        self.space.used() + bytes > self.next_sweep
    }

    #[inline]
    fn report_size(&self) {
        if !self.is_building_constant {
            limits::set_heap_size(self.space.used());
        }
    }

    fn swap_spaces(&mut self) {
        mem::swap(&mut self.space, self.parked.get_or_insert_with(|| Box::new(Space::new())));
        self.is_building_constant = !self.is_building_constant;
    }
}
