//! The pool of connections to the database, and flushing it when it is closed.
//!
//! A commit appends to the write-ahead log, which a killed process cannot undo. A checkpoint copies
//! the log into the database, at the price of several `fsync`s. We pay that only after writing to
//! the tree, or when the log has grown enough to slow the next process, which must read it.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use ribo_ir::StoreError;
use rusqlite::Connection;

use super::connection::{self, BusyHandler, wait_briefly, wait_long};
use super::failure::{Failure, Outcome};
use super::files::{DATABASE, Files, LOG};
use super::tables::Tables;
use crate::backend::{Patience, Result};
use crate::lock;

const SHORT_LOG_BYTES: u64 = 256 << 10;
/// The size of a database that has had no checkpoint yet: its first page.
const NEW_DATABASE_BYTES: u64 = 4096;

#[derive(Debug)]
pub(super) struct Database {
    pub files: Files,
    idle: Mutex<Vec<Connection>>,
    /// Why optional work could not open the database. It does not try twice.
    unavailable: OnceLock<StoreError>,
    has_written_tree: AtomicBool,
    /// The process that opened it.
    process: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Write,
    /// Work that the caller can do without, and that fails rather than wait for another writer.
    Optional,
}

/// A connection that is out of the pool.
#[derive(Debug)]
pub(super) struct Borrowed {
    pub connection: Connection,
    /// It would not notice later writes, so it is used once. See [`connection::open_unlocked`].
    pub is_unlocked: bool,
}

impl Database {
    pub fn new(files: Files) -> Self {
        let (idle, unavailable, has_written_tree) = Default::default();
        Self { files, idle, unavailable, has_written_tree, process: std::process::id() }
    }

    pub fn take(&self, purpose: Purpose) -> Result<Borrowed> {
        // A forked child has its parent's connections, but none of their locks.
        if purpose == Purpose::Optional && self.process != std::process::id() {
            return Err(self.explain(std::io::Error::other("it was opened before a fork").into()));
        }
        let idle = lock(&self.idle).pop();
        let locked = |connection| Borrowed { connection, is_unlocked: false };
        match (idle, purpose, self.unavailable.get()) {
            (Some(connection), ..) => Ok(locked(connection)),
            (None, Purpose::Optional, Some(error)) => Err(error.clone()),
            (None, Purpose::Optional, None) => connection::open(&self.files, wait_briefly)
                .map(locked)
                .map_err(|failure| self.unavailable.get_or_init(|| self.explain(failure)).clone()),
            (None, ..) => match connection::open(&self.files, wait_long) {
                Err(failure) if purpose == Purpose::Read && failure.is_refusal_to_write() => {
                    match connection::open_unlocked(&self.files) {
                        Ok(connection) => Ok(Borrowed { connection, is_unlocked: true }),
                        Err(Failure::Other(error)) => Err(error),
                        Err(_) => Err(self.explain(failure)),
                    }
                }
                outcome => outcome.map(locked).map_err(|failure| self.explain(failure)),
            },
        }
    }

    /// Returns a connection to the pool, undoing what it has not committed.
    pub fn give_back(&self, Borrowed { connection, is_unlocked }: Borrowed) {
        let is_clean = connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok();
        if is_clean && !is_unlocked {
            lock(&self.idle).push(connection);
        }
    }

    /// Runs statements, each as its own transaction unless `work` begins one.
    pub fn run<T>(&self, purpose: Purpose, work: impl FnOnce(Tables) -> Outcome<T>) -> Result<T> {
        let mut borrowed = self.take(purpose)?;
        let outcome = match purpose {
            Purpose::Optional => without_waiting(&mut borrowed.connection, work),
            _ => work(Tables(&borrowed.connection)),
        };
        self.give_back(borrowed);
        outcome.map_err(|failure| self.explain(failure))
    }

    pub fn note_tree_write(&self) {
        self.has_written_tree.store(true, Ordering::Relaxed);
    }

    pub fn explain(&self, failure: Failure) -> StoreError {
        failure.explain(self.files.name())
    }

    /// Copies the log into the database and empties it, as far as other processes allow without
    /// waiting. Tells whether all of the log was copied, and so is on the disk.
    pub fn checkpoint(&self) -> Result<bool> {
        self.run(Purpose::Optional, |tables| {
            // This does the copying, since it keeps no writer waiting meanwhile.
            let counts = |row: &rusqlite::Row| <(bool, i64, i64)>::try_from(row);
            let passive = tables.row("PRAGMA wal_checkpoint(PASSIVE)", [], counts)?;
            let is_whole = matches!(passive, Some((false, frames, copied)) if frames == copied);
            if is_whole {
                tables.row("PRAGMA wal_checkpoint(TRUNCATE)", [], counts)?;
            }
            Ok(is_whole)
        })
    }

    /// Puts every commit on the disk. A checkpoint stops at the snapshot of the oldest reader, and
    /// may then sync nothing, so in that case the log is synced here.
    fn flush(&self) -> std::io::Result<()> {
        let is_new = self.files.size_of(DATABASE) <= NEW_DATABASE_BYTES;
        if self.checkpoint() == Ok(true) {
            return Ok(());
        }
        if is_new {
            // A log is read only beside a database. This file stays open, since closing it would
            // drop the locks of this process's other connections.
            let database = std::mem::ManuallyDrop::new(File::open(self.files.path(DATABASE)?)?);
            database.sync_all()?;
        }
        File::options().write(true).open(self.files.path(LOG)?)?.sync_all()?;
        File::open(self.files.directory()?)?.sync_all()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A failure here loses nothing unless the power fails too, and there is no one to tell.
        if *self.has_written_tree.get_mut() {
            _ = self.flush();
        } else if !lock(&self.idle).is_empty() && self.files.size_of(LOG) > SHORT_LOG_BYTES {
            _ = self.checkpoint();
        }
    }
}

impl From<Patience> for Purpose {
    fn from(patience: Patience) -> Self {
        if patience == Patience::Wait { Self::Write } else { Self::Optional }
    }
}

fn without_waiting<T>(
    connection: &mut Connection,
    work: impl FnOnce(Tables) -> Outcome<T>,
) -> Outcome<T> {
    connection.busy_handler(None::<BusyHandler>)?;
    let outcome = work(Tables(connection));
    connection.busy_handler(Some(wait_long))?;
    outcome
}
