//! Arrays, packed while their elements are of one kind.
//!
//! Invariant, which native code relies on: an array is [`Storage::Mixed`] only if values of two
//! kinds met in it or in an array it was made from, and it has capacity only for a kind it has held.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::{mem, slice};

use super::buffer::{Buffer, FIRST_CAPACITY, QUICKLY_GROWN_BYTES};
use super::object::{HOLE, Storage, WORD, header_at, retain_all};
use super::{Borrowed, Kind, LayoutWord, Text, Value, view};
use crate::fault::Result;
use crate::limits;

view!(
    /// A value that is known to be an array.
    Array, as_array, into_array, |kind| kind == Kind::Array
);

/// A Rust type whose values an array packs as Rust does.
///
/// # Safety
/// Its size and its bits are those of an element of [`Packed::KIND`].
pub unsafe trait Packed: Copy {
    const KIND: Kind;
}

// SAFETY: a packed boolean is a byte of 0 or 1.
unsafe impl Packed for bool {
    const KIND: Kind = Kind::Bool;
}

// SAFETY: a packed integer is a word.
unsafe impl Packed for i64 {
    const KIND: Kind = Kind::Int;
}

// SAFETY: a packed float is a word with its bits.
unsafe impl Packed for f64 {
    const KIND: Kind = Kind::Float;
}

impl Array {
    /// A shortened array gives its memory back once its capacity is this many times its length,
    /// plus [`Array::ALWAYS_KEPT`].
    pub const MAX_SPARSENESS: usize = 8;
    pub const ALWAYS_KEPT: usize = 1024;
    pub const FIRST_CAPACITY: usize = FIRST_CAPACITY;
    pub const QUICKLY_GROWN_BYTES: usize = QUICKLY_GROWN_BYTES;

    pub(crate) fn empty() -> Result<Self> {
        Self::allocate(Storage::Packed(Kind::Null), 0)
    }

    /// An empty array for so many elements of this kind.
    #[inline(always)]
    pub(crate) fn with_room(kind: Kind, capacity: usize) -> Result<Self> {
        Self::allocate(Storage::Packed(kind), capacity)
    }

    /// The array of `values`, allocated once if they know their number and are of one kind.
    #[inline]
    pub(crate) fn collect(values: impl IntoIterator<Item = Result<Value>>) -> Result<Self> {
        let values = values.into_iter();
        let (expected, mut collected) = (values.size_hint().0.max(1), None);
        for value in values {
            let value = value?;
            let storage = Storage::Packed(value.kind);
            let array = match &mut collected {
                Some(array) => array,
                none => none.insert(Self::allocate(storage, expected)?),
            };
            let len = array.len();
            if array.storage() == storage && len < array.capacity() {
                // SAFETY: the array is new, has room, and is packed for this kind.
                unsafe {
                    array.write(len, value.kind, value.into_bits());
                    array.buffer().set_len(len + 1);
                }
            } else {
                array.push(value)?;
            }
            limits::work(4)?;
        }
        collected.map_or_else(Self::empty, Ok)
    }

    /// `len` integers, each given by its index.
    pub(crate) fn integers(len: usize, at: impl Fn(usize) -> i64) -> Result<Self> {
        // SAFETY: any word is an integer.
        unsafe { Self::of_words(Kind::Int, len, |index| at(index).cast_unsigned()) }
    }

    /// The characters of `text`, each as a text, if they are all ASCII.
    pub(crate) fn of_ascii(text: &str) -> Option<Result<Self>> {
        let character = |index| Text::bits_of_byte(text.as_bytes()[index]);
        // SAFETY: an ASCII byte is a whole character, and a short text is not counted.
        (!text.is_empty() && text.is_ascii())
            .then(|| unsafe { Self::of_words(Kind::Text, text.len(), character) })
    }

    /// # Safety
    /// An element of `kind` is a word, and `at` gives payloads of that kind that need no count.
    #[inline(always)]
    unsafe fn of_words(kind: Kind, len: usize, at: impl Fn(usize) -> u64) -> Result<Self> {
        let array = Self::allocate(Storage::Packed(kind), len)?;
        // SAFETY: the new buffer has room for `len` words, and each is written before it is counted.
        limits::in_strides(0..len, 1, |part| unsafe {
            let words = array.buffer().elements().cast::<u64>();
            part.clone().for_each(|index| words.add(index).write(at(index)));
            array.buffer().set_len(part.end);
        })?;
        Ok(array)
    }

