//! Small objects: segregated free lists with deferred coalescing.
//!
//! Allocating pops a list and freeing pushes on it, which native code does inline. An empty list is
//! refilled from a *gap*, a stretch of a chunk that belongs to no size. A cell has no header and
//! lies wherever it was cut, so nothing here depends on the size of a page.
//!
//! Freed cells would stay with their size for ever, so now and then a sweep joins neighbours:
//!
//! ```text
//! before   | live | free 24 | free 24 | … | free 48 | gap | live | free 24 | live |
//! after    | live | gap                                   | live | free 24 | live |
//! ```
//!
//! A stretch that is too short for the largest cell stays on its lists, and still counts as used. A
//! chunk that is all one gap goes back to the system, where large objects can have it.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::{iter, mem};

use super::{FreeLists, MAX_SMALL, Remains, WORD};

/// How much of a gap one size takes at a time. In a small heap it takes less, so that a short call
/// or a program's constants touch few pages.
const RUN: usize = 4096;
const MIN_GAP: usize = 256;
/// A run, and the rest of its gap if that is too short to be one.
pub(super) const MAX_REFILL: usize = RUN + MIN_GAP;
const FIRST_CHUNK: usize = 2048;
/// Large enough for huge pages. What is not used of it is never touched.
const LAST_CHUNK: usize = 16 << 20;

const _: () = assert!(MAX_SMALL <= MIN_GAP, "every gap has room for a cell of every size");

pub(in crate::value) struct Cells {
    gaps: *mut Gap,
    chunks: Vec<Chunk>,
    /// The bytes of all chunks, and those of them that are not in gaps.
    held: usize,
    used: usize,
}

/// What a gap starts with.
struct Gap {
    next: *mut Gap,
    size: usize,
}

struct Chunk {
    start: NonNull<u8>,
    size: usize,
}

/// A bit for each word of a chunk, set where the word is free.
struct Bitmap(Vec<u64>);

impl Cells {
    pub(super) const fn new() -> Self {
        Self { gaps: ptr::null_mut(), chunks: Vec::new(), held: 0, used: 0 }
    }

    #[inline]
    pub(super) fn used(&self) -> usize {
        self.used
    }

    #[inline]
    pub(super) fn held(&self) -> usize {
        self.held
    }

    pub(super) fn bequeath(self, remains: &mut Remains) {
        for chunk in self.chunks.into_iter().map(mem::ManuallyDrop::new) {
            // SAFETY: it was allocated with this layout, and is not dropped.
            unsafe { remains.add(chunk.start, Chunk::layout(chunk.size)) };
        }
    }

    /// Cuts a run of cells from a gap, and returns the first.
    pub(super) fn refill(&mut self, free: &mut FreeLists, size: usize) -> Option<NonNull<u8>> {
        if self.gaps.is_null() {
            self.add_chunk()?;
        }
        let start = NonNull::new(self.gaps)?.cast::<u8>();
        // SAFETY: the gap is unused, and the cells and its rest lie within it.
        unsafe {
            let gap = self.gaps.read();
            let count = gap.size.min((self.held / 16).clamp(MIN_GAP, RUN)) / size;
            (0..count).rev().for_each(|cell| free.push(start.add(cell * size), size));
            (self.gaps, self.used) = (gap.next, self.used + gap.size);
            match gap.size - count * size {
                0 => {}
                rest @ ..MIN_GAP => free.push(start.add(count * size), rest),
                rest => self.add_gap(start.add(count * size), rest),
            }
        }
        free.pop(size)
    }

    /// Joins neighbouring free cells and gaps. It takes time in proportion to the free cells, plus
    /// a nanosecond or so for each 512 bytes held.
    pub(super) fn sweep(&mut self, free: &mut FreeLists) {
        self.chunks.sort_unstable_by_key(|chunk| chunk.start);
        let bitmaps = self.chunks.iter().map(|chunk| Bitmap::new(chunk.size / WORD));
        let Some(mut bitmaps) = bitmaps.collect::<Option<Vec<_>>>() else { return };
        self.mark_free(free, &mut bitmaps);
        for (chunk, bitmap) in mem::take(&mut self.chunks).into_iter().zip(bitmaps) {
            if bitmap.stretches().next() == Some(0..chunk.size / WORD) {
                self.held -= chunk.size;
                self.used -= chunk.size;
                continue;
            }
            for words in bitmap.stretches() {
                let (offset, size) = (words.start * WORD, words.len() * WORD);
                // SAFETY: the stretch is within the chunk, and `mark_free` left it as it should be.
                unsafe { self.add_stretch(free, chunk.start.add(offset), size) }
            }
            self.chunks.push(chunk);
        }
    }

    /// Whether all that it has handed out is back on the free lists.
    pub(super) fn is_idle(&self, free: &FreeLists) -> bool {
        sizes().map(|size| size * free.count(size, self.used)).sum::<usize>() == self.used
    }

