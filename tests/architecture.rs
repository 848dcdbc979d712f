//! No two top-level modules of a crate import each other, directly or through others. The files of
//! one module share a job, and may.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// For each top-level module, those that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

#[test]
fn no_crate_has_a_cycle_of_modules() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut roots = vec![workspace.join("cli/main.rs")];
    let entries = WalkDir::new(workspace).max_depth(4).into_iter();
    let entries = entries.filter_entry(|it| it.file_name() != "target").map(Result::unwrap);
    roots.extend(entries.map(|it| it.into_path()).filter(|it| it.ends_with("src/lib.rs")));
    assert!(roots.len() > 10, "{roots:?}");

    let cycles_of = |root: &PathBuf| {
        let cycles = cycles(&imports(root)).into_iter();
        Vec::from_iter(cycles.map(|cycle| format!("{}: {cycle}", root.display())))
    };
    let found = Vec::from_iter(roots.iter().flat_map(cycles_of));
    assert!(found.is_empty(), "these modules import each other:\n{}", found.join("\n"));
}

/// An async call may pause on one thread and go on on another. Before you add a file here, see that
/// it keeps the rules under "Calls from a host" in `docs/architecture.md`.
#[test]
fn only_known_files_of_the_library_have_thread_locals() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["backend", "data", "ir", "library", "src", "store", "support"];
    let files =
        folders.into_iter().flat_map(|it| WalkDir::new(workspace.join(it)).sort_by_file_name());
    let has_one =
        |path: &PathBuf| fs::read_to_string(path).is_ok_and(|it| it.contains("thread_local!"));
    let found = Vec::from_iter(files.map(|it| it.unwrap().into_path()).filter(has_one));
    let known = [
        "backend/engine/src/cells/cascade.rs",
        "backend/jit/src/target.rs",
        "backend/runtime/src/calendar.rs",
        "backend/runtime/src/limits/memory.rs",
        "backend/runtime/src/limits/time.rs",
        "backend/runtime/src/patterns.rs",
        "backend/runtime/src/value/heap.rs",
        "src/embed/background/fork.rs",
        "src/embed/nesting.rs",
        "src/embed/pool.rs",
        "support/stack/src/fiber.rs",
        "support/stack/src/lib.rs",
    ];
    assert_eq!(found, known.map(|it| workspace.join(it)));
}

#[test]
fn a_cycle_is_found_through_groups_and_reexports() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("b")).unwrap();
    for (file, text) in [
        ("lib.rs", "mod a; mod b; mod c; mod d; pub use self::a::{Other, Thing};"),
        ("a.rs", "use crate::{d::{One, Two}, b::inner};"),
        ("b/inner.rs", "use super::d; fn f() { crate::c::g() }"),
        ("c.rs", "use super::Thing;"),
        ("d.rs", "// Used by crate::a."),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    assert_eq!(cycles(&imports(&folder.path().join("lib.rs"))), ["a -> b, b -> c, c -> a"]);
}

fn imports(root: &Path) -> Imports {
    let folder = root.parent().unwrap();
    let files = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file != root && file.extension().is_some_and(|it| it == "rs"));
    let module_of = |file: &Path| {
        let first = Path::new(file.strip_prefix(folder).unwrap().iter().next().unwrap());
        first.file_stem().unwrap().to_str().unwrap().to_owned()
    };
    let files = Vec::from_iter(files.map(|file| (module_of(&file), file)));

    // The module behind each name that the root declares or re-exports.
    let mut owners = BTreeMap::from_iter(files.iter().map(|(it, _)| (it.clone(), it.clone())));
    for statement in code_of(root).split(';').filter_map(|it| Some(it.split_once("use ")?.1)) {
        let mut names = words(statement).filter(|word| !matches!(*word, "self" | "crate"));
        if let Some(module) = names.next().and_then(|first| owners.get(first)).cloned() {
            names.for_each(|name| _ = owners.entry(name.into()).or_insert(module.clone()));
        }
    }

    let mut imports = Imports::new();
    for (module, file) in &files {
        let code = code_of(file);
        let own_file = [folder.join(format!("{module}.rs")), folder.join(module).join("mod.rs")];
        let prefixes = ["crate::"].into_iter().chain(own_file.contains(file).then_some("super::"));
        let paths = prefixes.flat_map(|prefix| code.split(prefix).skip(1));
        let named = paths.flat_map(first_segments).filter_map(|name| owners.get(name));
        imports
            .entry(module.clone())
            .or_default()
            .extend(named.filter(|it| *it != module).cloned());
    }
    imports
}

/// A file without its comments and its unit tests.
fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|it| [it, "\n"]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// `a` for `a::b…`, and `a` and `c` for `{a::{b}, c}…`.
fn first_segments(path: &str) -> Vec<&str> {
    let (mut starts, mut depth) = (vec![0], 0);
    for (at, character) in path.char_indices() {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            ',' if depth == 1 => starts.push(at),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    starts.into_iter().filter_map(|start| words(&path[start..]).next()).collect()
}

/// The imports within each group of modules that reach one another.
fn cycles(imports: &Imports) -> Vec<String> {
    let (modules, mut cycles) = (Vec::from_iter(imports.keys()), Vec::new());
    let successors =
        |at: usize| imports[modules[at]].iter().flat_map(|it| modules.binary_search(&it));
    let Ok(()) =
        ribo::ir::graph::components(modules.len(), 0..modules.len(), successors, |group| {
            group.sort();
            let edges = group.iter().flat_map(|&from| successors(from).map(move |to| (from, to)));
            let within = edges.filter(|(_, to)| group.contains(to));
            let shown = within.map(|(from, to)| format!("{} -> {}", modules[from], modules[to]));
            cycles.extend(shown.reduce(|all, edge| all + ", " + &edge));
            Ok::<_, std::convert::Infallible>(())
        });
    cycles
}
