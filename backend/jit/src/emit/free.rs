//! The stubs that free an object, which are the fast path of the runtime's `object::free`.
//!
//! Nearly every loop releases something, and a call of the runtime there would make it keep its
//! values out of the registers that the call may change. These stubs save the few that they use. They
//! free the records and the packed buffers that go on free lists, and leave the others to the runtime.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use ribo_runtime::value::object::{CAPACITY_OFFSET, COUNT_OFFSET, HOLE, LAYOUT_OFFSET, MAX_SMALL};

use super::objects::{Parts, buffer_size, footprint, listed_buffer, plain_width_shift};
use super::{Clif, MEMORY};
use crate::image::{Helper, Stub};

/// Parts that die wait in a list, `dead`, which is linked through their counts.
pub(super) fn object(clif: &mut Clif<'_>, entry: Block) {
    let (start, [object, dead]) = clif.block();
    let (go_on, [waiting]) = clif.block();
    let [record, buffer, by_runtime, next, done] = [(); 5].map(|()| clif.builder.create_block());
    let recycle = |clif: &mut Clif<'_>, size: Value, parts: Parts| {
        let (dead, list) = (parts.for_each(clif, object, [dead], release), clif.free_list(size));
        clif.push_cell(object, list, 0);
        clif.jump(go_on, &dead);
    };
    let (first, none) = (clif.builder.block_params(entry)[0], clif.word(0));
    clif.jump(start, &[first, none]);

    clif.builder.switch_to_block(start);
    let (size, fields) = footprint(clif, object);
    clif.branch(size, record, buffer);

    clif.builder.switch_to_block(record);
    recycle(clif, size, Parts::Fields(fields));

    clif.builder.switch_to_block(buffer);
    let layout = clif.builder.ins().uload32(MEMORY, object, LAYOUT_OFFSET);
    let (size, elements) = listed_buffer(clif, object, layout, by_runtime);
    recycle(clif, size, elements);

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

/// Takes any object, but is quicker for a small buffer without references, as it then saves fewer registers.
pub(super) fn buffer(clif: &mut Clif<'_>, entry: Block) {
    let (buffer, other) = (clif.builder.block_params(entry)[0], clif.builder.create_block());
    let shift = plain_width_shift(clif, buffer, other);
    let capacity = clif.builder.ins().uload32(MEMORY, buffer, CAPACITY_OFFSET);
    let size = buffer_size(clif, capacity, shift);
    clif.require_that(size, IntCC::UnsignedLessThanOrEqual, MAX_SMALL as i64, other);
    let list = clif.free_list(size);
    clif.push_cell(buffer, list, 0);
    clif.builder.ins().return_(&[]);

    clif.builder.switch_to_block(other);
    clif.call_stub(Stub::Free, &[buffer]);
    clif.builder.ins().return_(&[]);
}

/// Drops a count, and gives the list of the dead, with the part added if that count was its last.
fn release(clif: &mut Clif<'_>, part: Value, [dead]: [Value; 1]) -> [Value; 1] {
    let (done, longer) = clif.block();
    let [counted, lives, dies] = [(); 3].map(|()| clif.builder.create_block());
    let is_uncounted = clif.builder.ins().band_imm_u(part, HOLE as i64);
    clif.builder.ins().brif(is_uncounted, done, &[dead.into()], counted, &[]);

    clif.builder.switch_to_block(counted);
    let count = clif.load(part, COUNT_OFFSET);
    let count = clif.builder.ins().iadd_imm_s(count, -1);
    clif.branch(count, lives, dies);

    clif.builder.switch_to_block(dies);
    clif.store(dead, part, COUNT_OFFSET);
    clif.jump(done, &[part]);

    clif.builder.switch_to_block(lives);
    clif.store(count, part, COUNT_OFFSET);
    clif.jump(done, &[dead]);

    clif.builder.switch_to_block(done);
    longer
}
