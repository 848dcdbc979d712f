//! The mark phase of garbage collection, and when a collection is due.
//!
//! The roots are the tree outside `code/`, and the pins of open handles. An entity leads to every
//! hash in its data and to the function that it looks up.

use foldhash::HashSet;
use ribo_ir::{Entity, Hash, Node, code, path};

/// A smaller amount is not worth a collection.
const LEAST_GARBAGE: u64 = 8 << 20;

/// Whether a store that has `used` bytes, and had `kept` after its last collection, needs another.
/// Waiting until it has doubled makes the cost of collecting proportional to the bytes written.
pub(crate) fn is_collection_due(used: u64, kept: u64) -> bool {
    used.saturating_sub(kept) > kept.max(LEAST_GARBAGE)
}

#[derive(Default)]
pub(crate) struct Marks {
    pub live: HashSet<Hash>,
    /// What was looked for and not found. It may be written before the next call of `extend`.
    absent: HashSet<Hash>,
    unbound: HashSet<String>,
}

impl Marks {
    /// Marks all that `roots` reach.
    pub fn extend<E>(
        &mut self,
        roots: Vec<Hash>,
        entity: impl Fn(Hash) -> Result<Option<Entity>, E>,
        binding: impl Fn(&str) -> Result<Option<Hash>, E>,
    ) -> Result<(), E> {
        let mut work = roots;
        work.extend(self.absent.drain());
        for path in self.unbound.drain() {
            work.extend(binding(&path)?);
        }
        while let Some(hash) = work.pop() {
            if self.live.contains(&hash) || self.absent.contains(&hash) {
                continue;
            }
            let Some(entity) = entity(hash)? else {
                self.absent.insert(hash);
                continue;
            };
            self.live.insert(hash);
            entity.data().visit_hashes(&mut |hash| work.push(hash));
            if let Some(Node::LookupTree { path, .. }) = Node::decode(&entity)
                && let Some(path) = path::normalize(&path).filter(|path| code::is_code(path))
            {
                match binding(&path)? {
                    Some(body) => work.push(body),
                    None => _ = self.unbound.insert(path),
                }
            }
        }
        Ok(())
    }
}
