//! Copy-on-write lowering: each functional update becomes a test for uniqueness, which copies a
//! shared object, and a store. An object that was just made or updated, and not retained since,
//! needs no test.
//!
//! ```text
//! b = update([]) a, 0, x        b = unique a
//! c = update([]) b, 1, y   =>   store[] b, 0, x
//!                               store[] b, 1, y
//! ```
//!
//! A part is taken out of such an object without a test too. A new record that replaces another
//! becomes a `Renew`, which overwrites the old one if nothing else holds that.
//!
//! From here on the function is imperative: the order of its loads and stores matters.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Cfg, Var};

use super::analysis::alias::shared_by;
use super::edit::{Definitions, Substitution};
use crate::mir::{Function, Inst, Op, Part, Sharing, Tables, Ty, Update, Writer};

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let (sharings, mut substitution) = (sharings(function, tables, &cfg), Substitution::default());
    let replacements = replacements(function, tables, &cfg);
    for &block in cfg.order() {
        for mut inst in std::mem::take(&mut function.body.blocks[block].insts) {
            let is_fresh =
                inst.args.first().is_some_and(|&target| sharings[target] == Sharing::Unique);
            let mut write = function.writer(block, inst.site);
            match inst.op {
                Op::Update(ref update) => {
                    let ty = write.function.ty(inst.args[0]);
                    let root = if is_fresh {
                        inst.args[0]
                    } else {
                        write.value(Op::Unique, &inst.args[..1], ty)
                    };
                    substitution.insert(inst.results[0], root);
                    store(&mut write, update, root, &inst.args[1..], &replacements);
                }
                Op::Unique if is_fresh => substitution.insert(inst.results[0], inst.args[0]),
                Op::Take(part) if is_fresh && part != Part::Entry => {
                    let hole = write.function.hole();
                    let emptying = [&inst.args[..], &[hole]].concat();
                    write.push(Inst { op: Op::Load(part), ..inst });
                    write.effect(Op::Store(part), &emptying);
                }
                Op::New(_) if replacements.contains_key(&inst.results[0]) => {}
                Op::Push { ref mut sharing, .. } => {
                    *sharing = sharings[inst.args[0]];
                    write.push(inst);
                }
                _ => write.push(inst),
            }
        }
    }
    substitution.apply(&mut function.body);
    function.is_imperative = true;
    true
}

/// The `New`s whose only use is to replace a part, later in the same block.
fn replacements(function: &Function, tables: &Tables, cfg: &Cfg) -> HashMap<Var, Inst> {
    let body = &function.body;
    if !function.insts().any(|inst| matches!(inst.op, Op::Update(_))) {
        return HashMap::default();
    }
    let (definitions, uses) = (Definitions::new(body, cfg), body.uses(cfg));
    let mut found = HashMap::default();
    for (at, inst) in body.insts(cfg) {
        let Op::Update(update) = &inst.op else { continue };
        for &value in &inst.args[inst.args.len() - update.replaced.len()..] {
            if let Some(maker @ &Inst { op: Op::New(record_type), .. }) = definitions.get(value)
                && tables[record_type].is_simple()
                && uses[value].len() == 1
                && definitions.position(value).is_some_and(|made| made.block == at.block)
            {
                found.insert(value, maker.clone());
            }
        }
    }
    found
}

fn sharings(function: &Function, tables: &Tables, cfg: &Cfg) -> SecondaryMap<Var, Sharing> {
    let (body, mut shared) = (&function.body, SecondaryMap::<Var, Sharing>::new());
    body.params().iter().chain(&function.lenders).for_each(|&var| shared[var] = Sharing::Unknown);
    for var in body.vars.keys().filter(|&var| function.is_constant(var)) {
        shared[var] = match function.object_of(tables, var) {
            Some(Constant::Array(elements)) if elements.is_empty() => Sharing::UniqueOrEmpty,
            _ => Sharing::Unknown,
        };
    }
    for (_, inst) in body.insts(cfg) {
        let is_fresh = match &inst.op {
            Op::New(_) | Op::ArrayOf(_) | Op::Update(_) | Op::Push { .. } | Op::Slice(_) => true,
            Op::Unique => true,
            Op::Reserve(_) => {
                shared[inst.results[0]] = Sharing::UniqueOrEmpty;
                true
            }
            Op::Runtime { operation, .. } => {
                use Operation::*;
                matches!(**operation, Range | Repeat | Tile | ArrayOf)
            }
            _ => false,
        };
        inst.results
            .iter()
            .filter(|_| !is_fresh)
            .chain(shared_by(function, inst))
            .filter(|&&var| !function.is_constant(var))
            .for_each(|&var| shared[var] = Sharing::Unknown);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for data in cfg
            .order()
            .iter()
            .map(|&block| &body.blocks[block])
            .filter(|data| data.exit().op == Op::Jump)
        {
            for (&param, &arg) in body.blocks[data.targets[0]].params.iter().zip(&data.exit().args)
            {
                changed |= shared[arg] > shared[param];
                shared[param] = shared[param].max(shared[arg]);
            }
        }
    }
    shared
}

/// `operands` are the indices along the path, then the new values.
fn store(
    write: &mut Writer<'_>,
    update: &Update,
    root: Var,
    mut operands: &[Var],
    replacements: &HashMap<Var, Inst>,
) {
    let mut location = |parent: Var, part: Part| {
        let indices = operands.split_off(..part.index_count()).expect("each element has its index");
        [&[parent], indices].concat()
    };
    let mut parent = root;
    for (depth, &part) in update.path.iter().enumerate() {
        let next = update.path.get(depth + 1).or(update.replaced.first());
        let ty = if next == Some(&Part::Element) { Ty::Array } else { Ty::Record };
        let location = location(parent, part);
        let child = write.value(Op::Load(part), &location, ty);
        parent = write.value(Op::UniqueChild(part), &[&[child], &location[..]].concat(), ty);
    }
    let locations: Vec<_> =
        update.replaced.iter().map(|&part| (part, location(parent, part))).collect();
    for ((part, location), &value) in locations.into_iter().zip(operands) {
        // The old value may be a hole. With the type `Text`, its release first tests for a pointer.
        let is_counted = write.function.ty(value).is_counted();
        let mut old = is_counted.then(|| write.value(Op::Load(part), &location, Ty::Text));
        if let Some(&Inst { op: Op::New(record_type), ref args, site, .. }) =
            replacements.get(&value)
        {
            let args = Vec::from_iter(old.take().into_iter().chain(args.iter().copied()));
            write.push(Inst::new(Op::Renew(record_type), &args, &[value], site));
        }
        write.effect(Op::Store(part), &[&location[..], &[value]].concat());
        old.into_iter().for_each(|old| write.effect(Op::Release, &[old]));
    }
}
