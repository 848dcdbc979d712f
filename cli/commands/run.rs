//! `ribo run`.

use std::path::PathBuf;

use clap::Args;
use ribo::{Error, Kind, Program, Report, Stats};
use serde_json::json;

use super::forth;
use crate::context::Context;
use crate::options::{DataFiles, Execution, Format};
use crate::watchdog::Watchdog;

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
        self.settings.conclude(report, was_cached, context)
    }

    /// Also tells whether the frontend was skipped.
    fn start(&mut self, context: &mut Context) -> Result<(Report, bool), Error> {
        if Kind::of(&self.program) == Kind::Forth {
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
        Ok((self.settings.run(&program, &self.args, context), program.was_cached()))
    }
}

impl Settings {
    pub(super) fn run(
        &self,
        program: &Program,
        arguments: &[String],
        context: &mut Context,
    ) -> Report {
        let mut run = self.execution.for_kind(program.kind());
        run.format = self.output.map(Into::into);
        run.read_options = self.files.options();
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
