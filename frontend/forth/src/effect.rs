//! Stack effects: what a word does to the data stack and the return stack.

use std::fmt;

use ribo_ir::Span;

use crate::error::Problem;

/// How many cells a word takes and leaves, counting those that it reads and puts back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub inputs: usize,
    /// `None` if it never returns.
    pub outputs: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Inferred {
    /// `None` if the data stack is not static.
    pub effect: Option<Effect>,
    pub returns: Returns,
}

/// How a definition uses the return stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Returns {
    Static,
    Dynamic,
    /// Whenever it gets to this place, it breaks the rules.
    Misused(Problem, Span),
}

impl Effect {
    pub(crate) const fn new(inputs: usize, outputs: usize) -> Effect {
        Effect { inputs, outputs: Some(outputs) }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.outputs {
            Some(outputs) => write!(f, "( {} -- {outputs} )", self.inputs),
            None => write!(f, "( {} -- never )", self.inputs),
        }
    }
}
