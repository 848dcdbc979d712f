//! How counted objects lie in memory, and how they are freed. Native code relies on all of it.
//!
//! ```text
//! buffer (array, text, bytes)   count: u64 | storage: u32 | capacity: u32 | length: u64 | elements…
//! view (part of a text)         count: u64 | layout: u32  | zero: u32     | length: u64 | start | buffer
//! record (entity, closure, …)   count: u64 | layout: u32  | stamp: u32    | one word a field…
//! ```
//!
//! A reference with its lowest bit set is not counted. It is a short text, a [`HOLE`], or a record
//! without fields, such as `None`. Each class of those has one header, which lies at an odd address.
//! So its stamp is read as any record's is, while copying or freeing what holds it touches no count.

use std::ptr::NonNull;
use std::slice;

use super::class::Footprint;
use super::heap::{self, State};
pub use super::space::{MAX_LISTED, MAX_SMALL, SKIPPED_OFFSET, WORD};
use super::{Kind, Value};
use crate::fault::Result;

pub const COUNT_OFFSET: i32 = 0;
pub const LAYOUT_OFFSET: i32 = 8;
pub const CAPACITY_OFFSET: i32 = 12;
pub const STAMP_OFFSET: i32 = 12;
pub const LENGTH_OFFSET: i32 = 16;
pub const ELEMENTS_OFFSET: i32 = 24;
const FIELDS_OFFSET: i32 = 16;

/// What is left where a reference was moved out of a slot that nothing will read again.
pub const HOLE: u64 = 1;

/// The count of an object that lasts as long as its machine. Native code does not retain such an
/// object where it names it, but may release it. No machine runs long enough to use this count up.
pub(super) const IMMORTAL: u64 = 1 << 62;

/// Layout numbers below this are the [`Storage`] of a buffer.
pub(super) const FIRST_RECORD_LAYOUT: u32 = 18;
/// The last of those numbers is a view's. It is freed as a record whose third field is counted.
pub(super) const VIEW_LAYOUT: u32 = FIRST_RECORD_LAYOUT - 1;
pub(super) const VIEW_SIZE: usize = record_size(3);

#[repr(C)]
pub(super) struct Header {
    pub(super) count: u64,
    pub(super) layout: u32,
    /// A buffer's capacity in elements, or the stamp of a record's class.
    pub(super) extra: u32,
}

/// How a buffer holds its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// Payloads of one kind: a byte each for booleans, else a word.
    Packed(Kind),
    /// Whole values, two words each.
    Mixed,
    /// The bytes of a text or a byte string, or those of a flat array: small integers, or codes of variants.
    Raw,
    /// Words in rows of two, three or four, of which the first is a reference and the others are not.
    /// Only native code makes or reads such an array.
    Pairs,
    Triples,
    Quadruples,
}

const _: () = assert!(Storage::LAST.number() < VIEW_LAYOUT);

/// What follows from a storage. It is looked up, since a `match` would become a jump through a table.
#[derive(Clone, Copy)]
struct Traits {
    width: u8,
    stride: u8,
    holds_references: bool,
}

/// By number. Making it also checks that the storages are numbered from zero without a gap.
const TRAITS: [Traits; Storage::ALL.len()] = {
    let mut all = [Traits { width: 0, stride: 0, holds_references: false }; _];
    let mut number = 0;
    while number < all.len() {
        assert!(Storage::ALL[number].number() as usize == number);
        let (width, stride, holds_references) = match Storage::ALL[number] {
            Storage::Packed(Kind::Bool) | Storage::Raw => (1, 1, false),
            Storage::Packed(kind) => (WORD, 1, kind.is_counted()),
            Storage::Mixed => (size_of::<Value>(), 1, true),
            Storage::Pairs => (WORD, 2, true),
            Storage::Triples => (WORD, 3, true),
            Storage::Quadruples => (WORD, 4, true),
        };
        all[number] = Traits { width: width as u8, stride, holds_references };
        number += 1;
    }
    all
};

impl Storage {
    pub const LAST: Self = Self::Quadruples;

    /// In the order of their numbers.
    pub const ALL: [Self; Self::LAST.number() as usize + 1] = {
        let mut all = [Self::Mixed; _];
        let (packed, others) = all.split_at_mut(Kind::ALL.len());
        others.copy_from_slice(&[
            Self::Mixed,
            Self::Raw,
            Self::Pairs,
            Self::Triples,
            Self::Quadruples,
        ]);
        let mut number = 0;
        while number < packed.len() {
            packed[number] = Self::Packed(Kind::ALL[number]);
            number += 1;
        }
        all
    };

