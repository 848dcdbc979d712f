//! Data that a program binds to a path counts as read from there, and its hashes may be followed.
//! So it must be the program's own, or a hash would be a way round the grants.

use std::collections::HashSet;

use ribo_ir::{Artifact, Node, Repository, Store};

use crate::Error;

pub fn check(artifact: &Artifact, store: &Store) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for (path, &bound) in &artifact.program.bindings {
        if artifact.entities.get(&bound).is_some_and(|entity| Node::decode(entity).is_some()) {
            continue;
        }
        let mut pending = vec![bound];
        while let Some(hash) = pending.pop() {
            match artifact.entities.get(&hash) {
                _ if !seen.insert(hash) => {}
                Some(entity) => entity.data().visit_hashes(&mut |inner| pending.push(inner)),
                None if store.entity(hash)?.is_none() => {}
                None => {
                    let cause =
                        format!("it binds `{path}` to data that it does not contain: {hash}");
                    return Err(Error::input(format!("the program is refused, since {cause}")));
                }
            }
        }
    }
    Ok(())
}
