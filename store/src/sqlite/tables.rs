//! Format 1 of the database, and the statements on its entities and paths.

use ribo_ir::{Entity, Hash, code};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::failure::{Failure, Outcome};

/// In `programs` and `cache` a row's `position` is the last row's plus its own size, so a range of
/// positions is an amount of bytes and the oldest rows are found without a scan.
pub(super) const SCHEMA: &str = "
    CREATE TABLE entities (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);
    CREATE TABLE tree (path TEXT PRIMARY KEY, hash BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE code (path TEXT PRIMARY KEY, hash BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE programs (position INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE);
    CREATE TABLE cache (position INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, entry BLOB NOT NULL);
    CREATE TABLE cells (path TEXT PRIMARY KEY, root TEXT NOT NULL, level INTEGER NOT NULL,
        position INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE links (path TEXT, is_write INTEGER, cell TEXT,
        PRIMARY KEY (path, is_write, cell)) WITHOUT ROWID;
    CREATE INDEX links_of_cell ON links (cell, is_write);
";

#[derive(Clone, Copy)]
pub(super) struct Tables<'a>(pub &'a Connection);

impl Tables<'_> {
    pub fn entity(self, hash: Hash) -> Outcome<Option<Entity>> {
        let sql = "SELECT bytes FROM entities WHERE hash = ?";
        let found =
            self.row(sql, [hash.to_bytes()], |row| Ok(checked_entity(hash, row.get_ref(0)?)))?;
        let damage = || Failure::Damage(format!("the entity {hash} does not match its hash"));
        found.map(|entity| entity.ok_or_else(damage)).transpose()
    }

    /// Also mends an entity that is there but damaged.
    pub fn insert<'e>(self, entities: impl IntoIterator<Item = &'e Entity>) -> Outcome<()> {
        let mut statement = self.0.prepare_cached(
            "INSERT INTO entities VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET bytes = ?2 WHERE bytes IS NOT ?2",
        )?;
        for entity in entities {
            statement.execute((entity.hash().to_bytes(), entity.encoded()))?;
        }
        Ok(())
    }

    pub fn binding(self, path: &str) -> Outcome<Option<Hash>> {
        let sql = format!("SELECT hash FROM {} WHERE path = ?", table_of(path));
        self.row(&sql, [path], |row| hash_at(row, 0))
    }

    /// Tells whether the path was bound before.
    pub fn bind(self, path: &str, hash: Hash) -> Outcome<bool> {
        let (table, row) = (table_of(path), (path, hash.to_bytes()));
        if self.execute(&format!("UPDATE {table} SET hash = ?2 WHERE path = ?1"), row)? > 0 {
            return Ok(true);
        }
        self.execute(&format!("INSERT INTO {table} VALUES (?, ?)"), row).map(|_| false)
    }

    pub fn unbind(self, path: &str) -> Outcome<bool> {
        Ok(self.execute(&format!("DELETE FROM {} WHERE path = ?", table_of(path)), [path])? > 0)
    }

    pub fn list(self, prefix: &str) -> Outcome<Vec<(String, Hash)>> {
        let select = format!("SELECT path, hash FROM {}", table_of(prefix));
        let binding = |row: &Row| Ok((row.get(0)?, hash_at(row, 1)?));
        if prefix.is_empty() {
            return self.rows(&format!("{select} ORDER BY path"), [], binding);
        }
        // `0` is the character after `/`.
        let below = "path > ?1 || '/' AND path < ?1 || '0'";
        let sql =
            format!("{select} WHERE path = ?1 UNION ALL {select} WHERE {below} ORDER BY path");
        self.rows(&sql, [prefix], binding)
    }

    /// The position of the newest row of `programs` or `cache`.
    pub fn last_position(self, table: &str) -> Outcome<i64> {
        let sql = format!("SELECT ifnull(max(position), 0) FROM {table}");
        Ok(self.value(&sql, [])?.unwrap_or(0))
    }

    /// Runs `work` as the only writer, and commits it.
    pub fn write<T>(self, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.execute("BEGIN IMMEDIATE", [])?;
        let result = work()?;
        self.execute("COMMIT", [])?;
        Ok(result)
    }

    pub fn execute(self, sql: &str, params: impl Params) -> Outcome<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    pub fn value<T: FromSql>(self, sql: &str, params: impl Params) -> Outcome<Option<T>> {
        self.row(sql, params, |row| row.get(0))
    }

    pub fn row<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Outcome<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub fn rows<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Outcome<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    pub fn hashes(self, sql: &str, params: impl Params) -> Outcome<Vec<Hash>> {
        self.rows(sql, params, |row| hash_at(row, 0))
    }
}

/// The entity in `bytes`, if it is the one that `hash` names.
pub(super) fn checked_entity(hash: Hash, bytes: ValueRef) -> Option<Entity> {
    Entity::decode(bytes.as_blob().ok()?).ok().filter(|entity| entity.hash() == hash)
}

fn table_of(path: &str) -> &'static str {
    if code::is_code(path) { "code" } else { "tree" }
}

/// A hash as a column holds it.
struct HashColumn(Hash);

impl FromSql for HashColumn {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Hash::from_bytes(value.as_blob()?).map(Self).ok_or(FromSqlError::InvalidType)
    }
}

pub(super) fn hash_at(row: &Row, column: usize) -> rusqlite::Result<Hash> {
    row.get(column).map(|HashColumn(hash)| hash)
}