    /// Moves all free cells and gaps into the bitmaps. Each cell is left holding its size.
    fn mark_free(&mut self, free: &mut FreeLists, bitmaps: &mut [Bitmap]) {
        let chunks = &self.chunks;
        let mut mark = |start: NonNull<u8>, size: usize| {
            let index = chunks.partition_point(|chunk| chunk.start <= start) - 1;
            let first = (start.addr().get() - chunks[index].start.addr().get()) / WORD;
            bitmaps[index].set(first..first + size / WORD);
        };
        // SAFETY: each free cell and each gap is unused, and starts with its link.
        unsafe {
            for size in sizes() {
                while let Some(cell) = free.pop(size) {
                    cell.cast::<usize>().write(size);
                    mark(cell, size);
                }
            }
            while let Some(gap) = NonNull::new(self.gaps) {
                let Gap { next, size } = gap.read();
                self.gaps = next;
                mark(gap.cast(), size);
            }
        }
        self.used = self.held;
    }

    /// # Safety
    /// The `size` bytes at `start` are unused. If they are too few for a gap, they are whole cells,
    /// each of which starts with its size.
    unsafe fn add_stretch(&mut self, free: &mut FreeLists, start: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if size >= MIN_GAP {
                return self.add_gap(start, size);
            }
            let mut offset = 0;
            while offset < size {
                let cell_size = start.add(offset).cast::<usize>().read();
                free.push(start.add(offset), cell_size);
                offset += cell_size;
            }
        }
    }

    /// # Safety
    /// The `size` bytes at `start` are unused but counted as used, and at least [`MIN_GAP`].
    unsafe fn add_gap(&mut self, start: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise.
        unsafe { start.cast().write(Gap { next: self.gaps, size }) };
        self.gaps = start.cast().as_ptr();
        self.used -= size;
    }

    /// Each chunk doubles what is held, up to the size of the last.
    fn add_chunk(&mut self) -> Option<()> {
        let size = (self.held + FIRST_CHUNK).min(LAST_CHUNK);
        self.chunks.try_reserve(1).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(Chunk::layout(size)) })?;
        self.chunks.push(Chunk { start, size });
        (self.held, self.used) = (self.held + size, self.used + size);
        // SAFETY: the whole chunk is unused.
        unsafe { self.add_gap(start, size) };
        Some(())
    }
}

/// The sizes of cells.
fn sizes() -> impl Iterator<Item = usize> {
    (WORD..=MAX_SMALL).step_by(WORD)
}

impl Chunk {
    fn layout(size: usize) -> Layout {
        Layout::from_size_align(size, WORD).expect("a chunk is at most `LAST_CHUNK` bytes")
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and nothing in it is used any more.
        unsafe { alloc::dealloc(self.start.as_ptr(), Self::layout(self.size)) };
    }
}

impl Bitmap {
    /// `None` if the system has no memory for it. `bits` is a multiple of 64.
    fn new(bits: usize) -> Option<Self> {
        let mut words = Vec::new();
        words.try_reserve_exact(bits / 64).ok()?;
        words.resize(bits / 64, 0);
        Some(Self(words))
    }

    fn set(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let count = (64 - start % 64).min(end - start);
            self.0[start / 64] |= u64::MAX >> (64 - count) << (start % 64);
            start += count;
        }
    }

    /// The maximal ranges of set bits.
    fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        iter::from_fn(move || {
            let start = self.find(end, true)?;
            end = self.find(start, false).unwrap_or(64 * self.0.len());
            Some(start..end)
        })
    }

    /// The position of the first bit at or after `from` that has this value.
    fn find(&self, from: usize, value: bool) -> Option<usize> {
        let mut mask = u64::MAX << (from % 64);
        (from / 64..self.0.len()).find_map(|index| {
            let word = if value { self.0[index] } else { !self.0[index] };
            let matches = word & mem::replace(&mut mask, u64::MAX);
            (matches != 0).then(|| 64 * index + matches.trailing_zeros() as usize)
        })
    }
}

#[cfg(all(test, not(feature = "memcheck")))]
mod tests {
    use super::*;

    /// Each live cell is filled with a byte of its own, so that an overlap would show.
    #[test]
    fn sweeps_keep_live_cells_intact_and_give_all_else_back() {
        let (mut cells, mut free) = (Cells::new(), FreeLists::new());
        let (mut live, mut seed) = (Vec::new(), 1_usize);
        let mut random = |below: usize| {
            seed = seed * 48_271 % 2_147_483_647;
            seed % below
        };
        for round in 0..40 {
            for _ in 0..3000 {
                let size = WORD * (2 + (round + random(3)) % 31);
                let cell = free.pop(size).or_else(|| cells.refill(&mut free, size)).unwrap();
                let mark = random(256) as u8;
                // SAFETY: the cell has `size` bytes.
                unsafe { cell.write_bytes(mark, size) };
                live.push((cell, size, mark));
            }
            let survivors_in_100 = if round == 39 { 0 } else { [1, 50, 90][round % 3] };
            for (cell, size, mark) in live.extract_if(.., |_| random(100) >= survivors_in_100) {
                // SAFETY: the cell has `size` bytes, and is not used after it is freed.
                unsafe {
                    assert!((0..size).all(|at| cell.add(at).read() == mark));
                    free.push(cell, size);
                }
            }
            cells.sweep(&mut free);
            let live_bytes: usize = live.iter().map(|&(_, size, _)| size).sum();
            assert!((live_bytes..=live_bytes + 2 * MIN_GAP * live.len()).contains(&cells.used));
        }
        assert_eq!((cells.used, cells.held, cells.chunks.len()), (0, 0, 0));
    }
}
