//! Functions in static single assignment form, over any set of operations.
//!
//! The resolved form and the JIT's MIR are both a [`Body`], so that they share their analyses.
//!
//! Invariant: the last instruction of a block is its exit. An exit with one target passes its
//! arguments to the target's parameters. The targets of an exit with several have no parameters and
//! no other predecessor, so code for an edge always has a block to go in. An exit with results is
//! a call whose failure is caught: the results exist only in its first target.

mod cfg;
mod last_reads;
mod liveness;

pub use cfg::Cfg;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
pub use last_reads::{
    Described, Projections, Rise, SlotLiveness, SlotUse, last_reads, merge_repeats,
};
pub use liveness::Liveness;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// An index into a table of sites that the body's owner keeps.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

pub type Vars = SmallVec<[Var; 4]>;
/// The instructions that use each variable.
pub type Uses = SecondaryMap<Var, SmallVec<[Position; 2]>>;

/// A function. `T` is what it records about each variable.
#[derive(Clone)]
pub struct Body<Op, T = ()> {
    pub blocks: PrimaryMap<Block, BlockData<Op>>,
    pub vars: PrimaryMap<Var, T>,
}

#[derive(Clone)]
pub struct BlockData<Op> {
    pub params: Vec<Var>,
    pub insts: Vec<Inst<Op>>,
    pub targets: SmallVec<[Block; 2]>,
}

#[derive(Clone)]
pub struct Inst<Op> {
    pub op: Op,
    pub args: Vars,
    pub results: Vars,
    pub site: SiteId,
}

/// Where an instruction stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub block: Block,
    pub index: usize,
}

impl Position {
    /// The position after it in its block.
    pub fn next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }
}

impl Block {
    /// The block that a function starts in, whose parameters are the function's. Nothing jumps to
    /// it.
    pub const ENTRY: Self = Self(0);
}

impl<Op, T> Default for Body<Op, T> {
    fn default() -> Self {
        let mut body = Self { blocks: PrimaryMap::new(), vars: PrimaryMap::new() };
        body.add_block();
        body
    }
}

