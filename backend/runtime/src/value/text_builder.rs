//! Building a text from many parts.

use std::mem::MaybeUninit;
use std::slice;

use super::text::copy_short;
use super::{Text, Value};
use crate::fault::Result;

const PENDING_BYTES: usize = 256;

/// Gathers small parts on the stack, so that most texts are allocated once and at their final size.
pub struct TextBuilder {
    text: Text,
    /// The length that the text is known to reach. That memory is taken at once.
    expected: usize,
    /// The first `used` bytes are whole characters, which follow `text`.
    pending: [MaybeUninit<u8>; PENDING_BYTES],
    used: usize,
}

impl TextBuilder {
    #[inline]
    pub(crate) fn expecting(len: usize) -> Self {
        Self { expected: len, ..Self::after(Text::empty()) }
    }

    /// Goes on in the memory of `text`, if that is unique.
    #[inline]
    pub fn after(text: Text) -> Self {
        Self { text, expected: 0, pending: [MaybeUninit::uninit(); PENDING_BYTES], used: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, part: &Text) -> Result<()> {
        let value: &Value = part.as_ref();
        if value.is_object() || self.used + 8 > PENDING_BYTES {
            return self.push_str(part);
        }
        // SAFETY: there is room for the word, which starts with a short text's bytes.
        unsafe { self.end().cast::<u64>().write_unaligned(value.bits() >> 8) };
        self.used += part.len();
        Ok(())
    }

    #[inline]
    pub fn push_integer(&mut self, number: i64) -> Result<()> {
        self.push_str(itoa::Buffer::new().format(number))
    }

    #[inline(always)]
    pub(crate) fn push_str(&mut self, part: &str) -> Result<()> {
        if part.len() > PENDING_BYTES - self.used {
            return self.overflow(part);
        }
        // SAFETY: there is room, and nothing else refers to it.
        unsafe { copy_short(part.as_bytes(), self.end()) };
        self.used += part.len();
        Ok(())
    }

    /// Gives the text, and starts again with none.
    #[inline(always)]
    pub fn finish(&mut self) -> Result<Text> {
        self.flush()?;
        Ok(std::mem::replace(&mut self.text, Text::empty()))
    }

    #[inline(never)]
    fn overflow(&mut self, part: &str) -> Result<()> {
        self.flush()?;
        self.text.append_toward(part, self.expected)
    }

    #[inline(always)]
    fn flush(&mut self) -> Result<()> {
        let used = std::mem::take(&mut self.used);
        if used == 0 {
            return Ok(());
        }
        // SAFETY: so many bytes were written, from whole `str`s.
        let pending = unsafe {
            str::from_utf8_unchecked(slice::from_raw_parts(self.pending.as_ptr().cast(), used))
        };
        self.text.append_toward(pending, self.expected)
    }

    #[inline(always)]
    fn end(&mut self) -> *mut u8 {
        self.pending.as_mut_ptr().wrapping_add(self.used).cast()
    }
}
