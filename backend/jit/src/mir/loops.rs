//! The natural loops of a function.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg};

use super::{Body, is_cold};

pub struct Loops {
    /// Inner loops come first.
    pub all: Vec<Loop>,
    /// The index of the innermost loop around each block.
    innermost: SecondaryMap<Block, Option<usize>>,
}

pub struct Loop {
    pub header: Block,
    /// In reverse postorder, so the header is first.
    pub blocks: Vec<Block>,
    pub has_inner: bool,
    ranks: Vec<u32>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self { all: Vec::new(), innermost: SecondaryMap::new() };
        let mut visited_for = SecondaryMap::<Block, Option<Block>>::new();
        for &header in cfg.order().iter().rev() {
            let mut pending: Vec<_> = cfg
                .predecessors(header)
                .iter()
                .copied()
                .filter(|&from| cfg.dominates(header, from))
                .collect();
            if pending.is_empty() {
                continue;
            }
            let mut blocks = vec![header];
            visited_for[header] = Some(header);
            while let Some(block) = pending.pop() {
                if visited_for[block].replace(header) != Some(header) {
                    blocks.push(block);
                    pending.extend(cfg.predecessors(block));
                }
            }
            blocks.sort_unstable_by_key(|&block| cfg.rank(block));
            let has_inner = blocks.iter().any(|&block| loops.innermost[block].is_some());
            blocks
                .iter()
                .for_each(|&block| _ = loops.innermost[block].get_or_insert(loops.all.len()));
            let ranks = blocks.iter().map(|&block| cfg.rank(block)).collect();
            loops.all.push(Loop { header, blocks, has_inner, ranks });
        }
        loops
    }

    pub fn around(&self, block: Block) -> Option<&Loop> {
        self.innermost[block].map(|index| &self.all[index])
    }

    /// Whether code that moves from `from` down to `to` runs no more often there.
    pub fn is_no_deeper(&self, cfg: &Cfg, to: Block, from: Block) -> bool {
        self.around(to).is_none_or(|inner| inner.contains(cfg, from))
    }
}

impl Loop {
    pub fn contains(&self, cfg: &Cfg, block: Block) -> bool {
        self.ranks.binary_search(&cfg.rank(block)).is_ok()
    }

    /// Whether it is expected to iterate, unlike the slow original that `version_loops` leaves.
    pub fn is_hot(&self, body: &Body, cfg: &Cfg) -> bool {
        !self.latches(cfg).chain([self.header]).any(|block| is_cold(body, block))
    }

    /// The blocks that jump back to the header.
    pub fn latches<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = Block> + 'a {
        cfg.predecessors(self.header).iter().copied().filter(|&from| self.contains(cfg, from))
    }
}
