//! What a program is compiled to, at every stage. `docs/inspect.md` describes each view.
//!
//! ```
//! use ribo::inspect::Subject;
//!
//! let script = ribo::Engine::new()?.load("examples/collatz.ribo")?;
//! let subject = Subject::new("collatz", script.artifact().clone(), Some("steps"))?;
//! assert_eq!(subject.effects()?, "steps T\n");
//! # Ok::<(), ribo::Error>(())
//! ```
//!
//! Every view is made from the artifact alone, which may come from anyone: its names and texts are
//! escaped for wherever they are written, and its spans may point anywhere.

mod dot;
mod entities;
mod heads;
mod html;
mod lines;
mod listing;
#[cfg(feature = "jit")]
mod native;
mod source;
mod summary;
mod vector;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use ribo_diagnostics::wording::{did_you_mean, list, printable, quoted};
use ribo_ir::program::{Functions, ROOT};
use ribo_ir::text::{self, Listing};
use ribo_ir::{Artifact, Hash, Node, code};

use self::lines::LineMap;
pub use self::listing::Stage;
use crate::evaluation::EntryPoint;
use crate::language::{self, Task};
use crate::{Diagnostic, Error, Kind, Limits};

const TASK: &str = "inspecting";

/// A program, or one function of it, with a method for each view.
pub struct Subject {
    title: String,
    artifact: Artifact,
    functions: Functions,
    line_map: LineMap,
    /// By path, in order of name, with each function's helpers after it and the root last.
    items: IndexMap<String, Item>,
    /// The name of the one function to show.
    choice: Option<String>,
    /// For each view.
    limits: Limits,
}

/// The root, or an expression that the program binds.
struct Item {
    /// On one line, and safe for a terminal.
    name: String,
    hash: Hash,
    /// Whether it is a loop, or another part of a function.
    is_helper: bool,
    is_shown: bool,
}

impl Subject {
    /// With `function`, the views keep to the functions of that name and their helpers.
    pub fn new(title: &str, artifact: Artifact, function: Option<&str>) -> Result<Self, Error> {
        Self::within(title, artifact, function, Kind::Source.default_limits())
    }

    /// As [`Subject::new`], but each view has these limits on memory and time, and not a source's.
    pub fn within(
        title: &str,
        artifact: Artifact,
        function: Option<&str>,
        limits: Limits,
    ) -> Result<Self, Error> {
        let functions = artifact.functions()?;
        // Each helper is sorted by a copy of its owner's name.
        let (task, owners) = (Task::new(TASK, limits), functions.values().flat_map(|it| &it.owner));
        task.budget()
            .allocate(owners.flat_map(|it| functions.get(it)).map(|it| it.name.len()).sum());
        task.budget().check()?;
        let name = |path: &str| match functions.get(path) {
            Some(function) => printable(&function.name),
            None if path == ROOT => "root".into(),
            None => printable(code::split_path(path).map_or(path, |(_, name)| name)),
        };
        let owner = |path: &str| functions.get(path).and_then(|it| it.owner.as_deref());

        let mut bound =
            Vec::from_iter(artifact.program.bindings.iter().map(|(at, it)| (&**at, *it)));
        bound.sort_by_cached_key(|&(path, _)| {
            let family = owner(path).unwrap_or(path);
            (name(family), family, owner(path).is_some(), name(path))
        });
        // A root that only names `main`, or only starts a language's driver, has nothing of its own to show.
        let root = artifact.program.root;
        let is_formality = main_path(&artifact).is_some()
            || language::driver_of(&artifact.program).is_some()
            || (root == Node::Literal(ribo_ir::Data::Null).to_entity().hash() && !bound.is_empty());
        bound.extend((!is_formality).then_some((ROOT, root)));
        let names = Vec::from_iter(bound.iter().map(|&(path, _)| name(path)));
        let meant = function.map(|wanted| meant_by(wanted, &names));
        let items = bound.into_iter().map(|(path, hash)| {
            let is_named = |meant: &Vec<_>| {
                [path].into_iter().chain(owner(path)).any(|it| meant.contains(&&name(it)))
            };
            let (is_helper, is_shown) =
                (owner(path).is_some(), meant.as_ref().is_none_or(is_named));
            (path.to_owned(), Item { name: name(path), hash, is_helper, is_shown })
        });
        let items = items.collect();

        let (title, choice) = (printable(title), function.map(str::to_owned));
        let subject = Self {
            title,
            line_map: LineMap::new(&artifact)?,
            artifact,
            functions,
            items,
            choice,
            limits,
        };
        match function {
            Some(name) if subject.shown().next().is_none() => Err(subject.lacks(name).into()),
            _ => Ok(subject),
        }
    }