    pub(crate) fn from_slice<T: Packed>(elements: &[T]) -> Result<Self> {
        // SAFETY: that is how a `T` is packed.
        unsafe { Self::copy_of(Storage::Packed(T::KIND), elements) }
    }

    /// Integers that take a byte each. Native code expects them only where it asked for them.
    pub(crate) fn of_bytes(bytes: &[u8]) -> Result<Self> {
        // SAFETY: that storage holds any byte.
        unsafe { Self::copy_of(Storage::Raw, bytes) }
    }

    /// # Safety
    /// Each `T` is an element of that storage, and is not counted.
    #[inline(always)]
    unsafe fn copy_of<T: Copy>(storage: Storage, elements: &[T]) -> Result<Self> {
        let array = Self::allocate(storage, elements.len())?;
        // SAFETY: the new buffer has room for them all, and each is written before it is counted.
        limits::in_strides(0..elements.len(), 1, |part| unsafe {
            let to = array.buffer().elements().cast::<T>().add(part.start);
            to.copy_from_nonoverlapping(elements.as_ptr().add(part.start), part.len());
            array.buffer().set_len(part.end);
        })?;
        Ok(array)
    }

    /// The elements, if they are packed as `T`s.
    #[inline]
    pub fn as_slice<T: Packed>(&self) -> Option<&[T]> {
        // SAFETY: the storage says that it holds `len` of them.
        (self.storage() == Storage::Packed(T::KIND))
            .then(|| unsafe { slice::from_raw_parts(self.buffer().elements().cast(), self.len()) })
    }

