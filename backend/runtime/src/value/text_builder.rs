//! Building a text from many parts.

use std::{mem, ptr};

use super::buffer::Buffer;
use super::text::{MAX_SHORT_TEXT, copy};
use super::{Text, Value};
use crate::fault::Result;

/// Writes parts straight into a text's buffer, which is allocated once if its length is foreseen.
pub(crate) struct TextBuilder {
    /// While there is a buffer, it is unique, and its length is that at the last [`Self::settle`].
    text: Text,
    /// Where the next byte goes, or null while the text has no buffer of its own.
    end: *mut u8,
    room: usize,
}

impl TextBuilder {
    #[inline(always)]
    pub fn new() -> Self {
        Self::after(Text::empty())
    }

    /// Goes on in the memory of `text`, if that is unique.
    #[inline(always)]
    pub fn after(text: Text) -> Self {
        Self { text, end: ptr::null_mut(), room: 0 }
    }

    /// Takes the memory for `added` more bytes at once. A text that stays short needs no buffer.
    #[inline(always)]
    pub fn reserve(&mut self, added: usize) -> Result<()> {
        self.settle();
        let len = self.text.len();
        let total = len.saturating_add(added);
        if added > 0 && total > MAX_SHORT_TEXT {
            let buffer = self.text.reserve(total)?;
            (self.end, self.room) = (buffer.elements().wrapping_add(len), buffer.capacity() - len);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, part: &Text) -> Result<()> {
        let value: &Value = part.as_ref();
        if value.is_object() || self.room < 8 {
            return self.push_str(part);
        }
        // SAFETY: there is room for the word, which starts with a short text's bytes.
        unsafe { self.end.cast::<u64>().write_unaligned(value.bits() >> 8) };
        self.advance(part.len());
        Ok(())
    }

    #[inline(always)]
    pub fn push_str(&mut self, part: &str) -> Result<()> {
        if part.len() > self.room {
            return self.push_beyond(part);
        }
        // SAFETY: there is room in a buffer that nothing else refers to.
        unsafe { copy(part.as_bytes(), self.end) }?;
        self.advance(part.len());
        Ok(())
    }

    /// Leaves the builder empty. It is borrowed because a move would read in one piece what was just
    /// written in several, which stalls the processor.
    #[inline(always)]
    pub fn finish(&mut self) -> Result<Text> {
        self.settle();
        let has_buffer = !mem::take(&mut self.end).is_null();
        let text = mem::replace(&mut self.text, Text::empty());
        self.room = 0;
        if has_buffer && text.len() <= MAX_SHORT_TEXT { Text::new(&text) } else { Ok(text) }
    }

    #[inline(never)]
    fn push_beyond(&mut self, part: &str) -> Result<()> {
        self.reserve(part.len())?;
        if self.end.is_null() { self.text.append(part) } else { self.push_str(part) }
    }

    #[inline(always)]
    fn advance(&mut self, bytes: usize) {
        (self.end, self.room) = (self.end.wrapping_add(bytes), self.room - bytes);
    }

    /// Gives the text the length that was written.
    #[inline(always)]
    fn settle(&mut self) {
        if !self.end.is_null() {
            // SAFETY: the buffer is unique, and whole `str`s were written up to `end`.
            unsafe {
                let buffer = Buffer::at(self.text.as_ref().bits());
                buffer.set_len(self.end.offset_from_unsigned(buffer.elements()));
            }
        }
    }
}
