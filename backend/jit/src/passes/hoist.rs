//! Moves the arithmetic and the lengths that a loop never changes out of it.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::edit::{add_preheaders, before_exit};
use crate::mir::{Function, Inst, IntOp, Loop, Op, Tables, is_cold};

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let (cfg, loops) = add_preheaders(function);
    let mut homes = function.body.homes(&cfg);
    loops
        .iter()
        .for_each(|(own, preheader)| move_invariants(function, &cfg, own, *preheader, &mut homes));
    !loops.is_empty()
}

fn move_invariants(
    function: &mut Function,
    cfg: &Cfg,
    own: &Loop,
    preheader: Block,
    homes: &mut SecondaryMap<Var, Block>,
) {
    let mut invariant = SecondaryMap::<Var, bool>::new();
    let blocks = || own.blocks.iter().copied().filter(|&block| !is_cold(&function.body, block));
    let mut candidates: Vec<&Inst> = Vec::new();
    for inst in blocks().flat_map(|block| &function.body.blocks[block].insts) {
        let is_outside = |&arg: &Var| invariant[arg] || !own.contains(cfg, homes[arg]);
        if (inst.op.is_arithmetic() || matches!(inst.op, Op::Len | Op::Stamp))
            && inst.args.iter().all(is_outside)
        {
            invariant[inst.results[0]] = true;
            candidates.push(inst);
        }
    }
    // A comparison folds into its branch, and a small offset into an address: neither is worth a register.
    let mut moves = SecondaryMap::<Var, bool>::new();
    for inst in candidates.iter().rev() {
        let is_free = matches!(inst.op, Op::Compare(_) | Op::FloatCompare(_))
            || (inst.op == Op::Int(IntOp::Add) && function.is_constant(inst.args[1]));
        if !is_free || moves[inst.results[0]] {
            inst.results.iter().chain(&inst.args).for_each(|&var| moves[var] = invariant[var]);
        }
    }
    for &block in &own.blocks {
        let moved: Vec<_> = function.body.blocks[block]
            .insts
            .extract_if(.., |inst| inst.results.first().is_some_and(|&result| moves[result]))
            .collect();
        moved.iter().for_each(|inst| homes[inst.results[0]] = preheader);
        before_exit(function, preheader, moved);
    }
}
