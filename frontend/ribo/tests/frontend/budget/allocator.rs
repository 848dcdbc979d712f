//! Measures the memory that the current thread really takes.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy)]
pub struct Usage {
    live: isize,
    pub peak: usize,
    /// All that was allocated, which stands for the work done.
    pub total: usize,
}

const NONE: Usage = Usage { live: 0, peak: 0, total: 0 };

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(NONE) });

pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    USAGE.set(NONE);
    (work(), USAGE.get())
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(freed: usize, taken: usize) {
    let Usage { live, peak, total } = USAGE.get();
    let live = live - freed as isize + taken as isize;
    USAGE.set(Usage { live, peak: peak.max(live.max(0) as usize), total: total + taken });
}

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        // SAFETY: as the caller promises.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}
