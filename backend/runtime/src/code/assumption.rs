//! What resolved and compiled code takes for granted about the store.

use ribo_ir::{Entity, Hash, Node, Repository, value as types};
use serde::{Deserialize, Serialize};

use super::Code;
use crate::fault::Result;

/// A present binding under `code/` needs none: its path pins its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Assumption {
    Binding(String, Option<Hash>),
    /// The path holds nothing that can be run. The data itself is read when it is needed.
    Data(String),
    Absent(Hash),
}

impl Assumption {
    pub fn holds(&self, repository: &dyn Repository) -> Result<bool> {
        Ok(match self {
            Self::Binding(path, hash) => repository.binding(path)? == *hash,
            Self::Data(path) => match repository.binding(path)? {
                Some(hash) => !repository.entity(hash)?.as_ref().is_some_and(is_runnable),
                None => true,
            },
            Self::Absent(hash) => repository.entity(*hash)?.is_none(),
        })
    }
}

impl Code {
    pub fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.assumptions.iter()
    }

    /// Takes on the assumptions of code that was compiled in another run.
    pub fn assume(&mut self, assumptions: impl IntoIterator<Item = Assumption>) {
        self.assumptions.extend(assumptions);
    }

    /// Whether this code may be used again. If not, the machine must be replaced.
    #[inline]
    pub fn is_current(&self, repository: &dyn Repository) -> Result<bool> {
        if self.assumptions.is_empty() {
            return Ok(true);
        }
        self.assumptions
            .iter()
            .try_fold(true, |holds, assumption| Ok(holds && assumption.holds(repository)?))
    }
}

pub(super) fn is_runnable(entity: &Entity) -> bool {
    entity.type_name() == types::CLOSURE || Node::decode(entity).is_some()
}
