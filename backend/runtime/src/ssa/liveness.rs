//! Which variables are still needed where.
//!
//! Each use is followed back to its definition, so the cost is the total length of the live ranges.
//! That may be the square of a function's size, so it is under the evaluation's limits.

use cranelift_entity::SecondaryMap;

use super::{Block, Body, Cfg, Var};
use crate::fault::Result;
use crate::limits;

/// About what a variable takes for each block that it is live into, here and where that is used.
const ENTRY_BYTES: usize = 16;
const ENTRIES_BETWEEN_TESTS: usize = 1 << 16;

pub struct Liveness {
    /// Sorted, and without the block's own parameters.
    live_in: SecondaryMap<Block, Vec<Var>>,
}

impl Liveness {
    /// A use of a variable keeps `kept(variable)` alive, which must be defined no later.
    pub fn new<Op, T>(
        body: &Body<Op, T>,
        cfg: &Cfg,
        kept: impl Fn(Var) -> Option<Var>,
    ) -> Result<Self> {
        let defining_blocks = body.defining_blocks(cfg);
        let mut uses: Vec<(Var, Block)> = Vec::new();
        for (at, inst) in body.insts(cfg) {
            let distant = inst
                .args
                .iter()
                .filter_map(|&arg| kept(arg))
                .filter(|&var| defining_blocks[var] != at.block);
            uses.extend(distant.map(|var| (var, at.block)));
        }
        uses.sort_unstable();
        let mut live_in = SecondaryMap::<Block, Vec<Var>>::with_capacity(body.blocks.len());
        let (mut pending, mut entries) = (Vec::new(), 0);
        for (var, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if block != defining_blocks[var] && live_in[block].last() != Some(&var) {
                    live_in[block].push(var);
                    pending.extend(cfg.predecessors(block));
                    entries += 1;
                    if entries % ENTRIES_BETWEEN_TESTS == 0 {
                        limits::admit_code(entries * ENTRY_BYTES)?;
                        limits::check_deadline()?;
                    }
                }
            }
        }
        Ok(Self { live_in })
    }

    pub fn live_in(&self, block: Block) -> &[Var] {
        &self.live_in[block]
    }

    pub fn is_live_in(&self, block: Block, var: Var) -> bool {
        self.live_in[block].binary_search(&var).is_ok()
    }

    /// What some target of `block` needs, sorted.
    pub fn live_out<Op, T>(&self, body: &Body<Op, T>, block: Block) -> Vec<Var> {
        let targets = body.blocks[block].targets.iter();
        let mut live: Vec<Var> =
            targets.flat_map(|&target| self.live_in(target)).copied().collect();
        live.sort_unstable();
        live.dedup();
        live
    }
}
