//! Predication: in a loop over data, a few branches that meet again become straight-line code.
//!
//! ```text
//!   branch is_member -> b1, b4              older = sgt years, 2
//! b1: branch years > 2 -> b2, b3            less = mul total, 0.95
//! b2: jump total * 0.95 -> b5         =>    both = and is_member, older
//! b3: jump total -> b5                      jump select(both, less, total) -> b5
//! b4: jump total -> b5
//! ```
//!
//! This goes further than `if_convert`, to `&&`, `||`, floats and tests of texts, and so does more
//! work that was not needed. That pays only where a branch is hard to predict and the iterations
//! overlap. So a region must branch on what its iteration loaded, and use nothing that an earlier
//! iteration computed.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, Projections, Var, Vars};

use crate::mir::{FloatOp, Function, Inst, IntOp, Loop, Loops, Op, Tables, Ty, Writer};

/// The work that removing one branch is worth, in cycles of a simple instruction.
const COST_PER_BRANCH: usize = 12;
const MAX_BLOCKS: usize = 16;

/// The most that a value depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    #[default]
    Invariant,
    Loaded,
    EarlierIteration,
}

/// Blocks that only the first one leads to, in reverse postorder, and where they all end up.
struct Region {
    blocks: Vec<Block>,
    join: Block,
}

/// One way into a block. Only one of a block's is ever taken.
struct Edge {
    is_taken: Var,
    /// The steps since the region began, and then the block's arguments.
    values: Vars,
}

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let (mut origins, mut is_merged) = (SecondaryMap::new(), SecondaryMap::<Block, bool>::new());
    let mut regions = Vec::new();
    for the_loop in &Loops::new(&cfg).all {
        if the_loop.has_inner || !the_loop.is_hot(&function.body, &cfg) {
            continue;
        }
        find_origins(function, the_loop, &mut origins);
        for &block in &the_loop.blocks {
            let is_inside = |block| block != the_loop.header && the_loop.contains(&cfg, block);
            if !is_merged[block]
                && let Some(region) = Region::from(function, &cfg, block, is_inside)
                && region.is_worthwhile(function, tables, &origins)
            {
                region.blocks.iter().for_each(|&block| is_merged[block] = true);
                regions.push(region);
            }
        }
    }
    regions.iter().for_each(|region| region.flatten(function));
    !regions.is_empty()
}

fn find_origins(function: &Function, the_loop: &Loop, origins: &mut SecondaryMap<Var, Origin>) {
    let blocks = &function.body.blocks;
    blocks[the_loop.header].params.iter().for_each(|&it| origins[it] = Origin::EarlierIteration);
    for data in the_loop.blocks.iter().map(|&block| &blocks[block]) {
        for inst in &data.insts {
            let of_args = inst.args.iter().map(|&arg| origins[arg]).max().unwrap_or_default();
            let origin = match inst.op {
                Op::Load(_) | Op::TextByte => of_args.min(Origin::Loaded),
                _ if inst.op.is_function() => of_args,
                _ => Origin::EarlierIteration,
            };
            inst.results.iter().for_each(|&result| origins[result] = origin);
        }
        if data.exit().op == Op::Jump {
            for (&param, &arg) in blocks[data.targets[0]].params.iter().zip(&data.exit().args) {
                origins[param] = origins[param].max(origins[arg]).max(Origin::Loaded);
            }
        }
    }
}

impl Region {
    /// The smallest one that starts with the branch at the end of `first`.
    fn from(
        function: &Function,
        cfg: &Cfg,
        first: Block,
        is_inside: impl Fn(Block) -> bool,
    ) -> Option<Self> {
        let (mut blocks, mut pending) = (vec![first], BTreeMap::new());
        loop {
            let last = &function.body.blocks[*blocks.last()?];
            let is_plain =
                last.exit().op == Op::Branch || blocks.len() > 1 && last.exit().op == Op::Jump;
            if !is_plain
                || blocks.len() > MAX_BLOCKS
                || !last.targets.iter().all(|&it| is_inside(it))
            {
                return None;
            }
            pending.extend(last.targets.iter().map(|&target| (cfg.rank(target), target)));
            let (_, next) = pending.pop_first()?;
            if pending.is_empty() {
                return Some(Self { blocks, join: next });
            }
            cfg.predecessors(next).iter().all(|from| blocks.contains(from)).then_some(())?;
            blocks.push(next);
        }
    }

