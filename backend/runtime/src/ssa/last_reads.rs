//! Liveness of fields and elements: finds the last read of each slot of a parent.
//!
//! From there on the value may be moved out of a unique parent, which keeps it unique. That is why
//! `rows[i] = rows[i].push(x)` appends in place: between the read of `rows[i]` and the write that
//! replaces it, nothing looks at the slot.

use cranelift_entity::SecondaryMap;

use super::{Block, Body, Cfg, Inst, Position, Uses, Var};

/// What [`last_reads`] needs to know about a set of operations.
pub trait Projections: Clone + PartialEq {
    /// Whether equal arguments always give equal results.
    fn is_function(&self) -> bool;

    /// Whether this reads one slot of its first argument. A second argument says which.
    fn is_projection(&self) -> bool;

    /// Whether this projection reads an array, so that its second argument is an integer.
    fn reads_element(&self) -> bool;

    /// Whether it gains from this argument being unique.
    fn may_update(&self, index: usize) -> bool;

    /// What `user`, whose first argument is the parent, does with the slot that `read` read.
    /// `same` tells whether two variables are known to be equal.
    fn slot_use(user: &Inst<Self>, read: &Inst<Self>, same: &dyn Fn(Var, Var) -> bool) -> SlotUse;
}

/// What [`last_reads`] needs to know about a variable.
pub trait Described: PartialEq {
    /// Whether it cannot hold a reference. Reading it then reads no slot that is worth emptying.
    fn is_plain(&self) -> bool;
}

impl Described for () {
    fn is_plain(&self) -> bool {
        false
    }
}

/// How an instruction's result follows from its first argument, where that is an index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rise {
    Increment,
    /// It is a positive multiple.
    Scale,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotUse {
    /// It ignores the slot, or overwrites it.
    Ignores,
    /// It does not look at the slot, but its result may still hold it.
    Propagates,
    Reads,
}

/// How far apart two computations are compared, and how many updates a slot is followed through.
const MAX_DEPTH: u32 = 6;
/// A parent with more uses than this is left alone, which bounds the work.
const MAX_USES: usize = 512;
/// The same for an update that a slot is followed through.
const MAX_UPDATE_USES: usize = 8;

/// Finds the projections, among those with a `wanted` result, that are the last read of their slot,
/// and returns their results. It edits the body so that there are more of them:
///
/// - Where the only later reads of a slot repeat an earlier one, the earlier result serves them all.
/// - Where a slot outlives its read, but not an update of what was read, one more read goes before
///   that update, only to empty the slot. Its result is described by `emptied`, and may be a hole.
///
/// A loop in which an array's index [rises](Rise) in every iteration never comes back to a slot.
pub fn last_reads<Op: Projections, T: Clone + Described>(
    body: &mut Body<Op, T>,
    cfg: &Cfg,
    wanted: impl Fn(&Body<Op, T>, Var) -> bool,
    rise: impl Fn(&Body<Op, T>, &Inst<Op>) -> Option<Rise>,
    emptied: T,
) -> SecondaryMap<Var, bool> {
    let reads = body
        .insts(cfg)
        .filter(|(_, inst)| inst.op.is_projection() && wanted(body, inst.results[0]));
    let reads: Vec<Position> = reads.map(|(at, _)| at).collect();
    let (mut last, mut is_repeat) = (SecondaryMap::new(), SecondaryMap::<Var, bool>::new());
    if reads.is_empty() {
        return last;
    }
    let (definitions, defining_blocks, mut uses) =
        (body.definitions(cfg), body.defining_blocks(cfg), body.uses(cfg));
    let mut outliving = Vec::new();
    for at in reads {
        let (parent, result) = (body.inst(at).args[0], body.inst(at).results[0]);
        if is_repeat[result] || uses[parent].len() > MAX_USES {
            continue;
        }
        let search = Search::new(body, cfg, &definitions, &defining_blocks, &uses, at);
        let Some(repeats) = search
            .readers_from(at.next())
            .filter(|&reader| reader != at || !search.never_revisits_slots(&defining_blocks, &rise))
            .map(|reader| search.is_repeat(reader).then_some(reader))
            .collect::<Option<Vec<_>>>()
        else {
            outliving.push(at);
            continue;
        };
        last[result] = true;
        for repeat in repeats {
            is_repeat[forward(body, &mut uses, at, repeat)] = true;
        }
    }
    let mut extra_reads = Vec::new();
    for at in outliving {
        let search = Search::new(body, cfg, &definitions, &defining_blocks, &uses, at);
        extra_reads
            .extend(search.updates_of_dead_slot().map(|update| (update, body.inst(at).clone())));
    }
    extra_reads.sort_by_key(|(before, _)| std::cmp::Reverse(before.index));
    for (before, mut read) in extra_reads {
        read.results[0] = body.vars.push(emptied.clone());
        last[read.results[0]] = true;
        body.blocks[before.block].insts.insert(before.index, read);
    }
    remove(body, &is_repeat);
    last
}

