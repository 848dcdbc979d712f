//! The size and the references of an object whose type is not known, for the stubs that free and copy one.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use ribo_runtime::value::heap;
use ribo_runtime::value::object::{
    CAPACITY_OFFSET, ELEMENTS_OFFSET, LAYOUT_OFFSET, LENGTH_OFFSET, MAX_LISTED, MAX_SMALL,
    SKIPPED_OFFSET, Storage, record_size,
};

use super::{Clif, MEMORY, WORD};
use crate::native::Context;

/// The words of an object that may be counted references.
#[derive(Clone, Copy)]
pub(super) enum Parts {
    /// A bit for each such field.
    Fields(Value),
    /// Among so many from the first on, those that lie so far apart.
    Elements { len: Value, stride: Value },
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
        let (Self::Fields(all) | Self::Elements { len: all, .. }) = self;
        go_on(clif, all, carried);

        clif.builder.switch_to_block(turn);
        let (index, offset, rest) = match self {
            Self::Fields(_) => {
                let (slot, below) =
                    (clif.builder.ins().ctz(left), clif.builder.ins().iadd_imm_s(left, -1));
                (slot, record_size(0) as i32, clif.builder.ins().band(left, below))
            }
            Self::Elements { stride, .. } => {
                let last = clif.builder.ins().isub(left, stride);
                (last, ELEMENTS_OFFSET, last)
            }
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

/// The size of a packed buffer that has a list, and its references. Any other object leaves
/// for `otherwise`.
pub(super) fn listed_buffer(
    clif: &mut Clif<'_>,
    buffer: Value,
    layout: Value,
    otherwise: Block,
) -> (Value, Parts) {
    let [last, mixed] = [Storage::LAST, Storage::Mixed].map(|it| i64::from(it.number()));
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
    let others = look_up(clif, layout, 2, |storage| storage.stride() as i64 - 1);
    let (len, stride) =
        (clif.builder.ins().band(len, mask), clif.builder.ins().iadd_imm_u(others, 1));
    (size, Parts::Elements { len, stride })
}

/// The logarithm of the width of a buffer's elements. It leaves for `otherwise` if they may be references,
/// or if the object is no buffer.
pub(super) fn plain_width_shift(clif: &mut Clif<'_>, buffer: Value, otherwise: Block) -> Value {
    let layout = clif.builder.ins().uload32(MEMORY, buffer, LAYOUT_OFFSET);
    clif.require_that(
        layout,
        IntCC::UnsignedLessThanOrEqual,
        i64::from(Storage::LAST.number()),
        otherwise,
    );
    let is_plain = look_up(clif, layout, 1, |storage| (!storage.holds_references()).into());
    clif.require(is_plain, otherwise);
    width_shift(clif, layout)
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
    let table =
        clif.word(Storage::ALL.iter().map(|&it| property(it) << (bits * it.number())).sum());
    let start = if bits == 1 {
        storage
    } else {
        clif.builder.ins().ishl_imm_u(storage, i64::from(bits.ilog2()))
    };
    let shifted = clif.builder.ins().ushr(table, start);
    clif.builder.ins().band_imm_u(shifted, (1 << bits) - 1)
}

fn word_at(clif: &mut Clif<'_>, base: Value, index: Value) -> Value {
    let distance = clif.builder.ins().ishl_imm_u(index, 3);
    clif.builder.ins().iadd(base, distance)
}
