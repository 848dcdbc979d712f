//! What the caller asks of the reading of a file, and what it hears of it.

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::sync::Arc;

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::quoted;
use ribo_runtime::{Fault, limits};

use crate::{Encoding, Error};

#[derive(Clone, Default)]
pub struct ReadOptions {
    /// Without one, a file's name and its start tell.
    pub format: Option<InputFormat>,
    pub encoding: Encoding,
    pub progress: Option<Arc<dyn Progress>>,
    /// Hears of what was read, but may not be what was meant.
    pub on_warning: Option<fn(&Diagnostic)>,
    /// How many threads read a file. By default, one for each processor, up to eight.
    pub threads: Option<NonZeroUsize>,
    /// About how much a thread reads at a time. Neither this nor `threads` changes any result.
    pub chunk_bytes: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    Json,
    JsonLines,
    Csv,
    Tsv,
    /// An element for each line, which is read as an argument would be.
    Lines,
}

/// Hears how the reading of a file goes.
pub trait Progress: Send + Sync {
    /// Called every few thousand rows or elements.
    fn advance(&self, file: &str, items: u64);

    /// The file has been read, or refused.
    fn finish(&self);
}

/// Is called before the reader waits for a pipe.
pub type BeforeWaiting<'a> = &'a dyn Fn() -> Result<(), Fault>;

/// The reading of one file.
pub(crate) struct Reading<'a> {
    pub name: String,
    pub options: &'a ReadOptions,
    /// Only a stream has this.
    pub before_waiting: Option<BeforeWaiting<'a>>,
    items: Cell<u64>,
    warnings: RefCell<Vec<Diagnostic>>,
    has_explained_wait: Cell<bool>,
}

impl<'a> Reading<'a> {
    pub fn new(
        name: &str,
        options: &'a ReadOptions,
        before_waiting: Option<BeforeWaiting<'a>>,
    ) -> Self {
        let (items, warnings, has_explained_wait) = Default::default();
        Self { name: name.into(), options, before_waiting, items, warnings, has_explained_wait }
    }

    pub fn is_stream(&self) -> bool {
        self.before_waiting.is_some()
    }

    #[inline]
    pub fn count_items(&self, count: usize) {
        /// Items between two reports of progress.
        const PERIOD: u64 = 1 << 13;
        let before = self.items.replace(self.items.get() + count as u64);
        if before / PERIOD < self.items.get() / PERIOD {
            self.options.progress.as_ref().inspect(|it| it.advance(&self.name, self.items.get()));
        }
    }

    /// Runs `read`, which waits for a pipe unless that `is_ready`. Waiting takes none of the time limit.
    pub fn wait_unless<T>(&self, is_ready: bool, read: impl FnOnce() -> T) -> Result<T, Fault> {
        if is_ready {
            return Ok(read());
        }
        self.before_waiting.map_or(Ok(()), |before| before())?;
        Ok(limits::waiting(read))
    }

    pub fn failure(&self, fault: Fault) -> Error {
        Error::about(&self.name, fault.into())
    }

    /// Warns of an optional field that no row has. `noun` is "column" or "key".
    pub fn warn_of_absent(&self, field: &str, noun: &str, nearest: Option<&str>) {
        let message = format!(
            "{}: no {noun} matches the optional field {}, so it is `None` in every row",
            self.name,
            quoted(field)
        );
        let help = nearest.map(|nearest| format!("the nearest {noun} is {}", quoted(nearest)));
        self.warnings.borrow_mut().push(Diagnostic { help, ..Diagnostic::warning(message) });
    }

    /// Says once why a stream holds back rows that have arrived, which would look like a hang.
    pub fn explain_wait(&self, reason: impl std::fmt::Display) {
        if self.is_stream() && !self.has_explained_wait.replace(true) {
            let message = format!("{}: waiting for more rows, since {reason}", self.name);
            self.options.on_warning.inspect(|warn| warn(&Diagnostic::warning(message)));
        }
    }

    pub fn forget_warnings(&self) {
        self.warnings.take();
    }

    /// Takes away the report of progress, and gives the warnings so far.
    pub fn report(&self) {
        self.options.progress.as_ref().inspect(|progress| progress.finish());
        let warnings = self.warnings.take();
        self.options.on_warning.inspect(|warn| warnings.iter().for_each(warn));
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.forget_warnings();
        self.report();
    }
}
