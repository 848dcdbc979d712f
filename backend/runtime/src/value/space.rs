//! The allocator under values: free lists for small cells, the system's allocator for the rest.
//!
//! A space knows every block it gave out, so dropping it frees them all. That is what lets native
//! code leave a failed evaluation without releasing anything.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};

pub const WORD: usize = 8;
/// The largest size that the free lists serve.
pub const MAX_SMALL: usize = if cfg!(feature = "memcheck") { 0 } else { 256 };
/// How much of a chunk one size takes at a time.
const RUN: usize = 4096;
const FIRST_CHUNK: usize = 8 * RUN;
/// Large enough for huge pages. What is not used of it is never touched.
const LAST_CHUNK: usize = 16 << 20;

pub(super) struct Space {
    /// Indexed by size in words. A free cell starts with the address of the next.
    pub(super) free: [*mut u8; MAX_SMALL / WORD + 1],
    /// The part of the newest chunk that no size has taken yet.
    spare: *mut u8,
    spare_size: usize,
    next_chunk: usize,
    blocks: Vec<NonNull<Block>>,
    /// The bytes at the ends of runs that are too few for a cell.
    wasted: usize,
}

/// What precedes each allocation from the system.
#[repr(C)]
struct Block {
    position: usize,
    size: usize,
    /// The bytes before it, which [`Space::skip_large`] has given up. `size` includes them.
    skipped: usize,
}

impl Space {
    pub(super) const fn new() -> Self {
        Self {
            free: [ptr::null_mut(); MAX_SMALL / WORD + 1],
            spare: ptr::null_mut(),
            spare_size: 0,
            next_chunk: FIRST_CHUNK,
            blocks: Vec::new(),
            wasted: 0,
        }
    }

    /// What [`Space::allocate_fresh`] adds to the memory in use.
    pub(super) fn cost(size: usize) -> usize {
        if size <= MAX_SMALL { RUN } else { size }
    }

    #[inline]
    pub(super) fn reuse(&mut self, size: usize) -> Option<NonNull<u8>> {
        let head = self.free.get_mut(size / WORD)?;
        let cell = NonNull::new(*head)?;
        // SAFETY: a cell on a free list is ours, and starts with the link that `release_small` wrote.
        *head = unsafe { cell.cast::<*mut u8>().read() };
        Some(cell)
    }

    pub(super) fn allocate_fresh(&mut self, size: usize) -> Option<NonNull<u8>> {
        if size > MAX_SMALL {
            return self.allocate_block(size);
        }
        if self.spare_size < RUN {
            self.spare = self.allocate_block(self.next_chunk)?.as_ptr();
            self.spare_size = self.next_chunk;
            self.next_chunk = (2 * self.next_chunk).min(LAST_CHUNK);
        }
        // SAFETY: at least `RUN` bytes at `spare` are unused, and every cell lies within them.
        unsafe {
            for cell in (0..RUN / size).rev() {
                self.release_small(NonNull::new_unchecked(self.spare.add(cell * size)), size);
            }
            self.spare = self.spare.add(RUN);
        }
        self.spare_size -= RUN;
        self.wasted += RUN % size;
        self.reuse(size)
    }

    /// # Safety
    /// `cell` is an unused cell of this space, of `size` bytes and at most [`MAX_SMALL`].
    #[inline]
    pub(super) unsafe fn release_small(&mut self, cell: NonNull<u8>, size: usize) {
        let head = &mut self.free[size / WORD];
        // SAFETY: the cell is unused and at least a word long.
        unsafe { cell.cast::<*mut u8>().write(*head) };
        *head = cell.as_ptr();
    }

    /// Returns the size that it had when it was allocated or last grew.
    ///
    /// # Safety
    /// `cell` is an unused allocation of this space, larger than [`MAX_SMALL`].
    pub(super) unsafe fn release_large(&mut self, cell: NonNull<u8>) -> usize {
        // SAFETY: a large allocation follows its `Block`, as does every entry of `blocks`.
        unsafe {
            let block = Block::before(cell);
            let Block { position, size, .. } = block.read();
            self.blocks.swap_remove(position);
            if let Some(moved) = self.blocks.get_mut(position) {
                moved.as_mut().position = position;
            }
            Block::free(block);
            size
        }
    }