/// Lets each of `reads` serve the later reads that repeat it, even if the slot has other readers.
pub fn merge_repeats<Op: Projections, T: Described>(
    body: &mut Body<Op, T>,
    cfg: &Cfg,
    reads: &[Position],
) {
    let (definitions, defining_blocks, mut uses) =
        (body.definitions(cfg), body.defining_blocks(cfg), body.uses(cfg));
    let mut is_repeat = SecondaryMap::<Var, bool>::new();
    for &at in reads {
        let search = Search::new(body, cfg, &definitions, &defining_blocks, &uses, at);
        let users = uses[search.parent()].iter().take(MAX_USES).copied();
        let repeats = Vec::from_iter(users.filter(|&user| search.is_repeat(user)));
        if !is_repeat[body.inst(at).results[0]] {
            repeats
                .into_iter()
                .for_each(|repeat| is_repeat[forward(body, &mut uses, at, repeat)] = true);
        }
    }
    remove(body, &is_repeat);
}

/// Gives the result of `read` to the users of its `repeat`, and returns the result that is now
/// unused.
fn forward<Op, T>(
    body: &mut Body<Op, T>,
    uses: &mut Uses,
    read: Position,
    repeat: Position,
) -> Var {
    let (parent, [new, old]) =
        (body.inst(read).args[0], [read, repeat].map(|at| body.inst(at).results[0]));
    uses[parent].retain(|&mut user| user != repeat);
    for user in std::mem::take(&mut uses[old]) {
        let args = &mut body.blocks[user.block].insts[user.index].args;
        args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = new);
        uses[new].push(user);
    }
    old
}

fn remove<Op, T>(body: &mut Body<Op, T>, is_unused: &SecondaryMap<Var, bool>) {
    for data in body.blocks.values_mut() {
        data.insts.retain(|inst| !inst.results.iter().any(|&result| is_unused[result]));
    }
}

/// Tells where the slot that a projection read is no longer needed.
pub struct SlotLiveness<'a, Op, T> {
    body: &'a Body<Op, T>,
    cfg: &'a Cfg,
    definitions: SecondaryMap<Var, Option<Position>>,
    defining_blocks: SecondaryMap<Var, Block>,
    uses: Uses,
}

impl<'a, Op: Projections, T: Described> SlotLiveness<'a, Op, T> {
    pub fn new(body: &'a Body<Op, T>, cfg: &'a Cfg) -> Self {
        let (definitions, defining_blocks, uses) =
            (body.definitions(cfg), body.defining_blocks(cfg), body.uses(cfg));
        Self { body, cfg, definitions, defining_blocks, uses }
    }

    /// Whether nothing looks at the slot from the start of `block` on, which `read` dominates.
    pub fn is_dead_in(&self, read: Position, block: Block) -> bool {
        let search = Search::new(
            self.body,
            self.cfg,
            &self.definitions,
            &self.defining_blocks,
            &self.uses,
            read,
        );
        let only_empties_it = |reader| {
            let reader = self.body.inst(reader);
            reader.op.is_projection() && self.uses[reader.results[0]].is_empty()
        };
        self.uses[search.parent()].len() <= MAX_USES
            && search.readers_from(Position { block, index: 0 }).all(only_empties_it)
    }
}

/// The search for the instructions that may look at the slot of one read.
struct Search<'a, Op, T> {
    body: &'a Body<Op, T>,
    cfg: &'a Cfg,
    definitions: &'a SecondaryMap<Var, Option<Position>>,
    uses: &'a Uses,
    read: Position,
    /// The block that defines the parent.
    defining_block: Block,
}

impl<'a, Op: Projections, T: Described> Search<'a, Op, T> {
    fn new(
        body: &'a Body<Op, T>,
        cfg: &'a Cfg,
        definitions: &'a SecondaryMap<Var, Option<Position>>,
        defining_blocks: &SecondaryMap<Var, Block>,
        uses: &'a Uses,
        read: Position,
    ) -> Self {
        Self {
            body,
            cfg,
            definitions,
            uses,
            read,
            defining_block: defining_blocks[body.inst(read).args[0]],
        }
    }

    fn parent(&self) -> Var {
        self.body.inst(self.read).args[0]
    }

    /// The instructions from `at` on that may look at the slot.
    fn readers_from(&self, at: Position) -> impl Iterator<Item = Position> {
        let same = |a, b| self.same(a, b, MAX_DEPTH);
        self.among_users_from(at, move |user| self.may_read(user, self.parent(), &same, MAX_DEPTH))
    }

    fn among_users_from(
        &self,
        at: Position,
        test: impl Fn(Position) -> bool,
    ) -> impl Iterator<Item = Position> {
        let mut reached = None;
        self.uses[self.parent()].iter().copied().filter(move |&user| {
            test(user)
                && ((user.block == at.block && user.index >= at.index)
                    || (user.block != self.defining_block
                        && reached
                            .get_or_insert_with(|| self.reached(at.block, self.defining_block))
                            [user.block]))
        })
    }

