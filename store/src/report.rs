//! What a store holds, and whether it is sound.

use ribo_ir::{Hash, StoreError, code};
use std::path::PathBuf;

use crate::database::Outcome;
use crate::tables::{Tables, checked_entity, hash_at};
use crate::{FORMAT, Store};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    /// `None` for a store in memory.
    pub directory: Option<PathBuf>,
    pub format: u32,
    pub file_bytes: u64,
    pub entities: u64,
    pub entity_bytes: u64,
    /// Bindings outside `code/`.
    pub paths: u64,
    pub functions: u64,
    pub programs: u64,
    pub cache_entries: u64,
    pub cache_bytes: u64,
    pub cache_limit: u64,
    /// Why cache entries will not outlast this handle, if they will not.
    pub cache_problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    pub entities: u64,
    pub bindings: u64,
    /// Empty for a sound store.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the database is damaged: {0}")]
    Database(String),
    #[error("the entity {0} does not match its hash")]
    Entity(Hash),
    #[error("`{path}` is bound to {hash}, which is missing")]
    Dangling { path: String, hash: Hash },
    #[error(transparent)]
    Code(code::NamingError),
}

impl Store {
    pub fn info(&self) -> Result<Info, StoreError> {
        self.0.database.run(|tables| {
            let number = |sql: &str| tables.value::<i64>(sql, []).map(|n| n.unwrap_or(0) as u64);
            let count = |table| number(&format!("SELECT count(*) FROM {table}"));
            tables.execute("BEGIN", [])?;
            Ok(Info {
                directory: self.directory().map(PathBuf::from),
                format: FORMAT,
                file_bytes: self.0.database.file_bytes(),
                entities: count("entities")?,
                entity_bytes: number("SELECT ifnull(sum(length(bytes)), 0) FROM entities")?,
                paths: count("tree")?,
                functions: count("code")?,
                programs: count("programs")?,
                cache_entries: count("cache")?,
                cache_bytes: number("SELECT ifnull(sum(length(entry)), 0) FROM cache")?,
                cache_limit: self.0.options.cache_limit,
                cache_problem: self.secret().err().map(|error| error.to_string()),
            })
        })
    }

    /// Checks the database's structure, every entity's hash, every binding, and that functions are
    /// whole and rightly named. Cache entries are not checked, since a bad one is a miss.
    pub fn verify(&self) -> Result<Verification, StoreError> {
        let mut verification = Verification::default();
        let snapshot = self.snapshot()?;
        let checked = snapshot.run(|tables| verification.check(tables)).and_then(|()| {
            let functions = snapshot.list(ribo_ir::CODE)?.into_iter().collect();
            // Anything wrong so far would only be found again.
            if verification.faults.is_empty() {
                let naming = code::check(&functions, &snapshot);
                verification.faults.extend(naming.err().map(Fault::Code));
            }
            Ok(())
        });
        match checked {
            Err(StoreError::Damaged { reason, .. }) => {
                verification.faults.push(Fault::Database(reason));
            }
            other => other?,
        }
        Ok(verification)
    }
}

impl Verification {
    fn check(&mut self, tables: Tables) -> Outcome<()> {
        let findings =
            tables.rows("PRAGMA integrity_check(10)", [], |row| row.get::<_, String>(0))?;
        self.faults.extend(findings.into_iter().filter(|line| line != "ok").map(Fault::Database));

        let mut statement = tables.0.prepare("SELECT hash, bytes FROM entities")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let hash = hash_at(row, 0)?;
            self.entities += 1;
            if checked_entity(hash, row.get_ref(1)?).is_none() {
                self.faults.push(Fault::Entity(hash));
            }
        }

        for table in ["tree", "code"] {
            let count = tables.value::<i64>(&format!("SELECT count(*) FROM {table}"), [])?;
            self.bindings += count.unwrap_or(0) as u64;
            let sql = format!(
                "SELECT path, hash FROM {table} WHERE hash NOT IN (SELECT hash FROM entities)"
            );
            let dangling = |row: &rusqlite::Row| {
                Ok(Fault::Dangling { path: row.get(0)?, hash: hash_at(row, 1)? })
            };
            self.faults.extend(tables.rows(&sql, [], dangling)?);
        }
        Ok(())
    }
}
