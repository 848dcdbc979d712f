//! What the toolkit refuses: a tree that a frontend's checker should have rejected, or one that does
//! not fit its budget.

use ribo_budget::Exhausted;
use ribo_ir::{BuildError, Span};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct LowerError {
    pub problem: Problem,
    /// The nearest span around the offending expression.
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("`{0}` is declared but never defined")]
    Undefined(String),
    #[error("the constant `{0}` is defined in terms of itself")]
    CyclicConstant(String),
    #[error("the local `{0}` is used where it is not bound")]
    Unbound(String),
    #[error("a closure assigns `{0}`, which it captured by value")]
    AssignsCaptured(String),
    #[error("a `break` or `continue` is not inside the block or loop that it names")]
    StrayJump,
    #[error("`{name}` takes {expected} operands, but is given {found}")]
    Arity { name: String, expected: usize, found: usize },
    #[error("the fields given for `{0}` are not the ones that it has")]
    Fields(String),
    #[error("the argument `{0}` is given twice")]
    RepeatedArgument(String),
    #[error("the pattern of a guarded arm has more than {0} alternatives that bind names")]
    TooManyAlternatives(usize),
    #[error(transparent)]
    Exhausted(Exhausted),
    #[error(transparent)]
    Build(#[from] BuildError),
}

impl From<BuildError> for LowerError {
    fn from(error: BuildError) -> LowerError {
        match error {
            BuildError::Exhausted { cause, span } => {
                LowerError { problem: Problem::Exhausted(cause), span }
            }
            other => LowerError { problem: other.into(), span: None },
        }
    }
}