    /// `holder` is the parent or an update of it, and `same` tells which indices name the slot.
    fn may_read(
        &self,
        user: Position,
        holder: Var,
        same: &dyn Fn(Var, Var) -> bool,
        depth: u32,
    ) -> bool {
        let user = self.body.inst(user);
        match Op::slot_use(user, self.body.inst(self.read), same) {
            _ if user.args[1..].contains(&holder) => true,
            SlotUse::Ignores => false,
            _ if user.op.is_projection() && self.body.vars[user.results[0]].is_plain() => false,
            SlotUse::Propagates if depth > 0 => {
                let updated = user.results[0];
                let users = &self.uses[updated];
                users.len() > MAX_UPDATE_USES
                    || users.iter().any(|&next| self.may_read(next, updated, same, depth - 1))
            }
            _ => true,
        }
    }

    fn is_repeat(&self, other: Position) -> bool {
        let is_exit = other.index + 1 == self.body.blocks[other.block].insts.len();
        !is_exit
            && self.cfg.precedes(self.read, other)
            && self.same_computation(self.body.inst(other), self.body.inst(self.read), MAX_DEPTH)
    }

    /// The instructions that may update the value that was read, when its parent lives on but
    /// nothing looks at the slot any more.
    fn updates_of_dead_slot(&self) -> impl Iterator<Item = Position> {
        let value = self.body.inst(self.read).results[0];
        self.uses[value].iter().copied().take(16).filter(move |&at| {
            let user = self.body.inst(at);
            let updates = user
                .args
                .iter()
                .enumerate()
                .any(|(index, &arg)| arg == value && user.op.may_update(index));
            updates
                && !user.args.contains(&self.parent())
                && self.readers_from(at.next()).next().is_none()
                && self.among_users_from(at.next(), |_| true).next().is_some()
        })
    }

    /// Whether the read is in a loop, and nothing looks at the slots of its earlier iterations.
    fn never_revisits_slots(
        &self,
        defining_blocks: &SecondaryMap<Var, Block>,
        rise: impl Fn(&Body<Op, T>, &Inst<Op>) -> Option<Rise>,
    ) -> bool {
        // An update at this iteration's index overwrites none of the earlier slots, so its result
        // holds them.
        let sees_earlier_slots = |user| {
            user != self.read
                && !self.is_repeat(user)
                && self.may_read(user, self.parent(), &|_, _| false, MAX_DEPTH)
        };
        self.has_rising_index(defining_blocks, rise)
            && self.among_users_from(self.read.next(), sees_earlier_slots).next().is_none()
    }

    /// Whether the read has a larger index each time that it runs on one parent.
    fn has_rising_index(
        &self,
        defining_blocks: &SecondaryMap<Var, Block>,
        rise: impl Fn(&Body<Op, T>, &Inst<Op>) -> Option<Rise>,
    ) -> bool {
        let read = self.body.inst(self.read);
        let (true, &[_, index]) = (read.op.reads_element(), &read.args[..]) else { return false };
        let source = |var: Var, how: Rise| {
            let inst = self.body.inst(self.definitions[var]?);
            (rise(self.body, inst) == Some(how)).then(|| inst.args[0])
        };
        let index = source(index, Rise::Scale).unwrap_or(index);
        let (header, here) = (defining_blocks[index], self.read.block);
        let Some(position) = self.body.blocks[header].params.iter().position(|&it| it == index)
        else {
            return false;
        };
        let passes_a_larger = |from: Block| {
            let next = self.body.blocks[from].exit().args[position];
            self.all_sources(next, defining_blocks, |it| source(it, Rise::Increment) == Some(index))
        };
        let later = self.reached(here, self.defining_block);
        let mut returns =
            self.cfg.predecessors(header).iter().filter(|&&from| from == here || later[from]);
        returns.all(|&from| passes_a_larger(from)) && !self.reached(here, header)[here]
    }

    /// Whether `test` holds of a variable or, where paths meet, of all that is passed for it.
    fn all_sources(
        &self,
        var: Var,
        defining_blocks: &SecondaryMap<Var, Block>,
        test: impl Fn(Var) -> bool,
    ) -> bool {
        let (mut pending, mut seen) = (vec![var], foldhash::HashSet::default());
        while let Some(var) = pending.pop() {
            if test(var) || !seen.insert(var) {
                continue;
            }
            let block = defining_blocks[var];
            let position = self.body.blocks[block].params.iter().position(|&it| it == var);
            let sources = self.cfg.predecessors(block).iter().map(|&from| &self.body.blocks[from]);
            match position {
                Some(position)
                    if block != Block::ENTRY && sources.clone().all(|it| it.targets.len() == 1) =>
                {
                    pending.extend(sources.map(|from| from.exit().args[position]))
                }
                _ => return false,
            }
        }
        true
    }

    /// The blocks that can follow `start` before `home` defines its variables anew.
    fn reached(&self, start: Block, defining_block: Block) -> SecondaryMap<Block, bool> {
        let mut reached = SecondaryMap::new();
        let mut pending = self.body.blocks[start].targets.to_vec();
        while let Some(block) = pending.pop() {
            let in_scope = block != defining_block && self.cfg.dominates(defining_block, block);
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
