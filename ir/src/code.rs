//! Content-addressed names for functions: `code/<hex of the group's hash>/<name>`.
//!
//! A *group* is a strongly connected component of the call graph: functions that all reach each other
//! by lookups, or one function alone. A body cannot contain its own hash, so for hashing each lookup of
//! a fellow member is replaced by that member's ordinal in order of name. The group's hash then covers
//! each member's name and body.
//!
//! So a path determines what is bound there, whoever binds it. Programs share one tree without
//! overwriting each other, and a hash pins behaviour.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::dag::Dag;
use crate::{CODE, Data, Entity, Hash, Repository, StoreError, graph, path};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NamingError {
    #[error("`{0}` is not of the form `code/<group hash>/<name>`")]
    BadPath(String),
    #[error("`{0}` is not bound to the code that its path names")]
    Misnamed(String),
    #[error("a function refers to {0}, which is not among its entities")]
    Incomplete(Hash),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Checks that every binding under `code/` is rightly named, and that its group is complete.
///
/// Replacing lookups by ordinals must never make two different bodies equal. So a body may not
/// already contain an ordinal, or refer to a missing entity that could be one. Nor may a node that
/// is rewritten have unknown fields, since rewriting would drop them.
pub fn check(
    bindings: &BTreeMap<String, Hash>,
    repository: &dyn Repository,
) -> Result<(), NamingError> {
    let members = members(bindings)?;
    let dag = Dag::load(repository, members.iter().map(|member| member.body), |_, _, _| {})?;
    for (index, vertex) in dag.vertices() {
        if vertex.entity.as_ref().is_none_or(|entity| entity.type_name() == ORDINAL) {
            return Err(NamingError::Incomplete(dag.hash(index)));
        }
    }
    // As in the builder, a component is a group with just the nodes around its inner lookups.
    let successors = |index: usize| {
        let (edges, link) = match index.checked_sub(dag.len()) {
            Some(member) => (&[][..], Some(dag.index(members[member].body))),
            None => {
                let member = dag[index].looked_up_path().and_then(|path| position(&members, path));
                (&dag[index].edges[..], member.map(|member| dag.len() + member))
            }
        };
        edges.iter().copied().chain(link)
    };
    let count = dag.len() + members.len();
    graph::components(count, dag.len()..count, successors, |component| {
        let (nodes, group) = graph::split(component, dag.len());
        if group.is_empty() {
            return Ok(());
        }
        let group: Vec<_> = group.iter().map(|vertex| members[vertex - dag.len()]).collect();
        let hash = rehash(&dag, &group, nodes);
        match group.iter().find(|member| Some(member.group) != hash) {
            Some(member) => Err(NamingError::Misnamed(member.path.to_owned())),
            None => Ok(()),
        }
    })
}

/// Whether a normal path is `code` or lies under it.
pub fn is_code(path: &str) -> bool {
    path.starts_with(CODE) || Some(path) == CODE.strip_suffix('/')
}

/// The group hash and the name in a function's path.
pub fn split_path(path: &str) -> Option<(Hash, &str)> {
    let (digits, name) = path.strip_prefix(CODE)?.split_once('/')?;
    let is_normal = !digits.contains(char::is_uppercase) && is_segment(name);
    Some((Hash::from_hex(digits).filter(|_| is_normal)?, name))
}

pub(crate) fn join_path(group: Hash, name: &str) -> String {
    format!("{CODE}{}/{name}", group.hex())
}

pub(crate) fn is_segment(name: &str) -> bool {
    !name.contains('/') && path::is_normal(name)
}

const GROUP: &str = "ribo/group";
const ORDINAL: &str = "ribo/group/ordinal";

/// What stands for a lookup of the member at `ordinal` while a group is hashed.
pub(crate) fn ordinal_hash(ordinal: usize) -> Hash {
    Entity::new(ORDINAL, Data::from(ordinal as u64)).hash()
}

/// The hash of a group, from its members' names and their bodies with ordinals, in name order.
pub(crate) fn group_hash<'a>(members: impl Iterator<Item = (&'a str, Hash)>) -> Hash {
    let members = members.map(|(name, body)| Data::Array(vec![name.into(), body.into()]));
    Entity::new(GROUP, Data::array(members)).hash()
}

#[derive(Clone, Copy)]
struct Member<'a> {
    path: &'a str,
    group: Hash,
    name: &'a str,
    body: Hash,
}

/// In order of path, and so within a group in order of name.
fn members(bindings: &BTreeMap<String, Hash>) -> Result<Vec<Member<'_>>, NamingError> {
    let functions = bindings.iter().filter(|(path, _)| is_code(path));
    functions
        .map(|(path, &body)| {
            let (group, name) =
                split_path(path).ok_or_else(|| NamingError::BadPath(path.clone()))?;
            Ok(Member { path, group, name, body })
        })
        .collect()
}

fn position(members: &[Member], path: &str) -> Option<usize> {
    members.binary_search_by_key(&path, |member| member.path).ok()
}

/// The hash of the group of `members`, where `nodes` hold its inner lookups.
fn rehash(dag: &Dag, members: &[Member], nodes: &[usize]) -> Option<Hash> {
    let mut replaced: HashMap<Hash, Hash> = HashMap::default();
    for &index in nodes {
        let node = dag[index].exact_node()?;
        let hash = match dag[index].looked_up_path() {
            Some(path) => ordinal_hash(position(members, path)?),
            None => node.to_entity_with(|old| *replaced.get(&old).unwrap_or(&old)).hash(),
        };
        replaced.insert(dag.hash(index), hash);
    }
    let body = |member: &Member| *replaced.get(&member.body).unwrap_or(&member.body);
    Some(group_hash(members.iter().map(|member| (member.name, body(member)))))
}
