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
use crate::simd::little_endian;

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
        (text.len() <= MAX_SHORT_TEXT).then(|| payload_of(text.as_bytes()).ok())?
    }

    /// The payload of a text or a byte string of one byte.
    #[inline]
    pub(super) fn bits_of_byte(byte: u8) -> u64 {
        payload_of(&[byte]).expect("so short a text allocates nothing")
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
        Ok(Self(Value::new(Kind::Text, payload_of(text.as_bytes())?)))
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
        assert!(total > MAX_SHORT_TEXT);
        if !self.0.is_object() {
            let buffer = Buffer::allocate(Storage::Raw, total.saturating_add(7) & !7)?;
            // SAFETY: the new buffer has room for a word, which starts with the text's bytes.
            unsafe {
                buffer.elements().cast::<u64>().write(self.0.bits >> 8);
                buffer.set_len(self.len());
            }
            self.0.bits = buffer.bits();
        } else if self.0.is_shared() || self.is_view() {
            super::heap::note_copy(self.len());
            *self = Self(Value::new(Kind::Text, buffer_of(self.as_bytes(), total)?));
        } else if total > self.buffer().capacity() {
            // SAFETY: the text is unique, and takes the new address.
            self.0.bits = unsafe { self.buffer().grow(total) }?.bits();
        }
        Ok(self.buffer())
    }

    /// Appends the lowest `len` bytes of `word`, if the text stays short.
    ///
    /// # Safety
    /// They are UTF-8, and the others zero.
    #[inline(always)]
    pub(super) unsafe fn append_within_word(&mut self, word: u64, len: usize) -> bool {
        let own = usize::from(self.0.bits as u8 >> 1);
        let fits = !self.0.is_object() && own + len <= MAX_SHORT_TEXT;
        if fits {
            self.0.bits += (word << 8 << (8 * own)) + 2 * len as u64;
        }
        fits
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
        Ok(Self::new(Kind::Bytes, payload_of(bytes)?))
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

/// The payload for these bytes, with one count if it is long.
#[inline(always)]
fn payload_of(bytes: &[u8]) -> Result<u64> {
    match bytes.len() {
        len @ ..=MAX_SHORT_TEXT => Ok(little_endian(bytes) << 8 | (2 * len + 1) as u64),
        len => buffer_of(bytes, len),
    }
}

/// A buffer with room for at least `capacity` bytes. Those given fit in that, and fill a word or more.
#[inline(always)]
fn buffer_of(bytes: &[u8], capacity: usize) -> Result<u64> {
    let buffer = Buffer::allocate(Storage::Raw, capacity.saturating_add(7) & !7)?;
    let owner = Value::new(Kind::Bytes, buffer.bits());
    // SAFETY: the new buffer has room for the bytes.
    unsafe {
        copy(bytes, buffer.elements())?;
        buffer.set_len(bytes.len());
    }
    Ok(owner.into_bits())
}

/// Copies up to 32 bytes with four moves that may overlap, which takes no call and no branch.
///
/// # Safety
/// There are at least eight bytes. `to` has room for them, and does not overlap them.
#[inline(always)]
pub(super) unsafe fn copy(bytes: &[u8], to: *mut u8) -> Result<()> {
    /// The allocation has reported the work of filling a shorter text.
    const LONG: usize = 4096;
    let (from, len) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each move lies within the first `len` bytes of both.
    unsafe {
        match len {
            ..=32 => {
                let (last, second) = (len - 8, (len - 8).min(8));
                for at in [0, second, last - second, last] {
                    to.add(at).copy_from_nonoverlapping(from.add(at), 8);
                }
            }
            LONG.. => return copy_long(bytes, to),
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
    Ok(())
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
