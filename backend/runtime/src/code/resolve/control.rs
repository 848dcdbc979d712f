//! Tail positions and branches: where an expression's value goes, and where paths meet again.

use super::{Context, Destination, Expr, Resolver};
use crate::code::{Constant, Op};
use crate::fault::Result;
use crate::ssa::Var;

impl Resolver<'_> {
    /// Evaluates an expression in a tail position, which ends the current block.
    pub(super) fn tail(
        &mut self,
        expr: Option<&Expr>,
        level: u32,
        destination: Destination,
    ) -> Result<()> {
        let value = match expr {
            Some(expr) => self.evaluate(expr, Context { level, destination: Some(destination) })?,
            None => Some(self.malformed("an operand is missing")),
        };
        self.deliver(value, destination);
        Ok(())
    }

    pub(super) fn deliver(&mut self, value: Option<Var>, destination: Destination) {
        match (value, destination) {
            (None, _) => {}
            (Some(value), Destination::Return) => self.out.exit(Op::Return, &[value], &[]),
            (Some(value), Destination::Jump(target)) => {
                self.out.exit(Op::Jump, &[value], &[target])
            }
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: Option<Expr>,
        then: Option<Expr>,
        otherwise: Option<Option<Expr>>,
        context: Context,
    ) -> Result<Option<Var>> {
        let then_fails = self.is_negative_range(condition.as_ref(), then.as_ref())?;
        let condition = self.operand(condition.as_ref(), context)?;
        self.branch(condition, context, |resolver, is_true, destination| {
            match (is_true, &otherwise) {
                (true, _) if let Some(then) = then.as_ref().filter(|_| then_fails) => {
                    resolver.evaluate(then, Context { destination: None, ..context })?;
                    resolver.out.exit(Op::Unreachable, &[], &[]);
                    Ok(())
                }
                (true, _) => resolver.tail(then.as_ref(), context.level, destination),
                (false, Some(otherwise)) => {
                    resolver.tail(otherwise.as_ref(), context.level, destination)
                }
                (false, None) => {
                    let null = resolver.out.constant(Constant::NULL);
                    resolver.deliver(Some(null), destination);
                    Ok(())
                }
            }
        })
    }

    /// Resolves both ways from a condition; each `arm` ends by going to the destination it is
    /// given.
    pub(super) fn branch(
        &mut self,
        condition: Var,
        context: Context,
        mut arm: impl FnMut(&mut Self, bool, Destination) -> Result<()>,
    ) -> Result<Option<Var>> {
        self.with_destination(context, |resolver, destination| {
            let targets = resolver.out.branch(condition);
            let facts = resolver.out.facts();
            for (is_true, block) in [true, false].into_iter().zip(targets) {
                resolver.out.resume(block, &facts);
                arm(resolver, is_true, destination)?;
            }
            Ok(())
        })
    }

    /// Gives `paths` the context's destination, or a new block in which they meet.
    pub(super) fn with_destination(
        &mut self,
        context: Context,
        paths: impl FnOnce(&mut Self, Destination) -> Result<()>,
    ) -> Result<Option<Var>> {
        if let Some(destination) = context.destination {
            return paths(self, destination).map(|()| None);
        }
        let ((meeting, [value]), facts) = (self.out.block_with_params(), self.out.facts());
        paths(self, Destination::Jump(meeting))?;
        self.out.resume(meeting, &facts);
        Ok(Some(value))
    }
}
