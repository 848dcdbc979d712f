//! The command's allocator: the system's, set up to take fewer page faults.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

/// From this size on, the last huge page of a block wastes little of it.
const LARGE: usize = 8 << 20;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

/// Once glibc has freed a block this large, it keeps twice as much free memory for reuse. Otherwise
/// a loop that builds and drops a table may fault all its pages in on every turn.
pub fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    /// Not advised, since such blocks are often left sparse.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe { System.alloc_zeroed(layout) }
    }

    /// Not advised, since the room that a buffer grows by may never be used.
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}

fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !block.is_null() {
        // SAFETY: it only asks for a number.
        let before = block.addr() % unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let start = block.wrapping_sub(before).cast();
        // SAFETY: the advice changes no contents, and if it is refused the pages stay small.
        unsafe { libc::madvise(start, before + size, libc::MADV_HUGEPAGE) };
    }
    block
}