    /// Without a chosen function, text that reads back as `.rir` to the same hashes.
    pub fn ir(&self) -> Result<Listing, Error> {
        self.listing(&self.task())
    }

    fn listing(&self, task: &Task) -> Result<Listing, Error> {
        let (artifact, budget) = (&self.artifact, task.budget());
        Ok(match self.choice {
            Some(_) => text::print_paths(artifact, |path| self.is_shown(path), budget)?,
            None => text::print_within(artifact, budget)?,
        })
    }

    /// The budget of one view.
    fn task(&self) -> Task {
        Task::new(TASK, self.limits)
    }

    fn shown(&self) -> impl Iterator<Item = (&str, &Item)> {
        self.items.iter().filter(|(_, item)| item.is_shown).map(|(path, item)| (&**path, item))
    }

    fn node(&self, hash: Hash) -> Option<Node> {
        self.artifact.entities.get(&hash).and_then(Node::decode)
    }

    fn is_shown(&self, path: &str) -> bool {
        self.items.get(path).is_some_and(|item| item.is_shown)
    }

    /// Where a host can enter the program, the root first.
    fn starts(&self) -> Vec<EntryPoint<'_>> {
        let program = &self.artifact.program;
        let has_root = main_path(&self.artifact).is_some() || self.items.contains_key(ROOT);
        let mut exported = Vec::from_iter(EntryPoint::exported(program, &self.functions));
        exported.retain(|start| Some(&*start.entry.path) != main_path(&self.artifact));
        exported.sort_by_key(|start| self.items.get_index_of(&*start.entry.path));
        has_root.then(|| EntryPoint::root(program)).into_iter().chain(exported).collect()
    }

    /// The path of the item that `start` enters.
    fn entered<'a>(&'a self, start: &'a EntryPoint) -> &'a str {
        main_path(&self.artifact)
            .filter(|_| *start.entry.path == *ROOT)
            .unwrap_or(&start.entry.path)
    }

    fn lacks(&self, name: &str) -> Diagnostic {
        let functions = self.items.values().filter(|item| !item.is_helper);
        let names = BTreeSet::from_iter(functions.map(|item| &*item.name));
        let all = || format!("it has {}", list(names.iter().map(|name| quoted(name)), "and"));
        let help = did_you_mean(name, names.iter().copied()).or((!names.is_empty()).then(all));
        let message = format!("the program has no function {}", quoted(name));
        Diagnostic { help, ..Diagnostic::error(message) }
            .with_note("a program holds only what `main` and the `pub` functions use")
    }
}

/// Adds `piece` to the text of a view, if the task can afford that.
fn append(text: &mut String, piece: &str, task: &Task) -> Result<(), Error> {
    // The text grows by doubling, and may be copied into a larger one.
    task.budget().allocate(2 * piece.len());
    task.budget().check()?;
    text.push_str(piece);
    Ok(())
}

/// A source calls `lib.heap.push` as `heap.push`, or as `push` or `other.push` after other imports.
/// So the names that end most like `wanted` are meant.
fn meant_by<'a>(wanted: &str, names: &'a [String]) -> Vec<&'a String> {
    let likeness = |name: &str| {
        let pairs = name.rsplit('.').zip(wanted.rsplit('.'));
        (name == wanted, pairs.take_while(|(ours, theirs)| ours == theirs).count())
    };
    let best = names.iter().map(|name| likeness(name)).max().filter(|best| best.1 > 0);
    names.iter().filter(|name| Some(likeness(name)) == best).collect()
}

/// The path of the function that the root looks up, if that is all it does.
fn main_path(artifact: &Artifact) -> Option<&str> {
    let root = Node::decode(artifact.entities.get(&artifact.program.root)?)?;
    let Node::LookupTree { path, relative: false } = root else { return None };
    artifact.program.bindings.get_key_value(&path).map(|(path, _)| &**path)
}
