//! The standard IR's spelling of checked arithmetic, recognised as one operation.

use ribo_ir::checked::{Checked, OPERANDS};

use super::expr::Operands;
use super::{Context, Resolver};
use crate::fault::Result;
use crate::operation::{Operation, checked};
use crate::ssa::Var;

impl Resolver<'_> {
    /// `operands` are those of the `let` that spells `op`. Its steps and depth are charged as if
    /// each of its nodes had run.
    pub(super) fn checked(
        &mut self,
        op: Checked,
        mut operands: Operands,
        context: Context,
    ) -> Result<Var> {
        let left = self.operand(operands.0.next().as_ref(), context)?;
        self.scope.bind(OPERANDS[0], left);
        let right = self.operand(operands.0.next().as_ref(), context)?;
        self.scope.unbind(OPERANDS[0]);

        for level in (context.level..).take(checked::steps_before(op) as usize) {
            self.out.enter(level);
            self.out.step();
        }
        let result = self.out.perform(Operation::Checked(op), &[left, right]);
        (0..checked::steps_after(op)).for_each(|_| self.out.step());
        Ok(result)
    }
}
