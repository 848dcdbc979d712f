//! Finds the sources that a command's paths stand for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ribo::Error;
use walkdir::{DirEntry, WalkDir};

/// The `.ribo` files under the folders among `paths`, and every other path as it is, sorted and with
/// each file once. No paths stand for the current folder.
///
/// The search skips what is hidden, `target` and `node_modules`, and follows no link to a folder.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    if paths.is_empty() {
        search(Path::new("."), &mut files)?;
    }
    for path in paths {
        match path.is_dir() {
            true => search(path, &mut files)?,
            false => files.push(path.clone()),
        }
    }
    files.sort();
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn search(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|it| !is_skipped(it)) {
        let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
            (Some(path), Some(cause)) => Error::unreadable(path, cause),
            _ => Error::input(format!("cannot read {}: {error}", folder.display())),
        })?;
        let path = entry.path();
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ribo")) && path.is_file() {
            files.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
    }
    Ok(())
}

fn is_skipped(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "node_modules"
}
