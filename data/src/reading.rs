//! What the caller asks of the reading of a file, and what it hears of it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::quoted;

use crate::Encoding;

/// Items between two reports of progress.
const REPORT_EVERY: u64 = 1 << 13;

#[derive(Clone, Default)]
pub struct ReadOptions {
    pub encoding: Encoding,
    pub progress: Option<Arc<dyn Progress>>,
    /// Hears of what was read, but may not be what was meant.
    pub on_warning: Option<fn(&Diagnostic)>,
}

/// Hears how the reading of a file goes.
pub trait Progress: Send + Sync {
    /// Called every few thousand rows or elements.
    fn advance(&self, file: &str, items: u64);

    /// The file has been read, or refused.
    fn finish(&self);
}

/// The reading of one input.
#[derive(Default)]
pub(crate) struct Reading<'a> {
    name: &'a str,
    progress: Option<&'a dyn Progress>,
    items: Cell<u64>,
    warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Reading<'a> {
    pub fn new(name: &'a str, options: &'a ReadOptions) -> Self {
        Self { name, progress: options.progress.as_deref(), ..Self::default() }
    }

    #[inline]
    pub fn count_item(&self) {
        self.items.update(|items| items + 1);
        if self.items.get().is_multiple_of(REPORT_EVERY) {
            self.progress.inspect(|progress| progress.advance(self.name, self.items.get()));
        }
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

    /// Ends the report of progress, and gives the warnings.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.progress.inspect(|progress| progress.finish());
        self.warnings.into_inner()
    }
}
