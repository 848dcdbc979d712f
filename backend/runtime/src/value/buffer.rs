//! The growable storage under arrays and long texts.

use std::ptr::NonNull;
use std::slice;

use super::object::{self, ELEMENTS_OFFSET, Header, LENGTH_OFFSET, Storage, header_at};
use super::space::{MAX_LISTED, MAX_SMALL, Space, WORD};
use super::{Kind, heap};
use crate::fault::{Fault, Result, codes};

/// The room that the first element brings, since others usually follow.
pub(super) const FIRST_CAPACITY: usize = 4;
/// So short a buffer grows fourfold, since each move costs far more than the room that it saves.
pub(super) const QUICKLY_GROWN_BYTES: usize = 32;

/// The address of a live buffer. It holds no count: it is used only while its owner is borrowed.
#[derive(Clone, Copy)]
pub(super) struct Buffer(u64);

impl Buffer {
    /// # Safety
    /// `bits` is the address of a buffer that stays alive while the result is used.
    #[inline]
    pub(super) unsafe fn at(bits: u64) -> Self {
        Self(bits)
    }

    /// An empty buffer with a count of one, which the caller must give to a value.
    #[inline(always)]
    pub(super) fn allocate(storage: Storage, capacity: usize) -> Result<Self> {
        let room = checked_capacity(capacity)?;
        let buffer = Self(object::allocate(storage.buffer_size(capacity), storage.number(), room)?);
        // SAFETY: no element is claimed to be initialised.
        unsafe { buffer.set_len(0) };
        Ok(buffer)
    }

    #[inline]
    pub(super) fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(super) fn storage(self) -> Storage {
        // SAFETY: the buffer is alive, and only its length and capacity are asked of a text's view.
        unsafe { Storage::from_number((*header_at(self.0)).layout) }
    }

    #[inline]
    pub(super) fn capacity(self) -> usize {
        // SAFETY: the buffer is alive.
        unsafe { (*header_at(self.0)).extra as usize }
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        // SAFETY: the buffer is alive.
        unsafe { self.length_word().read() as usize }
    }

    /// # Safety
    /// The first `len` elements are initialised, and the buffer is unique.
    #[inline]
    pub(super) unsafe fn set_len(self, len: usize) {
        // SAFETY: the buffer is alive.
        unsafe { self.length_word().write(len as u64) };
    }

    #[inline]
    pub(super) fn elements(self) -> *mut u8 {
        header_at(self.0).wrapping_byte_add(ELEMENTS_OFFSET as usize).cast()
    }

    /// Makes room for `needed` elements, at least doubling so that appending is amortised O(1).
    ///
    /// # Safety
    /// The buffer is unique, and its owner takes the new address if this succeeds.
    #[inline(never)]
    pub(super) unsafe fn grow(self, needed: usize) -> Result<Self> {
        // SAFETY: the caller's promise. Only the width matters, and each arm is compiled for its own.
        unsafe {
            match self.storage() {
                Storage::Packed(Kind::Bool) | Storage::Raw => self.grow_as(Storage::Raw, needed),
                Storage::Mixed => self.grow_as(Storage::Mixed, needed),
                _ => self.grow_as(Storage::Packed(Kind::Int), needed),
            }
        }
    }

    /// # Safety
    /// As for [`Buffer::grow`], and the elements are as wide as those of `storage`.
    #[inline(always)]
    unsafe fn grow_as(self, storage: Storage, needed: usize) -> Result<Self> {
        let old = self.capacity();
        let capacity = grown_capacity(storage, old, needed);
        let room = checked_capacity(capacity)?;
        // SAFETY: the caller gives up the old address, and the header gives the old size.
        unsafe {
            let sizes = (storage.buffer_size(old), storage.buffer_size(capacity));
            let grown = heap::grow(self.cell(), sizes.0, sizes.1)?;
            let bits = grown.as_ptr().expose_provenance() as u64;
            (*header_at(bits)).extra = room;
            Ok(Self(bits))
        }
    }

