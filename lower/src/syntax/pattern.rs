//! Patterns and the arms of a match.

use ribo_ir::{Data, Numeric};

use super::values::named;
use super::{Name, position};
use crate::deep::Deep;
use crate::{Expr, Local, Variant};

/// Tests a value and binds its parts. A [`Local`] converts into the pattern that binds it.
#[derive(Clone)]
pub struct Pattern(pub(crate) Deep<PatternKind>);

pub(crate) enum PatternKind {
    Wildcard,
    Bind(Local),
    /// A record or a tuple, which needs no test of its own.
    Fields(Vec<(Part, Pattern)>),
    /// A test, and the patterns of the payload.
    Case(Test, Vec<(Part, Pattern)>),
    AnyOf(Vec<Pattern>),
}

/// Two tests of one value that differ never both pass.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Tag(Name),
    Bool(bool),
    Int(i64),
    /// The bits; never those of -0.0.
    Float(u64),
    Text(Name),
    /// From the first to the second, both included.
    Range(i64, i64, Numeric),
    Length(usize),
    LengthAtLeast(usize),
}

/// How a subpattern's value is found in that of the whole.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Field(Name),
    Element(usize),
    /// The last element is 1.
    FromEnd(usize),
    /// The array without so many elements at its start and at its end.
    Middle(usize, usize),
}

#[derive(Clone)]
pub struct Arm {
    pub(crate) pattern: Pattern,
    pub(crate) guard: Option<Expr>,
    pub(crate) body: Expr,
}

impl Pattern {
    /// The code and the message of a match that no arm fits.
    pub(crate) const NO_MATCH: [&str; 2] = ["no_match", "no pattern fits the value"];

    /// `_`, and the pattern of unit.
    pub fn wildcard() -> Pattern {
        Pattern::new(PatternKind::Wildcard)
    }

    pub fn bool(value: bool) -> Pattern {
        Pattern::literal(Test::Bool(value))
    }

    pub fn int(value: i64) -> Pattern {
        Pattern::literal(Test::Int(value))
    }

    pub fn uint(value: u64) -> Pattern {
        Pattern::int(value.cast_signed())
    }

    pub fn float(value: f64) -> Pattern {
        // Adding zero turns -0.0 into 0.0, which it equals.
        Pattern::literal(Test::Float((value + 0.0).to_bits()))
    }

    pub fn text(value: &str) -> Pattern {
        Pattern::literal(Test::Text(value.into()))
    }

    pub fn tuple(elements: impl IntoIterator<Item = impl Into<Pattern>>) -> Pattern {
        Pattern::new(PatternKind::Fields(positional(elements)))
    }

    /// Some of a record's fields, each at most once, in any order.
    pub fn record(fields: impl IntoIterator<Item = (impl AsRef<str>, Pattern)>) -> Pattern {
        Pattern::new(PatternKind::Fields(
            named(fields).into_iter().map(|(name, it)| (Part::Field(name), it)).collect(),
        ))
    }

    pub fn variant(
        variant: &Variant,
        payload: impl IntoIterator<Item = impl Into<Pattern>>,
    ) -> Pattern {
        let parts =
            (0..).map(|at| Part::Field(variant.field(at))).zip(payload.into_iter().map(Into::into));
        Pattern::new(PatternKind::Case(Test::Tag(variant.tag.clone()), parts.collect()))
    }

    /// A variant whose payload, if it has one, is ignored.
    pub fn tag(variant: &Variant) -> Pattern {
        Pattern::literal(Test::Tag(variant.tag.clone()))
    }

    /// `a | b`. Every alternative binds the same [`Local`]s.
    pub fn any_of(alternatives: impl IntoIterator<Item = Pattern>) -> Pattern {
        Pattern::new(PatternKind::AnyOf(alternatives.into_iter().collect()))
    }

    /// The integers from `low` to `high`, both included, as the bits of a number of the kind `of`.
    pub fn range(low: i64, high: i64, of: Numeric) -> Pattern {
        Pattern::literal(Test::Range(low, high, of))
    }

    /// An array of just these elements.
    pub fn array(elements: impl IntoIterator<Item = Pattern>) -> Pattern {
        let parts: Vec<_> = (0..).map(Part::Element).zip(elements).collect();
        Pattern::new(PatternKind::Case(Test::Length(parts.len()), parts))
    }

    /// An array that starts with `first` and ends with `last`. The array between them is cut out only
    /// once the arm is chosen, and in place if the whole is not needed again.
    pub fn array_around(first: Vec<Pattern>, middle: Option<Local>, last: Vec<Pattern>) -> Pattern {
        let (before, after) = (first.len(), last.len());
        let middle = middle.map(|local| (Part::Middle(before, after), local.into()));
        let last = (1..=after).rev().map(Part::FromEnd).zip(last);
        let parts = (0..).map(Part::Element).zip(first).chain(last).chain(middle).collect();
        Pattern::new(PatternKind::Case(Test::LengthAtLeast(before + after), parts))
    }

    fn literal(test: Test) -> Pattern {
        Pattern::new(PatternKind::Case(test, Vec::new()))
    }

    fn new(kind: PatternKind) -> Pattern {
        Pattern(Deep::new(kind))
    }
}

impl From<Local> for Pattern {
    fn from(local: Local) -> Pattern {
        Pattern::new(PatternKind::Bind(local))
    }
}

impl Arm {
    pub fn new(pattern: impl Into<Pattern>, body: Expr) -> Arm {
        Arm { pattern: pattern.into(), guard: None, body }
    }

    /// The arm fits only if `guard` is true. As in Rust, it is tried with each alternative that fits.
    pub fn guarded(self, guard: Expr) -> Arm {
        Arm { guard: Some(guard), ..self }
    }
}

impl Test {
    /// Whether a value that passes it fails every other test of which this is true.
    pub fn is_exact(&self) -> bool {
        !matches!(self, Test::Range(..) | Test::LengthAtLeast(_))
    }

    /// What is compared with, or for a range its lower end.
    pub fn expected(&self) -> Data {
        match self {
            Test::Length(length) | Test::LengthAtLeast(length) => Data::Int(*length as i64),
            Test::Tag(text) | Test::Text(text) => Data::from(&**text),
            Test::Bool(value) => Data::Bool(*value),
            Test::Int(value) | Test::Range(value, ..) => Data::Int(*value),
            Test::Float(bits) => Data::Float(f64::from_bits(*bits)),
        }
    }
}

fn positional(parts: impl IntoIterator<Item = impl Into<Pattern>>) -> Vec<(Part, Pattern)> {
    (0..).map(position).map(Part::Field).zip(parts.into_iter().map(Into::into)).collect()
}
