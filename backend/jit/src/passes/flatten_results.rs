//! Returns a fresh tuple, `Option` or small struct in registers, if its callers only take it apart.

use ribo_runtime::ssa::{Cfg, Vars};

use super::edit::Definer;
use super::split_records::{Forms, are_distinct, assemble, forms_made, part_types, take_apart};
use crate::mir::{Function, FunctionId, Inst, Op, Ty, Unit};

/// The result registers that are left beside the status and the fuel.
const MAX_WORDS: usize = 6;
/// A caller is read once for each function that it calls, so it may have only so many variables.
const LARGEST_CALLER: usize = 8000;

/// Flattens the results of `id` if it can, and returns the functions that changed.
pub fn run(unit: &mut Unit, id: FunctionId, callers: &[FunctionId]) -> Vec<FunctionId> {
    let Some(forms) = returned_forms(&unit.functions[id], id) else { return Vec::new() };
    let types = part_types(&unit.tables, &forms);
    let words: usize = types.iter().map(|&ty| 1 + usize::from(ty == Ty::Tagged)).sum();
    if words > MAX_WORDS
        || callers.iter().any(|&caller| unit.functions[caller].body.vars.len() > LARGEST_CALLER)
        || !are_distinct(&unit.tables, &forms)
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
            let maker = Inst::new(assemble(&forms), &parts, &record, data.insts[at.index].site);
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
    let definer = Definer::new(&function.body, &cfg);
    let returns = function.body.insts(&cfg).filter(|(_, inst)| inst.op == Op::Return);
    for (block, maker) in
        returns.map(|(at, inst)| (at.block, definer.get(inst.args[0]).cloned())).collect::<Vec<_>>()
    {
        let exit = function.body.blocks[block].insts.pop().expect("it returns");
        let mut write = function.writer(block, exit.site);
        let parts = take_apart(&mut write, &mut unit.tables, &forms, exit.args[0], maker.as_ref());
        write.exit(Op::Return, &parts, &[]);
    }
    function.results = types;
    [id].into_iter().chain(callers.iter().copied().filter(|&caller| caller != id)).collect()
}

/// The forms that the function returns, if it makes each itself or has it from a call of itself.
fn returned_forms(function: &Function, id: FunctionId) -> Option<Forms> {
    if function.results != [Ty::Record] {
        return None;
    }
    let cfg = Cfg::new(&function.body);
    let (definer, mut forms) = (Definer::new(&function.body, &cfg), Forms::new());
    for (_, inst) in function.body.insts(&cfg) {
        match inst.op {
            Op::TailCall(_) | Op::TailCallEntry => return None,
            Op::Return if definer.get(inst.args[0])?.op != Op::Call(id) => {
                forms.extend(forms_made(&definer.get(inst.args[0])?.op)?)
            }
            _ => {}
        }
    }
    Some(forms).filter(|forms| !forms.is_empty())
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
