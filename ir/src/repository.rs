//! What an evaluation reads and writes: entities by hash, and the tree that binds paths to them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use ribo_budget::{Budget, Exhausted};

use crate::{Entities, Entity, Hash, MAX_DATA_DEPTH};

/// Paths are given in [normal form](crate::path::normalize).
pub trait Repository: Send + Sync {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError>;

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError>;

    /// Stores `entities` and binds `path` to `hash`, atomically.
    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError>;

    /// Stores `parts` and starts the cell that `record` describes, in place of any that is recorded
    /// at `path`. Without a record it only stops that one.
    fn set_cell(&self, path: &str, _: Option<&Entity>, _: &[Entity]) -> Result<(), StoreError> {
        Err(StoreError::Refused {
            path: path.to_owned(),
            reason: "no cell can be changed from here",
        })
    }

    /// An entity that has to be there.
    fn require(&self, hash: Hash) -> Result<Entity, StoreError> {
        self.entity(hash)?.ok_or(StoreError::Missing(hash))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("cannot use the store at {}: {reason}", place.display())]
    Unavailable { place: PathBuf, reason: String },
    #[error("the store at {} is damaged: {reason}", place.display())]
    Damaged { place: PathBuf, reason: String },
    #[error(
        "the store at {} has format {found}, and this ribo reads format {supported}: upgrade ribo, or use another store",
        place.display()
    )]
    NewerFormat { place: PathBuf, found: u32, supported: u32 },
    #[error("the entity {0} is missing")]
    Missing(Hash),
    #[error("the entity {hash} is not a well-formed `{expected}`")]
    Unexpected { hash: Hash, expected: &'static str },
    #[error("cannot store data that nests more than {MAX_DATA_DEPTH} levels deep")]
    TooDeep,
    #[error("cannot write `{path}`: {reason}")]
    Refused { path: String, reason: &'static str },
    /// A write that the program's capability does not cover. It fails as if the grants did not.
    #[error("the capability does not cover writing `{0}`")]
    Denied(String),
    /// A walk through a [`Metered`] repository has met a limit.
    #[error(transparent)]
    Exhausted(#[from] Exhausted),
}

/// A repository whose reads are charged to a budget, so that any walk over it ends in time.
pub struct Metered<'a> {
    pub repository: &'a dyn Repository,
    pub budget: &'a Budget,
}

impl Repository for Metered<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        let entity = self.repository.entity(hash)?;
        self.budget.work(entity.as_ref().map_or(0, |entity| 8 * entity.encoded().len()));
        self.budget.check()?;
        Ok(entity)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.repository.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.repository.bind(path, hash, entities)
    }
}

/// A repository that lasts as long as the value does.
#[derive(Debug, Default)]
pub struct MemoryRepository(Mutex<Contents>);

#[derive(Debug, Default)]
struct Contents {
    entities: Entities,
    tree: BTreeMap<String, Hash>,
}

impl MemoryRepository {
    pub fn insert(&self, entity: Entity) -> Hash {
        let hash = entity.hash();
        self.contents().entities.insert(hash, entity);
        hash
    }

    /// The whole tree, as it is now.
    pub fn bindings(&self) -> BTreeMap<String, Hash> {
        self.contents().tree.clone()
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        crate::lock(&self.0)
    }
}

impl Repository for MemoryRepository {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        Ok(self.contents().entities.get(&hash).cloned())
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        Ok(self.contents().tree.get(path).copied())
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        let mut contents = self.contents();
        contents.entities.extend(entities.iter().map(|entity| (entity.hash(), entity.clone())));
        contents.tree.insert(path.to_owned(), hash);
        Ok(())
    }
}

macro_rules! forward_repository {
    ($($pointer:ty),*) => {$(
        impl<R: Repository + ?Sized> Repository for $pointer {
            fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
                (**self).entity(hash)
            }

            fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
                (**self).binding(path)
            }

            fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
                (**self).bind(path, hash, entities)
            }

            fn set_cell(
                &self,
                path: &str,
                record: Option<&Entity>,
                parts: &[Entity],
            ) -> Result<(), StoreError> {
                (**self).set_cell(path, record, parts)
            }
        }
    )*};
}

forward_repository!(&R, Arc<R>);
