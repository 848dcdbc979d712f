//! Packed values: what a reader makes of its input on a thread that has no heap.
//!
//! Only the thread of an evaluation can make its values. So another thread parses the input, matches
//! its names and converts its numbers into plain words, and leaves only the allocating to do.
//!
//! | Type | Its word holds |
//! |---|---|
//! | A number or a boolean | Its bits. |
//! | A text | Where it is in the input, or among the texts that differ from their spelling. |
//! | A struct, a tuple, a decimal, a date or a time | Where its fields' words start, in declared order. |
//! | An enum, an option or `Json` | The same, and the position of the variant. |
//! | An array or a dict | Where its words start, and its length. A dict has each key before its value. |
//!
//! Packing is a shortcut for data in its usual form, and has no errors. It gives `None` for anything
//! else, and the reader then gives that row to the converter, which has all the rules.

mod scalars;
mod unpack;

use std::ops::Range;

pub use self::scalars::Numeral;
pub use self::unpack::{LeafPlan, Repeats, Unpacker};
use super::{Ty, TyKind};

/// A packed value, which means something only with its type and its [`Packed`].
#[derive(Clone, Copy, Default)]
pub struct Word(u64);

/// The parts of packed values. The input must be shorter than [`Packed::MAX_INPUT`].
#[derive(Default)]
pub struct Packed {
    words: Vec<Word>,
    texts: String,
}

impl Word {
    #[inline(always)]
    fn pair(start: usize, low: usize) -> Self {
        Self((start as u64) << 32 | low as u64)
    }

    #[inline(always)]
    fn halves(self) -> (usize, usize) {
        ((self.0 >> 32) as usize, self.0 as u32 as usize)
    }

    #[inline(always)]
    pub fn int(value: i64) -> Self {
        Self(value.cast_unsigned())
    }

    /// These bytes of the input.
    #[inline(always)]
    pub fn text(range: Range<usize>) -> Self {
        Self::pair(range.start, (range.end - range.start) << 1)
    }

    /// The inverse of [`Word::text`].
    #[inline(always)]
    pub fn text_range(self) -> Range<usize> {
        let (start, low) = self.halves();
        start..start + (low >> 1)
    }

    /// The variant at `position`, with the fields of this record.
    #[inline(always)]
    pub fn in_variant(self, position: usize) -> Self {
        Self(self.0 | position as u64)
    }
}

impl Packed {
    /// Small enough that every position fits half a word.
    pub const MAX_INPUT: usize = 1 << 24;

    pub fn clear(&mut self) {
        self.words.clear();
        self.texts.clear();
    }

    pub fn reserve(&mut self, words: usize) {
        self.words.reserve(words);
    }

    /// It lies outside the heap and its limit, so nothing more is packed once it is large.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.words.len() > 1 << 20
    }

    /// A text that is not in the input as it is.
    pub fn text(&mut self, text: &str) -> Word {
        self.texts.push_str(text);
        Word::pair(self.texts.len() - text.len(), text.len() << 1 | 1)
    }

    #[inline(always)]
    pub fn record<const N: usize>(&mut self, fields: [Word; N]) -> Word {
        self.words.extend(fields);
        Word::pair(self.words.len() - N, 0)
    }

    /// A record whose fields are to be [set](Packed::set). An optional one that is not is `None`.
    #[inline(always)]
    pub fn blank_record(&mut self, fields: usize) -> Word {
        let start = self.words.len();
        // A fixed number is written without a call, and is enough for most.
        self.words.extend([Word::default(); 8]);
        self.words.resize(start + fields, Word::default());
        Word::pair(start, 0)
    }

    #[inline(always)]
    pub fn set(&mut self, record: Word, position: usize, field: Word) {
        self.words[record.halves().0 + position] = field;
    }

    /// An array, or a dict, of so many elements.
    #[inline]
    pub fn sequence(&mut self, words: &[Word], len: usize) -> Word {
        self.words.extend_from_slice(words);
        Word::pair(self.words.len() - words.len(), len)
    }

    #[inline(always)]
    fn variant(&mut self, position: usize, content: Word) -> Word {
        self.record([content]).in_variant(position)
    }

    /// Makes a value of the type from one of the type [without its options](Ty::required).
    #[inline(always)]
    pub fn wrap(&mut self, ty: Ty<'_>, content: Word) -> Word {
        let TyKind::Option(optional) = ty.kind else { return content };
        (0..optional.core.1).fold(content, |inner, _| self.variant(1, inner))
    }

    /// A `Json.Array` or a `Json.Object` of this [sequence](Packed::sequence).
    #[inline]
    pub fn json(&mut self, sequence: Word, is_object: bool) -> Word {
        self.variant(if is_object { 6 } else { 5 }, sequence)
    }
}
