//! Memory that nothing uses any more, on its way back to the system a little at a time.
//!
//! Unmapping takes about a millisecond for 16 MB, during which other threads cannot map either. An
//! evaluation that shares its thread with other tasks does it in pieces, and pauses in between.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// How much goes back at a time. It is a whole number of pages on any system.
pub(super) const PIECE: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Remains(Vec<Allocation>);

struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
    /// How many of its first bytes may still take memory.
    resident: usize,
}

impl Remains {
    /// # Safety
    /// `start` was allocated with `layout`, and the caller gives it up.
    pub(super) unsafe fn add(&mut self, start: NonNull<u8>, layout: Layout) {
        self.0.push(Allocation { start, layout, resident: layout.size() });
    }

    /// Tells whether more is left.
    #[inline]
    pub(crate) fn give_back_some(&mut self) -> bool {
        let mut freed = 0;
        while freed < PIECE
            && let Some(last) = self.0.last_mut()
        {
            if last.discard_piece() {
                break;
            }
            // Even the smallest takes a while.
            freed += last.resident.max(1 << 10);
            self.0.pop();
        }
        !self.0.is_empty()
    }
}

impl Allocation {
    /// Lets the system have the pages of the last whole piece, if there is one.
    fn discard_piece(&mut self) -> bool {
        let start = self.start.addr().get();
        let end = (start + self.resident) / PIECE * PIECE;
        if end < start + PIECE {
            return false;
        }
        self.resident = end - PIECE - start;
        #[cfg(unix)]
        // SAFETY: the pages lie within the allocation, which nothing reads again.
        unsafe {
            libc::madvise(self.start.add(self.resident).as_ptr().cast(), PIECE, libc::MADV_DONTNEED)
        };
        true
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the promise made to `Remains::add`.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
