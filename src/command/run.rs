//! `ribo run`.

use std::path::PathBuf;

use clap::Args;
use ribo::{Error, Program, Report, Stats};
use serde_json::json;

use super::options::{Execution, Format};
use super::{Context, progress};

#[derive(Args)]
pub struct Run {
    /// A .ribo source, a .rir text IR file or a .ribx bundle
    program: PathBuf,
    /// The arguments of `main`: numbers, true, false, texts, JSON, or @FILE (@- is standard input)
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,

    /// How the result is written [default: a text as it is, anything else as JSON]
    #[arg(long, value_enum, value_name = "FORMAT")]
    output: Option<Format>,
    /// End with a line of statistics, in JSON, on standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    execution: Execution,
}

impl Run {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let program = Program::load(&self.program, &context.open_store()?)?;
        context.terminal.report(program.warnings());

        let mut run = self.execution.for_kind(program.kind());
        run.format = self.output.map(Into::into);
        run.progress = progress::on_terminal();
        let Report { mut result, stats } =
            run.execute(&program, &self.args, &mut context.terminal.out);
        if let Err(error) = &mut result {
            self.execution.explain(error);
        }
        context.terminal.epilogue = self.stats.then(|| statistics(stats, &program));
        result
    }
}

fn statistics(stats: Stats, program: &Program) -> String {
    json!({
        "steps": stats.steps,
        "interpreted_steps": stats.interpreted_steps,
        "compiled": stats.compiled,
        "cached": stats.cached,
        // Nothing is memoized in a run.
        "memo_hits": 0,
        "frontend_skipped": program.was_cached(),
    })
    .to_string()
}
