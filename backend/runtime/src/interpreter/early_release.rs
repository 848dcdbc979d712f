//! Lets a caller give up a value during a call, once the callee knows that it will not be needed.
//!
//! ```text
//! fn pop(items) = if items.is_empty() { None } else { Some(items.pop()) }
//! match pop(s.items) { Some(rest) => S(items: rest), None => s }
//! ```
//!
//! The caller needs `s` whole if the result is `None`, so it must hold on to the items during the
//! call, and the callee's update would copy them. Native code avoids that by inlining. Here the
//! callee *announces* the variant that it will return as soon as its path decides that, and the
//! waiting caller at once releases what is dead in its own branch for that variant.

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use ribo_ir::{Comparison, VARIANT_FIELD};

use crate::code::{Constant, Op};
use crate::operation::Operation;
use crate::ssa::{
    Block, Body, Cfg, Inst, Liveness, Position, Projections, SlotLiveness, Var, merge_repeats,
};
use crate::value::Family;

pub(super) type Tag = Arc<str>;

/// These bound the work for each call: its tests of the result, and the fields above an argument.
const MAX_CASES: usize = 8;
const MAX_PATH: usize = 4;

/// What a caller does when its callee announces a variant.
pub(super) struct Case<R> {
    /// `None` for every variant that no earlier case has.
    pub(super) tag: Option<Tag>,
    pub(super) releases: Vec<R>,
    /// The variant that the caller will then return in turn, if that is now decided.
    pub(super) announces: Option<Tag>,
}

pub(super) enum Release<'a> {
    Variable(Var),
    /// The slot that this projection read.
    Slot(&'a Inst<Op>),
}

/// Makes the reads above such a call's arguments serve their repeats. If `s.inner.items` is passed
/// and `s.inner` is read again afterwards, the caller then holds `inner` apart from `s`, and can
/// give up the one slot and then the other.
pub(super) fn keep_parents(body: &mut Body<Op>) {
    let cfg = Cfg::new(body);
    let definitions = body.definitions(&cfg);
    let read_of = |var: Var| definitions[var].filter(|&at| body.inst(at).op.is_projection());
    let tested = body.insts(&cfg).filter(|(_, inst)| reads_tag(inst));
    let calls = tested.filter_map(|(_, read)| definitions[read.args[0]].map(|at| body.inst(at)));
    let mut parents = Vec::new();
    for &arg in calls.filter(|inst| matches!(inst.op, Op::Call { .. })).flat_map(|call| &call.args)
    {
        let path = std::iter::successors(read_of(arg), |&at| read_of(body.inst(at).args[0]));
        parents.extend(path.take(MAX_PATH).skip(1));
    }
    parents.sort_by_key(|at| (cfg.rank(at.block), at.index));
    if !parents.is_empty() {
        merge_repeats(body, &cfg, &parents);
    }
}

fn reads_tag(inst: &Inst<Op>) -> bool {
    matches!(&inst.op, Op::Do(Operation::Field(name)) if &**name == VARIANT_FIELD)
}

/// What a function returns from some block on.
#[derive(Clone, Default, PartialEq)]
enum Returns {
    #[default]
    Anything,
    Variant(Tag),
    /// Every path fails.
    Nothing,
}

pub(super) struct EarlyRelease<'a> {
    body: &'a Body<Op>,
    cfg: &'a Cfg,
    liveness: &'a Liveness,
    definitions: SecondaryMap<Var, Option<Position>>,
    slots: OnceCell<SlotLiveness<'a, Op, ()>>,
    returns: SecondaryMap<Block, Returns>,
    /// Whether anything is updated, or any function called, from each block on.
    updates: SecondaryMap<Block, bool>,
}

impl<'a> EarlyRelease<'a> {
    pub(super) fn new(body: &'a Body<Op>, cfg: &'a Cfg, liveness: &'a Liveness) -> Self {
        let (definitions, slots) = (body.definitions(cfg), OnceCell::new());
        let (returns, updates) = Default::default();
        let mut own = Self { body, cfg, liveness, definitions, slots, returns, updates };
        // The header of a loop comes after its latch here, so the latch may return anything.
        for &block in cfg.order().iter().rev() {
            let data = &body.blocks[block];
            let at_exit = match data.exit().op {
                Op::Return => {
                    own.tag_of(data.exit().args[0]).map_or(Returns::Anything, Returns::Variant)
                }
                Op::TailCall(_) => Returns::Anything,
                _ => Returns::Nothing,
            };
            let later = data.targets.iter().map(|&target| &own.returns[target]);
            own.returns[block] = later.fold(at_exit, Returns::or);
            let updates = |inst: &Inst<Op>| inst.op.may_update(0) && !inst.op.is_projection();
            own.updates[block] = data.insts.iter().any(updates)
                || data.targets.iter().any(|&target| own.updates[target]);
        }
        own
    }

