//! Finds how many steps a function without loops can take at most.

use ribo_ir::audit::LIBRARY;
use ribo_ir::{Artifact, Hash, Node};

/// A larger function counts as having a loop, which also ends the walk of a recursive one.
const MAX_STEPS: u64 = 10_000;

/// A step is the entry of a node, and without a loop no node is entered twice. So this counts the
/// nodes, with each callee's in place of its name. `None` if there may be a loop.
pub fn most_steps(program: &Artifact, function: Hash) -> Option<u64> {
    let node = |hash| Node::decode(program.entities.get(&hash)?);
    let bound = |path: &str| program.program.bindings.get(path).copied();
    let is_lambda = |hash| matches!(node(hash), Some(Node::Lambda { .. }));
    let (mut pending, mut steps) = (vec![function], 0);
    while let Some(hash) = pending.pop() {
        steps += 1;
        let current = node(hash).filter(|_| steps <= MAX_STEPS);
        match &current {
            // A value, such as the error of an overflow.
            None if steps <= MAX_STEPS && is_error(program, hash) => {}
            Some(Node::LookupTree { path, relative: false }) => pending.push(bound(path)?),
            Some(Node::Apply { function: Some(callee), .. }) => match node(*callee)? {
                Node::LookupTree { path, .. } if is_lambda(bound(&path)?) => {}
                _ => return None,
            },
            Some(Node::Dispatch { path, .. }) if !path.starts_with(LIBRARY) => return None,
            None | Some(Node::LookupTree { .. } | Node::LookupHash { .. }) => return None,
            Some(_) => {}
        }
        pending.extend(current.iter().flat_map(Node::operands));
    }
    Some(steps)
}

fn is_error(program: &Artifact, hash: Hash) -> bool {
    program.entities.get(&hash).is_some_and(|it| it.type_name() == ribo_ir::value::ERROR)
}
