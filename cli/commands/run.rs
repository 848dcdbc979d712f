//! `ribo run`.

use std::path::PathBuf;

use clap::Args;
use ribo::{Error, Kind, Program, Report, Stats};
use serde_json::json;

use super::forth;
use crate::context::Context;
use crate::options::{DataFiles, Execution, Format};
use crate::watchdog::Watchdog;

/// The options that say how ribo itself evaluates.
const LOCAL_ONLY: [&str; 6] = ["blocks", "stats", "tier", "loops", "code_cache", "depth"];

#[derive(Args)]
pub struct Run {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// The arguments of `main`: numbers, true, false, texts, JSON, or @FILE (@- is standard input)
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,

    /// For Forth: keep saved blocks in this file
    #[arg(long, value_name = "FILE")]
    blocks: Option<PathBuf>,
    /// Have this peer of the entity system run it, on its own tree and with its own handlers
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = LOCAL_ONLY)]
    peer: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

/// The options that a standalone executable takes too.
#[derive(Args)]
pub struct Settings {
    /// How the result is written [default: a text as it is, anything else as JSON]
    #[arg(long, value_enum, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    files: DataFiles,
    /// End with a line of statistics, in JSON, on standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    execution: Execution,
}

impl Run {
    pub fn execute(mut self, context: &mut Context) -> Result<(), Error> {
        let (report, was_cached) = self.start(context)?;
        match &report.result {
            // The notes say that it happened on the peer, where ribo's options raise no limit.
            Err(Error::Failed(failure))
                if self.peer.is_some() && !failure.diagnostic.notes.is_empty() =>
            {
                report.result
            }
            _ => self.settings.conclude(report, was_cached, context),
        }
    }

    /// Also tells whether the frontend was skipped.
    fn start(&mut self, context: &mut Context) -> Result<(Report, bool), Error> {
        if Kind::of(&self.program) == Kind::Forth && self.peer.is_none() {
            ribo::forth::refuse_arguments(&self.args)?;
            return Ok((
                forth::run(&self.program, &self.settings.execution, self.blocks.clone(), context),
                false,
            ));
        }
        if self.blocks.is_some() {
            return Err(Error::input("`--blocks` is for a .fth, .4th or .fs file"));
        }
        let program = self.settings.execution.load(&self.program, context)?;
        let report = match &self.peer {
            Some(address) => {
                Report { result: self.on_peer(address, &program, context), stats: Stats::default() }
            }
            None => self.settings.run(&program, &self.args, context),
        };
        Ok((report, program.was_cached()))
    }

    fn on_peer(
        &self,
        address: &str,
        program: &Program,
        context: &mut Context,
    ) -> Result<(), Error> {
        let seed = ribo::store::users_secret("identity")
            .map_err(|error| Error::input(format!("cannot use your key for peers: {error}")))?;
        let run = self.settings.for_program(program);
        let _watchdog = Watchdog::start(run.limits.timeout);
        context.terminal.out.distrust();
        run.execute_on(address, &seed, program, &self.args, &mut context.terminal.out)
    }
}

impl Settings {
    fn for_program(&self, program: &Program) -> ribo::Run {
        let (format, read_options) = (self.output.map(Into::into), self.files.options());
        ribo::Run { format, read_options, ..self.execution.for_kind(program.kind()) }
    }

    pub(super) fn run(
        &self,
        program: &Program,
        arguments: &[String],
        context: &mut Context,
    ) -> Report {
        let run = self.for_program(program);
        let _watchdog = Watchdog::start(run.limits.timeout);
        run.execute(program, arguments, &mut context.terminal.out)
    }

    pub(super) fn conclude(
        &self,
        report: Report,
        was_cached: bool,
        context: &mut Context,
    ) -> Result<(), Error> {
        let Report { mut result, stats } = report;
        if let Err(error) = &mut result {
            self.execution.explain(error);
        }
        context.terminal.epilogue = self.stats.then(|| statistics(stats, was_cached));
        result
    }
}

fn statistics(stats: Stats, was_cached: bool) -> String {
    json!({
        "steps": stats.steps,
        "interpreted_steps": stats.interpreted_steps,
        "compiled": stats.compiled,
        "cached": stats.cached,
        "evicted": stats.evicted,
        "decisions": format!("0x{:016x}", stats.decisions),
        "memo_hits": stats.memo_hits,
        "frontend_skipped": was_cached,
    })
    .to_string()
}
