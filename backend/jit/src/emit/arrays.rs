//! Arrays.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, COUNT_OFFSET, ELEMENTS_OFFSET, LAYOUT_OFFSET, LENGTH_OFFSET, MAX_LISTED,
    Storage,
};
use ribo_runtime::value::{Array, Kind};

use super::{Emitter, MEMORY, WORD};
use crate::image::{Helper, Stub};
use crate::mir::{FlatOp, Op, Sharing, Ty};
use crate::native::Context;

/// The runtime moves more words at a time than this, or else only the header.
const MAX_MOVED: i64 = 16;

/// What becomes of the reference to an element that a slice drops.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dropped {
    Uncounted,
    Released,
    Moved,
}

/// The first room of a flat array is for fewer elements if they would take more words than this.
const FIRST_WORDS: usize = 12;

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
            emitter.clif.require_that(
                storage,
                IntCC::NotEqual,
                i64::from(other.number()),
                otherwise,
            );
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

    pub(super) fn array_of(&mut self, storage: Storage, elements: &[Var]) -> Value {
        let len = elements.len() as i64;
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

    /// `args` are two arrays whose elements are of one kind.
    pub(super) fn append(&mut self, args: &[Var]) -> Value {
        let [left, right] = [args[0], args[1]].map(|array| self.value(array));
        let keep = |emitter: &mut Self, has_more| {
            let added = emitter.len(args[1]);
            emitter.clif.require_that(added, IntCC::Equal, 0, has_more);
            [left]
        };
        self.save_fuel();
        self.fast_or_slow(false, keep, |it| [it.fallible_helper(Helper::Append, &[left, right])])[0]
    }

    /// `None`, with nothing written, unless the operation has a helper for arguments of these kinds.
    pub(super) fn call_array_helper(
        &mut self,
        operation: &Operation,
        args: &[Var],
        kinds: &[Option<Kind>],
    ) -> Option<Value> {
        let (helper, words) = match (operation, kinds) {
            (Operation::Repeat, &[Some(Kind::Int), kind]) => {
                let (len, [kind, payload]) = (self.value(args[0]), self.tagged(args[1], kind));
                (Helper::Repeat, vec![len, kind, payload])
            }
            (Operation::Range, [Some(Kind::Int)]) => (Helper::Range, self.all_words(args)),
            _ => return None,
        };
        self.save_fuel();
        Some(self.fallible_helper(helper, &words))
    }

    pub(super) fn flat(&mut self, op: FlatOp, args: &[Var]) -> Value {
        let (helper, words) = match op {
            FlatOp::Insert => (Helper::InsertWords, self.all_words(args)),
            FlatOp::Remove => (Helper::RemoveWords, self.all_words(args)),
            FlatOp::Bytes => (Helper::Bytes, self.all_words(args)),
            FlatOp::RemoveKey => {
                let [key, count] = self.lay_out(&args[1..], &vec![Some(Kind::Int); args.len() - 1]);
                (Helper::RemoveKey, vec![self.value(args[0]), key, count])
            }
        };
        self.save_fuel();
        self.fallible_helper(helper, &words)
    }

    /// `args` are the array, the expected length and the values.
    pub(super) fn push(&mut self, storage: Storage, sharing: Sharing, args: &[Var]) -> Value {
        let (array, len, values) = (self.value(args[0]), self.len(args[0]), &args[2..]);
        let needed = self.ins().iadd_imm_s(len, values.len() as i64);
        let has_room = |emitter: &mut Self, lacks| {
            let capacity = emitter.capacity(array);
            emitter.clif.require_that(needed, IntCC::UnsignedLessThanOrEqual, capacity, lacks);
            if sharing == Sharing::Unknown {
                emitter.require_unique(array, lacks);
            }
            [array]
        };
        let may_be_first = sharing != Sharing::Unique && !self.is_cold;
        let make_room = |emitter: &mut Self| {
            let pushes = (FIRST_WORDS / values.len()).clamp(1, Array::FIRST_CAPACITY);
            let least = (pushes * values.len()).max(8 / storage.width()) as i64;
            let wanted = match emitter.function.bits(args[1]) {
                Some(expected) => emitter.clif.word(expected.max(least)),
                None => {
                    let (expected, least) = (emitter.value(args[1]), emitter.clif.word(least));
                    emitter.ins().umax(expected, least)
                }
            };
            [emitter.make_room(array, storage, may_be_first, [wanted, needed])]
        };
        let [array] = self.fast_or_slow(true, has_room, make_room);
        for (index, &value) in (0..).zip(values) {
            let (base, offset) = self.element_address(array, len, self.function.ty(value));
            let value = self.value(value);
            self.clif.store(value, base, offset + index * storage.width() as i32);
        }
        self.clif.store(needed, array, LENGTH_OFFSET);
        array
    }

    pub(super) fn reserve(&mut self, storage: Storage, args: &[Var]) -> Value {
        let [empty, room] = [args[0], args[1]].map(|arg| self.value(arg));
        let needs_none = |emitter: &mut Self, needs_some| {
            emitter.clif.require_that(room, IntCC::Equal, 0, needs_some);
            [empty]
        };
        self.fast_or_slow(false, needs_none, |emitter| {
            let array = emitter.make_room(empty, storage, !emitter.is_cold, [room, room]);
            let len = emitter.clif.word(0);
            emitter.clif.store(len, array, LENGTH_OFFSET);
            [array]
        })[0]
    }

    /// A unique array with room for the greater of two lengths. Its own length is still to be written.
    /// `may_be_first` says that hot code may find the shared `[]` here, which is worth more code.
    fn make_room(
        &mut self,
        array: Value,
        storage: Storage,
        may_be_first: bool,
        [wanted, needed]: [Value; 2],
    ) -> Value {
        let by_runtime = |emitter: &mut Self| {
            let storage = emitter.clif.word(storage.number().into());
            let total = emitter.ins().umax(wanted, needed);
            [emitter.fallible_stub(Stub::CopyArray, &[array, storage, total])]
        };
        if storage.width() == 1 || !may_be_first || self.runs_once {
            return by_runtime(self)[0];
        }
        let first = |it: &mut Self, otherwise| [it.first_buffer(array, storage, wanted, otherwise)];
        self.fast_or_slow(true, first, by_runtime)[0]
    }

    /// A small array of words to take the place of the shared `[]` at its first push. Its length is
    /// still to be written.
    fn first_buffer(
        &mut self,
        empty: Value,
        storage: Storage,
        capacity: Value,
        otherwise: Block,
    ) -> Value {
        let (old_capacity, count) = (self.capacity(empty), self.clif.load(empty, COUNT_OFFSET));
        let largest = MAX_LISTED.saturating_sub(ELEMENTS_OFFSET as usize) / 8;
        self.clif.require_that(old_capacity, IntCC::Equal, 0, otherwise);
        self.clif.require_that(count, IntCC::NotEqual, 1, otherwise);
        self.clif.require_that(capacity, IntCC::UnsignedLessThan, largest as i64, otherwise);
        let lists = self.clif.context_word(Context::FREE_LISTS);
        // The free lists are a word apart for each word of size, as elements are.
        let (list, offset) = self.element_address(lists, capacity, Ty::Int);
        let array = self.clif.pop_cell(list, offset, otherwise);
        let (fewer, one) = (self.ins().iadd_imm_s(count, -1), self.clif.word(1));
        self.clif.store(fewer, empty, COUNT_OFFSET);
        self.clif.store(one, array, COUNT_OFFSET);
        let room = self.ins().ishl_imm_u(capacity, 32);
        let header = self.ins().bor_imm_u(room, i64::from(storage.number()));
        self.clif.store(header, array, LAYOUT_OFFSET);
        array
    }

    /// What a stack and a short queue do to a unique array needs no call. `args` are those of a
    /// `Slice` or a `Pop`.
    pub(super) fn slice(&mut self, storage: Storage, args: &[Var]) -> Value {
        let ([array, from, to], popped) =
            ([0, 1, 2].map(|index| self.value(args[index])), args.get(3).copied());
        let row = storage.stride() as i64;
        let dropped = match popped {
            Some(_) => Dropped::Moved,
            None if storage.holds_references() => Dropped::Released,
            None => Dropped::Uncounted,
        };
        let by_runtime = |emitter: &mut Self, call: fn(&mut Self, Helper, &[Value]) -> Value| {
            popped.into_iter().for_each(|element| emitter.retain(element));
            [call(emitter, Helper::Slice, &[array, from, to])]
        };
        let is_shared =
            self.previous.is_some_and(|it| it.op == Op::Retain && it.args[0] == args[0]);
        match self.function.bits(args[1]) {
            _ if is_shared => by_runtime(self, Self::fallible_helper)[0],
            Some(0) => {
                let truncate = |emitter: &mut Self, otherwise| {
                    emitter.truncate(array, to, row, dropped, otherwise);
                    [array]
                };
                self.fast_or_slow(true, truncate, |it| by_runtime(it, Self::rare_helper))[0]
            }
            count @ (None | Some(1..=MAX_MOVED))
                if (count.is_none_or(|it| it == row) || dropped == Dropped::Uncounted)
                    && storage.width() > 1
                    && !self.runs_once
                    && !self.is_cold =>
            {
                let shift = |emitter: &mut Self, otherwise| {
                    if count.is_none() {
                        emitter.clif.require_that(from, IntCC::Equal, row, otherwise);
                    }
                    emitter.drop_first(array, count.unwrap_or(row), to, dropped, otherwise);
                    [array]
                };
                self.fast_or_slow(false, shift, |it| by_runtime(it, Self::fallible_helper))[0]
            }
            _ => by_runtime(self, Self::fallible_helper)[0],
        }
    }

    /// Drops `count` words, of which only the first may be counted. Leaves for `otherwise` unless a few are
    /// left, and those end at `to`.
    fn drop_first(
        &mut self,
        array: Value,
        count: i64,
        to: Value,
        dropped: Dropped,
        otherwise: Block,
    ) {
        let (len, capacity) = (self.clif.load(array, LENGTH_OFFSET), self.capacity(array));
        self.clif.require_that(to, IntCC::Equal, len, otherwise);
        self.clif.require_that(len, IntCC::UnsignedLessThanOrEqual, MAX_MOVED, otherwise);
        self.clif.require_that(
            capacity,
            IntCC::UnsignedLessThanOrEqual,
            Array::ALWAYS_KEPT as i64,
            otherwise,
        );
        self.require_unique(array, otherwise);
        if dropped == Dropped::Released {
            let first = self.clif.load(array, ELEMENTS_OFFSET);
            self.release_slot(first);
        }
        let shorter = self.ins().iadd_imm_s(len, -count);
        self.clif.store(shorter, array, LENGTH_OFFSET);
        let ([turn, done], zero) = ([(); 2].map(|()| self.clif.new_block()), self.clif.word(0));
        let index = self.clif.builder.append_block_param(turn, WORD);
        self.ins().brif(shorter, turn, &[zero.into()], done, &[]);
        self.clif.builder.switch_to_block(turn);
        let (base, offset) = self.element_address(array, index, Ty::Int);
        let element = self.clif.load(base, offset + 8 * count as i32);
        self.clif.store(element, base, offset);
        let next = self.ins().iadd_imm_u(index, 1);
        let has_more = self.ins().icmp(IntCC::UnsignedLessThan, next, shorter);
        self.ins().brif(has_more, turn, &[next.into()], done, &[]);
        self.clif.builder.switch_to_block(done);
    }

    /// Leaves for `otherwise` unless the array keeps its memory, and loses at most one reference, which starts a `row`.
    fn truncate(&mut self, array: Value, len: Value, row: i64, dropped: Dropped, otherwise: Block) {
        self.require_unique(array, otherwise);
        let (capacity, used) =
            (self.capacity(array), self.product(len, Array::MAX_SPARSENESS as i64));
        let allowed = self.ins().iadd_imm_u(used, Array::ALWAYS_KEPT as i64);
        self.clif.require_that(capacity, IntCC::UnsignedLessThanOrEqual, allowed, otherwise);
        if dropped != Dropped::Uncounted {
            let (old_len, one_more) =
                (self.clif.load(array, LENGTH_OFFSET), self.ins().iadd_imm_u(len, row));
            self.clif.require_that(old_len, IntCC::Equal, one_more, otherwise);
        }
        if dropped == Dropped::Released {
            let (base, offset) = self.element_address(array, len, Ty::Text);
            let last = self.clif.load(base, offset);
            self.release_slot(last);
        }
        self.clif.store(len, array, LENGTH_OFFSET);
    }
}
