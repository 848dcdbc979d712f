//! The line on which each function and each loop starts.
//!
//! The code of a body counts as part of these lines too, so that picking one shows all of it.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::Subject;
use super::lines::SourceLine;
use crate::language::Task;

pub struct Heads<'a> {
    subject: &'a Subject,
    /// By path. Library code and generated code have none.
    lines: HashMap<&'a str, SourceLine>,
}

impl Subject {
    pub(super) fn heads(&self, task: &Task) -> Heads<'_> {
        let mut items = HashMap::default();
        let lines = self.items.iter().filter_map(|(path, item)| {
            let line = match item.is_helper {
                true => self.line_map.of(path, 0)?,
                false => {
                    let (file, range) = self.extent(path, &mut items, task)?;
                    self.line_map.at(file, range.start)
                }
            };
            Some((&**path, line))
        });
        Heads { subject: self, lines: lines.collect() }
    }

    /// The path of the function that a loop is part of, and for a function its own.
    pub(super) fn family<'a>(&'a self, path: &'a str) -> &'a str {
        self.functions.get(path).and_then(|function| function.owner.as_deref()).unwrap_or(path)
    }
}

impl Heads<'_> {
    pub fn of(&self, path: &str) -> Option<SourceLine> {
        self.lines.get(path).copied()
    }

    /// For nodes as paths and occurrences: the line of each, and the heads around it, each once.
    pub fn places<'p>(&self, nodes: impl IntoIterator<Item = (&'p str, u64)>) -> Vec<SourceLine> {
        let lines = nodes.into_iter().flat_map(|(path, occurrence)| {
            let own = self.subject.line_map.of(path, occurrence);
            [own, self.of(path), self.of(self.subject.family(path))]
        });
        Vec::from_iter(IndexSet::<_, foldhash::fast::RandomState>::from_iter(lines.flatten()))
    }
}
