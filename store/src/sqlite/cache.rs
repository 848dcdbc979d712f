//! The cache in the database, which forgets the entries least recently used.
//!
//! Its entries get executed, so each carries an HMAC of its key and value under a secret that is
//! not in the store.

use std::sync::{Mutex, OnceLock};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::database::{Database, Purpose};
use super::failure::Outcome;
use super::tables::Tables;
use super::{Options, secret};
use crate::lock;

#[derive(Clone, Copy)]
pub(super) struct SignedCache<'a> {
    pub database: &'a Database,
    pub options: &'a Options,
    pub state: &'a State,
}

#[derive(Debug, Default)]
pub(super) struct State {
    /// Keyed with the secret; `None` if there is no randomness to make one.
    mac: OnceLock<Option<Hmac<Sha256>>>,
    queue: Mutex<Queue>,
}

/// Rows that found another writer at work. They are tried again with the next write, at the end of
/// this handle's own transaction, and when it is closed.
#[derive(Debug, Default)]
struct Queue {
    rows: Vec<Row>,
    bytes: i64,
}

/// A queue that has grown larger is dropped.
const MAX_QUEUE_BYTES: i64 = 32 << 20;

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

impl SignedCache<'_> {
    pub fn get(self, key: &[u8]) -> Option<Vec<u8>> {
        let key = self.row_key(key)?;
        let sql =
            "SELECT entry, (SELECT max(position) FROM cache) - position FROM cache WHERE key = ?";
        let found = self
            .database
            .run(Purpose::Optional, |tables| tables.row(sql, [key], |row| row.try_into()));
        let (mut entry, age): (Vec<u8>, i64) = found.ok()??;
        let (value, tag) = entry.split_last_chunk::<{ size_of::<Tag>() }>()?;
        self.entry_mac(&key, value)?.verify_slice(tag).ok()?;
        let length = value.len();
        // Renewing only what has grown old keeps most hits free of writes.
        if age > self.limit() / 2 {
            self.write(vec![Row { key, entry: entry.clone() }]);
        }
        entry.truncate(length);
        Some(entry)
    }

    pub fn put(self, entries: &[(&[u8], &[u8])]) {
        let rows = entries.iter().filter_map(|&(key, value)| {
            let key = self.row_key(key)?;
            let tag = self.entry_mac(&key, value)?.finalize().into_bytes();
            Some(Row { key, entry: [value, &tag[..]].concat() })
        });
        self.write(rows.filter(|row| row.size() <= self.limit()).collect());
    }

    pub fn write_queue(self) {
        self.write(Vec::new());
    }

    fn write(self, rows: Vec<Row>) {
        // Threads take turns here, rather than find each other in the way.
        let mut queue = lock(&self.state.queue);
        queue.bytes += rows.iter().map(Row::size).sum::<i64>();
        queue.rows.extend(rows);
        if queue.rows.is_empty() {
            return;
        }
        let write = |tables: Tables| tables.write(|| append(tables, &queue.rows, self.limit()));
        if self.database.run(Purpose::Optional, write).is_ok() || queue.bytes > MAX_QUEUE_BYTES {
            *queue = Queue::default();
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
            let secret = secret::load(self.options.secret_file.as_deref());
            let secret = secret.or_else(|_| secret::random()).ok()?;
            Hmac::new_from_slice(&secret).ok()
        };
        self.state.mac.get_or_init(keyed).clone()
    }

    fn limit(self) -> i64 {
        self.options.cache_limit.try_into().unwrap_or(i64::MAX)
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
