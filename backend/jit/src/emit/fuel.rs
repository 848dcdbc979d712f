//! Counting steps.
//!
//! Charges are added up while compiling, as *pending* steps, and reach the fuel register only where
//! paths with different sums meet, at calls, and at failures. So a loop's iteration costs one
//! subtraction and one test, and the count is still exact wherever it can be seen.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::Variable;
use ribo_runtime::ssa::{Block, SiteId, Var};
use ribo_runtime::{Evaluation, Meter};

use super::{Emitter, WORD};
use crate::image::Helper;
use crate::mir::Op;
use crate::native::Context;

pub(super) struct Fuel {
    register: Variable,
    pending: i64,
    /// The pending steps that each block starts with: those of the first jump to it.
    at_entry: SecondaryMap<Block, Option<i64>>,
}

impl Emitter<'_> {
    pub(super) fn start_fuel(&mut self) {
        if self.plan.unit.mode.counts_steps {
            let register = self.clif.builder.declare_var(WORD);
            self.fuel = Some(Fuel { register, pending: 0, at_entry: SecondaryMap::new() });
            self.set_fuel(self.clif.builder.block_params(self.target(Block::ENTRY))[0]);
        }
    }

    pub(super) fn resume_fuel(&mut self) {
        if let Some(fuel) = &mut self.fuel {
            fuel.pending = fuel.at_entry[self.block].unwrap_or(0);
        }
    }

    pub(super) fn pending_steps(&self) -> i64 {
        self.fuel.as_ref().map_or(0, |fuel| fuel.pending)
    }

    pub(super) fn set_pending_steps(&mut self, steps: i64) {
        self.fuel.iter_mut().for_each(|fuel| fuel.pending = steps);
    }

    pub(super) fn meter(&mut self, op: &Op, args: &[Var]) -> Option<Value> {
        let Some(fuel) = &mut self.fuel else {
            return (*op == Op::Steps).then(|| self.clif.word(0));
        };
        match op {
            &Op::Charge(steps) => fuel.pending += steps.cast_signed(),
            Op::ChargeBy | Op::ChargeAgain => {
                let (register, mut steps) = (fuel.register, self.value(args[0]));
                if *op == Op::ChargeAgain {
                    steps = self.take_from_reserve(steps);
                }
                let left = self.clif.builder.use_var(register);
                let left = self.ins().isub(left, steps);
                self.clif.builder.def_var(register, left);
            }
            Op::Checkpoint => {
                self.settle_to(0);
                self.refuel_if_empty();
            }
            _ => {
                self.save_fuel();
                let context = self.clif.context();
                return Some(self.helper(Helper::Steps, &[context]));
            }
        }
        None
    }

    /// As the meter's own `charge_again`. Gives the steps that are left for the fuel to pay.
    fn take_from_reserve(&mut self, steps: Value) -> Value {
        let evaluation = self.clif.context_word(Context::EVALUATION);
        let offset = offset_of!(Evaluation<'_>, meter.reserve) as i32;
        let reserve = self.clif.load(evaluation, offset);
        let covered = self.ins().umin(steps, reserve);
        let [reserve, rest] = [reserve, steps].map(|whole| self.ins().isub(whole, covered));
        self.clif.store(reserve, evaluation, offset);
        let most = self.clif.word(Meter::OVERDRAFT.cast_signed());
        self.ins().umin(rest, most)
    }

    /// The exact fuel, if steps are counted.
    pub(super) fn exact_fuel(&mut self) -> Option<Value> {
        let &Fuel { register, pending, .. } = self.fuel.as_ref()?;
        let left = self.clif.builder.use_var(register);
        Some(if pending == 0 { left } else { self.ins().iadd_imm_s(left, -pending) })
    }

    pub(super) fn set_fuel(&mut self, exact: Value) {
        if let Some(fuel) = &mut self.fuel {
            fuel.pending = 0;
            self.clif.builder.def_var(fuel.register, exact);
        }
    }

    pub(super) fn save_fuel(&mut self) {
        if let Some(exact) = self.exact_fuel() {
            self.clif.set_context_word(Context::FUEL, exact);
        }
    }

    pub(super) fn restore_fuel(&mut self) {
        if self.fuel.is_some() {
            let saved = self.clif.context_word(Context::FUEL);
            self.set_fuel(saved);
        }
    }

    /// Brings the register into line with what `target` expects, before a jump to it.
    pub(super) fn pass_fuel(&mut self, target: Block) {
        let Some(fuel) = &mut self.fuel else { return };
        let expected = *fuel.at_entry[target].get_or_insert(fuel.pending);
        self.settle_to(expected);
        if self.cfg.is_back_edge(self.block, target) {
            self.refuel_before(target);
        }
    }

    /// As [`Emitter::refuel_if_empty`], on the way into `block`. Neither a loop's jump nor a
    /// prologue has a site, so a failure is placed at the first code that would have run next.
    pub(super) fn refuel_before(&mut self, block: Block) {
        const MAX_BLOCKS: usize = 4;
        let blocks = &self.function.body.blocks;
        let ahead = std::iter::successors(Some(block), |&it| blocks[it].targets.first().copied());
        let mut sites =
            ahead.take(MAX_BLOCKS).flat_map(|it| &blocks[it].insts).map(|inst| inst.site);
        let own = self.site;
        self.site = sites.find(|&site| site != SiteId::default()).unwrap_or(own);
        self.refuel_if_empty();
        self.site = own;
    }

    /// The register never shows less than the exact fuel, so this is never early.
    fn refuel_if_empty(&mut self) {
        let Some(&Fuel { register, .. }) = self.fuel.as_ref() else { return };
        let left = self.clif.builder.use_var(register);
        let go_on = |emitter: &mut Self, empty| {
            emitter.clif.require_that(left, IntCC::SignedGreaterThan, 0, empty);
            [left]
        };
        let [left] = self.fast_or_slow(true, go_on, |emitter| {
            emitter.clif.set_context_word(Context::FUEL, left);
            emitter.rare_helper(Helper::Refuel, &[]);
            [emitter.clif.context_word(Context::FUEL)]
        });
        self.clif.builder.def_var(register, left);
    }

    fn settle_to(&mut self, expected: i64) {
        let Some(fuel) = &mut self.fuel else { return };
        let (register, difference) =
            (fuel.register, std::mem::replace(&mut fuel.pending, expected) - expected);
        if difference != 0 {
            let left = self.clif.builder.use_var(register);
            let left = self.ins().iadd_imm_s(left, -difference);
            self.clif.builder.def_var(register, left);
        }
    }
}
