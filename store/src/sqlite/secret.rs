//! The user's secrets, one of which authenticates cache entries.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use directories::ProjectDirs;
use tempfile::NamedTempFile;

pub(super) type Secret = [u8; 32];

/// The 32 random bytes that the user keeps under `name`, outside any store. They are made on first
/// use and never replaced. A file that others can read, or that holds anything else, is refused.
pub fn users_secret(name: &str) -> io::Result<Secret> {
    read_or_create(default_file(name).as_deref(), false)
}

pub(super) fn default_file(name: &str) -> Option<PathBuf> {
    let directories = ProjectDirs::from("", "", "ribo")?;
    Some(directories.state_dir().unwrap_or(directories.preference_dir()).join(name))
}

pub(super) fn random() -> io::Result<Secret> {
    let mut secret = Secret::default();
    getrandom::fill(&mut secret).map_err(io::Error::other)?;
    Ok(secret)
}

/// The cache's secret. One that is damaged is replaced, which only makes old entries misses.
pub(super) fn load(file: Option<&Path>) -> io::Result<Secret> {
    read_or_create(file, true)
}

fn read_or_create(file: Option<&Path>, may_replace: bool) -> io::Result<Secret> {
    let file = file.ok_or_else(|| io::Error::other("there is no place for a secret"))?;
    let secret = match read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => create(file, false),
        Err(error) if may_replace && error.kind() == io::ErrorKind::InvalidData => {
            create(file, true)
        }
        outcome => outcome,
    };
    secret.map_err(|error| io::Error::other(format!("{}: {error}", file.display())))
}

fn read(path: &Path) -> io::Result<Secret> {
    let mut file = File::open(path)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
        let message = "other users have access to it; `chmod 600` it if none of them has read it, \
                       or else delete it to get a new one";
        return Err(io::Error::other(message));
    }
    // The start of a longer file, such as a key in PEM, would be no secret.
    let mut secret = Secret::default();
    if file.metadata()?.len() != secret.len() as u64 {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it does not hold exactly 32 bytes",
        ));
    }
    file.read_exact(&mut secret).map(|()| secret)
}

/// The file appears whole and with mode 0600. Of several creators, all get the first one's secret.
fn create(path: &Path, replace: bool) -> io::Result<Secret> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(&random()?)?;
    file.as_file().sync_all()?;
    match if replace { file.persist(path) } else { file.persist_noclobber(path) } {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => read(path),
    }
}
