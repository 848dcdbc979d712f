//! Whether a longer life for a reference could turn an update in place into a copy.

use foldhash::HashSet;
use ribo_runtime::ssa::{Block, Cfg, Position};

use crate::mir::{Function, Inst, Ty};

/// The most blocks that are searched for updates.
const MAX_BLOCKS: usize = 64;

/// Whether no array or record may be updated between the instruction at `start` and its `users`.
pub fn updates_nothing(
    function: &Function,
    cfg: &Cfg,
    start: Position,
    users: &[Position],
) -> bool {
    let mut pending = Vec::from_iter(users.iter().map(|user| user.block));
    let mut blocks = HashSet::<Block>::default();
    while let Some(block) = pending.pop() {
        if blocks.len() > MAX_BLOCKS {
            return false;
        }
        if blocks.insert(block) && block != start.block {
            pending.extend(cfg.predecessors(block));
        }
    }
    let may_update = |inst: &Inst| {
        let mut compounds = (0..inst.args.len()).filter(|&at| {
            matches!(function.ty(inst.args[at]), Ty::Array | Ty::Record | Ty::Tagged)
        });
        compounds.any(|at| inst.op.updates(at) || inst.op.callee().is_some())
    };
    !blocks.into_iter().any(|block| {
        let first = if block == start.block { start.index + 1 } else { 0 };
        function.body.blocks[block].insts[first..].iter().any(may_update)
    })
}
