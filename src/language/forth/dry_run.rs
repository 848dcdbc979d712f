//! Finding out what a Forth file defines, without letting it do anything.
//!
//! A file's own words take part in compiling it, so they have to run. They run with no input, no
//! output and no block file, and a long call is cut short.

use std::io;
use std::path::Path;
use std::time::Duration;

use ribo_engine::{Limits, Tier};
use ribo_forth::Listing;
use ribo_ir::Artifact;

use super::{Forth, Session, Stream};
use crate::Error;
use crate::language::{Task, read_text};

/// The steps that the calls of one file share. Each may take a part of what is left.
const ALLOWANCE: u64 = 100_000_000;
/// The text interpreter takes a step a word, and only a loop through `>IN` needs many more.
const SPARE_WORDS: u64 = 10_000_000;
const TIMEOUT: Duration = Duration::from_secs(60);

/// Fails with the errors in the text of the file at `path`.
pub fn check(path: &Path, task: &Task) -> Result<(), Error> {
    dry_run(path, task, |_| Ok(()))
}

/// The file's colon definitions as exported functions, and its text.
pub fn build(path: &Path, task: &Task) -> Result<Artifact, Error> {
    dry_run(path, task, |session| {
        session.system.artifact().map_err(|error| session.failure(&error))
    })
}

/// The name and the inferred stack effect of each colon definition.
pub fn outline(path: &Path, task: &Task) -> Result<Vec<Listing>, Error> {
    dry_run(path, task, |session| Ok(session.system.listings()))
}

fn dry_run<T>(
    path: &Path,
    task: &Task,
    then: impl FnOnce(&mut Session<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let text = read_text(path, task)?;
    let steps = Some(text.len() as u64 + SPARE_WORDS);
    let Limits { memory, timeout, .. } = task.limits_of_part();
    let limits = Limits { steps, depth: None, memory, timeout: timeout.or(Some(TIMEOUT)) };
    let forth = Forth { tier: Tier::Interp, limits, ..Forth::default() };
    let mut nowhere = Stream { input: io::empty(), output: io::sink() };
    let report = forth.session(&path.display().to_string(), &mut nowhere, |session| {
        session.engine.ration_calls(ALLOWANCE);
        match &session.system.check(&text)[..] {
            [] => then(session),
            errors => Err(Error::Program(errors.iter().map(|it| session.diagnostic(it)).collect())),
        }
    });
    report.result
}
