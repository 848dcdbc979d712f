//! Scalar replacement of aggregates: a block parameter that is always a fresh record becomes one
//! parameter for each of its fields.
//!
//! ```text
//!   p = new Point x, y          jump x, y -> b1
//!   jump p -> b1         =>   b1(qx, qy):
//! b1(q):                        q = new Point qx, qy
//!   v = load.x q                v = load.x q
//! ```
//!
//! `simplify` then forwards `qx` to the load and drops the record, or `sink` moves it to where it
//! is really needed. A parameter that may be one of several variants also gets a parameter for its
//! stamp.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var, Vars};
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::HOLE;

use super::edit::Definitions;
use crate::mir::{Function, Inst, Loops, Op, Part, RecordTypeId, Tables, Ty, Writer};

const MAX_FIELDS: usize = 48;

pub type RecordTypes = BTreeSet<RecordTypeId>;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let chosen = choose(function, tables, &cfg);
    let definitions = Definitions::new(&function.body, &cfg);
    let passed =
        chosen.iter().flat_map(|(&param, (block, _))| function.body.incoming(&cfg, *block, param));
    let mut makers: IndexMap<Var, Inst, RandomState> =
        passed.filter_map(|arg| Some((arg, definitions.get(arg)?.clone()))).collect();
    for (&param, (block, record_types)) in &chosen {
        let parts: Vars = part_types(tables, record_types)
            .into_iter()
            .map(|ty| function.param(*block, ty))
            .collect();
        let maker = Inst::new(assemble(record_types), &parts, &[param], SiteId::default());
        function.body.blocks[*block].insts.insert(0, maker.clone());
        makers.insert(param, maker);
    }
    for (&param, (block, record_types)) in &chosen {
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
            jump.args.extend(take_apart(
                &mut write,
                tables,
                record_types,
                record,
                makers.get(&record),
            ));
            write.push(jump);
        }
    }
    !chosen.is_empty()
}

/// The record types that an instruction may make, if it makes a record.
pub fn record_types_made(op: &Op) -> Option<&[RecordTypeId]> {
    match op {
        Op::New(record_type) => Some(std::slice::from_ref(record_type)),
        Op::OneOf(record_types) => Some(record_types),
        _ => None,
    }
}

/// Whether the record types can be told apart by their stamps.
pub fn are_distinct(tables: &Tables, record_types: &RecordTypes) -> bool {
    record_types.len() <= Op::MAX_CHOICES
        && record_types
            .iter()
            .map(|&record_type| tables[record_type].stamp)
            .collect::<BTreeSet<_>>()
            .len()
            == record_types.len()
}

/// The instruction that makes a record from its parts.
pub fn assemble(record_types: &RecordTypes) -> Op {
    match record_types.first() {
        Some(&record_type) if record_types.len() == 1 => Op::New(record_type),
        _ => Op::OneOf(record_types.iter().copied().collect()),
    }
}

/// The stamp, if there are several record types, then the fields of each.
pub fn part_types(tables: &Tables, record_types: &RecordTypes) -> Vec<Ty> {
    let fields = record_types
        .iter()
        .flat_map(|&record_type| tables[record_type].kinds.iter().map(|&kind| Ty::of(kind)));
    (record_types.len() > 1).then_some(Ty::Int).into_iter().chain(fields).collect()
}

/// The parts of `record`. Unless its `maker` made it from parts, it has the only record type.
pub fn take_apart(
    write: &mut Writer<'_>,
    tables: &mut Tables,
    record_types: &RecordTypes,
    record: Var,
    maker: Option<&Inst>,
) -> Vars {
    let made = maker.and_then(|maker| Some((record_types_made(&maker.op)?, &maker.args[..])));
    let mut parts = Vars::from_iter(
        (record_types.len() > 1).then(|| write.value(Op::Stamp, &[record], Ty::Int)),
    );
    for &record_type in record_types {
        let is_made = made.is_none_or(|(made, _)| made.contains(&record_type));
        for (slot, &kind) in (0..).zip(tables[record_type].kinds.clone().iter()) {
            parts.push(match Ty::of(kind) {
                ty if is_made => {
                    write.value(Op::Load(Part::Field(record_type, slot)), &[record], ty)
                }
                ty => placeholder(write, tables, ty),
            });
        }
    }
    parts
}

/// A value for a field of a record type that the record does not have. It is never read, but is
/// counted.
pub fn placeholder(write: &mut Writer<'_>, tables: &mut Tables, ty: Ty) -> Var {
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
) -> IndexMap<Var, (Block, RecordTypes), RandomState> {
    let body = &function.body;
    let params = cfg.order()[1..]
        .iter()
        .flat_map(|&block| body.blocks[block].params.iter().map(move |&param| (param, block)));
    let mut chosen: IndexMap<_, _, _> = params
        .filter(|&(param, _)| function.ty(param) == Ty::Record)
        .map(|(param, block)| (param, (block, RecordTypes::new())))
        .collect();
    if chosen.is_empty() {
        return chosen;
    }
    let (definitions, uses, loops) = (Definitions::new(body, cfg), body.uses(cfg), Loops::new(cfg));
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut refused = BTreeSet::new();
        for index in 0..chosen.len() {
            let (&param, &(block, _)) = chosen.get_index(index).expect("the index is in range");
            let enclosing_loop = loops.around(block).filter(|the_loop| the_loop.header == block);
            let (mut record_types, mut is_possible) = (chosen[index].1.clone(), true);
            for (arg, &from) in body.incoming(cfg, block, param).zip(cfg.predecessors(block)) {
                match (
                    definitions.get(arg).and_then(|maker| record_types_made(&maker.op)),
                    chosen.get(&arg),
                    body.vars[param].record_type,
                ) {
                    (Some(made), ..) => record_types.extend(made),
                    (_, Some((_, passed)), _) => record_types.extend(passed),
                    (.., Some(record_type))
                        if matches!(
                            function.object_of(tables, arg),
                            Some(Constant::Record(..))
                        ) =>
                    {
                        _ = record_types.insert(record_type)
                    }
                    // What a loop starts with can be taken apart once, if its record type is known.
                    (.., Some(record_type))
                        if enclosing_loop.is_some_and(|the_loop| !the_loop.contains(cfg, from)) =>
                    {
                        _ = record_types.insert(record_type)
                    }
                    _ => is_possible = false,
                }
            }
            let (mut is_read, mut is_needed_each_iteration) = (false, false);
            for &user in &uses[param] {
                let inst = body.inst(user);
                let passed_to = || {
                    inst.args
                        .iter()
                        .zip(&body.blocks[body.blocks[user.block].targets[0]].params)
                        .filter(|(arg, _)| **arg == param)
                };
                let only_reads = matches!(inst.op, Op::Load(_) | Op::Peek(..) | Op::Stamp)
                    || (inst.op == Op::Jump
                        && passed_to().all(|(_, next)| chosen.contains_key(next)));
                is_read |= only_reads;
                is_needed_each_iteration |= !only_reads
                    && enclosing_loop.is_some_and(|the_loop| the_loop.contains(cfg, user.block));
            }
            if !is_possible
                || !is_read
                || is_needed_each_iteration
                || !are_distinct(tables, &record_types)
                || part_types(tables, &record_types).len() > MAX_FIELDS
            {
                refused.insert(param);
            }
            changed |= record_types.len() > chosen[index].1.len();
            chosen[index].1 = record_types;
        }
        chosen.retain(|param, _| !refused.contains(param));
        changed |= !refused.is_empty();
    }
    chosen
}
