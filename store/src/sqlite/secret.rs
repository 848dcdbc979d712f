//! The per-user secret that authenticates cache entries.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use directories::ProjectDirs;
use tempfile::NamedTempFile;

pub(super) type Secret = [u8; 32];

pub(super) fn default_file() -> Option<PathBuf> {
    let directories = ProjectDirs::from("", "", "ribo")?;
    Some(directories.state_dir().unwrap_or(directories.preference_dir()).join("secret"))
}

pub(super) fn random() -> io::Result<Secret> {
    let mut secret = Secret::default();
    getrandom::fill(&mut secret).map_err(io::Error::other)?;
    Ok(secret)
}

/// Reads the secret, creating it on first use.
pub(super) fn load(file: Option<&Path>) -> io::Result<Secret> {
    let file = file.ok_or_else(|| io::Error::other("there is no place for a secret"))?;
    let secret = match read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => create(file, false),
        // Cut short by a power cut, perhaps. A new secret only makes old entries misses.
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => create(file, true),
        outcome => outcome,
    };
    secret.map_err(|error| io::Error::other(format!("{}: {error}", file.display())))
}

fn read(path: &Path) -> io::Result<Secret> {
    let mut file = File::open(path)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
        return Err(io::Error::other("other users have access to it; delete it"));
    }
    let mut secret = Secret::default();
    file.read_exact(&mut secret).map(|()| secret)
}

/// The file appears whole and with mode 0600. Of several creators, all get the first one's secret.
fn create(path: &Path, replace: bool) -> io::Result<Secret> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(&random()?)?;
    match if replace { file.persist(path) } else { file.persist_noclobber(path) } {
        Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => read(path),
    }
}
