//! Jumps, returns, and the exits that report a failure.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData, TrapCode, Value, types};
use cranelift_frontend::Switch;
use ribo_runtime::Fault;
use ribo_runtime::ssa::Block;

use super::{Emitter, WORD};
use crate::image::{Exit, Helper, Link};
use crate::mir::{Failure, Inst, Op, separating_bits};
use crate::native::{Context, Status};

/// A function with fewer variables has a frame that fits the stack's reserve.
const SMALL_FRAME: usize = 2000;

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) {
        self.start_fuel();
        let nests =
            self.function.insts().any(|inst| matches!(inst.op, Op::Call(_) | Op::CallEntry));
        if nests || self.function.body.vars.len() > SMALL_FRAME {
            let (top, limit, full) = (
                self.ins().get_stack_pointer(WORD),
                self.clif.context_word(Context::STACK_LIMIT),
                self.cold_block(),
            );
            let has_room = self.ins().icmp(IntCC::UnsignedGreaterThan, top, limit);
            self.off_path(has_room, full, |emitter| {
                // There may be no room for a helper, so the caller makes the fault.
                emitter.save_fuel();
                let stopped = emitter.clif.word(Status::Stopped as i64);
                emitter.return_failure(stopped);
            });
        }
        let is_tail_call = |inst: &Inst| matches!(inst.op, Op::TailCall(_) | Op::TailCallEntry);
        if nests || self.function.insts().any(is_tail_call) {
            self.refuel_before(Block::ENTRY);
        }
    }

    pub(super) fn epilogue(&mut self) {
        if let Some(leave) = self.leave {
            self.clif.builder.switch_to_block(leave);
            let status = self.report();
            self.return_failure(status);
        }
        // The link was made before the exits were known.
        if let Some(index) = self.clif.links.get_index_of(&Link::Exits(Vec::new())) {
            self.clif.links.replace_index(index, Link::Exits(std::mem::take(&mut self.exits))).ok();
        }
    }

    pub(super) fn control(&mut self, inst: &Inst, targets: &[Block]) {
        if matches!(inst.op, Op::Jump | Op::Branch | Op::Switch(_)) {
            targets.iter().for_each(|&target| self.pass_fuel(target));
        }
        match &inst.op {
            &Op::Guard(failure) => {
                let (holds, fails) = (self.value(inst.args[0]), self.cold_block());
                self.off_path(holds, fails, |emitter| {
                    let details = emitter.details(inst);
                    emitter.save_fuel();
                    emitter.leave(Some(failure), &details);
                });
            }
            &Op::Report(failure) => {
                let details = self.all_words(&inst.args);
                self.note_exit(Some(failure), &details);
                self.report();
            }
            Op::Jump => {
                let args = self.all_words(&inst.args);
                self.clif.jump(self.target(targets[0]), &args);
            }
            Op::Branch => {
                let condition = self.value(inst.args[0]);
                let (if_true, if_false) = (self.target(targets[0]), self.target(targets[1]));
                // A loop's blocks stay together, and its way out comes after them.
                match self.loops.around(self.block) {
                    Some(the_loop) if !the_loop.contains(self.cfg, targets[1]) => {
                        self.clif.branch_into(condition, if_true, if_false)
                    }
                    _ => self.clif.branch(condition, if_true, if_false),
                }
            }
            Op::Switch(cases) => {
                let (subject, targets) = (
                    self.value(inst.args[0]),
                    Vec::from_iter(targets.iter().map(|&target| self.target(target))),
                );
                self.switch(subject, cases, &targets);
            }
            Op::Return => {
                let mut values = vec![self.clif.word(Status::Ok as i64)];
                values.extend(self.exact_fuel());
                values.extend(self.all_words(&inst.args));
                self.ins().return_(&values);
            }
            Op::Fail => {
                self.save_fuel();
                let failed = self.clif.word(Status::Failed as i64);
                self.return_failure(failed);
            }
            _ => _ = self.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    /// Leaves with the failure in the context unless `succeeded`.
    pub(super) fn leave_unless(&mut self, succeeded: Value) {
        let failed = self.cold_block();
        self.off_path(succeeded, failed, |emitter| emitter.leave(None, &[]));
    }

    /// Goes on after a call that gave `status`, in the first of the `targets` if it has any.
    pub(super) fn check_status(&mut self, status: Value, fuel: Option<Value>, targets: &[Block]) {
        let (succeeded, failed) =
            (self.ins().icmp_imm_u(IntCC::Equal, status, Status::Ok as i64), self.cold_block());
        self.off_path(succeeded, failed, |emitter| {
            if let Some(&catch) = targets.get(1) {
                let (is_stopped, contained) = (
                    emitter.ins().icmp_imm_u(IntCC::Equal, status, Status::Stopped as i64),
                    emitter.cold_block(),
                );
                emitter.off_path(is_stopped, contained, |emitter| {
                    emitter.restore_fuel();
                    emitter.pass_fuel(catch);
                    emitter.clif.jump(emitter.target(catch), &[]);
                });
            }
            emitter.leave(None, &[]);
        });
        fuel.into_iter().for_each(|fuel| self.set_fuel(fuel));
        if let Some(&next) = targets.first() {
            self.pass_fuel(next);
            self.clif.jump(self.target(next), &[]);
        }
    }

    /// Goes on where `condition` holds. `write` fills `other`, from which there is no way back.
    fn off_path(&mut self, condition: Value, other: ir::Block, write: impl FnOnce(&mut Self)) {
        let (next, pending) = (self.clif.new_block(), self.pending_steps());
        self.clif.branch(condition, next, other);
        self.clif.builder.switch_to_block(other);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        write(self);
        self.is_cold = was_cold;
        self.set_pending_steps(pending);
        self.clif.builder.switch_to_block(next);
    }

    fn leave(&mut self, failure: Option<Failure>, details: &[Value]) {
        self.note_exit(failure, details);
        let leave = self.leave.unwrap_or_else(|| self.cold_block());
        self.leave = Some(leave);
        self.clif.jump(leave, &[]);
    }

    /// The details go through memory, so that they tie up no register in the code around a guard.
    fn note_exit(&mut self, failure: Option<Failure>, details: &[Value]) {
        // One site past the limit shows the fault that its trace is cut.
        let exit = Exit {
            failure,
            trace: self
                .plan
                .unit
                .tables
                .trace(self.site)
                .take(Fault::MAX_TRACE + 1)
                .cloned()
                .collect(),
        };
        self.exits.extend(crate::encoding::encode(&serde_bytes::Bytes::new(
            &crate::encoding::encode(&exit),
        )));
        let number = self.clif.word(self.exit_count);
        self.exit_count += 1;
        self.clif.set_scratch(&[&[number], details].concat());
    }

    fn report(&mut self) -> Value {
        let (context, exits) = (self.clif.context(), self.clif.linked(Link::Exits(Vec::new())));
        self.helper(Helper::Report, &[context, exits])
    }

    fn return_failure(&mut self, status: Value) {
        let types: Vec<_> = self.clif.builder.func.signature.returns[1..]
            .iter()
            .map(|result| result.value_type)
            .collect();
        let blank = |ty| {
            if ty == types::F64 {
                self.clif.builder.ins().f64const(0.0)
            } else {
                self.clif.builder.ins().iconst(ty, 0)
            }
        };
        let values: Vec<_> = [status].into_iter().chain(types.into_iter().map(blank)).collect();
        self.ins().return_(&values);
    }

    /// Scattered cases, such as stamps, are first told apart by a few of their bits.
    fn switch(&mut self, subject: Value, cases: &[i64], targets: &[ir::Block]) {
        let (otherwise, span) = (
            targets[cases.len()],
            cases.iter().max().zip(cases.iter().min()).map_or(0, |(high, low)| high.abs_diff(*low)),
        );
        let Some((shift, size)) =
            separating_bits(cases).filter(|_| span > (2 * cases.len()) as u64)
        else {
            let mut switch = Switch::new();
            cases
                .iter()
                .zip(targets)
                .for_each(|(&case, &target)| switch.set_entry((case as u64).into(), target));
            return switch.emit(&mut self.clif.builder, subject, otherwise);
        };
        let (checks, mut table) =
            (Vec::from_iter(cases.iter().map(|_| self.clif.new_block())), vec![otherwise; size]);
        cases
            .iter()
            .zip(&checks)
            .for_each(|(&case, &check)| table[(case >> shift) as usize & (size - 1)] = check);
        let mut calls = [otherwise]
            .into_iter()
            .chain(table)
            .map(|block| self.clif.builder.func.dfg.block_call(block, &[]))
            .collect::<Vec<_>>();
        let table =
            self.clif.builder.create_jump_table(JumpTableData::new(calls.remove(0), &calls));
        let bits = self.ins().ushr_imm_u(subject, shift);
        let bits = self.ins().ireduce(types::I32, bits);
        let index = self.ins().band_imm_u(bits, size as i64 - 1);
        self.ins().br_table(index, table);
        for ((&case, check), &target) in cases.iter().zip(checks).zip(targets) {
            self.clif.builder.switch_to_block(check);
            let is_case = self.ins().icmp_imm_s(IntCC::Equal, subject, case);
            self.clif.branch(is_case, target, otherwise);
        }
    }
}
