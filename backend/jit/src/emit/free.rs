//! The stub that frees an object, which is the fast path of the runtime's `object::free`.
//!
//! Nearly every loop releases something, and a call of the runtime there would make it keep its
//! values out of the registers that the call may change. This stub saves the few that it uses. It
//! frees the records and the packed buffers that go on free lists, and leaves the others to the runtime.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, COUNT_OFFSET, ELEMENTS_OFFSET, HOLE, LAYOUT_OFFSET, LENGTH_OFFSET, MAX_LISTED,
    MAX_SMALL, SKIPPED_OFFSET, Storage, record_size,
};
use ribo_runtime::value::{Kind, heap};

use super::{Clif, MEMORY, WORD};
use crate::image::Helper;
use crate::native::Context;

/// How many elements are tested at once for holding no count.
const SKIPPED_AT_ONCE: i64 = 4;

pub(super) fn signature() -> Signature {
    Signature { params: vec![AbiParam::new(WORD)], ..Signature::new(CallConv::PreserveAll) }
}

/// Parts that die wait in a list, `dead`, which is linked through their counts.
pub(super) fn write(clif: &mut Clif<'_>, entry: Block) {
    let (start, [object, dead]) = block(clif);
    let (recycle, [size, dead_then]) = block(clif);
    let (go_on, [waiting]) = block(clif);
    let [record, buffer, by_runtime, next, done] = [(); 5].map(|()| clif.builder.create_block());
    let (first, none) = (clif.builder.block_params(entry)[0], clif.word(0));
    clif.jump(start, &[first, none]);

    clif.builder.switch_to_block(start);
    let lists = clif.context_word(Context::FREE_LISTS);
    let footprints = clif.load(lists, heap::FOOTPRINTS_OFFSET);
    let layout = clif.builder.ins().uload32(MEMORY, object, LAYOUT_OFFSET);
    let footprint = word_at(clif, footprints, layout);
    let record_bytes = clif.builder.ins().uload32(MEMORY, footprint, 4);
    clif.branch(record_bytes, record, buffer);

    clif.builder.switch_to_block(record);
    let references = clif.builder.ins().uload32(MEMORY, footprint, 0);
    release_each(clif, references, dead, (recycle, record_bytes), |clif, references| {
        let (slot, below) =
            (clif.builder.ins().ctz(references), clif.builder.ins().iadd_imm_s(references, -1));
        let field = word_at(clif, object, slot);
        (clif.load(field, record_size(0) as i32), clif.builder.ins().band(references, below))
    });

    clif.builder.switch_to_block(buffer);
    let (buffer_bytes, references) = listed_buffer(clif, object, layout, by_runtime);
    let references = skip_uncounted(clif, object, references);
    release_each(clif, references, dead, (recycle, buffer_bytes), |clif, count| {
        let index = clif.builder.ins().iadd_imm_s(count, -1);
        let element = word_at(clif, object, index);
        (clif.load(element, ELEMENTS_OFFSET), index)
    });

    clif.builder.switch_to_block(recycle);
    let lists = clif.context_word(Context::FREE_LISTS);
    let list = clif.builder.ins().iadd(lists, size);
    clif.push_cell(object, list, 0);
    clif.jump(go_on, &[dead_then]);

    clif.builder.switch_to_block(go_on);
    clif.branch(waiting, next, done);
    clif.builder.switch_to_block(done);
    clif.builder.ins().return_(&[]);
    clif.builder.switch_to_block(next);
    let rest = clif.load(waiting, COUNT_OFFSET);
    clif.jump(start, &[waiting, rest]);

    clif.builder.switch_to_block(by_runtime);
    clif.builder.set_cold_block(by_runtime);
    clif.call_preserving(Helper::Free, &[object]);
    clif.jump(go_on, &[dead]);
}

