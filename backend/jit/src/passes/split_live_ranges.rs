//! Live-range splitting around inner loops: such a loop reads its own copies of the values that are
//! defined outside it.
//!
//! ```text
//! while i < n {            a2, n2, x2 = copy a, n, x
//!   store[] a, i, x   =>   while i < n2 {
//! }                          store[] a2, i, x2
//!                          }
//! ```
//!
//! The register allocator weighs a value by its uses over its whole live range. One that lives
//! through a large function would be reloaded in every iteration of a small loop, and a copy made
//! just before the loop is not.

use cranelift_entity::SecondaryMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};

use super::edit::{add_preheaders, before_exit};
use crate::mir::{Function, Inst, Loop, Op, Tables, Ty};

/// More copies than this could not all stay in registers.
const MAX_COPIES: usize = 9;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let (cfg, loops) = add_preheaders(function);
    let defining_blocks = function.body.defining_blocks(&cfg);
    for (the_loop, preheader) in loops.iter().filter(|(the_loop, _)| !the_loop.has_inner) {
        copy_invariants(function, &cfg, the_loop, *preheader, &defining_blocks);
    }
    !loops.is_empty()
}

fn copy_invariants(
    function: &mut Function,
    cfg: &Cfg,
    the_loop: &Loop,
    preheader: Block,
    defining_blocks: &SecondaryMap<Var, Block>,
) {
    let insts = || the_loop.blocks.iter().flat_map(|&block| &function.body.blocks[block].insts);
    if insts().any(|inst| inst.op.calls_out()) {
        return;
    }
    let is_wanted = |&var: &Var| match function.ty(var) {
        Ty::Float => function.is_constant(var),
        Ty::Int | Ty::Array | Ty::Record => {
            !function.is_constant(var) && !the_loop.contains(cfg, defining_blocks[var])
        }
        _ => false,
    };
    let read = insts()
        .filter(|inst| !matches!(inst.op, Op::Jump | Op::Guard(_)))
        .flat_map(|inst| inst.args.iter().copied());
    let mut copies: IndexMap<Var, Var, RandomState> =
        read.filter(is_wanted).map(|var| (var, var)).collect();
    if copies.keys().filter(|&&var| function.ty(var) != Ty::Float).count() > MAX_COPIES {
        copies.retain(|&var, _| function.ty(var) == Ty::Float);
    }
    copies.iter_mut().for_each(|(&var, copy)| *copy = function.var(function.ty(var)));
    for &block in &the_loop.blocks {
        let args = function.body.blocks[block].insts.iter_mut().flat_map(|inst| &mut inst.args);
        args.for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
    }
    before_exit(
        function,
        preheader,
        copies
            .into_iter()
            .map(|(var, copy)| Inst::new(Op::Copy, &[var], &[copy], SiteId::default())),
    );
}
