//! Early loads: the numbers in a record are read as soon as the record is, if it is needed for
//! nothing else and something is updated before they are used.
//!
//! ```text
//! old = load[] a, i                    old = load[] a, i
//! b = update[](.count) a, i, 0    =>   n = load.count old
//! n = load.count old                   b = update[](.count) a, i, 0
//! ```
//!
//! The record then needs no reference count of its own, and the update need not copy it.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Cfg, Position, Var};

use super::analysis::updates::updates_nothing;
use crate::mir::{Function, Inst, Op, Part, Tables};

/// Each takes a register for longer.
const MAX_LOADS: usize = 8;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let (cfg, body) = (Cfg::new(&function.body), &function.body);
    let uses = body.uses(&cfg);
    let (mut loads, mut is_moved) =
        (SecondaryMap::<Var, Vec<Inst>>::new(), SecondaryMap::<Var, bool>::new());
    let mut changed = false;
    for (at, inst) in body.insts(&cfg).filter(|(_, inst)| matches!(inst.op, Op::Load(_))) {
        let (record, users) = (inst.results[0], &uses[inst.results[0]]);
        // Only if its type is certain does it have the field on every path.
        let Some(own) = body.vars[record].record_type else { continue };
        let reads_number = |&user: &Position| {
            let user = body.inst(user);
            matches!(user.op, Op::Load(Part::Field(read, _)) if read == own)
                && !function.is_counted(user.results[0])
        };
        if users.len() <= MAX_LOADS
            && users.iter().all(reads_number)
            && !updates_nothing(function, &cfg, at, users)
        {
            loads[record] = users.iter().map(|&user| body.inst(user).clone()).collect();
            loads[record].iter().for_each(|load| is_moved[load.results[0]] = true);
            changed = true;
        }
    }
    for data in function.body.blocks.values_mut().filter(|_| changed) {
        for inst in std::mem::take(&mut data.insts) {
            let result = inst.results.first().copied();
            if !result.is_some_and(|result| is_moved[result]) {
                data.insts.push(inst);
                data.insts.extend(result.into_iter().flat_map(|it| std::mem::take(&mut loads[it])));
            }
        }
    }
    changed
}
