//! Load sinking: a number is read from an array that lasts for the whole loop only where it is needed. A
//! row of a flat array is loaded whole, though a filter may look at one field of it.
//!
//! ```text
//!   x = load[] points, i        branch c -> b1, b2
//!   branch c -> b1, b2   =>   b1:
//! b1:                           x = load[] points, i
//!   return x                    return x
//! ```

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Cfg, Var};

use super::sink::{MAX_COPIES, move_to_uses};
use crate::mir::{Function, Inst, Loops, Op, Part, Tables};

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let (cfg, body) = (Cfg::new(&function.body), &function.body);
    let is_load =
        |inst: &Inst| inst.op == Op::Load(Part::Element) && !function.is_counted(inst.results[0]);
    let is_row = |insts: &[Inst]| insts.iter().filter(|it| is_load(it)).count() > 2;
    if !cfg.order().iter().any(|&block| is_row(&body.blocks[block].insts)) {
        return false;
    }
    let (loops, uses, defining_blocks) =
        (Loops::new(&cfg), body.uses(&cfg), body.defining_blocks(&cfg));
    let mut may_move = SecondaryMap::<Var, bool>::new();
    for (at, load) in body.insts(&cfg).filter(|(_, inst)| is_load(inst)) {
        let users = &uses[load.results[0]];
        // One that is only passed on may be selected without a branch.
        let is_only_passed = users.iter().all(|&user| body.inst(user).op == Op::Jump);
        may_move[load.results[0]] = loops.around(at.block).is_some_and(|the_loop| {
            let is_later = |block| block != at.block && the_loop.contains(&cfg, block);
            !is_only_passed
                && !the_loop.contains(&cfg, defining_blocks[load.args[0]])
                && users.iter().all(|user| is_later(user.block))
        });
    }
    let changed = may_move.values().any(|&it| it);
    if changed {
        move_to_uses(function, |_, inst| {
            if inst.results.iter().any(|&it| may_move[it]) { MAX_COPIES } else { 0 }
        });
    }
    changed
}
