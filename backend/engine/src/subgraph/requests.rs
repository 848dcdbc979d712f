//! Installing and uninstalling on behalf of a running program, which sees only a [`Repository`].

use ribo_ir::audit::{self, Effect, Effects};
use ribo_ir::program::ROOT;
use ribo_ir::{Artifact, Data, Entity, Hash, Program, Repository, path};
use ribo_runtime::{Access, Fault, Grants, codes, quoted};

use super::admit::{accesses, admit};
use super::record::{PROCESSES, record_path};
use super::{Cell, CellError, Permit};

/// Makes a cell of the `expression` at `root_path`, and gives the reply to the request.
pub(crate) fn install_through(
    repository: &dyn Repository,
    expression: Hash,
    root_path: &str,
    result_path: Option<&str>,
    permit: &Permit,
) -> Result<Entity, Fault> {
    let result_path = result_path.map_or_else(|| format!("{root_path}/result"), str::to_owned);
    let Artifact { program, entities } = Artifact::load(repository, Program::new(expression))?;
    let (program, permit_entity) = (program.to_entity(), permit.to_entity());
    let mut cell = Cell {
        result_path: permit.grants.check(Access::Write, &result_path)?,
        root_path: root_path.into(),
        expression,
        program: program.hash(),
        failure: None,
        is_frozen: false,
        origin: ROOT.into(),
        bindings: Default::default(),
        permit: permit_entity.hash(),
        signature: None,
        sealed: None,
    };
    let effects = &audit::audit(repository, &[expression])?[0];
    let sealed = admit(&cell, effects, &permit.grants, repository).map_err(|it| match it {
        CellError::Store(error) => error.into(),
        CellError::Refused(fault) => fault,
    })?;
    let parts = Vec::from_iter(entities.into_values().chain([program, permit_entity]));
    cell.sealed = Some(sealed);
    let subgraph_path = record_path(root_path);
    repository.set_cell(&subgraph_path, Some(&cell.to_entity()), &parts)?;
    let fields = [
        ("subgraph_path", subgraph_path.into()),
        ("impure_operations", described(&cell, effects)),
        ("result_path", cell.result_path.into()),
    ];
    Ok(Entity::new("system/compute/install-result", Data::map(fields)))
}

/// Stops the cell that is recorded at `subgraph_path`, if `grants` cover its result.
pub(crate) fn uninstall_through(
    repository: &dyn Repository,
    subgraph_path: &str,
    grants: &Grants,
) -> Result<Entity, Fault> {
    let path = path::normalize(subgraph_path).filter(|path| path.starts_with(PROCESSES));
    let record = path.as_ref().map(|path| repository.binding(path)).transpose()?.flatten();
    let Some((path, record)) = path.zip(record) else {
        let message = format!("no cell is recorded at {}", quoted(subgraph_path));
        return Err(Fault::new(codes::NOT_FOUND, message));
    };
    grants.check(Access::Write, &Cell::read(&repository.require(record)?)?.result_path)?;
    repository.set_cell(&path, None, &[])?;
    Ok(Entity::new("system/protocol/status", Data::map([("status", 200.into())])))
}

fn described(cell: &Cell, effects: &Effects) -> Data {
    let paths = |wanted| {
        let all = accesses(cell, effects).filter(|it| it.0 == wanted && it.1 != cell.result_path);
        Data::array(all.map(|(_, path)| path))
    };
    let calls = effects.iter().filter_map(|effect| match effect {
        Effect::Call { path, operation } => {
            Some(Data::map([("path", path.into()), ("operation", operation.into())]))
        }
        _ => None,
    });
    Data::map([
        ("read_paths", paths(Access::Read)),
        ("write_paths", paths(Access::Write)),
        ("handler_targets", Data::array(calls)),
    ])
}