    pub(crate) fn repeat(value: &Value, len: usize) -> Result<Self> {
        let array = Self::allocate(Storage::Packed(value.kind), len)?;
        // SAFETY: the new buffer has room for `len` elements, and each is given a count.
        limits::in_strides(0..len, 1, |part| unsafe {
            let elements = array.buffer().elements();
            if value.kind == Kind::Bool {
                elements.add(part.start).write_bytes(value.bits as u8, part.len());
            } else {
                let (words, bits) = (elements.cast::<u64>(), value.bits);
                part.clone().for_each(|index| words.add(index).write(bits));
            }
            if value.is_object() {
                (*header_at(value.bits)).count += part.len() as u64;
            }
            array.buffer().set_len(part.end);
        })?;
        Ok(array)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.buffer().len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn storage(&self) -> Storage {
        self.buffer().storage()
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.buffer().capacity()
    }

    /// # Panics
    /// If `index` is out of range.
    #[inline]
    pub fn at(&self, index: usize) -> Borrowed<'_> {
        assert!(index < self.len());
        // SAFETY: the element exists, and the array keeps it alive.
        unsafe {
            let (kind, bits) = self.read(index);
            Borrowed::from_raw(kind, bits)
        }
    }

    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Borrowed<'_>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| self.at(index))
    }

    /// As [`Array::iter`], but quicker, if the elements are packed texts.
    #[inline]
    pub(crate) fn texts(&self) -> Option<impl ExactSizeIterator<Item = Borrowed<'_>> + Clone> {
        // SAFETY: the storage says that it holds `len` payloads of texts, which it keeps alive.
        (self.storage() == Storage::Packed(Kind::Text)).then(|| unsafe {
            let payloads = slice::from_raw_parts(self.buffer().elements().cast(), self.len());
            payloads.iter().map(|&bits| Borrowed::from_raw(Kind::Text, bits))
        })
    }

    /// The payloads, if the elements are texts or entities. Each of those equals itself.
    #[inline]
    pub(crate) fn references(&self) -> Option<&[u64]> {
        // SAFETY: the storage says that it holds `len` words.
        matches!(self.storage(), Storage::Packed(Kind::Text | Kind::Entity))
            .then(|| unsafe { slice::from_raw_parts(self.buffer().elements().cast(), self.len()) })
    }

    /// The elements, if they are packed signed integers, and otherwise none.
    #[inline]
    pub fn as_integers(&self) -> &[i64] {
        self.as_slice().unwrap_or_default()
    }

    /// As [`Array::as_integers`], after making the array unique.
    #[inline]
    pub(crate) fn integers_mut(&mut self) -> Result<&mut [i64]> {
        self.make_unique()?;
        let len = self.as_integers().len();
        // SAFETY: the array is unique, and holds that many words.
        Ok(unsafe { slice::from_raw_parts_mut(self.buffer().elements().cast(), len) })
    }

    /// How many elements from `start` on are records with this layout. The loop is so short that
    /// the processor waits for many of their headers at once.
    pub fn run_of(&self, layout: LayoutWord, start: usize) -> usize {
        if !matches!(self.storage(), Storage::Packed(kind) if kind.is_record()) {
            return 0;
        }
        // SAFETY: the array holds `len` references, and each but a hole is a live record's.
        unsafe {
            let records = slice::from_raw_parts(self.buffer().elements().cast::<u64>(), self.len());
            let has_it = |&&bits: &&u64| {
                bits != HOLE && LayoutWord::of(header_at(bits).read_unaligned()) == layout
            };
            records[start..].iter().take_while(has_it).count()
        }
    }

    /// The element at a slot that nothing will read again: moved out if the array is unique.
    #[inline]
    pub fn take(&mut self, index: usize) -> Value {
        let element = self.at(index);
        if self.is_shared() || !element.is_object() {
            return element.owned();
        }
        let taken = Value::new(element.kind, element.bits);
        // SAFETY: the slot exists, and its count has moved to `taken`.
        unsafe { self.write(index, taken.kind, HOLE) };
        taken
    }

    /// # Panics
    /// If `index` is out of range.
    #[inline]
    pub fn set(&mut self, index: usize, value: Value) -> Result<()> {
        assert!(index < self.len());
        self.prepare(Storage::Packed(value.kind), self.len())?;
        // SAFETY: the array is unique and can hold the kind; the old element's count is released.
        unsafe {
            let (kind, bits) = self.read(index);
            self.write(index, value.kind, value.into_bits());
            drop(Value::new(kind, bits));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) -> Result<()> {
        let len = self.len();
        self.prepare(Storage::Packed(value.kind), len + 1)?;
        // SAFETY: the array is unique, can hold the kind, and has room.
        unsafe {
            self.write(len, value.kind, value.into_bits());
            self.buffer().set_len(len + 1);
        }
        Ok(())
    }

    /// # Panics
    /// If `index` is past the length.
    #[inline]
    pub fn insert(&mut self, index: usize, value: Value) -> Result<()> {
        let (len, kind) = (self.len(), value.kind);
        assert!(index <= len);
        self.prepare(Storage::Packed(kind), len + 1)?;
        // SAFETY: the array is unique, can hold the kind, and has room. The gap is filled at once.
        unsafe {
            self.shift(index..len, index + 1);
            self.write(index, kind, value.into_bits());
            self.buffer().set_len(len + 1);
        }
        limits::work(len - index)
    }

    /// # Panics
    /// If `index` is out of range.
    #[inline]
    pub fn remove(&mut self, index: usize) -> Result<()> {
        let len = self.len();
        assert!(index < len);
        if index == 0 {
            return self.keep(1..len);
        }
        self.make_unique()?;
        // SAFETY: the array is unique. The element moves to the end, where `keep` releases it.
        unsafe {
            let (kind, bits) = self.read(index);
            self.shift(index + 1..len, index);
            self.write(len - 1, kind, bits);
        }
        self.keep(0..len - 1)?;
        limits::work(len - index)
    }

    /// Moves the elements of `range` from `middle` on to its start, and the others after them.
    ///
    /// # Panics
    /// If the three are out of order or out of range, or would cut a row.
    pub(crate) fn rotate(&mut self, range: Range<usize>, middle: usize) -> Result<()> {
        let (width, stride) = (self.storage().width(), self.storage().stride());
        assert!([range.start, middle, range.end].iter().all(|it| it.is_multiple_of(stride)));
        self.make_unique()?;
        // SAFETY: the array is unique, and whole elements change places with their counts.
        let bytes = unsafe {
            slice::from_raw_parts_mut(
                self.buffer().elements().cast::<MaybeUninit<u8>>(),
                self.len() * width,
            )
        };
        bytes[range.start * width..range.end * width].rotate_left((middle - range.start) * width);
        limits::work(range.len())
    }

    /// The elements so many times over.
    pub(crate) fn tiled(&self, times: usize) -> Result<Self> {
        let total = times.saturating_mul(self.len());
        let mut tiled = Self::allocate(self.storage(), total)?;
        // SAFETY: the copy is unique and has room. Until it is full it holds whole copies, and then it
        // grows by a part of itself that does not overlap the new one.
        unsafe {
            tiled.copy_from(self, 0..self.len().min(total));
            while let added @ 1.. = (total - tiled.len()).min(tiled.len()) {
                let so_far = mem::ManuallyDrop::new(Self(Value::new(Kind::Array, tiled.0.bits)));
                limits::in_strides(0..added, 1, |part| tiled.copy_from(&so_far, part))?;
            }
        }
        Ok(tiled)
    }

    /// Makes room for `total` elements, and at least for the one of `kind` that is pushed next.
    #[inline(always)]
    pub(crate) fn reserve_for(&mut self, kind: Kind, total: usize) -> Result<()> {
        self.prepare(Storage::Packed(kind), total.max(self.len() + 1))
    }

    #[inline(always)]
    pub fn extend(&mut self, other: &Self) -> Result<()> {
        if other.is_empty() {
            return Ok(());
        }
        self.prepare(other.storage(), self.len() + other.len())?;
        // SAFETY: `prepare` made it unique, large enough and able to hold the other's elements.
        limits::in_strides(0..other.len(), 1, |part| unsafe { self.copy_from(other, part) })
    }

    /// Keeps only `range`, in place if the array is unique.
    ///
    /// # Panics
    /// If the range is not within the array.
    #[inline(always)]
    pub fn keep(&mut self, range: Range<usize>) -> Result<()> {
        assert!(range.start <= range.end && range.end <= self.len());
        if self.is_shared()
            || self.buffer().room() > Self::MAX_SPARSENESS * range.len() + Self::ALWAYS_KEPT
        {
            return self.replace_by_copy(self.storage(), range.len(), range);
        }
        let (storage, dropped) = (self.storage(), self.len() - range.len());
        // SAFETY: the array is unique; each dropped element is released once; it takes the address.
        unsafe {
            if storage.holds_references() {
                let release = |index| {
                    let (kind, bits) = self.read(index);
                    drop(Value::new(kind, bits));
                };
                (0..range.start).step_by(storage.stride()).for_each(release);
                (range.end..self.len()).step_by(storage.stride()).for_each(release);
            }
            if range.start > 0 {
                self.0.bits = self.buffer().skip(range.start, range.len()).bits();
            }
            self.buffer().set_len(range.len());
        }
        // Bytes may have been moved, since a header can only skip whole words.
        let moved_words = if range.start > 0 && storage.width() == 1 { range.len() / 8 } else { 0 };
        limits::work(dropped + moved_words)
    }

    #[inline(always)]
    pub fn make_unique(&mut self) -> Result<()> {
        if !self.is_shared() {
            return Ok(());
        }
        self.reallocate_inline(self.storage(), self.len())
    }

    /// Makes the array unique, with room for `needed` elements and able to hold `incoming` ones.
    #[inline]
    pub fn prepare(&mut self, incoming: Storage, needed: usize) -> Result<()> {
        let needed = needed.max(self.len());
        if self.can_hold(incoming) && !self.is_shared() && needed <= self.capacity() {
            return Ok(());
        }
        self.reallocate(incoming, needed)
    }

    #[inline]
    fn can_hold(&self, incoming: Storage) -> bool {
        self.storage() == incoming || self.storage() == Storage::Mixed
    }

    #[inline(never)]
    fn reallocate(&mut self, incoming: Storage, needed: usize) -> Result<()> {
        self.reallocate_inline(incoming, needed)
    }

    /// As [`Array::prepare`], of an array that is not yet as it should be.
    #[inline(always)]
    fn reallocate_inline(&mut self, incoming: Storage, needed: usize) -> Result<()> {
        if self.storage() == incoming
            && incoming.width() == WORD
            && !self.is_empty()
            // SAFETY: the elements are words, and the array takes the new address.
            && let Some(buffer) = unsafe { self.buffer().relocate(needed) }
        {
            self.0.bits = buffer.bits();
            return limits::work(self.len());
        }
        self.reallocate_any(incoming, needed)
    }

    #[inline(never)]
    fn reallocate_any(&mut self, incoming: Storage, needed: usize) -> Result<()> {
        let (storage, fits) = (self.storage(), self.can_hold(incoming));
        if !fits || self.is_shared() {
            let storage = match () {
                () if self.is_empty() => incoming,
                () if fits => storage,
                () => Storage::Mixed,
            };
            let capacity = if needed == 1 && self.is_empty() { FIRST_CAPACITY } else { needed };
            self.replace_by_copy(storage, capacity, 0..self.len())?;
        } else {
            // SAFETY: the array is unique, and takes the new address.
            self.0.bits = unsafe { self.buffer().grow(needed) }?.bits();
        }
        Ok(())
    }

    #[inline(never)]
    fn replace_by_copy(
        &mut self,
        storage: Storage,
        capacity: usize,
        range: Range<usize>,
    ) -> Result<()> {
        let mut copy = Self::allocate(storage, capacity)?;
        super::heap::note_copy(range.len() * storage.width());
        // SAFETY: callers give a storage and a capacity that hold this range.
        limits::in_strides(range, 1, |part| unsafe { copy.copy_from(self, part) })?;
        *self = copy;
        Ok(())
    }

    /// Moves the bytes of some elements so that they start at `to`.
    ///
    /// # Safety
    /// The array is unique, and both ranges are within its capacity. The caller sees to the counts.
    #[inline(always)]
    unsafe fn shift(&mut self, range: Range<usize>, to: usize) {
        let (elements, width) = (self.buffer().elements(), self.storage().width());
        // SAFETY: the caller's promise.
        unsafe {
            elements
                .add(to * width)
                .copy_from(elements.add(range.start * width), range.len() * width);
        }
    }

    /// Appends a range of `source`.
    ///
    /// # Safety
    /// `self` is unique, has room, and is mixed or stored as `source` is. The range is in `source`.
    #[inline(always)]
    unsafe fn copy_from(&mut self, source: &Self, range: Range<usize>) {
        let (storage, start) = (self.storage(), self.len());
        // SAFETY: as the caller promises; each copied reference is given a count.
        unsafe {
            if storage == source.storage() && storage != Storage::Mixed {
                let width = storage.width();
                let from = source.buffer().elements().add(range.start * width);
                let to = self.buffer().elements().add(start * width);
                to.copy_from_nonoverlapping(from, range.len() * width);
                if storage.holds_references() {
                    // A part of a long range may start within a row.
                    let first = range.start.next_multiple_of(storage.stride()) - range.start;
                    let words = slice::from_raw_parts(from.cast(), range.len());
                    retain_all(storage, words.get(first..).unwrap_or_default());
                }
            } else {
                for (to, from) in (start..).zip(range.clone()) {
                    let (kind, bits) = source.read(from);
                    let element = mem::ManuallyDrop::new(Value::new(kind, bits));
                    self.write(to, kind, Value::clone(&element).into_bits());
                }
            }
            self.buffer().set_len(start + range.len());
        }
    }

    #[inline(always)]
    fn allocate(storage: Storage, capacity: usize) -> Result<Self> {
        Ok(Self(Value::new(Kind::Array, Buffer::allocate(storage, capacity)?.bits())))
    }

    #[inline]
    fn is_shared(&self) -> bool {
        // SAFETY: an array's payload is a buffer, which it keeps alive.
        unsafe { (*header_at(self.0.bits)).count > 1 }
    }

    #[inline]
    fn buffer(&self) -> Buffer {
        // SAFETY: an array's payload is a buffer, which it keeps alive.
        unsafe { Buffer::at(self.0.bits) }
    }

    /// # Safety
    /// The element is initialised.
    #[inline]
    unsafe fn read(&self, index: usize) -> (Kind, u64) {
        let elements = self.buffer().elements();
        // SAFETY: the storage gives the elements' width and meaning.
        unsafe {
            match self.storage() {
                Storage::Packed(Kind::Bool) => (Kind::Bool, elements.add(index).read().into()),
                Storage::Packed(kind) => (kind, elements.cast::<u64>().add(index).read()),
                Storage::Raw => (Kind::Int, elements.add(index).read().into()),
                rows @ (Storage::Pairs | Storage::Triples | Storage::Quadruples) => {
                    // Any reference is counted as a byte string is, and nothing else is asked of it here.
                    let kind =
                        if index.is_multiple_of(rows.stride()) { Kind::Bytes } else { Kind::Int };
                    (kind, elements.cast::<u64>().add(index).read())
                }
                Storage::Mixed => {
                    let element = &*elements.cast::<Value>().add(index);
                    (element.kind, element.bits)
                }
            }
        }
    }

    /// # Safety
    /// The array is unique and can hold `kind`, and `index` is within its capacity.
    #[inline]
    unsafe fn write(&mut self, index: usize, kind: Kind, bits: u64) {
        let elements = self.buffer().elements();
        // SAFETY: the storage gives the elements' width and meaning.
        unsafe {
            match self.storage() {
                Storage::Packed(Kind::Bool) | Storage::Raw => elements.add(index).write(bits as u8),
                Storage::Mixed => elements.cast::<Value>().add(index).write(Value::new(kind, bits)),
                _ => elements.cast::<u64>().add(index).write(bits),
            }
        }
    }
}
