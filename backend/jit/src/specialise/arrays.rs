//! Arrays. Packed ones are read and written inline.

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::Storage;

use super::flow::vars;
use super::walker::{Flow, Typed, Walker};
use crate::mir::{Failure, Op, Part, Sharing, Ty};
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
        let are_arrays = |parts: [Shape; 2]| parts.iter().all(|&part| self.kinds(part) == ARRAY);
        match (operation, self.kinds(element).single()) {
            (Operation::ArrayOf, kind) => {
                Ok(match kind.and_then(|it| Op::array_of(Storage::Packed(it), args.len())) {
                    Some(literal) => self.typed(literal, &vars(args), array),
                    None => self.total(operation, args, array),
                })
            }
            (Operation::Append, Some(_)) if are_arrays([args[0].shape, args[1].shape]) => {
                Ok(self.total(operation, args, array))
            }
            (Operation::Concat, Some(_))
                if are_arrays([args[0].shape, self.element(args[0].shape)]) =>
            {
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
        Ok(self.typed(Op::update_elements(1), &[args[0].var, index, args[2].var], array))
    }

    fn push(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let (array, kind) = self.with_element(args[0], args[1]);
        let expected_len = args.get(2).map_or(self.out.int(0), |len| len.var);
        match (kind, operation) {
            (Some(kind), _) => Ok(self.typed(
                Op::Push { storage: Storage::Packed(kind), sharing: Sharing::Unknown },
                &[args[0].var, expected_len, args[1].var],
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
        for (low, high) in [(to, len), (from, to)] {
            if self.out.bits(low) != Some(0) {
                let is_ordered = self.write().compare(IntCC::UnsignedLessThanOrEqual, low, high);
                self.guard(is_ordered, Failure::Slice, &[from, to, len])?;
            }
        }
        Ok(self.typed(Op::Slice(Storage::Packed(kind)), &vars(args), array.shape))
    }

    /// `args` are an array, an index and, for an insertion, the item.
    pub(super) fn insert_or_remove(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let (array, order, failure) = match args.get(2) {
            Some(&item) => (
                self.with_element(args[0], item).0,
                IntCC::UnsignedLessThanOrEqual,
                Failure::Insert,
            ),
            None => (args[0].shape, IntCC::UnsignedLessThan, Failure::Remove),
        };
        if args[1].shape != Shape::of(Kind::Int) {
            return self.runtime(operation, args, array);
        }
        let len = self.write().value(Op::Len, &[args[0].var], Ty::Int);
        let is_within = self.write().compare(order, args[1].var, len);
        self.guard(is_within, failure, &[args[1].var, len])?;
        Ok(self.total(operation, args, array))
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
