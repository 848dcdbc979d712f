//! What leaves the evaluation: printed lines, failures, and accesses to the host's memory.

use std::convert::Infallible;

use crate::evaluation::Evaluation;
use crate::fault::{Fault, Result, codes, cut};
use crate::limits;
use crate::linear_memory::LinearMemory;

pub(super) fn print(evaluation: &mut Evaluation<'_>, line: &str) -> Result<()> {
    show(evaluation, line, |evaluation| evaluation.host.print(line))
}

pub(super) fn eprint(evaluation: &mut Evaluation<'_>, line: &str) -> Result<()> {
    show(evaluation, line, |evaluation| evaluation.host.eprint(line))
}

/// Counts a line, and writes it unless the host saw it before the run started again.
fn show(
    evaluation: &mut Evaluation<'_>,
    line: &str,
    write: impl FnOnce(&mut Evaluation<'_>) -> Result<()>,
) -> Result<()> {
    evaluation.meter.charge(0)?;
    limits::work(1024 + line.len())?;
    evaluation.lines.printed += 1;
    if evaluation.lines.printed <= evaluation.lines.shown {
        return Ok(());
    }
    evaluation.lines.shown += 1;
    // A failure may be caught, and a second run would not meet it.
    write(evaluation).inspect_err(|_| evaluation.has_looked_outside = true)
}

pub(super) fn raise(code: &str, message: &str) -> Result<Infallible> {
    /// A failure lives outside the heap, and so outside its limit.
    const MAX_CHARACTERS: usize = 4096;
    limits::work(code.len().max(message.len()).min(MAX_CHARACTERS))?;
    Err(Fault::new(cut(code, MAX_CHARACTERS).into_owned(), cut(message, MAX_CHARACTERS)))
}

/// The host's memory, for an access within the budget. Without one, every address is out of range.
pub(super) fn memory<'a>(evaluation: &'a mut Evaluation<'_>) -> Result<&'a LinearMemory> {
    evaluation.meter.charge(0)?;
    let absent = || Fault::new(codes::INDEX_OUT_OF_RANGE, "the host gives no memory");
    evaluation.host.memory().ok_or_else(absent)
}
