//! What a capability token covers, by the rules of ENTITY-CORE-PROTOCOL §5.2 and §5.4.
//!
//! Only the token's grants are read. Whether it was duly signed and delegated is for the peer that
//! honours it to decide. Whatever is malformed covers nothing.

use crate::{COMPUTE, Data, path};

/// The handler that reads and writes the tree, with the operations `get` and `put`.
pub const TREE: &str = "system/tree";

/// The data of a `system/capability/token`, as the peer with the id `peer` reads it.
#[derive(Clone, Copy)]
pub struct Capability<'a> {
    pub token: &'a Data,
    pub peer: &'a str,
}

impl Capability<'_> {
    /// Whether one grant covers the handler, the operation and the resource, which is a map
    /// `{targets, exclude?}`. `handler` is in normal form.
    pub fn covers(&self, handler: &str, operation: &str, resource: Option<&Data>) -> bool {
        let target_peer = path::peer_of(handler).unwrap_or(self.peer);
        self.grants_for(handler).any(|grant| {
            let reaches_peer = match grant.get("peers") {
                None | Some(Data::Null) => target_peer == self.peer,
                scope => is_in(scope, |pattern| matches(target_peer, pattern)),
            };
            reaches_peer
                && is_in(grant.get("operations"), |pattern| matches(operation, pattern))
                && resource.is_none_or(|it| self.covers_resource(grant, it) == Some(true))
        })
    }

    /// Whether it covers the tree's `operation` at `path`.
    pub fn covers_path(&self, operation: &str, path: &str) -> bool {
        self.covers(TREE, operation, Some(&resource(path)))
    }

    /// The most steps that an evaluation under it may take.
    pub fn max_steps(&self) -> Option<u64> {
        self.constraint("max_compute_operations")
    }

    pub fn max_depth(&self) -> Option<u64> {
        self.constraint("max_compute_depth")
    }

    /// The compute extension puts constraints on the token, and the core protocol on its grants.
    fn constraint(&self, name: &str) -> Option<u64> {
        let holders = self.grants_for(COMPUTE).chain([self.token]);
        let limits = holders.filter_map(|it| it.get("constraints")?.get(COMPUTE)?.get(name));
        limits.filter_map(Data::as_int).map(|limit| limit.max(0).cast_unsigned()).min()
    }

    fn grants_for(&self, handler: &str) -> impl Iterator<Item = &Data> {
        let handler = path::qualify(self.peer, handler);
        let grants = self.token.get("grants").and_then(Data::as_array).unwrap_or_default().iter();
        grants.filter(move |grant| {
            is_in(grant.get("handlers"), |it| matches(&handler, &path::qualify(self.peer, it)))
        })
    }

    /// A target may itself be a pattern. It must then leave out whatever the grant leaves out of it.
    fn covers_resource(&self, grant: &Data, resource: &Data) -> Option<bool> {
        let qualified = |list| {
            let patterns = texts(list)?.into_iter();
            Some(Vec::from_iter(patterns.map(|pattern| path::qualify(self.peer, pattern))))
        };
        let scope = grant.get("resources")?;
        let (included, excluded) =
            (qualified(scope.get("include"))?, qualified(scope.get("exclude"))?);
        let (targets, left_out) =
            (texts(resource.get("targets"))?, qualified(resource.get("exclude"))?);
        let is_among = |path: &str, all: &[String]| all.iter().any(|it| matches(path, it));
        let is_covered = |target: &str| {
            let Some(normal) = path::normalize(target) else { return false };
            let listing = if target.ends_with('/') { "/" } else { "" };
            let target = path::qualify(self.peer, &(normal + listing));
            let cuts_into = |hole: &String| match target.contains('*') {
                true => overlap(&target, hole) && !is_among(hole, &left_out),
                false => matches(&target, hole),
            };
            is_among(&target, &left_out)
                || is_among(&target, &included) && !excluded.iter().any(cuts_into)
        };
        Some(!targets.is_empty() && targets.into_iter().all(is_covered))
    }
}

/// The resource that is one path.
pub fn resource(path: &str) -> Data {
    Data::map([("targets", Data::array([path]))])
}

/// Whether a scope `{include, exclude?}` has a pattern that `fits`, and excludes none that does.
fn is_in(scope: Option<&Data>, fits: impl Fn(&str) -> bool) -> bool {
    let any = |key| Some(texts(scope?.get(key))?.into_iter().any(&fits));
    any("include") == Some(true) && any("exclude") == Some(false)
}

/// An absent list is empty, and a malformed one `None`.
fn texts(list: Option<&Data>) -> Option<Vec<&str>> {
    match list {
        None | Some(Data::Null) => Some(Vec::new()),
        Some(list) => list.as_array()?.iter().map(Data::as_text).collect(),
    }
}

/// A pattern may start with `/*/` for any peer, and end in `/*` for all below.
fn matches(mut path: &str, mut pattern: &str) -> bool {
    if let Some(rest) = pattern.strip_prefix("/*/") {
        let Some((_, below)) = path.get(1..).and_then(|it| it.split_once('/')) else {
            return false;
        };
        (path, pattern) = (below, rest);
    }
    match pattern.strip_suffix('*') {
        Some(prefix) if prefix.is_empty() || prefix.ends_with('/') => path.starts_with(prefix),
        _ => path == pattern,
    }
}

/// Whether some path may match both patterns.
fn overlap(a: &str, b: &str) -> bool {
    let any_peer = a.starts_with("/*/") || b.starts_with("/*/");
    let [a, b] = [a, b].map(|pattern| {
        let prefix = pattern.strip_suffix("/*").unwrap_or(pattern);
        if any_peer { prefix.splitn(3, '/').nth(2).unwrap_or_default() } else { prefix }
    });
    a.starts_with(b) || b.starts_with(a)
}
