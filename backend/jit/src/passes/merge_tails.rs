//! Tail merging: where a branch compares two integers and each side stores one of them in the same
//! array, one store after the branch serves both.
//!
//! ```text
//!   branch a < b -> b1, b2                   branch a < b -> b1, b2
//! b1: jump (push out, a), i + 1 -> b3   =>   b1: jump a, i + 1 -> b3
//! b2: jump (push out, b), i -> b3            b2: jump b, i -> b3
//!                                            b3(x, next): push out, x
//! ```
//!
//! `if_convert` can then remove the branch. That is the inner loop of a merge, whose branch is as good as
//! random.

use foldhash::HashSet;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};

use super::edit::{Definitions, before_exit};
use crate::mir::{Function, Inst, Op, Tables, Ty};

/// A store on each side of a branch.
struct Tails {
    head: Block,
    stores: [Position; 2],
    join: Block,
    /// The place of their results among the join's parameters.
    place: usize,
}

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let definitions = Definitions::new(&function.body, &cfg);
    let found = cfg.order().iter().filter_map(|&block| find(function, &cfg, &definitions, block));
    let found = Vec::from_iter(found);
    found.iter().for_each(|tails| merge(function, tails));
    !found.is_empty()
}

fn find(
    function: &Function,
    cfg: &Cfg,
    definitions: &Definitions<'_>,
    block: Block,
) -> Option<Tails> {
    let (body, data) = (&function.body, &function.body.blocks[block]);
    let (Op::Branch, &[if_true, if_false]) = (&data.exit().op, &data.targets[..]) else {
        return None;
    };
    let test = definitions.get(data.exit().args[0]).filter(|it| matches!(it.op, Op::Compare(_)))?;
    let sides = [if_true, if_false].map(|side| &body.blocks[side]);
    let &join = sides[0].targets.first()?;
    if sides.iter().any(|side| side.exit().op != Op::Jump || side.targets[0] != join)
        || cfg.predecessors(join).len() != 2
    {
        return None;
    }
    (0..body.blocks[join].params.len()).find_map(|place| {
        let [first, second] = [if_true, if_false].map(|side| {
            let insts = &body.blocks[side].insts;
            let result = body.blocks[side].exit().args[place];
            let uses = insts.iter().flat_map(|inst| &inst.args).filter(|&&arg| arg == result);
            definitions.position(result).filter(|at| at.block == side && uses.count() == 1)
        });
        let stores = [first?, second?];
        let [a, b] = stores.map(|at| body.inst(at));
        let differing = || a.args.iter().zip(&b.args).filter(|(a, b)| a != b);
        let is_compared = |(a, b)| test.args.contains(a) && test.args.contains(b);
        let is_integer = |var: Var| function.ty(var) == Ty::Int;
        (matches!(a.op, Op::Push { .. } | Op::Update(_))
            && (&a.op, a.args.len()) == (&b.op, b.args.len())
            && differing().all(|(&a, &b)| is_integer(a) && is_integer(b))
            && differing().any(is_compared))
        .then_some(Tails { head: block, stores, join, place })
    })
}

fn merge(function: &mut Function, &Tails { head, stores, join, place }: &Tails) {
    let [mut store, other]: [Inst; 2] = stores.map(|at| {
        let side = &mut function.body.blocks[at.block];
        side.exit_mut().args.remove(place);
        side.insts.remove(at.index)
    });
    store.results[0] = function.body.blocks[join].params.remove(place);
    for (own, other) in store.args.iter_mut().zip(other.args).filter(|(own, other)| **own != *other)
    {
        for (at, passed) in stores.into_iter().zip([*own, other]) {
            function.body.blocks[at.block].exit_mut().args.push(passed);
        }
        *own = function.param(join, Ty::Int);
    }
    function.body.blocks[join].insts.insert(0, store);
    stores.iter().for_each(|at| hoist_arithmetic(function, at.block, head));
}

/// What both sides compute alike, such as an index, is then found to be one value and needs no selection.
fn hoist_arithmetic(function: &mut Function, side: Block, head: Block) {
    let mut staying = HashSet::<Var>::default();
    let hoisted = function.body.blocks[side].insts.extract_if(.., |inst| {
        let moves = (inst.op.is_arithmetic() || inst.op == Op::Len)
            && !inst.args.iter().any(|arg| staying.contains(arg));
        staying.extend(inst.results.iter().filter(|_| !moves));
        moves
    });
    let hoisted = Vec::from_iter(hoisted);
    before_exit(function, head, hoisted);
}
