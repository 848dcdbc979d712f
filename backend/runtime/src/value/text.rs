//! Texts and byte strings.
//!
//! Up to seven bytes live in the payload itself, after a byte that holds `2 * length + 1`. A short
//! text is never stored the long way, so two texts of which one is short are equal only if their
//! payloads are.

use std::ops::{Deref, Range};
use std::{ptr, slice};

use super::buffer::Buffer;
use super::object::Storage;
use super::{Kind, Value, view};
use crate::fault::Result;
use crate::limits;

pub(crate) const MAX_SHORT_TEXT: usize = 7;

const _: () =
    assert!(cfg!(target_endian = "little"), "a short text is read from its payload's upper bytes");

view!(
    /// A value that is known to be a text.
    Text, as_text, into_text, |kind| kind == Kind::Text
);

impl Text {
    /// The payload of the empty text.
    pub const EMPTY_BITS: i64 = 1;

    /// What the payload of a short text or byte string spells.
    pub fn short_to_string(bits: u64) -> String {
        String::from_utf8_lossy(&bits.to_le_bytes()[1..=usize::from(bits as u8 >> 1)]).into()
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
        let mut text = Self::new("")?;
        parts.into_iter().try_for_each(|part| text.append_toward(part, len))?;
        Ok(text)
    }

    /// Appends to a text that will have `len` bytes, taking all of that memory at the first chance.
    pub fn append_toward(&mut self, more: &str, len: usize) -> Result<()> {
        self.append(more)?;
        if self.0.is_object() && len > self.buffer().capacity() {
            // SAFETY: `append` leaves the text unique, and it takes the new address.
            self.0.bits = unsafe { self.buffer().grow(len) }?.bits();
        }
        limits::work(4 + more.len() / 8)
    }

    /// Appends in place if the text is unique.
    #[inline]
    pub fn append(&mut self, more: &str) -> Result<()> {
        if !self.0.is_object() || self.0.is_shared() {
            super::heap::note_copy(self.len());
            *self = Self(Value::new(Kind::Text, joined(self.as_bytes(), more.as_bytes())?));
            return Ok(());
        }
        let (len, total) = (self.len(), self.len() + more.len());
        // SAFETY: the text is unique, so `more` is no part of it; it has room when it is written.
        unsafe {
            if total > self.buffer().capacity() {
                self.0.bits = self.buffer().grow(total)?.bits();
            }
            copy(more.as_bytes(), self.buffer().elements().add(len))?;
            self.buffer().set_len(total);
        }
        Ok(())
    }

    /// Compares bytewise.
    #[inline]
    pub fn order(&self, other: &Self) -> Result<std::cmp::Ordering> {
        if self.0.is_object() || other.0.is_object() {
            limits::work(self.len().min(other.len()) / 16)?;
            return Ok(self.as_bytes().cmp(other.as_bytes()));
        }
        let key = |text: &Self| (text.0.bits >> 8).swap_bytes() | (text.0.bits & 0xff);
        Ok(key(self).cmp(&key(other)))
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
                slice::from_raw_parts(buffer.elements(), buffer.len())
            } else {
                let len = usize::from(self.bits as u8 >> 1);
                slice::from_raw_parts(ptr::from_ref(&self.bits).cast::<u8>().add(1), len)
            }
        }
    }
}

/// The payload for `left` followed by `right`, with one count if it is long.
#[inline]
fn joined(left: &[u8], right: &[u8]) -> Result<u64> {
    let len = left.len() + right.len();
    if len <= MAX_SHORT_TEXT {
        let bytes = little_endian(left) | little_endian(right) << (8 * left.len());
        return Ok(bytes << 8 | (2 * len + 1) as u64);
    }
    let buffer = Buffer::allocate(Storage::Raw, len.next_multiple_of(8))?;
    let owner = Value::new(Kind::Bytes, buffer.bits());
    // SAFETY: the new buffer has room for both parts.
    unsafe {
        copy(left, buffer.elements())?;
        copy(right, buffer.elements().add(left.len()))?;
        buffer.set_len(len);
    }
    Ok(owner.into_bits())
}

/// # Safety
/// `to` has room for the bytes, and does not overlap them.
#[inline]
unsafe fn copy(bytes: &[u8], to: *mut u8) -> Result<()> {
    /// The allocation has reported the work of filling a shorter text.
    const LONG: usize = 4096;
    // SAFETY: the caller's promise.
    let copy_part = |part: Range<usize>| unsafe {
        to.add(part.start).copy_from_nonoverlapping(bytes.as_ptr().add(part.start), part.len());
    };
    if bytes.len() >= LONG {
        return copy_long(bytes.len(), &copy_part);
    }
    copy_part(0..bytes.len());
    Ok(())
}

#[inline(never)]
fn copy_long(len: usize, copy_part: &dyn Fn(Range<usize>)) -> Result<()> {
    limits::in_strides(0..len, 1, copy_part)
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
