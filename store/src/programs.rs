//! Installing programs, and finding them again.

use foldhash::HashSet;
use ribo_ir::{Artifact, Entity, Hash, Program, StoreError, code};

use crate::Store;
use crate::database::Outcome;
use crate::tables::Tables;

impl Store {
    /// Stores a program's entities and binds its functions, and gives the program's hash. It stays
    /// while this handle is open, while the tree reaches it, and for a time after it was installed.
    ///
    /// The artifact's paths must be rightly named, as are those from a builder, a bundle or text.
    /// Its bindings outside `code/` are left out of the tree.
    pub fn install(&self, artifact: &Artifact) -> Result<Hash, StoreError> {
        let program = artifact.program.to_entity();
        let hash = program.hash();
        if self.hold_program(hash)? {
            return Ok(hash);
        }
        let half = (self.0.options.program_limit / 2).clamp(1, i64::MAX as u64) as i64;
        let is_collection_due = self.0.database.run(|tables| {
            let (before, after) = tables.write(|| insert(tables, artifact, &program))?;
            let any_old = "SELECT 1 FROM programs WHERE position <= ?";
            Ok(before / half != after / half
                && tables.value::<bool>(any_old, [after - half])?.is_some())
        })?;
        if is_collection_due {
            // The program is installed either way, and `gc` or `verify` will report the cause.
            _ = self.collect(half);
        }
        Ok(hash)
    }

    /// An installed program, which then stays while this handle is open. `None` if it never was
    /// installed, or has been collected. Reads one entity, however large the program is.
    pub fn program(&self, hash: Hash) -> Result<Option<Program>, StoreError> {
        self.hold_program(hash)?.then(|| Program::load(self, hash)).transpose()
    }

    fn hold_program(&self, hash: Hash) -> Result<bool, StoreError> {
        self.pin(hash)?;
        self.0.database.run(|tables| {
            self.0.lease.await_sweep()?;
            Ok(tables
                .value::<bool>("SELECT 1 FROM programs WHERE hash = ?", [hash.to_bytes()])?
                .is_some())
        })
    }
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
    let entities = if present.is_empty() {
        artifact.entities.values().chain([program]).collect()
    } else {
        let mut roots = Vec::new();
        program.data().visit_hashes(&mut |hash| roots.push(hash));
        [vec![program], artifact.reached(roots, |hash| !present.contains(&hash))].concat()
    };
    let size: usize = entities.iter().map(|entity| entity.encoded().len()).sum();
    tables.insert(entities)?;
    let before = tables.last_position("programs")?;
    let after = before.saturating_add(size as i64);
    tables.execute("REPLACE INTO programs VALUES (?, ?)", (after, program.hash().to_bytes()))?;
    Ok((before, after))
}
