//! The allocator under values: small cells are cut from chunks, and the rest are the system's blocks.
//!
//! Freed cells wait on free lists. So do the shorter blocks until the next sweep, since a loop that
//! copies a board or a row asks for the same size again at once.
//!
//! A space knows every block it gave out, so dropping it frees them all. That is what lets native
//! code leave a failed evaluation without releasing anything.

mod large;
mod lists;
mod remains;
mod small;

use std::ptr::NonNull;

use self::large::Blocks;
pub use self::large::SKIPPED_OFFSET;
use self::lists::FreeLists;
pub(super) use self::remains::Remains;
use self::small::Cells;

pub const WORD: usize = 8;
/// The largest size of a cell.
pub const MAX_SMALL: usize = if cfg!(feature = "memcheck") { 0 } else { 256 };

/// The largest size that the free lists serve.
pub const MAX_LISTED: usize = if cfg!(feature = "memcheck") { 0 } else { lists::LONGEST };

pub(super) struct Space {
    pub(super) free: FreeLists,
    small: Cells,
    pub(super) large: Blocks,
}

impl Space {
    pub(super) const fn new() -> Self {
        Self { free: FreeLists::new(), small: Cells::new(), large: Blocks::new() }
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
        if size <= MAX_SMALL {
            self.small.refill(&mut self.free, size)
        } else {
            self.large.allocate(size)
        }
    }

    pub(super) fn sweep(&mut self) {
        self.small.sweep(&mut self.free);
        for size in block_sizes() {
            while let Some(cell) = self.free.pop(size) {
                // SAFETY: an object of this size is a block, and a listed one is unused.
                unsafe { self.large.release(cell) };
            }
        }
    }

    /// As dropping it, but `remains` gets its memory.
    pub(super) fn bequeath(self, remains: &mut Remains) {
        self.small.bequeath(remains);
        self.large.bequeath(remains);
    }

    /// Whether it holds no object.
    pub(super) fn is_idle(&self) -> bool {
        let blocks = self.large.count();
        block_sizes().map(|size| self.free.count(size, blocks + 1)).sum::<usize>() == blocks
            && self.small.is_idle(&self.free)
    }

    /// Whether an allocation goes on a free list when it is freed.
    ///
    /// # Safety
    /// `cell` is an allocation of `size` bytes from a space.
    #[inline(always)]
    pub(super) unsafe fn is_listed(cell: NonNull<u8>, size: usize) -> bool {
        // SAFETY: what is not small is a block.
        size <= MAX_SMALL || size <= MAX_LISTED && unsafe { Blocks::skipped(cell) } == 0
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

/// The sizes of the blocks that have free lists.
fn block_sizes() -> impl Iterator<Item = usize> {
    (MAX_SMALL + WORD..=MAX_LISTED).step_by(WORD)
}
