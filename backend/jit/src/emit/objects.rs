//! The size and the references of an object whose type is not known, for the stubs that free and copy one.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use ribo_runtime::value::heap;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, ELEMENTS_OFFSET, HOLE, LAYOUT_OFFSET, LENGTH_OFFSET, MAX_LISTED, MAX_SMALL,
    SKIPPED_OFFSET, Storage, record_size,
};

use super::{Clif, MEMORY, WORD};
use crate::native::Context;

/// How many elements are tested at once for holding no count.
const SKIPPED_AT_ONCE: i64 = 4;

/// The words of an object that may be counted references.
#[derive(Clone, Copy)]
pub(super) enum Parts {
    /// A bit for each such field.
    Fields(Value),
    /// So many from the first on.
    Elements(Value),
}

impl Parts {
    /// Writes a loop over them. `visit` takes each with the values that it gave last, which are `carried`
    /// at first.
    pub(super) fn for_each<const N: usize>(
        self,
        clif: &mut Clif<'_>,
        object: Value,
        carried: [Value; N],
        visit: impl FnOnce(&mut Clif<'_>, Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let ((turn, so_far), (done, in_the_end)) = (clif.block::<N>(), clif.block::<N>());
        let left = clif.builder.append_block_param(turn, WORD);
        let go_on = |clif: &mut Clif<'_>, left: Value, carried: [Value; N]| {
            let args = Vec::from_iter(carried.into_iter().chain([left]).map(BlockArg::from));
            clif.builder.ins().brif(left, turn, &args, done, &args[..N]);
        };
        let all = match self {
            Self::Fields(bits) => bits,
            Self::Elements(len) => skip_uncounted(clif, object, len),
        };
        go_on(clif, all, carried);

        clif.builder.switch_to_block(turn);
        let less = clif.builder.ins().iadd_imm_s(left, -1);
        let (index, offset, rest) = match self {
            Self::Fields(_) => (
                clif.builder.ins().ctz(left),
                record_size(0) as i32,
                clif.builder.ins().band(left, less),
            ),
            Self::Elements(_) => (less, ELEMENTS_OFFSET, less),
        };
        let address = word_at(clif, object, index);
        let part = clif.load(address, offset);
        let carried = visit(clif, part, so_far);
        go_on(clif, rest, carried);
        clif.builder.switch_to_block(done);
        in_the_end
    }
}

/// The size of a small record and a bit for each of its references. For any other object the size is zero.
pub(super) fn footprint(clif: &mut Clif<'_>, object: Value) -> (Value, Value) {
    let lists = clif.context_word(Context::FREE_LISTS);
    let footprints = clif.load(lists, heap::FOOTPRINTS_OFFSET);
    let layout = clif.builder.ins().uload32(MEMORY, object, LAYOUT_OFFSET);
    let footprint = word_at(clif, footprints, layout);
    [4, 0].map(|offset| clif.builder.ins().uload32(MEMORY, footprint, offset)).into()
}

/// The size of a packed buffer that has a list, and how many references it holds. Any other object leaves
/// for `otherwise`.
pub(super) fn listed_buffer(
    clif: &mut Clif<'_>,
    buffer: Value,
    layout: Value,
    otherwise: Block,
) -> (Value, Value) {
    let [last, mixed] = [Storage::Raw, Storage::Mixed].map(|it| i64::from(it.number()));
    clif.require_that(layout, IntCC::UnsignedLessThanOrEqual, last, otherwise);
    clif.require_that(layout, IntCC::NotEqual, mixed, otherwise);
    let capacity = clif.builder.ins().uload32(MEMORY, buffer, CAPACITY_OFFSET);
    let shift = width_shift(clif, layout);
    let size = buffer_size(clif, capacity, shift);
    let [large, listed] = [(); 2].map(|()| clif.builder.create_block());
    let is_small =
        clif.builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, size, MAX_SMALL as i64);
    clif.builder.set_cold_block(large);
    clif.branch(is_small, listed, large);
    clif.builder.switch_to_block(large);
    clif.require_that(size, IntCC::UnsignedLessThanOrEqual, MAX_LISTED as i64, otherwise);
    let skipped = clif.load(buffer, SKIPPED_OFFSET);
    clif.branch(skipped, otherwise, listed);
    clif.builder.switch_to_block(listed);
    let counts = look_up(clif, layout, 1, |storage| storage.holds_references().into());
    let (mask, len) = (clif.builder.ins().ineg(counts), clif.load(buffer, LENGTH_OFFSET));
    (size, clif.builder.ins().band(len, mask))
}

/// The logarithm of the width of a packed storage.
pub(super) fn width_shift(clif: &mut Clif<'_>, storage: Value) -> Value {
    look_up(clif, storage, 2, |storage| storage.width().ilog2().min(3).into())
}

pub(super) fn buffer_size(clif: &mut Clif<'_>, capacity: Value, width_shift: Value) -> Value {
    let bytes = clif.builder.ins().ishl(capacity, width_shift);
    let padded = clif.builder.ins().iadd_imm_u(bytes, i64::from(ELEMENTS_OFFSET) + 7);
    clif.builder.ins().band_imm_s(padded, !7)
}

/// A property of a storage, from a word that has so many bits for each.
fn look_up(clif: &mut Clif<'_>, storage: Value, bits: u32, property: fn(Storage) -> i64) -> Value {
    let table = clif.word(Storage::all().map(|it| property(it) << (bits * it.number())).sum());
    let start = clif.builder.ins().ishl_imm_u(storage, i64::from(bits.ilog2()));
    let shifted = clif.builder.ins().ushr(table, start);
    clif.builder.ins().band_imm_u(shifted, (1 << bits) - 1)
}

/// How many of `len` elements are left without those at the end that hold no count, as in an array of
/// variants without fields, or one whose elements were moved out.
fn skip_uncounted(clif: &mut Clif<'_>, buffer: Value, len: Value) -> Value {
    let ((turn, [left]), (done, [rest])) = (clif.block(), clif.block());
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

fn word_at(clif: &mut Clif<'_>, base: Value, index: Value) -> Value {
    let distance = clif.builder.ins().ishl_imm_u(index, 3);
    clif.builder.ins().iadd(base, distance)
}