    /// The bytes that a large allocation has given up at its start.
    ///
    /// # Safety
    /// `cell` is a large allocation of this space.
    pub(super) unsafe fn skipped(cell: NonNull<u8>) -> usize {
        // SAFETY: a large allocation follows its `Block`.
        unsafe { Block::before(cell).as_ref().skipped }
    }

    /// Gives up the first `bytes` of an allocation, which are freed with the rest.
    ///
    /// # Safety
    /// `cell` is a large allocation of this space, and stays large. `bytes` is whole words.
    pub(super) unsafe fn skip_large(&mut self, cell: NonNull<u8>, bytes: usize) -> NonNull<u8> {
        // SAFETY: the `Block` moves within the allocation, and stays aligned.
        unsafe {
            let (old, cell) = (Block::before(cell).read(), cell.add(bytes));
            self.blocks[old.position] = Block::before(cell);
            Block::before(cell).write(Block { skipped: old.skipped + bytes, ..old });
            cell
        }
    }

    /// # Safety
    /// `cell` is a large allocation of this space that has skipped nothing, and is not used again
    /// if this succeeds.
    pub(super) unsafe fn grow_large(
        &mut self,
        cell: NonNull<u8>,
        size: usize,
    ) -> Option<NonNull<u8>> {
        // SAFETY: the block came from `allocate_block`, with the layout that its header records.
        unsafe {
            let old = Block::before(cell);
            let layout = block_layout(old.as_ref().size);
            let grown = alloc::realloc(old.as_ptr().cast(), layout, block_layout(size).size());
            let mut block = NonNull::new(grown)?.cast::<Block>();
            block.as_mut().size = size;
            self.blocks[block.as_ref().position] = block;
            Some(block.add(1).cast())
        }
    }

    /// The bytes of its runs that hold no object, counting no further than past `limit`.
    pub(super) fn idle_bytes(&self, limit: usize) -> usize {
        let lists = self.free.iter().enumerate().map(|(words, &head)| {
            // SAFETY: a cell on a free list starts with the link that `release_small` wrote.
            let next = |cell: &NonNull<u8>| NonNull::new(unsafe { cell.cast::<*mut u8>().read() });
            std::iter::successors(NonNull::new(head), next).take(limit).count() * words * WORD
        });
        self.wasted + lists.sum::<usize>()
    }

    fn allocate_block(&mut self, size: usize) -> Option<NonNull<u8>> {
        // SAFETY: the layout is not empty, and has room for the header that is written.
        unsafe {
            let block = NonNull::new(alloc::alloc(block_layout(size)))?.cast::<Block>();
            block.write(Block { position: self.blocks.len(), size, skipped: 0 });
            self.blocks.push(block);
            Some(block.add(1).cast())
        }
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        // SAFETY: each listed block is live.
        self.blocks.iter().for_each(|&block| unsafe { Block::free(block) });
    }
}

impl Block {
    /// # Safety
    /// `cell` is a large allocation.
    unsafe fn before(cell: NonNull<u8>) -> NonNull<Self> {
        // SAFETY: both are in one allocation from the system.
        unsafe { cell.cast().sub(1) }
    }

    /// # Safety
    /// The block is live, and is not used again.
    unsafe fn free(block: NonNull<Self>) {
        // SAFETY: it records where its allocation starts, and its layout.
        unsafe {
            let Self { size, skipped, .. } = block.read();
            alloc::dealloc(block.as_ptr().cast::<u8>().sub(skipped), block_layout(size));
        }
    }
}

fn block_layout(size: usize) -> Layout {
    Layout::from_size_align(size_of::<Block>() + size, align_of::<Block>())
        .expect("a buffer's capacity is a u32, so its size is far below isize::MAX")
}
