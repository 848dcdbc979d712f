//! Building a text from many parts.

use std::{mem, ptr};

use super::buffer::Buffer;
use super::text::{MAX_SHORT_TEXT, copy};
use super::{Text, Value};
use crate::fault::Result;
use crate::limits;
use crate::simd::{self, little_endian};

/// A one in each byte.
const EACH: u64 = u64::MAX / 0xff;

/// Writes parts straight into a text's buffer, which is allocated once if its length is foreseen.
pub(crate) struct TextBuilder {
    /// While there is a buffer, it is unique, and its length is right only after [`Self::settle`].
    text: Text,
    /// Where the next byte goes, or null while the text has no buffer of its own.
    end: *mut u8,
    room: usize,
    /// The eight bytes before `end`. Reading them back would stall the processor.
    tail: u64,
}

impl TextBuilder {
    #[inline(always)]
    pub fn new() -> Self {
        Self::after(Text::empty())
    }

    /// Goes on in the memory of `text`, if that is unique.
    #[inline(always)]
    pub fn after(text: Text) -> Self {
        Self { text, end: ptr::null_mut(), room: 0, tail: 0 }
    }

    /// Takes the memory for `added` more bytes at once. A text that stays short needs no buffer.
    #[inline(always)]
    pub fn reserve(&mut self, added: usize) -> Result<()> {
        self.settle();
        let len = self.text.len();
        let total = len.saturating_add(added);
        if added > 0 && total > MAX_SHORT_TEXT {
            if self.end.is_null() {
                self.tail = match self.text.as_bytes().last_chunk() {
                    Some(&last) => u64::from_le_bytes(last),
                    None => (self.text.as_ref().bits() & !0xff) << (8 * (MAX_SHORT_TEXT - len)),
                };
            }
            let buffer = self.text.reserve(total)?;
            (self.end, self.room) = (buffer.elements().wrapping_add(len), buffer.capacity() - len);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, part: &Text) -> Result<()> {
        let value: &Value = part.as_ref();
        match value.is_object() {
            true => self.push_long(part),
            // SAFETY: these are the bytes of a short text.
            false => unsafe { self.push_word(value.bits() >> 8, part.len()) },
        }
    }

    #[inline(always)]
    pub fn push_str(&mut self, part: &str) -> Result<()> {
        match part.len() {
            // SAFETY: these are the bytes of a `str`.
            len @ ..=MAX_SHORT_TEXT => unsafe {
                self.push_word(little_endian(part.as_bytes()), len)
            },
            _ => self.push_long(part),
        }
    }

    /// As many as [`digit_count`] tells.
    #[inline(always)]
    pub fn push_digits(&mut self, number: u64) -> Result<()> {
        const GROUP: u64 = 100_000_000;
        let (digits, zeros) = if number < GROUP {
            let digits = simd::digits_of(number);
            (digits, (digits | 1 << 56).trailing_zeros() as usize / 8)
        } else {
            self.push_upper_digits(number / GROUP)?;
            (simd::digits_of(number % GROUP), 0)
        };
        // SAFETY: digits are ASCII.
        unsafe { self.push_word((digits | (EACH * u64::from(b'0'))) >> (8 * zeros), 8 - zeros) }
    }

    #[inline(never)]
    fn push_upper_digits(&mut self, number: u64) -> Result<()> {
        self.push_digits(number)
    }

    #[inline(always)]
    pub fn push_repeated(&mut self, character: char, mut count: usize) -> Result<()> {
        while count > 0 {
            let added = if character.is_ascii() { count.min(8) } else { 1 };
            limits::work(2)?;
            match character.is_ascii() {
                // SAFETY: the character is ASCII.
                true => unsafe {
                    self.push_word((EACH * u64::from(character)) >> (64 - 8 * added), added)
                },
                false => self.push_beyond(character.encode_utf8(&mut [0; 4])),
            }?;
            count -= added;
        }
        Ok(())
    }

    /// # Safety
    /// The lowest `len` bytes of `word` are UTF-8, and the others zero.
    #[inline(always)]
    unsafe fn push_word(&mut self, word: u64, len: usize) -> Result<()> {
        if !(1..=self.room).contains(&len) {
            // SAFETY: the caller's promise.
            return unsafe {
                match self.text.append_within_word(word, len) {
                    true => Ok(()),
                    false => self.push_beyond(str::from_utf8_unchecked(&word.to_le_bytes()[..len])),
                }
            };
        }
        self.tail = self.tail >> 8 >> (8 * (len - 1)) | word << (64 - 8 * len);
        // SAFETY: the buffer is unique and has the room. The word that ends with the new bytes is
        // written, which may start in the buffer's length, but `settle` writes that again.
        unsafe { self.end.add(len).sub(8).cast::<u64>().write_unaligned(self.tail) };
        self.advance(len);
        Ok(())
    }

    /// `part` has at least eight bytes.
    #[inline(always)]
    fn push_long(&mut self, part: &str) -> Result<()> {
        if part.len() > self.room {
            return self.push_beyond(part);
        }
        // SAFETY: there is room in a buffer that nothing else refers to.
        unsafe { copy(part.as_bytes(), self.end) }?;
        self.tail = part.as_bytes().last_chunk().map_or(0, |&last| u64::from_le_bytes(last));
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
        if part.is_empty() {
            return Ok(());
        }
        self.reserve(part.len())?;
        self.push_str(part)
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

/// How many decimal digits a number has. The standard library's logarithm would branch on its size.
#[inline(always)]
pub(crate) fn digit_count(number: u64) -> usize {
    const POWERS: [u64; 20] = {
        let (mut powers, mut exponent) = ([0; 20], 1);
        while exponent < 20 {
            powers[exponent] = 10_u64.pow(exponent as u32);
            exponent += 1;
        }
        powers
    };
    // 1,233 / 4,096 is about the logarithm of two.
    let least = ((number | 1).ilog2() as usize + 1) * 1233 / 4096;
    least + usize::from(number >= POWERS[least])
}
