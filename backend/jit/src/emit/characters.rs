//! The library's operations on a character, on the ends of a text and on a short part of one. For ASCII they
//! need no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use ribo_library::Library;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Text;
use ribo_runtime::value::object::LENGTH_OFFSET;

use super::{Emitter, UNALIGNED, WORD};

/// The lowest byte of a text of one byte.
const ONE_BYTE: i64 = 3;

impl Emitter<'_> {
    /// The result of an operation whose arguments have its kinds. `call` calls its entry point.
    pub(super) fn inline_or_call(
        &mut self,
        operation: Library,
        args: &[Var],
        call: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        use Library::*;
        let call = |emitter: &mut Self| [call(emitter)];
        let [result] = match operation {
            _ if self.runs_once || self.is_cold => call(self),
            TextFromCode => self.fast_or_slow(true, |it, other| [it.ascii(args[0], other)], call),
            TextIsDigit | TextIsAlphabetic | TextIsWhitespace => {
                self.fast_or_slow(false, |it, other| [it.is_in(operation, args[0], other)], call)
            }
            TextSlice => self.fast_or_slow(false, |it, other| [it.short_part(args, other)], call),
            // A shorter text is read with zeros, which must not match.
            TextStartsWith | TextEndsWith
                if let Some(bits) = self.function.bits(args[1])
                    && let part = Text::short_to_string(bits.cast_unsigned())
                    && !part.is_empty()
                    && !part.contains('\0') =>
            {
                [self.has_at_end(args[0], operation == TextStartsWith, bits >> 8, part.len())]
            }
            _ => call(self),
        };
        result
    }

    fn ascii(&mut self, code: Var, otherwise: Block) -> Value {
        let code = self.value(code);
        self.clif.require_that(code, IntCC::UnsignedLessThan, 0x80, otherwise);
        let byte = self.ins().ishl_imm_u(code, 8);
        self.ins().bor_imm_u(byte, ONE_BYTE)
    }

    /// Whether a text of one byte is in the class that `test` asks for.
    fn is_in(&mut self, test: Library, text: Var, otherwise: Block) -> Value {
        let text = self.value(text);
        let (tag, byte) = (self.ins().band_imm_u(text, 0xff), self.ins().ushr_imm_u(text, 8));
        self.clif.require_that(tag, IntCC::Equal, ONE_BYTE, otherwise);
        match test {
            Library::TextIsDigit => self.is_between(byte, b'0', b'9'),
            Library::TextIsAlphabetic => {
                let lower = self.ins().bor_imm_u(byte, i64::from(b'a' ^ b'A'));
                self.is_between(lower, b'a', b'z')
            }
            _ => {
                let is_control = self.is_between(byte, b'\t', b'\r');
                let is_space = self.ins().icmp_imm_u(IntCC::Equal, byte, i64::from(b' '));
                self.ins().bor(is_control, is_space)
            }
        }
    }

    fn is_between(&mut self, byte: Value, first: u8, last: u8) -> Value {
        let above = self.ins().iadd_imm_s(byte, -i64::from(first));
        self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, above, i64::from(last - first))
    }

    /// Whether a text starts, or else ends, with the lowest `len` bytes of `part`.
    fn has_at_end(&mut self, text: Var, is_start: bool, part: i64, len: usize) -> Value {
        let text = self.value(text);
        let long = |emitter: &mut Self, short| {
            let is_long = emitter.is_long(text);
            emitter.clif.require(is_long, short);
            let mut address = emitter.first_byte(text);
            if !is_start {
                let len = emitter.clif.load(text, LENGTH_OFFSET);
                address = emitter.ins().iadd(address, len);
            }
            [emitter.ins().load(WORD, UNALIGNED, address, if is_start { 0 } else { -8 })]
        };
        let [word] = self.fast_or_slow(false, long, |emitter| {
            let bytes = emitter.ins().ushr_imm_u(text, 8);
            if is_start {
                return [bytes];
            }
            let own = emitter.short_len(text);
            let bits = emitter.ins().ishl_imm_u(own, 3);
            [emitter.ins().rotr(bytes, bits)]
        });
        let unread = 64 - 8 * len as i64;
        let (own, wanted) = match is_start {
            true => (self.ins().ishl_imm_u(word, unread), part << unread),
            false => {
                (self.ins().ushr_imm_u(word, unread), part & (u64::MAX >> unread).cast_signed())
            }
        };
        self.ins().icmp_imm_s(IntCC::Equal, own, wanted)
    }

    /// `args` are a long text and a range of one to seven bytes in it, with ASCII at both cuts.
    fn short_part(&mut self, args: &[Var], otherwise: Block) -> Value {
        let [text, from, to] = [0, 1, 2].map(|index| self.value(args[index]));
        let count = self.ins().isub(to, from);
        let (is_long, last) = (self.is_long(text), self.ins().iadd_imm_s(count, -1));
        self.clif.require_that(last, IntCC::UnsignedLessThan, 7, otherwise);
        self.clif.require(is_long, otherwise);
        let len = self.clif.load(text, LENGTH_OFFSET);
        self.clif.require_that(from, IntCC::UnsignedLessThan, len, otherwise);
        self.clif.require_that(to, IntCC::UnsignedLessThanOrEqual, len, otherwise);
        // The word that is read must end within the text.
        let (first, latest) = (self.first_byte(text), self.ins().iadd_imm_s(len, -8));
        let start = self.ins().umin(from, latest);
        let (address, early) = (self.ins().iadd(first, start), self.ins().isub(from, start));
        let [skipped, bits] = [early, count].map(|bytes| self.ins().ishl_imm_u(bytes, 3));
        let word = self.ins().load(WORD, UNALIGNED, address, 0);
        let word = self.ins().ushr(word, skipped);
        let rest = self.ins().ushr(word, bits);
        let cuts = self.ins().bor(word, rest);
        let high_bit = self.ins().band_imm_u(cuts, 0x80);
        self.clif.require_that(high_bit, IntCC::Equal, 0, otherwise);
        let beyond = self.ins().ishl(rest, bits);
        let bytes = self.ins().bxor(word, beyond);
        let (bytes, doubled) = (self.ins().ishl_imm_u(bytes, 8), self.ins().iadd(count, count));
        let tag = self.ins().iadd_imm_u(doubled, 1);
        self.ins().bor(bytes, tag)
    }
}
