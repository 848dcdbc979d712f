//! Inlining, bottom-up over the call graph, and recursive inlining.
//!
//! A loop in the IR is a function with one caller, so this is also what puts loops back in their
//! functions.
//!
//! ```text
//! v1 = call(square) v0        v1 = mul v0, v0
//! v2 = add v1, 1         =>   v2 = add v1, 1
//! ```
//!
//! [`unroll_recursion`] inlines a small recursive function into itself, and copies the test for its
//! base case to each call that is left.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, Position, SiteId, Var, Vars};

use super::edit::{block_size, split_block};
use crate::mir::{Function, FunctionId, Inst, Loops, Op, Tables, Unit, is_cold};

/// Callees up to these sizes are inlined: anywhere, in a loop, and into their only call.
const SMALL: usize = 40;
const SMALL_IN_A_LOOP: usize = 120;
const ONLY_CALL: usize = 1500;
/// A caller takes no more once it has this size, as register allocation is worse than linear.
const FULL: usize = 3000;
/// A recursive function is inlined into itself while it stays within this size.
const UNROLLED: usize = 100;
/// The most instructions of a base case, and of the test for it, that are copied to a call.
const BASE_CASE: usize = 6;
/// In a chain of functions with one caller each, the last is copied once for each link. So inlining
/// has a budget of this many instructions, and so many more for each in the unit. Once that is
/// spent, only small callees are inlined.
const BASE_BUDGET: usize = 100_000;
const BUDGET_PER_INSTRUCTION: usize = 8;

pub struct Inliner {
    calls: SecondaryMap<FunctionId, usize>,
    is_finished: SecondaryMap<FunctionId, bool>,
    budget: usize,
}

impl Inliner {
    pub fn new(unit: &Unit) -> Self {
        let (mut calls, mut budget) = (SecondaryMap::new(), BASE_BUDGET);
        for caller in unit.bottom_up() {
            budget += BUDGET_PER_INSTRUCTION * unit.functions[caller].size();
            let callees = unit.functions[caller]
                .insts()
                .filter(|inst| inst.op != Op::TailCall(caller))
                .filter_map(|inst| inst.op.callee());
            callees.for_each(|callee| calls[callee] += 1);
        }
        Self { calls, is_finished: SecondaryMap::new(), budget }
    }

    pub fn inline_into(&mut self, unit: &mut Unit, id: FunctionId) {
        let mut caller = std::mem::take(&mut unit.functions[id]);
        let cfg = Cfg::new(&caller.body);
        let (loops, mut size) = (Loops::new(&cfg), caller.size());
        let is_loop = caller.callees().any(|callee| callee == id);
        for (at, callee) in calls(&caller, &cfg) {
            let limit = match () {
                () if !self.is_finished[callee]
                    || unit.functions[callee].callees().any(|inner| inner == callee) =>
                {
                    continue;
                }
                () if self.budget == 0 => SMALL / 2,
                () if self.calls[callee] == 1 => ONLY_CALL,
                () if is_loop || loops.around(at.block).is_some() => SMALL_IN_A_LOOP,
                () => SMALL,
            };
            let added = unit.functions[callee].size();
            if added <= limit && (size + added <= FULL || added <= BASE_CASE) {
                size += added;
                self.budget = self.budget.saturating_sub(added);
                // The callee's own calls are made from here too now.
                let copied = unit.functions[callee]
                    .callees()
                    .filter(|_| self.calls[callee] > 1)
                    .collect::<Vec<_>>();
                copied.into_iter().for_each(|inner| self.calls[inner] += 1);
                inline(&mut caller, at, &unit.functions[callee], &mut unit.tables);
            }
        }
        (unit.functions[id], self.is_finished[id]) = (caller, true);
    }
}

/// Inlines a small recursive function into itself, and its base case into the calls that are left.
pub fn unroll_recursion(unit: &mut Unit, id: FunctionId) -> bool {
    let own_calls = |function: &Function| {
        let calls = calls(function, &Cfg::new(&function.body)).into_iter();
        calls
            .filter(|&(at, _)| function.body.inst(at).op == Op::Call(id))
            .map(|(at, _)| at)
            .collect::<Vec<_>>()
    };
    let function = &mut unit.functions[id];
    if own_calls(function).is_empty() {
        return false;
    }
    let (original, base_case) = (function.clone(), base_case(function, id));
    while function.size() + own_calls(function).len() * original.size() <= UNROLLED
        && !own_calls(function).is_empty()
    {
        own_calls(function)
            .into_iter()
            .for_each(|at| inline(function, at, &original, &mut unit.tables));
    }
    if let Some(base_case) = base_case {
        own_calls(function)
            .into_iter()
            .for_each(|at| inline(function, at, &base_case, &mut unit.tables));
    }
    true
}

/// The calls outside cold blocks, each block's last first, so that inlining one moves no other.
fn calls(function: &Function, cfg: &Cfg) -> Vec<(Position, FunctionId)> {
    let mut calls = Vec::new();
    for &block in cfg.order().iter().filter(|&&block| !is_cold(&function.body, block)) {
        let insts = function.body.blocks[block].insts.iter().enumerate();
        calls.extend(
            insts.filter_map(|(index, inst)| Some((Position { block, index }, inst.op.callee()?))),
        );
    }
    calls.reverse();
    calls
}

