//! Turns the resolved form into [`Bytecode`]: lays the blocks out in a line, gives each variable a
//! slot, and marks each last use as a move.

use std::cell::Cell;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::bytecode::{Bytecode, Instruction, Opcode, Operand, Operands, Slot};
use super::early_release::{Case, EarlyRelease, Release, keep_parents};
use super::moves::find_moves;
use crate::Evaluation;
use crate::code::{FuncId, Op};
use crate::fault::Result;
use crate::limits;
use crate::operation::Operation;
use crate::ssa::{Block, Body, Cfg, Inst, Liveness, Position, Projections, SiteId, Var};

/// Where tiers may change, a builtin's loop of more iterations than this is made of calls.
const SHORT_LOOP: u64 = 64;

impl Opcode {
    fn project(operation: &Operation, args: Operands, last: bool) -> Self {
        let (operation, cached_slot) = (Box::new(operation.clone()), Cell::new(None));
        Self::Project { operation, args, last, cached_slot }
    }
}

impl Bytecode {
    pub(super) fn new(
        evaluation: &mut Evaluation<'_>,
        function: FuncId,
        may_change_tier: bool,
    ) -> Result<Self> {
        let resolved = evaluation.code.body(evaluation.repository, function)?;
        let report_pass = || limits::work(64 * resolved.body.vars.len());
        let mut body = resolved.body.clone();
        report_pass()?;
        keep_parents(&mut body);
        report_pass()?;
        let last_reads = find_moves(&mut body, function);
        report_pass()?;
        let cfg = Cfg::new(&body);
        let (mut constants, mut constant_of) = (Vec::new(), SecondaryMap::new());
        for &block in cfg.order() {
            for inst in &body.blocks[block].insts {
                if let Op::Constant(constant) = &inst.op {
                    constant_of[inst.results[0]] = Some(constants.len() as u32);
                    constants
                        .push(evaluation.code.uncounted_constant(evaluation.repository, constant)?);
                }
            }
        }
        let liveness = Liveness::new(&body, &cfg, |var| constant_of[var].is_none().then_some(var))?;
        report_pass()?;
        let mut assembler = Assembler {
            body: &body,
            liveness: &liveness,
            early_release: EarlyRelease::new(&body, &cfg, &liveness),
            short_loop: if may_change_tier { SHORT_LOOP } else { u64::MAX },
            constant_of,
            last_reads,
            slots: SecondaryMap::new(),
            live: SecondaryMap::new(),
            frame_size: 1,
            instructions: Vec::new(),
            starts: SecondaryMap::new(),
            cost: 0,
        };
        cfg.order().iter().try_for_each(|&block| assembler.block(block, &cfg))?;
        // Targets were left as block numbers until all blocks had their places.
        let Assembler { mut instructions, starts, frame_size, .. } = assembler;
        for instruction in &mut instructions {
            if let Opcode::Jump { target, .. }
            | Opcode::Branch { otherwise: target, .. }
            | Opcode::Call { catch: Some(target), .. } = &mut instruction.opcode
            {
                *target = starts[Block::from_u32(*target)];
            }
        }
        instructions.shrink_to_fit();
        Ok(Self { instructions, constants, frame_size, sites: resolved.sites.clone() })
    }
}

struct Assembler<'a> {
    body: &'a Body<Op>,
    liveness: &'a Liveness,
    early_release: EarlyRelease<'a>,
    short_loop: u64,
    constant_of: SecondaryMap<Var, Option<u32>>,
    last_reads: SecondaryMap<Var, bool>,
    slots: SecondaryMap<Var, Slot>,
    /// Scratch space for `moves`.
    live: SecondaryMap<Var, bool>,
    frame_size: usize,
    instructions: Vec<Instruction>,
    starts: SecondaryMap<Block, u32>,
    /// Steps to charge with the next opcode.
    cost: u32,
}

