//! Borrow inference and the insertion of reference counts, with as few changes of them as the
//! program allows.
//!
//! A variable is *owned*, and released or moved at its last use; or *borrowed* from an owned one
//! that it was loaded from, which then lives as long as it does; or *lent* by the caller or the
//! program, which costs nothing. A parameter is lent unless it is stored, returned or updated, as
//! in "Counting Immutable Beans" (Ullrich and de Moura). A part that is to be updated is taken out
//! of its parent where that is the slot's last read.
//!
//! ```text
//! row = load[] m, i               row = take[] m, i
//! new = push row, x          =>   new = push row, x
//! m2 = update([]) m, i, new       m2 = update([]) m, i, new
//! n = len other                   n = len other
//!                                 release other
//! ```

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use ribo_runtime::Result;
use ribo_runtime::limits;
use ribo_runtime::ssa::{Block, Cfg, Liveness, Rise, Var, last_reads};

use super::analysis::drains::Drains;
use crate::mir::{Body, Function, FunctionId, Immediate, Inst, IntOp, Op, Part, Ty, Unit, VarData};

/// What a function does with a value, in rising order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    #[default]
    Reads,
    Keeps,
    Updates,
}

type Demands = SecondaryMap<FunctionId, Vec<Demand>>;

pub fn run(unit: &mut Unit, functions: &[FunctionId]) -> Result<()> {
    let mut params = Demands::new();
    for &id in functions {
        params[id] = vec![Demand::Reads; unit.functions[id].body.params().len()];
    }
    // Nothing can be released after a tail call.
    for inst in functions.iter().flat_map(|&id| unit.functions[id].insts()) {
        if let Op::TailCall(callee) = inst.op {
            params[callee].fill(Demand::Keeps);
        }
    }
    let (callers, mut pending) = (unit.callers(), Vec::from_iter(functions.iter().rev().copied()));
    while let Some(id) = pending.pop() {
        let function = &unit.functions[id];
        let cfg = Cfg::new(&function.body);
        let demands = demands(function, &cfg, &Drains::new(function, &cfg), &params);
        let found: Vec<_> = function
            .body
            .params()
            .iter()
            .zip(&params[id])
            .map(|(&param, &known)| demands[param].max(known))
            .collect();
        if std::mem::replace(&mut params[id], found) != params[id] {
            pending.extend(&callers[id]);
        }
    }
    functions
        .iter()
        .try_for_each(|&id| insert_counts(&mut unit.functions[id], &params[id], &params))
}

fn demand_of(inst: &Inst, index: usize, params: &Demands) -> Demand {
    match inst.op.callee() {
        Some(callee) => params[callee][index],
        None if inst.op.updates(index) => Demand::Updates,
        None if inst.op.consumes(index) => Demand::Keeps,
        None => Demand::Reads,
    }
}

fn is_projection(inst: &Inst) -> bool {
    matches!(inst.op, Op::Load(_) | Op::Unbox)
}

fn demands(
    function: &Function,
    cfg: &Cfg,
    drains: &Drains,
    params: &Demands,
) -> SecondaryMap<Var, Demand> {
    let (body, mut demands) = (&function.body, SecondaryMap::<Var, Demand>::new());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for data in cfg.order().iter().rev().map(|&block| &body.blocks[block]) {
            for inst in data.insts.iter().rev() {
                for (index, &arg) in
                    inst.args.iter().enumerate().filter(|&(_, &arg)| function.is_counted(arg))
                {
                    // A value can be unique only if what holds it is owned too.
                    let is_updated = inst
                        .results
                        .first()
                        .is_some_and(|&result| demands[result] == Demand::Updates);
                    let demand = match inst.op {
                        Op::Jump => demands[body.blocks[data.targets[0]].params[index]],
                        Op::Load(_) | Op::Unbox | Op::Box(_) | Op::New(_) if is_updated => {
                            Demand::Updates
                        }
                        Op::Load(_) if drains.is_replaced[arg] => Demand::Updates,
                        _ => demand_of(inst, index, params),
                    };
                    changed |= demand > demands[arg];
                    demands[arg] = demands[arg].max(demand);
                }
            }
        }
    }
    demands
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Holding {
    /// Also whatever is not counted at all.
    #[default]
    Lent,
    Owned,
    /// From this owned variable.
    Borrowed(Var),
}

