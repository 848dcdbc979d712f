//! Texts and byte strings.
//!
//! Up to seven bytes live in the payload itself, after a byte that holds `2 * length + 1`. A short
//! text is never stored the long way, so two texts of which one is short are equal only if their
//! payloads are. A longer text is a buffer, or a *view* of a large part of another text's buffer.

use std::ops::{Deref, Range};
use std::{ptr, slice};

use super::buffer::Buffer;
use super::object::{self, Storage, VIEW_LAYOUT, VIEW_SIZE, header_at, record_size};
use super::{Kind, TextBuilder, Value, view};
use crate::fault::Result;
use crate::limits;

pub(crate) const MAX_SHORT_TEXT: usize = 7;
/// A shorter part is copied as quickly as a view is made.
const MIN_VIEW: usize = 128;
/// A view keeps its whole buffer alive, which may be at most this many times as large. A loop that
/// goes on with the rest of a text then copies less than the text's length in all.
const MAX_VIEW_WASTE: usize = 4;

const _: () = assert!(Text::MAX_OWN_BYTES < MIN_VIEW);
const _: () =
    assert!(cfg!(target_endian = "little"), "a short text is read from its payload's upper bytes");

view!(
    /// A value that is known to be a text.
    Text, as_text, into_text, |kind| kind == Kind::Text
);

impl Text {
    /// The payload of the empty text.
    pub const EMPTY_BITS: i64 = 1;

    /// Native code reads a long text of at most so many bytes as words, without testing for a view.
    pub const MAX_OWN_BYTES: usize = 32;

    /// The payload of this text, if it is a short one.
    pub fn short_bits(text: &str) -> Option<u64> {
        (text.len() <= MAX_SHORT_TEXT).then(|| joined(text.as_bytes(), &[]).ok())?
    }

    /// The payload of a text or a byte string of one byte.
    #[inline]
    pub(super) fn bits_of_byte(byte: u8) -> u64 {
        joined(&[byte], &[]).expect("so short a text allocates nothing")
    }

    /// What the payload of a short text or byte string spells.
    pub fn short_to_string(bits: u64) -> String {
        String::from_utf8_lossy(&bits.to_le_bytes()[1..=usize::from(bits as u8 >> 1)]).into()
    }

    #[inline]
    pub(super) fn empty() -> Self {
        Self(Value::new(Kind::Text, Self::EMPTY_BITS as u64))
    }

    #[inline]
    pub(crate) fn new(text: &str) -> Result<Self> {
        Ok(Self(Value::new(Kind::Text, joined(text.as_bytes(), &[])?)))
    }

