//! Data that a program binds to a path counts as read from there, and its hashes may be followed.
//! So it must be the program's own, or a hash would be a way round the grants.

use ribo_ir::{Artifact, Node};

use crate::Error;

pub fn check(artifact: &Artifact) -> Result<(), Error> {
    let is_code = |hash| artifact.entities.get(&hash).and_then(Node::decode).is_some();
    let bound = artifact.program.bindings.values().copied();
    let mut named = Vec::from_iter(bound.filter(|&hash| !is_code(hash)));
    for entity in artifact.reached(named.clone(), |_| true) {
        entity.data().visit_hashes(&mut |hash| named.push(hash));
    }
    match named.into_iter().find(|hash| !artifact.entities.contains_key(hash)) {
        Some(hash) => Err(Error::input(format!(
            "the program is refused, since it binds a path to data that it does not contain: {hash}"
        ))),
        None => Ok(()),
    }
}
