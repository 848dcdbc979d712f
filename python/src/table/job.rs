//! Runs a function on a range of rows, with the limits holding for each row.
//!
//! Rows go through the [`Kernel`] a *vector* at a time, and the whole vector gets the limits of one
//! row. If it stays within them, then so did each of its rows. If it fails for any reason, its rows
//! are run again as ordinary calls, which finds the row at fault if there is one. Running a row twice
//! must not be seen, so a function with effects gets only ordinary calls.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use ribo::foreign::Foreign;
use ribo::{Error, Limits, Script};
use ribo_data::View;
use ribo_runtime::convert::{Converted, Ty};

use super::builder::Builder;
use super::column::Column;
use super::kernel::Kernel;
use super::plan::Plan;
use crate::HEAP;
use crate::call::Call;
use crate::charge::Charge;

/// The arrays of a vector of this many rows stay in the processor's cache.
const MAX_VECTOR: usize = 2048;
/// A task ends early once its results take this much.
const MAX_RESULT_BYTES: usize = 16 << 20;
/// Ordinary calls between two looks at whether the work is still wanted.
const CALLS_PER_CHECK: usize = 64;

pub struct Job {
    pub script: Script,
    pub name: String,
    pub limits: Limits,
    pub plan: Plan,
    pub kernel: Option<Arc<Kernel>>,
    /// It is empty.
    pub results: Builder,
    /// Whether the result is a struct, whose fields become the columns.
    pub is_struct: bool,
}

/// Some rows of one batch of the input.
pub struct Task {
    pub columns: Arc<[Column]>,
    pub rows: Range<usize>,
    /// How many rows the batches before this one have.
    pub offset: usize,
}

/// The results for the first rows of a task, and why the next row failed if it did.
pub struct Progress {
    pub results: RecordBatch,
    pub failure: Option<Error>,
}

/// How many rows a vector may have, which one thread learns as it goes.
pub struct VectorSize {
    rows: usize,
    /// Successes until it doubles.
    wait: u32,
    has_failed: bool,
}

struct Row<'a> {
    job: &'a Job,
    columns: &'a [Column],
    row: usize,
    results: &'a mut Builder,
}

impl Job {
    pub fn run(&self, task: &Task, size: &mut VectorSize) -> Progress {
        let (mut results, mut failure) = (self.results.clone(), None);
        results.reserve(task.rows.len());
        let mut ordinary_until = 0;
        while results.len() < task.rows.len() && results.bytes() < MAX_RESULT_BYTES {
            let start = task.rows.start + results.len();
            let kernel = self.kernel.as_ref().filter(|_| start >= ordinary_until && size.rows > 1);
            if (kernel.is_some() || results.len().is_multiple_of(CALLS_PER_CHECK))
                && Call::with_current(|call| call.is_some_and(Call::is_interrupted))
            {
                failure = Some(ribo::Fault::interrupted().into());
                break;
            }
            let outcome = match kernel {
                Some(kernel) => {
                    let vector = start..task.rows.end.min(start + size.rows);
                    match kernel.run(&task.columns, vector.clone(), self.limits, &mut results) {
                        Err(error) if error.code() != Some(ribo::codes::INTERRUPTED) => {
                            ordinary_until = vector.end;
                            size.failed();
                            continue;
                        }
                        outcome => outcome,
                    }
                }
                None => self.call(task, start, &mut results),
            };
            match outcome {
                Ok(()) if start >= ordinary_until => size.succeeded(),
                Ok(()) => {}
                Err(error) => {
                    failure = Some(in_row(error, task.offset + start));
                    break;
                }
            }
        }
        Progress { results: self.finish(results), failure }
    }

    fn call(&self, task: &Task, row: usize, results: &mut Builder) -> Result<(), Error> {
        let (function, before) = (self.script.function(&self.name)?, results.len());
        let mut row = Row { job: self, columns: &task.columns, row, results };
        function.call_foreign(HEAP, &mut row).inspect_err(|_| row.results.truncate(before))
    }

    pub fn finish(&self, results: Builder) -> RecordBatch {
        let (options, array) =
            (RecordBatchOptions::new().with_row_count(Some(results.len())), results.finish());
        let (fields, columns) = match array.as_struct_opt().filter(|_| self.is_struct) {
            Some(array) => (array.fields().clone(), array.columns().to_vec()),
            None => {
                (vec![Field::new("value", array.data_type().clone(), true)].into(), vec![array])
            }
        };
        RecordBatch::try_new_with_options(Schema::new(fields).into(), columns, &options)
            .expect("the fields are those of the columns")
    }
}

impl Foreign for Row<'_> {
    fn argument(&mut self, position: usize, ty: Ty<'_>) -> Converted {
        self.job.plan.argument(self.columns, self.row, position, ty)
    }

    fn result(&mut self, result: View<'_>) -> Converted<()> {
        self.results.push(result.value(), result.ty(), &mut Charge::default())
    }
}

/// It starts small, so that a vector of slow rows does not spend a whole limit for nothing.
impl Default for VectorSize {
    fn default() -> Self {
        Self { rows: 2, wait: 0, has_failed: false }
    }
}

impl VectorSize {
    /// Keeps the work that is lost on vectors that turn out too large to a few percent.
    const PATIENCE: u32 = 32;

    fn succeeded(&mut self) {
        self.wait = self.wait.saturating_sub(1);
        if self.wait == 0 {
            self.rows = MAX_VECTOR.min(2 * self.rows);
            self.wait = if self.has_failed { Self::PATIENCE } else { 0 };
        }
    }

    fn failed(&mut self) {
        *self = Self { rows: self.rows / 2, wait: Self::PATIENCE, has_failed: true };
    }
}

/// Rows count from 1 in all of ribo's messages, and from 0 in Python.
pub fn in_row(mut error: Error, index: usize) -> Error {
    let diagnostic = match &mut error {
        Error::Input(diagnostic) => &mut **diagnostic,
        Error::Failed(failure) => &mut failure.diagnostic,
        _ => return error,
    };
    diagnostic.message.insert_str(0, &format!("row {} (index {index}): ", index + 1));
    error
}
