//! Several reads and writes that others see as one.

use std::sync::Mutex;

use ribo_ir::{Entity, Hash, Repository, StoreError, code, path};
use rusqlite::Connection;

use crate::Store;
use crate::database::Outcome;
use crate::lock;
use crate::tables::Tables;

/// A view of the store at one moment, together with its own writes. Dropping it undoes them.
///
/// While one from [`Store::transaction`] is open, every other writer waits, so do not write through
/// the [`Store`] itself meanwhile (its cache is fine). In memory, other readers wait too.
#[derive(Debug)]
pub struct Transaction {
    store: Store,
    /// Taken when dropped.
    connection: Option<Mutex<Connection>>,
    is_writer: bool,
}

/// Tells cheaply whether the store has been written to.
#[derive(Debug)]
pub struct Watcher {
    store: Store,
    connection: Connection,
    version: i64,
}

impl Store {
    /// Waits for other writers, then begins a transaction.
    pub fn transaction(&self) -> Result<Transaction, StoreError> {
        self.begin(true)
    }

    /// A read-only transaction, which delays nobody. Its moment is that of its first read.
    pub fn snapshot(&self) -> Result<Transaction, StoreError> {
        self.begin(false)
    }

    pub fn watcher(&self) -> Result<Watcher, StoreError> {
        let mut watcher =
            Watcher { store: self.clone(), connection: self.0.database.take()?, version: 0 };
        watcher.has_changed().map(|_| watcher)
    }

    fn begin(&self, is_writer: bool) -> Result<Transaction, StoreError> {
        let connection = self.0.database.take()?;
        let begun =
            Tables(&connection).execute(if is_writer { "BEGIN IMMEDIATE" } else { "BEGIN" }, []);
        let connection = Some(Mutex::new(connection));
        let transaction = Transaction { store: self.clone(), connection, is_writer };
        if is_writer {
            self.cache().defer_writes();
        }
        begun.map(|_| transaction).map_err(|failure| self.0.database.explain(failure))
    }
}

impl Transaction {
    /// As [`Store::list`].
    pub fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>, StoreError> {
        self.run(|tables| tables.list(prefix))
    }

    /// Unbinds `path`, and tells whether it was bound.
    pub fn remove(&self, path: &str) -> Result<bool, StoreError> {
        self.write(path, |tables| tables.unbind(path))
    }

    pub fn commit(self) -> Result<(), StoreError> {
        self.run(|tables| tables.execute("COMMIT", []).map(drop))
    }

    pub(crate) fn write<T>(
        &self,
        path: &str,
        work: impl FnOnce(Tables) -> Outcome<T>,
    ) -> Result<T, StoreError> {
        let reason = if !self.is_writer {
            "a snapshot is read-only"
        } else if !path::is_normal(path) {
            "a path needs a name in each segment, other than `.` and `..`"
        } else if code::is_code(path) {
            "`code/` holds only the functions of programs"
        } else {
            self.store.0.database.note_tree_write();
            return self.run(work);
        };
        Err(StoreError::Refused { path: path.to_owned(), reason })
    }

    pub(crate) fn run<T>(&self, work: impl FnOnce(Tables) -> Outcome<T>) -> Result<T, StoreError> {
        let connection = lock(self.connection.as_ref().expect("taken only when dropped"));
        // After a full disk, say, SQLite has rolled back, and would commit each later write alone.
        let outcome = if connection.is_autocommit() {
            Err(std::io::Error::other("an earlier error undid the transaction").into())
        } else {
            work(Tables(&connection))
        };
        outcome.map_err(|failure| self.store.0.database.explain(failure))
    }
}

impl Repository for Transaction {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.run(|tables| tables.entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.run(|tables| tables.binding(path))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.write(path, |tables| tables.insert(entities).and_then(|()| tables.bind(path, hash)))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(Ok(connection)) = self.connection.take().map(Mutex::into_inner) {
            self.store.0.database.give_back(connection);
        }
        if self.is_writer {
            self.store.cache().resume_writes();
        }
    }
}

impl Watcher {
    /// Whether anything was committed since the last call, by this process or another.
    pub fn has_changed(&mut self) -> Result<bool, StoreError> {
        let version = Tables(&self.connection).value("PRAGMA data_version", []);
        let version = version.map_err(|failure| self.store.0.database.explain(failure))?;
        Ok(version.is_some_and(|now| std::mem::replace(&mut self.version, now) != now))
    }
}