    /// For rows of so many words that start with a reference, if there is one.
    pub fn of_rows(words: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|rows| words > 1 && rows.stride() == words)
    }

    /// That of a packed storage is its kind's.
    #[inline]
    pub const fn number(self) -> u32 {
        // SAFETY: it takes one byte, which is never padding.
        unsafe { std::mem::transmute::<Self, u8>(self) as u32 }
    }

    /// # Safety
    /// It is the [number](Self::number) of a storage.
    #[inline]
    pub unsafe fn from_number(number: u32) -> Self {
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute::<u8, Self>(number as u8) }
    }

    /// How many elements apart its references lie, if it has any.
    #[inline]
    pub const fn stride(self) -> usize {
        TRAITS[self.number() as usize].stride as usize
    }

    /// Whether the elements of an array that is stored so may be counted.
    #[inline]
    pub const fn holds_references(self) -> bool {
        TRAITS[self.number() as usize].holds_references
    }

    #[inline]
    pub const fn width(self) -> usize {
        TRAITS[self.number() as usize].width as usize
    }

    #[inline]
    pub const fn buffer_size(self, capacity: usize) -> usize {
        (ELEMENTS_OFFSET as usize + capacity * self.width() + WORD - 1) & !(WORD - 1)
    }
}

#[inline]
pub const fn record_size(fields: usize) -> usize {
    FIELDS_OFFSET as usize + fields * WORD
}

#[inline]
pub(super) fn header_at(bits: u64) -> *mut Header {
    std::ptr::with_exposed_provenance_mut(bits as usize)
}

/// Allocates an object with a count of one and returns its address. The rest is uninitialised.
#[inline]
pub(super) fn allocate(size: usize, layout: u32, extra: u32) -> Result<u64> {
    let cell = heap::allocate(size)?.cast::<Header>();
    // SAFETY: every object is at least as large as its header.
    unsafe { cell.write(Header { count: 1, layout, extra }) };
    Ok(cell.as_ptr().expose_provenance() as u64)
}

/// A cell for native code that found its free list empty.
///
/// ```compile_fail,E0133
/// let too_small_for_its_header = ribo_runtime::value::object::allocate_cell(1);
/// ```
///
/// # Safety
/// `size` is a whole number of words, and at least a header. The caller makes the cell an object of
/// that size.
pub unsafe fn allocate_cell(size: usize) -> Result<u64> {
    allocate(size, 0, 0)
}

/// A copy of a shared record, which takes over one of its counts. `None`, with nothing changed,
/// unless the record is small and a free cell is at hand.
///
/// # Safety
/// `record` is the address of a record of the current heap that has more than one reference.
#[inline(always)]
pub(super) unsafe fn copy_record(record: u64) -> Option<u64> {
    let header = header_at(record);
    // SAFETY: the footprint gives the record's size, and tells which of its words are references.
    heap::with(
        #[inline(always)]
        move |heap| unsafe {
            let Footprint { mut references, size } =
                heap.catalog.footprints.all[(*header).layout as usize];
            let copy = heap.space.free.pop(size as usize)?.cast::<Header>().as_ptr();
            copy.cast::<u8>().copy_from_nonoverlapping(header.cast(), size as usize);
            ((*copy).count, (*header).count) = (1, (*header).count - 1);
            while references != 0 {
                retain(word(header, record_size(references.trailing_zeros() as usize)));
                references &= references - 1;
            }
            Some(copy.expose_provenance() as u64)
        },
    )
}

/// Frees an object, and every object that only it refers to. Those wait in a list, `dead`, which is
/// linked through their count fields, so that a deep value needs no stack.
///
/// # Safety
/// `object` is the address of an object of the current heap that has no references left.
pub unsafe fn free(object: u64) {
    heap::with(|heap| {
        let (mut next, mut dead) = (object, 0);
        // SAFETY: `next` is unreferenced, its footprint tells which of its words are references, and
        // the count of a listed object is the next link.
        unsafe {
            loop {
                let header = header_at(next);
                let Footprint { mut references, size } =
                    heap.catalog.footprints.all[(*header).layout as usize];
                if size == 0 {
                    dead = free_other(heap, header, dead);
                } else {
                    while references != 0 {
                        dead = release(
                            word(header, record_size(references.trailing_zeros() as usize)),
                            dead,
                        );
                        references &= references - 1;
                    }
                    heap.space.free.push(NonNull::new_unchecked(header).cast(), size as usize);
                }
                if dead == 0 {
                    return;
                }
                (next, dead) = (dead, (*header_at(dead)).count);
            }
        }
    });
}

