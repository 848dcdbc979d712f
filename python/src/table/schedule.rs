//! Spreads a stream of batches over threads, and gives their results in order.
//!
//! Work goes in *rounds*. Each reads a bounded part of the input, cuts it into tasks, and starts
//! threads that take one task after another. No thread outlives its round, so nothing runs while
//! nobody asks for results, and there is no pool for `fork` to lose.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use arrow_array::{Array, RecordBatch, StructArray};
use arrow_data::transform::MutableArrayData;
use pyo3::prelude::*;
use ribo::Error;

use super::column::Column;
use super::job::{Job, Progress, Task, VectorSize, in_row};
use super::source::Source;
use crate::call::{Call, Mode, SIGNAL_PERIOD};
use crate::error::exception;

const MAX_TASK_ROWS: usize = 1 << 16;
/// With this many, little time is lost at the end of a round, while one thread waits for another.
const TASKS_PER_THREAD: usize = 32;
/// A round reads no longer than this, which also bounds the memory that its input takes.
const READING_TIME: Duration = Duration::from_millis(5);
/// No further task starts while the results that wait to be taken are this large.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// Results that are smaller together are joined.
const SMALL_BATCH_BYTES: usize = 256 << 10;

pub struct Schedule {
    job: Job,
    /// With one, the thread that asks for results does the work, and handlers can be called.
    threads: usize,
    input: Option<Source>,
    rows_read: usize,
    /// In the order of the rows.
    queue: VecDeque<Piece>,
}

enum Piece {
    Waiting(Task),
    Done(RecordBatch),
    Failed(Error, Option<PyErr>),
}

impl Schedule {
    pub fn new(job: Job, threads: usize, input: Source) -> Self {
        Self { job, threads, input: Some(input), rows_read: 0, queue: VecDeque::new() }
    }

    /// After a failure it gives nothing more.
    pub fn next(&mut self, py: Python<'_>, handlers: &Py<PyAny>) -> PyResult<Option<RecordBatch>> {
        let next = self.advance(py, handlers);
        if next.is_err() {
            (self.input, self.queue) = Default::default();
        }
        next
    }

    fn advance(&mut self, py: Python<'_>, handlers: &Py<PyAny>) -> PyResult<Option<RecordBatch>> {
        loop {
            py.check_signals()?;
            match self.queue.pop_front() {
                Some(Piece::Done(batch)) => return Ok(Some(self.joined_with_next(batch))),
                Some(Piece::Failed(error, raised)) => return Err(exception(py, &error, raised)),
                Some(Piece::Waiting(task)) if self.threads == 1 => {
                    self.run_here(py, handlers, task)
                }
                Some(waiting) => {
                    self.queue.push_front(waiting);
                    self.run_on_threads(py)?;
                }
                None if self.input.is_none() => return Ok(None),
                // The input may be made by Python code, on this thread or on another.
                None => py.detach(|| self.read()),
            }
        }
    }

    fn read(&mut self) {
        // Reading no more than was read before lets the first results out early.
        let wanted = self.rows_read.clamp(1, self.threads * TASKS_PER_THREAD * MAX_TASK_ROWS);
        let (started, mut batches, mut rows, mut failure) = (Instant::now(), Vec::new(), 0, None);
        while rows < wanted
            && (batches.is_empty() || started.elapsed() < READING_TIME)
            && let Some(input) = &mut self.input
        {
            match input.next_batch() {
                Ok(Some(batch)) if let Some(null) = first_null(&batch) => {
                    rows += batches.push_mut(batch.slice(0, null)).len();
                    let error = Error::input("the whole row is null");
                    (self.input, failure) = (None, Some(in_row(error, self.rows_read + rows)));
                }
                Ok(Some(batch)) => rows += batches.push_mut(batch).len(),
                end => (self.input, failure) = (None, end.err()),
            }
        }
        let tasks = if self.threads == 1 { 1 } else { self.threads * TASKS_PER_THREAD / 4 };
        let task_rows = rows.div_ceil(tasks).clamp(1, MAX_TASK_ROWS);
        for batch in batches {
            let columns: Arc<[Column]> = self.job.plan.columns(&batch).into();
            self.queue.extend((0..batch.len()).step_by(task_rows).map(|start| {
                let rows = start..batch.len().min(start + task_rows);
                Piece::Waiting(Task { columns: columns.clone(), rows, offset: self.rows_read })
            }));
            self.rows_read += batch.len();
        }
        self.queue.extend(failure.map(|error| Piece::Failed(error, None)));
    }

    fn run_here(&mut self, py: Python<'_>, handlers: &Py<PyAny>, task: Task) {
        let call = Call::new(py, handlers, Mode::Blocking);
        let progress = call.run(|| self.job.run(&task, &mut VectorSize::default()));
        let pieces = Vec::from_iter(Piece::after(task, progress, call.take_raised(py)));
        pieces.into_iter().rev().for_each(|piece| self.queue.push_front(piece));
    }

