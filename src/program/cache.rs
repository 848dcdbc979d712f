//! Skips the frontend for a source that has not changed.
//!
//! An entry is found by the build of ribo and the root file's name and text. It counts only while
//! every imported file has the text that was compiled, and the store still has the program.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs, io};

use ribo_diagnostics::{Diagnostic, Source};
use ribo_frontend::Options;
use ribo_ir::{Artifact, Hash};
use ribo_store::Store;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::language::source::compile;
use crate::language::{Built, Task, read_source};

/// Gives the source at `root`, and whether it is now installed in `store`. After a hit the artifact
/// has no entities.
pub fn load(root: &Path, store: &Store, task: &Task) -> Result<(Built, bool), Error> {
    let text = read_source(root, task);
    let text = text.map_err(|error| task.refusal(Error::unreadable(root, &error)))?;
    let key = key(root, &text);
    if let Some(built) = key.as_ref().and_then(|key| recall(key, store, task)) {
        return Ok((built, true));
    }

    // What is noted is what was compiled, even if a file changes meanwhile.
    let (mut root_text, mut imports) = (Some(text), Vec::new());
    let read = |path: &Path| {
        root_text.take().map(Ok).unwrap_or_else(|| {
            let text = read_source(path, task);
            imports.push((path.to_owned(), text.as_deref().ok().map(Hash::of)));
            text
        })
    };
    let built = compile(root, Options::default(), read, task)?;
    let Some(program) = store.try_install(&built.artifact)? else { return Ok((built, false)) };
    let mut sources = Vec::new();
    let warnings = built.warnings.iter().map(|each| Warning::new(each, &mut sources)).collect();
    let sources = sources.iter().map(|each| (each.name().into(), each.text().into())).collect();
    let entry = postcard::to_stdvec(&Entry { program, imports, warnings, sources });
    if let (Some(key), Ok(entry)) = (key, entry) {
        store.cache().put(&key, &entry);
    }
    Ok((built, true))
}

#[derive(Serialize, Deserialize)]
struct Entry {
    program: Hash,
    /// Each with the hash of its text, or with none if it was looked for and not there.
    imports: Vec<(PathBuf, Option<Hash>)>,
    warnings: Vec<Warning>,
    /// The names and texts that the warnings point into.
    sources: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Warning {
    message: String,
    /// The position of the source in the entry, the range in it, and the remark.
    labels: Vec<(usize, Range<usize>, String)>,
    notes: Vec<String>,
    help: Option<String>,
}

/// The executable's place, size and time stand for the compiler and the library inside it.
fn key(root: &Path, text: &[u8]) -> Option<Vec<u8>> {
    let executable = env::current_exe().ok()?;
    let file = fs::metadata(&executable).ok()?;
    let built_at = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    postcard::to_stdvec(&("source", executable, file.len(), built_at, root, Hash::of(text))).ok()
}

fn recall(key: &[u8], store: &Store, task: &Task) -> Option<Built> {
    let entry: Entry = postcard::from_bytes(&store.cache().get(key)?).ok()?;
    let is_unchanged = |(path, hash): &(PathBuf, Option<Hash>)| match read_source(path, task) {
        Ok(text) => *hash == Some(Hash::of(&text)),
        Err(error) => hash.is_none() && error.kind() == io::ErrorKind::NotFound,
    };
    if !entry.imports.iter().all(is_unchanged) {
        return None;
    }
    let program = store.program(entry.program).ok()??;
    let sources =
        Vec::from_iter(entry.sources.into_iter().map(|(name, text)| Source::new(name, text)));
    let warnings = entry.warnings.into_iter().map(|each| each.restore(&sources)).collect();
    Some(Built { artifact: Artifact::new(program, []), warnings })
}

impl Warning {
    fn new(warning: &Diagnostic, sources: &mut Vec<Source>) -> Self {
        let Diagnostic { message, labels, notes, help, .. } = warning.clone();
        let labels = labels.into_iter().map(|label| {
            let known = sources.iter().position(|source| source.name() == label.source.name());
            let position = known.unwrap_or_else(|| {
                sources.push(label.source);
                sources.len() - 1
            });
            (position, label.range, label.message)
        });
        Self { message, labels: labels.collect(), notes, help }
    }

    fn restore(self, sources: &[Source]) -> Diagnostic {
        let Self { message, labels, notes, help } = self;
        let bare = Diagnostic { notes, help, ..Diagnostic::warning(message) };
        labels.into_iter().fold(bare, |warning, (source, range, remark)| {
            warning.with_label(&sources[source], range, remark)
        })
    }
}
