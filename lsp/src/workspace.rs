//! The analyses of the user's files. Each is kept until something that was read for it changes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ribo_diagnostics::Source;
use ribo_frontend::analysis::Analysis;

use crate::files::{Files, Stamp};
use crate::limits::{Interruption, budget_until};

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

impl Workspace {
    /// The analysis that holds the file `path`.
    pub fn analysis(&mut self, path: &Path) -> Rc<Analysis> {
        self.analysis_until(path, &|| false).expect("nothing interrupts it")
    }

    /// The same, or `None` if it was interrupted.
    pub fn analysis_until(
        &mut self,
        path: &Path,
        must_stop: &impl Interruption,
    ) -> Option<Rc<Analysis>> {
        if let Some(root) = self.roots.get(path).cloned() {
            let analysis = self.analyse(&root, must_stop)?;
            if analysis.file(path).is_some() {
                return Some(analysis);
            }
            self.roots.remove(path);
        }
        let alone = self.analyse(path, must_stop)?;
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
            let analysis = self.analyse(&root, must_stop)?;
            if analysis.file(path).is_some() {
                self.roots.insert(path.into(), root);
                return Some(analysis);
            }
        }
        Some(alone)
    }

    /// The root file from which `path` was last checked.
    pub fn root<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.roots.get(path).map_or(path, |root| root)
    }

    fn analyse(&mut self, root: &Path, must_stop: &impl Interruption) -> Option<Rc<Analysis>> {
        let is_current =
            |it: &&Cached| it.read.iter().all(|(path, stamp)| self.files.stamp(path) == *stamp);
        if let Some(cached) = self.analyses.get(root).filter(is_current) {
            return Some(cached.analysis.clone());
        }
        let mut read = Vec::new();
        let mut read_and_note = |path: &Path| {
            read.push((path.to_owned(), self.files.stamp(path)));
            self.files.read(path)
        };
        let budget = budget_until(must_stop.clone());
        let analysis = Rc::new(Analysis::new(root, &mut read_and_note, &budget));
        // One that met a limit is kept, since it would meet it again.
        if budget.is_exhausted() && must_stop() {
            return None;
        }
        self.analyses.insert(root.into(), Cached { analysis: analysis.clone(), read });
        Some(analysis)
    }

    /// Drops the analyses that no open file needs.
    pub fn trim(&mut self) {
        self.roots.retain(|path, _| self.files.open.contains_key(path));
        let is_needed = |root: &PathBuf| {
            self.files.open.contains_key(root) || self.roots.values().any(|it| it == root)
        };
        self.analyses.retain(|root, _| is_needed(root));
    }

    /// The sources of the workspace's folders and the open ones, with the programs that hold an
    /// open one elsewhere.
    pub fn sources(&mut self) -> BTreeSet<PathBuf> {
        let inside = self.folders.iter().flat_map(|folder| self.files.sources(folder, usize::MAX));
        let mut all = BTreeSet::from_iter(inside);
        for path in Vec::from_iter(self.files.open.keys().cloned()) {
            if !self.folders.iter().any(|folder| path.starts_with(folder)) {
                all.extend(self.programs_with(&path));
            }
            all.extend(self.analysis(&path).paths().map(Path::to_owned));
        }
        all
    }

    /// The sources that may refer to something in the file `path`, and have one of `words`.
    pub fn sources_with(&mut self, words: &[&str], path: &Path) -> Vec<PathBuf> {
        let mut sources = self.sources();
        if !self.folders.iter().any(|folder| path.starts_with(folder)) {
            sources.extend(self.programs_with(path));
        }
        let has_one = |source: Source| words.iter().any(|it| source.text().contains(it));
        sources.into_iter().filter(|path| self.files.text(path).is_some_and(has_one)).collect()
    }

    /// The files of every program that holds the file `path`. An import reaches only downwards from
    /// a root, so the roots lie in the folders above it, and no tree needs to be searched.
    fn programs_with(&mut self, path: &Path) -> Vec<PathBuf> {
        let folders = path.ancestors().skip(1).filter(|folder| folder.is_absolute());
        let mut files = Vec::new();
        for root in Vec::from_iter(folders.flat_map(|folder| self.files.sources(folder, 1))) {
            let analysis = self.analysis(&root);
            if analysis.file(path).is_some() {
                files.extend(analysis.paths().map(Path::to_owned));
            }
        }
        files
    }
}
