//! Full unrolling of short loops whose number of turns is a constant.
//!
//! ```text
//! for dy in -1..2 { n += row[y + dy] }   =>   n += row[y - 1]; n += row[y]; n += row[y + 1]
//! ```
//!
//! The counter becomes a constant in each copy, so its tests and overflow checks fold, as does what
//! it selects from a constant table. The loop around it may then be an innermost one.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::edit::{Cloner, Definitions, block_size, with_exits};
use crate::mir::{Function, Inst, IntOp, Loop, Loops, Op, Part, Ty};

const MAX_TURNS: usize = 9;
/// The most instructions of all copies together, and the same for a loop over a table.
const MAX_SIZE: usize = 360;
const MAX_SIZE_OVER_TABLE: usize = 500;
/// A function grows no further once it has this size.
const FULL: usize = 3000;

/// `runs_once` says that only the function's loops run more than once.
pub fn run(function: &mut Function, runs_once: bool) -> bool {
    let cfg = Cfg::new(&function.body);
    let loops = Loops::new(&cfg).all;
    if loops.is_empty() {
        return false;
    }
    let (mut cloner, mut is_copied) = (Cloner::default(), SecondaryMap::<Block, bool>::new());
    let (definitions, mut size) = (Definitions::new(&function.body, &cfg), function.size());
    let counters =
        Vec::from_iter(loops.iter().map(|it| Counter::of(function, &cfg, &definitions, it)));
    let mut changed = false;
    for (the_loop, counter) in loops.iter().zip(counters) {
        let Some(counter) = counter else { continue };
        let is_around =
            |outer: &Loop| outer.header != the_loop.header && outer.contains(&cfg, the_loop.header);
        let insts = || the_loop.blocks.iter().flat_map(|&block| &function.body.blocks[block].insts);
        let limit = match () {
            () if counter.reads_table => MAX_SIZE_OVER_TABLE,
            () if the_loop.has_inner || insts().any(|inst| inst.op.calls_out()) => continue,
            () => MAX_SIZE,
        };
        let Some(turns) = counter.turns(function) else { continue };
        let sizes = the_loop.blocks.iter().map(|&block| block_size(&function.body, block));
        let added = turns * sizes.sum::<usize>();
        if added > limit
            || size + added > FULL
            || (runs_once && !loops.iter().any(is_around))
            || the_loop.blocks.iter().any(|&block| is_copied[block])
            || !cloner.can_afford(function, &cfg, &the_loop.blocks)
        {
            continue;
        }
        the_loop.blocks.iter().for_each(|&block| is_copied[block] = true);
        peel(function, &cfg, &mut cloner, the_loop, turns + 1);
        (size, changed) = (size + added, true);
    }
    cloner.repair_ssa(function);
    changed
}

/// Puts `count` copies of the loop's body before it. `simplify` finds that the last one leaves.
fn peel(function: &mut Function, cfg: &Cfg, cloner: &mut Cloner, the_loop: &Loop, count: usize) {
    let region = with_exits(function, the_loop);
    let copies = (0..count).map(|_| cloner.copy(function, &region, &HashMap::default(), |_| true));
    let copies = Vec::from_iter(copies);
    let mut retarget = |blocks: &[Block], old: Block, new: Block| {
        for &block in blocks {
            let targets = function.body.blocks[block].targets.iter_mut();
            targets.filter(|target| **target == old).for_each(|target| *target = new);
        }
    };
    let nexts = copies[1..].iter().map(|copy| copy[0]).chain([the_loop.header]);
    copies.iter().zip(nexts).for_each(|(copy, next)| retarget(copy, copy[0], next));
    let entries =
        cfg.predecessors(the_loop.header).iter().filter(|&&it| !the_loop.contains(cfg, it));
    retarget(&Vec::from_iter(entries.copied()), the_loop.header, copies[0][0]);
}

/// A parameter of a loop that moves by a fixed step, and whose value ends the loop.
struct Counter {
    first: Var,
    step: Var,
    /// The comparison, which is of the counter or else of its next value.
    test: Inst,
    tests_next: bool,
    leaves_if: bool,
    reads_table: bool,
}

impl Counter {
    fn of(
        function: &Function,
        cfg: &Cfg,
        definitions: &Definitions<'_>,
        the_loop: &Loop,
    ) -> Option<Self> {
        let (body, header) = (&function.body, the_loop.header);
        the_loop.blocks.iter().find_map(|&block| {
            let data = &body.blocks[block];
            let exit = data.targets.iter().position(|&target| !the_loop.contains(cfg, target))?;
            let test = definitions.get(*data.exit().args.first()?)?;
            if data.exit().op != Op::Branch
                || !matches!(test.op, Op::Compare(_))
                || !the_loop.latches(cfg).all(|latch| cfg.dominates(block, latch))
            {
                return None;
            }
            let param =
                definitions.get(test.args[0]).map_or(Some(&test.args[0]), |it| it.args.first())?;
            let passed = |is_latch: bool| {
                let edges = body.incoming(cfg, header, *param).zip(cfg.predecessors(header));
                let mut args = edges.filter(|&(_, &from)| the_loop.contains(cfg, from) == is_latch);
                args.next().map(|(arg, _)| arg).filter(|&first| args.all(|(arg, _)| arg == first))
            };
            let (first, next) = (passed(false)?, passed(true)?);
            let step = definitions
                .get(next)
                .filter(|it| it.op == Op::Int(IntOp::Add) && it.args[0] == *param)?;
            let is_table = |array: Var| {
                function.is_constant(array)
                    || definitions
                        .get(array)
                        .is_some_and(|maker| matches!(maker.op, Op::ArrayOf(_)))
            };
            // The index into a flat array is a multiple of the counter.
            let is_counted = |index: Var| {
                let product = definitions.get(index).filter(|it| it.op == Op::Int(IntOp::Mul));
                product.map_or(index, |it| it.args[0]) == *param
            };
            let mut insts = the_loop.blocks.iter().flat_map(|&block| &body.blocks[block].insts);
            let reads_table = insts.any(|inst| {
                inst.op == Op::Load(Part::Element)
                    && is_counted(inst.args[1])
                    && is_table(inst.args[0])
            });
            [*param, next].contains(&test.args[0]).then(|| Self {
                first,
                step: step.args[1],
                test: test.clone(),
                tests_next: test.args[0] == next,
                leaves_if: exit == 0,
                reads_table,
            })
        })
    }

    /// How often the loop comes back to its header, if that is a small constant.
    fn turns(&self, function: &mut Function) -> Option<usize> {
        let mut value =
            function.bits(self.first).zip(function.bits(self.step)).map(|_| self.first)?;
        function.bits(self.test.args[1])?;
        for turn in 0..=MAX_TURNS {
            let next = function.evaluate(&Op::Int(IntOp::Add), &[value, self.step], Ty::Int)?;
            let tested = if self.tests_next { next } else { value };
            let holds = function.evaluate(&self.test.op, &[tested, self.test.args[1]], Ty::Bool)?;
            if function.bits(holds) == Some(self.leaves_if.into()) {
                return Some(turn);
            }
            value = next;
        }
        None
    }
}
