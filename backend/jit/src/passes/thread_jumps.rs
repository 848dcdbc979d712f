//! Jump threading: a jump whose arguments decide the branch in its target goes straight past it.
//!
//! This is what turns `a && b`, a loop's exit signal or a short-lived `Option` back into control
//! flow.
//!
//! ```text
//! b1:                         b1:
//!   jump false -> b2     =>     jump -> b4
//! b2(c):                      b2(c):
//!   branch c -> b3, b4          branch c -> b3, b4
//! ```
//!
//! A block that only returns or passes its values on is duplicated too (tail duplication), so that
//! what each of its predecessors knows is not merged.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::ssa::{Block, Cfg, Var, Vars};

use super::edit::{Cloner, block_size, split_edge};
use crate::mir::{Function, Op, Tables};

/// The most instructions that are copied to save one test.
const MAX_COPIED: usize = 10;

pub fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let (mut cloner, mut touched) = (Cloner::default(), SecondaryMap::<Block, bool>::new());
    let mut changed = false;
    for &block in cfg.order() {
        let sources = cfg.predecessors(block);
        if sources.len() < 2
            || cfg.is_loop_header(block)
            || touched[block]
            || block_size(&function.body, block) > MAX_COPIED
            || !cloner.can_afford(function, &cfg, &[block])
        {
            continue;
        }
        let data = &function.body.blocks[block];
        let only_passes_on = match data.exit().op {
            Op::Return => block_size(&function.body, block) == 1,
            Op::Jump => {
                block_size(&function.body, block) == 0 && !cfg.is_loop_header(data.targets[0])
            }
            _ => false,
        };
        // Jumps that decide the test alike share a copy.
        let mut copied = HashMap::<usize, Block>::default();
        for &from in sources {
            let copy = match decided_target(function, tables, from, block) {
                Some(index) => *copied.entry(index).or_insert_with(|| {
                    let target = function.body.blocks[block].targets[index];
                    split_edge(function, block, index);
                    let copy = cloner.copy(function, &[block], &HashMap::default(), |_| true)[0];
                    let exit =
                        function.body.blocks[copy].insts.pop().expect("the copy ends in the test");
                    function.writer(copy, exit.site).jump(target, &[]);
                    copy
                }),
                None if only_passes_on => {
                    cloner.copy(function, &[block], &HashMap::default(), |_| true)[0]
                }
                None => continue,
            };
            function.body.blocks[from].targets[0] = copy;
            changed = true;
        }
        // The predecessors of what follows are no longer those that were counted.
        if only_passes_on {
            function.body.blocks[block].targets.iter().for_each(|&target| touched[target] = true);
        }
    }
    cloner.repair_ssa(function);
    changed
}

/// Which target `block` branches to when it is entered from `from`.
fn decided_target(
    function: &mut Function,
    tables: &Tables,
    from: Block,
    block: Block,
) -> Option<usize> {
    let data = &function.body.blocks[block];
    let args = &function.body.blocks[from].exit().args;
    if data.exit().op != Op::Branch || !args.iter().any(|&arg| function.is_constant(arg)) {
        return None;
    }
    let mut values: HashMap<Var, Var> =
        data.params.iter().copied().zip(args.iter().copied()).collect();
    let mut condition = None;
    for inst in data.insts.clone() {
        let args: Vars =
            inst.args.iter().map(|arg| values.get(arg).copied().unwrap_or(*arg)).collect();
        if let &[result] = &inst.results[..] {
            let value = match inst.op {
                Op::Stamp => function.stamp_of_constant(tables, args[0]),
                _ => function.evaluate(&inst.op, &args, function.ty(result)),
            };
            values.extend(value.map(|value| (result, value)));
        }
        condition = args.first().copied();
    }
    function.bits(condition?).map(|holds| usize::from(holds == 0))
}
