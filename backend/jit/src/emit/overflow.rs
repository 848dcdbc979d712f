//! Overflow checks. Cranelift cannot branch on the processor's flag without first putting it in a
//! register, so a check compares the result wherever that is enough.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_ir::Checked;
use ribo_runtime::ssa::Var;

use super::Emitter;
use super::arithmetic::power_in;
use crate::mir::{Inst, IntOp, Op};

impl Emitter<'_> {
    pub(super) fn fits(&mut self, op: Checked, args: &[Var]) -> Value {
        let [left, right, result] = [0, 1, 2].map(|index| args[index]);
        if let Some(order) = self.order_that_shows(op, right) {
            let (result, left) = (self.value(result), self.value(left));
            return self.ins().icmp(order, result, left);
        }
        let overflows = self.overflows[result].take();
        let overflows = overflows.unwrap_or_else(|| self.flagged(op, left, right).1);
        self.ins().icmp_imm_u(IntCC::Equal, overflows, 0)
    }

    /// The check that follows `inst`, if one machine instruction serves both.
    pub(super) fn check_after(&self, inst: &Inst) -> Option<Checked> {
        let &Inst { op: Op::Fits(op), ref args, .. } = self.next? else { return None };
        let is_alike = match (op, &inst.op) {
            (Checked::Add, Op::Int(IntOp::Add)) | (Checked::Sub, Op::Int(IntOp::Sub)) => true,
            // A shift gives the product sooner, and then the check holds nothing up.
            (Checked::Mul | Checked::UMul, Op::Int(IntOp::Mul)) => {
                self.function.bits(args[1]).and_then(power_in).is_none()
            }
            _ => false,
        };
        let is_own = args[..2] == inst.args[..] && args[2] == inst.results[0];
        (is_alike && is_own && self.order_that_shows(op, args[1]).is_none()).then_some(op)
    }

    /// The result of `inst`. Its flag is kept for the check that follows.
    pub(super) fn with_flag(&mut self, op: Checked, inst: &Inst) -> Value {
        let (result, overflows) = self.flagged(op, inst.args[0], inst.args[1]);
        self.overflows[inst.results[0]] = Some(overflows);
        result
    }

    /// How an exact result compares with the left operand, if a wrapped one never does.
    fn order_that_shows(&self, op: Checked, right: Var) -> Option<IntCC> {
        match (op, self.function.bits(right)) {
            (Checked::Add, Some(0..)) => Some(IntCC::SignedGreaterThanOrEqual),
            (Checked::Add, Some(_)) => Some(IntCC::SignedLessThan),
            (Checked::UAdd, _) => Some(IntCC::UnsignedGreaterThanOrEqual),
            _ => None,
        }
    }

    fn flagged(&mut self, op: Checked, left: Var, right: Var) -> (Value, Value) {
        let (left, right) = (self.value(left), self.value(right));
        match op {
            Checked::Add => self.ins().sadd_overflow(left, right),
            Checked::Sub => self.ins().ssub_overflow(left, right),
            Checked::Mul => self.ins().smul_overflow(left, right),
            Checked::UMul => self.ins().umul_overflow(left, right),
            Checked::UAdd | Checked::USub | Checked::Div => unreachable!("comparisons check these"),
        }
    }
}
