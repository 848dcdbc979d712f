//! Mark-and-sweep garbage collection of the database.
//!
//! Most marking is done beforehand, so writers wait only while the changes since then are marked
//! and the rest is swept.

use std::sync::atomic::Ordering;

use foldhash::HashSet;
use ribo_ir::Hash;

use super::Sqlite;
use super::database::Purpose;
use super::failure::Outcome;
use super::tables::{Tables, hash_at};
use crate::backend::Result;
use crate::mark::{Marks, is_collection_due};
use crate::report::Collected;

/// A handle looks at the store's size on its first overwrite, and then after every so many bytes.
const BYTES_BETWEEN_CHECKS: u64 = 256 << 10;

pub(super) fn collect_and_shrink(store: &Sqlite) -> Result<Collected> {
    let collected = collect(store, 0, Purpose::Write)?;
    store.database.run(Purpose::Write, compact)?;
    // A reader that still needs the log keeps it, which is no error.
    store.database.checkpoint().map(|_| collected)
}

/// The file does not shrink, since the next writes will use the room again.
pub(super) fn collect_if_due(store: &Sqlite, written_bytes: u64) -> Result<()> {
    // A removal writes next to nothing, and counts as a little.
    let spend = |left: u64| left.checked_sub(written_bytes.max(256));
    if store.unchecked_bytes.try_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok() {
        return Ok(());
    }
    store.unchecked_bytes.store(BYTES_BETWEEN_CHECKS, Ordering::Relaxed);
    let is_due = store.database.run(Purpose::Write, |tables| {
        let used = used_bytes(tables)?;
        let is_due = is_collection_due(used, 0) && is_collection_due(used, kept_bytes(tables)?);
        // Recorded first, so that other writers do not start too, and a failure is not repeated.
        if is_due {
            tables.write(|| record_kept_bytes(tables))?;
        }
        Ok(is_due)
    })?;
    if is_due {
        collect(store, recent_program_bytes(store), Purpose::Write)?;
    }
    Ok(())
}

/// How many bytes of the latest programs an automatic collection keeps.
pub(super) fn recent_program_bytes(store: &Sqlite) -> i64 {
    (store.options.program_limit / 2).clamp(1, i64::MAX as u64) as i64
}

/// Also keeps the programs that were installed within the last `recent_bytes`.
pub(super) fn collect(store: &Sqlite, recent_bytes: i64, purpose: Purpose) -> Result<Collected> {
    store.database.run(purpose, |tables| {
        let mut marks = Marks::default();
        let mut mark = || {
            let oldest = tables.last_position("programs")?.saturating_sub(recent_bytes);
            let mut roots =
                tables.hashes("SELECT hash FROM programs WHERE position > ?", [oldest])?;
            roots.extend(tables.hashes("SELECT hash FROM tree", [])?);
            roots.extend(store.lease.all_pins()?);
            marks.extend(roots, |hash| tables.entity(hash), |path| tables.binding(path))
        };
        tables.execute("BEGIN", [])?;
        mark()?;
        tables.execute("COMMIT", [])?;
        tables.execute("BEGIN IMMEDIATE", [])?;
        let sweeping = store.lease.begin_sweep()?;
        mark()?;
        let collected = sweep(tables, &marks.live)?;
        record_kept_bytes(tables)?;
        tables.execute("COMMIT", [])?;
        drop(sweeping);
        Ok(collected)
    })
}

fn sweep(tables: Tables, live: &HashSet<Hash>) -> Outcome<Collected> {
    // Gives the number of dead rows and their summed `size`. A damaged hash is dead too.
    let sweep_table = |table: &str, key: &str, size: &str| -> Outcome<(u64, u64)> {
        let select = format!("SELECT hash, {key}, {size} FROM {table}");
        let mut statement = tables.0.prepare(&select)?;
        let mut rows = statement.query([])?;
        let (mut dead, mut bytes) = (Vec::<rusqlite::types::Value>::new(), 0);
        while let Some(row) = rows.next()? {
            if !hash_at(row, 0).is_ok_and(|hash| live.contains(&hash)) {
                dead.push(row.get(1)?);
                bytes += row.get::<_, i64>(2)? as u64;
            }
        }
        let delete = format!("DELETE FROM {table} WHERE {key} = ?");
        dead.iter().try_for_each(|key| tables.execute(&delete, [key]).map(drop))?;
        Ok((dead.len() as u64, bytes))
    };
    let (entities, bytes) = sweep_table("entities", "rowid", "length(bytes)")?;
    let (functions, _) = sweep_table("code", "path", "0")?;
    let (programs, _) = sweep_table("programs", "position", "0")?;
    Ok(Collected { entities, bytes, functions, programs })
}

/// Rewrites the file if a tenth of it is free.
fn compact(tables: Tables) -> Outcome<()> {
    if pragma(tables, "freelist_count")? * 10 > pragma(tables, "page_count")? {
        tables.0.execute_batch("VACUUM")?;
        tables.write(|| record_kept_bytes(tables))?;
    }
    Ok(())
}

fn used_bytes(tables: Tables) -> Outcome<u64> {
    let pages = pragma(tables, "page_count")?.saturating_sub(pragma(tables, "freelist_count")?);
    Ok(pages * pragma(tables, "page_size")?)
}

/// The bytes in use after the last collection. The table is optional in format 1.
fn kept_bytes(tables: Tables) -> Outcome<u64> {
    if !tables.0.table_exists(None, "last_collection")? {
        return Ok(0);
    }
    Ok(tables.value::<i64>("SELECT kept_bytes FROM last_collection", [])?.unwrap_or(0) as u64)
}

fn record_kept_bytes(tables: Tables) -> Outcome<()> {
    tables
        .execute("CREATE TABLE IF NOT EXISTS last_collection (kept_bytes INTEGER NOT NULL)", [])?;
    let sql = "REPLACE INTO last_collection (rowid, kept_bytes) VALUES (1, ?)";
    tables.execute(sql, [used_bytes(tables)? as i64]).map(drop)
}

fn pragma(tables: Tables, name: &str) -> Outcome<u64> {
    Ok(tables.value::<i64>(&format!("PRAGMA {name}"), [])?.unwrap_or(0) as u64)
}
