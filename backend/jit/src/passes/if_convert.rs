//! If-conversion: where both sides of a branch are a few instructions without effects, both are
//! computed and the result is selected.
//!
//! ```text
//!   branch c -> b1, b2        a = add n, 1
//! b1: jump n + 1 -> b3   =>   b = mul n, 3
//! b2: jump n * 3 -> b3        jump select(c, a, b) -> b3
//! ```
//!
//! A branch on data is often mispredicted, which costs more than the side that was not needed. If a
//! side may fail, the original branch stays as cold code for that case.

use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var, Vars};

use crate::mir::{Failure, Function, Inst, IntOp, Op, Tables, Ty};

/// The most work that the two sides and the selections may take, in cycles of a simple instruction.
const MAX_COST: usize = 14;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    cfg.order()
        .iter()
        .rev()
        .fold(false, |changed, &block| convert(function, block).is_some() | changed)
}

fn convert(function: &mut Function, block: Block) -> Option<()> {
    let data = &function.body.blocks[block];
    let (Op::Branch, &[if_true, if_false]) = (&data.exit().op, &data.targets[..]) else {
        return None;
    };
    let sides = [if_true, if_false].map(|side| &function.body.blocks[side]);
    if sides.iter().any(|side| side.exit().op != Op::Jump) || sides[0].targets != sides[1].targets {
        return None;
    }
    let differing =
        || sides[0].exit().args.iter().zip(&sides[1].exit().args).filter(|(a, b)| a != b);
    // Selecting a float takes long, which pays only where `predicate` finds that iterations overlap.
    let is_selectable =
        differing().all(|(&value, _)| matches!(function.ty(value), Ty::Int | Ty::Bool));
    let work = sides.iter().flat_map(|side| &side.insts).map(cost).sum::<Option<usize>>()?;
    if !is_selectable || work + differing().count() > MAX_COST {
        return None;
    }
    let (sides, next) = (sides.map(|side| side.insts.clone()), sides[0].targets[0]);
    let branch = function.body.blocks[block].insts.pop()?;
    let original = function.body.add_block();
    if sides.iter().flatten().any(|inst| matches!(inst.op, Op::Guard(_))) {
        function.writer(original, branch.site).exit(Op::Branch, &branch.args, &[if_true, if_false]);
        for cold in [original, if_true, if_false] {
            let marker = Inst::new(Op::Cold, &[], &[], SiteId::default());
            function.body.blocks[cold].insts.insert(0, marker);
        }
    }
    let mut write = function.writer(block, branch.site);
    let mut copies = HashMap::<Var, Var>::default();
    let (mut charges, mut passed) = (Vars::new(), Vec::new());
    for side in sides {
        let mut steps = write.function.int(0);
        for mut inst in side {
            inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
            match inst.op {
                Op::Charge(more) => steps = write.int_with(IntOp::Add, steps, more.cast_signed()),
                Op::ChargeBy => steps = write.int(IntOp::Add, steps, inst.args[0]),
                Op::Jump => passed.push(inst.args),
                Op::Guard(_) => {
                    let [holds, fails] = write.branch(inst.args[0]);
                    write.function.writer(fails, inst.site).jump(original, &[]);
                    write.block = holds;
                }
                _ => {
                    let copy = write.function.var(write.function.ty(inst.results[0]));
                    copies.insert(std::mem::replace(&mut inst.results[0], copy), copy);
                    write.push(inst);
                }
            }
        }
        charges.push(steps);
    }
    let steps = write.select(branch.args[0], charges[0], charges[1]);
    write.charge(steps);
    let args: Vars = passed[0]
        .iter()
        .zip(&passed[1])
        .map(|(&a, &b)| write.select(branch.args[0], a, b))
        .collect();
    write.jump(next, &args);
    Some(())
}

/// `None` if the instruction must not run unless it is reached.
fn cost(inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::Charge(_) | Op::ChargeBy | Op::Jump => Some(0),
        Op::Int(op) if op.divides() => None,
        Op::Int(_) | Op::Compare(_) | Op::Select => Some(1),
        Op::Fits(_) | Op::Guard(Failure::Checked(_) | Failure::Index) => Some(1),
        _ => None,
    }
}
