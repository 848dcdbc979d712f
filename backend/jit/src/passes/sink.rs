//! Allocation sinking: a record is made only on the paths that use it, but never in a deeper loop.
//! An array literal, an empty dict or an interpolation moves too, if only one block uses it. The
//! argument of `or` or `ok_or` is the usual case.
//!
//! ```text
//!   p = new Point x, y          branch c -> b1, b2
//!   branch c -> b1, b2   =>   b1:
//! b1:                           p = new Point x, y
//!   return p                    return p
//! ```
//!
//! It also lowers what scalar replacement left: a `OneOf` or a `Peek` becomes a branch on the stamp,
//! and a record without fields becomes a constant.

use cranelift_entity::SecondaryMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_library::Library;
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::choices;
use super::edit::{Substitution, remove_dead_code};
use super::scalar_replacement::record_types_made;
use crate::mir::{Function, Inst, Loops, Op, Tables, Ty};

/// A cheap instruction is copied to at most so many blocks, though several of them may run.
pub const MAX_COPIES: usize = 6;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let has_work = |inst: &Inst| {
        most_copies(function, inst) > 0
            || record_types_made(&inst.op).is_some()
            || choices::is_choice(function, inst)
    };
    if !function.insts().any(has_work) {
        return false;
    }
    move_to_uses(function, most_copies);
    function.body.blocks.keys().for_each(|block| delay_tables(function, block));
    choices::expand(function, tables);
    let mut substitution = Substitution::default();
    let bare = function
        .insts()
        .filter(|inst| inst.args.is_empty())
        .filter_map(|inst| Some((*inst.results.first()?, record_types_made(&inst.op)?[0])));
    for (record, record_type) in bare.collect::<Vec<_>>() {
        let constant = Constant::Bare(tables[record_type].class.clone());
        substitution.insert(record, function.object(tables, Ty::Record, constant));
    }
    substitution.apply(&mut function.body);
    true
}

/// How many blocks an allocation may be moved to.
fn most_copies(function: &Function, inst: &Inst) -> usize {
    match &inst.op {
        Op::New(_) | Op::OneOf(_) if !inst.args.is_empty() => MAX_COPIES,
        Op::ArrayOf(_) => 1,
        // An append stays where it is, since only there is it known to be done in place.
        Op::TextConcat => function.is_constant(inst.args[0]).into(),
        Op::Runtime { operation, is_total: true, .. } => {
            matches!(**operation, Operation::Library(Library::DictNew)).into()
        }
        _ => 0,
    }
}

/// Moves each instruction into the blocks that use its result, if they are at most `most_copies`, none
/// of them is in a deeper loop, and none always comes before another.
pub fn move_to_uses(function: &mut Function, most_copies: impl Fn(&Function, &Inst) -> usize) {
    let cfg = Cfg::new(&function.body);
    let (loops, mut users) = (Loops::new(&cfg), SecondaryMap::<Var, Vec<Block>>::new());
    for (at, inst) in function.body.insts(&cfg) {
        inst.args.iter().for_each(|&arg| users[arg].push(at.block));
    }
    let mut candidates: Vec<_> = function
        .body
        .insts(&cfg)
        .filter(|(_, inst)| most_copies(function, inst) > 0)
        .map(|(at, inst)| (at.block, inst.clone()))
        .collect();
    // The last come first, so that a record follows the one that it is a field of.
    while let Some((defining_block, inst)) = candidates.pop() {
        let result = inst.results[0];
        let mut blocks = std::mem::take(&mut users[result]);
        blocks.sort_unstable_by_key(|&block| cfg.rank(block));
        blocks.dedup();
        let fits = |&block: &Block| {
            block != defining_block && loops.is_no_deeper(&cfg, block, defining_block)
        };
        let in_turn = |(index, &block): (usize, &Block)| {
            blocks[..index].iter().any(|&earlier| cfg.dominates(earlier, block))
        };
        if blocks.len() > most_copies(function, &inst)
            || !blocks.iter().all(fits)
            || blocks.iter().enumerate().any(in_turn)
        {
            continue;
        }
        for block in blocks {
            let copy = function.like(function.body.vars[result]);
            let insts = &mut function.body.blocks[block].insts;
            let Some(first) = insts.iter().position(|user| user.args.contains(&result)) else {
                continue;
            };
            insts
                .iter_mut()
                .flat_map(|user| &mut user.args)
                .filter(|arg| **arg == result)
                .for_each(|arg| *arg = copy);
            insts.insert(first, Inst::new(inst.op.clone(), &inst.args, &[copy], inst.site));
            for &arg in &inst.args {
                users[arg].push(block);
            }
        }
        for &arg in &inst.args {
            let own = users[arg].iter().position(|&block| block == defining_block);
            own.into_iter().for_each(|index| _ = users[arg].swap_remove(index));
        }
    }
    remove_dead_code(function, &cfg);
}

/// Makes each record of constants just before its first use. The rows of a long literal table would
/// otherwise all be alive at once, and allocating registers is quadratic in that.
fn delay_tables(function: &mut Function, block: Block) {
    let (mut delayed, mut insts) = (IndexMap::<Var, Inst, RandomState>::default(), Vec::new());
    let Some(exit) = function.body.blocks[block].insts.pop() else { return };
    for inst in std::mem::take(&mut function.body.blocks[block].insts) {
        if matches!(inst.op, Op::New(_))
            && inst.args.iter().all(|&arg| function.is_constant(arg) || delayed.contains_key(&arg))
        {
            delayed.insert(inst.results[0], inst);
        } else {
            schedule(inst, &mut delayed, &mut insts);
        }
    }
    while let Some((_, inst)) = delayed.pop() {
        schedule(inst, &mut delayed, &mut insts);
    }
    insts.push(exit);
    function.body.blocks[block].insts = insts;
}

fn schedule(inst: Inst, delayed: &mut IndexMap<Var, Inst, RandomState>, insts: &mut Vec<Inst>) {
    for arg in &inst.args {
        if let Some(needed) = delayed.swap_remove(arg) {
            ribo_stack::recurse(|| schedule(needed, delayed, insts));
        }
    }
    insts.push(inst);
}
