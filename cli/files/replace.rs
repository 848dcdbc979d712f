//! Writes a file so that readers see the old one or the new one, never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Makes a new file at `path`, in place of anything that is there.
pub fn with_new(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    draft(path, bytes, if is_executable { 0o777 } else { 0o666 })?.persist(path)?;
    Ok(())
}

/// Changes what a file holds. It keeps its owner and permissions, and a link goes on leading to it.
pub fn contents(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // Renaming asks only for the folder's permission.
    File::options().write(true).open(path)?;

    let path = fs::canonicalize(path)?;
    let file = draft(&path, bytes, 0o600)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only the superuser may give a file away, and only a member may give it to a group.
        _ = fchown(&file, Some(metadata.uid()), None);
        _ = fchown(&file, None, Some(metadata.gid()));
    }
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// A file beside `path`, since a rename does not cross file systems.
#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has modes"))]
fn draft(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
    file.write_all(bytes)?;
    Ok(file)
}