    /// Joins `parts`, whose lengths add up to `len`.
    pub(crate) fn from_parts<'a>(
        len: usize,
        parts: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut joined = TextBuilder::new();
        joined.reserve(len)?;
        for part in parts {
            limits::work(4)?;
            joined.push_str(part)?;
        }
        joined.finish()
    }

    /// A copy of `whole[range]`. Where more bytes follow, it moves whole words, which takes fewer
    /// branches.
    ///
    /// # Panics
    /// As indexing does.
    #[inline(always)]
    pub(crate) fn cut(whole: &str, range: Range<usize>) -> Result<Self> {
        let (following, part) = (&whole.as_bytes()[range.start..], &whole[range]);
        let bits = match (part.len(), following.first_chunk::<16>()) {
            (len @ ..=MAX_SHORT_TEXT, Some(&bytes)) => {
                let word = u128::from_le_bytes(bytes) as u64;
                (word & !(u64::MAX << (8 * len))) << 8 | (2 * len + 1) as u64
            }
            (len @ ..=16, Some(&bytes)) => {
                let buffer = Buffer::allocate(Storage::Raw, bytes.len())?;
                // SAFETY: the new buffer has room for the bytes, which start with the part.
                unsafe {
                    buffer.elements().cast::<[u8; 16]>().write(bytes);
                    buffer.set_len(len);
                }
                buffer.bits()
            }
            _ => return Self::new(part),
        };
        Ok(Self(Value::new(Kind::Text, bits)))
    }

    /// The bytes in `range`, unless that is out of range or cuts a character in two.
    #[inline(always)]
    pub(crate) fn part(&self, range: Range<usize>) -> Option<Result<Self>> {
        let whole: &str = self;
        let part = whole.get(range.clone())?;
        Some(match part.len() {
            len if len == whole.len() => Ok(self.clone()),
            ..MIN_VIEW => Self::cut(whole, range),
            _ => self.long_part(part),
        })
    }

    /// `part` lies within this text.
    fn long_part(&self, part: &str) -> Result<Self> {
        // SAFETY: a view's words are its length, its first byte's address, and its buffer's count.
        unsafe {
            let owner =
                if self.is_view() { view_words(self.0.bits).read()[2] } else { self.0.bits };
            if part.len() * MAX_VIEW_WASTE < Buffer::at(owner).capacity() {
                return Self::new(part);
            }
            let view = object::allocate(VIEW_SIZE, VIEW_LAYOUT, 0)?;
            let start = part.as_ptr().expose_provenance() as u64;
            view_words(view).write([part.len() as u64, start, owner]);
            (*header_at(owner)).count += 1;
            Ok(Self(Value::new(Kind::Text, view)))
        }
    }

    /// Gives the text a unique buffer with room for `total` bytes, which is more than a short one has.
    #[inline(always)]
    pub(super) fn reserve(&mut self, total: usize) -> Result<Buffer> {
        if !self.0.is_object() || self.0.is_shared() || self.is_view() {
            super::heap::note_copy(self.len());
            *self = Self(Value::new(Kind::Text, buffer_of(self.as_bytes(), &[], total)?));
        } else if total > self.buffer().capacity() {
            // SAFETY: the text is unique, and takes the new address.
            self.0.bits = unsafe { self.buffer().grow(total) }?.bits();
        }
        Ok(self.buffer())
    }

    /// Appends in place if the text is unique.
    #[inline]
    pub fn append(&mut self, more: &str) -> Result<()> {
        let (len, total) = (self.len(), self.len() + more.len());
        if total <= MAX_SHORT_TEXT {
            *self = Self(Value::new(Kind::Text, joined(self.as_bytes(), more.as_bytes())?));
        } else if !more.is_empty() {
            let buffer = self.reserve(total)?;
            // SAFETY: the buffer is unique, so `more` is no part of it, and it has room.
            unsafe {
                copy(more.as_bytes(), buffer.elements().add(len))?;
                buffer.set_len(total);
            }
        }
        Ok(())
    }

    /// Compares bytewise.
    #[inline]
    pub fn order(&self, other: &Self) -> Result<std::cmp::Ordering> {
        if self.0.is_object() || other.0.is_object() {
            let (ours, theirs) = (self.as_bytes(), other.as_bytes());
            let common = ours.len().min(theirs.len());
            // Names and keys are compared as two words that may overlap, without a call.
            let words = |bytes: &[u8]| {
                let (first, last) = (bytes.first_chunk()?, bytes[..common].last_chunk()?);
                let ends = u128::from(u64::from_be_bytes(*first)) << 64
                    | u128::from(u64::from_be_bytes(*last));
                (common <= 16).then_some((ends, bytes.len()))
            };
            return match words(ours).zip(words(theirs)) {
                Some((ours, theirs)) => Ok(ours.cmp(&theirs)),
                None => limits::work(common / 16).map(|()| ours.cmp(theirs)),
            };
        }
        let key = |text: &Self| (text.0.bits >> 8).swap_bytes() | (text.0.bits & 0xff);
        Ok(key(self).cmp(&key(other)))
    }

    /// Of a long text. Only a view has no capacity.
    #[inline]
    fn is_view(&self) -> bool {
        self.buffer().capacity() == 0
    }

    #[inline]
    fn buffer(&self) -> Buffer {
        debug_assert!(self.0.is_object());
        // SAFETY: callers have seen that the text is long, and it keeps its buffer alive.
        unsafe { Buffer::at(self.0.bits) }
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: a text is only ever made by joining `str`s.
        unsafe { str::from_utf8_unchecked(self.0.content()) }
    }
}

impl Value {
    #[inline]
    pub(crate) fn text(text: &str) -> Result<Self> {
        Text::new(text).map(Self::from)
    }

