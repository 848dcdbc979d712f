//! The audit that a cell must pass before it is installed (EXTENSION-COMPUTE §3.3).

use ribo_ir::audit::{self, Effect, Effects};
use ribo_ir::program::ROOT;
use ribo_ir::{Hash, Repository, path};
use ribo_runtime::{Access, Fault, Grants, codes, quoted};

use super::{Cell, CellError};

/// Gives the hashes of the data that the cell may read by hash, in order. A write to a computed
/// path is left to be checked when it happens.
pub(crate) fn admit(
    cell: &Cell,
    effects: &Effects,
    grants: &Grants,
    repository: &dyn Repository,
) -> Result<Vec<Hash>, CellError> {
    let subject = format!("the cell at {}", quoted(&cell.result_path));
    let refused = |code, message| CellError::Refused(Fault::new(code, message));
    let require = |access, path: &str| {
        grants.check(access, path).map_err(|fault| {
            refused(codes::PERMISSION_DENIED, format!("{}, as {subject} needs to", fault.message()))
        })
    };
    let mut sealed = Vec::new();
    for effect in effects.iter() {
        match effect {
            Effect::Malformed { path, why } => {
                let message = format!("{subject} calls {}, but {why}", quoted(path));
                return Err(refused(codes::INVALID_EXPRESSION, message));
            }
            Effect::ReadHash { hint: None, .. } if grants.content => {}
            Effect::ReadHash { hint: None, hash, .. } => {
                let message = format!("{subject} reads {hash}, but names no path that holds it");
                return Err(refused(codes::NO_AUTHORIZATION_PATH, message));
            }
            Effect::ReadHash { hint: Some(hint), relative, hash } => {
                let hint = require(Access::Read, &cell.resolve(hint, *relative))?;
                let (code, held) = match repository.binding(&hint)? {
                    Some(held) if held == *hash => {
                        sealed.push(held);
                        continue;
                    }
                    Some(held) => (codes::HASH_MISMATCH, held.to_string()),
                    None => (codes::NOT_FOUND, "nothing".into()),
                };
                let hint = quoted(&hint);
                let message = format!("{subject} expects {hash} at {hint}, which holds {held}");
                return Err(refused(code, message));
            }
            _ => {}
        }
    }
    let root = (cell.origin == ROOT).then(|| (Access::Write, cell.root_path.clone()));
    for (access, path) in accesses(cell, effects).chain(root) {
        require(access, &path)?;
    }
    sealed.sort_unstable();
    sealed.dedup();
    Ok(sealed)
}

/// What a cell is known to read, write and call, apart from the library.
pub(crate) fn accesses(cell: &Cell, effects: &Effects) -> impl Iterator<Item = (Access, String)> {
    let own = effects.iter().filter_map(|effect| match effect {
        Effect::Read { path, relative } => Some((Access::Read, cell.resolve(path, *relative))),
        Effect::Write { path } => Some((Access::Write, path.clone()?)),
        Effect::Call { path, .. } if !path.starts_with(audit::LIBRARY) => {
            Some((Access::Call, path.clone()))
        }
        _ => None,
    });
    own.chain([(Access::Write, cell.result_path.clone())])
}

impl Cell {
    /// Where a lookup leads.
    fn resolve(&self, path: &str, relative: bool) -> String {
        let path = if relative { path::join(self.base(), path) } else { path.to_owned() };
        path::normalize(&path).unwrap_or(path)
    }
}
