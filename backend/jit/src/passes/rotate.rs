//! Loop rotation: a loop's test moves from its top to its bottom, so that an iteration takes one
//! jump rather than two.
//!
//! ```text
//! while n > 1 {         if n > 1 {
//!   n = sub n, t   =>     do { n = sub n, t } while n > 1
//! }                     }
//! ```

use foldhash::HashMap;
use ribo_runtime::ssa::Cfg;

use super::edit::{Cloner, block_size, split_edge};
use crate::mir::{Function, Loops, Op, Tables};

/// The most instructions of a test that are copied for the first iteration.
const MAX_COPIED: usize = 12;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let (loops, mut cloner, mut first_tests) =
        (Loops::new(&cfg), Cloner::default(), HashMap::default());
    for the_loop in loops.all.iter().filter(|the_loop| !the_loop.has_inner) {
        let header = &function.body.blocks[the_loop.header];
        let leaves = header.exit().op == Op::Branch
            && header.targets.iter().any(|&target| !the_loop.contains(&cfg, target));
        let has_work =
            the_loop.blocks[1..].iter().any(|&block| block_size(&function.body, block) > 0);
        if !leaves
            || !has_work
            || !the_loop.is_hot(&function.body, &cfg)
            || block_size(&function.body, the_loop.header) > MAX_COPIED
            || !cloner.can_afford(function, &cfg, &[the_loop.header])
        {
            continue;
        }
        let region = [
            the_loop.header,
            split_edge(function, the_loop.header, 0),
            split_edge(function, the_loop.header, 1),
        ];
        let first_test = cloner.copy(function, &region, &HashMap::default(), |_| true)[0];
        first_tests.insert(the_loop.header, (first_test, the_loop));
    }
    for (block, data) in function.body.blocks.iter_mut() {
        for target in &mut data.targets {
            if let Some(&(first_test, the_loop)) = first_tests.get(target)
                && !the_loop.contains(&cfg, block)
            {
                *target = first_test;
            }
        }
    }
    cloner.repair_ssa(function);
    !first_tests.is_empty()
}
