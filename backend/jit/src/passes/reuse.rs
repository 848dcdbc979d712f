//! Reuse analysis: a new record that copies fields of a dying one becomes an update of that one,
//! which is done in place if it is unique.
//!
//! ```text
//! x = load.x p              q = update(.y) p, 7
//! q = new Point x, 7   =>
//! ```
//!
//! Nested updates are then fused. One whose result only goes back where its target came from
//! becomes a single update with a path, so `a[i].y = 7` tests two reference counts and makes one
//! store.
//!
//! See "Perceus: Garbage Free Reference Counting with Reuse" (Reinking, Xie, de Moura and Leijen).

use foldhash::{HashMap, HashSet};
use ribo_runtime::ssa::{Block, Cfg, Position, Uses, Var, Vars};

use super::analysis::drains::Drains;
use super::edit::{Definitions, remove_dead_code};
use super::sink::{MAX_COPIES, move_to_uses};
use crate::mir::{Body, Function, Inst, Op, Part, Tables, Ty, Update};

/// A record with more uses than this is left alone, which bounds the work.
const MAX_USES: usize = 256;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let reused = reuse_records(function, tables);
    if !reused.is_empty() {
        // A field that one branch changes and another keeps is best read only in the first.
        move_to_uses(function, |function, inst| {
            let is_moved = matches!(inst.op, Op::Load(Part::Field(..)))
                && reused.contains(&inst.args[0])
                && function.ty(inst.results[0]).is_counted();
            if is_moved { MAX_COPIES } else { 0 }
        });
    }
    let mut changed = !reused.is_empty();
    while fuse_paths(function) {
        changed = true;
    }
    changed
}

/// Returns the records that are now updated.
fn reuse_records(function: &mut Function, tables: &Tables) -> HashSet<Var> {
    let (cfg, body) = (Cfg::new(&function.body), &function.body);
    let (definitions, defining_blocks, uses) =
        (Definitions::new(body, &cfg), body.defining_blocks(&cfg), body.uses(&cfg));
    let mut updates = HashMap::<Var, Vec<(Position, Inst)>>::default();
    for (at, inst) in body.insts(&cfg) {
        let Op::New(record_type) = inst.op else { continue };
        let source = |slot: usize| {
            definitions
                .get(inst.args[slot])
                .filter(|load| load.op == Op::Load(Part::Field(record_type, slot as u32)))
                .map(|load| load.args[0])
        };
        let Some(old) = (0..inst.args.len())
            .filter_map(source)
            .max()
            .filter(|&old| !function.is_constant(old) && uses[old].len() <= MAX_USES)
        else {
            continue;
        };
        let changed: Vec<_> = (0..inst.args.len())
            .filter(|&slot| {
                !source(slot).is_some_and(|other| is_same_place(&definitions, other, old))
            })
            .collect();
        let reaches = |from: Position, to: Position| reaches(body, from, to, defining_blocks[old]);
        let is_in_the_way = |&user: &Position| match body.inst(user).op {
            Op::Load(_) | Op::Stamp => reaches(at, user),
            _ => reaches(at, user) || reaches(user, at),
        };
        // A record that stays where it was loaded from is shared, and a new one is cheaper than a
        // copy.
        let is_put_back = || {
            uses[inst.results[0]].iter().map(|&user| body.inst(user)).any(|user| match user.op {
                Op::DictPut { .. } => user.args.last() == inst.results.first(),
                _ => matches!(user.op, Op::Update(_) | Op::New(_)),
            })
        };
        let others = updates.get(&old).into_iter().flatten().map(|(other, _)| other);
        if changed.iter().any(|&slot| tables[record_type].kinds[slot].is_none())
            || reaches(at, at)
            || uses[old].iter().chain(others).any(is_in_the_way)
            || (definitions.get(old).is_some_and(|load| matches!(load.op, Op::Load(_)))
                && !is_put_back())
        {
            continue;
        }
        let update = Update {
            path: Vec::new(),
            replaced: changed.iter().map(|&slot| Part::Field(record_type, slot as u32)).collect(),
        };
        let args: Vars =
            [old].into_iter().chain(changed.iter().map(|&slot| inst.args[slot])).collect();
        updates
            .entry(old)
            .or_default()
            .push((at, Inst::new(Op::Update(update.into()), &args, &inst.results, inst.site)));
    }
    let reused = updates.keys().copied().collect();
    for (at, update) in updates.into_values().flatten() {
        function.body.blocks[at.block].insts[at.index] = update;
    }
    reused
}

/// Whether two references were loaded from the same slot. `simplify` may have mixed up their
/// fields.
fn is_same_place(definitions: &Definitions<'_>, a: Var, b: Var) -> bool {
    a == b
        || definitions.get(a).zip(definitions.get(b)).is_some_and(|(a, b)| {
            matches!(a.op, Op::Load(_))
                && a.op == b.op
                && a.args[1..] == b.args[1..]
                && is_same_place(definitions, a.args[0], b.args[0])
        })
}

/// Whether `to` can run after `from`, before `home` defines its variables anew.
fn reaches(body: &Body, from: Position, to: Position, defining_block: Block) -> bool {
    if from.block == to.block && from.index < to.index {
        return true;
    }
    if to.block == defining_block {
        return false;
    }
    let (mut seen, mut pending) = (HashSet::default(), body.blocks[from.block].targets.to_vec());
    while let Some(block) = pending.pop() {
        if block == to.block {
            return true;
        }
        if block != defining_block && seen.insert(block) {
            pending.extend(&body.blocks[block].targets);
        }
    }
    false
}

