//! Deforestation: a loop over a range, a text's bytes or characters, or the enumeration, zip, reversal,
//! windows or chunks of arrays, computes each element in its turn, and the array is never built.
//!
//! ```text
//! for (k, x) in a.reverse().enumerate()   =>   for k in 0..a.len() { x = a[a.len() - 1 - k] }
//! ```
//!
//! The operands are still evaluated, and may fail, exactly where the array's would be.

use ribo_ir::{Comparison, Data, Numeric};
use ribo_library::Library;

use super::locals::Slot;
use super::{Builder, Flow};
use crate::graph::{Op, Value, Values};
use crate::primitives::call;
use crate::syntax::Kind;
use crate::{Binary, Expr, Primitive, Range, Record};

/// What a counted loop runs over.
pub(super) enum Sequence {
    /// Inside another sequence, it starts at zero and is exclusive.
    Range {
        from: Value,
        to: Value,
        inclusive: bool,
        of: Numeric,
    },
    Array(Value),
    /// Those of a text.
    Bytes(Value),
    /// Those of a text too. They differ in length, so they are read in order, from this offset on.
    Chars {
        text: Value,
        offset: Slot,
    },
    /// A range from zero, with this added to each of its numbers.
    Offset(Box<Sequence>, Value),
    Enumerate(Box<Sequence>),
    Zip(Box<[Sequence; 2]>),
    Reverse {
        inner: Box<Sequence>,
        last: Value,
    },
    /// So many parts of an array, of one size. Windows overlap, and the last of the chunks may be shorter.
    Slices {
        array: Value,
        size: Value,
        count: Value,
        overlap: bool,
    },
}

impl Sequence {
    /// The texts whose characters it reads, each with its offset.
    pub(super) fn cursors(&self) -> Vec<(Value, Slot)> {
        match self {
            &Self::Chars { text, offset } => vec![(text, offset)],
            Self::Enumerate(inner) => inner.cursors(),
            Self::Zip(sides) => sides.iter().flat_map(Self::cursors).collect(),
            _ => Vec::new(),
        }
    }
}

/// Where a sequence stands among others.
#[derive(Clone, Copy)]
struct Nesting {
    /// How many more may be inside it.
    room: usize,
    is_read_in_order: bool,
}

/// A sequence inside this many others is built, which keeps the walks over them shallow.
const OUTERMOST: Nesting = Nesting { room: 8, is_read_in_order: true };

