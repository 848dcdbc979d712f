//! Reference counts, allocation, and the addresses of elements and fields.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Dict;
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::{COUNT_OFFSET, ELEMENTS_OFFSET, HOLE, MAX_LISTED, record_size};

use super::{Emitter, UNALIGNED, WORD, clif_types};
use crate::image::{Helper, Stub};
use crate::mir::{Part, Ty};
use crate::native::Context;

impl Emitter<'_> {
    pub(super) fn retain(&mut self, var: Var) {
        let words = self.words(var);
        self.if_object(&words, self.function.ty(var), |emitter, object, _| {
            _ = emitter.clif.add_count(object, 1)
        });
    }

    pub(super) fn release(&mut self, var: Var) {
        let (words, ty) = (self.words(var), self.function.ty(var));
        let stub = if matches!(ty, Ty::Text | Ty::Array) { Stub::FreeBuffer } else { Stub::Free };
        self.release_words(&words, ty, stub);
    }

    /// Releases what a slot held. That may be a hole, which is skipped as a short text is.
    pub(super) fn release_slot(&mut self, word: Value) {
        self.release_words(&[word], Ty::Text, Stub::Free);
    }

    fn release_words(&mut self, words: &[Value], ty: Ty, free: Stub) {
        self.if_object(words, ty, |emitter, object, done| {
            let (left, last) = (emitter.clif.add_count(object, -1), emitter.cold_block());
            emitter.clif.branch(left, done, last);
            emitter.clif.builder.switch_to_block(last);
            emitter.clif.call_stub(free, &[object]);
        });
    }

    pub(super) fn is_unique(&mut self, object: Value) -> Value {
        let count = self.ins().load(WORD, UNALIGNED, object, COUNT_OFFSET);
        self.ins().icmp_imm_s(IntCC::Equal, count, 1)
    }

    pub(super) fn require_unique(&mut self, object: Value, otherwise: ir::Block) {
        let is_unique = self.is_unique(object);
        self.clif.require(is_unique, otherwise);
    }

    /// The object, or a copy if it is shared, which then also goes into the `place`.
    pub(super) fn unique(&mut self, var: Var, place: Option<(Part, &[Var])>) -> Value {
        let object = self.value(var);
        let keep = |emitter: &mut Self, shared| {
            emitter.require_unique(object, shared);
            [object]
        };
        self.fast_or_slow(true, keep, |emitter| {
            let is_array = emitter.function.ty(var) == Ty::Array;
            let stub = if is_array { Stub::CopyBuffer } else { Stub::CopyRecord };
            let copy = emitter.fallible_stub(stub, &[object]);
            if let Some((part, operands)) = place {
                let (base, offset) = emitter.address(part, operands, Ty::Array);
                emitter.clif.store(copy, base, offset);
            }
            [copy]
        })[0]
    }

    pub(super) fn load_part(&mut self, part: Part, operands: &[Var], ty: Ty) -> Value {
        let (base, offset) = self.address(part, operands, ty);
        self.ins().load(clif_types(ty)[0], UNALIGNED, base, offset)
    }

    pub(super) fn store_part(&mut self, part: Part, operands: &[Var]) {
        let var = operands[operands.len() - 1];
        let (base, offset) = self.address(part, operands, self.function.ty(var));
        // A field is a whole word, whatever it holds.
        let value =
            if matches!(part, Part::Field(..)) { self.field_word(var) } else { self.value(var) };
        self.ins().store(UNALIGNED, value, base, offset);
    }

    pub(super) fn field_word(&mut self, var: Var) -> Value {
        if self.function.ty(var) == Ty::Bool { self.payload(var) } else { self.value(var) }
    }

    pub(super) fn take(&mut self, part: Part, operands: &[Var], ty: Ty) -> Value {
        let (parent, (base, offset)) = (self.value(operands[0]), self.address(part, operands, ty));
        let child = self.clif.load(base, offset);
        let move_out = |emitter: &mut Self, shared| {
            let holders =
                [Some(parent), (part == Part::Entry).then(|| emitter.dict_values(parent))];
            for holder in holders.into_iter().flatten() {
                emitter.require_unique(holder, shared);
            }
            let hole = emitter.clif.word(HOLE as i64);
            emitter.clif.store(hole, base, offset);
            []
        };
        self.fast_or_slow(false, move_out, |emitter| {
            emitter.if_object(&[child], ty, |emitter, object, _| {
                _ = emitter.clif.add_count(object, 1)
            });
            []
        });
        child
    }

    /// A cell of `size` bytes with a count of one.
    pub(super) fn allocate(&mut self, size: usize) -> Value {
        let refill = |emitter: &mut Self| {
            let size = emitter.clif.word(size as i64);
            [emitter.rare_helper(Helper::Allocate, &[size])]
        };
        if size > MAX_LISTED {
            return refill(self)[0];
        }
        let pop = |emitter: &mut Self, empty| {
            let lists = emitter.clif.context_word(Context::FREE_LISTS);
            [emitter.clif.pop_cell(lists, size as i32, empty)]
        };
        let ([cell], one) = (self.fast_or_slow(true, pop, refill), self.clif.word(1));
        self.clif.store(one, cell, COUNT_OFFSET);
        cell
    }

    pub(super) fn dict_values(&mut self, dict: Value) -> Value {
        self.clif.load(dict, record_size(Dict::VALUES) as i32)
    }

    /// Where the element at `index` lies, in an array of such values.
    pub(super) fn element_address(&mut self, array: Value, index: Value, ty: Ty) -> (Value, i32) {
        let distance = if takes_a_byte(ty) { index } else { self.ins().ishl_imm_u(index, 3) };
        (self.ins().iadd(array, distance), ELEMENTS_OFFSET)
    }

    fn address(&mut self, part: Part, operands: &[Var], ty: Ty) -> (Value, i32) {
        let parent = self.value(operands[0]);
        let array = match part {
            Part::Field(_, slot) => return (parent, record_size(slot as usize) as i32),
            Part::Element => parent,
            Part::Entry => self.dict_values(parent),
        };
        let width = if takes_a_byte(ty) { 1 } else { 8 };
        // A constant that is the index, or is added to it, belongs in the displacement.
        if let Some(Ok(index)) = self.function.bits(operands[1]).map(i16::try_from) {
            return (array, ELEMENTS_OFFSET + i32::from(index) * width);
        }
        let (index, skipped) = self.offsets[operands[1]].unwrap_or((operands[1], 0));
        let index = self.value(index);
        let (base, offset) = self.element_address(array, index, ty);
        (base, offset + skipped * width)
    }

    /// Runs `action` on the value's address, if it has one. It may leave early for the block it is
    /// given.
    pub(super) fn if_object(
        &mut self,
        words: &[Value],
        ty: Ty,
        action: impl FnOnce(&mut Self, Value, ir::Block),
    ) {
        let (done, payload) = (self.clif.new_block(), words[words.len() - 1]);
        if ty == Ty::Tagged {
            self.clif.require_that(
                words[0],
                IntCC::UnsignedGreaterThanOrEqual,
                Kind::Text as i64,
                done,
            );
        }
        if matches!(ty, Ty::Tagged | Ty::Text) {
            let is_object = self.is_long(payload);
            self.clif.require(is_object, done);
        }
        action(self, payload, done);
        self.clif.jump(done, &[]);
        self.clif.builder.switch_to_block(done);
    }

    /// Whether a text, or what may be a hole, is an address.
    pub(super) fn is_long(&mut self, payload: Value) -> Value {
        let low_bit = self.ins().band_imm_u(payload, HOLE as i64);
        self.ins().icmp_imm_u(IntCC::Equal, low_bit, 0)
    }
}

/// As an element of an array.
fn takes_a_byte(ty: Ty) -> bool {
    matches!(ty, Ty::Bool | Ty::Byte | Ty::Bools)
}
