//! The analyses of the user's files. Each is kept until something that was read for it changes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use ribo_budget::{Budget, Limits};
use ribo_frontend::analysis::Analysis;

use crate::files::{Files, Stamp};

#[derive(Default)]
pub struct Workspace {
    pub files: Files,
    pub folders: Vec<PathBuf>,
    /// By root file.
    analyses: HashMap<PathBuf, Cached>,
    /// For each file that needs one to find its imports, a root file that imports it.
    roots: HashMap<PathBuf, PathBuf>,
}

struct Cached {
    analysis: Rc<Analysis>,
    /// With the files that were looked for and not found.
    read: Vec<(PathBuf, Stamp)>,
}

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MEMORY_LIMIT: usize = 2 << 30;

/// The limits of one analysis, so that no file can take all of the user's machine.
pub fn budget() -> Budget {
    budget_until(|| false)
}

/// The same, but its time also runs out once `must_stop` says so.
pub fn budget_until(must_stop: impl Fn() -> bool + Send + Sync + 'static) -> Budget {
    let (start, leaps) = (Instant::now(), AtomicU32::new(0));
    let clock = move || {
        start.elapsed() + TIME_LIMIT * leaps.fetch_add(must_stop().into(), Ordering::Relaxed)
    };
    Budget::new(Limits {
        memory: Some(MEMORY_LIMIT),
        time: Some((TIME_LIMIT, Box::new(clock))),
        ..Limits::none("checking")
    })
}

impl Workspace {
    /// The analysis that holds the file `path`.
    pub fn analysis(&mut self, path: &Path) -> Rc<Analysis> {
        self.analysis_within(path, &budget())
    }

    pub fn analysis_within(&mut self, path: &Path, budget: &Budget) -> Rc<Analysis> {
        if let Some(root) = self.roots.get(path).cloned() {
            let analysis = self.analyse(&root, budget);
            if analysis.file(path).is_some() || budget.is_exhausted() {
                return analysis;
            }
            self.roots.remove(path);
        }
        let alone = self.analyse(path, budget);
        // An import may also lie beside the root file, in a folder further up.
        let has_one = |folder: &&Path| {
            alone
                .missing_imports()
                .iter()
                .any(|it| self.files.stamp(&folder.join(it)) != Stamp::Absent)
        };
        let folders = Vec::from_iter(path.ancestors().skip(2).filter(has_one));
        for root in Vec::from_iter(folders.iter().flat_map(|folder| self.files.sources(folder, 1)))
        {
            let analysis = self.analyse(&root, budget);
            if analysis.file(path).is_some() {
                self.roots.insert(path.into(), root);
                return analysis;
            }
        }
        alone
    }

    /// The root file from which `path` was last checked.
    pub fn root<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.roots.get(path).map_or(path, |root| root)
    }

    fn analyse(&mut self, root: &Path, budget: &Budget) -> Rc<Analysis> {
        let is_current =
            |it: &&Cached| it.read.iter().all(|(path, stamp)| self.files.stamp(path) == *stamp);
        if let Some(cached) = self.analyses.get(root).filter(is_current) {
            return cached.analysis.clone();
        }
        let mut read = Vec::new();
        let mut read_and_note = |path: &Path| {
            read.push((path.to_owned(), self.files.stamp(path)));
            self.files.read(path)
        };
        let (start, analysis) =
            (Instant::now(), Rc::new(Analysis::new(root, &mut read_and_note, budget)));
        // One that met a limit would meet it again, but one that was interrupted would not.
        let was_interrupted = matches!(budget.check(), Err(ribo_budget::Exhausted::Time { .. }))
            && start.elapsed() < TIME_LIMIT;
        if !was_interrupted {
            self.analyses.insert(root.into(), Cached { analysis: analysis.clone(), read });
        }
        analysis
    }

    /// Drops the analyses that no open file needs.
    pub fn trim(&mut self) {
        self.roots.retain(|path, _| self.files.open.contains_key(path));
        let is_needed = |root: &PathBuf| {
            self.files.open.contains_key(root) || self.roots.values().any(|it| it == root)
        };
        self.analyses.retain(|root, _| is_needed(root));
    }

    /// All sources of the workspace's folders, the open ones, and those beside an open one elsewhere.
    pub fn sources(&self) -> BTreeSet<PathBuf> {
        let inside = self.folders.iter().flat_map(|folder| self.files.sources(folder, usize::MAX));
        let open = self.files.open.keys();
        let outside =
            open.clone().filter(|path| !self.folders.iter().any(|it| path.starts_with(it)));
        let folders =
            outside.filter_map(|path| self.root(path).parent()).filter(|it| it.is_absolute());
        inside
            .chain(folders.flat_map(|folder| self.files.sources(folder, 1)))
            .chain(open.cloned())
            .collect()
    }

    /// The sources in whose text one of `words` occurs, with those of the program of `path`.
    pub fn sources_with(&mut self, words: &[&str], path: &Path) -> Vec<PathBuf> {
        let mut sources = self.sources();
        let root = self.root(path).to_owned();
        sources
            .extend(self.analyses.get(&root).iter().flat_map(|it| &it.read).map(|it| it.0.clone()));
        let has_one = |bytes: Vec<u8>| {
            str::from_utf8(&bytes).is_ok_and(|text| words.iter().any(|it| text.contains(it)))
        };
        sources.into_iter().filter(|path| self.files.read(path).is_ok_and(has_one)).collect()
    }
}
