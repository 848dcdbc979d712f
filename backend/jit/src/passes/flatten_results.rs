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
//! Each result is a candidate again, so the struct that an `inout` parameter returns within a tuple
//! comes apart in a later round.
//!
//! See "Constructed Product Result Analysis for Haskell" (Baker-Finch, Glynn and Peyton Jones).

use ribo_runtime::ssa::{Cfg, Vars};

use super::analysis::escape::{Escapes, Fate};
use super::edit::Definitions;
use super::scalar_replacement::{
    RecordTypes, are_distinct, assemble, part_types, record_types_made, take_apart,
};
use crate::mir::{Function, FunctionId, Inst, Op, RecordTypeId, Tables, Ty, Unit};

/// More results than there are registers go through the stack, which still beats allocating.
const MAX_WORDS: usize = 12;
/// The parts of several variants are mostly placeholders, and must all fit in registers.
const MAX_VARIANT_WORDS: usize = 6;

/// Flattens one result of `id` if it can.
pub fn run(unit: &mut Unit, id: FunctionId, callers: &[FunctionId]) -> bool {
    let function = &unit.functions[id];
    let is_tail_call = |inst: &Inst| matches!(inst.op, Op::TailCall(_) | Op::TailCallEntry);
    if !function.results.contains(&Ty::Record) || function.insts().any(is_tail_call) {
        return false;
    }
    let (own, mut others) = (Escapes::new(function), None);
    let candidate = |position: usize| {
        let (record_types, are_all_fresh) = returned_record_types(&own, id, position)?;
        let words = words(&part_types(&unit.tables, &record_types));
        let is_struct = record_types.len() == 1;
        if words + self::words(&function.results) > MAX_WORDS + 1
            || (!is_struct && words > MAX_VARIANT_WORDS)
            || !are_distinct(&unit.tables, &record_types)
        {
            return None;
        }
        let escapes = |&caller: &FunctionId| Escapes::new(&unit.functions[caller]);
        let callers = others.get_or_insert_with(|| Vec::from_iter(callers.iter().map(escapes)));
        let (fate, known_type) = fate_in(callers, id, position)?;
        let has_one_type = is_struct && known_type == record_types.first().copied();
        let gains = if is_struct {
            fate.is_read || fate.is_passed
        } else {
            fate.is_read && !fate.is_passed
        };
        (gains && !fate.is_stored && (are_all_fresh || has_one_type)).then_some((
            position,
            record_types,
            fate,
        ))
    };
    let mut records = (0..function.results.len()).filter(|&at| function.results[at] == Ty::Record);
    let Some((position, record_types, fate)) = records.find_map(candidate) else { return false };
    let types = part_types(&unit.tables, &record_types);
    for &caller in callers {
        receive_parts(&mut unit.functions[caller], id, position, &record_types, &types, &fate);
    }
    return_parts(&mut unit.functions[id], &mut unit.tables, position, &record_types);
    unit.functions[id].results.splice(position..=position, types);
    true
}

pub fn words(types: &[Ty]) -> usize {
    types.iter().map(|&ty| 1 + usize::from(ty == Ty::Tagged)).sum()
}

/// The record types that the function makes and returns at a position, and whether it returns
/// nothing else there but what it has from a call of itself.
fn returned_record_types(
    own: &Escapes<'_>,
    id: FunctionId,
    position: usize,
) -> Option<(RecordTypes, bool)> {
    let (mut record_types, mut are_all_fresh) = (RecordTypes::new(), true);
    for (_, exit) in own.function.body.insts(&own.cfg).filter(|(_, inst)| inst.op == Op::Return) {
        let record = exit.args[position];
        match own.definitions.get(record) {
            Some(maker) if let Some(made) = record_types_made(&maker.op) => {
                record_types.extend(made)
            }
            Some(call) if call.op == Op::Call(id) && call.results[position] == record => {}
            _ => {
                let made = own.function.body.vars[record].record_type;
                record_types.extend(made.filter(|_| own.may_be_fresh(record)));
                are_all_fresh = false;
            }
        }
    }
    (!record_types.is_empty()).then_some((record_types, are_all_fresh))
}

/// What the callers do with a result, and its type if one of them knows that it has but one.
/// `None` if there is a tail call.
fn fate_in(
    callers: &[Escapes<'_>],
    callee: FunctionId,
    position: usize,
) -> Option<(Fate, Option<RecordTypeId>)> {
    let (mut fate, mut known_type) = (Fate::default(), None);
    for caller in callers {
        let body = &caller.function.body;
        for (_, call) in
            body.insts(&caller.cfg).filter(|(_, inst)| inst.op.callee() == Some(callee))
        {
            let record = *call.results.get(position)?;
            caller.follow(record, &mut fate);
            known_type = known_type.or(body.vars[record].record_type);
        }
    }
    Some((fate, known_type))
}

/// Makes each call of `callee` put the record together again from its parts.
fn receive_parts(
    caller: &mut Function,
    callee: FunctionId,
    position: usize,
    record_types: &RecordTypes,
    types: &[Ty],
    fate: &Fate,
) {
    let cfg = Cfg::new(&caller.body);
    let calls = caller.body.insts(&cfg).filter(|(_, inst)| inst.op == Op::Call(callee));
    for at in Vec::from_iter(calls.map(|(at, _)| at)).into_iter().rev() {
        let (parts, maker): (Vars, _) =
            (types.iter().map(|&ty| caller.var(ty)).collect(), assemble(record_types));
        if let Op::New(record_type) = maker {
            fate.describe(caller, record_type, &parts);
        }
        let data = &mut caller.body.blocks[at.block];
        let call = &mut data.insts[at.index];
        let record = call.results.remove(position);
        call.results.insert_from_slice(position, &parts);
        let maker = Inst::new(maker, &parts, &[record], call.site);
        let (block, index) = if at.index + 1 == data.insts.len() {
            (data.targets[0], 0)
        } else {
            (at.block, at.index + 1)
        };
        caller.body.blocks[block].insts.insert(index, maker);
    }
}

fn return_parts(
    function: &mut Function,
    tables: &mut Tables,
    position: usize,
    record_types: &RecordTypes,
) {
    let cfg = Cfg::new(&function.body);
    let definitions = Definitions::new(&function.body, &cfg);
    let returns = function.body.insts(&cfg).filter(|(_, inst)| inst.op == Op::Return);
    let makers =
        returns.map(|(at, inst)| (at.block, definitions.get(inst.args[position]).cloned()));
    for (block, maker) in Vec::from_iter(makers) {
        let mut exit = function.body.blocks[block].insts.pop().expect("it returns");
        let (mut write, record) = (function.writer(block, exit.site), exit.args.remove(position));
        let parts = take_apart(&mut write, tables, record_types, record, maker.as_ref());
        exit.args.insert_from_slice(position, &parts);
        write.push(exit);
    }
}
