//! The tree's data as it is seen from outside any program. An [`Engine`](crate::Engine) writes it.

use std::collections::HashSet;
use std::io::{self, Write};

use ribo_diagnostics::wording::quoted;
use ribo_engine::cells::Cell;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Access, STORED_ERROR, materialize};
use ribo_engine::{Fault, Grants, Limits, codes};
use ribo_ir::{Entity, Hash, MemoryRepository, Repository, path};
use ribo_store::{Store, Transaction};

use crate::data::{self, Format, Schema, Ty, View};
use crate::evaluation::SourceMap;
use crate::evaluation::session::{self, Console, runner_without_code};
use crate::evaluation::unfolded::Follower;
use crate::{Error, HEAP, Kind};

const SYSTEM: &str = "system/";

/// Writes the value at `path`, with all that it refers to. A stored error is written as
/// `{"error": code}`, and returned too.
pub fn get(store: &Store, path: &str, format: Format, output: &mut dyn Write) -> Result<(), Error> {
    let write = |view: View<'_>, console: &Console<'_>| {
        console.write(|out| data::write(view, Some(format), out))
    };
    let snapshot = store.snapshot()?;
    let ((), stored) = view_with(&snapshot, path, output, write)?;
    stored.map_or(Ok(()), |fault| Err(explain(&snapshot, path, fault)?))
}

/// The bound paths at and below `prefix`, in order.
pub fn list(store: &Store, prefix: &str) -> Result<Vec<String>, Error> {
    Ok(bindings(&store.snapshot()?, prefix)?.into_iter().map(|(path, _)| path).collect())
}

/// What lies under `system/`, like what lies under `code/`, is listed only when asked for.
pub(super) fn bindings(snapshot: &Transaction, prefix: &str) -> Result<Vec<(String, Hash)>, Error> {
    let prefix = normal(prefix)?;
    let mut bound = snapshot.list(&prefix)?;
    bound.retain(|(path, _)| !(prefix.is_empty() && path.starts_with(SYSTEM)));
    Ok(bound)
}

/// What `look` makes of the value at `path`, and the error that the value is, if it is one.
pub(super) fn view<T: Send>(
    snapshot: &Transaction,
    path: &str,
    look: impl FnOnce(View<'_>) -> Result<T, Error> + Send,
) -> Result<(T, Option<Fault>), Error> {
    view_with(snapshot, path, &mut io::sink(), |view, _| look(view))
}

/// A cell's result is shown by its declared type.
fn view_with<T: Send>(
    snapshot: &Transaction,
    path: &str,
    output: &mut dyn Write,
    look: impl FnOnce(View<'_>, &Console<'_>) -> Result<T, Error> + Send,
) -> Result<(T, Option<Fault>), Error> {
    let path = normal(path)?;
    let entity = snapshot.require(snapshot.binding(&path)?.ok_or_else(|| nothing_at(&path))?)?;
    let cell = Cell::at(snapshot, &path)?;
    let signature = cell.as_ref().map(|cell| cell.signature(snapshot)).transpose()?.flatten();
    let report = session::enter(
        HEAP,
        &mut runner_without_code(),
        snapshot,
        limits(),
        output,
        |_, console| {
            let schema = signature.as_ref().map(|it| Schema::new(HEAP, it)).transpose()?;
            let ty = schema.as_ref().map_or(Ty::any(HEAP), Schema::result);
            let value = HEAP.load_entity(&entity)?;
            let follower = Follower::new(snapshot, entity.hash(), limits());
            let (view, find) = (View::new(ty, value.clone()), |hash| follower.entity(hash));
            // A cell's record refers to its whole program.
            let view = if path.starts_with(SYSTEM) { view } else { view.following(&find) };
            Ok((look(view, console)?, value.as_fault()))
        },
    );
    report.result
}

/// The error that is `stored` at `path`, with its message and place from the cell where it arose.
pub(super) fn explain(snapshot: &Transaction, path: &str, stored: Fault) -> Result<Error, Error> {
    let path = normal(path)?;
    let failed = |path: &str| -> Result<_, Error> {
        let with_fault = |cell: Cell| Some((cell.failure?, cell.program, cell.result_path));
        Ok(Cell::at(snapshot, path)?.and_then(with_fault).filter(|it| it.0.code() == stored.code()))
    };
    let Some((mut fault, mut program, mut origin)) = failed(&path)? else {
        return Ok(stored.into());
    };
    let (mut seen, mut pending) = (HashSet::from([path.clone()]), snapshot.cells_before(&path)?);
    while fault.message() == STORED_ERROR
        && let Some(earlier) = pending.pop()
    {
        if seen.insert(earlier.path.clone())
            && let Some(cell) = failed(&earlier.path)?
        {
            (fault, program, origin) = cell;
            pending.extend(snapshot.cells_before(&origin)?);
        }
    }
    let mut error = Error::from(fault);
    if let Error::Failed(failure) = &mut error {
        let map = SourceMap::load(&ribo_ir::Program::load(snapshot, program)?, snapshot)?;
        map.annotate(&failure.fault, &mut failure.diagnostic);
        let note = format!("{} depends on {}, which failed so", quoted(&path), quoted(&origin));
        failure.diagnostic.notes.extend((origin != path).then_some(note));
    }
    Ok(error)
}

/// The value that `make` builds, as an entity's hash and all the entities that it consists of.
pub(super) fn stored(
    make: impl FnOnce() -> Result<Value, Error> + Send,
) -> Result<(Hash, Vec<Entity>), Error> {
    let nothing = MemoryRepository::default();
    let report = session::enter(
        HEAP,
        &mut runner_without_code(),
        &nothing,
        limits(),
        &mut io::sink(),
        |_, _| {
            let (entity, entities) = materialize(&make()?)?.into_entity(&nothing)?;
            Ok((entity.hash(), entities))
        },
    );
    report.result
}

pub(super) fn normal(path: &str) -> Result<String, Error> {
    path::normalize(path)
        .ok_or_else(|| Error::input(format!("the path {} leads out of the tree", quoted(path))))
}

pub(super) fn writable(path: &str) -> Result<String, Error> {
    let path = normal(path)?;
    Grants::all_paths().check(Access::Write, &path).map_err(|_| {
        let reason = "the root, `code/` and `system/` are ribo's own";
        Error::input(format!("cannot change {}: {reason}", quoted(&path)))
    })
}

pub(super) fn nothing_at(path: &str) -> Error {
    let message = format!("there is nothing at {}", quoted(path));
    Fault::new(codes::NOT_FOUND, message).into()
}

pub(super) fn limits() -> Limits {
    Kind::Source.default_limits()
}
