//! Free-variable analysis: the names that an expression reads from its scope, through frozen
//! lookups too.
//!
//! Lookups can form cycles, so it iterates to a fixed point. For an expression that a round meets
//! again while still inside it, it assumes what the last round found.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use ribo_ir::{Hash, Node, Repository};
use ribo_stack::recurse;

use super::nodes::{Content, Target};
use super::{Code, Table};
use crate::fault::Result;
use crate::limits;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum FreeNames {
    /// Sorted.
    Listed(Rc<[Arc<str>]>),
    /// Any name at all: the expression needs its whole scope.
    Open,
}

/// An expression with more free names than this counts as open, which bounds the work per node.
const MAX_LISTED: usize = 512;

impl Code {
    pub(super) fn free_names(
        &mut self,
        repository: &dyn Repository,
        expression: Hash,
    ) -> Result<FreeNames> {
        if let Some(names) = self.free_names.get(&expression) {
            return Ok(names.clone());
        }
        let mut assumed = Table::default();
        loop {
            let mut round = Round {
                repository,
                found: Table::default(),
                assumed: &mut assumed,
                was_wrong: false,
            };
            let names = round.visit(self, expression)?;
            if !round.was_wrong {
                self.free_names.extend(
                    round.found.into_iter().filter_map(|(hash, names)| Some((hash, names?))),
                );
                return Ok(names);
            }
        }
    }
}

impl FreeNames {
    pub(super) fn none() -> Self {
        Self::Listed(Rc::default())
    }

    pub(super) fn without(self, bound: &[impl AsRef<str>]) -> Self {
        let is_bound = |name: &Arc<str>| bound.iter().any(|bound| bound.as_ref() == &**name);
        match &self {
            Self::Listed(names) if names.iter().any(is_bound) => {
                Self::Listed(names.iter().filter(|name| !is_bound(name)).cloned().collect())
            }
            _ => self,
        }
    }

    fn union(self, other: Self) -> Self {
        let (Self::Listed(left), Self::Listed(right)) = (&self, &other) else { return Self::Open };
        let covers = |all: &[Arc<str>], some: &[Arc<str>]| {
            some.iter().all(|name| all.binary_search(name).is_ok())
        };
        if covers(left, right) {
            return self;
        }
        if covers(right, left) {
            return other;
        }
        let names: BTreeSet<_> = left.iter().chain(right.iter()).collect();
        if names.len() > MAX_LISTED {
            Self::Open
        } else {
            Self::Listed(names.into_iter().cloned().collect())
        }
    }
}

struct Round<'a> {
    repository: &'a dyn Repository,
    /// `None` while the expression is being visited.
    found: Table<Hash, Option<FreeNames>>,
    assumed: &'a mut Table<Hash, FreeNames>,
    was_wrong: bool,
}

impl Round<'_> {
    fn visit(&mut self, code: &mut Code, hash: Hash) -> Result<FreeNames> {
        if let Some(names) = code.free_names.get(&hash) {
            return Ok(names.clone());
        }
        match self.found.get(&hash) {
            Some(Some(names)) => return Ok(names.clone()),
            Some(None) => {
                return Ok(self.assumed.entry(hash).or_insert_with(FreeNames::none).clone());
            }
            None => self.found.insert(hash, None),
        };
        let names = match &code.load(self.repository, hash)?.content {
            Content::Node(node) => recurse(|| self.node(code, node))?,
            _ => FreeNames::none(),
        };
        if let Some(assumed) = self.assumed.get_mut(&hash) {
            let both = assumed.clone().union(names.clone());
            self.was_wrong |= std::mem::replace(assumed, both) != *assumed;
        }
        if let FreeNames::Listed(listed) = &names {
            limits::work(64 + 32 * listed.len())?;
            limits::charge_code(if Rc::strong_count(listed) == 1 {
                size_of_val(&**listed)
            } else {
                0
            })?;
        }
        self.found.insert(hash, Some(names.clone()));
        Ok(names)
    }

    fn node(&mut self, code: &mut Code, node: &Node) -> Result<FreeNames> {
        match node {
            Node::LookupScope(name) => Ok(FreeNames::Listed(Rc::new([name.as_str().into()]))),
            Node::Lambda { params, body } => Ok(self.visit(code, *body)?.without(params)),
            Node::Let { bindings, body } => {
                let mut names = self.all(code, *body)?;
                for (name, value) in bindings.iter().rev() {
                    names = names.without(&[name]).union(self.all(code, *value)?);
                }
                Ok(names)
            }
            _ => match code.target(self.repository, node)? {
                Some(Target::Fixed(_, hash)) => self.visit(code, hash),
                Some(Target::Changing(_)) => Ok(FreeNames::Open),
                _ => self.all(code, node.operands()),
            },
        }
    }

    fn all(
        &mut self,
        code: &mut Code,
        expressions: impl IntoIterator<Item = Hash>,
    ) -> Result<FreeNames> {
        expressions
            .into_iter()
            .try_fold(FreeNames::none(), |names, hash| Ok(names.union(self.visit(code, hash)?)))
    }
}
