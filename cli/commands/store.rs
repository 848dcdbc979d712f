//! `ribo store`.

use clap::Subcommand;
use ribo::{Diagnostic, Error, Store};

use crate::context::Context;

const SHOWN_FAULTS: usize = 10;

#[derive(Subcommand)]
pub enum Action {
    /// Check every hash and binding
    #[command(after_help = "Example:\n  ribo store verify")]
    Verify,
    /// Free what neither the tree nor a running program can reach
    #[command(after_help = "Example:\n  ribo store gc")]
    Gc,
    /// Show the store's place and sizes
    #[command(after_help = "Example:\n  ribo store info --store ./scratch")]
    Info,
}

impl Action {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let store = context.open_store()?;
        context.terminal.print(match self {
            Self::Verify => verify(&store)?,
            Self::Gc => {
                let freed = store.gc()?;
                format!("freed {} ({})", entities(freed.entities), size(freed.bytes))
            }
            Self::Info => info(&store)?,
        })
    }
}

fn verify(store: &Store) -> Result<String, Error> {
    let found = store.verify()?;
    if found.faults.is_empty() {
        return Ok(format!("the store is sound: checked {}", entities(found.entities)));
    }
    let mut notes: Vec<_> =
        found.faults.iter().take(SHOWN_FAULTS).map(ToString::to_string).collect();
    notes.extend(
        found.faults.get(SHOWN_FAULTS + 1..).map(|rest| format!("and {} more", rest.len() + 1)),
    );
    Err(Diagnostic { notes, ..Diagnostic::error("the store is damaged") }.into())
}

fn info(store: &Store) -> Result<String, Error> {
    let info = store.info()?;
    let cache = format!(
        "{} in {} entries, of at most {}",
        size(info.cache_bytes),
        info.cache_entries,
        size(info.cache_limit)
    );
    let lines = [
        ("place", info.directory.unwrap_or_default().display().to_string()),
        ("format", info.format.to_string()),
        ("size", size(info.file_bytes)),
        ("entities", format!("{} ({})", info.entities, size(info.entity_bytes))),
        ("paths", info.paths.to_string()),
        ("programs", info.programs.to_string()),
        ("functions", info.functions.to_string()),
        ("cache", info.cache_problem.map_or(cache, |problem| format!("not kept: {problem}"))),
    ];
    Ok(lines.map(|(name, value)| format!("{name:<10} {value}")).join("\n"))
}

fn entities(count: u64) -> String {
    format!("{count} {}", if count == 1 { "entity" } else { "entities" })
}

fn size(bytes: u64) -> String {
    match bytes.max(1).ilog(1024).min(3) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / 1024_f64.powi(power as i32))
        }
    }
}