    pub(crate) fn bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::new(Kind::Bytes, joined(bytes, &[])?))
    }

    /// The bytes of a text or a byte string.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        // SAFETY: the kind is checked first.
        matches!(self.kind, Kind::Text | Kind::Bytes).then(|| unsafe { self.content() })
    }

    /// # Safety
    /// The value is a text or a byte string.
    #[inline]
    unsafe fn content(&self) -> &[u8] {
        // SAFETY: the bytes are in the buffer that this value keeps alive, or in the value itself.
        unsafe {
            if self.bits & 1 == 0 {
                let buffer = Buffer::at(self.bits);
                let start = match buffer.capacity() {
                    0 => ptr::with_exposed_provenance(view_words(self.bits).read()[1] as usize),
                    _ => buffer.elements().cast_const(),
                };
                slice::from_raw_parts(start, buffer.len())
            } else {
                let len = usize::from(self.bits as u8 >> 1);
                slice::from_raw_parts(ptr::from_ref(&self.bits).cast::<u8>().add(1), len)
            }
        }
    }
}

#[inline]
fn view_words(view: u64) -> *mut [u64; 3] {
    header_at(view).wrapping_byte_add(record_size(0)).cast()
}

/// The payload for `left` followed by `right`, with one count if it is long.
#[inline(always)]
fn joined(left: &[u8], right: &[u8]) -> Result<u64> {
    let len = left.len() + right.len();
    if len <= MAX_SHORT_TEXT {
        let bytes = little_endian(left) | little_endian(right) << (8 * left.len());
        return Ok(bytes << 8 | (2 * len + 1) as u64);
    }
    buffer_of(left, right, len)
}

/// A buffer of `left` and then `right`, with room for at least `capacity` bytes, which they fit in.
#[inline]
fn buffer_of(left: &[u8], right: &[u8], capacity: usize) -> Result<u64> {
    let buffer = Buffer::allocate(Storage::Raw, capacity.saturating_add(7) & !7)?;
    let owner = Value::new(Kind::Bytes, buffer.bits());
    // SAFETY: the new buffer has room for both parts.
    unsafe {
        copy(left, buffer.elements())?;
        copy(right, buffer.elements().add(left.len()))?;
        buffer.set_len(left.len() + right.len());
    }
    Ok(owner.into_bits())
}

/// # Safety
/// `to` has room for the bytes, and does not overlap them.
#[inline(always)]
pub(super) unsafe fn copy(bytes: &[u8], to: *mut u8) -> Result<()> {
    /// The allocation has reported the work of filling a shorter text.
    const LONG: usize = 4096;
    if bytes.len() >= LONG {
        // SAFETY: the caller's promise.
        return unsafe { copy_long(bytes, to) };
    }
    // SAFETY: the caller's promise.
    unsafe { copy_short(bytes, to) };
    Ok(())
}

/// Copies up to 32 bytes with two moves that may overlap, which is quicker than a call.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
unsafe fn copy_short(bytes: &[u8], to: *mut u8) {
    let (from, len) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each move lies within the first `len` bytes of both.
    unsafe {
        let both_ends = |width: usize| {
            to.copy_from_nonoverlapping(from, width);
            to.add(len - width).copy_from_nonoverlapping(from.add(len - width), width);
        };
        match len {
            0 => {}
            1..4 => [0, len / 2, len - 1].into_iter().for_each(|at| *to.add(at) = *from.add(at)),
            4..8 => both_ends(4),
            8..16 => both_ends(8),
            16..=32 => both_ends(16),
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_long(bytes: &[u8], to: *mut u8) -> Result<()> {
    // SAFETY: each part lies within both.
    limits::in_strides(0..bytes.len(), 1, |part| unsafe {
        to.add(part.start).copy_from_nonoverlapping(bytes.as_ptr().add(part.start), part.len());
    })
}

/// As `==`, without a call for the lengths that names and keys have.
#[inline(always)]
pub(crate) fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    let ends = |bytes: &[u8]| Some((*bytes.first_chunk::<8>()?, *bytes.last_chunk::<8>()?));
    left.len() == right.len()
        && match left.len() {
            ..8 => little_endian(left) == little_endian(right),
            8..=16 => ends(left) == ends(right),
            _ => left == right,
        }
}

/// Up to seven bytes as a number, by overlapping reads rather than a loop.
#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}
