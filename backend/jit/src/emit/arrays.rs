//! Arrays.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, ELEMENTS_OFFSET, LAYOUT_OFFSET, LENGTH_OFFSET, Storage,
};
use ribo_runtime::value::{Array, Kind};

use super::{Emitter, MEMORY, WORD};
use crate::image::Helper;
use crate::mir::Ty;

impl Emitter<'_> {
    pub(super) fn len(&mut self, array: Var) -> Value {
        let array = self.value(array);
        self.clif.load(array, LENGTH_OFFSET)
    }

    pub(super) fn capacity(&mut self, buffer: Value) -> Value {
        self.ins().uload32(MEMORY, buffer, CAPACITY_OFFSET)
    }

    /// An element of an array whose storage is known only at run time.
    pub(super) fn tagged_element(&mut self, array: Var, index: Var) -> [Value; 2] {
        let (array, index) = (self.value(array), self.value(index));
        let storage = self.ins().uload32(MEMORY, array, LAYOUT_OFFSET);
        let require_not = |emitter: &mut Self, other: Storage, otherwise| {
            let differs =
                emitter.ins().icmp_imm_u(IntCC::NotEqual, storage, i64::from(other.number()));
            emitter.require(differs, otherwise);
        };
        let word = |emitter: &mut Self, is_bool| {
            require_not(emitter, Storage::Packed(Kind::Bool), is_bool);
            let (base, offset) = emitter.element_address(array, index, Ty::Int);
            [emitter.clif.load(base, offset)]
        };
        let byte = |emitter: &mut Self| {
            let (base, offset) = emitter.element_address(array, index, Ty::Bool);
            [emitter.ins().uload8(WORD, MEMORY, base, offset)]
        };
        let packed = |emitter: &mut Self, is_mixed| {
            require_not(emitter, Storage::Mixed, is_mixed);
            // The number of a packed storage is that of its kind.
            [storage, emitter.fast_or_slow(false, word, byte)[0]]
        };
        self.fast_or_slow(false, packed, |emitter| {
            let distance = emitter.ins().ishl_imm_u(index, 4);
            let base = emitter.ins().iadd(array, distance);
            let element = emitter.load_value(base, ELEMENTS_OFFSET, Ty::Tagged);
            [element[0], element[1]]
        })
    }

    pub(super) fn array_of(&mut self, kind: Kind, elements: &[Var]) -> Value {
        let (storage, len) = (Storage::Packed(kind), elements.len() as i64);
        let array = self.allocate(storage.buffer_size(elements.len()));
        let header =
            [(len << 32 | i64::from(storage.number()), LAYOUT_OFFSET), (len, LENGTH_OFFSET)];
        for (word, offset) in header {
            let word = self.clif.word(word);
            self.clif.store(word, array, offset);
        }
        for (index, &element) in elements.iter().enumerate() {
            let element = self.value(element);
            self.clif.store(element, array, ELEMENTS_OFFSET + (index * storage.width()) as i32);
        }
        array
    }

    /// `args` are the array, the value and the expected length.
    pub(super) fn push(&mut self, kind: Kind, is_unique: bool, args: &[Var]) -> Value {
        let (array, len) = (self.value(args[0]), self.len(args[0]));
        let has_room = |emitter: &mut Self, lacks| {
            let capacity = emitter.capacity(array);
            let has_room = emitter.ins().icmp(IntCC::UnsignedLessThan, len, capacity);
            emitter.require(has_room, lacks);
            if !is_unique {
                let is_unique = emitter.is_unique(array);
                emitter.require(is_unique, lacks);
            }
            [array]
        };
        let [array] = self.fast_or_slow(true, has_room, |emitter| {
            let (kind, expected) = (emitter.clif.word(kind as i64), emitter.value(args[2]));
            [emitter.rare_helper(Helper::Reserve, &[array, kind, expected])]
        });
        let ((base, offset), value) =
            (self.element_address(array, len, self.function.ty(args[1])), self.value(args[1]));
        self.clif.store(value, base, offset);
        let longer = self.ins().iadd_imm_s(len, 1);
        self.clif.store(longer, array, LENGTH_OFFSET);
        array
    }

    /// Inline for elements that are not counted, and for the last one of those that are.
    pub(super) fn truncate(&mut self, array: Var, len: Var, kind: Kind) -> Value {
        let (array, len) = (self.value(array), self.value(len));
        let in_place = |emitter: &mut Self, otherwise| {
            let is_unique = emitter.is_unique(array);
            emitter.require(is_unique, otherwise);
            let (capacity, used) = (
                emitter.capacity(array),
                emitter.ins().imul_imm_u(len, Array::MAX_SPARSENESS as i64),
            );
            let allowed = emitter.ins().iadd_imm_u(used, Array::ALWAYS_KEPT as i64);
            let is_dense = emitter.ins().icmp(IntCC::UnsignedLessThanOrEqual, capacity, allowed);
            emitter.require(is_dense, otherwise);
            if kind.is_counted() {
                let (old_len, one_more) =
                    (emitter.clif.load(array, LENGTH_OFFSET), emitter.ins().iadd_imm_u(len, 1));
                let drops_one = emitter.ins().icmp(IntCC::Equal, old_len, one_more);
                emitter.require(drops_one, otherwise);
                let (base, offset) = emitter.element_address(array, len, Ty::Text);
                let last = emitter.clif.load(base, offset);
                emitter.release_slot(last);
            }
            emitter.clif.store(len, array, LENGTH_OFFSET);
            [array]
        };
        self.fast_or_slow(true, in_place, |emitter| {
            [emitter.rare_helper(Helper::Truncate, &[array, len])]
        })[0]
    }
}
