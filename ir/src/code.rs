//! How functions are named in the tree: `code/<hex of the group's hash>/<name>`.
//!
//! A group is a set of functions that call each other, or one function alone. Its hash covers
//! each member's name and body, with lookups of fellow members replaced by their ordinals in name
//! order. So a path determines what is bound there, whoever binds it: programs share one tree
//! without overwriting each other, and a hash pins behaviour.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{CODE, Data, Entity, Hash, Node, Repository, StoreError, path};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NamingError {
    #[error("`{0}` is not of the form `code/<group hash>/<name>`")]
    BadPath(String),
    #[error("`{0}` is not bound to the code that its path names")]
    Misnamed(String),
    #[error("the code at `{path}` lacks the entity {hash}")]
    Incomplete { path: String, hash: Hash },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Checks that every binding under `code/` is rightly named, and that its group is complete.
pub fn check(
    bindings: &BTreeMap<String, Hash>,
    repository: &dyn Repository,
) -> Result<(), NamingError> {
    let mut groups: BTreeMap<Hash, Vec<Member>> = BTreeMap::new();
    for (path, &body) in bindings.iter().filter(|(path, _)| is_code(path)) {
        let (group, name) = split_path(path).ok_or_else(|| NamingError::BadPath(path.clone()))?;
        groups.entry(group).or_default().push(Member { path, name, body });
    }
    let mut checker = Checker { repository, closed: foldhash::HashSet::default() };
    groups.iter().try_for_each(|(group, members)| checker.group(*group, members))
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

struct Member<'a> {
    path: &'a str,
    name: &'a str,
    body: Hash,
}

struct Checker<'a> {
    repository: &'a dyn Repository,
    /// Expressions that an earlier group left as they were. Had one looked up a later group, that
    /// group could not contain it: each group's hash would depend on the other's.
    closed: foldhash::HashSet<Hash>,
}

impl Checker<'_> {
    fn group(&mut self, group: Hash, members: &[Member]) -> Result<(), NamingError> {
        let lookup = |member: &Member| {
            Node::LookupTree { path: member.path.to_owned(), relative: false }.to_entity().hash()
        };
        let ordinals = members.iter().enumerate();
        let mut replaced = ordinals.map(|(n, member)| (lookup(member), ordinal_hash(n))).collect();
        for member in members {
            self.replace_within(member, &mut replaced)?;
        }
        let body = |member: &Member| replaced.get(&member.body).copied().unwrap_or(member.body);
        if group_hash(members.iter().map(|member| (member.name, body(member)))) == group {
            Ok(())
        } else {
            Err(NamingError::Misnamed(members[0].path.to_owned()))
        }
    }

    /// Adds to `replaced` each expression of `member` that holds a replaced one.
    ///
    /// Two different bodies must never come out the same. So a body may not hold an ordinal
    /// itself, nor a missing entity that could hide one, and a node that is rewritten may have
    /// nothing that rewriting would drop.
    fn replace_within(
        &mut self,
        member: &Member,
        replaced: &mut HashMap<Hash, Hash>,
    ) -> Result<(), NamingError> {
        let misnamed = || NamingError::Misnamed(member.path.to_owned());
        let mut work: Vec<(Hash, Option<Node>)> = vec![(member.body, None)];
        while let Some((hash, entered)) = work.pop() {
            match entered {
                None if self.closed.contains(&hash) => {}
                None => {
                    let missing = || NamingError::Incomplete { path: member.path.into(), hash };
                    let entity = self.repository.entity(hash)?.ok_or_else(missing)?;
                    if entity.type_name() == ORDINAL {
                        return Err(misnamed());
                    }
                    if !replaced.contains_key(&hash) {
                        let node = Node::decode(&entity).unwrap_or(Node::Malformed);
                        let operands: Vec<_> = node.operands().map(|hash| (hash, None)).collect();
                        work.push((hash, Some(node)));
                        work.extend(operands);
                    }
                }
                Some(node) if node.operands().any(|operand| replaced.contains_key(&operand)) => {
                    if node.to_entity().hash() != hash {
                        return Err(misnamed());
                    }
                    let rewritten = node.to_entity_with(|old| *replaced.get(&old).unwrap_or(&old));
                    replaced.insert(hash, rewritten.hash());
                }
                Some(_) => _ = self.closed.insert(hash),
            }
        }
        Ok(())
    }
}
