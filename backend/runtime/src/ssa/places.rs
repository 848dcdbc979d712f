//! Liveness per place: which reads of a field or an element are the last of that slot.
//!
//! A last read may move its value out of a unique parent, which keeps the value unique. That is why
//! `rows[i] = rows[i].push(x)` appends in place: between the read of `rows[i]` and the write that
//! replaces it, nothing looks at the slot.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Body, Cfg, Inst, Position, Var};

/// What [`last_reads`] needs to know about a set of operations.
pub trait Projections: PartialEq + Sized {
    /// Whether equal arguments always give equal results.
    fn is_function(&self) -> bool;

    /// Whether this reads one slot of its first argument. A second argument says which.
    fn is_projection(&self) -> bool;

    /// Whether `user`, whose first argument is the parent, never looks at the slot that `read` read.
    /// `same` tells whether two variables are known to be equal.
    fn spares(user: &Inst<Self>, read: &Inst<Self>, same: &dyn Fn(Var, Var) -> bool) -> bool;
}

/// How far apart two computations are compared before they count as different.
const COMPARED_DEPTH: u32 = 6;
/// A parent with more uses than this is left alone, which bounds the work.
const MAX_USES: usize = 512;

/// Finds the projections, among those with a `wanted` result, that are the last read of their slot.
///
/// Where the only later reads of a slot repeat an earlier one, their uses are given the earlier
/// result, so that it becomes the last read. The caller removes the dead repeats.
pub fn last_reads<Op: Projections, T: PartialEq>(
    body: &mut Body<Op, T>,
    cfg: &Cfg,
    wanted: impl Fn(&Body<Op, T>, Var) -> bool,
) -> LastReads {
    let reads: Vec<Position> = body
        .insts(cfg)
        .filter(|(_, inst)| inst.op.is_projection() && wanted(body, inst.results[0]))
        .map(|(at, _)| at)
        .collect();
    let mut found = LastReads::default();
    if reads.is_empty() {
        return found;
    }
    let (definitions, homes, mut uses) = (body.definitions(cfg), body.homes(cfg), body.uses(cfg));
    for at in reads {
        let (parent, result) = (body.inst(at).args[0], body.inst(at).results[0]);
        if found.repeats[result] || uses[parent].len() > MAX_USES {
            continue;
        }
        let search = Search { body, cfg, definitions: &definitions };
        let Some(repeats) = search.later_repeats(at, &uses[parent], homes[parent]) else {
            continue;
        };
        found.last[result] = true;
        for repeat in repeats {
            let old = body.inst(repeat).results[0];
            found.repeats[old] = true;
            uses[parent].retain(|&mut user| user != repeat);
            for user in std::mem::take(&mut uses[old]) {
                let args = &mut body.blocks[user.block].insts[user.index].args;
                args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = result);
                uses[result].push(user);
            }
        }
    }
    found
}

/// Both tables are indexed by a projection's result.
#[derive(Default)]
pub struct LastReads {
    pub last: SecondaryMap<Var, bool>,
    /// Projections that are no longer used, and must not run: their slot may be empty.
    pub repeats: SecondaryMap<Var, bool>,
}

struct Search<'a, Op, T> {
    body: &'a Body<Op, T>,
    cfg: &'a Cfg,
    definitions: &'a SecondaryMap<Var, Option<Position>>,
}

impl<Op: Projections, T: PartialEq> Search<'_, Op, T> {
    /// The repeats of the read `at`, or `None` if anything else may read its slot afterwards.
    fn later_repeats(
        &self,
        at: Position,
        users: &[Position],
        home: Block,
    ) -> Option<SmallVec<[Position; 2]>> {
        let read = self.body.inst(at);
        let same = |a, b| self.same(a, b, COMPARED_DEPTH);
        let mut reached = None;
        let mut repeats = SmallVec::new();
        for &user_at in users {
            let user = self.body.inst(user_at);
            let only_first = !user.args[1..].contains(&read.args[0]);
            if only_first && Op::spares(user, read, &same) {
                continue;
            }
            let follows = (user_at.block == at.block && user_at.index > at.index)
                || (user_at.block != home
                    && reached.get_or_insert_with(|| self.reached(at.block, home))[user_at.block]);
            if !follows {
                continue;
            }
            let is_exit = user_at.index + 1 == self.body.blocks[user_at.block].insts.len();
            if is_exit
                || !self.cfg.precedes(at, user_at)
                || !self.same_computation(user, read, COMPARED_DEPTH)
            {
                return None;
            }
            repeats.push(user_at);
        }
        Some(repeats)
    }

    /// The blocks that can follow `start` while the parent, defined in `home`, keeps its value.
    fn reached(&self, start: Block, home: Block) -> SecondaryMap<Block, bool> {
        let mut reached = SecondaryMap::new();
        let mut pending = self.body.blocks[start].targets.to_vec();
        while let Some(block) = pending.pop() {
            let in_scope = block != home && self.cfg.dominates(home, block);
            if in_scope && !std::mem::replace(&mut reached[block], true) {
                pending.extend(&self.body.blocks[block].targets);
            }
        }
        reached
    }

    fn same(&self, a: Var, b: Var, depth: u32) -> bool {
        match (self.definitions[a], self.definitions[b]) {
            _ if a == b => true,
            (Some(a), Some(b)) if depth > 0 => {
                let (a, b) = (self.body.inst(a), self.body.inst(b));
                a.op.is_function() && a.args.len() <= 3 && self.same_computation(a, b, depth - 1)
            }
            _ => false,
        }
    }

    fn same_computation(&self, a: &Inst<Op>, b: &Inst<Op>, depth: u32) -> bool {
        let about = |inst: &Inst<Op>| inst.results.first().map(|&result| &self.body.vars[result]);
        a.op == b.op
            && about(a) == about(b)
            && a.args.len() == b.args.len()
            && a.args.iter().zip(&b.args).all(|(&a, &b)| self.same(a, b, depth))
    }
}