/// Lengthens paths by one step.
fn fuse_paths(function: &mut Function) -> bool {
    let cfg = Cfg::new(&function.body);
    let finder = Finder {
        function,
        definitions: Definitions::new(&function.body, &cfg),
        uses: function.body.uses(&cfg),
        drains: Drains::new(function, &cfg),
    };
    let mut fusions = Vec::new();
    // An update that is fused in this round is not also moved into another.
    let mut busy = HashSet::<Var>::default();
    for (at, outer) in function.body.insts(&cfg) {
        let Op::Update(update) = &outer.op else { continue };
        let (indices, values) =
            outer.args[1..].split_at(outer.args.len() - 1 - update.replaced.len());
        let chain =
            |(&part, &value): (&Part, &Var)| finder.chain(at, outer.args[0], part, indices, value);
        let chains: Vec<_> = update
            .replaced
            .iter()
            .zip(values)
            .map(|place| chain(place).filter(|_| update.path.is_empty()))
            .collect();
        if chains.iter().flatten().flatten().any(|inner| busy.contains(&inner.results[0])) {
            busy.insert(outer.results[0]);
        } else if chains.iter().any(Option::is_some) {
            busy.insert(outer.results[0]);
            fusions.push((at, fused(outer, update, indices, values, chains)));
        }
    }
    let changed = !fusions.is_empty();
    for (at, mut steps) in fusions.into_iter().rev() {
        for index in 1..steps.len() {
            let between = function.var(function.ty(steps[0].args[0]));
            (steps[index - 1].results[0], steps[index].args[0]) = (between, between);
        }
        function.body.blocks[at.block].insts.splice(at.index..=at.index, steps);
    }
    remove_dead_code(function, &cfg);
    changed
}

/// The updates that do the work of `outer`, still to be chained together.
fn fused(
    outer: &Inst,
    update: &Update,
    indices: &[Var],
    values: &[Var],
    chains: Vec<Option<Vec<&Inst>>>,
) -> Vec<Inst> {
    let step = |update: Update, args: &[Var]| {
        Inst::new(
            Op::Update(update.into()),
            &[&outer.args[..1], indices, args].concat(),
            &outer.results,
            outer.site,
        )
    };
    let plain =
        update.replaced.iter().zip(values).zip(&chains).filter(|(_, chain)| chain.is_none());
    let (replaced, plain_values): (Vec<Part>, Vec<Var>) =
        plain.map(|((&part, &value), _)| (part, value)).unzip();
    // The plain replacements come first: they fill any slots that were moved out of.
    let mut steps = Vec::from_iter(
        (!replaced.is_empty()).then(|| step(Update { path: Vec::new(), replaced }, &plain_values)),
    );
    for (&part, chain) in update.replaced.iter().zip(&chains) {
        for inner in chain.iter().flatten() {
            let Op::Update(deeper) = &inner.op else { continue };
            steps.push(step(
                Update {
                    path: [&[part], &deeper.path[..]].concat(),
                    replaced: deeper.replaced.clone(),
                },
                &inner.args[1..],
            ));
        }
    }
    steps
}

struct Finder<'a> {
    function: &'a Function,
    definitions: Definitions<'a>,
    uses: Uses,
    drains: Drains,
}

impl<'a> Finder<'a> {
    /// The updates, in order, that make `value` from the part of `parent` that it is to replace.
    fn chain(
        &self,
        at: Position,
        parent: Var,
        part: Part,
        indices: &[Var],
        mut value: Var,
    ) -> Option<Vec<&'a Inst>> {
        let mut chain = Vec::new();
        loop {
            let inst = self.definitions.get(value)?;
            if inst.op == Op::Load(part) && inst.args[0] == parent && inst.args[1..] == *indices {
                chain.reverse();
                let reads = self.uses[parent]
                    .iter()
                    .take(MAX_USES)
                    .map(|&user| self.function.body.inst(user));
                let mut reads = reads.filter(|read| read.op == inst.op).map(|read| read.results[0]);
                // An update with a path reads its whole parent, so `ownership` could then take no
                // element out of it.
                let must_be_taken = |read: Var| {
                    self.gives_up_a_part(read)
                        || (read != value
                            && self.function.ty(read) == Ty::Array
                            && self.is_updated(read))
                };
                return Some(chain).filter(|chain| !chain.is_empty() && !reads.any(must_be_taken));
            }
            if !matches!(inst.op, Op::Update(_))
                || self.uses[value].len() != 1
                || self.definitions.position(value)?.block != at.block
            {
                return None;
            }
            chain.push(inst);
            value = inst.args[0];
        }
    }

    fn is_updated(&self, var: Var) -> bool {
        let mut users = self.uses[var].iter().map(|&user| self.function.body.inst(user));
        self.drains.is_replaced[var] || users.any(|user| user.args[0] == var && user.op.updates(0))
    }

    /// Whether something inside `whole` is read to be changed, which needs `whole` taken out first.
    fn gives_up_a_part(&self, whole: Var) -> bool {
        let users = |var: Var| self.uses[var].iter().map(|&user| self.function.body.inst(user));
        let mut parts = users(whole)
            .filter(|user| matches!(user.op, Op::Load(_)))
            .map(|load| load.results[0])
            .filter(|&part| self.function.is_counted(part));
        parts.any(|part| {
            users(part).any(|user| matches!(user.op, Op::Jump | Op::Call(_)))
                || self.is_updated(part)
                || self.gives_up_a_part(part)
        })
    }
}