    /// The quick way to a unique buffer of words with room for `needed` of them. A shared one is
    /// copied, and another grows. `None`, with nothing changed, unless a free cell is at hand.
    ///
    /// # Safety
    /// The elements are words, and at most `needed`. The owner takes the new address.
    #[inline(always)]
    pub(super) unsafe fn relocate(self, needed: usize) -> Option<Self> {
        const WORDS: Storage = Storage::Packed(Kind::Int);
        if needed > MAX_LISTED / WORD {
            return None;
        }
        let (old, len) = (header_at(self.0), self.len());
        // SAFETY: the cell has room for what is copied. The copy gives each element a count, or takes
        // over those of a unique buffer, which is then unused.
        heap::with(
            #[inline(always)]
            move |heap| unsafe {
                let Header { count, layout, extra } = old.read();
                let capacity = match count {
                    1 => grown_capacity(WORDS, extra as usize, needed),
                    _ => needed,
                };
                let old_size = WORDS.buffer_size(extra as usize);
                if count == 1 && !Space::is_listed(self.cell(), old_size) {
                    return None;
                }
                let cell = heap.space.free.pop(WORDS.buffer_size(capacity))?;
                cell.cast().write(Header { count: 1, layout, extra: capacity as u32 });
                let new = Self(cell.as_ptr().expose_provenance() as u64);
                new.set_len(len);
                new.elements().copy_from_nonoverlapping(self.elements(), len * WORD);
                if count == 1 {
                    heap.space.free.push(self.cell(), old_size);
                } else {
                    (*old).count = count - 1;
                    if self.storage().holds_references() {
                        object::retain_all(
                            self.storage(),
                            slice::from_raw_parts(self.elements().cast(), len),
                        );
                    }
                }
                Some(new)
            },
        )
    }

    /// How many elements would fit in the memory that it holds, that of skipped ones included.
    #[inline]
    pub(super) fn room(self) -> usize {
        let (storage, capacity) = (self.storage(), self.capacity());
        if storage.buffer_size(capacity) <= MAX_SMALL {
            return capacity;
        }
        // SAFETY: the buffer is alive, and large.
        capacity + (unsafe { Space::skipped(self.cell()) } >> storage.width().trailing_zeros())
    }

    /// Lets the buffer start `count` elements later. Where it can, it moves its header over them
    /// rather than the elements that are `kept`, so that a queue takes constant time a turn. It cannot
    /// in a small buffer, or over a part of a word.
    ///
    /// # Safety
    /// The buffer is unique, the skipped elements are released and `kept` more follow them. Its
    /// owner takes the new address, and sets the length.
    #[inline]
    pub(super) unsafe fn skip(self, count: usize, kept: usize) -> Self {
        let (storage, capacity) = (self.storage(), self.capacity() - count);
        let bytes = count * storage.width();
        // SAFETY: all that moves stays within the buffer, which stays large if its header moves.
        unsafe {
            if !bytes.is_multiple_of(WORD) || storage.buffer_size(capacity) <= MAX_SMALL {
                self.elements().copy_from(self.elements().add(bytes), kept * storage.width());
                return self;
            }
            let header = Header { extra: capacity as u32, ..header_at(self.0).read() };
            let cell = heap::with(|heap| heap.space.large.skip(self.cell(), bytes));
            cell.cast().write(header);
            Self(cell.as_ptr().expose_provenance() as u64)
        }
    }

    #[inline]
    fn cell(self) -> NonNull<u8> {
        NonNull::new(header_at(self.0)).expect("a buffer has an address").cast()
    }

    #[inline]
    fn length_word(self) -> *mut u64 {
        header_at(self.0).wrapping_byte_add(LENGTH_OFFSET as usize).cast()
    }
}

#[inline(always)]
fn grown_capacity(storage: Storage, old: usize, needed: usize) -> usize {
    let factor = if old * storage.width() <= QUICKLY_GROWN_BYTES { 4 } else { 2 };
    needed.max((factor * old).clamp(FIRST_CAPACITY, u32::MAX as usize))
}

#[inline]
fn checked_capacity(capacity: usize) -> Result<u32> {
    #[cold]
    fn too_long(capacity: usize) -> Fault {
        let message =
            format!("an array or a text holds at most {} elements, not {capacity}", u32::MAX);
        Fault::new(codes::MEMORY_EXHAUSTED, message)
    }
    u32::try_from(capacity).map_err(|_| too_long(capacity))
}
