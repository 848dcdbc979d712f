//! Unboxing of parameters, also known as argument promotion: a struct that a caller makes only to
//! pass it is passed as its fields.
//!
//! ```text
//! f(p): x = load.x p            f(x, y): p = new Point x, y
//! g: p = new Point a, b    =>            x = load.x p
//!    call(f) p                  g: call(f) a, b
//! ```
//!
//! `simplify` then drops the record, and the next round the parameters that nothing uses. Together
//! with `flatten_results`, this keeps a program's state in registers as it passes through calls.

use ribo_runtime::ssa::{Block, Cfg, Position, SiteId, Var, Vars};

use super::analysis::escape::{Escapes, Fate};
use super::flatten_results::words;
use super::scalar_replacement::{RecordTypes, part_types};
use crate::mir::{Function, FunctionId, Inst, Op, Part, RecordTypeId, Ty, Unit};

const MAX_FIELDS: usize = 10;
/// Of all parameters together.
const MAX_WORDS: usize = 16;

/// Drops the unused parameters of `id`, and flattens those that gain by it.
pub fn run(unit: &mut Unit, id: FunctionId, callers: &[FunctionId]) -> bool {
    let changes = choose(unit, id, callers);
    // From the last, so that the positions of the others stay.
    for (position, change) in changes.iter().rev() {
        let record_type = change.as_ref().map(|(record_type, _)| *record_type);
        let types = part_types(&unit.tables, &RecordTypes::from_iter(record_type));
        for &caller in callers {
            pass_parts(&mut unit.functions[caller], id, *position, record_type, &types);
        }
        let function = &mut unit.functions[id];
        let parts: Vars = types.iter().map(|&ty| function.var(ty)).collect();
        let entry = &mut function.body.blocks[Block::ENTRY];
        let param = entry.params.remove(*position);
        entry.params.splice(position..position, parts.iter().copied());
        if let Some((record_type, fate)) = change {
            let maker = Inst::new(Op::New(*record_type), &parts, &[param], SiteId::default());
            entry.insts.insert(0, maker);
            fate.describe(function, *record_type, &parts);
        }
    }
    !changes.is_empty()
}

/// The positions of the parameters to flatten, each with its type, and of those to drop.
fn choose(
    unit: &Unit,
    id: FunctionId,
    callers: &[FunctionId],
) -> Vec<(usize, Option<(RecordTypeId, Fate)>)> {
    let function = &unit.functions[id];
    let (params, own, mut others) = (function.body.params(), Escapes::new(function), None);
    let mut total = words(&Vec::from_iter(params.iter().map(|&param| function.ty(param))));
    let mut changes = Vec::new();
    for (position, &param) in params.iter().enumerate() {
        let passes_it_back = |inst: &Inst| {
            let mut args = inst.args.iter().enumerate();
            inst.op.callee() == Some(id) && args.all(|(at, &arg)| arg != param || at == position)
        };
        // What a cycle of tail calls piles up must still run out of memory.
        if own.users(param).all(passes_it_back) && !is_tail_called(unit, id, callers) {
            changes.push((position, None));
            continue;
        }
        let Some(record_type) = function.body.vars[param].record_type else { continue };
        let fields = words(&part_types(&unit.tables, &RecordTypes::from([record_type])));
        let fate = own.fate(param);
        if fields > MAX_FIELDS
            || total + fields > MAX_WORDS + 1
            || fate.is_stored
            || fate.is_returned
            || may_reuse(&own, record_type)
        {
            continue;
        }
        let escapes = |&caller: &FunctionId| Escapes::new(&unit.functions[caller]);
        let callers = others.get_or_insert_with(|| Vec::from_iter(callers.iter().map(escapes)));
        let args = Vec::from_iter(callers.iter().flat_map(|caller| {
            let calls = caller.function.insts().filter(|inst| inst.op.callee() == Some(id));
            calls.map(move |call| (caller, call.args[position]))
        }));
        let is_fresh = |&(caller, arg): &(&Escapes<'_>, Var)| caller.may_be_fresh(arg);
        let is_param = |(caller, arg): &(&Escapes<'_>, Var)| {
            caller.function.body.params().contains(arg)
                || caller.definitions.get(*arg).is_some_and(|it| matches!(it.op, Op::Argument(_)))
        };
        // A record that lives on in its caller would have to be made anew to be passed further.
        let is_free = !fate.is_passed || args.iter().all(|arg| is_fresh(arg) || is_param(arg));
        if is_free && args.iter().any(is_fresh) {
            total = total + fields - 1;
            changes.push((position, Some((record_type, fate))));
        }
    }
    changes
}

fn is_tail_called(unit: &Unit, id: FunctionId, callers: &[FunctionId]) -> bool {
    callers.iter().any(|&caller| unit.functions[caller].insts().any(|it| it.op == Op::TailCall(id)))
}

/// Whether the function makes a record of this type that outlives it, and so could update the
/// parameter in place of that.
fn may_reuse(own: &Escapes<'_>, record_type: RecordTypeId) -> bool {
    let mut made = own.function.insts().filter(|inst| inst.op == Op::New(record_type));
    made.any(|maker| {
        let fate = own.fate(maker.results[0]);
        fate.is_stored || fate.is_returned
    })
}

/// Replaces one argument of each call of `callee` by its fields, which have these types.
fn pass_parts(
    caller: &mut Function,
    callee: FunctionId,
    position: usize,
    record_type: Option<RecordTypeId>,
    types: &[Ty],
) {
    let cfg = Cfg::new(&caller.body);
    let calls = caller.body.insts(&cfg).filter(|(_, inst)| inst.op.callee() == Some(callee));
    for Position { block, index } in Vec::from_iter(calls.map(|(at, _)| at)).into_iter().rev() {
        let parts: Vars = types.iter().map(|&ty| caller.var(ty)).collect();
        let insts = &mut caller.body.blocks[block].insts;
        let (record, site) = (insts[index].args.remove(position), insts[index].site);
        insts[index].args.insert_from_slice(position, &parts);
        let loads = (0..).zip(parts).filter_map(|(slot, part)| {
            Some(Inst::new(Op::Load(Part::Field(record_type?, slot)), &[record], &[part], site))
        });
        insts.splice(index..index, loads);
    }
}
