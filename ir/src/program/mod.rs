//! Programs. A program is an entity that names its entry, its signature and its bindings.
//!
//! What only people and tools need (function names, source texts, spans) lies in further entities,
//! which a run that does not fail never reads. None of it enters any expression's hash.

mod artifact;
mod function;
mod overlay;
mod signature;
mod source;

use std::collections::BTreeMap;

pub use artifact::Artifact;
pub use function::{Function, Functions, Role};
pub use overlay::Overlay;
pub use signature::{Definition, Shape, Signature, Type, Variant};
pub use source::{Source, Span, SpanTable, Spans};

use crate::{Data, Entity, Hash, Repository, StoreError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The expression to evaluate.
    pub root: Hash,
    /// If present, `root` gives a closure that is called with the arguments by position.
    pub signature: Option<Signature>,
    /// What the program expects in the tree: its functions under `code/`, and for hand-written IR
    /// any other paths, which only the program itself sees (see [`Overlay`]).
    pub bindings: BTreeMap<String, Hash>,
    functions: Option<Hash>,
    sources: Option<Hash>,
    spans: Option<Hash>,
}

/// Stands for the root expression where a tree path is expected, as in a span table.
pub const ROOT: &str = "";

/// The content of one of the entities that a program refers to.
trait Part: Default {
    const TYPE: &str;

    fn to_data(&self) -> Data;

    fn from_data(data: &Data) -> Option<Self>;
}

impl Program {
    pub const TYPE: &str = "ribo/program";

    /// A program of one expression.
    pub fn new(root: Hash) -> Program {
        let bindings = BTreeMap::new();
        Program { root, signature: None, bindings, functions: None, sources: None, spans: None }
    }

    /// Reads the program entity, and nothing that it refers to.
    pub fn load(repository: &dyn Repository, hash: Hash) -> Result<Program, StoreError> {
        Program::from_entity(&repository.require(hash)?)
    }

    pub fn from_entity(entity: &Entity) -> Result<Program, StoreError> {
        read(entity, Program::TYPE, |data| {
            Some(Program {
                root: data.get("root")?.as_hash()?,
                signature: optional(data, "signature", Signature::from_data)?,
                bindings: data.get("bindings")?.fields(Data::as_hash)?,
                functions: optional(data, "functions", Data::as_hash)?,
                sources: optional(data, "sources", Data::as_hash)?,
                spans: optional(data, "spans", Data::as_hash)?,
            })
        })
    }

    pub fn to_entity(&self) -> Entity {
        let bindings = Data::map(self.bindings.iter().map(|(path, &hash)| (path, hash.into())));
        let data = Data::record([
            ("root", Some(self.root.into())),
            ("signature", self.signature.as_ref().map(Signature::to_data)),
            ("bindings", Some(bindings)),
            ("functions", self.functions.map(Data::from)),
            ("sources", self.sources.map(Data::from)),
            ("spans", self.spans.map(Data::from)),
        ]);
        Entity::new(Program::TYPE, data)
    }

    /// The entities that hold its functions' descriptions, its sources and its spans.
    pub fn parts(&self) -> impl Iterator<Item = Hash> + use<> {
        [self.functions, self.sources, self.spans].into_iter().flatten()
    }

    /// What is known about each bound path.
    pub fn functions(&self, repository: &dyn Repository) -> Result<Functions, StoreError> {
        load_part(repository, self.functions)
    }

    /// The source files, which [`Span::file`] counts from 0.
    pub fn sources(&self, repository: &dyn Repository) -> Result<Vec<Source>, StoreError> {
        load_part(repository, self.sources)
    }

    pub fn spans(&self, repository: &dyn Repository) -> Result<Spans, StoreError> {
        load_part(repository, self.spans)
    }
}

fn load_part<P: Part>(repository: &dyn Repository, hash: Option<Hash>) -> Result<P, StoreError> {
    hash.map_or(Ok(P::default()), |hash| read(&repository.require(hash)?, P::TYPE, P::from_data))
}

fn read<T>(
    entity: &Entity,
    expected: &'static str,
    from_data: impl FnOnce(&Data) -> Option<T>,
) -> Result<T, StoreError> {
    let data = (entity.type_name() == expected).then(|| entity.data());
    data.and_then(from_data).ok_or(StoreError::Unexpected { hash: entity.hash(), expected })
}

/// Reads a field that may be absent; the outer `None` means that it is present and malformed.
fn optional<T>(data: &Data, key: &str, read: impl Fn(&Data) -> Option<T>) -> Option<Option<T>> {
    data.get(key).map_or(Some(None), |value| read(value).map(Some))
}