struct Holdings<'a> {
    of: SecondaryMap<Var, Holding>,
    params: &'a Demands,
}

fn insert_counts(function: &mut Function, own_params: &[Demand], params: &Demands) -> Result<()> {
    let cfg = Cfg::new(&function.body);
    let drains = Drains::new(function, &cfg);
    let before = demands(function, &cfg, &drains, params);
    // A dict's value is read under a test, so a later read of it cannot be merged with the one that
    // is updated. It takes the value out instead.
    let mut gives_up_a_part = SecondaryMap::<Var, bool>::new();
    let is_updated = |inst: &&Inst| {
        matches!(inst.op, Op::Load(Part::Entry)) && before[inst.results[0]] == Demand::Updates
    };
    function.insts().filter(is_updated).for_each(|load| gives_up_a_part[load.args[0]] = true);
    let (mut wanted, drained) = (SecondaryMap::<Var, bool>::new(), &drains.is_element);
    for load in function
        .insts()
        .filter(|inst| matches!(inst.op, Op::Load(_)) && function.is_counted(inst.results[0]))
    {
        let (parent, part) = (load.args[0], load.results[0]);
        wanted[part] = function.ty(part) != Ty::Tagged
            && (before[part] == Demand::Updates || gives_up_a_part[parent]);
    }
    let rise = |body: &Body, inst: &Inst| match (&inst.op, body.vars[*inst.args.get(1)?].value?) {
        (Op::Int(IntOp::Add), Immediate::Bits(1)) => Some(Rise::Increment),
        (Op::Int(IntOp::Mul), Immediate::Bits(1..=0xffff)) => Some(Rise::Scale),
        _ => None,
    };
    // The extra reads may find a hole. With the type `Text`, their release first tests for a
    // pointer.
    let maybe_hole = VarData::new(Ty::Text, None);
    let may_take = |_: &Body, part| wanted[part] || drained[part];
    let last = last_reads(&mut function.body, &cfg, may_take, rise, maybe_hole);
    let demands = demands(function, &cfg, &drains, params);
    let mut must_own = SecondaryMap::<Var, bool>::new();
    for var in function.body.vars.keys() {
        let is_optional = drained[var] && !wanted[var];
        must_own[var] = demands[var] == Demand::Updates || (last[var] && !is_optional);
    }
    function
        .body
        .params()
        .iter()
        .zip(own_params)
        .for_each(|(&param, &demand)| must_own[param] = demand > Demand::Reads);
    let mut holdings = Holdings::new(function, &cfg, params, &must_own);
    let mut takes_more = false;
    for inst in function.body.blocks.values_mut().flat_map(|data| &mut data.insts) {
        if let Op::Load(part) = inst.op
            && last[inst.results[0]]
            && holdings.of[inst.args[0]] == Holding::Owned
        {
            inst.op = Op::Take(part);
            takes_more |= !must_own[inst.results[0]];
        }
    }
    while std::mem::take(&mut takes_more)
        || holdings.find_outliving(function, &cfg, &mut must_own)?
    {
        holdings = Holdings::new(function, &cfg, params, &must_own);
    }
    let borrowing = function
        .body
        .blocks
        .values()
        .flat_map(|data| &data.params)
        .filter(|&&param| holdings.of[param] != Holding::Owned);
    function.lenders = borrowing.filter_map(|&param| holdings.owner(param)).collect();
    holdings.insert(function, &cfg)
}

