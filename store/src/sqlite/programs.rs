//! Installing programs, and finding them again.

use foldhash::HashSet;
use ribo_ir::{Artifact, Entity, Hash, code};

use super::failure::Outcome;
use super::tables::Tables;
use super::{Sqlite, collect};
use crate::backend::{Patience, Result, require_storable};

pub(super) fn install(store: &Sqlite, artifact: &Artifact, patience: Patience) -> Result<Hash> {
    let program = artifact.program.to_entity();
    if hold(store, program.hash(), patience)? {
        return Ok(program.hash());
    }
    let recent = collect::recent_program_bytes(store);
    let is_collection_due = store.database.run(patience.into(), |tables| {
        let (before, after) = tables.write(|| insert(tables, artifact, &program))?;
        let any_old = "SELECT 1 FROM programs WHERE position <= ?";
        Ok(before / recent != after / recent
            && tables.value::<bool>(any_old, [after - recent])?.is_some())
    })?;
    if is_collection_due {
        // The program is installed either way, and `gc` or `verify` will report the cause.
        _ = collect::collect(store, recent, patience.into());
    }
    Ok(program.hash())
}

/// Pins a program, and tells whether it is installed.
pub(super) fn hold(store: &Sqlite, hash: Hash, patience: Patience) -> Result<bool> {
    store.database.run(patience.into(), |tables| {
        store.lease.pin(hash)?;
        store.lease.await_sweep(patience)?;
        let sql = "SELECT 1 FROM programs WHERE hash = ?";
        Ok(tables.value::<bool>(sql, [hash.to_bytes()])?.is_some())
    })
}

/// Gives the last position in `programs` before and after.
fn insert(tables: Tables, artifact: &Artifact, program: &Entity) -> Outcome<(i64, i64)> {
    // After an edit most functions are there already, and so are their entities.
    let mut present = HashSet::default();
    for (path, &body) in artifact.program.bindings.iter().filter(|(path, _)| code::is_code(path)) {
        if tables.binding(path)? == Some(body) {
            present.insert(body);
        } else {
            tables.bind(path, body)?;
        }
    }
    let entities: Vec<_> = if present.is_empty() {
        artifact.entities.values().chain([program]).collect()
    } else {
        let mut roots = Vec::new();
        program.data().visit_hashes(&mut |hash| roots.push(hash));
        [vec![program], artifact.reached(roots, |hash| !present.contains(&hash))].concat()
    };
    entities.iter().copied().try_for_each(require_storable)?;
    let size: usize = entities.iter().map(|entity| entity.encoded().len()).sum();
    tables.insert(entities)?;
    let before = tables.last_position("programs")?;
    let after = before.saturating_add(size as i64);
    tables.execute("REPLACE INTO programs VALUES (?, ?)", (after, program.hash().to_bytes()))?;
    Ok((before, after))
}
