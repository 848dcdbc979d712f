//! `ribo install`, `uninstall` and `watch`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use ribo::{Change, Diagnostic, Engine, Error, Kind, Limits, Run, Settled};
use ribo_diagnostics::wording::{count, quoted};
use serde_json::json;

use crate::context::Context;
use crate::options::{Execution, Resources, Tier, explained};

#[derive(Args)]
pub struct Install {
    /// A .ribo source, a .rir text IR file or a .ribx bundle
    program: PathBuf,
    /// For IR: install the root expression at PATH, with its result at PATH/result
    #[arg(long, value_name = "PATH")]
    at: Option<String>,
    /// End with a line of statistics, in JSON, on standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    execution: Execution,
}

#[derive(Args)]
pub struct Uninstall {
    /// The program whose cells to stop
    #[arg(required_unless_present = "at")]
    program: Option<PathBuf>,
    /// Stop only the cell whose result or expression is at PATH
    #[arg(long, value_name = "PATH")]
    at: Option<String>,
    #[command(flatten)]
    resources: Resources,
}

#[derive(Args)]
pub struct Watch {
    /// Watch only this path and those below it
    prefix: Option<String>,
}

/// The options of a write to the tree, which may run cells.
#[derive(Args)]
pub struct Writing {
    /// How the cells that depend on it are executed
    #[arg(long, value_enum, default_value_t)]
    tier: Tier,
    /// End with a line of statistics, in JSON, on standard error
    #[arg(long)]
    stats: bool,
}

/// How many failing cells a write or an installation shows.
const SHOWN_FAILURES: usize = 5;

impl Install {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let Run { tier, limits, grants, memoizes, .. } =
            self.execution.for_kind(Kind::of_file(&self.program));
        // A cell runs inside other people's writes, so it must end, as a bundle must.
        let bounds = Kind::Bundle.default_limits();
        let (steps, timeout) = (limits.steps.or(bounds.steps), limits.timeout.or(bounds.timeout));
        let engine = Engine::with_store(context.open_store()?).with_tier(tier).with_memo(memoizes);
        let engine = engine.with_grants(grants).with_limits(Limits { steps, timeout, ..limits });
        let explained = |mut error| {
            self.execution.explain(&mut error);
            error
        };
        let script =
            self.execution.resources.compile(&self.program, |_| engine.load(&self.program))?;
        context.terminal.report(script.warnings());
        let settled = match &self.at {
            Some(path) => engine.install_at(path, &script),
            None => engine.install(&script),
        };
        let settled = settled.map_err(explained)?;
        // A cell that fails is installed all the same, and recovers when its inputs do.
        context.terminal.mention(&failures(&engine, &settled));
        context.terminal.epilogue = self.stats.then(|| statistics(&settled));
        Ok(())
    }
}

impl Uninstall {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        // A bundle that could be installed must not be too large to be read again.
        let engine = Engine::with_store(context.open_store()?)
            .with_limits(self.resources.for_kind(Kind::Source));
        let (removed, refusal) = match (self.at, self.program) {
            (Some(path), _) => {
                (engine.uninstall_at(&path)?, format!("no cell is installed at {}", quoted(&path)))
            }
            (None, program) => {
                let script = engine.load(program.unwrap_or_default()).map_err(explained)?;
                (engine.uninstall(&script)?, "none of the program's cells is installed".into())
            }
        };
        if removed.is_empty() { Err(Error::input(refusal)) } else { Ok(()) }
    }
}

impl Watch {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let engine = Engine::with_store(context.open_store()?);
        let mut watch = engine.watch(&self.prefix.unwrap_or_default())?;
        context.terminal.out.distrust();
        loop {
            for Change { path, json } in watch.wait(Duration::MAX)? {
                let rest =
                    json.map_or("\"removed\":true".into(), |json| format!("\"value\":{json}"));
                context.terminal.print(format_args!("{{\"path\":{},{rest}}}", json!(path)))?;
            }
            context.terminal.out.flush().map_err(Error::Output)?;
        }
    }
}

impl Writing {
    pub fn execute(
        self,
        context: &mut Context,
        write: impl FnOnce(&Engine) -> Result<Settled, Error>,
    ) -> Result<(), Error> {
        let engine = Engine::with_store(context.open_store()?).with_tier(self.tier.into());
        let settled = write(&engine)?;
        context.terminal.mention(&failures(&engine, &settled));
        context.terminal.epilogue = self.stats.then(|| statistics(&settled));
        Ok(())
    }
}

fn failures(engine: &Engine, settled: &Settled) -> Vec<Diagnostic> {
    let failure = |path: &String| {
        let Err(Error::Failed(failure)) = engine.get::<serde::de::IgnoredAny>(path) else {
            return None;
        };
        let (code, message) = (failure.fault.code(), failure.fault.message());
        let warning =
            Diagnostic::warning(format!("the cell at {} holds an error: {message}", quoted(path)));
        Some(Diagnostic { labels: failure.diagnostic.labels, ..warning.with_code(code) })
    };
    let mut shown = Vec::from_iter(settled.failed.iter().take(SHOWN_FAILURES).filter_map(failure));
    let others = settled.failed.len().saturating_sub(SHOWN_FAILURES);
    shown.extend(
        (others > 0)
            .then(|| Diagnostic::warning(format!("{} failed too", count(others, "other cell")))),
    );
    shown
}

fn statistics(settled: &Settled) -> String {
    let Settled { evaluated, memo_hits, failed } = settled;
    json!({ "evaluated": evaluated, "failed": failed.len(), "memo_hits": memo_hits }).to_string()
}
