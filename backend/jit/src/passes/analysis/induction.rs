//! Induction variable analysis: the loop parameters that move in one direction, and the bound of
//! each.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use ribo_runtime::ssa::{Block, Cfg, Var};

use crate::mir::{Function, Inst, IntOp, Loop, Op};
use crate::passes::edit::Definitions;

/// The largest step that counts, so that no sum of them can wrap.
pub const MAX_STEP: i64 = 1 << 30;

pub struct Induction {
    pub is_rising: bool,
    pub steps_by_one: bool,
    /// Steps that are not constants. They count only if they are from 0 to [`MAX_STEP`].
    pub steps: Vec<Var>,
    /// Unless its first value does, the variable never passes `limit + offset`.
    pub limit: Var,
    pub offset: i64,
    /// The block whose branch sees to that.
    pub test: Block,
}

pub struct Inductions<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub definitions: &'a Definitions<'a>,
    pub the_loop: &'a Loop,
    pub is_invariant: &'a dyn Fn(Var) -> bool,
}

#[derive(Default)]
struct Direction {
    rises: bool,
    falls: bool,
    steps: Vec<Var>,
}

impl Inductions<'_> {
    /// What holds in the block `at`. The limit is invariant, or a parameter that moves toward this
    /// one.
    pub fn of(&self, param: Var, at: Block) -> Option<Induction> {
        let direction = self.direction(param)?;
        let passed_on = self.passed_on(param).collect::<Vec<_>>();
        let steps_by_one = passed_on
            .iter()
            .all(|&next| self.offset_from(next, param).is_some_and(|offset| offset.abs() == 1));
        let toward = if direction.rises { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan };
        let sign = if direction.rises { 1 } else { -1 };
        let body = &self.function.body;
        let tests = self
            .the_loop
            .blocks
            .iter()
            .filter(|&&block| body.blocks[block].exit().op == Op::Branch);
        let edges = tests.flat_map(|&block| (0..2).map(move |index| (block, index)));
        let mut found = edges.filter_map(|(block, index)| {
            let scope = body.blocks[block].targets[index];
            let Inst { op: Op::Compare(code), args, .. } =
                self.definitions.get(body.blocks[block].exit().args[0])?
            else {
                return None;
            };
            let code = if index == 0 { *code } else { code.complement() };
            let is_own = |var: Var| var == param || passed_on == [var];
            let (code, tested, limit) = if is_own(args[0]) {
                (code, args[0], args[1])
            } else {
                (code.swap_args(), args[1], args[0])
            };
            let approaches = || {
                self.direction(limit)
                    .is_some_and(|other| other.rises != direction.rises && other.steps.is_empty())
            };
            let is_limit =
                (self.is_invariant)(limit) || (code.without_equal() == toward && approaches());
            if !is_own(tested)
                || !is_limit
                || !self.the_loop.latches(self.cfg).all(|latch| self.cfg.dominates(scope, latch))
            {
                return None;
            }
            let offset = match code {
                _ if code == toward || (code == IntCC::NotEqual && steps_by_one) => -sign,
                _ if code.without_equal() == toward => 0,
                _ => return None,
            };
            // A test after the work bounds the next iteration's value, and so holds for the whole
            // loop.
            if tested != param || self.cfg.dominates(scope, at) {
                Some((limit, offset, block))
            } else {
                steps_by_one.then_some((limit, offset + sign, block))
            }
        });
        let (limit, offset, test) = found.next()?;
        Some(Induction {
            is_rising: direction.rises,
            steps_by_one,
            steps: direction.steps,
            limit,
            offset,
            test,
        })
    }

    fn passed_on(&self, param: Var) -> impl Iterator<Item = Var> {
        let passed = self
            .function
            .body
            .incoming(self.cfg, self.the_loop.header, param)
            .zip(self.cfg.predecessors(self.the_loop.header));
        passed.filter(|&(_, &from)| self.the_loop.contains(self.cfg, from)).map(|(arg, _)| arg)
    }

    fn offset_from(&self, var: Var, base: Var) -> Option<i64> {
        let inst = self
            .definitions
            .get(var)
            .filter(|inst| inst.op == Op::Int(IntOp::Add) && inst.args[0] == base)?;
        self.function.bits(inst.args[1])
    }

    /// How a parameter of the header changes between iterations, if only in one direction.
    fn direction(&self, param: Var) -> Option<Direction> {
        let (body, mut direction) = (&self.function.body, Direction::default());
        body.blocks[self.the_loop.header].params.contains(&param).then_some(())?;
        let mut pending: Vec<_> = self.passed_on(param).collect();
        for _ in 0..32 {
            let Some(var) = pending.pop() else {
                return (direction.rises != direction.falls).then_some(direction);
            };
            match self.definitions.get(var) {
                _ if var == param => {}
                Some(Inst { op: Op::Int(IntOp::Add), args, .. }) => {
                    let (base, step) = if (self.is_invariant)(args[1]) {
                        (args[0], args[1])
                    } else {
                        (args[1], args[0])
                    };
                    match self.function.bits(step) {
                        Some(0..=MAX_STEP) => direction.rises = true,
                        Some(step) if (-MAX_STEP..0).contains(&step) => direction.falls = true,
                        None if (self.is_invariant)(step) => {
                            direction.rises = true;
                            direction.steps.push(step);
                        }
                        _ => return None,
                    }
                    pending.push(base);
                }
                Some(_) => return None,
                None => {
                    let &block = self.the_loop.blocks[1..]
                        .iter()
                        .find(|&&block| body.blocks[block].params.contains(&var))?;
                    pending.extend(body.incoming(self.cfg, block, var));
                }
            }
        }
        None
    }
}
