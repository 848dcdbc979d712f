//! Moves a loop's test from its top to its bottom, so that a turn takes one jump rather than two.

use foldhash::HashMap;
use ribo_runtime::ssa::Cfg;

use super::edit::{Copies, block_size, split_edge};
use crate::mir::{Function, Loops, Op, Tables};

/// The most instructions of a test that are copied for the first turn.
const MAX_COPIED: usize = 12;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let (loops, mut copies, mut first_tests) =
        (Loops::new(&cfg), Copies::default(), HashMap::default());
    for own in loops.all.iter().filter(|own| !own.has_inner) {
        let header = &function.body.blocks[own.header];
        let leaves = header.exit().op == Op::Branch
            && header.targets.iter().any(|&target| !own.contains(&cfg, target));
        let has_work = own.blocks[1..].iter().any(|&block| block_size(&function.body, block) > 0);
        if !leaves
            || !has_work
            || !own.is_hot(&function.body, &cfg)
            || block_size(&function.body, own.header) > MAX_COPIED
        {
            continue;
        }
        let region =
            [own.header, split_edge(function, own.header, 0), split_edge(function, own.header, 1)];
        let first_test = copies.copy(function, &region, &HashMap::default(), |_| true)[0];
        first_tests.insert(own.header, (first_test, own));
    }
    for (block, data) in function.body.blocks.iter_mut() {
        for target in &mut data.targets {
            if let Some(&(first_test, own)) = first_tests.get(target)
                && !own.contains(&cfg, block)
            {
                *target = first_test;
            }
        }
    }
    copies.repair(function);
    !first_tests.is_empty()
}
