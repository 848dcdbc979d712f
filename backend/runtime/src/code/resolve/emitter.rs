//! Appends instructions to a body, with the steps and the tests that must come before each.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::code::{Constant, Op, Resolved};
use crate::fault::{Fault, Result, Site};
use crate::limits;
use crate::operation::Operation;
use crate::ssa::{Block, Body, Cfg, Inst, SiteId, Var};
use crate::value::Class;

const USUAL_OPERANDS: usize = 32;
const OPERAND_BYTES: usize = 64;

pub(super) struct Emitter {
    body: Body<Op>,
    sites: PrimaryMap<SiteId, Site>,
    block: Block,
    site: Site,
    len: usize,
    /// About what the instructions with very many operands take, in either tier.
    wide_bytes: usize,
    /// Steps taken since the last `Charge`.
    steps: u32,
    /// The deepest level that is known to be within the limit here.
    level: u32,
    /// The variables that may hold an error here.
    unforced: SecondaryMap<Var, bool>,
    /// Those that were forced on the way here, in order.
    forced: Vec<Var>,
}

/// What has been tested on the way to a point, and so holds wherever that point dominates.
pub(super) struct Facts {
    level: u32,
    forced: usize,
    site: Site,
}

impl Emitter {
    pub(super) fn new(site: Site) -> Self {
        Self {
            body: Body::default(),
            sites: PrimaryMap::new(),
            block: Block::ENTRY,
            site,
            len: 0,
            wide_bytes: 0,
            steps: 0,
            level: 0,
            unforced: SecondaryMap::new(),
            forced: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> Result<Resolved> {
        let cfg = Cfg::new(&self.body);
        limits::work(32 * self.len)?;
        self.body.remove_dead_code(&cfg, |inst| inst.op.is_removable(), |()| true);
        for block in self.body.blocks.values_mut() {
            limits::work(64 * block.insts.len())?;
            block.insts.shrink_to_fit();
        }
        Ok(Resolved { body: self.body, sites: self.sites })
    }

    pub(super) fn finish_with(mut self, value: Var) -> Result<Resolved> {
        self.force(value);
        self.exit(Op::Return, &[value], &[]);
        self.finish()
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn take_wide_bytes(&mut self) -> usize {
        std::mem::take(&mut self.wide_bytes)
    }

    pub(super) fn site(&self) -> &Site {
        &self.site
    }

    /// Sets the site of the instructions that follow, and returns the one before.
    pub(super) fn move_to(&mut self, site: Site) -> Site {
        std::mem::replace(&mut self.site, site)
    }

    pub(super) fn step(&mut self) {
        self.steps += 1;
    }

    pub(super) fn enter(&mut self, level: u32) {
        if level > self.level {
            self.level = level;
            self.effect(Op::Depth(level), &[]);
        }
    }

    /// A parameter of the function. A builtin may pass an error for it.
    pub(super) fn input(&mut self) -> Var {
        let input = self.body.add_param(Block::ENTRY, ());
        self.may_be_error(input)
    }

    pub(super) fn may_be_error(&mut self, value: Var) -> Var {
        self.unforced[value] = true;
        value
    }

    pub(super) fn force(&mut self, value: Var) -> Var {
        if std::mem::take(&mut self.unforced[value]) {
            self.forced.push(value);
            self.effect(Op::Do(Operation::Force), &[value]);
        }
        value
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Var {
        let result = self.body.vars.push(());
        self.append(Op::Constant(constant), &[], &[result]);
        result
    }

    pub(super) fn unforced_constant(&mut self, constant: Constant) -> Var {
        let value = self.constant(constant);
        self.may_be_error(value)
    }

    pub(super) fn record(&mut self, class: Arc<Class>, fields: &[Var]) -> Var {
        if fields.is_empty() {
            self.constant(Constant::Bare(class))
        } else {
            self.perform(Operation::Construct(class), fields)
        }
    }

    pub(super) fn perform(&mut self, operation: Operation, args: &[Var]) -> Var {
        self.value(Op::Do(operation), args)
    }

    pub(super) fn value(&mut self, op: Op, args: &[Var]) -> Var {
        let result = self.body.vars.push(());
        self.charge();
        self.append(op, args, &[result]);
        result
    }

    pub(super) fn effect(&mut self, op: Op, args: &[Var]) {
        self.charge();
        self.append(op, args, &[]);
    }

    /// Fails, and goes on in a block that nothing reaches, so that callers need no special case.
    pub(super) fn raise(&mut self, fault: &Fault) -> Var {
        self.effect(
            Op::Do(Operation::Raise {
                code: fault.code().to_owned().into(),
                message: fault.message().into(),
            }),
            &[],
        );
        self.exit(Op::Unreachable, &[], &[]);
        self.block = self.body.add_block();
        self.constant(Constant::NULL)
    }

    pub(super) fn exit(&mut self, op: Op, args: &[Var], targets: &[Block]) {
        self.effect(op, args);
        self.body.blocks[self.block].targets = targets.into();
    }

    pub(super) fn branch(&mut self, condition: Var) -> [Block; 2] {
        let targets = [self.body.add_block(), self.body.add_block()];
        self.exit(Op::Branch, &[condition], &targets);
        targets
    }

    /// Makes a call whose value is its result, or the error value of its failure.
    pub(super) fn contained(&mut self, call: Op, args: &[Var]) -> Var {
        let targets = [self.body.add_block(), self.body.add_block()];
        let result = self.value(call, args);
        self.body.blocks[self.block].targets = targets.into();
        let (meeting, [outcome]) = self.block_with_params();
        self.block = targets[0];
        self.exit(Op::Jump, &[result], &[meeting]);
        self.block = targets[1];
        let error = self.value(Op::Contain, &[]);
        self.exit(Op::Jump, &[error], &[meeting]);
        self.block = meeting;
        self.may_be_error(outcome)
    }

    pub(super) fn block_with_params<const N: usize>(&mut self) -> (Block, [Var; N]) {
        let block = self.body.add_block();
        (block, [(); N].map(|()| self.add_param(block)))
    }

    pub(super) fn add_param(&mut self, block: Block) -> Var {
        self.body.add_param(block, ())
    }

    pub(super) fn facts(&self) -> Facts {
        Facts { level: self.level, forced: self.forced.len(), site: self.site.clone() }
    }

    /// Goes on in `block`, forgetting what was tested since `known`.
    pub(super) fn resume(&mut self, block: Block, facts: &Facts) {
        (self.block, self.level, self.site) = (block, facts.level, facts.site.clone());
        self.forced.drain(facts.forced..).for_each(|value| self.unforced[value] = true);
    }

    fn charge(&mut self) {
        if self.steps > 0 {
            let steps = std::mem::take(&mut self.steps);
            self.append(Op::Charge(steps), &[], &[]);
        }
    }

    fn append(&mut self, op: Op, args: &[Var], results: &[Var]) {
        let site = match self.sites.last() {
            Some((id, last)) if *last == self.site => id,
            _ => self.sites.push(self.site.clone()),
        };
        self.len += usize::from(!matches!(op, Op::Charge(_) | Op::Constant(_)));
        self.wide_bytes += OPERAND_BYTES * args.len().saturating_sub(USUAL_OPERANDS);
        self.body.blocks[self.block].insts.push(Inst::new(op, args, results, site));
    }
}
