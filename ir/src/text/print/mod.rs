//! Prints an artifact. `sharing` decides what gets a name of its own, and the other modules make the
//! documents that `ribo-pretty` lays out.

mod data;
mod expression;
mod layout;
mod sharing;
mod signature;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use ribo_budget::Budget;
use ribo_pretty::{Doc, Page};

use super::syntax::{label, quote_text};
use crate::builder::Names;
use crate::dag::DECODED_NODE_BYTES;
use crate::program::{Function, Functions, ROOT, Role};
use crate::{Artifact, Hash, Metered, StoreError, code};
use expression::Writer;
use sharing::Sharing;

const INDENT: usize = 2;
const DEEPEST_LEVEL: usize = 100;

/// Printed IR, and what each part of it shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// In order of their starts, each before the pieces inside it.
    pub pieces: Vec<Piece>,
}

/// The text of one node. The text of a `def` shows the first occurrence of what it names, and each
/// use of the name shows its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub range: Range<usize>,
    /// A tree path, or [`ROOT`].
    pub path: Arc<str>,
    pub occurrence: u64,
}

/// The whole program, but for its sources and spans.
pub fn print(artifact: &Artifact) -> Result<Listing, StoreError> {
    print_within(artifact, &Budget::default())
}

/// As [`print()`], within a budget.
pub fn print_within(artifact: &Artifact, budget: &Budget) -> Result<Listing, StoreError> {
    let printer = Printer::new(artifact, budget)?;
    let parts: Vec<_> = artifact.program.parts().collect();
    let mut others: Vec<_> =
        artifact.entities.keys().filter(|h| !parts.contains(h)).copied().collect();
    others.sort_unstable();
    printer.print(|_| true, &others)
}

/// Only the items at the chosen paths, of which the root's is [`ROOT`].
pub fn print_paths(
    artifact: &Artifact,
    is_chosen: impl Fn(&str) -> bool,
    budget: &Budget,
) -> Result<Listing, StoreError> {
    Printer::new(artifact, budget)?.print(is_chosen, &[])
}

struct Printer<'p> {
    artifact: &'p Artifact,
    budget: &'p Budget,
    functions: Functions,
    /// The bound paths in the order of printing.
    paths: Vec<&'p str>,
    /// What the text calls each function, by path.
    labels: HashMap<&'p str, String>,
}

impl<'p> Printer<'p> {
    fn new(artifact: &'p Artifact, budget: &'p Budget) -> Result<Printer<'p>, StoreError> {
        budget.allocate(artifact.entities.len() * DECODED_NODE_BYTES);
        budget.check()?;
        let functions = artifact.functions()?;
        let bindings = &artifact.program.bindings;
        let mut paths: Vec<_> = bindings.keys().map(String::as_str).collect();
        // Helpers follow the function that they belong to.
        paths.sort_by_cached_key(|&path| {
            let owner = functions.get(path).and_then(|function| function.owner.as_deref());
            let name = |path| code::split_path(path).map(|(_, name)| name);
            let family = owner.unwrap_or(path);
            (name(family), family, owner.is_some(), name(path))
        });
        // `fn` leaves paths to be worked out, which gives the same ones only if they were right.
        let mut labels = HashMap::default();
        if code::check(bindings, &Metered { repository: artifact, budget }).is_ok() {
            let mut names = Names::default();
            let named = paths.iter().filter_map(|&path| Some((path, code::split_path(path)?.1)));
            labels.extend(named.map(|(path, name)| (path, names.distinct(name))));
        }
        Ok(Printer { artifact, budget, functions, paths, labels })
    }

    /// Also defines those of `others` that no chosen item reaches.
    fn print(
        &self,
        is_chosen: impl Fn(&str) -> bool,
        others: &[Hash],
    ) -> Result<Listing, StoreError> {
        let program = &self.artifact.program;
        let bound = self.paths.iter().map(|&path| (path, program.bindings[path]));
        let items: Vec<_> =
            bound.chain([(ROOT, program.root)]).filter(|item| is_chosen(item.0)).collect();
        let roots: Vec<_> = items.iter().map(|item| item.1).collect();
        let repository = Metered { repository: self.artifact, budget: self.budget };
        let sharing = Sharing::new(&repository, &roots, others)?;
        let mut output = Output {
            numbers: vec![None; sharing.dag.len()],
            is_seen: vec![false; sharing.dag.len()],
            defined: 0,
            sharing: &sharing,
            labels: &self.labels,
            budget: self.budget,
            listing: Listing::default(),
        };
        for &index in &sharing.unreferenced {
            output.define_within(ROOT, index, None);
        }
        for (path, hash) in items {
            let index = sharing.dag.index(hash);
            output.define_within(path, index, Some(0));
            output.add(path, |writer| writer.item(self.head(path), writer.operand(index, Some(0))));
            self.budget.check()?;
        }
        self.budget.check()?;
        Ok(output.listing)
    }

    /// What stands before the `=` of the item at `path`.
    fn head(&self, path: &str) -> Doc {
        if path == ROOT {
            let Some(signature) = &self.artifact.program.signature else {
                return Doc::text("root");
            };
            let signature = signature::signature(signature);
            return Doc::text("signature") + signature + ";" + Doc::hard_line() + "root";
        }
        let (Some(own_label), Some((_, segment))) = (self.labels.get(path), code::split_path(path))
        else {
            return Doc::text(format!("bind {}", quote_text(path)));
        };
        let function = self.functions.get(path);
        let mut head = match function.map(|function| &function.role) {
            None | Some(Role::Internal) => String::new(),
            Some(Role::Exported) => "pub ".to_owned(),
            Some(Role::Test) => "test ".to_owned(),
            Some(Role::Cell { path }) => format!("cell {} ", quote_text(path)),
        };
        head += &format!("fn {}", label(own_label));
        if own_label != segment {
            head += &format!(" named {}", quote_text(segment));
        }
        let Some(Function { name, owner, signature, .. }) = function else {
            return Doc::text(head);
        };
        if name != segment {
            head += &format!(" shown {}", quote_text(name));
        }
        if let Some(owner) = owner.as_deref().and_then(|owner| self.labels.get(owner)) {
            head += &format!(" in @{}", label(owner));
        }
        let signature =
            signature.as_ref().map(|typed| Doc::text(": ") + signature::signature(typed));
        Doc::text(head) + signature
    }
}

