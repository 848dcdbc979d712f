//! Loop-invariant code motion, for arithmetic that cannot trap and for lengths, stamps and the
//! addresses of texts.
//!
//! ```text
//! while n < limit {          square = mul a, a
//!   square = mul a, a   =>   while n < limit {
//!   n = add n, square          n = add n, square
//! }                          }
//! ```
//!
//! Loads are moved by `version_loops`, which can test beforehand that they are in range.

use cranelift_entity::SecondaryMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};

use super::edit::{add_preheaders, before_exit};
use crate::mir::{Function, Inst, IntOp, Loop, Op, Tables, Ty, is_cold};

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let (cfg, loops) = add_preheaders(function);
    let mut defining_blocks = function.body.defining_blocks(&cfg);
    loops.iter().fold(false, |changed, (the_loop, preheader)| {
        let moved = move_invariants(function, &cfg, the_loop, *preheader, &mut defining_blocks);
        find_texts(function, &cfg, the_loop, *preheader, &defining_blocks) | moved | changed
    })
}

/// Finds before the loop where the bytes of each text lie, which takes two tests.
fn find_texts(
    function: &mut Function,
    cfg: &Cfg,
    the_loop: &Loop,
    preheader: Block,
    defining_blocks: &SecondaryMap<Var, Block>,
) -> bool {
    let mut starts = IndexMap::<Var, Var, RandomState>::default();
    for &block in &the_loop.blocks {
        for index in 0..function.body.blocks[block].insts.len() {
            if let Inst { op: Op::TextByte, ref args, .. } =
                function.body.blocks[block].insts[index]
                && let text = args[0]
                && (function.is_constant(text) || !the_loop.contains(cfg, defining_blocks[text]))
            {
                let start = *starts.entry(text).or_insert_with(|| function.var(Ty::Int));
                let read = &mut function.body.blocks[block].insts[index];
                (read.op, read.args[0]) = (Op::ByteAt, start);
            }
        }
    }
    let find = |(&text, &start)| Inst::new(Op::TextStart, &[text], &[start], SiteId::default());
    before_exit(function, preheader, starts.iter().map(find));
    !starts.is_empty()
}

fn move_invariants(
    function: &mut Function,
    cfg: &Cfg,
    the_loop: &Loop,
    preheader: Block,
    defining_blocks: &mut SecondaryMap<Var, Block>,
) -> bool {
    let mut invariant = SecondaryMap::<Var, bool>::new();
    let blocks =
        || the_loop.blocks.iter().copied().filter(|&block| !is_cold(&function.body, block));
    let mut candidates: Vec<&Inst> = Vec::new();
    for inst in blocks().flat_map(|block| &function.body.blocks[block].insts) {
        let is_outside =
            |&arg: &Var| invariant[arg] || !the_loop.contains(cfg, defining_blocks[arg]);
        if (inst.op.is_arithmetic() || matches!(inst.op, Op::Len | Op::TextLen | Op::Stamp))
            && inst.args.iter().all(is_outside)
        {
            invariant[inst.results[0]] = true;
            candidates.push(inst);
        }
    }
    // A comparison folds into its branch, and a small offset into an address. Hoisting either would
    // only take up a register.
    let mut moves = SecondaryMap::<Var, bool>::new();
    for inst in candidates.iter().rev() {
        let is_free = matches!(inst.op, Op::Compare(_) | Op::FloatCompare(_))
            || (inst.op == Op::Int(IntOp::Add) && function.is_constant(inst.args[1]));
        if !is_free || moves[inst.results[0]] {
            inst.results.iter().chain(&inst.args).for_each(|&var| moves[var] = invariant[var]);
        }
    }
    for &block in &the_loop.blocks {
        let moved: Vec<_> = function.body.blocks[block]
            .insts
            .extract_if(.., |inst| inst.results.first().is_some_and(|&result| moves[result]))
            .collect();
        moved.iter().for_each(|inst| defining_blocks[inst.results[0]] = preheader);
        before_exit(function, preheader, moved);
    }
    moves.values().any(|&is_moved| is_moved)
}