impl<Op, T> Body<Op, T> {
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData {
            params: Vec::new(),
            insts: Vec::new(),
            targets: SmallVec::new(),
        })
    }

    pub fn add_param(&mut self, block: Block, about: T) -> Var {
        let param = self.vars.push(about);
        self.blocks[block].params.push(param);
        param
    }

    pub fn params(&self) -> &[Var] {
        &self.blocks[Block::ENTRY].params
    }

    pub fn inst(&self, at: Position) -> &Inst<Op> {
        &self.blocks[at.block].insts[at.index]
    }

    /// The instructions of the reachable blocks; a definition comes before its uses.
    pub fn insts<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = (Position, &'a Inst<Op>)> {
        cfg.order().iter().flat_map(|&block| {
            let insts = self.blocks[block].insts.iter().enumerate();
            insts.map(move |(index, inst)| (Position { block, index }, inst))
        })
    }

    /// The instruction that defines each variable other than a parameter.
    pub fn definitions(&self, cfg: &Cfg) -> SecondaryMap<Var, Option<Position>> {
        let mut definitions = SecondaryMap::with_capacity(self.vars.len());
        for (at, inst) in self.insts(cfg) {
            inst.results.iter().for_each(|&result| definitions[result] = Some(at));
        }
        definitions
    }

    /// The block that defines each variable.
    pub fn defining_blocks(&self, cfg: &Cfg) -> SecondaryMap<Var, Block> {
        let mut defining_blocks = SecondaryMap::with_default(Block::ENTRY);
        defining_blocks.resize(self.vars.len());
        for &block in cfg.order() {
            self.blocks[block].defined().for_each(|var| defining_blocks[var] = block);
        }
        defining_blocks
    }

    /// The instructions that use each variable, once an operand.
    pub fn uses(&self, cfg: &Cfg) -> Uses {
        let mut uses = SecondaryMap::<Var, SmallVec<_>>::with_capacity(self.vars.len());
        for (at, inst) in self.insts(cfg) {
            inst.args.iter().for_each(|&arg| uses[arg].push(at));
        }
        uses
    }

    pub fn rename_args(&mut self, mut renamed: impl FnMut(Var) -> Var) {
        for inst in self.blocks.values_mut().flat_map(|block| &mut block.insts) {
            inst.args.iter_mut().for_each(|arg| *arg = renamed(*arg));
        }
    }

    /// Removes the parameters and the `removable` instructions that nothing else depends on.
    ///
    /// A loop's parameter that `may_grow` stays, so that a loop which piles up a value for ever
    /// runs out of memory on every tier, rather than spinning on one.
    pub fn remove_dead_code(
        &mut self,
        cfg: &Cfg,
        removable: impl Fn(&Inst<Op>) -> bool,
        may_grow: impl Fn(&T) -> bool,
    ) {
        let (definitions, defining_blocks) = (self.definitions(cfg), self.defining_blocks(cfg));
        let mut needed = SecondaryMap::<Var, bool>::with_capacity(self.vars.len());
        let mut pending: Vec<Var> = Vec::new();
        for (at, inst) in self.insts(cfg) {
            let block = &self.blocks[at.block];
            let is_exit = at.index + 1 == block.insts.len();
            // What a jump passes is needed only if the parameter that takes it is.
            let needs_args = if is_exit { block.targets.len() != 1 } else { !removable(inst) };
            if needs_args {
                pending.extend(&inst.args);
            } else if is_exit && cfg.is_back_edge(at.block, block.targets[0]) {
                let params = self.blocks[block.targets[0]].params.iter();
                pending.extend(params.filter(|&&param| may_grow(&self.vars[param])));
            }
        }
        let mut indices = SecondaryMap::<Var, Option<usize>>::new();
        for &block in cfg.order() {
            let params = self.blocks[block].params.iter().enumerate();
            params.for_each(|(index, &param)| indices[param] = Some(index));
        }
        while let Some(var) = pending.pop() {
            if std::mem::replace(&mut needed[var], true) {
                continue;
            }
            match definitions[var] {
                Some(at) => pending.extend(&self.inst(at).args),
                None => {
                    let (sources, index) = (cfg.predecessors(defining_blocks[var]), indices[var]);
                    let passed = |&from| Some(self.blocks[from].exit().args[index?]);
                    pending.extend(sources.iter().filter_map(passed));
                }
            }
        }
        for &block in cfg.order() {
            let insts = &mut self.blocks[block].insts;
            let exit = insts.pop();
            insts.retain(|inst| {
                !removable(inst) || inst.results.iter().any(|&result| needed[result])
            });
            insts.extend(exit);
            if block != Block::ENTRY {
                self.retain_params(cfg, block, |param| needed[param]);
            }
        }
    }

    /// What each predecessor passes for a parameter of `block`.
    pub fn incoming<'a>(
        &'a self,
        cfg: &'a Cfg,
        block: Block,
        param: Var,
    ) -> impl Iterator<Item = Var> + 'a {
        let index = self.blocks[block].params.iter().position(|&candidate| candidate == param);
        cfg.predecessors(block)
            .iter()
            .filter_map(move |&from| Some(self.blocks[from].exit().args[index?]))
    }

    /// Drops parameters of `block`, and what its predecessors pass for them.
    pub fn retain_params(&mut self, cfg: &Cfg, block: Block, keep: impl Fn(Var) -> bool) {
        if self.blocks[block].params.iter().all(|&param| keep(param)) {
            return;
        }
        let params = std::mem::take(&mut self.blocks[block].params);
        for &from in cfg.predecessors(block) {
            let mut params = params.iter();
            self.blocks[from]
                .exit_mut()
                .args
                .retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        self.blocks[block].params = params.into_iter().filter(|&param| keep(param)).collect();
    }
}

impl<Op> BlockData<Op> {
    pub fn exit(&self) -> &Inst<Op> {
        self.insts.last().expect("a finished block has an exit")
    }

    pub fn exit_mut(&mut self) -> &mut Inst<Op> {
        self.insts.last_mut().expect("a finished block has an exit")
    }

    /// The parameters, then the results of the instructions.
    pub fn defined(&self) -> impl Iterator<Item = Var> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }
}

impl<Op> Inst<Op> {
    pub fn new(op: Op, args: &[Var], results: &[Var], site: SiteId) -> Self {
        Self { op, args: Vars::from_slice(args), results: Vars::from_slice(results), site }
    }
}
