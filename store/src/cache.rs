//! The cache of derived data: native code, memo entries, compiled programs.
//!
//! Its entries get executed, so each carries an HMAC of its key and value under a secret that is
//! not in the store. Anything that goes wrong here is a miss, never an error.

use std::sync::{Mutex, OnceLock};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::database::Outcome;
use crate::lock;
use crate::tables::Tables;
use crate::{Store, secret};

/// A bounded map from bytes to bytes, which forgets the entries least recently used. A key should
/// start with a name for its kind of entry, and cover everything that the value depends on.
#[derive(Clone, Copy, Debug)]
pub struct Cache<'a> {
    store: &'a Store,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    /// Keyed with the secret; `None` if there is no randomness to make one.
    mac: OnceLock<Option<Hmac<Sha256>>>,
    queue: Mutex<Queue>,
}

/// Writes wait here while this handle has a transaction open, which they would otherwise wait for.
#[derive(Debug, Default)]
struct Queue {
    open_transactions: usize,
    rows: Vec<Row>,
}

type Tag = [u8; 32];

#[derive(Debug)]
struct Row {
    /// The tag of the caller's key, so that users who share a store keep their own entries.
    key: Tag,
    /// The value, then the tag of `key` and the value.
    entry: Vec<u8>,
}

/// About what a row costs beyond its entry.
const ROW_OVERHEAD: usize = 96;

impl Store {
    pub fn cache(&self) -> Cache<'_> {
        Cache { store: self }
    }
}

impl<'a> Cache<'a> {
    pub fn get(self, key: &[u8]) -> Option<Vec<u8>> {
        let key = self.row_key(key)?;
        // In memory, a read would wait for this handle's own transaction.
        if self.store.directory().is_none() && lock(&self.state().queue).open_transactions > 0 {
            return None;
        }
        let sql =
            "SELECT entry, (SELECT max(position) FROM cache) - position FROM cache WHERE key = ?";
        let found =
            self.store.0.database.run(|tables| tables.row(sql, [key], |row| row.try_into()));
        let (mut entry, age): (Vec<u8>, i64) = found.ok()??;
        let (value, tag) = entry.split_last_chunk::<{ size_of::<Tag>() }>()?;
        self.entry_mac(&key, value)?.verify_slice(tag).ok()?;
        let length = value.len();
        // Renewing only what has grown old keeps most hits free of writes.
        if age > self.limit() / 2 {
            self.enqueue([Row { key, entry: entry.clone() }]);
        }
        entry.truncate(length);
        Some(entry)
    }

    pub fn put(self, key: &[u8], value: &[u8]) {
        self.put_all([(key, value)]);
    }

    /// Writes several entries for the price of one commit.
    pub fn put_all(self, entries: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) {
        let rows = entries.into_iter().filter_map(|(key, value)| {
            let (key, value) = (self.row_key(key.as_ref())?, value.as_ref());
            let tag = self.entry_mac(&key, value)?.finalize().into_bytes();
            Some(Row { key, entry: [value, &tag[..]].concat() })
        });
        self.enqueue(rows.filter(|row| row.size() <= self.limit()).collect::<Vec<_>>());
    }

    /// Forgets every entry, whoever wrote it.
    pub fn clear(self) -> Result<(), ribo_ir::StoreError> {
        self.store.0.database.run(|tables| tables.execute("DELETE FROM cache", []).map(drop))
    }

    pub(crate) fn defer_writes(self) {
        lock(&self.state().queue).open_transactions += 1;
    }

    pub(crate) fn resume_writes(self) {
        lock(&self.state().queue).open_transactions -= 1;
        self.enqueue([]);
    }

    fn enqueue(self, rows: impl IntoIterator<Item = Row>) {
        let mut queue = lock(&self.state().queue);
        queue.rows.extend(rows);
        if queue.open_transactions == 0 && !queue.rows.is_empty() {
            let rows = std::mem::take(&mut queue.rows);
            drop(queue);
            let write = |tables: Tables| tables.write(|| append(tables, &rows, self.limit()));
            _ = self.store.0.database.briefly(write);
        }
    }

    fn row_key(self, key: &[u8]) -> Option<Tag> {
        Some(self.mac()?.chain_update(b"k").chain_update(key).finalize().into_bytes().into())
    }

    fn entry_mac(self, key: &Tag, value: &[u8]) -> Option<Hmac<Sha256>> {
        Some(self.mac()?.chain_update(b"v").chain_update(key).chain_update(value))
    }

    fn mac(self) -> Option<Hmac<Sha256>> {
        let keyed = || {
            let secret = self.store.secret().or_else(|_| secret::random()).ok()?;
            Hmac::new_from_slice(&secret).ok()
        };
        self.state().mac.get_or_init(keyed).clone()
    }

    fn limit(self) -> i64 {
        self.store.0.options.cache_limit.try_into().unwrap_or(i64::MAX)
    }

    fn state(self) -> &'a State {
        &self.store.0.cache
    }
}

impl Row {
    fn size(&self) -> i64 {
        (self.entry.len() + ROW_OVERHEAD) as i64
    }
}

fn append(tables: Tables, rows: &[Row], limit: i64) -> Outcome<()> {
    let mut position = tables.last_position("cache")?;
    for row in rows {
        position = position.saturating_add(row.size());
        tables.execute("REPLACE INTO cache VALUES (?, ?, ?)", (position, row.key, &row.entry))?;
    }
    if position > limit {
        // A position is where its row ends, so the row across the limit needs its own test.
        let evict = "DELETE FROM cache WHERE position <= ?1 OR position = (
            SELECT position FROM (
                SELECT position, length(entry) + ?2 AS size FROM cache WHERE position > ?1
                ORDER BY position LIMIT 1
            ) WHERE position - size < ?1
        )";
        tables.execute(evict, (position - limit, ROW_OVERHEAD as i64))?;
    }
    Ok(())
}
