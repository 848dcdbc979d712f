//! The effect audit: what an expression may read, write and call, judged without running it.
//!
//! Dead branches and uncalled lambdas count. Lookups are followed as far as the repository binds
//! them, so an audit of an [`Artifact`](crate::Artifact) covers the program's own code. An
//! expression that only turns up in the tree at run time is covered by the read that finds it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use ribo_budget::Budget;

use crate::dag::DECODED_NODE_BYTES;
use crate::{
    BUILTINS, Builtin, COMPUTE, Data, Entity, Hash, Metered, Node, Operand, Repository, StoreError,
    code, graph, path, value,
};

/// The prefix of the handlers that come with ribo.
pub const LIBRARY: &str = "ribo/";

/// Paths are in normal form, unless they climb out of the tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// A lookup outside `code/`; a relative one depends on where the program is installed.
    Read { path: String, relative: bool },
    /// A lookup by hash that has the hint of a path, or that needs one since it reads data.
    ReadHash { hint: Option<String>, relative: bool, hash: Hash },
    /// The `store` builtin; `None` if the path is computed.
    Write { path: Option<String> },
    /// A dispatch to a handler other than a builtin.
    Call { path: String, operation: String },
    /// A builtin that [not every evaluator has](Builtin::is_newer).
    Builtin(Builtin),
    /// A dispatch with a resource or a capability that it may not have.
    Malformed { path: String, why: &'static str },
}

/// What an expression needs of its evaluator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// The standard IR only, of which an [`Effect::Builtin`] names the newer parts.
    T,
    /// Also the library's handlers.
    S,
    /// Also handlers of the host.
    N,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects(Arc<BTreeSet<Arc<Effect>>>);

/// The effects of each of `roots`, with those of all that it reaches.
pub fn audit(repository: &dyn Repository, roots: &[Hash]) -> Result<Vec<Effects>, StoreError> {
    audit_within(repository, roots, &Budget::default())
}

/// As [`audit`], within a budget. The sets together can be as large as the square of the program.
pub fn audit_within(
    repository: &dyn Repository,
    roots: &[Hash],
    budget: &Budget,
) -> Result<Vec<Effects>, StoreError> {
    let repository = &Metered { repository, budget };
    let mut hashes: IndexSet<Hash, foldhash::fast::RandomState> = roots.iter().copied().collect();
    let roots: Vec<_> = roots.iter().map(|&root| hashes.insert_full(root).0).collect();
    let mut own = Vec::new();
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(&hash) = hashes.get_index(edges.len()) {
        let entity = repository.entity(hash)?;
        let (effects, targets) =
            entity.map_or(Ok(Default::default()), |e| examine(repository, &e))?;
        budget.allocate(DECODED_NODE_BYTES);
        own.push(effects.map(|effect| effect.map(Arc::new)));
        edges.push(targets.into_iter().map(|target| hashes.insert_full(target).0).collect());
    }

    // A set's last user takes it over, so a long chain of effects is not copied at each link.
    let mut users = vec![0usize; edges.len()];
    edges.iter().flatten().chain(&roots).for_each(|&target| users[target] += 1);
    let mut sets: Vec<Option<Effects>> = vec![None; edges.len()];
    let successors = |vertex: usize| edges[vertex].iter().copied();
    graph::components(edges.len(), roots.clone(), successors, |cycle| {
        let mut effects = Effects::default();
        for &vertex in &*cycle {
            for target in successors(vertex) {
                users[target] -= 1;
                let set = &mut sets[target];
                effects.absorb(if users[target] == 0 { set.take() } else { set.clone() }, budget);
                budget.check()?;
            }
            effects.extend(own[vertex].iter().flatten(), budget);
        }
        for &vertex in cycle.iter().filter(|&&vertex| users[vertex] > 0) {
            sets[vertex] = Some(effects.clone());
        }
        budget.check()
    })?;
    Ok(roots.iter().map(|&root| sets[root].clone().unwrap_or_default()).collect())
}

