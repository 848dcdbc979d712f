//! Redundant load elimination and store-to-load forwarding. A repeated test that a child is unique
//! is removed in the same way.
//!
//! ```text
//! store[] a, i, x        store[] a, i, x
//! y = load[] a, i   =>   z = add x, 1
//! z = add y, 1
//! ```
//!
//! It is a forward analysis of the available values, which uses [`AliasAnalysis`] for what a store
//! kills.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::analysis::alias::{AliasAnalysis, Location};
use super::edit::Substitution;
use crate::mir::{Function, Inst, Loops, Op, Tables, Ty};

/// The most locations that are remembered at once.
const MAX_AVAILABLE: usize = 64;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    if !function.insts().any(|inst| matches!(inst.op, Op::Store(_))) {
        return false;
    }
    let cfg = Cfg::new(&function.body);
    let (aliasing, loops) = (AliasAnalysis::new(function, tables, &cfg), Loops::new(&cfg));
    let mut at_exit = SecondaryMap::<Block, Vec<Available>>::new();
    let mut substitution = Substitution::default();
    for &block in cfg.order() {
        let mut sources =
            cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
        let mut available = sources.next().map(|&from| at_exit[from].clone()).unwrap_or_default();
        sources.for_each(|&from| available.retain(|entry| at_exit[from].contains(entry)));
        let enclosing_loop = loops.around(block).filter(|the_loop| the_loop.header == block);
        for inst in enclosing_loop
            .iter()
            .flat_map(|the_loop| &the_loop.blocks)
            .flat_map(|&inner| &function.body.blocks[inner].insts)
        {
            invalidate(&aliasing, &substitution, &mut available, inst);
        }
        for inst in &function.body.blocks[block].insts {
            let location = aliasing.location(inst, |var| substitution.resolve(var));
            let found = available.iter().find(|entry| Some(entry.location) == location);
            match (&inst.op, found) {
                (Op::Load(_), Some(entry))
                    if is_same_word(function.ty(entry.value), function.ty(inst.results[0])) =>
                {
                    substitution.insert(inst.results[0], entry.value)
                }
                (Op::UniqueChild(_), Some(entry)) if entry.is_unique => {
                    substitution.insert(inst.results[0], entry.value)
                }
                // A copy holds what the original did.
                (Op::Unique, _) => {
                    let original = substitution.resolve(inst.args[0]);
                    for entry in
                        available.iter_mut().filter(|entry| entry.location.parent == original)
                    {
                        (entry.location.parent, entry.is_unique) = (inst.results[0], false);
                    }
                }
                _ => {
                    invalidate(&aliasing, &substitution, &mut available, inst);
                    let value = match inst.op {
                        Op::Load(_) | Op::UniqueChild(_) => inst.results.first().copied(),
                        // A stored reference has a root of its own, which must not be mixed with
                        // this one.
                        Op::Store(_) => inst
                            .args
                            .last()
                            .map(|&value| substitution.resolve(value))
                            .filter(|&value| !function.is_counted(value)),
                        _ => None,
                    };
                    available.extend(location.zip(value).map(|(location, value)| Available {
                        location,
                        value,
                        is_unique: matches!(inst.op, Op::UniqueChild(_)),
                    }));
                    available.drain(..available.len().saturating_sub(MAX_AVAILABLE));
                }
            }
        }
        at_exit[block] = available;
    }
    for data in function.body.blocks.values_mut() {
        data.insts.retain(|inst| !inst.results.iter().any(|&result| substitution.contains(result)));
    }
    substitution.apply(&mut function.body);
    !substitution.is_empty()
}

/// The old value at a store is loaded with the type `Text`, only to be released. An available
/// reference of any type serves for that.
fn is_same_word(available: Ty, wanted: Ty) -> bool {
    available == wanted || (wanted == Ty::Text && matches!(available, Ty::Array | Ty::Record))
}

#[derive(Clone, PartialEq, Eq)]
struct Available {
    location: Location,
    value: Var,
    is_unique: bool,
}

/// Drops what `inst` may overwrite, and no longer counts as unique what it may share.
fn invalidate(
    aliasing: &AliasAnalysis<'_>,
    substitution: &Substitution,
    available: &mut Vec<Available>,
    inst: &Inst,
) {
    if let Some(written) =
        aliasing.location(inst, |var| var).filter(|_| !matches!(inst.op, Op::Load(_)))
    {
        // Making one child unique leaves alone those that already are, and a store those that
        // already hold its value.
        let keeps_unique = matches!(inst.op, Op::UniqueChild(_));
        let is_stored = |entry: &Available| {
            matches!(inst.op, Op::Store(_))
                && !entry.is_unique
                && inst.args.last().is_some_and(|&value| substitution.resolve(value) == entry.value)
        };
        available.retain(|entry| {
            (keeps_unique && entry.is_unique)
                || is_stored(entry)
                || !aliasing.may_overlap(entry.location, written)
        });
    }
    available
        .iter_mut()
        .filter(|entry| entry.is_unique)
        .for_each(|entry| entry.is_unique = !aliasing.may_share(inst, entry.value));
}
