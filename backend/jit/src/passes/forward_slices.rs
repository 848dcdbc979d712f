//! Slice forwarding: a slice that is only read is not made, and its elements are read from the array
//! that it was cut from.
//!
//! ```text
//! rest = slice xs, 1, n        j = add i, 1
//! x = load[] rest, i      =>   x = load[] xs, j
//! ```
//!
//! That keeps the array alive for longer, which must not turn an update in place into a copy. So the
//! array must outlive the slice anyway, or nothing may be updated in between.

use foldhash::HashMap;
use ribo_runtime::ssa::{Cfg, Position, Var, Vars};

use super::analysis::updates::updates_nothing;
use crate::mir::{Function, Inst, IntOp, Loops, Op, Part, Tables};

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let is_slice = |inst: &Inst| matches!(inst.op, Op::Slice(_));
    if !function.insts().any(is_slice) {
        return false;
    }
    let (cfg, body) = (Cfg::new(&function.body), &function.body);
    let (loops, uses, defining_blocks) =
        (Loops::new(&cfg), body.uses(&cfg), body.defining_blocks(&cfg));
    let mut forwarded = HashMap::<Var, Vars>::default();
    for (at, slice) in body.insts(&cfg).filter(|(_, inst)| is_slice(inst)) {
        let (array, users) = (slice.args[0], &uses[slice.results[0]]);
        let reads =
            |&user: &Position| matches!(body.inst(user).op, Op::Len | Op::Load(Part::Element));
        let outlives_it = loops.around(at.block).is_some_and(|the_loop| {
            !the_loop.contains(&cfg, defining_blocks[array])
                && users.iter().all(|user| the_loop.contains(&cfg, user.block))
        });
        if users.iter().all(reads) && (outlives_it || updates_nothing(function, &cfg, at, users)) {
            forwarded.insert(slice.results[0], slice.args.clone());
        }
    }
    for &block in cfg.order().iter().filter(|_| !forwarded.is_empty()) {
        for mut inst in std::mem::take(&mut function.body.blocks[block].insts) {
            let mut write = function.writer(block, inst.site);
            if let Some(&[array, from, to]) =
                inst.args.first().and_then(|it| forwarded.get(it)).map(|it| &it[..])
            {
                if inst.op == Op::Len {
                    (inst.op, inst.args) = (Op::Int(IntOp::Sub), Vars::from_slice(&[to, from]));
                } else {
                    inst.args =
                        Vars::from_slice(&[array, write.int(IntOp::Add, inst.args[1], from)]);
                }
            }
            write.push(inst);
        }
    }
    !forwarded.is_empty()
}
