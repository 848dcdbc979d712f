//! A part that is taken out of a unique parent, changed and put back, stays where it is.
//!
//! ```text
//! task = load[] tasks, i             task = load[] tasks, i
//! store[] tasks, i, hole             own = unique_child[] task, tasks, i
//! own = unique task             =>   store.runs own, 0
//! store.runs own, 0
//! store[] tasks, i, own
//! ```
//!
//! Any other hole that is filled before something could see it is not written either. Only a failure
//! that ends the evaluation can leave a block midway, and that frees nothing one by one.

use ribo_runtime::ssa::{Cfg, Var};

use super::analysis::alias::AliasAnalysis;
use crate::mir::{Function, Inst, Op, Tables};

/// How many instructions may lie between a hole and what fills it.
const MAX_DISTANCE: usize = 48;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let is_hole = |inst: &Inst| stored(inst).is_some_and(|it| function.is_hole(it));
    if !function.insts().any(is_hole) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let (aliasing, mut edited) = (AliasAnalysis::new(function, tables, &cfg), Vec::new());
    for &block in cfg.order() {
        let original = &function.body.blocks[block].insts;
        let mut insts = None::<Vec<Inst>>;
        // From the last, so that an inner part is settled before the one around it.
        for hole in (0..original.len()).rev().filter(|&at| is_hole(&original[at])) {
            if let Some(filler) = filler(&aliasing, insts.as_ref().unwrap_or(original), hole) {
                skip_hole(insts.get_or_insert_with(|| original.clone()), hole, filler);
            }
        }
        edited.extend(insts.map(|insts| (block, insts)));
    }
    let changed = !edited.is_empty();
    edited.into_iter().for_each(|(block, insts)| function.body.blocks[block].insts = insts);
    changed
}

/// The position of the store that overwrites the hole, unless something may look at it first.
fn filler(aliasing: &AliasAnalysis<'_>, insts: &[Inst], hole: usize) -> Option<usize> {
    let place = aliasing.location(&insts[hole], |var| var)?;
    for (at, inst) in insts.iter().enumerate().skip(hole + 1).take(MAX_DISTANCE) {
        let may_look = match aliasing.location(inst, |var| var) {
            Some(written) if written == place && stored(inst).is_some() => return Some(at),
            Some(other) => aliasing.may_overlap(place, other) || stored(inst) == Some(place.parent),
            None => !matches!(inst.op, Op::Len | Op::Stamp) && inst.args.contains(&place.parent),
        };
        if may_look {
            return None;
        }
    }
    None
}

fn skip_hole(insts: &mut Vec<Inst>, hole: usize, filler: usize) {
    let (Op::Store(part), [place @ .., value]) = (&insts[filler].op, &insts[filler].args[..])
    else {
        unreachable!("a store fills the hole")
    };
    let was_there = |var: Var| {
        let loads =
            |it: &Inst| it.op == Op::Load(*part) && it.args[..] == *place && it.results[0] == var;
        let mut earlier = insts[..hole].iter().rev().take(MAX_DISTANCE);
        earlier
            .find(|it| loads(it) || stored(it).is_some() || matches!(it.op, Op::UniqueChild(_)))
            .is_some_and(loads)
    };
    let test = (hole..filler).find(|&at| {
        insts[at].op == Op::Unique && insts[at].results[0] == *value && was_there(insts[at].args[0])
    });
    if let Some(test) = test {
        let (op, args) = (Op::UniqueChild(*part), [&insts[test].args[..], place].concat());
        (insts[test].op, insts[test].args) = (op, args.into());
        insts.remove(filler);
    }
    insts.remove(hole);
}

fn stored(inst: &Inst) -> Option<Var> {
    inst.args.last().copied().filter(|_| matches!(inst.op, Op::Store(_)))
}
