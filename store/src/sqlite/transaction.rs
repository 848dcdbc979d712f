//! A transaction on the database.

use std::sync::Arc;

use ribo_ir::{Entity, Hash};
use rusqlite::Row;

use super::database::{Borrowed, Purpose};
use super::failure::Outcome;
use super::tables::Tables;
use super::{Sqlite, report};
use crate::backend::{IndexedCell, Rank, Result, Version, View};
use crate::report::Verification;

#[derive(Debug)]
pub(super) struct SqliteView {
    store: Arc<Sqlite>,
    /// Taken when dropped.
    borrowed: Option<Borrowed>,
    is_writer: bool,
}

const CELL_COLUMNS: &str = "cells.path, root, level, position";

impl SqliteView {
    pub fn begin(store: Arc<Sqlite>, is_writer: bool) -> Result<Self> {
        let (purpose, begin) =
            if is_writer { (Purpose::Write, "BEGIN IMMEDIATE") } else { (Purpose::Read, "BEGIN") };
        let borrowed = store.database.take(purpose)?;
        let begun = Tables(&borrowed.connection).execute(begin, []);
        let view = Self { store, borrowed: Some(borrowed), is_writer };
        begun.map_err(|failure| view.store.database.explain(failure)).map(|_| view)
    }

    fn run<T>(&self, work: impl FnOnce(Tables) -> Outcome<T>) -> Result<T> {
        let connection = &self.borrowed.as_ref().expect("taken only when dropped").connection;
        // After a full disk, say, SQLite has rolled back, and would commit each later write alone.
        let outcome = if connection.is_autocommit() {
            Err(std::io::Error::other("an earlier error undid the transaction").into())
        } else {
            work(Tables(connection))
        };
        outcome.map_err(|failure| self.store.database.explain(failure))
    }
}

impl View for SqliteView {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        self.run(|tables| tables.entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>> {
        self.run(|tables| tables.binding(path))
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Hash)>> {
        self.run(|tables| tables.list(prefix))
    }

    fn bind(&mut self, path: &str, hash: Hash, entities: &[Entity]) -> Result<bool> {
        self.run(|tables| tables.insert(entities).and_then(|()| tables.bind(path, hash)))
    }

    fn unbind(&mut self, path: &str) -> Result<bool> {
        self.run(|tables| tables.unbind(path))
    }

    fn cell(&self, path: &str) -> Result<Option<IndexedCell>> {
        let sql = format!("SELECT {CELL_COLUMNS} FROM cells WHERE path = ?");
        self.run(|tables| tables.row(&sql, [path], indexed))
    }

    fn readers(&self, path: &str) -> Result<Vec<IndexedCell>> {
        let sql = format!(
            "SELECT {CELL_COLUMNS} FROM links CROSS JOIN cells ON cells.path = cell
             WHERE links.path = ? AND is_write = 0"
        );
        self.run(|tables| tables.rows(&sql, [path], indexed))
    }

    fn neighbours(&self, path: &str, is_write: bool) -> Result<Vec<IndexedCell>> {
        // A cross join keeps the order written here, in which each step uses an index.
        let sql = format!(
            "SELECT {CELL_COLUMNS} FROM links AS own
             CROSS JOIN links AS other ON other.path = own.path AND other.is_write = 1 - ?2
             CROSS JOIN cells ON cells.path = other.cell
             WHERE own.cell = ?1 AND own.is_write = ?2"
        );
        self.run(|tables| tables.rows(&sql, (path, is_write), indexed))
    }

    fn index_cell(&mut self, path: &str, root: &str, links: &[(String, bool)]) -> Result<()> {
        self.run(|tables| {
            tables.execute("INSERT INTO cells VALUES (?, ?, 0, 0)", (path, root))?;
            links.iter().try_for_each(|(other, is_write)| {
                let sql = "INSERT OR IGNORE INTO links VALUES (?, ?, ?)";
                tables.execute(sql, (other, is_write, path)).map(drop)
            })
        })
    }

    fn rank_cell(&mut self, path: &str, Rank { level, position }: Rank) -> Result<()> {
        let sql = "UPDATE cells SET level = ?, position = ? WHERE path = ?";
        self.run(|tables| tables.execute(sql, (level, position, path)).map(drop))
    }

    fn unindex_cell(&mut self, path: &str) -> Result<()> {
        self.run(|tables| {
            tables.execute("DELETE FROM links WHERE cell = ?", [path])?;
            tables.execute("DELETE FROM cells WHERE path = ?", [path]).map(drop)
        })
    }

    fn verify(&self, verification: &mut Verification) -> Result<()> {
        self.run(|tables| report::verify(tables, verification))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        if self.is_writer {
            self.store.database.note_tree_write();
        }
        self.run(|tables| tables.execute("COMMIT", []).map(drop))
    }
}

impl Drop for SqliteView {
    fn drop(&mut self) {
        if let Some(borrowed) = self.borrowed.take() {
            self.store.database.give_back(borrowed);
        }
        if self.is_writer {
            self.store.signed_cache().write_queue();
        }
    }
}

fn indexed(row: &Row) -> rusqlite::Result<IndexedCell> {
    let (path, root, level, position) = row.try_into()?;
    Ok(IndexedCell { path, root, rank: Rank { level, position } })
}

/// SQLite's `data_version`, which can be compared only on one connection.
#[derive(Debug)]
pub(super) struct DataVersion {
    store: Arc<Sqlite>,
    borrowed: Borrowed,
    /// How often it has connected again.
    reconnections: i64,
}

impl DataVersion {
    pub fn new(store: Arc<Sqlite>) -> Result<Self> {
        Ok(Self { borrowed: store.database.take(Purpose::Read)?, store, reconnections: 0 })
    }
}

impl Version for DataVersion {
    fn current(&mut self) -> Result<i64> {
        // An unlocked connection never sees a commit, so every look counts as a change until a
        // writer has come and a normal connection is possible.
        if self.borrowed.is_unlocked {
            self.borrowed = self.store.database.take(Purpose::Read)?;
            self.reconnections += 1;
        }
        let version = Tables(&self.borrowed.connection).value::<u32>("PRAGMA data_version", []);
        let version = version.map_err(|failure| self.store.database.explain(failure))?;
        Ok(self.reconnections << 32 | i64::from(version.unwrap_or(0)))
    }
}
