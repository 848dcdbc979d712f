//! Tests of the store through its public interface.

mod cache;
mod collect;
mod damage;
mod processes;
mod tree;

use std::path::{Path, PathBuf};

use ribo_ir::{Artifact, Data, Entity, Hash, Repository};
use ribo_store::{Options, Store};
use rusqlite::Connection;
use tempfile::TempDir;

const TOUR: &str = include_str!("../../../ir/tests/fixtures/tour.rir");

/// A directory for a store and, beside it, a secret.
struct Home(TempDir);

impl Home {
    fn new() -> Home {
        Home(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn open(&self) -> Store {
        self.open_with(|_| {})
    }

    fn open_with(&self, adjust: impl FnOnce(&mut Options)) -> Store {
        open_in(self.0.path(), adjust)
    }

    /// The database, for doing to it what ribo never would.
    fn database(&self) -> Connection {
        Connection::open(self.path("store/store.db")).unwrap()
    }
}

fn open_in(home: &Path, adjust: impl FnOnce(&mut Options)) -> Store {
    let mut options =
        Options { secret_file: Some(home.join("state/secret")), ..Options::default() };
    adjust(&mut options);
    Store::open_with(home.join("store"), options).unwrap()
}

fn put(repository: &dyn Repository, path: &str, value: impl Into<Data>) -> Hash {
    let entity = note(value);
    repository.bind(path, entity.hash(), std::slice::from_ref(&entity)).unwrap();
    entity.hash()
}

fn get(repository: &dyn Repository, path: &str) -> Option<Data> {
    let hash = repository.binding(path).unwrap()?;
    Some(repository.require(hash).unwrap().data().clone())
}

fn assert_sound(store: &Store) {
    assert_eq!(store.verify().unwrap().faults, []);
}

fn program(text: &str) -> Artifact {
    ribo_ir::text::parse("test.rir", text).unwrap()
}

/// The path of the function called `name`.
fn path_of<'a>(artifact: &'a Artifact, name: &str) -> &'a str {
    artifact.program.bindings.keys().find(|path| path.ends_with(&format!("/{name}"))).expect(name)
}

fn note(value: impl Into<Data>) -> Entity {
    Entity::new("test/note", value.into())
}
