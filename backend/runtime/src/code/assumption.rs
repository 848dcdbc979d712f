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
        self.holds_by(repository, |hash| is_data(repository, hash))
    }

    /// `is_data` judges what a path of data holds now.
    fn holds_by(
        &self,
        repository: &dyn Repository,
        is_data: impl FnOnce(Hash) -> Result<bool>,
    ) -> Result<bool> {
        Ok(match self {
            Self::Binding(path, hash) => repository.binding(path)? == *hash,
            Self::Data(path) => repository.binding(path)?.map_or(Ok(true), is_data)?,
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

    #[inline]
    pub(crate) fn is_current(&mut self, repository: &dyn Repository) -> Result<bool> {
        if self.assumptions.is_empty() {
            return Ok(true);
        }
        let known_data = std::mem::take(&mut self.known_data);
        for assumption in &self.assumptions {
            let is_still_data = |hash| {
                let holds = known_data.contains(&hash) || is_data(repository, hash)?;
                self.known_data.extend(holds.then_some(hash));
                Ok(holds)
            };
            if !assumption.holds_by(repository, is_still_data)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn is_data(repository: &dyn Repository, hash: Hash) -> Result<bool> {
    Ok(!repository.entity(hash)?.as_ref().is_some_and(is_runnable))
}

/// Whether a lookup that finds this entity runs code, or gives code to run.
pub fn is_runnable(entity: &Entity) -> bool {
    entity.type_name() == types::CLOSURE || Node::decode(entity).is_some()
}
