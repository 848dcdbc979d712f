//! The stubs that copy a shared object and that grow an array.
//!
//! Every update may need one, and a call of the runtime there would keep the code around it from using
//! most registers. Like the stub that [frees](super::free), these save the few that they use. They serve
//! the objects that have free lists, leave the others to the runtime, and put the result in the scratch
//! space.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use ribo_runtime::value::Array;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, COUNT_OFFSET, HOLE, LAYOUT_OFFSET, LENGTH_OFFSET, MAX_LISTED,
};

use super::objects::{
    Parts, buffer_size, footprint, listed_buffer, plain_width_shift, width_shift,
};
use super::{Clif, MEMORY, UNALIGNED};
use crate::image::{Helper, Stub};

/// Takes a shared record, and one of its counts.
pub(super) fn record(clif: &mut Clif<'_>, entry: Block) {
    let (record, by_runtime) = (clif.builder.block_params(entry)[0], clif.builder.create_block());
    let (size, fields) = footprint(clif, record);
    clif.require(size, by_runtime);
    let copy = pop(clif, size, by_runtime);
    copy_words(clif, record, copy, size);
    share(clif, record, Parts::Fields(fields));
    finish(clif, copy);
    fall_back(clif, by_runtime, Helper::CopyRecord, &[record]);
}

/// Takes a shared array, and one of its counts.
pub(super) fn buffer(clif: &mut Clif<'_>, entry: Block) {
    let (array, other) = (clif.builder.block_params(entry)[0], clif.builder.create_block());
    let (shift, len) = (plain_width_shift(clif, array, other), clif.load(array, LENGTH_OFFSET));
    let size = buffer_size(clif, len, shift);
    clif.require_that(size, IntCC::UnsignedLessThanOrEqual, MAX_LISTED as i64, other);
    let copy = pop(clif, size, other);
    copy_words(clif, array, copy, size);
    let len = clif.load(array, LENGTH_OFFSET);
    clif.builder.ins().istore32(MEMORY, len, copy, CAPACITY_OFFSET);
    clif.add_count(array, -1);
    finish(clif, copy);

    clif.builder.switch_to_block(other);
    let storage = clif.builder.ins().uload32(MEMORY, array, LAYOUT_OFFSET);
    let len = clif.load(array, LENGTH_OFFSET);
    clif.call_stub(Stub::CopyArray, &[array, storage, len]);
    clif.builder.ins().return_(&[]);
}

/// Takes an array, the number of a storage and a length. Gives a unique array with the same elements
/// and room for so many, which is stored so.
pub(super) fn array(clif: &mut Clif<'_>, entry: Block) {
    let &[array, storage, wanted] = clif.builder.block_params(entry) else {
        unreachable!("the stub has three parameters")
    };
    let [by_runtime, is_unique, is_shared, done] = [(); 4].map(|()| clif.builder.create_block());
    let [layout, room] = [LAYOUT_OFFSET, CAPACITY_OFFSET]
        .map(|offset| clif.builder.ins().uload32(MEMORY, array, offset));
    // An array without room is the same however it is stored.
    let layout = clif.builder.ins().select(room, layout, storage);
    clif.require_that(layout, IntCC::Equal, storage, by_runtime);
    clif.require_that(wanted, IntCC::UnsignedLessThanOrEqual, MAX_LISTED as i64, by_runtime);
    let (old_size, elements) = listed_buffer(clif, array, storage, by_runtime);

    let (shift, count) = (width_shift(clif, storage), clif.load(array, COUNT_OFFSET));
    let others = clif.builder.ins().iadd_imm_s(count, -1);
    let grown = grown_room(clif, room, shift);
    let grown = clif.builder.ins().umax(grown, wanted);
    let room = clif.builder.ins().select(others, wanted, grown);
    let size = buffer_size(clif, room, shift);
    clif.require_that(size, IntCC::UnsignedLessThanOrEqual, MAX_LISTED as i64, by_runtime);
    let (copy, len) = (pop(clif, size, by_runtime), clif.load(array, LENGTH_OFFSET));
    let used = buffer_size(clif, len, shift);
    copy_words(clif, array, copy, used);
    let upper = clif.builder.ins().ishl_imm_u(room, 32);
    let header = clif.builder.ins().bor(upper, storage);
    clif.store(header, copy, LAYOUT_OFFSET);
    clif.branch(others, is_shared, is_unique);

    clif.builder.switch_to_block(is_unique);
    let list = clif.free_list(old_size);
    clif.push_cell(array, list, 0);
    clif.jump(done, &[]);

    clif.builder.switch_to_block(is_shared);
    share(clif, array, elements);
    clif.jump(done, &[]);

    clif.builder.switch_to_block(done);
    finish(clif, copy);
    fall_back(clif, by_runtime, Helper::Reserve, &[array, storage, wanted]);
}

/// As the runtime grows a buffer.
fn grown_room(clif: &mut Clif<'_>, room: Value, shift: Value) -> Value {
    let bytes = clif.builder.ins().ishl(room, shift);
    let is_short = clif.builder.ins().icmp_imm_u(
        IntCC::UnsignedLessThanOrEqual,
        bytes,
        Array::QUICKLY_GROWN_BYTES as i64,
    );
    let [doubled, quadrupled] = [1, 2].map(|bits| clif.builder.ins().ishl_imm_u(room, bits));
    clif.builder.ins().select(is_short, quadrupled, doubled)
}

fn pop(clif: &mut Clif<'_>, size: Value, if_empty: Block) -> Value {
    let list = clif.free_list(size);
    clif.pop_cell(list, 0, if_empty)
}

/// Copies an object of `size` bytes, two words at a time and from its end. The count is left undefined.
fn copy_words(clif: &mut Clif<'_>, from: Value, to: Value, size: Value) {
    let ((turn, [end]), done) = (clif.block(), clif.builder.create_block());
    clif.jump(turn, &[size]);
    clif.builder.switch_to_block(turn);
    let start = clif.builder.ins().iadd_imm_s(end, -16);
    let [from, to] = [from, to].map(|object| clif.builder.ins().iadd(object, start));
    let words = clif.builder.ins().load(types::I64X2, UNALIGNED, from, 0);
    clif.builder.ins().store(UNALIGNED, words, to, 0);
    let has_more =
        clif.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, start, i64::from(LAYOUT_OFFSET));
    clif.builder.ins().brif(has_more, turn, &[start.into()], done, &[]);
    clif.builder.switch_to_block(done);
}

/// Trades a count of a shared object for one of each of its parts.
fn share(clif: &mut Clif<'_>, object: Value, parts: Parts) {
    clif.add_count(object, -1);
    parts.for_each(clif, object, [], |clif, part, []| {
        let (is_uncounted, [counted, next]) = (
            clif.builder.ins().band_imm_u(part, HOLE as i64),
            [(); 2].map(|()| clif.builder.create_block()),
        );
        clif.branch(is_uncounted, next, counted);
        clif.builder.switch_to_block(counted);
        clif.add_count(part, 1);
        clif.jump(next, &[]);
        clif.builder.switch_to_block(next);
        []
    });
}

fn finish(clif: &mut Clif<'_>, copy: Value) {
    let one = clif.word(1);
    clif.store(one, copy, COUNT_OFFSET);
    clif.set_scratch(&[copy]);
    clif.builder.ins().return_(&[]);
}

fn fall_back(clif: &mut Clif<'_>, block: Block, helper: Helper, args: &[Value]) {
    clif.builder.switch_to_block(block);
    clif.builder.set_cold_block(block);
    clif.call_preserving(helper, args);
    clif.builder.ins().return_(&[]);
}
