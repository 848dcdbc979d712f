//! The allocator under values: free lists for small cells, the system's allocator for the rest.
//!
//! A space knows every block it gave out, so dropping it frees them all. That is what lets native
//! code leave a failed evaluation without releasing anything.

mod large;
mod remains;
mod small;

use std::ptr::NonNull;

use self::large::Blocks;
pub(super) use self::large::MAX_LISTED;
pub(super) use self::remains::Remains;
use self::small::Cells;

pub const WORD: usize = 8;
/// The largest size that the free lists serve.
pub const MAX_SMALL: usize = if cfg!(feature = "memcheck") { 0 } else { 256 };

pub(super) struct Space {
    pub(super) small: Cells,
    pub(super) large: Blocks,
}

impl Space {
    pub(super) const fn new() -> Self {
        Self { small: Cells::new(), large: Blocks::new() }
    }

    /// The bytes in objects and on free lists, which is what the memory limit counts.
    #[inline]
    pub(super) fn used(&self) -> usize {
        self.small.used() + self.large.used()
    }

    /// The bytes that it has from the system.
    #[inline]
    pub(super) fn held(&self) -> usize {
        self.small.held() + self.large.used()
    }

    /// The most that [`Space::allocate_fresh`] adds to the bytes in use.
    pub(super) fn cost(size: usize) -> usize {
        if size <= MAX_SMALL { small::MAX_REFILL } else { size }
    }

    /// Allocates when the free list for `size` is empty, or there is none.
    pub(super) fn allocate_fresh(&mut self, size: usize) -> Option<NonNull<u8>> {
        if size <= MAX_SMALL { self.small.refill(size) } else { self.large.allocate(size) }
    }

    pub(super) fn sweep(&mut self) {
        self.small.sweep();
        self.large.sweep();
    }

    /// As dropping it, but `remains` gets its memory.
    pub(super) fn bequeath(self, remains: &mut Remains) {
        self.small.bequeath(remains);
        self.large.bequeath(remains);
    }

    /// Whether it holds no object.
    pub(super) fn is_idle(&self) -> bool {
        self.large.is_idle() && self.small.is_idle()
    }

    /// The bytes that a large allocation has given up at its start.
    ///
    /// # Safety
    /// `cell` is a large allocation of a space.
    pub(super) unsafe fn skipped(cell: NonNull<u8>) -> usize {
        // SAFETY: the caller's promise.
        unsafe { Blocks::skipped(cell) }
    }
}