/// The function with all but its first test and a quick return replaced by a call of itself.
fn base_case(function: &Function, id: FunctionId) -> Option<Function> {
    let entry = &function.body.blocks[Block::ENTRY];
    let is_quick = |block: Block| {
        let insts = &function.body.blocks[block].insts;
        block_size(&function.body, block) <= BASE_CASE
            && insts[..insts.len() - 1].iter().all(|inst| {
                inst.op.is_arithmetic()
                    || matches!(
                        inst.op,
                        Op::Charge(_) | Op::Stamp | Op::Len | Op::Load(_) | Op::New(_)
                    )
            })
    };
    let is_base =
        |&block: &Block| function.body.blocks[block].exit().op == Op::Return && is_quick(block);
    let base = entry
        .targets
        .iter()
        .position(is_base)
        .filter(|_| entry.exit().op == Op::Branch && is_quick(Block::ENTRY))?;
    let (base, rest) = (entry.targets[base], entry.targets[1 - base]);
    let mut stub = function.clone();
    // The call charges for the test again, so only the base case pays for this copy of it.
    let charges: Vec<_> = stub.body.blocks[Block::ENTRY]
        .insts
        .extract_if(.., |inst| matches!(inst.op, Op::Charge(_)))
        .collect();
    stub.body.blocks[base].insts.splice(..0, charges);
    stub.body.blocks[rest].insts.clear();
    stub.writer(rest, SiteId::default()).exit(Op::TailCall(id), function.body.params(), &[]);
    Some(stub)
}

/// Replaces the call `at` by a copy of `callee`.
fn inline(caller: &mut Function, at: Position, callee: &Function, tables: &mut Tables) {
    let call = caller.body.inst(at).clone();
    let (next, failed) = match (&call.op, at.index + 1 == caller.body.blocks[at.block].insts.len())
    {
        (Op::TailCall(_), _) => (None, None),
        (_, true) => (
            Some(caller.body.blocks[at.block].targets[0]),
            Some(caller.body.blocks[at.block].targets[1]),
        ),
        (_, false) => {
            (Some(split_block(&mut caller.body, Position { index: at.index + 1, ..at })), None)
        }
    };
    caller.body.blocks[at.block].insts.pop();
    next.into_iter().for_each(|next| caller.body.blocks[next].params = call.results.to_vec());

    let cfg = Cfg::new(&callee.body);
    let blocks: HashMap<Block, Block> =
        cfg.order().iter().map(|&block| (block, caller.body.add_block())).collect();
    caller.writer(at.block, call.site).jump(blocks[&Block::ENTRY], &call.args);
    let (mut vars, mut sites) = (SecondaryMap::<Var, Option<Var>>::new(), HashMap::default());
    let is_traced = next.is_some() || tables.traces_tail_calls;
    let outer_site = if is_traced { call.site } else { SiteId::default() };
    for &block in cfg.order() {
        let mut data = callee.body.blocks[block].clone();
        let operands =
            data.insts.iter_mut().flat_map(|inst| inst.args.iter_mut().chain(&mut inst.results));
        for var in data.params.iter_mut().chain(operands) {
            *var = *vars[*var].get_or_insert_with(|| caller.like(callee.body.vars[*var]));
        }
        data.insts
            .iter_mut()
            .for_each(|inst| inst.site = tables.inlined(inst.site, outer_site, &mut sites));
        data.targets.iter_mut().for_each(|target| *target = blocks[target]);
        caller.body.blocks[blocks[&block]] = data;
        if let Some(next) = next {
            redirect_exit(caller, blocks[&block], next, failed, callee);
        }
    }
}

/// Makes a block that left the callee go on in the caller.
fn redirect_exit(
    caller: &mut Function,
    block: Block,
    next: Block,
    failed: Option<Block>,
    callee: &Function,
) {
    let Inst { op, args, site, .. } = caller.body.blocks[block].exit().clone();
    let (call, target) = match (op, failed) {
        (Op::Return, _) => (None, next),
        (Op::Fail, Some(failed)) => (None, failed),
        // A call that is not caught is to a callee that cannot fail so.
        (Op::Fail, None) => return caller.body.blocks[block].exit_mut().op = Op::Unreachable,
        (Op::TailCall(inner), _) => (Some(Op::Call(inner)), next),
        (Op::TailCallEntry, _) => (Some(Op::CallEntry), next),
        _ => return,
    };
    caller.body.blocks[block].insts.pop();
    let Some(call) = call else { return caller.writer(block, site).jump(target, &args) };
    let results: Vars = callee.results.iter().map(|&ty| caller.var(ty)).collect();
    let mut write = caller.writer(block, site);
    write.push(Inst::new(call, &args, &results, site));
    if let Some(failed) = failed {
        let caught = write.catch();
        write.function.writer(caught, site).jump(failed, &[]);
    }
    write.jump(target, &results);
}
