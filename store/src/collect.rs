//! Garbage collection: mark and sweep.
//!
//! The roots are the tree outside `code/`, and the pins of running processes. An entity leads to
//! every hash in its data and to the function that it looks up. Most marking is done beforehand,
//! so writers wait only while the changes since then are marked and the rest is swept.

use foldhash::HashSet;
use ribo_ir::{Hash, Node, StoreError, code, path};

use crate::Store;
use crate::database::Outcome;
use crate::tables::{Tables, hash_at};

/// What a collection freed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub entities: u64,
    /// The size of those entities.
    pub bytes: u64,
    pub functions: u64,
    pub programs: u64,
}

impl Store {
    /// Frees all that neither the tree nor a running process can reach, and shrinks the file.
    /// If something reachable is damaged, nothing is freed.
    pub fn gc(&self) -> Result<Collected, StoreError> {
        let collected = self.collect(0)?;
        self.0.database.run(compact)?;
        // A reader that still needs the log keeps it, which is no error.
        let empty_log =
            |tables: Tables| Ok(tables.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?);
        self.0.database.briefly(empty_log)?;
        Ok(collected)
    }

    /// Also keeps the programs that were installed within the last `recent_bytes`.
    pub(crate) fn collect(&self, recent_bytes: i64) -> Result<Collected, StoreError> {
        self.0.database.run(|tables| {
            let mut marks = Marks::default();
            let mut mark = || {
                let oldest = tables.last_position("programs")?.saturating_sub(recent_bytes);
                let recent = "SELECT hash FROM programs WHERE position > ?";
                let mut roots = tables.hashes(recent, [oldest])?;
                roots.extend(tables.hashes("SELECT hash FROM tree", [])?);
                roots.extend(self.0.lease.all_pins()?);
                marks.extend(tables, roots)
            };
            tables.execute("BEGIN", [])?;
            mark()?;
            tables.execute("COMMIT", [])?;
            tables.execute("BEGIN IMMEDIATE", [])?;
            let sweeping = self.0.lease.begin_sweep()?;
            mark()?;
            let collected = sweep(tables, &marks.live)?;
            tables.execute("COMMIT", [])?;
            drop(sweeping);
            Ok(collected)
        })
    }
}

#[derive(Default)]
struct Marks {
    live: HashSet<Hash>,
    /// What was looked for in vain, and may have been written since.
    absent: HashSet<Hash>,
    unbound: HashSet<String>,
}

impl Marks {
    fn extend(&mut self, tables: Tables, mut work: Vec<Hash>) -> Outcome<()> {
        work.extend(self.absent.drain());
        for path in self.unbound.drain() {
            work.extend(tables.binding(&path)?);
        }
        while let Some(hash) = work.pop() {
            if self.live.contains(&hash) || self.absent.contains(&hash) {
                continue;
            }
            let Some(entity) = tables.entity(hash)? else {
                self.absent.insert(hash);
                continue;
            };
            self.live.insert(hash);
            entity.data().visit_hashes(&mut |hash| work.push(hash));
            if let Some(Node::LookupTree { path, .. }) = Node::decode(&entity)
                && let Some(path) = path::normalize(&path).filter(|path| code::is_code(path))
            {
                match tables.binding(&path)? {
                    Some(body) => work.push(body),
                    None => _ = self.unbound.insert(path),
                }
            }
        }
        Ok(())
    }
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
    let pages = |pragma| tables.value::<i64>(pragma, []).map(Option::unwrap_or_default);
    if pages("PRAGMA freelist_count")? * 10 > pages("PRAGMA page_count")? {
        tables.0.execute_batch("VACUUM")?;
    }
    Ok(())
}
