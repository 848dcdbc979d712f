//! Standalone executables: a copy of the running one, with a program's bundle and native code attached.
//!
//! The code is held as cache entries, whose keys cover this build and the processor's features. On
//! another processor they are misses, and the program is compiled from the bundle as it starts.
//! Only the executable itself ever runs that code: to ribo, such a file is just its bundle.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ribo::language::{Built, seal};
use ribo::{Error, Kind, Program, Run};
use ribo_engine::CodeCache;
use ribo_ir::audit::{self, Effect};
use ribo_ir::{Artifact, Entity, Hash, Repository, StoreError, bundle};
use ribo_store::Store;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// What is attached to an executable.
#[derive(Serialize, Deserialize)]
pub struct Executable {
    /// First, so that any later version can read it whatever follows.
    bundle: ByteBuf,
    /// The program's own entity, which is all that a run of its native code needs.
    program: ByteBuf,
    code: BTreeMap<[u8; 32], ByteBuf>,
    /// Building an executable must not give someone else's bundle more than it had.
    is_confined: bool,
    uses_tree: bool,
}

impl Executable {
    /// The bytes of an executable for a program of this kind. The running executable is what gets
    /// copied, so its `main` must begin by asking for [`Executable::current`]. Making its native
    /// code may take so much `memory`.
    pub fn build(artifact: Artifact, kind: Kind, memory: Option<usize>) -> Result<Vec<u8>, Error> {
        let cannot = |reason: &dyn std::fmt::Display| {
            Error::input(format!("cannot make an executable: {reason}"))
        };
        let mut executable = Self {
            bundle: bundle::encode(&artifact).map_err(|error| cannot(&error))?.into(),
            program: artifact.program.to_entity().encode().into(),
            code: BTreeMap::new(),
            is_confined: kind == Kind::Bundle,
            uses_tree: uses_tree(&artifact)?,
        };
        let code = Arc::new(Code::default());
        let program =
            Program::detached(executable.kind(), artifact.program.clone(), Arc::new(artifact))?;
        let mut run = Run::new(program.kind());
        run.limits.memory = memory;
        run.precompile(&program.with_code(code.clone()))?;
        executable.code = std::mem::take(&mut code.entries());
        let attachment = postcard::to_stdvec(&executable).map_err(|error| cannot(&error))?;
        seal::attach(&attachment).map_err(|error| cannot(&error))
    }

    /// The program that is attached to the running executable. Finding none costs nothing.
    pub fn current() -> Result<Option<Self>, Error> {
        let decode = |bytes: Vec<u8>| postcard::from_bytes(&bytes).map_err(|_| seal::altered());
        let current = seal::own_attachment().and_then(|attached| attached.map(decode).transpose());
        current.map_err(|error| Error::input(error.to_string()))
    }

    /// `open_store` is called only for a program that reads or writes the tree.
    pub fn load(self, open_store: impl FnOnce() -> Result<Store, Error>) -> Result<Program, Error> {
        let kind = self.kind();
        let bundle = Packed { bytes: self.bundle, artifact: OnceLock::new() };
        let program = if self.uses_tree {
            let built = Built::from(bundle.artifact()?.clone());
            Program::install(kind, built, &open_store()?)?
        } else {
            let entity = Entity::decode(&self.program).map_err(|error| damaged(&error))?;
            Program::detached(kind, ribo_ir::Program::from_entity(&entity)?, Arc::new(bundle))?
        };
        Ok(program.with_code(Arc::new(Code(Mutex::new(self.code)))))
    }

    fn kind(&self) -> Kind {
        if self.is_confined { Kind::Bundle } else { Kind::Source }
    }
}

fn uses_tree(artifact: &Artifact) -> Result<bool, StoreError> {
    Ok(audit::audit(artifact, &[artifact.program.root])?[0].iter().any(|effect| match effect {
        Effect::Read { path, .. } | Effect::ReadHash { hint: Some(path), .. } => {
            !artifact.program.bindings.contains_key(path)
        }
        Effect::Write { .. } => true,
        Effect::Call { path, .. } => path == ribo_ir::COMPUTE,
        _ => false,
    }))
}

#[derive(Default)]
struct Code(Mutex<BTreeMap<[u8; 32], ByteBuf>>);

impl Code {
    fn entries(&self) -> std::sync::MutexGuard<'_, BTreeMap<[u8; 32], ByteBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[expect(unsafe_code, reason = "what a cache gives back is executed")]
// SAFETY: it holds what it was given by `put`, or what is sealed into the running executable.
unsafe impl CodeCache for Code {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.entries().get(key).map(|code| code.to_vec())
    }

    unsafe fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        self.entries().extend(entries.iter().map(|(key, code)| (*key, code.clone().into())));
    }
}

/// A bundle that is decoded when an entity is first needed, which a run of native code that does
/// not fail never does.
struct Packed {
    bytes: ByteBuf,
    artifact: OnceLock<Result<Artifact, StoreError>>,
}

impl Packed {
    fn artifact(&self) -> Result<&Artifact, StoreError> {
        let decode = || bundle::decode(&self.bytes).map_err(|error| damaged(&error));
        self.artifact.get_or_init(decode).as_ref().map_err(Clone::clone)
    }
}

impl Repository for Packed {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        self.artifact()?.entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.artifact()?.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.artifact()?.bind(path, hash, entities)
    }
}

fn damaged(reason: &dyn std::fmt::Display) -> StoreError {
    StoreError::Damaged {
        place: std::env::current_exe().unwrap_or_default(),
        reason: reason.to_string(),
    }
}
