//! The free lists, by size, which native code pushes on and pops inline.

use std::iter;
use std::ptr::{self, NonNull};

use super::WORD;

/// The largest size that can have a list.
pub(super) const LONGEST: usize = 1024;

/// Indexed by size in words. A free cell starts with the address of the next.
#[repr(transparent)]
pub(in crate::value) struct FreeLists([*mut u8; LONGEST / WORD + 1]);

impl FreeLists {
    pub(super) const fn new() -> Self {
        Self([ptr::null_mut(); _])
    }

    /// A free cell of `size` bytes, if that size has a list and the list has one.
    #[inline]
    pub(in crate::value) fn pop(&mut self, size: usize) -> Option<NonNull<u8>> {
        let head = self.0.get_mut(size / WORD)?;
        let cell = NonNull::new(*head)?;
        // SAFETY: a cell on a free list is ours, and starts with the link that `push` wrote.
        *head = unsafe { cell.cast::<*mut u8>().read() };
        Some(cell)
    }

    /// # Safety
    /// `cell` is `size` unused bytes of this space, and at least a word.
    #[inline]
    pub(in crate::value) unsafe fn push(&mut self, cell: NonNull<u8>, size: usize) {
        let head = &mut self.0[size / WORD];
        // SAFETY: the cell is unused and at least a word long.
        unsafe { cell.cast::<*mut u8>().write(*head) };
        *head = cell.as_ptr();
    }

    /// How many cells of `size` bytes are free, up to `most`. One that was freed twice makes its
    /// list a cycle.
    pub(super) fn count(&self, size: usize, most: usize) -> usize {
        // SAFETY: a cell on a free list starts with the link that `push` wrote.
        let next = |cell: &NonNull<u8>| NonNull::new(unsafe { cell.cast::<*mut u8>().read() });
        iter::successors(NonNull::new(self.0[size / WORD]), next).take(most).count()
    }
}
