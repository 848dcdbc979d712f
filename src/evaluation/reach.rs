//! Reachability in a program's call graph.

use foldhash::HashSet;
use ribo_ir::{Hash, Node, Repository, StoreError};

/// The paths that some expressions look up, directly or through each other. Each node is read once.
pub struct Reachable<'a> {
    repository: &'a dyn Repository,
    seen: HashSet<Hash>,
    pub paths: HashSet<String>,
}

impl<'a> Reachable<'a> {
    pub fn new(repository: &'a dyn Repository) -> Self {
        Self { repository, seen: HashSet::default(), paths: HashSet::default() }
    }

    /// Adds the expression at `path` with all that it reaches, and tells whether the path is new.
    pub fn add(&mut self, path: &str, expression: Hash) -> Result<bool, StoreError> {
        let (is_new, mut work) = (self.paths.insert(path.into()), vec![expression]);
        while let Some(hash) = work.pop() {
            if !self.seen.insert(hash) {
                continue;
            }
            match self.repository.entity(hash)?.as_ref().and_then(Node::decode) {
                Some(Node::LookupTree { path, .. }) => {
                    work.extend(self.repository.binding(&path)?);
                    self.paths.insert(path);
                }
                node => work.extend(node.iter().flat_map(Node::operands)),
            }
        }
        Ok(is_new)
    }
}
