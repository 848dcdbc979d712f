//! Opening and closing the SQLite database, its pool of connections, and its errors.
//!
//! A commit appends to the write-ahead log, which a killed process cannot undo. Closing normally
//! folds the log into the database, at the price of several `fsync`s. We pay that only after writing
//! to the tree, or when the log has grown enough to slow the next process, which must read it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, io, thread};

use ribo_ir::StoreError;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::FORMAT;
use crate::lock;
use crate::tables::{SCHEMA, Tables};

const FILE: &str = "store.db";
const LOG_FILE: &str = "store.db-wal";
/// "ribo" in ASCII.
const APPLICATION_ID: u32 = 0x7269_626f;
const SHORT_LOG_BYTES: u64 = 256 << 10;
const PAUSE: Duration = Duration::from_millis(1);
/// How many pauses to wait for another writer.
const PATIENCE: i32 = 120_000;
const BRIEF_PATIENCE: i32 = 200;

#[derive(Debug)]
pub(crate) struct Database {
    place: Place,
    idle: Mutex<Vec<Connection>>,
    has_written_tree: AtomicBool,
}

#[derive(Debug)]
enum Place {
    Directory(PathBuf),
    /// A name in SQLite's in-memory file system, which lasts while a connection is open.
    Memory(String),
}

/// An error that does not know yet which store it is about.
#[derive(Debug)]
pub(crate) enum Failure {
    Sqlite(rusqlite::Error),
    Io(io::Error),
    Damage(String),
    Other(StoreError),
}

pub(crate) type Outcome<T> = Result<T, Failure>;

impl Database {
    pub fn open(directory: &Path) -> Result<Database, StoreError> {
        // An absolute path outlives a change of directory, and is never taken for a `file:` URI.
        let absolute = fs::create_dir_all(directory).and_then(|()| std::path::absolute(directory));
        let absolute = absolute.map_err(|error| {
            let reason = match error.kind() {
                io::ErrorKind::AlreadyExists => "it is not a directory".to_owned(),
                _ => error.to_string(),
            };
            StoreError::Unavailable { place: directory.to_owned(), reason }
        })?;
        Database::start(Place::Directory(absolute))
    }

