//! A program together with its entities.

use std::borrow::Borrow;
use std::convert::Infallible;

use super::{Functions, Part, Program, Source, Spans};
use crate::{Entities, Entity, Hash, Repository, StoreError};

/// What a frontend, a `.rir` file or a bundle yields. As a [`Repository`] it is read-only, and
/// holds its own entities and bindings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    pub program: Program,
    /// Everything that the program refers to, but not the program entity itself.
    pub entities: Entities,
}

impl Artifact {
    pub fn new(program: Program, entities: impl IntoIterator<Item = Entity>) -> Artifact {
        let entities = entities.into_iter().map(|entity| (entity.hash(), entity)).collect();
        Artifact { program, entities }
    }

    /// A stored program with every entity that it reaches, as for printing or bundling.
    pub fn load(repository: &dyn Repository, program: Program) -> Result<Artifact, StoreError> {
        let mut entities = Entities::default();
        let bound = program.bindings.values().copied();
        let roots = [program.root].into_iter().chain(bound).chain(program.parts()).collect();
        walk(roots, |hash| {
            let found =
                if entities.contains_key(&hash) { None } else { repository.entity(hash)? };
            Ok::<_, StoreError>(found.inspect(|entity| _ = entities.insert(hash, entity.clone())))
        })?;
        Ok(Artifact { program, entities })
    }

    pub fn insert(&mut self, entity: Entity) -> Hash {
        let hash = entity.hash();
        self.entities.insert(hash, entity);
        hash
    }

    /// Keeps only the entities' bytes, for an artifact that is one of many and seldom read. Their
    /// data must be canonical, as a frontend's is.
    pub fn compact(&mut self) {
        let readable = self.entities.values_mut().filter(|entity| !entity.is_too_deep());
        readable.for_each(|entity| *entity = entity.compact());
        self.entities.shrink_to_fit();
    }

    pub fn functions(&self) -> Result<Functions, StoreError> {
        self.program.functions(self)
    }

    pub fn sources(&self) -> Result<Vec<Source>, StoreError> {
        self.program.sources(self)
    }

    pub fn spans(&self) -> Result<Spans, StoreError> {
        self.program.spans(self)
    }

    pub(crate) fn set_functions(&mut self, functions: Functions) {
        self.program.functions = self.replace_part(self.program.functions, &functions);
    }

    pub fn set_sources(&mut self, sources: Vec<Source>) {
        self.program.sources = self.replace_part(self.program.sources, &sources);
    }

    pub(crate) fn set_spans(&mut self, spans: Spans) {
        self.program.spans = self.replace_part(self.program.spans, &spans);
    }

    /// The entities of this artifact that `roots` lead to through those that are `wanted`: each
    /// once, and after one that refers to it.
    pub fn reached(&self, roots: Vec<Hash>, wanted: impl Fn(Hash) -> bool) -> Vec<&Entity> {
        let (mut found, mut is_seen) = (Vec::new(), vec![false; self.entities.len()]);
        let Ok(()) = walk::<_, Infallible>(roots, |hash| {
            let Some((index, _, entity)) = self.entities.get_full(&hash) else { return Ok(None) };
            let is_new = !std::mem::replace(&mut is_seen[index], true) && wanted(hash);
            Ok(is_new.then(|| *found.push_mut(entity)))
        });
        found
    }

    fn replace_part<P: Part + PartialEq>(&mut self, old: Option<Hash>, part: &P) -> Option<Hash> {
        if let Some(old) = old {
            self.entities.shift_remove(&old);
        }
        (*part != P::default()).then(|| self.insert(Entity::new(P::TYPE, part.to_data())))
    }
}

/// A depth-first walk over the hashes in entities. `enter` gives the entity to go on into, if any.
fn walk<T: Borrow<Entity>, E>(
    mut pending: Vec<Hash>,
    mut enter: impl FnMut(Hash) -> Result<Option<T>, E>,
) -> Result<(), E> {
    pending.reverse();
    while let Some(hash) = pending.pop() {
        if let Some(entity) = enter(hash)? {
            entity.borrow().data().visit_hashes(&mut |inner| pending.push(inner));
        }
    }
    Ok(())
}

impl Repository for Artifact {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        Ok(self.entities.get(&hash).map(Entity::lend))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        Ok(self.program.bindings.get(path).copied())
    }

    fn bind(&self, path: &str, _: Hash, _: &[Entity]) -> Result<(), StoreError> {
        Err(StoreError::Refused { path: path.to_owned(), reason: "a program is read-only" })
    }
}