impl Effects {
    /// Reads, then writes, then calls, then builtins, each in order of path.
    pub fn iter(&self) -> impl Iterator<Item = &Effect> {
        self.0.iter().map(Arc::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn class(&self) -> Class {
        let class = |effect: &Effect| match effect {
            Effect::Call { path, .. } if path.starts_with(LIBRARY) => Class::S,
            Effect::Call { path, .. } if path != COMPUTE => Class::N,
            _ => Class::T,
        };
        self.iter().map(class).max().unwrap_or(Class::T)
    }

    fn absorb(&mut self, other: Option<Effects>, budget: &Budget) {
        let Some(mut other) = other.filter(|other| !Arc::ptr_eq(&self.0, &other.0)) else { return };
        if other.0.len() > self.0.len() {
            std::mem::swap(self, &mut other);
        }
        self.extend(other.0.iter(), budget);
    }

    fn extend<'a>(&mut self, effects: impl IntoIterator<Item = &'a Arc<Effect>>, budget: &Budget) {
        const MEMBER_BYTES: usize = 16;
        for effect in effects {
            budget.work(200);
            if !self.0.contains(effect) {
                let copied = if Arc::strong_count(&self.0) > 1 { self.0.len() } else { 0 };
                budget.allocate((copied + 1) * MEMBER_BYTES);
                Arc::make_mut(&mut self.0).insert(effect.clone());
            }
        }
    }
}

/// An entity's own effects, and the entities that evaluating it may evaluate.
fn examine(
    repository: &dyn Repository,
    entity: &Entity,
) -> Result<([Option<Effect>; 2], Vec<Hash>), StoreError> {
    let mut targets = Vec::new();
    let Some(node) = Node::decode(entity) else {
        if matches!(entity.type_name(), value::CLOSURE | value::SCOPE) {
            entity.data().visit_hashes(&mut |hash| targets.push(hash));
        }
        return Ok(([None, None], targets));
    };
    targets.extend(node.operands());
    let mut defect = None;
    let effect = match node {
        Node::LookupTree { path, relative } => {
            if let Some(path) = path::normalize(&path).filter(|_| !relative) {
                targets.extend(repository.binding(&path)?);
            }
            let path = normal(path);
            (relative || !code::is_code(&path)).then_some(Effect::Read { path, relative })
        }
        Node::LookupHash { hash, path, relative } => {
            targets.push(hash);
            let is_data = || Ok::<_, StoreError>(repository.entity(hash)?.is_some_and(is_foreign));
            let is_effect = path.is_some() || is_data()?;
            is_effect.then(|| Effect::ReadHash { hint: path.map(normal), relative, hash })
        }
        Node::Dispatch { path, operation, args, resource, capability } => {
            let path = path::normalize_handler(&path).unwrap_or(path);
            let why = misused_extras(&path, resource.is_some(), capability.is_some());
            defect = why.map(|why| Effect::Malformed { path: path.clone(), why });
            match Builtin::from_path(&path) {
                Some(Builtin::Store) => {
                    Some(Effect::Write { path: written_path(repository, &args)? })
                }
                Some(builtin) => builtin.is_newer().then_some(Effect::Builtin(builtin)),
                None if path.starts_with(BUILTINS) => None,
                None => Some(Effect::Call { path, operation: operation.unwrap_or_default() }),
            }
        }
        _ => None,
    };
    Ok(([effect, defect], targets))
}

/// Why a dispatch to `path` may not have the resource or the capability that it has, if so.
pub fn misused_extras(path: &str, resource: bool, capability: bool) -> Option<&'static str> {
    if path.starts_with(BUILTINS) {
        (resource || capability).then_some("a builtin takes no resource or capability")
    } else {
        (capability && !resource).then_some("a capability needs a resource")
    }
}

/// Whether it is neither an expression nor one of the IR's own values.
fn is_foreign(entity: Entity) -> bool {
    !value::is_value(&entity) && Node::decode(&entity).is_none()
}

fn written_path(
    repository: &dyn Repository,
    args: &[(String, Operand)],
) -> Result<Option<String>, StoreError> {
    let Some((_, Some(path))) = args.iter().find(|(name, _)| name == "path") else {
        return Ok(None);
    };
    Ok(match repository.entity(*path)?.as_ref().and_then(Node::decode) {
        Some(Node::Literal(Data::Text(path))) => Some(normal(path)),
        _ => None,
    })
}

fn normal(path: String) -> String {
    path::normalize(&path).unwrap_or(path)
}

/// One line, whatever the paths hold.
impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Effect::Read { path, relative: false } => write!(f, "read {}", path.escape_debug()),
            Effect::Read { path, relative: true } => write!(f, "read ./{}", path.escape_debug()),
            Effect::ReadHash { hint: Some(path), relative, .. } => {
                Effect::Read { path: path.clone(), relative: *relative }.fmt(f)
            }
            Effect::ReadHash { hint: None, hash, .. } => write!(f, "read {hash}"),
            Effect::Builtin(builtin) => write!(f, "builtin {}", builtin.name()),
            Effect::Malformed { path, .. } => write!(f, "malformed call {}", path.escape_debug()),
            Effect::Write { path: Some(path) } => write!(f, "write {}", path.escape_debug()),
            Effect::Write { path: None } => write!(f, "write (a computed path)"),
            Effect::Call { path, operation } => {
                write!(f, "call {} {}", path.escape_debug(), operation.escape_debug())
            }
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
