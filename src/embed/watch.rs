//! Following a part of the tree as it changes, whichever process changes it.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use ribo_ir::Hash;
use ribo_store::Watcher;

use super::{Engine, tree};
use crate::Error;
use crate::data::{self, Format};

/// Reports the paths at and below a prefix: first all of them, then those that have changed.
pub struct Watch {
    engine: Engine,
    watcher: Watcher,
    prefix: String,
    /// `None` before the first look.
    seen: Option<BTreeMap<String, Hash>>,
}

/// A path whose value has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    /// The new value, or `None` if the path was removed. An error is `{"error":"its_code"}`.
    pub json: Option<String>,
}

const PAUSE: Duration = Duration::from_millis(10);

impl Engine {
    /// Follows the paths at and below `prefix`.
    pub fn watch(&self, prefix: &str) -> Result<Watch, Error> {
        self.cells.require_idle()?;
        let (prefix, watcher) = (tree::normal(prefix)?, self.store().watcher()?);
        Ok(Watch { engine: self.clone(), watcher, prefix, seen: None })
    }
}

impl Watch {
    /// What differs from the last look, in order of path. It is all from one moment, at which every
    /// cell was up to date; a value that came and went between two looks is not seen.
    pub fn changes(&mut self) -> Result<Vec<Change>, Error> {
        self.engine.cells.require_idle()?;
        if !self.watcher.has_changed()? && self.seen.is_some() {
            return Ok(Vec::new());
        }
        let (snapshot, seen) = (self.engine.cells.snapshot()?, self.seen.get_or_insert_default());
        let now = BTreeMap::from_iter(tree::bindings(&snapshot, &self.prefix)?);
        let gone = seen.keys().filter(|path| !now.contains_key(*path));
        let mut changes =
            Vec::from_iter(gone.map(|path| Change { path: path.clone(), json: None }));
        for (path, _) in now.iter().filter(|(path, hash)| seen.get(*path) != Some(hash)) {
            let mut json = Vec::new();
            let written =
                tree::view(&snapshot, path, |it| data::write(it, Some(Format::Json), &mut json));
            let json = match written {
                Ok(_) => String::from_utf8_lossy(&json).trim_end().to_owned(),
                // One value that cannot be shown, such as a function, must not hide the others.
                Err(Error::Failed(it)) => {
                    serde_json::json!({ "error": it.fault.code() }).to_string()
                }
                Err(error) => return Err(error),
            };
            changes.push(Change { path: path.clone(), json: Some(json) });
        }
        *seen = now;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Waits until there are [changes](Watch::changes), or gives none after `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> Result<Vec<Change>, Error> {
        let started = Instant::now();
        loop {
            let changes = self.changes()?;
            if !changes.is_empty() || started.elapsed() >= timeout {
                return Ok(changes);
            }
            thread::sleep(PAUSE);
        }
    }
}