    fn run_on_threads(&mut self, py: Python<'_>) -> PyResult<()> {
        let (mut tasks, mut bytes) = (Vec::new(), 0);
        for piece in &self.queue {
            match piece {
                Piece::Waiting(task) => tasks.push(task),
                Piece::Done(batch) => bytes += batch.get_array_memory_size(),
                Piece::Failed(..) => break,
            }
        }
        let round = Round {
            job: &self.job,
            slots: Vec::from_iter(tasks.into_iter().map(|task| (task, Slot::default()))),
            next: 0.into(),
            waiting_bytes: bytes.into(),
        };
        py.detach(|| round.run(self.threads))?;
        let outcomes =
            Vec::from_iter(round.slots.into_iter().map(|(_, it)| it.progress.into_inner()));
        let mut outcomes = outcomes.into_iter();
        for piece in std::mem::take(&mut self.queue) {
            match piece {
                Piece::Waiting(task) => match outcomes.next().flatten() {
                    Some(progress) => self.queue.extend(Piece::after(task, progress, None)),
                    None => self.queue.push_back(Piece::Waiting(task)),
                },
                other => self.queue.push_back(other),
            }
        }
        Ok(())
    }

    fn joined_with_next(&mut self, first: RecordBatch) -> RecordBatch {
        let (mut bytes, mut batches) = (first.get_array_memory_size(), vec![first]);
        while let Some(Piece::Done(next)) = self.queue.front() {
            bytes += next.get_array_memory_size();
            if bytes > SMALL_BATCH_BYTES {
                break;
            }
            batches.push(next.clone());
            self.queue.pop_front();
        }
        if batches.len() == 1 {
            return batches.remove(0);
        }
        let parts = Vec::from_iter(batches.into_iter().map(|it| StructArray::from(it).into_data()));
        let mut joined = MutableArrayData::new(parts.iter().collect(), false, 0);
        for (index, part) in parts.iter().enumerate() {
            joined.try_extend(index, 0, part.len()).expect("small arrays fit their offsets");
        }
        StructArray::from(joined.freeze()).into()
    }
}

/// A stream of structs, unlike a table, can have such a row. Its cells hold anything.
fn first_null(batch: &StructArray) -> Option<usize> {
    batch.nulls().filter(|nulls| nulls.null_count() > 0)?.iter().position(|is_valid| !is_valid)
}

impl Piece {
    /// What takes the place of a task that was run.
    fn after(
        mut task: Task,
        progress: Progress,
        raised: Option<PyErr>,
    ) -> impl Iterator<Item = Self> {
        let Progress { results, failure } = progress;
        task.rows.start += results.num_rows();
        let rest = match failure {
            Some(error) => Some(Self::Failed(error, raised)),
            None => (!task.rows.is_empty()).then_some(Self::Waiting(task)),
        };
        (results.num_rows() > 0).then_some(Self::Done(results)).into_iter().chain(rest)
    }
}

struct Round<'a> {
    job: &'a Job,
    slots: Vec<(&'a Task, Slot)>,
    next: AtomicUsize,
    waiting_bytes: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    progress: OnceLock<Progress>,
    /// Set after Ctrl-C, or when an earlier row has failed.
    is_unwanted: AtomicBool,
}

impl Round<'_> {
    /// This thread only waits, so that it is free to look for signals.
    fn run(&self, threads: usize) -> PyResult<()> {
        thread::scope(|scope| {
            let (working, all_ended) = mpsc::channel::<()>();
            for started in 0..threads.min(self.slots.len()) {
                let working = working.clone();
                let work = move || (self.work(), drop(working));
                match thread::Builder::new().name("ribo".into()).spawn_scoped(scope, work) {
                    Err(refusal) if started == 0 => return Err(refusal.into()),
                    _ => {}
                }
            }
            drop(working);
            while all_ended.recv_timeout(SIGNAL_PERIOD) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| self.abandon_from(0))?;
            }
            Ok(())
        })
    }

    fn work(&self) {
        let mut size = VectorSize::default();
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some((task, slot)) = self.slots.get(index) else { return };
            let is_full =
                index > 0 && self.waiting_bytes.load(Ordering::Relaxed) > MAX_WAITING_BYTES;
            if is_full || slot.is_unwanted.load(Ordering::Relaxed) {
                return;
            }
            let progress = Call::worker(&slot.is_unwanted).run(|| self.job.run(task, &mut size));
            self.waiting_bytes
                .fetch_add(progress.results.get_array_memory_size(), Ordering::Relaxed);
            if progress.failure.is_some() {
                self.abandon_from(index + 1);
            }
            _ = slot.progress.set(progress);
        }
    }

    fn abandon_from(&self, index: usize) {
        self.slots[index..]
            .iter()
            .for_each(|(_, it)| it.is_unwanted.store(true, Ordering::Relaxed));
    }
}
