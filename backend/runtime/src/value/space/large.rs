//! Large objects, each in a block of its own from the system's allocator.

use std::alloc::{self, Layout};
use std::mem::offset_of;
use std::ptr::NonNull;

use super::remains::{PIECE, Remains};

pub(in crate::value) struct Blocks {
    all: Vec<NonNull<Block>>,
    /// With those on the free lists.
    used: usize,
    /// If this is set, it takes the huge blocks that are released.
    pub(in crate::value) remains: Option<Remains>,
}

/// What precedes each object.
#[repr(C)]
struct Block {
    /// Its index in `all`.
    position: usize,
    size: usize,
    /// The bytes before it, which [`Blocks::skip`] has given up. `size` includes them.
    skipped: usize,
}

/// Where an object's block tells how many bytes it has skipped.
pub const SKIPPED_OFFSET: i32 = offset_of!(Block, skipped) as i32 - size_of::<Block>() as i32;

impl Blocks {
    pub(super) const fn new() -> Self {
        Self { all: Vec::new(), used: 0, remains: None }
    }

    #[inline]
    pub(super) fn used(&self) -> usize {
        self.used
    }

    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    pub(super) fn bequeath(mut self, remains: &mut Remains) {
        // SAFETY: each listed block is live, and is no longer listed.
        self.all.drain(..).for_each(|block| unsafe { Block::free(block, Some(remains)) });
    }

    pub(super) fn allocate(&mut self, size: usize) -> Option<NonNull<u8>> {
        self.all.try_reserve(1).ok()?;
        // SAFETY: the layout is not empty, and has room for the header that is written.
        unsafe {
            let block = NonNull::new(alloc::alloc(block_layout(size)))?.cast::<Block>();
            block.write(Block { position: self.all.len(), size, skipped: 0 });
            self.all.push(block);
            self.used += size;
            Some(block.add(1).cast())
        }
    }

    /// # Safety
    /// `cell` is one of these allocations, and is not used again.
    pub(in crate::value) unsafe fn release(&mut self, cell: NonNull<u8>) {
        // SAFETY: an allocation follows its `Block`, and every entry of `all` is a live one.
        unsafe {
            let block = Block::before(cell);
            let Block { position, size, .. } = block.read();
            self.all.swap_remove(position);
            if let Some(moved) = self.all.get_mut(position) {
                moved.as_mut().position = position;
            }
            Block::free(block, self.remains.as_mut().filter(|_| size > 2 * PIECE));
            self.used -= size;
        }
    }

    /// # Safety
    /// `cell` is a large allocation.
    #[inline]
    pub(super) unsafe fn skipped(cell: NonNull<u8>) -> usize {
        // SAFETY: an allocation follows its `Block`.
        unsafe { Block::before(cell).as_ref().skipped }
    }

    /// Gives up the first `bytes` of an allocation, which are freed with the rest.
    ///
    /// # Safety
    /// `cell` is one of these allocations, and stays large. `bytes` is whole words.
    pub(in crate::value) unsafe fn skip(&mut self, cell: NonNull<u8>, bytes: usize) -> NonNull<u8> {
        // SAFETY: the `Block` moves within the allocation, and stays aligned.
        unsafe {
            let (old, cell) = (Block::before(cell).read(), cell.add(bytes));
            self.all[old.position] = Block::before(cell);
            Block::before(cell).write(Block { skipped: old.skipped + bytes, ..old });
            cell
        }
    }

    /// # Safety
    /// `cell` is one of these allocations, has skipped nothing, and is not used again if this
    /// succeeds. `size` is at least its present one.
    pub(in crate::value) unsafe fn grow(
        &mut self,
        cell: NonNull<u8>,
        size: usize,
    ) -> Option<NonNull<u8>> {
        // SAFETY: the block came from `allocate`, with the layout that its header records.
        unsafe {
            let old = Block::before(cell);
            let layout = block_layout(old.as_ref().size);
            let grown = alloc::realloc(old.as_ptr().cast(), layout, block_layout(size).size());
            let mut block = NonNull::new(grown)?.cast::<Block>();
            self.used += size - block.as_ref().size;
            block.as_mut().size = size;
            self.all[block.as_ref().position] = block;
            Some(block.add(1).cast())
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        // SAFETY: each listed block is live.
        self.all.iter().for_each(|&block| unsafe { Block::free(block, None) });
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
    unsafe fn free(block: NonNull<Self>, remains: Option<&mut Remains>) {
        // SAFETY: it records where its allocation starts, and its layout.
        unsafe {
            let Self { size, skipped, .. } = block.read();
            let (start, layout) = (block.cast::<u8>().sub(skipped), block_layout(size));
            match remains {
                Some(remains) => remains.add(start, layout),
                None => alloc::dealloc(start.as_ptr(), layout),
            }
        }
    }
}

fn block_layout(size: usize) -> Layout {
    Layout::from_size_align(size_of::<Block>() + size, align_of::<Block>())
        .expect("a buffer's capacity is a u32, so its size is far below isize::MAX")
}
