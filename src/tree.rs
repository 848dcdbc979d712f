//! Reading and writing the tree's data from outside any program.

use std::io::{self, Write};

use ribo_engine::runtime::{Access, load_entity, materialize};
use ribo_engine::{Fault, Grants, Limits, Runner, Setting, Tier, codes};
use ribo_frontend::wording::quoted;
use ribo_ir::{Repository, Store, path};

use crate::data::{self, Format, Input, Schema, View};
use crate::{Error, Kind, Run, session};

/// Binds `path` to the value of `json`, which may also be `@file`.
pub fn put(store: &Store, path: &str, json: &str) -> Result<(), Error> {
    let path = writable(path)?;
    let input = Input::gather(json, limits().memory)?;
    let report = session::enter(&mut runner(), store, limits(), &mut io::sink(), |_, _| {
        let value = input.read("the value", Schema::untyped().result(), None)?;
        Ok(materialize(&value)?.into_entity(store)?)
    });
    let (entity, entities) = report.result?;
    Ok(store.bind(&path, entity.hash(), &entities)?)
}

/// Writes the value at `path`, with all that it refers to. A stored error is written as
/// `{"error": code}`, and returned too.
pub fn get(store: &Store, path: &str, format: Format, output: &mut dyn Write) -> Result<(), Error> {
    let path = normal(path)?;
    let snapshot = store.snapshot()?;
    let entity = snapshot.require(snapshot.binding(&path)?.ok_or_else(|| nothing_at(&path))?)?;
    let report = session::enter(&mut runner(), &snapshot, limits(), output, |_, console| {
        let (schema, value) = (Schema::untyped(), load_entity(&entity)?);
        let view = View::new(schema.result(), value.clone()).following(&snapshot);
        console.write(|out| data::write(view, Some(format), out))?;
        value.as_fault().map_or(Ok(()), |fault| Err(fault.into()))
    });
    report.result
}

pub fn remove(store: &Store, path: &str) -> Result<(), Error> {
    let path = writable(path)?;
    if store.remove(&path)? { Ok(()) } else { Err(nothing_at(&path)) }
}

/// The bound paths at and below `prefix`, in order.
pub fn list(store: &Store, prefix: &str) -> Result<Vec<String>, Error> {
    Ok(store.list(&normal(prefix)?)?.into_iter().map(|(path, _)| path).collect())
}

fn normal(path: &str) -> Result<String, Error> {
    path::normalize(path)
        .ok_or_else(|| Error::input(format!("the path {} leads out of the tree", quoted(path))))
}

fn writable(path: &str) -> Result<String, Error> {
    let path = normal(path)?;
    Grants::all_paths().check(Access::Write, &path).map_err(|_| {
        let reason = "the root, `code/` and `system/` are ribo's own";
        Error::input(format!("cannot change {}: {reason}", quoted(&path)))
    })
}

fn nothing_at(path: &str) -> Error {
    let message = format!("there is nothing at {}", quoted(path));
    Fault::new(codes::NOT_FOUND, message).into()
}

fn limits() -> Limits {
    Run::new(Kind::Source).limits
}

/// Values need a heap, and so a runner, though this one has no code.
fn runner() -> Runner {
    let setting =
        Setting { roots: Vec::new(), root_path: String::new(), grants: Grants::default() };
    Runner::new(setting, Tier::Interp, None)
}
