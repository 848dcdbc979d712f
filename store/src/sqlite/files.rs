//! The store's directory, and the files in it.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::lock;

pub(super) const DATABASE: &str = "store.db";
pub(super) const LOG: &str = "store.db-wal";

/// `None` where the user has no home directory to keep a store in.
#[derive(Clone, Debug)]
pub(super) struct Files(Option<PathBuf>);

impl Files {
    pub fn new(directory: Option<&Path>) -> Self {
        // An absolute path outlives a change of directory.
        Self(directory.map(|it| std::path::absolute(it).unwrap_or_else(|_| it.to_owned())))
    }

    /// What messages call the store.
    pub fn name(&self) -> &Path {
        self.0.as_deref().unwrap_or(Path::new("~"))
    }

    pub fn directory(&self) -> io::Result<&Path> {
        let directory = self.0.as_deref().filter(|it| !it.as_os_str().is_empty());
        directory.ok_or_else(|| io::Error::other("there is no directory to keep it in"))
    }

    pub fn path(&self, file: &str) -> io::Result<PathBuf> {
        Ok(self.directory()?.join(file))
    }

    /// Zero for a file that is absent.
    pub fn size_of(&self, file: &str) -> u64 {
        self.path(file).and_then(|path| path.metadata()).map_or(0, |metadata| metadata.len())
    }

    /// Whether something other than a directory is at the store's path.
    pub fn is_obstructed(&self) -> bool {
        self.directory().and_then(Path::metadata).is_ok_and(|metadata| !metadata.is_dir())
    }

    /// Creates the directory and an empty database, if they are absent, for this user alone. SQLite
    /// gives its other files the database's permissions.
    pub fn create(&self) -> io::Result<()> {
        // Closing a file drops the locks that other threads hold on it, so none may get that far.
        static CREATING: Mutex<()> = Mutex::new(());
        let (database, _creating) = (self.path(DATABASE)?, lock(&CREATING));
        if database.exists() {
            return Ok(());
        }
        if self.is_obstructed() {
            return Err(io::Error::other("it is not a directory"));
        }
        let (mut directory, mut file) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            directory.mode(0o700);
            file.mode(0o600);
        }
        directory.recursive(true).create(self.directory()?)?;
        match file.write(true).create_new(true).open(database) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => Ok(()),
        }
    }

    /// Opens a file for writing, but never through a link: the store may be someone else's. A new
    /// file gets the database's permissions.
    pub fn open_to_write(&self, file: &str) -> io::Result<File> {
        let (path, mut options) = (self.path(file)?, OpenOptions::new());
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_symlink() => {
                return Err(io::Error::other(format!("{} is a symbolic link", path.display())));
            }
            #[cfg(unix)]
            Err(_) => _ = options.mode(self.path(DATABASE)?.metadata()?.permissions().mode()),
            _ => {}
        }
        options.write(true).create(true).truncate(false).open(path)
    }
}

pub(super) fn is_refusal_to_write(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
        || is_full_disk(error)
}

pub(super) fn is_full_disk(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
    )
}
