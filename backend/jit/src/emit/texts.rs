//! Texts. Short ones, and appending a short one to a long one, need no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{ELEMENTS_OFFSET, HOLE, LENGTH_OFFSET};

use super::{Emitter, UNALIGNED, WORD};
use crate::image::Helper;
use crate::mir::Op;

impl Emitter<'_> {
    pub(super) fn text(&mut self, op: &Op, args: &[Var]) -> Value {
        let (left, right) = (self.value(args[0]), self.value(args[args.len() - 1]));
        match op {
            Op::TextLen => self.text_len(left),
            Op::TextByte => self.text_byte(left, right),
            Op::TextEqual => self.text_equal(left, right),
            Op::TextOrder => self.text_order(left, right),
            _ => self.text_concat(left, right),
        }
    }

    fn text_len(&mut self, text: Value) -> Value {
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.require(is_long, short);
            [emitter.clif.load(text, LENGTH_OFFSET)]
        };
        self.fast_or_slow(false, long, |emitter| [emitter.short_len(text)])[0]
    }

    fn text_byte(&mut self, text: Value, index: Value) -> Value {
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.require(is_long, short);
            let address = emitter.ins().iadd(text, index);
            [emitter.ins().uload8(WORD, UNALIGNED, address, ELEMENTS_OFFSET)]
        };
        self.fast_or_slow(false, long, |emitter| {
            let (bytes, shift) =
                (emitter.ins().ushr_imm_u(text, 8), emitter.ins().ishl_imm_u(index, 3));
            let shifted = emitter.ins().ushr(bytes, shift);
            [emitter.ins().band_imm_u(shifted, 0xff)]
        })[0]
    }

    fn short_len(&mut self, text: Value) -> Value {
        let tagged_len = self.ins().band_imm_u(text, 0xff);
        self.ins().ushr_imm_u(tagged_len, 1)
    }

    fn text_equal(&mut self, left: Value, right: Value) -> Value {
        let by_payload = |emitter: &mut Self, both_long| {
            let fast_or_slow = emitter.ins().bor(left, right);
            let has_short = emitter.ins().band_imm_u(fast_or_slow, HOLE as i64);
            emitter.require(has_short, both_long);
            [emitter.ins().icmp(IntCC::Equal, left, right)]
        };
        self.fast_or_slow(false, by_payload, |emitter| {
            let order = emitter.text_order(left, right);
            [emitter.ins().icmp_imm_s(IntCC::Equal, order, 0)]
        })[0]
    }

    fn text_order(&mut self, left: Value, right: Value) -> Value {
        let context = self.clif.context();
        let order = self.helper(Helper::TextOrder, &[context, left, right]);
        let succeeded = self.ins().icmp_imm_s(IntCC::NotEqual, order, 2);
        self.leave_unless(succeeded);
        order
    }

    fn text_concat(&mut self, left: Value, right: Value) -> Value {
        if self.runs_once || self.is_cold {
            return self.fallible_helper(Helper::TextConcat, &[left, right]);
        }
        let append_word = |emitter: &mut Self, otherwise| {
            let is_long = emitter.is_long(left);
            emitter.require(is_long, otherwise);
            let (is_short, is_unique) =
                (emitter.ins().band_imm_u(right, HOLE as i64), emitter.is_unique(left));
            emitter.require(is_short, otherwise);
            emitter.require(is_unique, otherwise);
            let (len, capacity) = (emitter.clif.load(left, LENGTH_OFFSET), emitter.capacity(left));
            let reach = emitter.ins().iadd_imm_u(len, 8);
            let has_room = emitter.ins().icmp(IntCC::UnsignedLessThanOrEqual, reach, capacity);
            emitter.require(has_room, otherwise);
            let (end, bytes) = (emitter.ins().iadd(left, len), emitter.ins().ushr_imm_u(right, 8));
            emitter.ins().store(UNALIGNED, bytes, end, ELEMENTS_OFFSET);
            let added = emitter.short_len(right);
            let longer = emitter.ins().iadd(len, added);
            emitter.clif.store(longer, left, LENGTH_OFFSET);
            [left]
        };
        self.fast_or_slow(true, append_word, |emitter| {
            [emitter.fallible_helper(Helper::TextConcat, &[left, right])]
        })[0]
    }
}
