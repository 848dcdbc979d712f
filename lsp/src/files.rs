//! The files as the user sees them: those that are open in the editor, over those on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;
use std::{fs, io};

use lsp_types::{Location, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ribo_diagnostics::Source;
use ribo_frontend::analysis::Place;
use tempfile::TempDir;

use crate::positions;

/// Cloning it is cheap, and gives the texts as they are at that moment.
#[derive(Clone, Default)]
pub struct Files {
    pub open: BTreeMap<PathBuf, Document>,
    /// Holds what the editor is asked to open that is no file of the user's. It is made on first use.
    scratch: Arc<OnceLock<TempDir>>,
}

#[derive(Clone)]
pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub source: Source,
}

/// Tells whether a file has changed, without reading it.
#[derive(PartialEq)]
pub enum Stamp {
    Open(Source),
    Saved { modified: Option<SystemTime>, length: u64 },
    Absent,
}

/// A larger file is taken for data with the wrong name.
const LARGEST_FILE: u64 = 64 << 20;

const SCRATCH_PREFIX: &str = ".ribo-lsp-";

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A document that is no file, such as `untitled:1`, has its URI for a relative path.
pub fn path_of(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.0.strip_prefix("file:") else { return uri.0.clone().into() };
    let rest = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8_lossy();
    // There the path is `/C:/…`.
    path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&path).into()
}

/// It may be another server's, since an editor starts one for each folder.
pub fn is_scratch(path: &Path) -> bool {
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    folder.to_string_lossy().starts_with(SCRATCH_PREFIX)
}

impl Files {
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(document) = self.open.get(path) {
            return Ok(document.source.text().into());
        }
        if path.is_relative() {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                "save this file beside its imports",
            ));
        }
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return Err(io::Error::other(format!(
                "it is not a file of at most {LARGEST_FILE} bytes"
            )));
        }
        // An editor counts its columns from after a byte order mark.
        let bytes = fs::read(path)?;
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).map(Vec::from).unwrap_or(bytes))
    }

    pub fn text(&self, path: &Path) -> Option<Source> {
        match self.open.get(path) {
            Some(document) => Some(document.source.clone()),
            None => Some(Source::new("", String::from_utf8(self.read(path).ok()?).ok()?)),
        }
    }

    pub fn stamp(&self, path: &Path) -> Stamp {
        match self.open.get(path) {
            Some(document) => Stamp::Open(document.source.clone()),
            None => fs::metadata(path).map_or(Stamp::Absent, |it| Stamp::Saved {
                modified: it.modified().ok(),
                length: it.len(),
            }),
        }
    }

    pub fn uri(&self, path: &Path) -> Uri {
        if let Some(document) = self.open.get(path) {
            return document.uri.clone();
        }
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)).into()
    }

    /// A place in the library is given in a copy of its source.
    pub fn location(&self, place: &Place) -> io::Result<Location> {
        let uri = match place.is_in_library {
            true => self.write_scratch(place.source.name(), place.source.text())?,
            false => self.uri(place.source.name().as_ref()),
        };
        Ok(Location { uri, range: positions::range(&place.source, place.range.clone()) })
    }

    pub fn write_scratch(&self, name: &str, text: &str) -> io::Result<Uri> {
        let folder = match self.scratch.get() {
            Some(folder) => folder,
            None => {
                TempDir::with_prefix(SCRATCH_PREFIX).map(|new| self.scratch.get_or_init(|| new))?
            }
        };
        let path = folder.path().join(name.replace('/', "."));
        // Writing the same again would make the editor ask whether to reload it.
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            fs::write(&path, text)?;
        }
        Ok(self.uri(&path))
    }

    /// The sources under `folder`, at most `depth` levels down, in order. It skips what `ribo check` skips.
    pub fn sources(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with('.') && name != "target" && name != "node_modules"
        };
        let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
        let saved = walk.filter_entry(is_searched).flatten().map(|entry| entry.into_path());
        let is_within =
            |path: &&PathBuf| path.strip_prefix(folder).is_ok_and(|it| it.iter().count() <= depth);
        let all = saved.chain(self.open.keys().filter(is_within).cloned());
        let mut sources =
            Vec::from_iter(all.filter(|it| it.extension().is_some_and(|it| it == "ribo")));
        sources.sort();
        sources.dedup();
        sources
    }
}
