//! A session at ribo's prompt, without the terminal. `docs/repl.md` describes what may be typed.
//!
//! An input changes the session only if all of it succeeds, and nothing runs twice.

use std::io::Write;

use ribo::language::{Task, read_source};
use ribo::{Diagnostic, Error, Limits, Run};
use ribo_diagnostics::Source;
use ribo_frontend::{Checked, ReplSession};
use ribo_store::Store;

use super::commands;
use super::variables::Variables;

pub struct Session {
    pub checker: ReplSession,
    variables: Variables,
    inputs: usize,
    limits: Limits,
}

#[derive(Default)]
pub struct Reply {
    pub warnings: Vec<Diagnostic>,
    pub quits: bool,
}

impl Session {
    /// The limits of `run` hold for each input, and `store` has the tree.
    pub fn new(run: Run, store: Store) -> Self {
        let (checker, limits) = (ReplSession::default(), run.limits);
        Self { checker, variables: Variables::new(run, store), inputs: 0, limits }
    }

    /// Takes a command, or items and statements. What they print, and their value, go to `output`.
    pub fn enter(&mut self, text: &str, output: &mut dyn Write) -> Result<Reply, Error> {
        if text.trim().is_empty() {
            return Ok(Reply::default());
        }
        self.inputs += 1;
        if let Some(command) = text.trim().strip_prefix(':') {
            return self.command(command, output);
        }
        let (source, task) = (self.source(text), self.task());
        let mut checked = check(&mut self.checker, source, &task)
            .map_err(|error| commands::suggest(text, error))?;
        let runnable = checked.to_run().map_err(|errors| task.refusal(Error::Program(errors)))?;
        let shown = runnable.map(|it| self.variables.run(it, output)).transpose()?.flatten();
        let warnings = checked.keep();
        shown.map_or(Ok(()), |shown| writeln!(output, "{shown}")).map_err(Error::Output)?;
        Ok(Reply { warnings, quits: false })
    }

    /// Whether several lines can be entered as one input. If not, as when they lack their `;`s,
    /// they are best entered one by one.
    pub fn is_one_input(&self, text: &str) -> bool {
        ReplSession::parses(text, self.task().budget())
    }

    /// The budget for compiling one input.
    pub fn task(&self) -> Task {
        Task::compiling(self.limits)
    }

    pub fn source(&self, text: &str) -> Source {
        Source::new(format!("<input {}>", self.inputs), text)
    }
}

pub fn check<'a>(
    checker: &'a mut ReplSession,
    source: Source,
    task: &Task,
) -> Result<Checked<'a>, Error> {
    let checked = checker.check(source, |path| read_source(path, task), task.budget());
    checked.map_err(|errors| task.refusal(Error::Program(errors)))
}