/// Which of an instruction's arguments are last uses, and whether its result is ever used.
struct Moves {
    args: SmallVec<[bool; 4]>,
    is_used: bool,
}

impl Assembler<'_> {
    fn block(&mut self, block: Block, cfg: &Cfg) -> Result<()> {
        let data = &self.body.blocks[block];
        self.starts[block] = self.instructions.len() as u32;
        limits::work(32 * self.liveness.live_in(block).len() + 128 * data.insts.len())?;
        self.place_params(block);
        let (moves, unused_params) = self.moves(block);
        let mut dead = unused_params;
        if let &[from] = cfg.predecessors(block) {
            let left_behind = self
                .liveness
                .live_out(self.body, from)
                .into_iter()
                .chain(self.body.blocks[from].exit().results.clone());
            dead.extend(left_behind.filter(|&var| !self.liveness.is_live_in(block, var)));
        }
        self.clear(&dead);
        if let Some(tag) = self.early_release.announcement(block) {
            self.push_uncharged(Opcode::Announce(tag));
        }

        let mut unused = self.unused_slots(block, &data.params);
        let mut freed = Vec::new();
        for (index, (inst, moves)) in data.insts.iter().zip(moves).enumerate() {
            let args = inst.args.iter().zip(moves.args).map(|(&arg, is_last)| {
                match self.constant_of[arg] {
                    Some(constant) => Operand::Constant(constant),
                    None if is_last => Operand::Move(self.slots[arg]),
                    None => Operand::Copy(self.slots[arg]),
                }
            });
            let args: Operands = args.collect();
            freed.extend(
                args.iter().filter_map(|&arg| {
                    if let Operand::Move(slot) = arg { Some(slot) } else { None }
                }),
            );
            let is_exit = index + 1 == data.insts.len();
            let Some(opcode) = self.opcode(Position { block, index }, args)? else { continue };
            let mut to = 0;
            if matches!(inst.op, Op::Do(_) | Op::Call { .. } | Op::Contain | Op::IsLongLoop)
                && !matches!(opcode, Opcode::Force(_))
            {
                to = freed.pop().or_else(|| unused.next()).expect("the slots have no end");
                self.frame_size = self.frame_size.max(to as usize + 1);
                inst.results.iter().for_each(|&result| self.slots[result] = to);
            }
            self.instructions.push(Instruction {
                cost: std::mem::take(&mut self.cost),
                to,
                site: inst.site,
                opcode,
            });
            if !is_exit && !moves.is_used {
                self.clear(&inst.results);
            }
        }
        // A block that branches is followed by its first target, which needs no jump.
        debug_assert!(data.targets.len() != 2 || cfg.rank(data.targets[0]) == cfg.rank(block) + 1);
        Ok(())
    }

    fn opcode(&mut self, at: Position, args: Operands) -> Result<Option<Opcode>> {
        let (inst, data) = (self.body.inst(at), &self.body.blocks[at.block]);
        let targets = if at.index + 1 == data.insts.len() { &data.targets[..] } else { &[] };
        Ok(Some(match &inst.op {
            Op::Constant(_) | Op::Unreachable => return Ok(None),
            Op::Charge(steps) => {
                self.cost += steps;
                return Ok(None);
            }
            Op::ChargeEach => Opcode::ChargeEach(args[0]),
            &Op::Depth(level) => Opcode::Depth(level),
            Op::Do(Operation::Force) => Opcode::Force(args[0]),
            &Op::Do(Operation::Arithmetic { op, unsigned }) => {
                Opcode::Arithmetic { op, unsigned, left: args[0], right: args[1] }
            }
            &Op::Do(Operation::Checked(op)) => Opcode::Checked(op, args[0], args[1]),
            &Op::Do(Operation::Compare { op, unsigned }) => {
                Opcode::Compare { op, unsigned, left: args[0], right: args[1] }
            }
            Op::Do(Operation::Construct(class)) => Opcode::Construct(class.intern()?, args),
            Op::Do(operation) if inst.op.is_projection() => {
                Opcode::project(operation, args, self.last_reads[inst.results[0]])
            }
            Op::Do(operation) => Opcode::Do(Box::new(operation.clone()), args),
            &Op::Call { callee, level } => Opcode::Call {
                callee,
                level,
                args,
                catch: targets.get(1).map(|block| block.as_u32()),
                cases: self.early_release.cases(at).into_iter().map(|it| self.case(it)).collect(),
            },
            Op::IsLongLoop => Opcode::Exceeds(args[0], self.short_loop),
            &Op::TailCall(callee) => Opcode::TailCall(callee, args),
            Op::Contain => Opcode::Contain,
            Op::Jump => {
                self.place_params(targets[0]);
                let params = self.body.blocks[targets[0]]
                    .params
                    .iter()
                    .map(|&param| self.slots[param])
                    .collect();
                Opcode::Jump { args, params, target: targets[0].as_u32() }
            }
            Op::Branch => Opcode::Branch { condition: args[0], otherwise: targets[1].as_u32() },
            Op::Return => Opcode::Return(args[0]),
        }))
    }

    fn clear(&mut self, dead: &[Var]) {
        if !dead.is_empty() {
            self.push_uncharged(Opcode::Clear(dead.iter().map(|&var| self.slots[var]).collect()));
        }
    }

    fn push_uncharged(&mut self, opcode: Opcode) {
        self.instructions.push(Instruction { cost: 0, to: 0, site: SiteId::default(), opcode });
    }

    fn case(&self, Case { tag, releases, announces }: Case<Release<'_>>) -> Case<Opcode> {
        let copy = |&var: &Var| {
            self.constant_of[var].map_or(Operand::Copy(self.slots[var]), Operand::Constant)
        };
        let opcode = |release| match release {
            Release::Variable(var) => Opcode::Clear([self.slots[var]].into()),
            Release::Slot(Inst { op: Op::Do(operation), args, .. }) => {
                Opcode::project(operation, args.iter().map(copy).collect(), true)
            }
            Release::Slot(_) => unreachable!("a projection is an operation"),
        };
        Case { tag, releases: releases.into_iter().map(opcode).collect(), announces }
    }

    fn place_params(&mut self, block: Block) {
        for (&param, slot) in
            self.body.blocks[block].params.iter().zip(self.unused_slots(block, &[]))
        {
            self.slots[param] = slot;
            self.frame_size = self.frame_size.max(slot as usize + 1);
        }
    }

    /// The slots that hold neither what is live into `block` nor `others`, lowest first.
    fn unused_slots(&self, block: Block, others: &[Var]) -> impl Iterator<Item = Slot> + use<> {
        let mut taken: Vec<Slot> =
            self.liveness.live_in(block).iter().chain(others).map(|&var| self.slots[var]).collect();
        taken.sort_unstable();
        (0..).filter(move |slot| taken.binary_search(slot).is_err())
    }

    /// The moves of each instruction of `block`, and its parameters that are never used.
    fn moves(&mut self, block: Block) -> (Vec<Moves>, Vec<Var>) {
        let data = &self.body.blocks[block];
        self.liveness.live_out(self.body, block).into_iter().for_each(|var| self.live[var] = true);
        let mut moves = Vec::new();
        for inst in data.insts.iter().rev() {
            let is_used = inst.results.iter().all(|&result| std::mem::take(&mut self.live[result]));
            let mut args: SmallVec<_> = inst
                .args
                .iter()
                .rev()
                .map(|&arg| !std::mem::replace(&mut self.live[arg], true))
                .collect();
            args.reverse();
            moves.push(Moves { args, is_used });
        }
        moves.reverse();
        let unused_params = data
            .params
            .iter()
            .copied()
            .filter(|&param| !std::mem::take(&mut self.live[param]))
            .collect();
        self.liveness.live_in(block).iter().for_each(|&var| self.live[var] = false);
        (moves, unused_params)
    }
}