/// The size of a packed buffer that has a list, and how many references it holds. Any other object leaves
/// for `otherwise`.
fn listed_buffer(
    clif: &mut Clif<'_>,
    buffer: Value,
    layout: Value,
    otherwise: Block,
) -> (Value, Value) {
    let require = |clif: &mut Clif<'_>, code, value, limit| {
        let (holds, next) =
            (clif.builder.ins().icmp_imm_u(code, value, limit), clif.builder.create_block());
        clif.branch(holds, next, otherwise);
        clif.builder.switch_to_block(next);
    };
    let storages = || Kind::ALL.map(Storage::Packed).into_iter().chain([Storage::Raw]);
    // Tables of a bit for each storage, in which the layout's number is looked up.
    let is = |clif: &mut Clif<'_>, test: fn(Storage) -> bool| {
        let table = storages().filter(|&it| test(it)).map(|it| 1 << it.number()).sum();
        let table = clif.word(table);
        let shifted = clif.builder.ins().ushr(table, layout);
        clif.builder.ins().band_imm_u(shifted, 1)
    };
    require(clif, IntCC::UnsignedLessThanOrEqual, layout, Storage::Raw.number().into());
    require(clif, IntCC::NotEqual, layout, Storage::Mixed.number().into());
    let capacity = clif.builder.ins().uload32(MEMORY, buffer, CAPACITY_OFFSET);
    let (has_bytes, word_bytes) =
        (is(clif, |it| it.width() == 1), clif.builder.ins().ishl_imm_u(capacity, 3));
    let bytes = clif.builder.ins().select(has_bytes, capacity, word_bytes);
    let padded = clif.builder.ins().iadd_imm_u(bytes, i64::from(ELEMENTS_OFFSET) + 7);
    let size = clif.builder.ins().band_imm_s(padded, !7);
    let [large, listed] = [(); 2].map(|()| clif.builder.create_block());
    let is_small =
        clif.builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, size, MAX_SMALL as i64);
    clif.builder.set_cold_block(large);
    clif.branch(is_small, listed, large);
    clif.builder.switch_to_block(large);
    require(clif, IntCC::UnsignedLessThanOrEqual, size, MAX_LISTED as i64);
    let skipped = clif.load(buffer, SKIPPED_OFFSET);
    clif.branch(skipped, otherwise, listed);
    clif.builder.switch_to_block(listed);
    let counts = is(clif, Storage::holds_references);
    let (mask, len) = (clif.builder.ins().ineg(counts), clif.load(buffer, LENGTH_OFFSET));
    (size, clif.builder.ins().band(len, mask))
}

/// How many of `len` elements are left without those at the end that hold no count, as in an array of
/// variants without fields, or one whose elements were moved out.
fn skip_uncounted(clif: &mut Clif<'_>, buffer: Value, len: Value) -> Value {
    let ((turn, [left]), (done, [rest])) = (block(clif), block(clif));
    let go_on = |clif: &mut Clif<'_>, left: Value| {
        let has_enough =
            clif.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, left, SKIPPED_AT_ONCE);
        clif.builder.ins().brif(has_enough, turn, &[left.into()], done, &[left.into()]);
    };
    go_on(clif, len);
    clif.builder.switch_to_block(turn);
    let (end, mut all) = (word_at(clif, buffer, left), clif.word(HOLE as i64));
    for back in 1..=SKIPPED_AT_ONCE as i32 {
        let element = clif.load(end, ELEMENTS_OFFSET - 8 * back);
        all = clif.builder.ins().band(all, element);
    }
    let skip = clif.builder.create_block();
    clif.builder.ins().brif(all, skip, &[], done, &[left.into()]);
    clif.builder.switch_to_block(skip);
    let fewer = clif.builder.ins().iadd_imm_s(left, -SKIPPED_AT_ONCE);
    go_on(clif, fewer);
    clif.builder.switch_to_block(done);
    rest
}

/// Writes a loop that releases parts until `left` is zero, and then jumps to `exit` with its value
/// and the list of the dead. `take` gives the next part, and what is left after it.
fn release_each(
    clif: &mut Clif<'_>,
    left: Value,
    dead: Value,
    (exit, passed): (Block, Value),
    take: impl FnOnce(&mut Clif<'_>, Value) -> (Value, Value),
) {
    let (turn, [left_now, dead_now]) = block(clif);
    let go_on = |clif: &mut Clif<'_>, left: Value, dead: Value| {
        let (again, out) = ([left, dead].map(BlockArg::from), [passed, dead].map(BlockArg::from));
        clif.builder.ins().brif(left, turn, &again, exit, &out);
    };
    let [skipped, counted, lives, dies] = [(); 4].map(|()| clif.builder.create_block());
    go_on(clif, left, dead);

    clif.builder.switch_to_block(turn);
    let (part, left) = take(clif, left_now);
    let is_uncounted = clif.builder.ins().band_imm_u(part, HOLE as i64);
    clif.branch(is_uncounted, skipped, counted);

    clif.builder.switch_to_block(counted);
    let count = clif.load(part, COUNT_OFFSET);
    let count = clif.builder.ins().iadd_imm_s(count, -1);
    clif.branch(count, lives, dies);

    clif.builder.switch_to_block(dies);
    clif.store(dead_now, part, COUNT_OFFSET);
    go_on(clif, left, part);

    clif.builder.switch_to_block(lives);
    clif.store(count, part, COUNT_OFFSET);
    clif.jump(skipped, &[]);

    clif.builder.switch_to_block(skipped);
    go_on(clif, left, dead_now);
}

fn block<const N: usize>(clif: &mut Clif<'_>) -> (Block, [Value; N]) {
    let block = clif.builder.create_block();
    (block, [(); N].map(|()| clif.builder.append_block_param(block, WORD)))
}

fn word_at(clif: &mut Clif<'_>, base: Value, index: Value) -> Value {
    let distance = clif.builder.ins().ishl_imm_u(index, 3);
    clif.builder.ins().iadd(base, distance)
}