/// The listing so far, and the definitions in it.
struct Output<'s> {
    sharing: &'s Sharing,
    labels: &'s HashMap<&'s str, String>,
    /// The number in the name of each vertex that has been defined.
    numbers: Vec<Option<usize>>,
    defined: usize,
    is_seen: Vec<bool>,
    budget: &'s Budget,
    listing: Listing,
}

impl Output<'_> {
    /// Writes the definitions that `root` needs and the listing lacks, each after those that it needs.
    fn define_within(&mut self, path: &str, root: usize, occurrence: Option<u64>) {
        let mut work = vec![(root, occurrence, false)];
        while let Some((index, occurrence, is_leaving)) = work.pop() {
            if is_leaving {
                self.defined += 1;
                let head = Doc::text(format!("def &s{}", self.defined));
                self.add(path, |writer| writer.item(head, writer.in_full(index, occurrence)));
                self.numbers[index] = Some(self.defined);
            } else if !std::mem::replace(&mut self.is_seen[index], true) {
                if self.sharing.entries[index].needs_definition {
                    work.push((index, occurrence, true));
                }
                let first = work.len();
                work.extend(
                    self.sharing
                        .operands_at(index, occurrence)
                        .map(|(inner, at)| (inner, at, false)),
                );
                work[first..].reverse();
            }
        }
    }

    /// Lays out one item, after a blank line.
    fn add(&mut self, path: &str, item: impl FnOnce(&Writer) -> Doc) {
        let (sharing, labels, memory) = (self.sharing, self.labels, self.budget.reserve(0).into());
        let writer = Writer { sharing, labels, numbers: &self.numbers, memory };
        let item = item(&writer);
        if self.budget.is_exhausted() {
            return;
        }
        let mut page = Page::new(INDENT, DEEPEST_LEVEL);
        page.print(&item.into_steps());
        self.budget.allocate(2 * (page.text.len() + page.annotations.len() * size_of::<Piece>()));

        let Listing { text, pieces } = &mut self.listing;
        text.extend((!text.is_empty()).then_some('\n'));
        let (start, path) = (text.len(), Arc::<str>::from(path));
        pieces.extend(page.annotations.into_iter().map(|(range, occurrence)| Piece {
            range: start + range.start..start + range.end,
            path: path.clone(),
            occurrence,
        }));
        text.extend([&page.text, "\n"]);
    }
}
