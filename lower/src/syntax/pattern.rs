//! Patterns and the arms of a match.

use ribo_ir::Data;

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
    Fields(Vec<(Name, Pattern)>),
    /// A test, and the patterns of the payload.
    Case(Test, Vec<(Name, Pattern)>),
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
        Pattern::new(PatternKind::Fields(named(fields)))
    }

    pub fn variant(
        variant: &Variant,
        payload: impl IntoIterator<Item = impl Into<Pattern>>,
    ) -> Pattern {
        Pattern::new(PatternKind::Case(Test::Tag(variant.tag.clone()), positional(payload)))
    }

    /// A variant whose payload, if it has one, is ignored.
    pub fn tag(variant: &Variant) -> Pattern {
        Pattern::literal(Test::Tag(variant.tag.clone()))
    }

    /// `a | b`. Every alternative binds the same [`Local`]s.
    pub fn any_of(alternatives: impl IntoIterator<Item = Pattern>) -> Pattern {
        Pattern::new(PatternKind::AnyOf(alternatives.into_iter().collect()))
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
    /// What the value, or its tag, is compared with.
    pub fn expected(&self) -> Data {
        match self {
            Test::Tag(text) | Test::Text(text) => Data::from(&**text),
            Test::Bool(value) => Data::Bool(*value),
            Test::Int(value) => Data::Int(*value),
            Test::Float(bits) => Data::Float(f64::from_bits(*bits)),
        }
    }
}

fn positional(parts: impl IntoIterator<Item = impl Into<Pattern>>) -> Vec<(Name, Pattern)> {
    (0..).map(position).zip(parts.into_iter().map(Into::into)).collect()
}
