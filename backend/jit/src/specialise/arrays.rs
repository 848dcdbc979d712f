//! Arrays. Packed ones are read and written inline.

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::{MAX_SMALL, Storage};

use super::flow::vars;
use super::walker::{Flow, Typed, Walker};
use crate::mir::{Failure, Op, Part, Sharing, Ty, Update};
use crate::shape::{Kinds, Shape};

pub(super) const ARRAY: Kinds = Kinds::of(&[Kind::Array]);
/// `[x; n]` is written as a literal up to this length.
const MAX_REPEATED_INLINE: i64 = 10;

impl Walker<'_, '_, '_> {
    pub(super) fn array_operation(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let element = match operation {
            Operation::Length => {
                return self.requiring(operation, args, &[ARRAY], |walker, args| {
                    Ok(walker.typed(Op::Len, &[args[0].var], Shape::of(Kind::Int)))
                });
            }
            Operation::Index | Operation::Element => {
                return self.requiring(
                    operation,
                    args,
                    &[ARRAY, Kinds::INTEGERS],
                    |walker, args| walker.index(operation, args),
                );
            }
            Operation::Assoc => {
                return self.requiring(
                    operation,
                    args,
                    &[ARRAY, Kinds::INTEGERS],
                    |walker, args| walker.assoc(operation, args),
                );
            }
            Operation::Push | Operation::Collect => {
                return self.requiring(operation, args, &[ARRAY], |walker, args| {
                    walker.push(operation, args)
                });
            }
            Operation::ArrayOf => self.shapes().join_all(args.iter().map(|arg| arg.shape)),
            Operation::Range => Shape::of(Kind::Int),
            Operation::Repeat => match self.out.bits(args[0].var) {
                Some(count @ 1..=MAX_REPEATED_INLINE) if args[0].shape == Shape::of(Kind::Int) => {
                    let elements = vec![args[1]; count as usize];
                    return self.array_operation(&Operation::ArrayOf, &elements);
                }
                _ => args[1].shape,
            },
            Operation::Concat => self.element(self.element(args[0].shape)),
            Operation::Append => {
                let elements = [args[0], args[1]].map(|array| self.element(array.shape));
                self.shapes().join_all(elements)
            }
            _ => unreachable!("the walker sends only array operations here"),
        };
        let array = self.shapes().array(element);
        let joined = match operation {
            Operation::Concat => vec![args[0].shape, self.element(args[0].shape)],
            _ => args.iter().map(|arg| arg.shape).collect(),
        };
        let joins_arrays = joined.iter().all(|&part| self.kinds(part) == ARRAY);
        match (operation, self.kinds(element).single()) {
            (Operation::ArrayOf, Some(kind))
                if Storage::Packed(kind).buffer_size(args.len()) <= MAX_SMALL =>
            {
                Ok(self.typed(Op::ArrayOf(kind), &vars(args), array))
            }
            (Operation::ArrayOf, _) => Ok(self.total(operation, args, array)),
            (Operation::Append | Operation::Concat, Some(_)) if joins_arrays => {
                Ok(self.total(operation, args, array))
            }
            _ => self.runtime(operation, args, array),
        }
    }

    pub(super) fn element(&self, array: Shape) -> Shape {
        self.specialiser.shapes[array].element
    }

    fn index(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let element = self.element(args[0].shape);
        if element == Shape::NEVER {
            return self.runtime(operation, args, element);
        }
        let is_checked = *operation == Operation::Index;
        let index = if is_checked { self.checked_index(args[0], args[1])? } else { args[1].var };
        let element = self.typed(Op::Load(Part::Element), &[args[0].var, index], element);
        if is_checked { self.force(element) } else { Ok(element) }
    }

    fn assoc(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let (array, kind) = self.with_element(args[0], args[2]);
        if kind.is_none() {
            return self.runtime(operation, args, array);
        }
        let index = self.checked_index(args[0], args[1])?;
        let update = Update { path: Vec::new(), replaced: vec![Part::Element] };
        Ok(self.typed(Op::Update(update.into()), &[args[0].var, index, args[2].var], array))
    }

    fn push(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let (array, kind) = self.with_element(args[0], args[1]);
        let expected_len = args.get(2).map_or(self.out.int(0), |len| len.var);
        match (kind, operation) {
            (Some(kind), _) => Ok(self.typed(
                Op::Push { kind, sharing: Sharing::Unknown },
                &[args[0].var, args[1].var, expected_len],
                array,
            )),
            (None, Operation::Collect) => Ok(self.total(operation, args, array)),
            (None, _) => self.runtime(operation, args, array),
        }
    }

    /// `args` are an array and the two ends of a range.
    pub(super) fn slice(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let (array, [from, to]) = (args[0], [args[1].var, args[2].var]);
        let has_integers = args[1..].iter().all(|bound| bound.shape == Shape::of(Kind::Int));
        let Some(kind) = self.kind(self.element(array.shape)).filter(|_| has_integers) else {
            return self.runtime(operation, args, array.shape);
        };
        let len = self.write().value(Op::Len, &[array.var], Ty::Int);
        let require = |walker: &mut Self, low, high| {
            let is_ordered = walker.write().compare(IntCC::UnsignedLessThanOrEqual, low, high);
            let fail = |walker: &mut Self| walker.runtime(operation, args, Shape::NEVER);
            walker.if_else(is_ordered, |walker| Ok(walker.null()), fail)
        };
        require(self, to, len)?;
        if self.out.bits(from) != Some(0) {
            require(self, from, to)?;
        }
        Ok(self.typed(Op::Slice(kind), &vars(args), array.shape))
    }

    /// The shape of `array` once it holds `value`, and the kind that it is then packed as.
    fn with_element(&mut self, array: Typed, value: Typed) -> (Shape, Option<Kind>) {
        let element = self.element(array.shape);
        let element = self.shapes().join(element, value.shape);
        (self.shapes().array(element), self.kind(element))
    }

    fn checked_index(&mut self, array: Typed, index: Typed) -> Flow<Var> {
        let index = self.integer(index);
        let len = self.write().value(Op::Len, &[array.var], Ty::Int);
        let is_within = self.write().compare(IntCC::UnsignedLessThan, index, len);
        self.guard(is_within, Failure::Index, &[index, len])?;
        Ok(index)
    }
}
