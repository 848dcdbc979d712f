//! Tests of the crate through its public interface.

mod audit;
mod builder;
mod bundle;
mod capability;
mod encoding;
mod generate;
mod node;
mod published;
mod text;

use std::path::{Path, PathBuf};

use ribo_ir::{Artifact, Data, Entity};

/// Uses every kind of item and of expression.
const TOUR: &str = include_str!("../fixtures/tour.rir");

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn program(text: &str) -> Artifact {
    ribo_ir::text::parse("test.rir", text)
        .unwrap_or_else(|error| panic!("{error} at {:?} in\n{text}", error.range))
}

/// The path of the function called `name`.
fn path_of<'a>(artifact: &'a Artifact, name: &str) -> &'a str {
    let mut paths = artifact.program.bindings.keys();
    paths.find(|path| path.rsplit('/').next() == Some(name)).expect(name)
}

fn note(value: impl Into<Data>) -> Entity {
    Entity::new("test/note", value.into())
}

fn nested_arrays(depth: usize) -> Data {
    (0..depth).fold(Data::Null, |inner, _| Data::Array(vec![inner]))
}
