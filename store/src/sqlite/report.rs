//! What the database holds, and whether it is sound.

use super::database::Purpose;
use super::failure::Outcome;
use super::files::{DATABASE, LOG};
use super::tables::{Tables, checked_entity, hash_at};
use super::{Sqlite, secret};
use crate::FORMAT;
use crate::backend::Result;
use crate::report::{Fault, Info, Verification};

pub(super) fn info(Sqlite { database, options, .. }: &Sqlite) -> Result<Info> {
    database.run(Purpose::Read, |tables| {
        let number = |sql: &str| tables.value::<i64>(sql, []).map(|n| n.unwrap_or(0) as u64);
        let count = |table| number(&format!("SELECT count(*) FROM {table}"));
        tables.execute("BEGIN", [])?;
        Ok(Info {
            directory: Some(database.files.name().into()),
            format: FORMAT,
            file_bytes: database.files.size_of(DATABASE) + database.files.size_of(LOG),
            entities: count("entities")?,
            entity_bytes: number("SELECT ifnull(sum(length(bytes)), 0) FROM entities")?,
            paths: count("tree")?,
            functions: count("code")?,
            programs: count("programs")?,
            cache_entries: count("cache")?,
            cache_bytes: number("SELECT ifnull(sum(length(entry)), 0) FROM cache")?,
            cache_limit: options.cache_limit,
            cache_problem: secret::load(options.secret_file.as_deref())
                .err()
                .map(|error| error.to_string()),
        })
    })
}

pub(super) fn verify(tables: Tables, verification: &mut Verification) -> Outcome<()> {
    let findings = tables.rows("PRAGMA integrity_check(10)", [], |row| row.get::<_, String>(0))?;
    verification
        .faults
        .extend(findings.into_iter().filter(|line| line != "ok").map(Fault::Database));

    let mut statement = tables.0.prepare("SELECT hash, bytes FROM entities")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let hash = hash_at(row, 0)?;
        verification.entities += 1;
        if checked_entity(hash, row.get_ref(1)?).is_none() {
            verification.faults.push(Fault::Entity(hash));
        }
    }

    for table in ["tree", "code"] {
        let count = tables.value::<i64>(&format!("SELECT count(*) FROM {table}"), [])?;
        verification.bindings += count.unwrap_or(0) as u64;
        let sql =
            format!("SELECT path, hash FROM {table} WHERE hash NOT IN (SELECT hash FROM entities)");
        let dangling =
            |row: &rusqlite::Row| Ok(Fault::Dangling { path: row.get(0)?, hash: hash_at(row, 1)? });
        verification.faults.extend(tables.rows(&sql, [], dangling)?);
    }
    Ok(())
}
