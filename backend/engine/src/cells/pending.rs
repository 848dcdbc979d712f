//! The tree inside one transaction, which notes the writes whose dependents have yet to run.

use std::sync::Mutex;

use ribo_ir::{Entity, Hash, Repository, StoreError};
use ribo_runtime::code::is_runnable;
use ribo_store::{IndexedCell, Transaction};

use super::Cell;
use crate::lock;
use crate::recent::Recent;

pub(super) struct Pending {
    pub transaction: Transaction,
    changes: Mutex<Vec<Change>>,
    /// A cache of decoded entities, since the cells that depend on one write read the same few.
    entities: Mutex<Recent<Hash, Entity>>,
    /// An error of the store. A formula sees it as an ordinary fault, which must not be saved as
    /// the cell's result.
    failure: Mutex<Option<StoreError>>,
}

pub(super) enum Change {
    Data(String),
    /// Whoever reads this path now runs what is there, and depends on what that reads.
    Code(String),
    /// A cell in a cycle was given a value to start from.
    Seed(IndexedCell),
}

const KEPT_ENTITY_BYTES: usize = 32 << 20;

impl Pending {
    pub fn new(transaction: Transaction) -> Self {
        let entities = Mutex::new(Recent::new(KEPT_ENTITY_BYTES));
        Self { transaction, changes: Mutex::default(), entities, failure: Mutex::default() }
    }

    /// Binds a path, whoever owns it.
    pub fn set(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        if self.transaction.binding(path)? == Some(hash) {
            return Ok(());
        }
        self.transaction.bind(path, hash, entities)?;
        entities.last().into_iter().for_each(|entity| self.keep(entity));
        let is_code = self.entity(hash)?.as_ref().is_some_and(is_runnable);
        let change = if is_code { Change::Code } else { Change::Data };
        lock(&self.changes).push(change(path.to_owned()));
        Ok(())
    }

    /// Unbinds a path, whoever owns it, and tells whether it was bound.
    pub fn unset(&self, path: &str) -> Result<bool, StoreError> {
        let was_bound = self.transaction.remove(path)?;
        lock(&self.changes).extend(was_bound.then(|| Change::Data(path.to_owned())));
        Ok(was_bound)
    }

    /// Refuses a write that would leave a cell with a value that its formula does not give.
    pub fn claim(&self, path: &str) -> Result<(), StoreError> {
        let Some(cell) = self.transaction.cell(path)? else { return Ok(()) };
        let reason = if cell.rank.position == 0 {
            "it holds the result of an installed cell"
        } else if Cell::load(self, &cell.root)?.is_frozen {
            "it holds a frozen cell, which must be installed again first"
        } else {
            lock(&self.changes).push(Change::Seed(cell));
            return Ok(());
        };
        Err(StoreError::Refused { path: path.to_owned(), reason })
    }

    pub fn take_changes(&self) -> Vec<Change> {
        std::mem::take(&mut lock(&self.changes))
    }

    /// Fails if the store has, since this transaction began.
    pub fn check(&self) -> Result<(), StoreError> {
        lock(&self.failure).clone().map_or(Ok(()), Err)
    }

    fn keep(&self, entity: &Entity) {
        let weight = 512 + 8 * entity.encoded().len();
        lock(&self.entities).insert(entity.hash(), entity.clone(), weight);
    }

    fn note_failure<T>(&self, outcome: Result<T, StoreError>) -> Result<T, StoreError> {
        outcome.inspect_err(|error| {
            if !matches!(error, StoreError::Refused { .. } | StoreError::TooDeep) {
                *lock(&self.failure) = Some(error.clone());
            }
        })
    }
}

impl Repository for Pending {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        let kept = lock(&self.entities).take(&hash);
        let entity = kept.map_or_else(|| self.transaction.entity(hash), |it| Ok(Some(it)));
        Ok(self.note_failure(entity)?.inspect(|entity| self.keep(entity)))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.note_failure(self.transaction.binding(path))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.note_failure(self.claim(path).and_then(|()| self.set(path, hash, entities)))
    }
}