    pub fn in_memory() -> Result<Database, StoreError> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Database::start(Place::Memory(format!("file:/ribo-{number}?vfs=memdb")))
    }

    fn start(place: Place) -> Result<Database, StoreError> {
        let database = Database { place, idle: Mutex::default(), has_written_tree: false.into() };
        let connection = database.prepare().map_err(|failure| database.explain(failure))?;
        database.give_back(connection);
        Ok(database)
    }

    /// The first connection, to a database that has our format.
    fn prepare(&self) -> Outcome<Connection> {
        let connection = self.connect()?;
        if !self.is_initialised(&connection)? {
            // There is nothing yet for a power cut to damage.
            connection.execute_batch("PRAGMA synchronous = OFF")?;
            switch_to_log(&connection)?;
            connection.execute_batch("BEGIN IMMEDIATE")?;
            if !self.is_initialised(&connection)? {
                connection.execute_batch(SCHEMA)?;
                connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                connection.pragma_update(None, "user_version", FORMAT)?;
            }
            connection.execute_batch("COMMIT; PRAGMA synchronous = NORMAL")?;
        }
        Ok(connection)
    }

    fn is_initialised(&self, connection: &Connection) -> Outcome<bool> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        // All three are set by one commit, which may come between any two of these reads.
        let is_empty = pragma("schema_version")? == 0;
        let found = pragma("user_version")? as u32;
        if is_empty && found <= FORMAT {
            Ok(false)
        } else if found > FORMAT {
            // With no log to fold in, closing normally just removes the files that opening made.
            connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, self.log_bytes() > 0)?;
            Err(StoreError::NewerFormat { place: self.name(), found, supported: FORMAT }.into())
        } else if found == FORMAT && pragma("application_id")? == i64::from(APPLICATION_ID) {
            Ok(true)
        } else {
            Err(Failure::Damage(format!("{FILE} is not a ribo database")))
        }
    }

    fn connect(&self) -> Outcome<Connection> {
        let mut connection = match &self.place {
            Place::Directory(directory) => Connection::open(directory.join(FILE)),
            Place::Memory(uri) => Connection::open_with_flags(uri, OpenFlags::default()),
        }?;
        connection.busy_handler(Some(wait::<PATIENCE>))?;
        connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, true)?;
        // Each statement is then parsed once, whatever values are bound to it.
        connection.set_prepared_statement_cache_capacity(64);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // The file may be someone else's, so its schema gets to run nothing.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536")?;
        Ok(connection)
    }

    pub fn take(&self) -> Result<Connection, StoreError> {
        let idle = lock(&self.idle).pop();
        idle.map_or_else(|| self.connect().map_err(|failure| self.explain(failure)), Ok)
    }

    /// Returns a connection to the pool, undoing what it has not committed.
    pub fn give_back(&self, connection: Connection) {
        if connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok() {
            lock(&self.idle).push(connection);
        }
    }

    /// Runs statements, each as its own transaction unless `work` begins one.
    pub fn run<T>(&self, work: impl FnOnce(Tables) -> Outcome<T>) -> Result<T, StoreError> {
        let connection = self.take()?;
        let outcome = work(Tables(&connection));
        self.give_back(connection);
        outcome.map_err(|failure| self.explain(failure))
    }

    /// Like [`Database::run`], for work that is not worth a long wait for another process.
    pub fn briefly(&self, work: impl FnOnce(Tables) -> Outcome<()>) -> Result<(), StoreError> {
        let mut connection = self.take()?;
        let attempt = || {
            connection.busy_handler(Some(wait::<BRIEF_PATIENCE>))?;
            let outcome = work(Tables(&connection));
            connection.busy_handler(Some(wait::<PATIENCE>))?;
            outcome
        };
        let outcome = attempt();
        self.give_back(connection);
        outcome.map_err(|failure| self.explain(failure))
    }

    pub fn note_tree_write(&self) {
        self.has_written_tree.store(true, Ordering::Relaxed);
    }

    pub fn directory(&self) -> Option<&Path> {
        if let Place::Directory(directory) = &self.place { Some(directory) } else { None }
    }

    /// The size of the database and its log on disk.
    pub fn file_bytes(&self) -> u64 {
        self.size_of(FILE) + self.log_bytes()
    }

    fn log_bytes(&self) -> u64 {
        self.size_of(LOG_FILE)
    }

    fn size_of(&self, file: &str) -> u64 {
        let metadata = self.directory().and_then(|directory| directory.join(file).metadata().ok());
        metadata.map_or(0, |metadata| metadata.len())
    }

    fn name(&self) -> PathBuf {
        self.directory().unwrap_or(Path::new("(memory)")).to_owned()
    }

    pub fn explain(&self, failure: Failure) -> StoreError {
        let place = self.name();
        let (is_damage, reason) = match failure {
            Failure::Other(error) => return error,
            Failure::Damage(reason) => (true, reason),
            Failure::Io(error) => (false, error.to_string()),
            Failure::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => (false, "another writer keeps it locked".into()),
                // Our statements are fixed, so if they or their rows do not fit, the file is wrong.
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
                | None => (true, error.to_string()),
                Some(_) => (false, error.to_string()),
            },
        };
        if is_damage {
            StoreError::Damaged { place, reason }
        } else {
            StoreError::Unavailable { place, reason }
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if *self.has_written_tree.get_mut() || self.log_bytes() > SHORT_LOG_BYTES {
            // Closing does this only for the last user of the store. A failure loses nothing.
            let last = lock(&self.idle).drain(..).next();
            if let Some(connection) = last {
                _ = connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
                _ = connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, false);
            }
        }
    }
}

const NO_CHECKPOINT_ON_CLOSE: DbConfig = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

/// A busy handler. SQLite's own backs off to 100 ms, and so loses every turn to a busy writer.
fn wait<const PAUSES: i32>(attempts: i32) -> bool {
    thread::sleep(PAUSE);
    attempts < PAUSES
}

/// Two processes that switch a new file at once can each be refused, without the busy handler.
fn switch_to_log(connection: &Connection) -> rusqlite::Result<()> {
    let mut attempts = 0;
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && wait::<PATIENCE>(attempts) =>
            {
                attempts += 1
            }
            outcome => return outcome,
        }
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Failure {
        Failure::Sqlite(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Io(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Failure {
        Failure::Other(error)
    }
}