impl<'a> Holdings<'a> {
    fn new(
        function: &Function,
        cfg: &Cfg,
        params: &'a Demands,
        must_own: &SecondaryMap<Var, bool>,
    ) -> Self {
        let (body, mut of) = (&function.body, SecondaryMap::<Var, Holding>::new());
        body.params()
            .iter()
            .filter(|&&param| must_own[param] && function.is_counted(param))
            .for_each(|&param| of[param] = Holding::Owned);
        let defining_blocks = body.defining_blocks(cfg);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (at, inst) in body.insts(cfg) {
                for &result in inst.results.iter().filter(|&&result| function.is_counted(result)) {
                    of[result] = match inst.op {
                        Op::LoadMemo(..) => Holding::Lent,
                        _ if !is_projection(inst) || must_own[result] => Holding::Owned,
                        _ => borrowed_from(&of, inst.args[0]),
                    };
                }
                let (Op::Jump, &[target]) = (&inst.op, &body.blocks[at.block].targets[..]) else {
                    continue;
                };
                for (&param, &arg) in body.blocks[target]
                    .params
                    .iter()
                    .zip(&inst.args)
                    .filter(|&(&param, _)| function.is_counted(param))
                {
                    // A parameter can borrow from one variable that is older than its block.
                    let joined = match (of[param], borrowed_from(&of, arg)) {
                        _ if must_own[param] => Holding::Owned,
                        (known, Holding::Lent) => known,
                        (Holding::Lent, Holding::Borrowed(owner))
                            if defining_blocks[owner] != target
                                && cfg.dominates(defining_blocks[owner], target) =>
                        {
                            Holding::Borrowed(owner)
                        }
                        (known, passed) if known == passed => known,
                        _ => Holding::Owned,
                    };
                    changed |= std::mem::replace(&mut of[param], joined) != joined;
                }
            }
        }
        Self { of, params }
    }

    /// The owned variable that a use of `var` needs alive.
    fn owner(&self, var: Var) -> Option<Var> {
        if let Holding::Borrowed(owner) = borrowed_from(&self.of, var) { Some(owner) } else { None }
    }

    fn consumes(&self, body: &Body, block: Block, inst: &Inst, index: usize) -> bool {
        match inst.op {
            Op::Jump => {
                self.of[body.blocks[body.blocks[block].targets[0]].params[index]] == Holding::Owned
            }
            _ => demand_of(inst, index, self.params) > Demand::Reads,
        }
    }

    /// Marks the borrowed variables that are still needed when their owner is moved or changed.
    fn find_outliving(
        &self,
        function: &Function,
        cfg: &Cfg,
        must_own: &mut SecondaryMap<Var, bool>,
    ) -> Result<bool> {
        let (body, mut found) = (&function.body, false);
        let is_borrowed = |var: Var| matches!(self.of[var], Holding::Borrowed(_));
        let liveness = Liveness::new(body, cfg, |var| is_borrowed(var).then_some(var))?;
        for &block in cfg.order() {
            let mut live = BTreeSet::from_iter(liveness.live_out(body, block));
            limits::work(32 * live.len())?;
            for inst in body.blocks[block].insts.iter().rev() {
                inst.results.iter().for_each(|result| _ = live.remove(result));
                let (moved, kept): (Vec<_>, Vec<_>) = inst
                    .args
                    .iter()
                    .copied()
                    .enumerate()
                    .partition(|&(index, _)| self.consumes(body, block, inst, index));
                live.extend(kept.iter().map(|&(_, arg)| arg).filter(|&arg| is_borrowed(arg)));
                let emptied = matches!(inst.op, Op::Take(_)).then(|| inst.args[0]);
                for owner in moved.iter().map(|&(_, arg)| arg).chain(emptied) {
                    for &borrowed in
                        live.iter().filter(|&&var| self.of[var] == Holding::Borrowed(owner))
                    {
                        (must_own[borrowed], found) = (true, true);
                    }
                }
                live.extend(moved.iter().map(|&(_, arg)| arg).filter(|&arg| is_borrowed(arg)));
            }
        }
        Ok(found)
    }

    fn insert(&self, function: &mut Function, cfg: &Cfg) -> Result<()> {
        let liveness = Liveness::new(&function.body, cfg, |var| self.owner(var))?;
        // What an exit with several targets leaves for each of them to release.
        let mut left = SecondaryMap::<Block, Vec<Var>>::new();
        for &block in cfg.order() {
            let mut live = BTreeSet::from_iter(liveness.live_out(&function.body, block));
            limits::work(32 * live.len())?;
            let targets = function.body.blocks[block].targets.clone();
            let mut reversed = Vec::new();
            for inst in std::mem::take(&mut function.body.blocks[block].insts).into_iter().rev() {
                let count = |op: Op, var: Var| Inst::new(op, &[var], &[], inst.site);
                let is_exit = reversed.is_empty();
                let alive_after = if is_exit { live.clone() } else { BTreeSet::new() };
                let owned_results = || {
                    inst.results.iter().copied().filter(|&result| self.of[result] == Holding::Owned)
                };
                let unused: Vec<_> =
                    owned_results().filter(|result| !live.remove(result)).collect();
                let changes = self.changes(function, block, &inst, &mut live);
                if !is_exit {
                    let needs_count =
                        |result: &Var| is_projection(&inst) && !unused.contains(result);
                    let released = changes
                        .released_after
                        .iter()
                        .chain(unused.iter().filter(|_| !is_projection(&inst)));
                    reversed.extend(released.map(|&var| count(Op::Release, var)));
                    reversed.extend(
                        owned_results().filter(needs_count).map(|var| count(Op::Retain, var)),
                    );
                }
                let branches = if is_exit && targets.len() > 1 { &targets[..] } else { &[] };
                for (index, &target) in branches.iter().enumerate() {
                    let held =
                        alive_after.iter().chain(&changes.released_after).chain(&unused).copied();
                    let exists = |var: &Var| index == 0 || !inst.results.contains(var);
                    left[target] = held
                        .filter(exists)
                        .filter(|&var| !liveness.is_live_in(target, var))
                        .collect();
                }
                reversed.push(inst.clone());
                // An owner that dies at a jump was passed only for a parameter that is never used.
                let unneeded = changes.released_after.iter().filter(|_| inst.op == Op::Jump);
                reversed.extend(unneeded.map(|&var| count(Op::Release, var)));
                reversed
                    .extend(changes.released_before.into_iter().map(|var| count(Op::Release, var)));
                reversed.extend(changes.retained.into_iter().map(|var| count(Op::Retain, var)));
            }
            let mut dead = std::mem::take(&mut left[block]);
            dead.extend(
                function.body.blocks[block]
                    .params
                    .iter()
                    .filter(|&param| self.of[*param] == Holding::Owned && !live.contains(param)),
            );
            // Nothing goes on after such a failure, and the heap is dropped whole.
            dead.retain(|_| reversed[0].op != Op::Unreachable);
            reversed.extend(
                dead.into_iter().map(|var| Inst::new(Op::Release, &[var], &[], Default::default())),
            );
            reversed.reverse();
            function.body.blocks[block].insts = reversed;
        }
        Ok(())
    }

    /// The counts to change around `inst`. `live` goes from what is needed after it to before.
    fn changes(
        &self,
        function: &Function,
        block: Block,
        inst: &Inst,
        live: &mut BTreeSet<Var>,
    ) -> Changes {
        let mut changes = Changes::default();
        let args =
            || inst.args.iter().copied().enumerate().filter(|&(_, arg)| function.is_counted(arg));
        let is_consumed = |index: usize| self.consumes(&function.body, block, inst, index);
        let kept =
            args().filter(|&(index, _)| !is_consumed(index)).filter_map(|(_, arg)| self.owner(arg));
        changes.released_after = kept.filter(|&owner| live.insert(owner)).collect();
        for (_, arg) in args().filter(|&(index, _)| is_consumed(index)) {
            let is_moved = self.of[arg] == Holding::Owned && live.insert(arg);
            // A constant is immortal, so its count need not be exact.
            changes.retained.extend((!is_moved && !function.is_constant(arg)).then_some(arg));
        }
        let owners = changes.retained.iter().filter_map(|&arg| self.owner(arg));
        changes.released_before = owners.filter(|&owner| live.insert(owner)).collect();
        changes
    }
}

#[derive(Default)]
struct Changes {
    retained: Vec<Var>,
    /// The owners that were needed only until what is borrowed from them had its own count.
    released_before: Vec<Var>,
    released_after: Vec<Var>,
}

/// How a value that lives as long as `var` is held.
fn borrowed_from(holdings: &SecondaryMap<Var, Holding>, var: Var) -> Holding {
    if holdings[var] == Holding::Owned { Holding::Borrowed(var) } else { holdings[var] }
}
