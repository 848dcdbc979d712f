//! Control flow within one operation: fast paths, general paths and failures.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Var};
use ribo_runtime::value::Kind;

use super::walker::{Flow, Stop, Test, Typed, Walker};
use crate::mir::{Failure, IntOp, Op, OperandKinds, Ty};
use crate::shape::{Kinds, Node, Shape, Variant};

impl Walker<'_, '_, '_> {
    /// Writes both branches of a condition, and joins those that fall through.
    pub(super) fn if_else(
        &mut self,
        condition: Var,
        if_true: impl FnOnce(&mut Self) -> Flow,
        if_false: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Some(known) = self.out.bits(condition) {
            return if known != 0 { if_true(self) } else { if_false(self) };
        }
        let (blocks, test) = (self.write().branch(condition), self.tests.get(&condition).copied());
        let mut ends = Vec::new();
        ends.extend(self.arm(
            blocks[0],
            test.map(|test| (test.subject, test.shapes[0])),
            if_true,
        )?);
        ends.extend(self.arm(
            blocks[1],
            test.map(|test| (test.subject, test.shapes[1])),
            if_false,
        )?);
        self.join(&ends)
    }

    /// Writes `fast` for arguments of the `wanted` kinds, and `other` for the rest, as far as their
    /// shapes allow either. An argument that may have several wanted kinds stays tagged.
    pub(super) fn when(
        &mut self,
        args: &[Typed],
        wanted: &[Kinds],
        fast: impl FnOnce(&mut Self, &[Typed]) -> Flow,
        other: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let mut all_fit = self.out.bool(true);
        for (&arg, &kinds) in args.iter().zip(wanted) {
            let fits = self.has_kind(arg, kinds);
            all_fit = self.write().int(IntOp::And, all_fit, fits);
        }
        let narrowed = |walker: &mut Self| {
            let mut args = args.to_vec();
            for (arg, &kinds) in args.iter_mut().zip(wanted) {
                let shape = walker.shapes().restrict(arg.shape, kinds);
                *arg = walker.narrow(*arg, shape);
            }
            fast(walker, &args)
        };
        self.if_else(all_fit, narrowed, other)
    }

    /// As [`Walker::when`], for an operation that fails on every other kind.
    pub(super) fn requiring(
        &mut self,
        operation: &Operation,
        args: &[Typed],
        wanted: &[Kinds],
        fast: impl FnOnce(&mut Self, &[Typed]) -> Flow,
    ) -> Flow {
        self.when(args, wanted, fast, |walker| walker.runtime(operation, args, Shape::NEVER))
    }

    /// Writes `each` for each class that `record` may have, with the record narrowed to it.
    pub(super) fn by_class(
        &mut self,
        record: Typed,
        mut each: impl FnMut(&mut Self, Typed, &Variant) -> Flow,
    ) -> Flow {
        let variants = self.specialiser.shapes[record.shape].variants.clone();
        let mut ends = Vec::new();
        for (index, variant) in variants.iter().enumerate() {
            let mut blocks = [self.block; 2];
            if index + 1 < variants.len() {
                let is_this = self.has_stamp(record, variant);
                blocks = self.write().branch(is_this);
            }
            let shape = self.shapes().select(record.shape, |other| other.class == variant.class);
            ends.extend(
                self.arm(blocks[0], None, |walker| {
                    each(walker, Typed { shape, ..record }, variant)
                })?,
            );
            self.block = blocks[1];
        }
        if variants.is_empty() { Err(self.unreachable()) } else { self.join(&ends) }
    }

    /// Whether the classes of a shape are all known, are at most `limit`, and have distinct stamps.
    pub(super) fn has_classes(&self, shape: Shape, limit: usize) -> bool {
        let variants = &self.specialiser.shapes[shape].variants;
        shape != Shape::ANY
            && variants.len() <= limit
            && variants.is_sorted_by(|a, b| a.stamp < b.stamp)
    }

    /// Whether `record` has one of the classes that pass `test`. A branch on it narrows the record.
    pub(super) fn has_class(&mut self, record: Typed, test: impl Fn(&Variant) -> bool) -> Var {
        let shapes = [
            self.shapes().select(record.shape, &test),
            self.shapes().select(record.shape, |variant| !test(variant)),
        ];
        let [passing, failing] = shapes.map(|shape| &self.specialiser.shapes[shape]);
        // The side with fewer tests, or else the one whose tests read no memory.
        let cost = |side: &Node| (side.variants.len(), !side.is_bare());
        let is_inverted = cost(failing) < cost(passing);
        let mut found = self.out.bool(false);
        for variant in if is_inverted { failing } else { passing }.variants.clone() {
            let is_this = self.has_stamp(record, &variant);
            found = self.write().int(IntOp::Or, found, is_this);
        }
        let found = if is_inverted { self.write().not(found) } else { found };
        self.tests.insert(found, Test { subject: record, shapes });
        found
    }

    pub(super) fn has_kind(&mut self, value: Typed, wanted: Kinds) -> Var {
        let possible = self.kinds(value.shape);
        if !possible.meets(wanted) || possible - wanted == Kinds::NONE {
            return self.out.bool(possible.meets(wanted));
        }
        let is_inverted = (possible - wanted).iter().count() < (possible & wanted).iter().count();
        let tested = if is_inverted { possible - wanted } else { possible & wanted };
        let mut write = self.write();
        let (kind, mut found) =
            (write.value(Op::KindOf, &[value.var], Ty::Int), write.function.bool(false));
        for candidate in tested.iter() {
            let is_this = write.compare_with(IntCC::Equal, kind, candidate as i64);
            found = write.int(IntOp::Or, found, is_this);
        }
        if is_inverted { write.not(found) } else { found }
    }

    /// As [`Walker::has_kind`], and a branch on it narrows the value.
    pub(super) fn test_kind(&mut self, value: Typed, wanted: Kinds) -> Var {
        let found = self.has_kind(value, wanted);
        let shapes =
            [wanted, Kinds::ALL - wanted].map(|kinds| self.shapes().restrict(value.shape, kinds));
        self.tests.insert(found, Test { subject: value, shapes });
        found
    }

    pub(super) fn negate(&mut self, condition: Var) -> Var {
        let negated = self.write().not(condition);
        if let Some(&Test { subject, shapes: [if_true, if_false] }) = self.tests.get(&condition) {
            self.tests.insert(negated, Test { subject, shapes: [if_false, if_true] });
        }
        negated
    }

    /// Fails if `value` is an error, and otherwise gives it without that possibility.
    pub(super) fn force(&mut self, value: Typed) -> Flow {
        if !self.kinds(value.shape).has(Kind::Error) {
            return Ok(value);
        }
        let is_error = self.has_kind(value, Kind::Error.into());
        self.if_else(
            is_error,
            |walker| walker.runtime(&Operation::Force, &[value], Shape::NEVER),
            |_| Ok(value),
        )?;
        let shape = self.shapes().restrict(value.shape, Kinds::ALL - Kind::Error.into());
        Ok(self.refine(value, shape))
    }

    /// The general path: has the runtime do the operation, whose result has the given shape.
    pub(super) fn runtime(&mut self, operation: &Operation, args: &[Typed], result: Shape) -> Flow {
        let op = Op::Runtime {
            operation: Arc::new(operation.clone()),
            kinds: self.kinds_of(args),
            is_total: false,
        };
        let result = self.fallible(op, &vars(args), result, true)?;
        Ok(if result.shape == Shape::of(Kind::Null) { self.null() } else { result })
    }

    /// As [`Walker::runtime`], for arguments on which the operation cannot fail.
    pub(super) fn total(&mut self, operation: &Operation, args: &[Typed], result: Shape) -> Typed {
        let op = Op::Runtime {
            operation: Arc::new(operation.clone()),
            kinds: self.kinds_of(args),
            is_total: true,
        };
        self.typed(op, &vars(args), result)
    }

    pub(super) fn kinds_of(&self, values: &[Typed]) -> OperandKinds {
        values.iter().map(|value| self.kind(value.shape)).collect()
    }

    /// Writes an instruction that `may_fail` in a way that can be contained.
    pub(super) fn fallible(&mut self, op: Op, args: &[Var], result: Shape, may_fail: bool) -> Flow {
        let result = self.typed(op, args, result);
        if may_fail && (self.out.is_caught || self.catch.is_some()) {
            let mut write = self.write();
            let (failed, succeeded) = (write.catch(), write.block);
            self.block = failed;
            self.fail();
            self.block = succeeded;
        }
        if result.shape == Shape::NEVER { Err(self.unreachable()) } else { Ok(result) }
    }

    pub(super) fn guard(&mut self, condition: Var, failure: Failure, details: &[Var]) -> Flow<()> {
        if self.out.bits(condition) == Some(1) {
            return Ok(());
        }
        if !self.out.is_caught {
            self.write().effect(Op::Guard(failure), &[&[condition], details].concat());
            return Ok(());
        }
        let [holds, fails] = self.write().branch(condition);
        self.block = fails;
        self.write().effect(Op::Report(failure), details);
        self.fail();
        self.block = holds;
        Ok(())
    }

    pub(super) fn unreachable(&mut self) -> Stop {
        self.write().exit(Op::Unreachable, &[], &[]);
        Stop::Diverged
    }

    fn fail(&mut self) {
        if let Some(catch) = self.catch {
            self.write().effect(Op::Cold, &[]);
            return self.add_edge(catch, Vec::new());
        }
        self.specialiser.instances[self.id].may_fail = true;
        self.write().exit(Op::Fail, &[], &[]);
    }

    fn has_stamp(&mut self, record: Typed, variant: &Variant) -> Var {
        // So `bare_variants` knows every class that a stamp is meant for.
        self.record_type(variant);
        let actual = self.write().value(Op::Stamp, &[record.var], Ty::Int);
        self.write().compare_with(IntCC::Equal, actual, variant.stamp.into())
    }

    /// Writes one branch in `block`, and returns its last block and its value if it falls through.
    fn arm(
        &mut self,
        block: Block,
        known: Option<(Typed, Shape)>,
        write: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<Option<(Block, Typed)>> {
        let outer = self.refined.clone();
        self.block = block;
        known.into_iter().for_each(|(subject, shape)| _ = self.refine(subject, shape));
        let end = write(self);
        self.refined = outer;
        match end {
            Ok(value) => Ok(Some((self.block, value))),
            Err(Stop::Diverged) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    fn join(&mut self, ends: &[(Block, Typed)]) -> Flow {
        if let [] | [_] = ends {
            let &(block, value) = ends.first().ok_or(Stop::Diverged)?;
            self.block = block;
            return Ok(value);
        }
        let shape = self.shapes().join_all(ends.iter().map(|(_, value)| value.shape));
        let meeting = self.out.body.add_block();
        for &(block, value) in ends {
            self.block = block;
            self.jump(meeting, &[value], &[shape]);
        }
        self.block = meeting;
        Ok(self.param(meeting, shape))
    }
}

pub(super) fn vars(values: &[Typed]) -> Vec<Var> {
    values.iter().map(|value| value.var).collect()
}
