//! Hoisting of uniqueness tests: a parent that is sure to be updated is made unique before a part is
//! taken out of it, and not after.
//!
//! ```text
//! queue = take.queue task               own = unique task
//! longer = push queue, x           =>   queue = take.queue own
//! new = update(.queue) task, longer     longer = push queue, x
//!                                       new = update(.queue) own, longer
//! ```
//!
//! Then neither the `take` nor the update tests anything, and the update is known to overwrite a
//! hole. So each level of `a.tasks[i].queue = …` costs one test in place of three.

use foldhash::HashSet;
use ribo_runtime::ssa::{Cfg, Position, Var};

use crate::mir::{Body, Function, Inst, Op, Part, Tables};

/// The most blocks that may lie between a `take` and the updates of its parent.
const MAX_BLOCKS: usize = 64;

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let takes = function.body.insts(&cfg).filter(|(_, inst)| is_take(inst)).map(|(at, _)| at);
    let (takes, mut tests, mut made) = (Vec::from_iter(takes), Vec::new(), HashSet::default());
    for at in takes {
        let Inst { ref args, site, .. } = *function.body.inst(at);
        let parent = args[0];
        if made.contains(&parent) || function.lenders.contains(&parent) {
            continue;
        }
        let Some(users) = users_until_updated(&function.body, &cfg, at, parent) else { continue };
        let own = function.like(function.body.vars[parent]);
        for user in users {
            function.body.blocks[user.block].insts[user.index].args[0] = own;
        }
        made.insert(own);
        tests.push((at, Inst::new(Op::Unique, &[parent], &[own], site)));
    }
    for (at, test) in tests.into_iter().rev() {
        function.body.blocks[at.block].insts.insert(at.index, test);
    }
    !made.is_empty()
}

fn is_take(inst: &Inst) -> bool {
    matches!(inst.op, Op::Take(part) if part != Part::Entry)
}

/// The uses of `parent` from `start` on, if on every path they only read it and then update it.
fn users_until_updated(
    body: &Body,
    cfg: &Cfg,
    start: Position,
    parent: Var,
) -> Option<Vec<Position>> {
    let (mut users, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![start]);
    'paths: while let Some(Position { block, index: first }) = pending.pop() {
        let data = &body.blocks[block];
        for (index, inst) in data.insts.iter().enumerate().skip(first) {
            if !inst.args.contains(&parent) {
                continue;
            }
            let at = Position { block, index };
            if inst.args[1..].contains(&parent) || !(at == start || cfg.precedes(start, at)) {
                return None;
            }
            users.push(at);
            match inst.op {
                Op::Update(_) => continue 'paths,
                Op::Load(_) | Op::Take(_) | Op::Len | Op::Stamp => {}
                _ => return None,
            }
        }
        let leaves = data.targets.is_empty() && data.exit().op != Op::Unreachable;
        if leaves || data.targets.contains(&start.block) || seen.len() > MAX_BLOCKS {
            return None;
        }
        let unseen = data.targets.iter().filter(|&&target| seen.insert(target));
        pending.extend(unseen.map(|&block| Position { block, index: 0 }));
    }
    Some(users)
}
