//! Texts. Short ones, and appending a short one to a long one, need no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlotData, StackSlotKind, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{ELEMENTS_OFFSET, HOLE, LENGTH_OFFSET};
use ribo_runtime::value::{Kind, Text};

use super::{Emitter, UNALIGNED, WORD};
use crate::image::Helper;
use crate::mir::{Op, Ty};

const _: () = assert!(Text::MAX_OWN_BYTES <= 4 * 8, "`same_words` compares four words");

impl Emitter<'_> {
    pub(super) fn text(&mut self, op: &Op, args: &[Var]) -> Value {
        let (left, right) = (self.value(args[0]), self.value(args[args.len() - 1]));
        match op {
            Op::TextLen => self.text_len(left),
            Op::TextByte => self.text_byte(left, right),
            Op::TextStart => self.text_start(left),
            Op::ByteAt => {
                let address = self.ins().iadd(left, right);
                self.ins().uload8(WORD, UNALIGNED, address, 0)
            }
            Op::TextEqual => match self.function.word_literal(&self.plan.unit.tables, args) {
                Some((texts, spelling)) => self.text_is(texts, spelling.as_bytes()),
                None => self.text_equal(left, right),
            },
            Op::TextOrder => self.text_order(left, right),
            _ if args.len() == 2 && self.function.ty(args[1]) == Ty::Text => {
                self.text_concat(left, right)
            }
            _ => self.text_join(left, &args[1..]),
        }
    }

    fn text_len(&mut self, text: Value) -> Value {
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.clif.require(is_long, short);
            [emitter.clif.load(text, LENGTH_OFFSET)]
        };
        self.fast_or_slow(false, long, |emitter| [emitter.short_len(text)])[0]
    }

    fn text_byte(&mut self, text: Value, index: Value) -> Value {
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.clif.require(is_long, short);
            let start = emitter.first_byte(text);
            let address = emitter.ins().iadd(start, index);
            [emitter.ins().uload8(WORD, UNALIGNED, address, 0)]
        };
        self.fast_or_slow(false, long, |emitter| {
            let (bytes, shift) =
                (emitter.ins().ushr_imm_u(text, 8), emitter.ins().ishl_imm_u(index, 3));
            let shifted = emitter.ins().ushr(bytes, shift);
            [emitter.ins().band_imm_u(shifted, 0xff)]
        })[0]
    }

    /// A short text is written to the stack, so that it has an address.
    fn text_start(&mut self, text: Value) -> Value {
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.clif.require(is_long, short);
            [emitter.first_byte(text)]
        };
        self.fast_or_slow(false, long, |emitter| {
            let word = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
            let slot = emitter.clif.builder.create_sized_stack_slot(word);
            let address = emitter.ins().stack_addr(WORD, slot, 0);
            emitter.clif.store(text, address, 0);
            [emitter.ins().iadd_imm_u(address, 1)]
        })[0]
    }

    /// The address of a long text's bytes. A view has no capacity, and holds that address instead.
    pub(super) fn first_byte(&mut self, text: Value) -> Value {
        let own = |emitter: &mut Self, is_view| {
            let capacity = emitter.capacity(text);
            emitter.clif.require(capacity, is_view);
            [emitter.ins().iadd_imm_s(text, i64::from(ELEMENTS_OFFSET))]
        };
        self.fast_or_slow(true, own, |emitter| [emitter.clif.load(text, ELEMENTS_OFFSET)])[0]
    }

    pub(super) fn short_len(&mut self, text: Value) -> Value {
        let tagged_len = self.ins().band_imm_u(text, 0xff);
        self.ins().ushr_imm_u(tagged_len, 1)
    }

    fn text_equal(&mut self, left: Value, right: Value) -> Value {
        let by_payload = |emitter: &mut Self, both_long| {
            let either = emitter.ins().bor(left, right);
            let has_short = emitter.ins().band_imm_u(either, HOLE as i64);
            emitter.clif.require(has_short, both_long);
            [emitter.ins().icmp(IntCC::Equal, left, right)]
        };
        let by_header = |emitter: &mut Self, undecided| {
            let [a, b] = [left, right].map(|text| emitter.clif.load(text, LENGTH_OFFSET));
            let is_same = emitter.ins().icmp(IntCC::Equal, left, right);
            let differ = emitter.ins().icmp(IntCC::NotEqual, a, b);
            let is_decided = emitter.ins().bor(is_same, differ);
            emitter.clif.require(is_decided, undecided);
            [is_same]
        };
        let of_any_length = |emitter: &mut Self| {
            emitter.fast_or_slow(false, by_header, |emitter| {
                let order = emitter.comparing_helper(Helper::TextOrder, &[left, right]);
                [emitter.ins().icmp_imm_s(IntCC::Equal, order, 0)]
            })
        };
        self.fast_or_slow(false, by_payload, |emitter| {
            if emitter.runs_once || emitter.is_cold {
                return of_any_length(emitter);
            }
            let by_words = |emitter: &mut Self, longer| [emitter.same_words(left, right, longer)];
            emitter.fast_or_slow(false, by_words, of_any_length)
        })[0]
    }

    /// Compares two long texts as their lengths and four words that may overlap, or leaves for
    /// `longer`. A branch on whether they are equally long would often be mispredicted.
    fn same_words(&mut self, left: Value, right: Value, longer: Block) -> Value {
        let [a, b] = [left, right].map(|text| self.clif.load(text, LENGTH_OFFSET));
        let (shorter, longest) = (self.ins().umin(a, b), self.ins().umax(a, b));
        self.clif.require_that(
            longest,
            IntCC::UnsignedLessThanOrEqual,
            Text::MAX_OWN_BYTES as i64,
            longer,
        );
        let (last, word) = (self.ins().iadd_imm_s(shorter, -8), self.clif.word(8));
        let second = self.ins().umin(last, word);
        let third = self.ins().isub(last, second);
        let [left, right] = [(left, a), (right, b)].map(|(text, len)| {
            let [first, last] = self.end_words(text, shorter);
            let [second, third] = [second, third].map(|offset| self.word_of_text(text, offset, 0));
            [len, first, second, third, last]
        });
        self.are_equal(&left, &right)
    }

    /// The first eight bytes and the last eight of a long text that is too short to be a view.
    pub(super) fn end_words(&mut self, text: Value, len: Value) -> [Value; 2] {
        [self.clif.load(text, ELEMENTS_OFFSET), self.word_of_text(text, len, -8)]
    }

    fn word_of_text(&mut self, text: Value, offset: Value, displacement: i32) -> Value {
        let address = self.ins().iadd(text, offset);
        self.ins().load(WORD, UNALIGNED, address, ELEMENTS_OFFSET + displacement)
    }

    /// Whether a text is a long literal. Wherever the text cannot be read, the literal is read instead.
    fn text_is(&mut self, texts: [Var; 2], bytes: &[u8]) -> Value {
        let [text, literal] = texts.map(|it| self.value(it));
        let is_short = self.ins().band_imm_u(text, HOLE as i64);
        let long = self.ins().select(is_short, literal, text);
        let len = self.clif.load(long, LENGTH_OFFSET);
        let len_differs = self.ins().bxor_imm_u(len, bytes.len() as i64);
        let as_long = self.ins().select(len_differs, literal, long);
        let last = bytes.len() - 8;
        let mut differences = self.ins().bor(is_short, len_differs);
        for offset in (0..last).step_by(8).chain([last]) {
            let expected = bytes[offset..].first_chunk().expect("the last word ends with the text");
            let word = self.ins().load(WORD, UNALIGNED, as_long, ELEMENTS_OFFSET + offset as i32);
            let differs = self.ins().bxor_imm_s(word, i64::from_le_bytes(*expected));
            differences = self.ins().bor(differences, differs);
        }
        self.ins().icmp_imm_u(IntCC::Equal, differences, 0)
    }

    fn text_order(&mut self, left: Value, right: Value) -> Value {
        let by_payload = |emitter: &mut Self, has_long| {
            let both = emitter.ins().band(left, right);
            let are_short = emitter.ins().band_imm_u(both, HOLE as i64);
            emitter.clif.require(are_short, has_long);
            // The bytes from the first down, and then the length.
            let [a, b] = [left, right].map(|text| {
                let reversed = emitter.ins().bswap(text);
                emitter.ins().rotl_imm_u(reversed, 8)
            });
            let [above, below] = [IntCC::UnsignedGreaterThan, IntCC::UnsignedLessThan]
                .map(|condition| emitter.ins().icmp(condition, a, b));
            let order = emitter.ins().isub(above, below);
            [emitter.ins().sextend(WORD, order)]
        };
        self.fast_or_slow(false, by_payload, |emitter| {
            [emitter.comparing_helper(Helper::TextOrder, &[left, right])]
        })[0]
    }

    fn text_join(&mut self, left: Value, parts: &[Var]) -> Value {
        let kind = |&part| if self.function.ty(part) == Ty::Text { Kind::Text } else { Kind::Int };
        let kinds = Vec::from_iter(parts.iter().map(kind).map(Some));
        let [parts, count] = self.lay_out(parts, &kinds);
        self.fallible_helper(Helper::TextJoin, &[left, parts, count])
    }

    fn text_concat(&mut self, left: Value, right: Value) -> Value {
        if self.runs_once || self.is_cold {
            return self.fallible_helper(Helper::TextConcat, &[left, right]);
        }
        let append_word = |emitter: &mut Self, otherwise| {
            let is_long = emitter.is_long(left);
            emitter.clif.require(is_long, otherwise);
            let (is_short, is_unique) =
                (emitter.ins().band_imm_u(right, HOLE as i64), emitter.is_unique(left));
            emitter.clif.require(is_short, otherwise);
            emitter.clif.require(is_unique, otherwise);
            let (len, capacity) = (emitter.clif.load(left, LENGTH_OFFSET), emitter.capacity(left));
            let reach = emitter.ins().iadd_imm_u(len, 8);
            emitter.clif.require_that(reach, IntCC::UnsignedLessThanOrEqual, capacity, otherwise);
            let (end, bytes) = (emitter.ins().iadd(left, len), emitter.ins().ushr_imm_u(right, 8));
            emitter.ins().store(UNALIGNED, bytes, end, ELEMENTS_OFFSET);
            let added = emitter.short_len(right);
            let longer = emitter.ins().iadd(len, added);
            emitter.clif.store(longer, left, LENGTH_OFFSET);
            [left]
        };
        let stays_short = |emitter: &mut Self, otherwise| {
            let both = emitter.ins().band(left, right);
            let are_short = emitter.ins().band_imm_u(both, HOLE as i64);
            emitter.clif.require(are_short, otherwise);
            let [own, added] = [left, right].map(|text| emitter.short_len(text));
            let len = emitter.ins().iadd(own, added);
            emitter.clif.require_that(len, IntCC::UnsignedLessThan, 8, otherwise);
            let (bytes, shift) =
                (emitter.ins().band_imm_s(right, !0xff), emitter.ins().ishl_imm_u(own, 3));
            let (moved, tag) =
                (emitter.ins().ishl(bytes, shift), emitter.ins().ishl_imm_u(added, 1));
            let more = emitter.ins().iadd(moved, tag);
            [emitter.ins().iadd(left, more)]
        };
        self.fast_or_slow(true, append_word, |emitter| {
            emitter.fast_or_slow(false, stays_short, |emitter| {
                [emitter.fallible_helper(Helper::TextConcat, &[left, right])]
            })
        })[0]
    }
}