/// Frees a buffer or a large record, and returns `dead` with the parts that died added.
///
/// # Safety
/// As for [`free`].
#[inline(never)]
unsafe fn free_other(heap: &mut State, header: *mut Header, mut dead: u64) -> u64 {
    // SAFETY: the header tells which words of the object are references, each of which it owns.
    unsafe {
        let mut release_at = |offset: usize| dead = release(word(header, offset), dead);
        let size = if (*header).layout >= FIRST_RECORD_LAYOUT {
            let kinds = &heap.catalog.layout((*header).layout).kinds;
            (0..kinds.len())
                .filter(|&slot| kinds[slot].is_counted())
                .map(record_size)
                .for_each(release_at);
            record_size(kinds.len())
        } else {
            let storage = Storage::from_number((*header).layout);
            let offsets = (0..word(header, LENGTH_OFFSET as usize) as usize)
                .map(|index| ELEMENTS_OFFSET as usize + index * storage.width());
            match storage {
                Storage::Packed(kind) if kind.is_counted() => {
                    let first = header.byte_add(ELEMENTS_OFFSET as usize).cast();
                    if !are_uncounted(slice::from_raw_parts(first, offsets.len())) {
                        offsets.for_each(release_at);
                    }
                }
                Storage::Mixed => offsets
                    .filter(|&at| (*header.byte_add(at).cast::<Value>()).kind.is_counted())
                    .for_each(|at| release_at(at + WORD)),
                Storage::Pairs | Storage::Triples | Storage::Quadruples => {
                    let (mut offset, end) =
                        (ELEMENTS_OFFSET as usize, storage.buffer_size(offsets.len()));
                    while offset < end {
                        release_at(offset);
                        offset += storage.stride() * WORD;
                    }
                }
                Storage::Packed(_) | Storage::Raw => {}
            }
            storage.buffer_size((*header).extra as usize)
        };
        heap.release(NonNull::new_unchecked(header).cast(), size);
    }
    dead
}

/// Whether none of these references is counted, as in an array of variants without fields, or one
/// whose elements were all moved out. The test runs on several at a time.
#[inline]
fn are_uncounted(references: &[u64]) -> bool {
    references.first().is_none_or(|first| first & HOLE != 0)
        && references.iter().fold(HOLE, |all, reference| all & reference) != 0
}

/// # Safety
/// If the reference is counted, it is the address of a live object.
#[inline]
unsafe fn retain(reference: u64) {
    if reference & HOLE == 0 {
        // SAFETY: the caller's promise.
        unsafe { (*header_at(reference)).count += 1 };
    }
}

/// # Safety
/// The words start with a row of that storage, and as for [`retain`] of each reference in them.
#[inline(always)]
pub(super) unsafe fn retain_all(storage: Storage, words: &[u64]) {
    // SAFETY: the caller's promise.
    let retain = |&reference: &u64| unsafe { retain(reference) };
    match storage.stride() {
        1 if are_uncounted(words) => {}
        1 => words.iter().for_each(retain),
        stride => words.iter().step_by(stride).for_each(retain),
    }
}

/// Drops a count, and returns `dead`, with the object added if that count was its last.
///
/// # Safety
/// `reference` is a hole, or holds a count of a live object.
#[inline]
unsafe fn release(reference: u64, dead: u64) -> u64 {
    if reference & HOLE != 0 {
        return dead;
    }
    // SAFETY: the object is alive.
    let count = unsafe { &mut (*header_at(reference)).count };
    let is_last = *count == 1;
    *count = if is_last { dead } else { *count - 1 };
    if is_last { reference } else { dead }
}

/// # Safety
/// The object has an initialised word at `offset`.
#[inline]
unsafe fn word(header: *const Header, offset: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { header.byte_add(offset).cast::<u64>().read() }
}
