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
        if let Some((least, greatest)) = self.safe_operands(op, right) {
            let left = self.value(left);
            let above = self.ins().iadd_imm_s(left, least.wrapping_neg());
            let span = greatest.wrapping_sub(least);
            return self.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, above, span);
        }
        if self.is_negation(op, left) {
            let right = self.value(right);
            return self.ins().icmp_imm_s(IntCC::NotEqual, right, i64::MIN);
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
            (Checked::Mul, Op::Int(IntOp::Mul)) => self.safe_operands(op, args[1]).is_none(),
            // A shift gives the product sooner, and then the check holds nothing up.
            (Checked::UMul, Op::Int(IntOp::Mul)) => {
                self.function.bits(args[1]).and_then(power_in).is_none()
            }
            _ => false,
        };
        let is_own = args[..2] == inst.args[..] && args[2] == inst.results[0];
        let is_compared =
            self.order_that_shows(op, args[1]).is_some() || self.is_negation(op, args[0]);
        (is_alike && is_own && !is_compared).then_some(op)
    }

    /// The result of `inst`. Its flag is kept for the check that follows.
    pub(super) fn with_flag(&mut self, op: Checked, inst: &Inst) -> Value {
        let (result, overflows) = self.flagged(op, inst.args[0], inst.args[1]);
        self.overflows[inst.results[0]] = Some(overflows);
        if let Checked::Add | Checked::Sub = op
            && inst.args[0] != inst.args[1]
            && let Some(check) = self.next
        {
            self.reversible[check.results[0]] = Some(check);
        }
        result
    }

    /// The details of a guard that has failed. The left operand of a sum or a difference is found
    /// again from the result, so that the result can take over its register.
    pub(super) fn details(&mut self, guard: &Inst) -> Vec<Value> {
        let Some(check) = self.reversible[guard.args[0]] else {
            return self.all_words(&guard.args[1..]);
        };
        let [right, result] = [1, 2].map(|index| self.value(check.args[index]));
        let left = match check.op {
            Op::Fits(Checked::Add) => self.ins().isub(result, right),
            _ => self.ins().iadd(result, right),
        };
        let detail = |&var: &Var| if var == check.args[0] { left } else { self.value(var) };
        guard.args[1..].iter().map(detail).collect()
    }

    /// The least and the greatest number whose product with a positive constant fits. Testing for
    /// those leaves the product free to be a shift, or to use any register.
    fn safe_operands(&self, op: Checked, factor: Var) -> Option<(i64, i64)> {
        let factor =
            self.function.bits(factor).filter(|&factor| op == Checked::Mul && factor > 0)?;
        Some((i64::MIN / factor, i64::MAX / factor))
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

    fn is_negation(&self, op: Checked, left: Var) -> bool {
        op == Checked::Sub && self.function.bits(left) == Some(0)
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
