//! Moves overflow checks out of a loop, by interval arithmetic that runs once before it.
//!
//! In `for j in 0..n { a[i * n + j] }` the sum lies between `i * n + 0` and `i * n + (n - 1)`. If
//! both of those fit, so does every one between.

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_ir::Checked;
use ribo_runtime::ssa::{Block, Var};

use super::Hoister;
use crate::mir::{Inst, IntOp, Op};
use crate::passes::analysis::induction::Induction;

/// A variable of the loop, in terms of values whose range is known before it.
enum Term {
    Invariant(Var),
    Induction(Var, Induction),
    Arithmetic(Checked, Box<[Term; 2]>),
    Shift(IntOp, Box<Term>, Var),
}

/// The most operations that one check may depend on.
const MAX_OPERATIONS: usize = 12;
/// No step of an induction variable can wrap while it is within this far of zero.
const LARGEST_END: i64 = 1 << 61;

impl Hoister<'_, '_> {
    /// Tests before the loop that `condition`, if it is a `Fits`, holds on every iteration.
    pub(super) fn hoist_overflow(&mut self, at: Block, condition: Var) -> bool {
        let Some(&Inst { op: Op::Fits(op), ref args, .. }) = self.definitions.get(condition) else {
            return false;
        };
        // A check that only some iterations reach could fail at the ends of the range though it
        // never fails in the loop. The fast loop would then never run.
        let is_wanted = matches!(op, Checked::Add | Checked::Sub | Checked::Mul)
            && self.runs_every_iteration(at);
        let term = is_wanted.then(|| self.arithmetic(op, args, at, &mut { MAX_OPERATIONS }));
        term.flatten().map(|term| self.bounds(&term)).is_some()
    }

    fn term(&self, var: Var, at: Block, room: &mut usize) -> Option<Term> {
        if let Some(value) = self.invariant(var) {
            return Some(Term::Invariant(value));
        }
        let Some(&Inst { op: Op::Int(op), ref args, .. }) = self.definitions.get(var) else {
            return Some(Term::Induction(var, self.induction(var, at)?));
        };
        *room = room.checked_sub(1)?;
        match (op, self.original.bits(args[1])) {
            (IntOp::Shr | IntOp::UShr, Some(_)) => {
                Some(Term::Shift(op, Box::new(self.term(args[0], at, room)?), args[1]))
            }
            // So large a constant is meant to wrap, as in a hash.
            (_, Some(constant)) if i32::try_from(constant).is_err() => None,
            (IntOp::Add, _) => self.arithmetic(Checked::Add, args, at, room),
            (IntOp::Sub, _) => self.arithmetic(Checked::Sub, args, at, room),
            (IntOp::Mul, _) => self.arithmetic(Checked::Mul, args, at, room),
            _ => None,
        }
    }

    fn arithmetic(&self, op: Checked, args: &[Var], at: Block, room: &mut usize) -> Option<Term> {
        let operands = [self.term(args[0], at, room)?, self.term(args[1], at, room)?];
        Some(Term::Arithmetic(op, Box::new(operands)))
    }

    /// The lowest and the highest value of `term`, with the tests that nothing in it overflows.
    fn bounds(&mut self, term: &Term) -> [Var; 2] {
        match *term {
            Term::Invariant(value) => [value; 2],
            Term::Induction(param, ref induction) => {
                let [low, high] = self.extremes(param, induction);
                self.require_within(low, -LARGEST_END, LARGEST_END);
                self.require_within(high, -LARGEST_END, LARGEST_END);
                let is_ordered = self.write.compare(IntCC::SignedLessThanOrEqual, low, high);
                self.require(is_ordered);
                [low, high]
            }
            Term::Shift(op, ref shifted, count) => {
                let bounds = self.bounds(shifted);
                if op == IntOp::UShr {
                    let is_natural =
                        self.write.compare_with(IntCC::SignedGreaterThanOrEqual, bounds[0], 0);
                    self.require(is_natural);
                }
                bounds.map(|bound| self.write.int(op, bound, count))
            }
            Term::Arithmetic(op, ref operands) => {
                let ([a, b], [c, d]) = (self.bounds(&operands[0]), self.bounds(&operands[1]));
                match op {
                    Checked::Add => [self.exact(op, a, c), self.exact(op, b, d)],
                    Checked::Sub => [self.exact(op, a, d), self.exact(op, b, c)],
                    _ => {
                        let corners = [(a, c), (a, d), (b, c), (b, d)]
                            .map(|(left, right)| self.exact(op, left, right));
                        [IntCC::SignedLessThan, IntCC::SignedGreaterThan]
                            .map(|precedes| self.first_of(corners, precedes))
                    }
                }
            }
        }
    }

    fn exact(&mut self, op: Checked, left: Var, right: Var) -> Var {
        let (result, fits) = self.write.checked(op, left, right);
        self.require(fits);
        result
    }

    fn first_of(&mut self, [first, others @ ..]: [Var; 4], precedes: IntCC) -> Var {
        others.into_iter().fold(first, |first, other| {
            let is_earlier = self.write.compare(precedes, other, first);
            self.write.select(is_earlier, other, first)
        })
    }
}
