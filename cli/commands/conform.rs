//! `ribo conform`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use ribo::{Diagnostic, Error, Limits};
use ribo_diagnostics::wording::{cut, quoted};
use ribo_engine::vector::{Expectation, Vector};
use serde_json::json;

use crate::context::Context;
use crate::options::{Tier, seconds, size};
use crate::terminal::read_line;

#[derive(Args)]
pub struct Conform {
    /// One vector a line, in JSON; - is standard input
    file: PathBuf,
    /// How the vectors are executed
    #[arg(long, value_enum, default_value_t)]
    tier: Tier,
    /// The heap limit of each vector
    #[arg(long, value_name = "SIZE", value_parser = size, default_value = "1G")]
    memory: usize,
    /// The wall-clock limit of each vector
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    timeout: Duration,
}

impl Conform {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let unreadable = |error| Error::unreadable(&self.file, &error);
        let mut input: Box<dyn BufRead> = match self.file.to_str() {
            Some("-") => Box::new(io::stdin().lock()),
            _ => Box::new(BufReader::new(File::open(&self.file).map_err(unreadable)?)),
        };
        let lines = std::iter::from_fn(|| read_line(&mut input).transpose());
        for (index, line) in lines.enumerate() {
            let line = line.map_err(unreadable)?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty()
                && let Some(fault) = self.evaluate(line, context)?
            {
                let message = format!("{}:{}: {fault}", self.file.display(), index + 1);
                context.terminal.report(&[Diagnostic::error(message)]);
            }
        }
        Ok(())
    }

    /// Prints the vector's outcome, and tells what is wrong with it or with the vector.
    fn evaluate(&self, line: &str, context: &mut Context) -> Result<Option<String>, Error> {
        let vector = serde_json::from_str::<Vector>(line).map_err(|error| error.to_string());
        let bounds =
            Limits { memory: Some(self.memory), timeout: Some(self.timeout), ..Limits::default() };
        let (report, vector) = match vector
            .and_then(|it| Ok((it.run(self.tier.into(), bounds)?, it)))
        {
            Ok(both) => both,
            Err(reason) => return Ok(Some(format!("this is not a vector: {}", cut(&reason, 200)))),
        };
        let printed =
            serde_json::to_string(&report).map_err(|error| Error::Output(error.into()))?;
        context.terminal.print(printed)?;
        Ok((!vector.accepts(&report)).then(|| {
            let expected = vector.expect.as_ref().unwrap_or(&report.outcome);
            let expected = outcome(expected, vector.steps.unwrap_or(report.steps));
            format!(
                "{} gave {}, but expects {expected}",
                quoted(&vector.id),
                outcome(&report.outcome, report.steps)
            )
        }))
    }
}

fn outcome(outcome: &Expectation, steps: u64) -> String {
    format!("{} in {steps} steps", cut(&json!(outcome).to_string(), 200))
}
