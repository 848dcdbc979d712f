//! Tests of variants without fields compare addresses. Each such variant has one record, so its stamp
//! need not be read.
//!
//! ```text
//! s = stamp disc
//! c = eq s, stamp of Empty   =>   c = eq disc, Empty
//! ```

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Cfg, Position, Var};

use super::edit::{Definitions, remove_dead_code};
use crate::mir::{Function, Inst, Op, Tables, Ty};

/// What a stamp is compared with.
enum Other {
    Record(Var),
    Constant(Constant),
}

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| inst.op == Op::Stamp) {
        return false;
    }
    let (cfg, body) = (Cfg::new(&function.body), &function.body);
    let (definitions, uses, bare) =
        (Definitions::new(body, &cfg), body.uses(&cfg), tables.bare_classes());
    // An owned record may be gone by the time that its stamp is tested, and its cell in new use. That
    // is still not the address of a bare one.
    let record = |stamp: Var| Some(definitions.get(stamp).filter(|it| it.op == Op::Stamp)?.args[0]);
    let by_address = |inst: &Inst| {
        let Op::Compare(IntCC::Equal | IntCC::NotEqual) = inst.op else { return None };
        let left = record(inst.args[0])?;
        let other = match function.bits(inst.args[1]) {
            Some(stamp) => {
                Other::Constant(Constant::Bare(bare.get(&stamp.try_into().ok()?)?.clone()?))
            }
            None => Other::Record(
                record(inst.args[1])
                    .filter(|&right| body.vars[left].is_bare || body.vars[right].is_bare)?,
            ),
        };
        Some((left, other))
    };
    // A stamp that is read anyway is the cheaper to test.
    let is_spared =
        |stamp: Var| uses[stamp].iter().all(|&user| by_address(body.inst(user)).is_some());
    let changes = body
        .insts(&cfg)
        .filter_map(|(at, inst)| Some((at, by_address(inst).filter(|_| is_spared(inst.args[0]))?)));
    let changes: Vec<(Position, _)> = changes.collect();
    let changed = !changes.is_empty();
    for (at, (left, other)) in changes {
        let right = match other {
            Other::Record(right) => right,
            Other::Constant(constant) => function.object(tables, Ty::Record, constant),
        };
        function.body.blocks[at.block].insts[at.index].args = [left, right][..].into();
    }
    if changed {
        remove_dead_code(function, &cfg);
    }
    changed
}
