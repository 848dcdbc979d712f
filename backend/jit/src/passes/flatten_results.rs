//! Unboxing of constructed product results: a function that returns a fresh tuple, `Option` or
//! small struct returns its fields in registers, if its callers only take the record apart.
//!
//! ```text
//! f: p = new Pair a, b        f: return a, b
//!    return p            =>
//! g: r = call(f)              g: x, y = call(f)
//!    x = load.0 r
//! ```
//!
//! See "Constructed Product Result Analysis for Haskell" (Baker-Finch, Glynn and Peyton Jones).

use ribo_runtime::ssa::{Cfg, Vars};

use super::edit::Definitions;
use super::scalar_replacement::{
    RecordTypes, are_distinct, assemble, part_types, record_types_made, take_apart,
};
use crate::mir::{Function, FunctionId, Inst, Op, Ty, Unit};

/// The result registers that are left beside the status and the fuel.
const MAX_WORDS: usize = 6;
/// A caller is read once for each function that it calls, so it may have only so many variables.
const LARGEST_CALLER: usize = 8000;

/// Flattens the results of `id` if it can, and returns the functions that changed.
pub fn run(unit: &mut Unit, id: FunctionId, callers: &[FunctionId]) -> Vec<FunctionId> {
    let Some(record_types) = returned_record_types(&unit.functions[id], id) else {
        return Vec::new();
    };
    let types = part_types(&unit.tables, &record_types);
    let words: usize = types.iter().map(|&ty| 1 + usize::from(ty == Ty::Tagged)).sum();
    if words > MAX_WORDS
        || callers.iter().any(|&caller| unit.functions[caller].body.vars.len() > LARGEST_CALLER)
        || !are_distinct(&unit.tables, &record_types)
        || !is_only_taken_apart(unit, id, callers)
    {
        return Vec::new();
    }
    for &caller in callers {
        let caller = &mut unit.functions[caller];
        let cfg = Cfg::new(&caller.body);
        let calls: Vec<_> = caller
            .body
            .insts(&cfg)
            .filter(|(_, inst)| inst.op == Op::Call(id))
            .map(|(at, _)| at)
            .collect();
        for at in calls.into_iter().rev() {
            let parts: Vars = types.iter().map(|&ty| caller.var(ty)).collect();
            let data = &mut caller.body.blocks[at.block];
            let record = std::mem::replace(&mut data.insts[at.index].results, parts.clone());
            let maker =
                Inst::new(assemble(&record_types), &parts, &record, data.insts[at.index].site);
            let (block, index) = if at.index + 1 == data.insts.len() {
                (data.targets[0], 0)
            } else {
                (at.block, at.index + 1)
            };
            caller.body.blocks[block].insts.insert(index, maker);
        }
    }
    let function = &mut unit.functions[id];
    let cfg = Cfg::new(&function.body);
    let definitions = Definitions::new(&function.body, &cfg);
    let returns = function.body.insts(&cfg).filter(|(_, inst)| inst.op == Op::Return);
    for (block, maker) in returns
        .map(|(at, inst)| (at.block, definitions.get(inst.args[0]).cloned()))
        .collect::<Vec<_>>()
    {
        let exit = function.body.blocks[block].insts.pop().expect("it returns");
        let mut write = function.writer(block, exit.site);
        let parts =
            take_apart(&mut write, &mut unit.tables, &record_types, exit.args[0], maker.as_ref());
        write.exit(Op::Return, &parts, &[]);
    }
    function.results = types;
    [id].into_iter().chain(callers.iter().copied().filter(|&caller| caller != id)).collect()
}

/// The record types that the function returns, if it makes each itself or has it from a call of
/// itself.
fn returned_record_types(function: &Function, id: FunctionId) -> Option<RecordTypes> {
    if function.results != [Ty::Record] {
        return None;
    }
    let cfg = Cfg::new(&function.body);
    let (definitions, mut record_types) =
        (Definitions::new(&function.body, &cfg), RecordTypes::new());
    for (_, inst) in function.body.insts(&cfg) {
        match inst.op {
            Op::TailCall(_) | Op::TailCallEntry => return None,
            Op::Return if definitions.get(inst.args[0])?.op != Op::Call(id) => {
                record_types.extend(record_types_made(&definitions.get(inst.args[0])?.op)?)
            }
            _ => {}
        }
    }
    Some(record_types).filter(|record_types| !record_types.is_empty())
}

/// Whether some caller reads the result's fields, and none does more with it than pass it on.
fn is_only_taken_apart(unit: &Unit, callee: FunctionId, callers: &[FunctionId]) -> bool {
    let mut is_read = false;
    for body in callers.iter().map(|&caller| &unit.functions[caller].body) {
        let cfg = Cfg::new(body);
        let uses = body.uses(&cfg);
        for (_, call) in body.insts(&cfg).filter(|(_, inst)| inst.op.callee() == Some(callee)) {
            let Some(&record) = call.results.first() else { return false };
            for &user in &uses[record] {
                match body.inst(user).op {
                    Op::Load(_) | Op::Stamp => is_read = true,
                    Op::Jump | Op::Return => {}
                    _ => return false,
                }
            }
        }
    }
    is_read
}
