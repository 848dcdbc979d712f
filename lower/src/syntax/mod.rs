//! The tree that a frontend builds. Constructors only record; all the work is done by
//! [`Module::finish`](crate::Module::finish).

mod control;
mod data;
mod inout;
mod operator;
mod parts;
mod pattern;
mod place;
mod primitive;
mod values;

use std::sync::Arc;

use ribo_ir::{Data, Span};

pub use control::Range;
pub(crate) use data::position;
pub use data::{Record, Variant};
pub use inout::{Argument, Returns};
pub use operator::{Binary, Unary};
pub use pattern::{Arm, Pattern};
pub(crate) use pattern::{Part, PatternKind, Test};
pub use place::{Place, Target};
pub(crate) use place::{Selector, Step, TargetKind};
pub use primitive::{Primitive, Reply};

use crate::deep::Deep;
use crate::{Constant, Function, Label, Local};

/// An expression; a statement is an expression whose value is not used. Its parts run left to
/// right. A clone is cheap, and runs again wherever it is put: bind a [`Local`] to share a value.
#[derive(Clone)]
#[must_use]
pub struct Expr {
    pub(crate) kind: Deep<Kind>,
    pub(crate) span: Option<Span>,
}

pub(crate) type Name = Arc<str>;

pub(crate) enum Kind {
    Literal(Arc<Data>),
    Local(Local),
    Function(Function),
    Constant(Constant),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    Primitive(Primitive, Vec<Expr>),
    Array(Vec<Expr>),
    Range(Range),
    Record { record: Record, fields: Vec<(Name, Expr)>, base: Option<Expr> },
    Variant(Variant, Vec<Expr>),
    Field(Expr, Name),
    Closure(Closure),
    Call(Expr, Vec<Expr>),
    InoutCall { callee: Expr, args: Vec<Argument>, returns: Returns },
    InoutBody { changed: Vec<Local>, returns: Returns, body: Expr },
    Dispatch { path: Name, operation: Name, args: Vec<(Name, Expr)>, reply: Reply },
    ReadTree(Name),
    Block(Vec<Expr>, Expr),
    Let(Pattern, Expr),
    LetElse { pattern: Pattern, value: Expr, otherwise: Expr },
    Assign(Target, Expr),
    Update(Place, Combiner, Expr),
    If(Expr, Expr, Expr),
    Match { scrutinee: Expr, arms: Vec<Arm> },
    Try(Expr, Variant),
    UnwrapOr { value: Expr, success: Variant, default: Expr },
    Labelled(Label, Expr),
    Loop(Label, Expr),
    For { label: Label, pattern: Pattern, source: Source, body: Expr },
    Break(Label, Expr),
    Continue(Label),
    Return(Expr),
    Stage(Expr, Stage),
}

pub(crate) struct Closure {
    pub params: Vec<Pattern>,
    pub body: Expr,
}

/// What a `for` loop runs over.
pub(crate) enum Source {
    Range(Range),
    Array(Expr),
}

/// One link of a pipeline, which consumes an array.
pub(crate) enum Stage {
    Map(Expr),
    Filter(Expr),
    Fold {
        initial: Expr,
        step: Expr,
    },
    /// With the operator that adds.
    Sum(Binary),
    Count(Expr),
    Search(Search, Expr),
}

/// A stage that ends at the first element that decides its result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    Any,
    All,
    Find,
}

impl Expr {
    /// Places this expression in the source. One without a span has that of the one around it.
    pub fn at(mut self, span: Span) -> Expr {
        self.span = Some(span);
        self
    }

    pub(crate) fn literal(data: Data) -> Expr {
        Expr::new(Kind::Literal(Arc::new(data)))
    }

    fn new(kind: Kind) -> Expr {
        Expr { kind: Deep::new(kind), span: None }
    }
}

impl Closure {
    pub fn new(params: impl IntoIterator<Item = impl Into<Pattern>>, body: Expr) -> Closure {
        Closure { params: params.into_iter().map(Into::into).collect(), body }
    }
}

/// What makes a place's new value of its old one and another.
pub(crate) enum Combiner {
    Operator(Binary),
    Function(Expr),
}
