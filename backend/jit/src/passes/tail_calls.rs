//! Tail recursion elimination: a function's tail calls of itself become a loop.
//!
//! ```text
//! b0(n):                          b0(n0):
//!   branch n > 0 -> b1, b2   =>     jump n0 -> head
//! b1:                             head(n):
//!   tail_call(self) n - 2           branch n > 0 -> b1, b2
//!                                 b1:
//!                                   jump n - 2 -> head
//! ```
//!
//! [`demote`] makes plain calls of the tail calls that can lead to no cycle. A plain call may lend
//! its arguments, while a true tail call is a jump, for which the callee must own them all.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Position, SiteId, Vars};

use super::edit::{block_like, split_block};
use crate::mir::{Function, FunctionId, Inst, Op, Unit};

pub fn make_loop(function: &mut Function, id: FunctionId) -> bool {
    if !function.insts().any(|inst| inst.op == Op::TailCall(id)) {
        return false;
    }
    let header = split_block(&mut function.body, Position { block: Block::ENTRY, index: 0 });
    let old = std::mem::take(&mut function.body.blocks[Block::ENTRY].params);
    let params: Vars = old
        .iter()
        .map(|&param| function.body.add_param(Block::ENTRY, function.body.vars[param]))
        .collect();
    function.body.blocks[header].params = old;
    function.writer(Block::ENTRY, SiteId::default()).jump(header, &params);
    // One block to come back through keeps the loop simple for the passes that copy it.
    let (latch, carried) = block_like(function, header);
    for data in function
        .body
        .blocks
        .values_mut()
        .filter(|data| data.insts.last().is_some_and(|exit| exit.op == Op::TailCall(id)))
    {
        data.exit_mut().op = Op::Jump;
        data.targets.push(latch);
    }
    function.writer(latch, SiteId::default()).jump(header, &carried);
    true
}

/// Makes plain calls of the tail calls that lead to no cycle of them and to no unknown function.
pub fn demote(unit: &mut Unit) {
    let functions = unit.bottom_up();
    let mut is_bounded = SecondaryMap::<FunctionId, bool>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in &functions {
            let ends = |inst: &Inst| {
                !matches!(inst.op, Op::TailCall(callee) if !is_bounded[callee])
                    && inst.op != Op::TailCallEntry
            };
            if !is_bounded[id] && unit.functions[id].insts().all(ends) {
                (is_bounded[id], changed) = (true, true);
            }
        }
    }
    for id in functions {
        let function = &mut unit.functions[id];
        for block in function.body.blocks.keys() {
            let Some(&Inst { op: Op::TailCall(callee), site, .. }) =
                function.body.blocks[block].insts.last()
            else {
                continue;
            };
            if is_bounded[callee] {
                let results: Vars =
                    function.results.clone().into_iter().map(|ty| function.var(ty)).collect();
                let exit = function.body.blocks[block].exit_mut();
                (exit.op, exit.results) = (Op::Call(callee), results.clone());
                let mut write = function.writer(block, site);
                if write.function.is_caught {
                    let failed = write.catch();
                    write.function.writer(failed, site).exit(Op::Fail, &[], &[]);
                }
                write.exit(Op::Return, &results, &[]);
            }
        }
    }
}
