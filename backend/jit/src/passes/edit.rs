//! Edits that several passes share: substitution, splitting blocks and edges, cloning a region with
//! SSA repair, and loop preheaders.

use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ribo_runtime::ssa::{Block, Cfg, Position, SiteId, Var, Vars};

use crate::mir::{Body, Function, Inst, Loop, Loops, Op};

/// Variables that stand for others.
#[derive(Default)]
pub struct Substitution(SecondaryMap<Var, Option<Var>>);

impl Substitution {
    pub fn insert(&mut self, var: Var, meaning: Var) {
        self.0[var] = Some(meaning).filter(|&meaning| self.resolve(meaning) != var);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, var: Var) -> bool {
        self.0[var].is_some()
    }

    pub fn resolve(&self, mut var: Var) -> Var {
        while let Some(meaning) = self.0[var] {
            var = meaning;
        }
        var
    }

    pub fn apply(&self, body: &mut Body) {
        body.rename_args(|var| self.resolve(var));
    }
}

/// For each variable, the earliest one that it always equals, where parameters equal what is passed
/// for them and `through` gives the argument that an instruction's result counts as equal to.
///
/// Loop parameters are taken to be unchanged until a jump shows otherwise.
pub fn origins(
    body: &Body,
    cfg: &Cfg,
    through: impl Fn(&Inst) -> Option<Var>,
) -> SecondaryMap<Var, Option<Var>> {
    let mut origins = SecondaryMap::<Var, Option<Var>>::with_capacity(body.vars.len());
    let mut is_own = SecondaryMap::<Var, bool>::new();
    let origin = |origins: &SecondaryMap<Var, Option<Var>>, var: Var| origins[var].unwrap_or(var);
    loop {
        for &block in cfg.order() {
            let forward =
                || cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block));
            for (index, &param) in body.blocks[block].params.iter().enumerate() {
                let mut passed =
                    forward().map(|&from| origin(&origins, body.blocks[from].exit().args[index]));
                let first = passed.next();
                origins[param] =
                    first.filter(|&first| !is_own[param] && passed.all(|other| other == first));
            }
            for inst in &body.blocks[block].insts {
                if let Some(source) = through(inst) {
                    origins[inst.results[0]] = Some(origin(&origins, source));
                }
            }
        }
        let mut was_wrong = false;
        for &block in cfg.order() {
            for &from in
                cfg.predecessors(block).iter().filter(|&&from| cfg.is_back_edge(from, block))
            {
                for (&param, &arg) in
                    body.blocks[block].params.iter().zip(&body.blocks[from].exit().args)
                {
                    if origins[param].is_some_and(|assumed| assumed != origin(&origins, arg)) {
                        (is_own[param], was_wrong) = (true, true);
                    }
                }
            }
        }
        if !was_wrong {
            return origins;
        }
    }
}

pub fn remove_dead_code(function: &mut Function, cfg: &Cfg) {
    let (vars, is_imperative) = (function.body.vars.clone(), function.is_imperative);
    let holds_count = |inst: &Inst| {
        !matches!(inst.op, Op::Load(_) | Op::Unbox | Op::Variant(_))
            && inst.results.iter().any(|&result| vars[result].ty.is_counted())
    };
    let removable = |inst: &Inst| inst.op.is_removable() && !(is_imperative && holds_count(inst));
    function.body.remove_dead_code(cfg, removable, |var| var.ty.is_counted());
}

/// Moves the instructions from `at` on into a new block, leaving the old one without an exit.
pub fn split_block(body: &mut Body, at: Position) -> Block {
    let rest = body.add_block();
    body.blocks[rest].insts = body.blocks[at.block].insts.split_off(at.index);
    body.blocks[rest].targets = std::mem::take(&mut body.blocks[at.block].targets);
    rest
}

/// Puts an empty block on an edge of an exit with several targets, so that the target can gain
/// others.
pub fn split_edge(function: &mut Function, from: Block, index: usize) -> Block {
    let edge = function.body.add_block();
    let target = std::mem::replace(&mut function.body.blocks[from].targets[index], edge);
    function.writer(edge, SiteId::default()).jump(target, &[]);
    edge
}

/// The blocks of a loop, and a new one on each edge that leaves it: a region that can be cloned.
pub fn with_exits(function: &mut Function, the_loop: &Loop) -> Vec<Block> {
    let mut region = the_loop.blocks.clone();
    for &block in &the_loop.blocks {
        for index in 0..function.body.blocks[block].targets.len() {
            if !the_loop.blocks.contains(&function.body.blocks[block].targets[index]) {
                region.push(split_edge(function, block, index));
            }
        }
    }
    region
}

/// Clones blocks. Afterwards [`Cloner::repair`] sends each use to the definitions that reach it.
#[derive(Default)]
pub struct Cloner {
    definitions: IndexMap<Var, Versions, RandomState>,
}

struct Versions {
    defining_block: Block,
    copies: Vec<(Block, Var)>,
}

/// Repairing SSA may visit every block for every cloned variable. This bounds that product for one
/// pass over one function, to well under a second.
const MAX_REPAIR_WORK: usize = 4_000_000;

impl Cloner {
    /// Whether cloning `region` too keeps the repair within its bound.
    pub fn can_afford(&self, function: &Function, cfg: &Cfg, region: &[Block]) -> bool {
        let defined = region.iter().flat_map(|&block| function.body.blocks[block].defined());
        (self.definitions.len() + defined.count()) * cfg.order().len() <= MAX_REPAIR_WORK
    }

