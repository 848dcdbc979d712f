//! Calls of other functions, of helpers and of the runtime's operations.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    AbiParam, InstBuilder, Signature, StackSlotData, StackSlotKind, Type, Value,
};
use ribo_runtime::ssa::{Block, Var};
use ribo_runtime::value::Kind;
use smallvec::smallvec;

use super::{Emitter, MEMORY, WORD, Words, clif_types, entry_signature, signature_of};
use crate::image::{Helper, Link, Stub};
use crate::mir::{Inst, MemoPart, Op, Ty};
use crate::native::{Context, MemoSlot};

const VALUE_SIZE: i32 = size_of::<ribo_runtime::value::Value>() as i32;

impl Emitter<'_> {
    pub(super) fn call(&mut self, inst: &Inst, targets: &[Block]) {
        let (unit, mut args) = (self.plan.unit, self.all_words(&inst.args));
        let address = inst.op.callee().is_none().then(|| args.remove(0));
        args.splice(..0, self.exact_fuel());
        let is_tail = matches!(inst.op, Op::TailCall(_) | Op::TailCallEntry);
        let call = if let Some(address) = address {
            let signature = self.clif.builder.import_signature(entry_signature(unit.mode));
            if is_tail {
                self.ins().return_call_indirect(signature, address, &args)
            } else {
                self.ins().call_indirect(signature, address, &args)
            }
        } else {
            let callee = inst.op.callee().expect("a call without an address has a callee");
            let link = Link::Function(self.plan.positions[callee]);
            let callee =
                self.clif.callee(link, || signature_of(&unit.functions[callee], unit.mode));
            if is_tail {
                self.ins().return_call(callee, &args)
            } else {
                self.ins().call(callee, &args)
            }
        };
        if is_tail {
            return;
        }
        let returned = self.clif.builder.inst_results(call).to_vec();
        let (fuel, mut words) = returned[1..].split_at(unit.mode.counts_steps.into());
        for &result in &inst.results {
            self.values[result] = words
                .split_off(..clif_types(self.function.ty(result)).len())
                .unwrap_or_default()
                .into();
        }
        self.check_status(returned[0], fuel.first().copied(), targets);
    }

    pub(super) fn call_runtime(&mut self, inst: &Inst, ty: Ty, targets: &[Block]) -> Words {
        match &inst.op {
            Op::Runtime { operation, kinds, .. } => {
                let (linked, [args, count]) = (
                    self.clif.linked(Link::Operation(operation.clone())),
                    self.lay_out(&inst.args, kinds),
                );
                self.metered_helper(Helper::Execute, &[linked, args, count], ty, targets)
            }
            Op::NextRow => {
                let args = self.all_words(&inst.args);
                self.metered_helper(Helper::NextRow, &args, ty, targets)
            }
            &Op::Leaf(index) => {
                let leaves = self.value(inst.args[0]);
                self.load_value(leaves, index as i32 * VALUE_SIZE, ty)
            }
            Op::Prepare { kinds, is_caught } => {
                let ([values, count], is_caught) =
                    (self.lay_out(&inst.args, kinds), self.clif.word((*is_caught).into()));
                smallvec![self.fallible_helper(Helper::Prepare, &[values, count, is_caught])]
            }
            &Op::Argument(index) => {
                let arguments = self.clif.context_word(Context::ARGUMENTS);
                self.load_value(arguments, index as i32 * VALUE_SIZE, ty)
            }
            Op::LoadMemo(constant, part) => {
                let cell = self.clif.linked(Link::MemoSlot(constant.clone()));
                match part {
                    MemoPart::IsKnown => smallvec![self.ins().load(
                        clif_types(Ty::Bool)[0],
                        MEMORY,
                        cell,
                        MemoSlot::IS_KNOWN
                    )],
                    MemoPart::Steps => smallvec![self.clif.load(cell, MemoSlot::STEPS)],
                    MemoPart::Value => self.load_value(cell, MemoSlot::VALUE, ty),
                }
            }
            Op::StoreMemo(constant, kind) => {
                let (cell, [kind, payload], steps) = (
                    self.clif.linked(Link::MemoSlot(constant.clone())),
                    self.tagged(inst.args[0], *kind),
                    self.value(inst.args[1]),
                );
                let context = self.clif.context();
                self.helper_effect(Helper::StoreMemo, &[context, cell, kind, payload, steps]);
                Words::new()
            }
            _ => smallvec![self.fallible_helper(Helper::Contain, &[])],
        }
    }

    pub(super) fn equal(&mut self, args: &[Var], kinds: &[Option<Kind>]) -> Value {
        let [left, right] = [0, 1].map(|side| self.tagged(args[side], kinds[side]));
        let answer = self.comparing_helper(Helper::Equal, &[left, right].concat());
        self.ins().ireduce(clif_types(Ty::Bool)[0], answer)
    }

    /// Calls a helper that takes the context first, and gives 2 on failure.
    pub(super) fn comparing_helper(&mut self, helper: Helper, args: &[Value]) -> Value {
        let context = self.clif.context();
        let answer = self.helper(helper, &[&[context], args].concat());
        let succeeded = self.ins().icmp_imm_s(IntCC::NotEqual, answer, 2);
        self.leave_unless(succeeded);
        answer
    }

    /// Calls a helper that takes the context first, may take steps, gives a status, and leaves its
    /// result in the scratch space.
    fn metered_helper(
        &mut self,
        helper: Helper,
        args: &[Value],
        ty: Ty,
        targets: &[Block],
    ) -> Words {
        self.save_fuel();
        let context = self.clif.context();
        let status = self.helper(helper, &[&[context], args].concat());
        let (context, fuel) = (
            self.clif.context(),
            self.fuel.is_some().then(|| self.clif.context_word(Context::FUEL)),
        );
        let result = self.load_value(context, Context::SCRATCH, ty);
        self.check_status(status, fuel, targets);
        result
    }

    /// Writes values to the stack as the runtime holds them, and gives their address and number.
    pub(super) fn lay_out(&mut self, vars: &[Var], kinds: &[Option<Kind>]) -> [Value; 2] {
        let slot = *self.argument_slot.get_or_insert_with(|| {
            self.clif.builder.create_sized_stack_slot(StackSlotData::new(
                StackSlotKind::ExplicitSlot,
                0,
                3,
            ))
        });
        let size = &mut self.clif.builder.func.sized_stack_slots[slot].size;
        *size = (*size).max(vars.len().max(1) as u32 * VALUE_SIZE as u32);
        let start = self.ins().stack_addr(WORD, slot, 0);
        for ((index, &var), &kind) in (0..).zip(vars).zip(kinds) {
            let [kind, payload] = self.tagged(var, kind);
            self.clif.store(kind, start, index * VALUE_SIZE);
            self.clif.store(payload, start, index * VALUE_SIZE + 8);
        }
        [start, self.clif.word(vars.len() as i64)]
    }

    pub(super) fn helper(&mut self, helper: Helper, args: &[Value]) -> Value {
        self.helper_returning(helper, args, WORD)
    }

    pub(super) fn helper_returning(
        &mut self,
        helper: Helper,
        args: &[Value],
        result: Type,
    ) -> Value {
        let call = self.call_helper(helper, args, Some(result));
        self.clif.builder.inst_results(call)[0]
    }

    pub(super) fn helper_effect(&mut self, helper: Helper, args: &[Value]) {
        self.call_helper(helper, args, None);
    }

    /// Calls a helper that takes the context first, and gives zero on failure.
    pub(super) fn fallible_helper(&mut self, helper: Helper, args: &[Value]) -> Value {
        let context = self.clif.context();
        let result = self.helper(helper, &[&[context], args].concat());
        self.leave_unless(result);
        result
    }

    /// As [`Emitter::fallible_helper`], slower itself but without making the caller save anything.
    pub(super) fn rare_helper(&mut self, helper: Helper, args: &[Value]) -> Value {
        self.clif.call_preserving(helper, args);
        self.scratch_result()
    }

    /// The same, of a stub that has a fast path of its own.
    pub(super) fn fallible_stub(&mut self, stub: Stub, args: &[Value]) -> Value {
        self.clif.call_stub(stub, args);
        self.scratch_result()
    }

    fn scratch_result(&mut self) -> Value {
        let result = self.clif.scratch(0);
        self.leave_unless(result);
        result
    }

    fn call_helper(
        &mut self,
        helper: Helper,
        args: &[Value],
        result: Option<Type>,
    ) -> cranelift_codegen::ir::Inst {
        let params = args
            .iter()
            .map(|&arg| AbiParam::new(self.clif.builder.func.dfg.value_type(arg)))
            .collect();
        let signature = Signature {
            params,
            returns: result.into_iter().map(AbiParam::new).collect(),
            call_conv: self.plan.isa.default_call_conv(),
        };
        let callee = self.clif.callee(Link::Helper(helper), || signature);
        self.ins().call(callee, args)
    }
}
