//! What a file could import, which the frontend cannot know since it lists no folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ribo_diagnostics::Source;
use ribo_frontend::analysis::{File, Fix, Problem, Unknown, is_name, outline};

use crate::limits::budget;
use crate::workspace::Workspace;

/// How many folders deep modules are looked for.
const DEPTH: usize = 4;

/// The files that `importer` can reach through `folder`, by the names in their paths from there.
pub fn modules(
    workspace: &Workspace,
    importer: &Path,
    folder: &Path,
) -> BTreeMap<Vec<String>, PathBuf> {
    let mut found = BTreeMap::new();
    // An import is looked for beside its own file, and then beside the root.
    let mut starts = vec![importer, workspace.root(importer)];
    starts.dedup();
    for start in starts.iter().map(|it| it.with_file_name(folder)).filter(|it| it.is_absolute()) {
        for file in workspace.files.sources(&start, DEPTH).into_iter().filter(|it| it != importer) {
            let relative = file.strip_prefix(&start).unwrap_or(&file).with_extension("");
            let names = Vec::from_iter(relative.iter().map(|it| it.display().to_string()));
            if names.iter().all(|it| is_name(it)) {
                found.entry(names).or_insert(file);
            }
        }
    }
    found
}

/// If `problem` is about an unknown name, the imports that would give `file` that name.
pub fn fixes(workspace: &mut Workspace, file: File, problem: &Problem) -> Vec<Fix> {
    let Some(unknown) = file.unknown(problem) else { return Vec::new() };
    let importer = Path::new(file.source().name());
    let modules = modules(workspace, importer, Path::new("")).into_iter();
    Vec::from_iter(modules.filter_map(|(names, path)| {
        let import = match unknown {
            Unknown::Module(name) => (names.last()? == name).then(|| names.join("."))?,
            Unknown::Item(name) => {
                let text = workspace.files.text(&path).filter(|it| it.text().contains(name))?;
                exports(&text, name).then(|| format!("{}.{{{name}}}", names.join(".")))?
            }
        };
        let closes_cycle = workspace.analysis(&path).file(importer).is_some();
        (!closes_cycle).then(|| file.importing(&import))
    }))
}

fn exports(source: &Source, name: &str) -> bool {
    outline(source, &budget()).iter().any(|item| item.is_public && item.name == name)
}
