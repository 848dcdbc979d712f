//! Arithmetic, comparisons, logic and casts.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use ribo_ir::{Arithmetic, Checked, Comparison, Logic, Numeric};
use ribo_runtime::operation::Operation;
use ribo_runtime::operation::number::INT_LIMIT;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::{Kind, Text};

use super::walker::{Flow, Typed, Walker};
use crate::mir::{Conversion, Failure, FloatOp, IntOp, Op, Ty};
use crate::shape::{Kinds, Shape};

/// The two halves of `a - a mod b`, which `b` is known to divide exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Remainder {
    dividend: Var,
    divisor: Var,
    unsigned: bool,
    is_subtracted: bool,
}

/// The numbers that a tagged value is tested for inline.
const USUAL_NUMBERS: Kinds = Kinds::of(&[Kind::Int, Kind::Float]);

impl Walker<'_, '_, '_> {
    pub(super) fn arithmetic(
        &mut self,
        operation: &Operation,
        op: Arithmetic,
        unsigned: bool,
        args: &[Typed],
    ) -> Flow {
        let float_op = match op {
            Arithmetic::Add => FloatOp::Add,
            Arithmetic::Sub => FloatOp::Sub,
            Arithmetic::Mul => FloatOp::Mul,
            Arithmetic::Div => FloatOp::Div,
            Arithmetic::Mod => {
                return self.requiring(operation, args, &[Kinds::INTEGERS; 2], |walker, args| {
                    walker.integer_arithmetic(op, unsigned, args)
                });
            }
        };
        self.on_numbers(
            args,
            |walker, args| walker.integer_arithmetic(op, unsigned, args),
            |walker, floats| Ok(walker.typed(Op::Float(float_op), &floats, Shape::of(Kind::Float))),
            |walker| {
                let may_succeed =
                    args.iter().all(|arg| walker.kinds(arg.shape).meets(Kinds::NUMBERS))
                        && args.iter().any(|arg| walker.kinds(arg.shape).has(Kind::UInt));
                walker.runtime(
                    operation,
                    args,
                    if may_succeed { Shape::of(Kind::Float) } else { Shape::NEVER },
                )
            },
        )
    }

    pub(super) fn checked(&mut self, operation: &Operation, op: Checked, args: &[Typed]) -> Flow {
        let integers = |walker: &mut Self, args: &[Typed]| {
            let (failure, [left, right]) = (Failure::Checked(op), [args[0].var, args[1].var]);
            if op == Checked::Div {
                let mut write = walker.write();
                let is_nonzero = write.compare_with(IntCC::NotEqual, right, 0);
                let not_least = write.compare_with(IntCC::NotEqual, left, i64::MIN);
                let not_minus_one = write.compare_with(IntCC::NotEqual, right, -1);
                let fits = write.int(IntOp::Or, not_least, not_minus_one);
                walker.guard(is_nonzero, failure, &[left, right])?;
                walker.guard(fits, failure, &[left, right])?;
                return Ok(Typed::of(Kind::Int, walker.write().int(IntOp::Div, left, right)));
            }
            let (result, fits) = walker.write().checked(op, left, right);
            walker.guard(fits, failure, &[left, right])?;
            Ok(Typed::of(Kind::Int, result))
        };
        self.when(args, &[Kind::Int.into(); 2], integers, |walker| {
            let may_be_float = args.iter().any(|arg| walker.kinds(arg.shape).has(Kind::Float));
            let kinds = [Kind::Int, if may_be_float { Kind::Float } else { Kind::Int }];
            let shape = walker.shapes().join_all(kinds.map(Shape::of));
            walker.runtime(operation, args, shape)
        })
    }

    pub(super) fn compare(
        &mut self,
        operation: &Operation,
        op: Comparison,
        unsigned: bool,
        args: &[Typed],
    ) -> Flow {
        let (signed, float) = match op {
            Comparison::Eq => (IntCC::Equal, FloatCC::Equal),
            Comparison::Neq => (IntCC::NotEqual, FloatCC::NotEqual),
            Comparison::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Comparison::Lte => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::Gte => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        };
        if let Comparison::Eq | Comparison::Neq = op {
            let mut equal = self.equality(args[0], args[1]);
            if equal.is_none() && self.are_plain_entities(args[0].shape, args[1].shape) {
                equal = Some(self.entity_equality(args[0], args[1])?.var);
            }
            if equal.is_none() && args.iter().all(|arg| self.is_reflexive_array(arg.shape)) {
                equal = Some(self.array_equality(args[0], args[1])?.var);
            }
            if let Some(equal) = equal {
                let holds = if op == Comparison::Eq { equal } else { self.negate(equal) };
                return Ok(Typed::of(Kind::Bool, holds));
            }
        }
        let boolean = Shape::of(Kind::Bool);
        if args.iter().all(|arg| arg.shape == Shape::of(Kind::Text)) {
            let order = self.write().value(Op::TextOrder, &[args[0].var, args[1].var], Ty::Int);
            return Ok(Typed::of(Kind::Bool, self.write().compare_with(signed, order, 0)));
        }
        self.on_numbers(
            args,
            |walker, args| {
                let [left, right] = [args[0], args[1]].map(|arg| walker.integer(arg));
                Ok(walker.typed(
                    Op::Compare(if unsigned { signed.unsigned() } else { signed }),
                    &[left, right],
                    boolean,
                ))
            },
            |walker, floats| Ok(walker.typed(Op::FloatCompare(float), &floats, boolean)),
            |walker| walker.runtime(operation, args, boolean),
        )
    }

    pub(super) fn logic(&mut self, op: Logic, args: &[Typed]) -> Flow {
        let left = self.truth(args[0])?.var;
        let result = match op {
            Logic::Not => self.negate(left),
            Logic::And | Logic::Or => {
                let right = self.truth(args[1])?.var;
                self.write().int(if op == Logic::And { IntOp::And } else { IntOp::Or }, left, right)
            }
        };
        Ok(Typed::of(Kind::Bool, result))
    }

    pub(super) fn truth(&mut self, value: Typed) -> Flow {
        const ALWAYS_TRUE: Kinds =
            Kinds::of(&[Kind::Bytes, Kind::Map, Kind::Entity, Kind::Closure, Kind::Error]);
        let kinds = self.kinds(value.shape);
        let is_true = match kinds.single() {
            _ if kinds - ALWAYS_TRUE - Kind::Null.into() == Kinds::NONE => {
                self.test_kind(value, ALWAYS_TRUE)
            }
            Some(Kind::Bool) => value.var,
            Some(Kind::Float) => self.compare_float(FloatCC::NotEqual, value.var, 0.0),
            Some(Kind::Text) => {
                self.write().compare_with(IntCC::NotEqual, value.var, Text::EMPTY_BITS)
            }
            Some(Kind::Array) => {
                let len = self.write().value(Op::Len, &[value.var], Ty::Int);
                self.write().compare_with(IntCC::NotEqual, len, 0)
            }
            Some(_) => self.write().compare_with(IntCC::NotEqual, value.var, 0),
            None => {
                let usual = if kinds.has(Kind::Bool) { Kind::Bool } else { Kind::Int };
                let general = |walker: &mut Self| {
                    Ok(walker.total(&Operation::Logic(Logic::Or), &[value], Shape::of(Kind::Bool)))
                };
                return self.when(
                    &[value],
                    &[usual.into()],
                    |walker, args| walker.truth(args[0]),
                    general,
                );
            }
        };
        Ok(Typed::of(Kind::Bool, is_true))
    }

    pub(super) fn cast(&mut self, operation: &Operation, to: Numeric, args: &[Typed]) -> Flow {
        let kind = match to {
            Numeric::Float => {
                return self.requiring(operation, args, &[Kinds::NUMBERS], |walker, args| {
                    walker.as_float(args[0])
                });
            }
            Numeric::Int => Kind::Int,
            Numeric::UInt => Kind::UInt,
        };
        let from_float = |walker: &mut Self, args: &[Typed]| {
            let float = args[0].var;
            let (above, limit, conversion) = match to {
                Numeric::Int => (
                    walker.compare_float(FloatCC::GreaterThanOrEqual, float, -INT_LIMIT),
                    INT_LIMIT,
                    Conversion::FloatToInt,
                ),
                _ => (
                    walker.compare_float(FloatCC::GreaterThan, float, -1.0),
                    2.0 * INT_LIMIT,
                    Conversion::FloatToUInt,
                ),
            };
            walker.guard(above, Failure::Cast(to), &[float])?;
            let below = walker.compare_float(FloatCC::LessThan, float, limit);
            walker.guard(below, Failure::Cast(to), &[float])?;
            Ok(walker.typed(Op::Convert(conversion), &[float], Shape::of(kind)))
        };
        self.when(
            args,
            &[Kinds::INTEGERS],
            |walker, args| Ok(Typed::of(kind, walker.integer(args[0]))),
            |walker| walker.requiring(operation, args, &[Kind::Float.into()], from_float),
        )
    }

    /// The bits of an integer of either kind.
    pub(super) fn integer(&mut self, value: Typed) -> Var {
        self.narrow(value, Shape::of(Kind::Int)).var
    }

    /// A number of any kind as a float.
    pub(super) fn as_float(&mut self, number: Typed) -> Flow {
        let conversion = match self.kind(number.shape) {
            Some(Kind::Float) => return Ok(number),
            Some(Kind::UInt) => Conversion::UIntToFloat,
            Some(_) => Conversion::IntToFloat,
            None => {
                let first = self.kinds(number.shape).iter().next().expect("it has several kinds");
                let is_first = self.test_kind(number, first.into());
                let convert = |walker: &mut Self| walker.as_float(walker.latest(number));
                return self.if_else(is_first, convert, convert);
            }
        };
        Ok(self.typed(Op::Convert(conversion), &[number.var], Shape::of(Kind::Float)))
    }

    /// Writes a binary operation for two integers, for other numbers as floats, and for the rest.
    fn on_numbers(
        &mut self,
        args: &[Typed],
        integers: impl FnOnce(&mut Self, &[Typed]) -> Flow,
        floats: impl FnOnce(&mut Self, [Var; 2]) -> Flow,
        other: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let may_be_float = args.iter().any(|arg| self.kinds(arg.shape).has(Kind::Float));
        let inline = [args[0], args[1]].map(|arg| match arg.shape {
            _ if !may_be_float => Kinds::NONE,
            Shape::ANY => USUAL_NUMBERS,
            _ => Kinds::NUMBERS,
        });
        let converted = |walker: &mut Self, args: &[Typed]| {
            let converted = [walker.as_float(args[0])?.var, walker.as_float(args[1])?.var];
            floats(walker, converted)
        };
        self.when(args, &[Kinds::INTEGERS; 2], integers, |walker| {
            walker.when(args, &inline, converted, other)
        })
    }

    fn integer_arithmetic(&mut self, op: Arithmetic, unsigned: bool, args: &[Typed]) -> Flow {
        let (left, right) = (self.integer(args[0]), self.integer(args[1]));
        let result = match op {
            Arithmetic::Add => self.write().int(IntOp::Add, left, right),
            Arithmetic::Mul => self.write().int(IntOp::Mul, left, right),
            Arithmetic::Sub => {
                let difference = self.write().int(IntOp::Sub, left, right);
                if let Some(&remainder) = self
                    .remainders
                    .get(&right)
                    .filter(|known| known.dividend == left && !known.is_subtracted)
                {
                    self.remainders
                        .insert(difference, Remainder { is_subtracted: true, ..remainder });
                }
                difference
            }
            Arithmetic::Mod => {
                let remainder = self.remainder(left, right, unsigned)?;
                if !self.out.is_constant(remainder) {
                    self.remainders.insert(
                        remainder,
                        Remainder {
                            dividend: left,
                            divisor: right,
                            unsigned,
                            is_subtracted: false,
                        },
                    );
                }
                remainder
            }
            Arithmetic::Div => return self.division(left, right, unsigned),
        };
        Ok(Typed::of(Kind::Int, result))
    }

    /// An exact quotient is an integer, and any other a float.
    fn division(&mut self, left: Var, right: Var, unsigned: bool) -> Flow {
        let is_multiple = |known: &&Remainder| {
            known.is_subtracted && known.divisor == right && known.unsigned == unsigned
        };
        if let Some(&Remainder { dividend, .. }) = self.remainders.get(&left).filter(is_multiple) {
            return Ok(self.quotient(dividend, right, unsigned));
        }
        let remainder = self.remainder(left, right, unsigned)?;
        let is_exact = self.write().compare_with(IntCC::Equal, remainder, 0);
        let inexact = |walker: &mut Self| {
            let kind = if unsigned { Kind::UInt } else { Kind::Int };
            let floats = [
                walker.as_float(Typed::of(kind, left))?.var,
                walker.as_float(Typed::of(kind, right))?.var,
            ];
            Ok(walker.typed(Op::Float(FloatOp::Div), &floats, Shape::of(Kind::Float)))
        };
        self.if_else(is_exact, |walker| Ok(walker.quotient(left, right, unsigned)), inexact)
    }

    fn remainder(&mut self, left: Var, right: Var, unsigned: bool) -> Flow<Var> {
        let is_nonzero = self.write().compare_with(IntCC::NotEqual, right, 0);
        self.guard(is_nonzero, Failure::DivisionByZero, &[])?;
        if unsigned {
            return Ok(self.write().int(IntOp::URem, left, right));
        }
        let (_, divisor) = self.without_minus_one(right);
        Ok(self.write().int(IntOp::Rem, left, divisor))
    }

    /// The divisor is known not to be zero.
    fn quotient(&mut self, left: Var, right: Var, unsigned: bool) -> Typed {
        if unsigned {
            return Typed::of(Kind::Int, self.write().int(IntOp::UDiv, left, right));
        }
        let ((is_minus_one, divisor), zero) = (self.without_minus_one(right), self.out.int(0));
        let mut write = self.write();
        let negated = write.int(IntOp::Sub, zero, left);
        let dividend = write.select(is_minus_one, negated, left);
        Typed::of(Kind::Int, write.int(IntOp::Div, dividend, divisor))
    }

    /// The processor traps on `MIN / -1`, so a divisor of -1 is replaced by 1.
    fn without_minus_one(&mut self, divisor: Var) -> (Var, Var) {
        let (is_minus_one, one) =
            (self.write().compare_with(IntCC::Equal, divisor, -1), self.out.int(1));
        (is_minus_one, self.write().select(is_minus_one, one, divisor))
    }

    fn compare_float(&mut self, condition: FloatCC, left: Var, right: f64) -> Var {
        let right = self.out.float(right);
        self.write().value(Op::FloatCompare(condition), &[left, right], Ty::Bool)
    }
}
