//! Opening one connection to the database, and creating the tables of a new one.

use std::fmt::Write;
use std::thread;
use std::time::Duration;

use ribo_ir::StoreError;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::failure::{Failure, Outcome};
use super::files::{DATABASE, Files, LOG};
use super::tables::SCHEMA;
use crate::FORMAT;
use crate::backend::LONGEST_WAIT;

/// "ribo" in ASCII.
const APPLICATION_ID: u32 = 0x7269_626f;
const NO_CHECKPOINT_ON_CLOSE: DbConfig = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

/// Is told how often a lock was refused so far, pauses, and tells whether to try again.
pub(super) type BusyHandler = fn(i32) -> bool;

/// SQLite's own handler backs off to 100 ms, and so loses every turn to a busy writer.
pub(super) fn wait_long(attempts: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    attempts < LONGEST_WAIT.as_millis() as i32
}

/// Enough for another process to create the tables or to read the log, as the first one must.
pub(super) fn wait_briefly(attempts: i32) -> bool {
    attempts < 50 && wait_long(attempts)
}

/// A connection that takes part in SQLite's locking, which needs the log and its index to exist or
/// to be created.
pub(super) fn open(files: &Files, wait: BusyHandler) -> Outcome<Connection> {
    files.create()?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(files.path(DATABASE)?, flags)?;
    connection.busy_handler(Some(wait))?;
    configure(&mut connection)?;
    if !is_initialised(&connection, files)? {
        initialise(&connection, files, wait)?;
    }
    connection.busy_handler(Some(wait_long))?;
    Ok(connection)
}

/// A read-only connection that creates and locks nothing, for when [`open`] cannot create the
/// log's index. That the index is absent shows that no other process has the store open.
pub(super) fn open_unlocked(files: &Files) -> Outcome<Connection> {
    let mut uri = String::from("file:");
    for byte in files.path(DATABASE)?.as_os_str().as_encoded_bytes() {
        _ = write!(uri, "%{byte:02x}");
    }
    // An immutable database has its log ignored. In exclusive mode the index is kept in memory.
    uri += if files.size_of(LOG) == 0 { "?immutable=1" } else { "?vfs=unix-none" };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(uri, flags)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    configure(&mut connection)?;
    match is_initialised(&connection, files)? {
        true => Ok(connection),
        false => Err(std::io::Error::other("it is empty").into()),
    }
}

fn configure(connection: &mut Connection) -> Outcome<()> {
    // The log's files then stay, so that a user who cannot create them can still read.
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, true)?;
    // Each statement is then parsed once, whatever values are bound to it.
    connection.set_prepared_statement_cache_capacity(64);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // The file may be someone else's, so its schema gets to run nothing.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536")?;
    Ok(())
}

fn initialise(connection: &Connection, files: &Files, wait: BusyHandler) -> Outcome<()> {
    // There is nothing yet for a power cut to damage.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    switch_to_log(connection, wait)?;
    connection.execute_batch("BEGIN IMMEDIATE")?;
    if !is_initialised(connection, files)? {
        connection.execute_batch(SCHEMA)?;
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", FORMAT)?;
    }
    Ok(connection.execute_batch("COMMIT; PRAGMA synchronous = NORMAL")?)
}

fn is_initialised(connection: &Connection, files: &Files) -> Outcome<bool> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    // All three are set by one commit, which may come between any two of these reads.
    let is_empty = pragma("schema_version")? == 0;
    let found = pragma("user_version")? as u32;
    if is_empty && found <= FORMAT {
        Ok(false)
    } else if found > FORMAT {
        // With no log to fold in, closing normally just removes the files that opening made.
        connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, files.size_of(LOG) > 0)?;
        Err(StoreError::NewerFormat { place: files.name().into(), found, supported: FORMAT }.into())
    } else if found == FORMAT && pragma("application_id")? == i64::from(APPLICATION_ID) {
        Ok(true)
    } else {
        Err(Failure::Damage(format!("{DATABASE} is not a ribo database")))
    }
}

/// Two processes that switch a new file at once can each be refused, without the busy handler.
fn switch_to_log(connection: &Connection, wait: BusyHandler) -> rusqlite::Result<()> {
    let mut attempts = 0;
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && wait(attempts) =>
            {
                attempts += 1
            }
            outcome => return outcome,
        }
    }
}
