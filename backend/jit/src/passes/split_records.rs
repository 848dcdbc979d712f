//! Scalar replacement across jumps: a parameter that is always a fresh record becomes its fields.
//!
//! The record is made again from them at the head of the block. `simplify` then reads the fields
//! directly and drops it, or `sink` moves it to where it is really needed.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var, Vars};
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::HOLE;

use super::edit::Definer;
use crate::mir::{FormId, Function, Inst, Loops, Op, Part, Tables, Ty, Writer};

const MAX_FIELDS: usize = 48;
const MAX_FORMS: usize = 6;

pub type Forms = BTreeSet<FormId>;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let chosen = choose(function, tables, &cfg);
    let definer = Definer::new(&function.body, &cfg);
    let passed =
        chosen.iter().flat_map(|(&param, (block, _))| function.body.incoming(&cfg, *block, param));
    let mut makers: IndexMap<Var, Inst, RandomState> =
        passed.filter_map(|arg| Some((arg, definer.get(arg)?.clone()))).collect();
    for (&param, (block, forms)) in &chosen {
        let parts: Vars =
            part_types(tables, forms).into_iter().map(|ty| function.param(*block, ty)).collect();
        let maker = Inst::new(assemble(forms), &parts, &[param], SiteId::default());
        function.body.blocks[*block].insts.insert(0, maker.clone());
        makers.insert(param, maker);
    }
    for (&param, (block, forms)) in &chosen {
        let index = function.body.blocks[*block]
            .params
            .iter()
            .position(|&other| other == param)
            .expect("it is a parameter");
        function.body.blocks[*block].params.remove(index);
        for &from in cfg.predecessors(*block) {
            let mut jump = function.body.blocks[from].insts.pop().expect("it ends in a jump");
            let record = jump.args.remove(index);
            let mut write = function.writer(from, jump.site);
            jump.args.extend(take_apart(&mut write, tables, forms, record, makers.get(&record)));
            write.push(jump);
        }
    }
    !chosen.is_empty()
}

/// The forms that an instruction may make, if it makes a record.
pub fn forms_made(op: &Op) -> Option<&[FormId]> {
    match op {
        Op::New(form) => Some(std::slice::from_ref(form)),
        Op::OneOf(forms) => Some(forms),
        _ => None,
    }
}

/// Whether the forms can be told apart by their stamps.
pub fn are_distinct(tables: &Tables, forms: &Forms) -> bool {
    forms.len() <= MAX_FORMS
        && forms.iter().map(|&form| tables[form].stamp).collect::<BTreeSet<_>>().len()
            == forms.len()
}

/// The instruction that makes a record from its parts.
pub fn assemble(forms: &Forms) -> Op {
    match forms.first() {
        Some(&form) if forms.len() == 1 => Op::New(form),
        _ => Op::OneOf(forms.iter().copied().collect()),
    }
}

/// The stamp, if there are several forms, then the fields of each.
pub fn part_types(tables: &Tables, forms: &Forms) -> Vec<Ty> {
    let fields = forms.iter().flat_map(|&form| tables[form].kinds.iter().map(|&kind| Ty::of(kind)));
    (forms.len() > 1).then_some(Ty::Int).into_iter().chain(fields).collect()
}

/// The parts of `record`. Unless its `maker` made it from parts, it has the only form.
pub fn take_apart(
    write: &mut Writer<'_>,
    tables: &mut Tables,
    forms: &Forms,
    record: Var,
    maker: Option<&Inst>,
) -> Vars {
    let made = maker.and_then(|maker| Some((forms_made(&maker.op)?, &maker.args[..])));
    let mut parts =
        Vars::from_iter((forms.len() > 1).then(|| write.value(Op::Stamp, &[record], Ty::Int)));
    for &form in forms {
        let is_made = made.is_none_or(|(made, _)| made.contains(&form));
        for (slot, &kind) in (0..).zip(tables[form].kinds.clone().iter()) {
            parts.push(match Ty::of(kind) {
                ty if is_made => write.value(Op::Load(Part::Field(form, slot)), &[record], ty),
                ty => placeholder(write, tables, ty),
            });
        }
    }
    parts
}

/// A value for a field of a form that the record does not have. It is never read, but is counted.
fn placeholder(write: &mut Writer<'_>, tables: &mut Tables, ty: Ty) -> Var {
    match ty {
        Ty::Text => write.function.bits_of(ty, HOLE),
        Ty::Array | Ty::Record => write.function.object(tables, ty, Constant::empty_array()),
        Ty::Tagged => {
            let zero = write.function.int(0);
            write.value(Op::Box(Kind::Null), &[zero], ty)
        }
        _ => write.function.bits_of(ty, 0),
    }
}

/// The parameters to split, in the order of their blocks.
fn choose(
    function: &Function,
    tables: &Tables,
    cfg: &Cfg,
) -> IndexMap<Var, (Block, Forms), RandomState> {
    let body = &function.body;
    let params = cfg.order()[1..]
        .iter()
        .flat_map(|&block| body.blocks[block].params.iter().map(move |&param| (param, block)));
    let mut chosen: IndexMap<_, _, _> = params
        .filter(|&(param, _)| function.ty(param) == Ty::Record)
        .map(|(param, block)| (param, (block, Forms::new())))
        .collect();
    if chosen.is_empty() {
        return chosen;
    }
    let (definer, uses, loops) = (Definer::new(body, cfg), body.uses(cfg), Loops::new(cfg));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut refused = BTreeSet::new();
        for index in 0..chosen.len() {
            let (&param, &(block, _)) = chosen.get_index(index).expect("the index is in range");
            let own_loop = loops.around(block).filter(|own| own.header == block);
            let (mut forms, mut is_possible) = (chosen[index].1.clone(), true);
            for (arg, &from) in body.incoming(cfg, block, param).zip(cfg.predecessors(block)) {
                match (
                    definer.get(arg).and_then(|maker| forms_made(&maker.op)),
                    chosen.get(&arg),
                    body.vars[param].form,
                ) {
                    (Some(made), ..) => forms.extend(made),
                    (_, Some((_, passed)), _) => forms.extend(passed),
                    // What a loop starts with can be taken apart once, if its form is known.
                    (.., Some(form)) if own_loop.is_some_and(|own| !own.contains(cfg, from)) => {
                        _ = forms.insert(form)
                    }
                    _ => is_possible = false,
                }
            }
            let (mut is_read, mut is_needed_each_turn) = (false, false);
            for &user in &uses[param] {
                let inst = body.inst(user);
                let passed_to = || {
                    inst.args
                        .iter()
                        .zip(&body.blocks[body.blocks[user.block].targets[0]].params)
                        .filter(|(arg, _)| **arg == param)
                };
                let only_reads = matches!(inst.op, Op::Load(_) | Op::Stamp)
                    || (inst.op == Op::Jump
                        && passed_to().all(|(_, next)| chosen.contains_key(next)));
                is_read |= only_reads;
                is_needed_each_turn |=
                    !only_reads && own_loop.is_some_and(|own| own.contains(cfg, user.block));
            }
            if !is_possible
                || !is_read
                || is_needed_each_turn
                || !are_distinct(tables, &forms)
                || part_types(tables, &forms).len() > MAX_FIELDS
            {
                refused.insert(param);
            }
            changed |= forms.len() > chosen[index].1.len();
            chosen[index].1 = forms;
        }
        chosen.retain(|param, _| !refused.contains(param));
        changed |= !refused.is_empty();
    }
    chosen
}
