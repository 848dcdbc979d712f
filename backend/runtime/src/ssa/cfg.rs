//! The order, predecessors and dominators of a body's reachable blocks.
//!
//! Dominators follow "A Simple, Fast Dominance Algorithm" (Cooper, Harvey and Kennedy).

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Body, Position};

pub struct Cfg {
    order: Vec<Block>,
    /// Each block's index in `order`.
    rank: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// The immediate dominator; the entry's is itself.
    dominator: SecondaryMap<Block, Block>,
    /// The numbers that a pre-order walk of the dominator tree gives to each block's subtree.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn new<Op, T>(body: &Body<Op, T>) -> Self {
        let mut cfg = Self {
            order: reverse_postorder(body),
            rank: SecondaryMap::with_default(UNREACHED),
            predecessors: SecondaryMap::new(),
            dominator: SecondaryMap::with_default(Block::ENTRY),
            subtree: SecondaryMap::with_default((0, 1)),
        };
        cfg.rank.resize(body.blocks.len());
        cfg.predecessors.resize(body.blocks.len());
        cfg.dominator.resize(body.blocks.len());
        cfg.subtree.resize(body.blocks.len());
        for (rank, &block) in (0..).zip(&cfg.order) {
            cfg.rank[block] = rank;
            body.blocks[block]
                .targets
                .iter()
                .for_each(|&target| cfg.predecessors[target].push(block));
        }
        cfg.find_dominators();
        cfg
    }

    /// Reverse postorder: a block comes after all that dominate it, and first targets come first.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, size) = self.subtree[above];
        (first..first + size).contains(&self.subtree[below].0)
    }

    /// Whether `earlier` has run whenever `later` is reached.
    #[inline]
    pub fn precedes(&self, earlier: Position, later: Position) -> bool {
        if earlier.block == later.block {
            earlier.index < later.index
        } else {
            self.dominates(earlier.block, later.block)
        }
    }

    #[inline]
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.is_back_edge(from, block))
    }

    fn find_dominators(&mut self) {
        let mut first_round = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                // From the last, so that the arms of a long `match` climb its tests only once in
                // all.
                let known = self.predecessors[block].iter().rev().copied();
                let known = known.filter(|&from| !first_round || !self.is_back_edge(from, block));
                let dominator =
                    known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(Block::ENTRY);
                changed |= std::mem::replace(&mut self.dominator[block], dominator) != dominator;
            }
            // A way back to a dominator changes nothing, and only an irreducible loop has another.
            if std::mem::take(&mut first_round) {
                self.number_subtrees();
                if self.is_reducible() {
                    return;
                }
                changed = true;
            }
        }
        self.number_subtrees();
    }

    fn is_reducible(&self) -> bool {
        self.order.iter().all(|&block| {
            let mut sources = self.predecessors[block].iter();
            sources.all(|&from| !self.is_back_edge(from, block) || self.dominates(block, from))
        })
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.dominator[*later];
        }
        a
    }

    fn number_subtrees(&mut self) {
        self.subtree.values_mut().for_each(|subtree| *subtree = (0, 1));
        for &block in self.order[1..].iter().rev() {
            self.subtree[self.dominator[block]].1 += self.subtree[block].1;
        }
        let mut next_child = SecondaryMap::<Block, u32>::with_default(1);
        next_child.resize(self.rank.capacity());
        for &block in &self.order[1..] {
            let parent = self.dominator[block];
            self.subtree[block].0 = self.subtree[parent].0 + next_child[parent];
            next_child[parent] += self.subtree[block].1;
        }
    }
}

fn reverse_postorder<Op, T>(body: &Body<Op, T>) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::with_capacity(body.blocks.len());
    let mut order = Vec::with_capacity(body.blocks.len());
    let mut stack = vec![(Block::ENTRY, body.blocks[Block::ENTRY].targets.iter())];
    while let Some((block, targets)) = stack.last_mut() {
        match targets.next_back() {
            Some(&target) if std::mem::replace(&mut seen[target], true) => {}
            Some(&target) => stack.push((target, body.blocks[target].targets.iter())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
