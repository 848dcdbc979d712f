//! What an assignment writes.

use ribo_ir::Span;

use super::{Name, position};
use crate::deep::Deep;
use crate::{Expr, Local, Record};

/// A local, or a part of one such as `a[i].pos.x`. It starts as `Place::from(local)`.
#[derive(Clone)]
#[must_use]
pub struct Place {
    pub(crate) root: Local,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub selector: Selector,
    pub span: Option<Span>,
}

#[derive(Clone)]
pub(crate) enum Selector {
    Index(Expr),
    Key(Expr),
    Field(Record, Name),
}

/// The left side of an assignment. A [`Local`] or a [`Place`] converts into one.
#[derive(Clone)]
pub struct Target(pub(crate) Deep<TargetKind>);

pub(crate) enum TargetKind {
    Place(Place),
    Tuple(Vec<Target>),
}

impl Place {
    /// An element of an array, which must exist.
    pub fn index(self, index: Expr) -> Place {
        self.then(Selector::Index(index))
    }

    /// An entry of a dict. A plain assignment to it inserts; anything else needs it to exist.
    pub fn key(self, key: Expr) -> Place {
        self.then(Selector::Key(key))
    }

    pub fn field(self, record: &Record, name: &str) -> Place {
        self.then(Selector::Field(record.clone(), name.into()))
    }

    /// Part `index` of a tuple of `length` parts.
    pub fn element(self, index: usize, length: usize) -> Place {
        self.then(Selector::Field(Record::tuple(length), position(index)))
    }

    /// Gives the last step a span of its own, for when it fails.
    pub fn at(mut self, span: Span) -> Place {
        if let Some(step) = self.steps.last_mut() {
            step.span = Some(span);
        }
        self
    }

    fn then(mut self, selector: Selector) -> Place {
        self.steps.push(Step { selector, span: None });
        self
    }
}

impl Target {
    /// Takes a tuple apart, one target a part.
    pub fn tuple(parts: impl IntoIterator<Item = impl Into<Target>>) -> Target {
        Target(Deep::new(TargetKind::Tuple(parts.into_iter().map(Into::into).collect())))
    }

    /// `_`: drops the value.
    pub fn discard() -> Target {
        Target(Deep::new(TargetKind::Tuple(Vec::new())))
    }
}

impl From<Local> for Place {
    fn from(root: Local) -> Place {
        Place { root, steps: Vec::new() }
    }
}

impl From<Place> for Target {
    fn from(place: Place) -> Target {
        Target(Deep::new(TargetKind::Place(place)))
    }
}

impl From<Local> for Target {
    fn from(local: Local) -> Target {
        Place::from(local).into()
    }
}