impl<'m> Builder<'_, 'm> {
    pub(super) fn sequence(&mut self, array: &'m Expr) -> Flow<Sequence> {
        match &*array.kind {
            Kind::Range(range) => self.range(range),
            _ => self.nested_sequence(array, OUTERMOST),
        }
    }

    pub(super) fn range(&mut self, range: &'m Range) -> Flow<Sequence> {
        let (from, to) = (self.value(&range.from)?, self.value(&range.to)?);
        Ok(Sequence::Range { from, to, inclusive: range.inclusive, of: range.of })
    }

    pub(super) fn range_array(&mut self, range: &'m Range) -> Flow<Value> {
        let (from, count) = self.start_and_count(range)?;
        let counted = self.emit(Op::Range, &[count]);
        if self.graph.as_literal(from) == Some(&Data::Int(0)) {
            return Ok(counted);
        }
        let add = self.routine(1, |builder, args| {
            Ok(builder.binary(Binary::Add(Numeric::Int), from, args[0]))
        })?;
        Ok(self.emit(Op::Map(add), &[counted]))
    }

    /// A count that is too large for an integer becomes the largest, which no loop reaches either.
    fn start_and_count(&mut self, range: &'m Range) -> Flow<(Value, Value)> {
        let (from, to) = (self.value(&range.from)?, self.value(&range.to)?);
        let [zero, last, most] = [0, range.inclusive.into(), i64::MAX].map(|it| self.int(it));
        let is_backward = self.binary(Binary::Compare(Comparison::Lt, range.of), to, from);
        let count = |builder: &mut Self| {
            let distance = builder.binary(Binary::Sub(Numeric::Int), to, from);
            let fits =
                builder.binary(Binary::Compare(Comparison::Lt, Numeric::UInt), distance, most);
            let count = builder.binary(Binary::Add(Numeric::Int), distance, last);
            builder.choose(fits, |_| Ok(count), |_| Ok(most))
        };
        Ok((from, self.choose(is_backward, |_| Ok(zero), count)?))
    }

    fn nested_sequence(&mut self, array: &'m Expr, nesting: Nesting) -> Flow<Sequence> {
        if let Kind::Range(range) = &*array.kind {
            let ((start, to), from) = (self.start_and_count(range)?, self.int(0));
            let counted = Sequence::Range { from, to, inclusive: false, of: Numeric::Int };
            return Ok(Sequence::Offset(Box::new(counted), start));
        }
        if let (Kind::Primitive(primitive, operands), 1..) = (&*array.kind, nesting.room)
            && let nesting = (Nesting { room: nesting.room - 1, ..nesting })
            && let Some(sequence) =
                self.at(array.span, |builder| builder.lazy_sequence(*primitive, operands, nesting))?
        {
            return Ok(sequence);
        }
        self.value(array).map(Sequence::Array)
    }

    /// Gives `None`, and evaluates nothing, for a primitive that is not a sequence.
    fn lazy_sequence(
        &mut self,
        primitive: Primitive,
        operands: &'m [Expr],
        nesting: Nesting,
    ) -> Flow<Option<Sequence>> {
        Ok(Some(match (primitive, operands) {
            (Primitive::Range, [count]) => {
                let (from, to) = (self.int(0), self.value(count)?);
                let is_negative = self.is_less(to, from);
                self.when(is_negative, true, |builder| {
                    let failure = builder.emit(Op::Range, &[to]);
                    builder.stop(failure)
                })?;
                Sequence::Range { from, to, inclusive: false, of: Numeric::Int }
            }
            (Primitive::TextBytes, [text]) => Sequence::Bytes(self.value(text)?),
            (Primitive::TextChars, [text]) if nesting.is_read_in_order => {
                let (text, start) = (self.value(text)?, self.int(0));
                Sequence::Chars { text, offset: self.variable("offset", start) }
            }
            (Primitive::Enumerate, [inner]) => {
                Sequence::Enumerate(Box::new(self.nested_sequence(inner, nesting)?))
            }
            (Primitive::Zip, [left, right]) => Sequence::Zip(Box::new([
                self.nested_sequence(left, nesting)?,
                self.nested_sequence(right, nesting)?,
            ])),
            (Primitive::Reverse, [inner]) => {
                let nesting = Nesting { is_read_in_order: false, ..nesting };
                let inner = Box::new(self.nested_sequence(inner, nesting)?);
                let last = self.last_index(&inner)?;
                Sequence::Reverse { inner, last }
            }
            (Primitive::Windows | Primitive::Chunks, [array, size]) => {
                let (array, size) = (self.value(array)?, self.value(size)?);
                self.slices(array, size, primitive == Primitive::Windows)?
            }
            _ => return Ok(None),
        }))
    }

    fn slices(&mut self, array: Value, size: Value, overlap: bool) -> Flow<Sequence> {
        let one = self.int(1);
        let is_too_small = self.is_less(size, one);
        self.when(is_too_small, true, |builder| {
            let part = if overlap { "window" } else { "chunk" };
            let [rule, spec] =
                [format!("the size of a {part} must be at least 1, but it is "), String::new()]
                    .map(|text| builder.graph.literal(Data::from(text)));
            let shown = builder.emit(call(Library::Format), &[size, spec]);
            let message = builder.emit(call(Library::TextConcat), &[rule, shown]);
            let failure = builder.emit(call(Library::Fail), &[message]);
            builder.stop(failure)
        })?;
        let length = self.emit(Op::Length, &[array]);
        let extra = self.binary(Binary::Sub(Numeric::Int), size, one);
        let count = if overlap {
            self.binary(Binary::Sub(Numeric::Int), length, extra)
        } else {
            // Read as unsigned, the sum does not wrap.
            let padded = self.binary(Binary::Add(Numeric::Int), length, extra);
            self.binary(Binary::Div(Numeric::UInt), padded, size)
        };
        Ok(Sequence::Slices { array, size, count, overlap })
    }

    /// The lengths of the arrays and ranges inside. The sequence ends with the shortest.
    pub(super) fn lengths(&mut self, sequence: &Sequence) -> Values {
        match sequence {
            Sequence::Range { to: count, .. } | Sequence::Slices { count, .. } => {
                Values::from_slice(&[*count])
            }
            Sequence::Array(array) => Values::from_slice(&[self.emit(Op::Length, &[*array])]),
            Sequence::Bytes(text) => {
                Values::from_slice(&[self.emit(call(Library::TextLen), &[*text])])
            }
            Sequence::Chars { .. } => Values::new(),
            Sequence::Offset(inner, _)
            | Sequence::Enumerate(inner)
            | Sequence::Reverse { inner, .. } => self.lengths(inner),
            Sequence::Zip(sides) => sides.iter().flat_map(|side| self.lengths(side)).collect(),
        }
    }

    pub(super) fn element(&mut self, sequence: &Sequence, index: Value) -> Flow<Value> {
        Ok(match *sequence {
            Sequence::Range { .. } => index,
            Sequence::Offset(_, start) => self.binary(Binary::Add(Numeric::Int), start, index),
            Sequence::Array(array) => self.emit(Op::Index, &[array, index]),
            Sequence::Bytes(text) => self.emit(call(Library::TextByte), &[text, index]),
            Sequence::Chars { text, offset } => self.next_character(text, offset)?,
            Sequence::Reverse { ref inner, last } => {
                let mirrored = self.binary(Binary::Sub(Numeric::Int), last, index);
                self.element(inner, mirrored)?
            }
            Sequence::Enumerate(ref inner) => {
                let pair = [index, self.element(inner, index)?];
                self.emit(Op::Construct(Record::tuple(2)), &pair)
            }
            Sequence::Zip(ref sides) => {
                let pair = [self.element(&sides[0], index)?, self.element(&sides[1], index)?];
                self.emit(Op::Construct(Record::tuple(2)), &pair)
            }
            Sequence::Slices { array, size, overlap, .. } => {
                let (start, size) = if overlap {
                    (index, size)
                } else {
                    let start = self.binary(Binary::Mul(Numeric::Int), index, size);
                    let length = self.emit(Op::Length, &[array]);
                    let left = self.binary(Binary::Sub(Numeric::Int), length, start);
                    (start, self.least(left, size)?)
                };
                let end = self.binary(Binary::Add(Numeric::Int), start, size);
                self.emit(call(Library::ArraySlice), &[array, start, end])
            }
        })
    }

    /// The character at the offset, which moves past it. One in ASCII needs no slice.
    fn next_character(&mut self, text: Value, offset: Slot) -> Flow<Value> {
        let start = self.read(offset);
        let first = self.emit(call(Library::TextByte), &[text, start]);
        let is_below = |builder: &mut Self, byte: i64| {
            let byte = builder.int(byte);
            builder.is_less(first, byte)
        };
        let advance = |builder: &mut Self, length: Value| {
            let end = builder.binary(Binary::Add(Numeric::Int), start, length);
            builder.write(offset, end);
            end
        };
        let ([one, two, three, four], is_ascii) =
            ([1, 2, 3, 4].map(|it| self.int(it)), is_below(self, 0x80));
        let ascii = |builder: &mut Self| {
            advance(builder, one);
            Ok(builder.emit(call(Library::TextFromCode), &[first]))
        };
        self.choose(is_ascii, ascii, |builder| {
            let [has_two, has_three] = [0xe0, 0xf0].map(|byte| is_below(builder, byte));
            let longer =
                |builder: &mut Self| builder.choose(has_three, |_| Ok(three), |_| Ok(four));
            let length = builder.choose(has_two, |_| Ok(two), longer)?;
            let end = advance(builder, length);
            Ok(builder.emit(call(Library::TextSlice), &[text, start, end]))
        })
    }

    /// Builds the array of a primitive that has no operation of its own.
    pub(super) fn collect(&mut self, primitive: Primitive, operands: &'m [Expr]) -> Flow<Value> {
        let sequence = self.lazy_sequence(primitive, operands, OUTERMOST)?;
        let sequence = sequence.expect("the operands have been counted");
        let empty = self.graph.literal(Data::Array(Vec::new()));
        let all = self.variable("all", empty);
        self.count_through(&sequence, "i", vec![all], |builder, element, _, _| {
            let longer = builder.emit(Op::Push, &[builder.read(all), element]);
            builder.write(all, longer);
            Ok(())
        })?;
        Ok(self.read(all))
    }

    /// Reverses by swapping, so that an array that nothing else refers to is not copied.
    pub(super) fn reversed(&mut self, array: Value) -> Flow<Value> {
        let (from, two) = (self.int(0), self.int(2));
        let last = self.last_index(&Sequence::Array(array))?;
        let length = self.emit(Op::Length, &[array]);
        let to = self.binary(Binary::Div(Numeric::Int), length, two);
        let half = Sequence::Range { from, to, inclusive: false, of: Numeric::Int };
        let items = self.variable("items", array);
        self.count_through(&half, "i", vec![items], |builder, low, _, _| {
            let high = builder.binary(Binary::Sub(Numeric::Int), last, low);
            let array = builder.read(items);
            let [first, second] = [low, high].map(|at| builder.emit(Op::Index, &[array, at]));
            let array = builder.emit(Op::Assoc, &[array, low, second]);
            let array = builder.emit(Op::Assoc, &[array, high, first]);
            builder.write(items, array);
            Ok(())
        })?;
        Ok(self.read(items))
    }

    fn last_index(&mut self, sequence: &Sequence) -> Flow<Value> {
        let lengths = self.lengths(sequence);
        let shortest = lengths[1..]
            .iter()
            .try_fold(lengths[0], |shortest, &length| self.least(length, shortest))?;
        let one = self.int(1);
        Ok(self.binary(Binary::Sub(Numeric::Int), shortest, one))
    }

    fn least(&mut self, left: Value, right: Value) -> Flow<Value> {
        let is_less = self.is_less(left, right);
        self.choose(is_less, |_| Ok(left), |_| Ok(right))
    }

    fn is_less(&mut self, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(Comparison::Lt, Some(Numeric::Int)), &[left, right])
    }
}