    fn is_worthwhile(
        &self,
        function: &Function,
        tables: &Tables,
        origins: &SecondaryMap<Var, Origin>,
    ) -> bool {
        let blocks = &function.body.blocks;
        let first = blocks[self.blocks[0]].exit();
        let insts = || self.blocks[1..].iter().flat_map(|&block| &blocks[block].insts);
        let branches = 1 + insts().filter(|inst| inst.op == Op::Branch).count();
        let work = insts().map(|inst| cost(inst, function, tables)).sum::<Option<usize>>();
        let selected =
            self.blocks[1..].iter().chain([&self.join]).flat_map(|&it| &blocks[it].params);
        origins[first.args[0]] == Origin::Loaded
            && insts()
                .flat_map(|inst| &inst.args)
                .all(|&arg| origins[arg] < Origin::EarlierIteration)
            && selected.clone().all(|&it| matches!(function.ty(it), Ty::Bool | Ty::Int | Ty::Float))
            && work.is_some_and(|work| work + 2 * selected.count() <= branches * COST_PER_BRANCH)
    }

    /// Moves the instructions of all its blocks into the first.
    fn flatten(&self, function: &mut Function) {
        let first = self.blocks[0];
        let Some(branch) = function.body.blocks[first].insts.pop() else { return };
        let start = Edge { is_taken: function.bool(true), values: [function.int(0)][..].into() };
        let mut write = function.writer(first, branch.site);
        let mut edges = HashMap::<Block, Vec<Edge>>::from_iter([(first, vec![start])]);
        let mut arguments = HashMap::<Var, Var>::default();
        for &block in &self.blocks {
            let Edge { is_taken, values } = merge(&mut write, &edges[&block]);
            let data = &write.function.body.blocks[block];
            let (targets, mut steps) = (data.targets.clone(), values[0]);
            let insts = if block == first { vec![branch.clone()] } else { data.insts.clone() };
            arguments.extend(data.params.iter().copied().zip(values[1..].iter().copied()));
            for mut inst in insts {
                inst.args
                    .iter_mut()
                    .for_each(|arg| *arg = arguments.get(arg).copied().unwrap_or(*arg));
                let mut leave = |target: usize, is_taken, args: &[Var]| {
                    let values = [steps].iter().chain(args).copied().collect();
                    edges.entry(targets[target]).or_default().push(Edge { is_taken, values });
                };
                match inst.op {
                    Op::Charge(more) => {
                        steps = write.int_with(IntOp::Add, steps, more.cast_signed())
                    }
                    Op::ChargeBy => steps = write.int(IntOp::Add, steps, inst.args[0]),
                    Op::Jump => leave(0, is_taken, &inst.args),
                    Op::Branch => {
                        let (holds, fails) = (inst.args[0], write.not(inst.args[0]));
                        leave(0, write.int(IntOp::And, holds, is_taken), &[]);
                        leave(1, write.int(IntOp::And, fails, is_taken), &[]);
                    }
                    _ => write.push(inst),
                }
            }
        }
        let Edge { values, .. } = merge(&mut write, &edges[&self.join]);
        write.charge(values[0]);
        write.jump(self.join, &values[1..]);
    }
}

/// The edges into a block as one. What is selected for a block that is not reached is never used.
fn merge(write: &mut Writer<'_>, edges: &[Edge]) -> Edge {
    let taken = edges.iter().map(|edge| edge.is_taken);
    let is_taken = taken.reduce(|a, b| write.int(IntOp::Or, a, b)).expect("a block is reached");
    let values = (0..edges[0].values.len()).map(|at| {
        let edges_with = |value| edges.iter().filter(|edge| edge.values[at] == value).count();
        let usual = edges.iter().map(|edge| edge.values[at]).max_by_key(|&value| edges_with(value));
        let usual = usual.expect("a block is reached");
        let others = edges.iter().filter(|edge| edge.values[at] != usual);
        others.fold(usual, |rest, edge| write.select(edge.is_taken, edge.values[at], rest))
    });
    Edge { is_taken, values: values.collect() }
}

/// `None` if the instruction must not run unless it is reached.
fn cost(inst: &Inst, function: &Function, tables: &Tables) -> Option<usize> {
    match inst.op {
        Op::Charge(_) | Op::ChargeBy | Op::Jump => Some(0),
        Op::Branch => Some(1),
        Op::Float(FloatOp::Div | FloatOp::Sqrt) => Some(8),
        Op::TextEqual => function.word_literal(tables, &inst.args).map(|_| 8),
        // It is emitted together with the guard that follows it.
        Op::Fits(_) => None,
        _ => inst.op.is_arithmetic().then_some(1),
    }
}