    /// Clones `region`, in which a definition comes before its uses, and returns the new blocks.
    ///
    /// What `given` maps is not defined again, and instructions that are not `kept` are left out.
    pub fn copy(
        &mut self,
        function: &mut Function,
        region: &[Block],
        given: &HashMap<Var, Var>,
        kept: impl Fn(Position) -> bool,
    ) -> Vec<Block> {
        let blocks: HashMap<Block, Block> =
            region.iter().map(|&block| (block, function.body.add_block())).collect();
        let mut vars = given.clone();
        for &block in region {
            let mut data = function.body.blocks[block].clone();
            for var in data.defined() {
                let copy =
                    *vars.entry(var).or_insert_with(|| function.like(function.body.vars[var]));
                let definitions = self
                    .definitions
                    .entry(var)
                    .or_insert(Versions { defining_block: block, copies: Vec::new() });
                definitions.copies.push((blocks[&block], copy));
            }
            let mut indices = 0..;
            data.insts
                .retain(|_| kept(Position { block, index: indices.next().unwrap_or_default() }));
            // A parameter that is given stays, unused, so that jumps need no change.
            for param in &mut data.params {
                *param = if given.contains_key(param) {
                    function.like(function.body.vars[*param])
                } else {
                    vars[param]
                };
            }
            let operands = data
                .insts
                .iter_mut()
                .flat_map(|inst| inst.args.iter_mut().chain(&mut inst.results));
            operands.for_each(|var| *var = vars.get(var).copied().unwrap_or(*var));
            data.targets
                .iter_mut()
                .for_each(|target| *target = blocks.get(target).copied().unwrap_or(*target));
            function.body.blocks[blocks[&block]] = data;
        }
        region.iter().map(|block| blocks[block]).collect()
    }

    /// Adds the parameters that join a variable's definitions.
    pub fn repair_ssa(self, function: &mut Function) {
        if self.definitions.is_empty() {
            return;
        }
        let cfg = Cfg::new(&function.body);
        let uses = function.body.uses(&cfg);
        for (&var, Versions { defining_block, copies }) in &self.definitions {
            let defined_in = |block| {
                if block == *defining_block {
                    Some(var)
                } else {
                    copies.iter().find(|copy| copy.0 == block).map(|copy| copy.1)
                }
            };
            let users = || uses[var].iter().filter(|user| user.block != *defining_block);
            let mut at_entry = HashMap::<Block, Var>::default();
            let mut pending: Vec<Block> = users().map(|user| user.block).collect();
            while let Some(block) = pending.pop() {
                if at_entry.insert(block, var).is_none() {
                    pending.extend(
                        cfg.predecessors(block).iter().filter(|&&from| defined_in(from).is_none()),
                    );
                }
            }
            let mut live: Vec<Block> = at_entry.keys().copied().collect();
            live.sort_unstable_by_key(|&block| cfg.rank(block));
            for &block in &live {
                let value = match cfg.predecessors(block) {
                    &[from] => defined_in(from).unwrap_or_else(|| at_entry[&from]),
                    _ => function.body.add_param(block, function.body.vars[var]),
                };
                at_entry.insert(block, value);
            }
            for user in users() {
                let args = &mut function.body.blocks[user.block].insts[user.index].args;
                args.iter_mut()
                    .filter(|arg| **arg == var)
                    .for_each(|arg| *arg = at_entry[&user.block]);
            }
            for &block in live.iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
                for &from in cfg.predecessors(block) {
                    function.body.blocks[from]
                        .exit_mut()
                        .args
                        .push(defined_in(from).unwrap_or_else(|| at_entry[&from]));
                }
            }
        }
    }
}

/// A block that has parameters like those of `model`.
pub fn block_like(function: &mut Function, model: Block) -> (Block, Vars) {
    let block = function.body.add_block();
    let params = function.body.blocks[model].params.clone();
    (
        block,
        params
            .iter()
            .map(|&param| function.body.add_param(block, function.body.vars[param]))
            .collect(),
    )
}

/// Gives each hot loop one block that all ways into it pass through. Inner loops come first.
pub fn add_preheaders(function: &mut Function) -> (Cfg, Vec<(Loop, Block)>) {
    let cfg = Cfg::new(&function.body);
    let (mut loops, mut added_any) = (Vec::new(), false);
    for the_loop in Loops::new(&cfg).all {
        if !the_loop.is_hot(&function.body, &cfg) {
            continue;
        }
        let sources = cfg.predecessors(the_loop.header).iter();
        let entries = Vec::from_iter(sources.filter(|&&from| !the_loop.contains(&cfg, from)));
        if let [&only] = entries[..] {
            loops.push((the_loop, only));
            continue;
        }
        let (preheader, params) = block_like(function, the_loop.header);
        function.writer(preheader, SiteId::default()).jump(the_loop.header, &params);
        entries.into_iter().for_each(|&from| function.body.blocks[from].targets[0] = preheader);
        added_any = true;
    }
    if added_any { add_preheaders(function) } else { (cfg, loops) }
}

pub fn before_exit(function: &mut Function, block: Block, more: impl IntoIterator<Item = Inst>) {
    let insts = &mut function.body.blocks[block].insts;
    let exit = insts.len() - 1;
    insts.splice(exit..exit, more);
}

/// The instructions of a block that make code.
pub fn block_size(body: &Body, block: Block) -> usize {
    body.blocks[block].insts.iter().filter(|inst| !inst.op.is_free()).count()
}

/// Finds the instruction that defines a variable.
pub struct Definitions<'a> {
    body: &'a Body,
    positions: SecondaryMap<Var, Option<Position>>,
}

impl<'a> Definitions<'a> {
    pub fn new(body: &'a Body, cfg: &Cfg) -> Self {
        Self { body, positions: body.definitions(cfg) }
    }

    pub fn get(&self, var: Var) -> Option<&'a Inst> {
        self.positions[var].map(|at| self.body.inst(at))
    }

    pub fn position(&self, var: Var) -> Option<Position> {
        self.positions[var]
    }
}
