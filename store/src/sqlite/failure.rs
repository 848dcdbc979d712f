//! The errors of SQLite and of the file system, and what they mean for the user.

use std::io::{self, ErrorKind};
use std::path::Path;

use ribo_ir::StoreError;
use rusqlite::ErrorCode;

use super::files::is_full_disk;
use crate::backend::LOCKED;

/// An error that does not know yet which store it is about.
#[derive(Debug)]
pub(super) enum Failure {
    Sqlite(rusqlite::Error),
    Io(io::Error),
    Damage(String),
    Other(StoreError),
}

pub(super) type Outcome<T> = Result<T, Failure>;

impl Failure {
    /// Whether reading might succeed if nothing had to be written for it.
    pub fn is_refusal_to_write(&self) -> bool {
        match self {
            Self::Sqlite(error) => matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)
            ),
            Self::Io(error) => is_full_disk(error),
            _ => false,
        }
    }

    pub fn explain(self, place: &Path) -> StoreError {
        let (is_damage, reason) = match self {
            Self::Other(error) => return error,
            Self::Damage(reason) => (true, reason),
            Self::Io(error) => match error.kind() {
                ErrorKind::StorageFull => (false, "the disk is full".into()),
                _ => (false, error.to_string()),
            },
            Self::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => (false, LOCKED.into()),
                Some(ErrorCode::ReadOnly) => (false, "it is read-only".into()),
                Some(ErrorCode::CannotOpen) => {
                    (false, "it is read-only, or its files cannot be opened".into())
                }
                // Our statements are fixed, so if they or their rows do not fit, the file is wrong.
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
                | None => (true, error.to_string()),
                Some(_) => (false, error.to_string()),
            },
        };
        let place = place.to_owned();
        match is_damage {
            true => StoreError::Damaged { place, reason },
            false => StoreError::Unavailable { place, reason },
        }
    }
}

impl From<rusqlite::Error> for Failure {
    /// SQLite reports most writes that find no room as a `disk I/O error`, and leaves the cause in
    /// `errno`, which is also where `sqlite3_system_errno` takes it from.
    fn from(error: rusqlite::Error) -> Failure {
        let cause = io::Error::last_os_error();
        match error.sqlite_error_code() {
            Some(ErrorCode::SystemIoFailure) if is_full_disk(&cause) => Failure::Io(cause),
            Some(ErrorCode::DiskFull) => Failure::Io(ErrorKind::StorageFull.into()),
            _ => Failure::Sqlite(error),
        }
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