    /// The variant to announce at the start of `block`: it is decided there, and an update follows.
    pub(super) fn announcement(&self, block: Block) -> Option<Tag> {
        let sources = self.cfg.predecessors(block);
        let is_news =
            sources.is_empty() || sources.iter().any(|&from| self.variant(from).is_none());
        self.variant(block).filter(|_| is_news && self.updates[block])
    }

    /// The cases for a call whose result decides the branch that ends its block, if any does
    /// something.
    pub(super) fn cases(&self, call: Position) -> Vec<Case<Release<'a>>> {
        let (mut cases, mut at) = (Vec::new(), call.next());
        let Some(&result) = self.body.inst(call).results.first() else { return cases };
        // What runs between the call and a case's block.
        let mut between = Vec::new();
        while let Some(tag) = self.tested_tag(at.block, result) {
            if cases.len() == MAX_CASES {
                break;
            }
            let data = &self.body.blocks[at.block];
            between.push(&data.insts[at.index..]);
            cases.push(self.case(call, Some(tag), data.targets[0], &between));
            at = Position { block: data.targets[1], index: 0 };
        }
        if !cases.is_empty() {
            cases.push(self.case(call, None, at.block, &between));
        }
        let is_idle = |case: &Case<_>| case.releases.is_empty() && case.announces.is_none();
        if cases.iter().all(is_idle) { Vec::new() } else { cases }
    }

    fn case(
        &self,
        call: Position,
        tag: Option<Tag>,
        block: Block,
        between: &[&[Inst<Op>]],
    ) -> Case<Release<'a>> {
        let is_used_between =
            |var| between.iter().copied().flatten().any(|inst| inst.args.contains(&var));
        let targets = &self.body.blocks[call.block].targets;
        let is_held = |var| targets.iter().any(|&target| self.liveness.is_live_in(target, var));
        let is_needed = |var| self.liveness.is_live_in(block, var);
        let is_at_hand = |&var: &Var| {
            is_held(var)
                || self.definition(var).is_some_and(|inst| matches!(inst.op, Op::Constant(_)))
        };
        let mut releases = Vec::new();
        for &arg in &self.body.inst(call).args {
            let path = std::iter::successors(Some(arg), |&var| {
                Some(self.body.inst(self.read_of(var)?).args[0])
            });
            for var in path.take(MAX_PATH) {
                if is_held(var) && !is_needed(var) && !is_used_between(var) {
                    releases.push(Release::Variable(var));
                }
                let Some(at) = self.read_of(var) else { continue };
                let (read, slots) = (self.body.inst(at), || SlotLiveness::new(self.body, self.cfg));
                if is_needed(read.args[0])
                    && read.args.iter().all(is_at_hand)
                    && !is_used_between(read.args[0])
                    && self.slots.get_or_init(slots).is_dead_in(at, block)
                {
                    releases.push(Release::Slot(read));
                }
            }
        }
        // A part can be moved only out of a unique parent, so the outermost goes first.
        releases.reverse();
        let announces = self.variant(block).filter(|_| self.variant(call.block).is_none());
        Case { tag, releases, announces }
    }

    /// The tag that `block` ends by testing `value` for.
    fn tested_tag(&self, block: Block, value: Var) -> Option<Tag> {
        let exit = self.body.blocks[block].exit();
        let test = self.definition(*exit.args.first().filter(|_| exit.op == Op::Branch)?)?;
        let Op::Do(Operation::Compare { op: Comparison::Eq, .. }) = test.op else { return None };
        let (read, expected) = (self.definition(test.args[0])?, self.definition(test.args[1])?);
        let Op::Constant(Constant::Text(tag)) = &expected.op else { return None };
        (reads_tag(read) && read.args[0] == value).then(|| tag.clone())
    }

    /// The tag of a variant that is made in this function.
    fn tag_of(&self, value: Var) -> Option<Tag> {
        let (Op::Do(Operation::Construct(class)) | Op::Constant(Constant::Bare(class))) =
            &self.definition(value)?.op
        else {
            return None;
        };
        if let Family::Entity { tag, .. } = &class.family { tag.clone() } else { None }
    }

    fn variant(&self, block: Block) -> Option<Tag> {
        if let Returns::Variant(tag) = &self.returns[block] { Some(tag.clone()) } else { None }
    }

    fn read_of(&self, var: Var) -> Option<Position> {
        self.definitions[var].filter(|&at| self.body.inst(at).op.is_projection())
    }

    fn definition(&self, var: Var) -> Option<&'a Inst<Op>> {
        self.definitions[var].map(|at| self.body.inst(at))
    }
}

impl Returns {
    fn or(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Nothing, _) => other.clone(),
            (own, other) if *other == Self::Nothing || own == *other => own,
            _ => Self::Anything,
        }
    }
}
