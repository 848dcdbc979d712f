//! Finds the counters for `ranges`: integers that start within ±2^61 and then change only by one at
//! a time.
//!
//! A counter stays within [`REACH`], so neither it nor its sum with a smaller number needs an overflow
//! check. Leaving that would take it 2^62 steps, which is 29 years at five thousand million a second.
//!
//! ```text
//! b1(found):                          b1(found):
//!   next = add found, 1                 next = add found, 1
//!   ok = fits(add) found, 1, next  =>   jump next -> b1
//!   guard ok
//!   jump next -> b1
//! ```

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Cfg, Position, Var};

use super::interval::Interval;
use crate::mir::{Function, IntOp, Op};

pub const LARGEST_START: i64 = 1 << 61;
pub const REACH: Interval = Interval { low: -3 * LARGEST_START, high: 3 * LARGEST_START };

/// `is_small` tells whether a variable is within ±[`LARGEST_START`] at a position.
pub fn find(
    function: &Function,
    cfg: &Cfg,
    is_small: impl Fn(Var, Position) -> bool,
) -> SecondaryMap<Var, bool> {
    // Whatever only passes a value on, or steps it by one, is a counter until a source is not.
    let (mut is_counter, mut copies) = (SecondaryMap::new(), SecondaryMap::<Var, Vec<Var>>::new());
    let mut flow = |from: Var, to: Var, at| {
        is_counter[to] = true;
        if !is_small(from, at) {
            copies[from].push(to);
        }
    };
    for (at, inst) in function.body.insts(cfg) {
        match inst.op {
            Op::Int(IntOp::Add) if matches!(function.bits(inst.args[1]), Some(-1 | 1)) => {
                flow(inst.args[0], inst.results[0], at);
            }
            Op::Select => inst.args[1..].iter().for_each(|&arg| flow(arg, inst.results[0], at)),
            Op::Jump => {
                let target = function.body.blocks[at.block].targets[0];
                let params = &function.body.blocks[target].params;
                inst.args.iter().zip(params).for_each(|(&arg, &param)| flow(arg, param, at));
            }
            _ => {}
        }
    }
    let mut pending: Vec<Var> = copies.keys().filter(|&var| !is_counter[var]).collect();
    while let Some(var) = pending.pop() {
        pending.extend(copies[var].iter().filter(|&&copy| std::mem::take(&mut is_counter[copy])));
    }
    is_counter
}
