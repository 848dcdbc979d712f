//! What patterns are matched against: how it is tested, and how its parts are read.

use ribo_ir::{Comparison, Data, Logic, Numeric, VARIANT_FIELD};
use ribo_library::Library;

use super::{Builder, Flow};
use crate::graph::{Op, OpClass, Value};
use crate::primitives;
use crate::syntax::{Kind, Part, Test, position};
use crate::{Binary, Expr, Variant};

/// What a pattern is matched against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scrutinee {
    Value(Value),
    Lookup(Lookup),
    /// An array without so many elements at its start and at its end, which has not been cut out.
    Middle(Value, usize, usize),
}

/// An `Option` that has not been built. It is matched at once, or else made whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lookup {
    pub found: Value,
    pub within: Value,
    pub key: Value,
    pub is_dict: bool,
}

impl<'m> Builder<'_, 'm> {
    pub(super) fn materialise(&mut self, subject: Scrutinee) -> Flow<Value> {
        match subject {
            Scrutinee::Value(value) => Ok(value),
            Scrutinee::Middle(array, 0, 0) => Ok(array),
            Scrutinee::Middle(array, before, after) => {
                let (from, to) = (self.int(before as i64), self.length_less(array, after));
                let middle = self.emit(primitives::call(Library::ArraySlice), &[array, from, to]);
                self.graph.cannot_fail(middle, OpClass::Update);
                Ok(middle)
            }
            Scrutinee::Lookup(lookup) => self.choose(
                lookup.found,
                |builder| {
                    let payload = builder.payload(subject);
                    Ok(builder.emit(Op::Variant(Variant::some()), &[payload]))
                },
                |builder| Ok(builder.emit(Op::Variant(Variant::none()), &[])),
            ),
        }
    }

    pub(super) fn subject(&mut self, expr: &'m Expr) -> Flow<Scrutinee> {
        match &*expr.kind {
            Kind::Primitive(primitive, operands) => {
                self.at(expr.span, |builder| builder.primitive(*primitive, operands))
            }
            _ => self.value(expr).map(Scrutinee::Value),
        }
    }

    /// `examined` keeps the subject's tag or length for the next test.
    pub(super) fn test(
        &mut self,
        subject: Scrutinee,
        test: &Test,
        examined: &mut Option<Value>,
    ) -> Value {
        let (passes, sense) = match (subject, test) {
            (Scrutinee::Lookup(lookup), _) => {
                (lookup.found, *test == Test::Tag(Variant::some().tag))
            }
            (Scrutinee::Value(value), Test::Bool(sense)) => (value, *sense),
            (Scrutinee::Value(value), _) => (self.compare(value, test, examined), true),
            (Scrutinee::Middle(..), _) => unreachable!("the middle of an array is only ever bound"),
        };
        if sense { passes } else { self.emit(Op::Logic(Logic::Not), &[passes]) }
    }

    fn compare(&mut self, value: Value, test: &Test, examined: &mut Option<Value>) -> Value {
        let (op, name) = match test {
            Test::Tag(_) => (Some(Op::Field(VARIANT_FIELD.into())), Some("tag")),
            Test::Length(_) | Test::LengthAtLeast(_) => (Some(Op::Length), Some("length")),
            _ => (None, None),
        };
        let actual =
            op.map_or(value, |op| *examined.get_or_insert_with(|| self.emit(op, &[value])));
        self.graph.suggest(actual, name);
        let expected = self.graph.literal(test.expected());
        match *test {
            Test::Range(_, high, of) => {
                let high = self.int(high);
                let [above, below] = [(Comparison::Gte, expected), (Comparison::Lte, high)]
                    .map(|(order, end)| self.binary(Binary::Compare(order, of), actual, end));
                self.binary(Binary::Both, above, below)
            }
            Test::LengthAtLeast(_) => {
                self.binary(Binary::Compare(Comparison::Gte, Numeric::Int), actual, expected)
            }
            _ => self.binary(Binary::Equal, actual, expected),
        }
    }

    /// What a `Some` or an `Ok` holds.
    pub(super) fn payload(&mut self, subject: Scrutinee) -> Value {
        match subject {
            Scrutinee::Lookup(Lookup { within, key, is_dict, .. }) => self.emit(
                if is_dict { primitives::call(Library::DictAt) } else { Op::Index },
                &[within, key],
            ),
            Scrutinee::Value(value) | Scrutinee::Middle(value, ..) => {
                self.field(value, &position(0))
            }
        }
    }

    /// A part of a subject that has passed its test.
    pub(super) fn project(&mut self, subject: Scrutinee, part: &Part) -> Scrutinee {
        let Scrutinee::Value(value) = subject else {
            return Scrutinee::Value(self.payload(subject));
        };
        let index = match *part {
            Part::Field(ref name) => return Scrutinee::Value(self.field(value, name)),
            Part::Middle(before, after) => return Scrutinee::Middle(value, before, after),
            Part::Element(index) => self.graph.literal(Data::Int(index as i64)),
            Part::FromEnd(distance) => self.length_less(value, distance),
        };
        Scrutinee::Value(self.emit(Op::Index, &[value, index]))
    }

    fn length_less(&mut self, array: Value, count: usize) -> Value {
        let (length, less) = (self.emit(Op::Length, &[array]), self.int(count as i64));
        if count == 0 { length } else { self.binary(Binary::Sub(Numeric::Int), length, less) }
    }
}
