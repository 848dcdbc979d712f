//! Tail positions and branches: where an expression's value goes, and where paths meet again.

use super::{Destination, Expr, Place, Resolver};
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
            Some(expr) => self.evaluate(expr, Place { level, destination: Some(destination) })?,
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
        place: Place,
    ) -> Result<Option<Var>> {
        let then_fails = self.is_negative_range(condition.as_ref(), then.as_ref())?;
        let condition = self.operand(condition.as_ref(), place)?;
        self.branch(condition, place, |resolver, is_true, destination| {
            match (is_true, &otherwise) {
                (true, _) if let Some(then) = then.as_ref().filter(|_| then_fails) => {
                    resolver.evaluate(then, Place { destination: None, ..place })?;
                    resolver.out.exit(Op::Unreachable, &[], &[]);
                    Ok(())
                }
                (true, _) => resolver.tail(then.as_ref(), place.level, destination),
                (false, Some(otherwise)) => {
                    resolver.tail(otherwise.as_ref(), place.level, destination)
                }
                (false, None) => {
                    let null = resolver.out.constant(Constant::NULL);
                    resolver.deliver(Some(null), destination);
                    Ok(())
                }
            }
        })
    }

    /// Resolves both ways from a condition; each `arm` ends by going to the destination it is given.
    pub(super) fn branch(
        &mut self,
        condition: Var,
        place: Place,
        mut arm: impl FnMut(&mut Self, bool, Destination) -> Result<()>,
    ) -> Result<Option<Var>> {
        self.with_destination(place, |resolver, destination| {
            let targets = resolver.out.branch(condition);
            let known = resolver.out.known();
            for (is_true, block) in [true, false].into_iter().zip(targets) {
                resolver.out.resume(block, &known);
                arm(resolver, is_true, destination)?;
            }
            Ok(())
        })
    }

    /// Gives `paths` the place's destination, or a new block in which they meet.
    pub(super) fn with_destination(
        &mut self,
        place: Place,
        paths: impl FnOnce(&mut Self, Destination) -> Result<()>,
    ) -> Result<Option<Var>> {
        if let Some(destination) = place.destination {
            return paths(self, destination).map(|()| None);
        }
        let ((meeting, [value]), known) = (self.out.block_with_params(), self.out.known());
        paths(self, Destination::Jump(meeting))?;
        self.out.resume(meeting, &known);
        Ok(Some(value))
    }
}
