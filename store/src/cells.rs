//! The index of reactive cells: which paths each one reads and writes, and in which order they run.
//!
//! What a cell is lies in the tree. This index makes the cost of a write depend only on the cells
//! that it concerns.

use ribo_ir::StoreError;
use rusqlite::Row;

use crate::Transaction;

/// A cell is named by the path of its result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexedCell {
    pub path: String,
    /// The path of its expression.
    pub root: String,
    pub rank: Rank,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Above that of every cell that it depends on, except those in a cycle with it.
    pub level: u32,
    /// Its place in its cycle, counted from 1, or 0 if it is in none.
    pub position: u32,
}

const COLUMNS: &str = "cells.path, root, level, position";

impl Transaction {
    pub fn cell(&self, path: &str) -> Result<Option<IndexedCell>, StoreError> {
        let sql = format!("SELECT {COLUMNS} FROM cells WHERE path = ?");
        self.run(|tables| tables.row(&sql, [path], indexed))
    }

    /// The cells that read `path`.
    pub fn readers(&self, path: &str) -> Result<Vec<IndexedCell>, StoreError> {
        let sql = format!(
            "SELECT {COLUMNS} FROM links CROSS JOIN cells ON cells.path = cell
             WHERE links.path = ? AND is_write = 0"
        );
        self.run(|tables| tables.rows(&sql, [path], indexed))
    }

    /// The cells that read what the cell at `path` writes.
    pub fn cells_after(&self, path: &str) -> Result<Vec<IndexedCell>, StoreError> {
        self.neighbours(path, true)
    }

    /// The cells that write what the cell at `path` reads.
    pub fn cells_before(&self, path: &str) -> Result<Vec<IndexedCell>, StoreError> {
        self.neighbours(path, false)
    }

    /// Adds a cell or replaces it. Each link is a path, and whether it is written rather than read.
    pub fn index_cell(
        &self,
        path: &str,
        root: &str,
        links: &[(String, bool)],
    ) -> Result<(), StoreError> {
        self.unindex_cell(path)?;
        self.write(path, |tables| {
            tables.execute("INSERT INTO cells VALUES (?, ?, 0, 0)", (path, root))?;
            links.iter().try_for_each(|(other, is_write)| {
                let sql = "INSERT OR IGNORE INTO links VALUES (?, ?, ?)";
                tables.execute(sql, (other, is_write, path)).map(drop)
            })
        })
    }

    pub fn rank_cell(&self, path: &str, Rank { level, position }: Rank) -> Result<(), StoreError> {
        let sql = "UPDATE cells SET level = ?, position = ? WHERE path = ?";
        self.write(path, |tables| tables.execute(sql, (level, position, path)).map(drop))
    }

    pub fn unindex_cell(&self, path: &str) -> Result<(), StoreError> {
        self.write(path, |tables| {
            tables.execute("DELETE FROM links WHERE cell = ?", [path])?;
            tables.execute("DELETE FROM cells WHERE path = ?", [path]).map(drop)
        })
    }

    fn neighbours(&self, path: &str, is_write: bool) -> Result<Vec<IndexedCell>, StoreError> {
        // A cross join keeps the order written here, in which each step uses an index.
        let sql = format!(
            "SELECT {COLUMNS} FROM links AS own
             CROSS JOIN links AS other ON other.path = own.path AND other.is_write = 1 - ?2
             CROSS JOIN cells ON cells.path = other.cell
             WHERE own.cell = ?1 AND own.is_write = ?2"
        );
        self.run(|tables| tables.rows(&sql, (path, is_write), indexed))
    }
}

fn indexed(row: &Row) -> rusqlite::Result<IndexedCell> {
    let (path, root, level, position) = row.try_into()?;
    Ok(IndexedCell { path, root, rank: Rank { level, position } })
}
