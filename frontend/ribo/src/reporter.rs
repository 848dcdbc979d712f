//! Collects the diagnostics of one compilation, and the sources that spans refer to. It also holds the
//! budget, since running out of that is an error, and ends the search for others.

use std::ops::Range;

use ribo_budget::Budget;
use ribo_diagnostics::{Code, Diagnostic, Label, Source};

use crate::limits;

#[derive(Default)]
pub struct Reporter {
    sources: Vec<Source>,
    /// Each with its place, by which they are put in order.
    diagnostics: Vec<(Span, Diagnostic)>,
    errors: usize,
    warnings: usize,
    budget: Budget,
    /// For each file, whether it was added free of charge. No such file is blamed for the budget.
    is_built_in: Vec<bool>,
    /// A file that the reader of the diagnostics did not write.
    without_warnings: Option<FileId>,
    /// Where the last charge was made, which is the place to blame for an exhausted budget.
    last_charged: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

/// A diagnostic that has been reported and can still be added to.
pub struct Reported<'a> {
    sources: &'a [Source],
    /// `None` if it is ignored, as all are once the limit on diagnostics is reached.
    diagnostic: Option<&'a mut Diagnostic>,
}

impl Reporter {
    pub fn within(budget: &Budget) -> Self {
        Self { budget: budget.clone(), ..Self::default() }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn set_budget(&mut self, budget: &Budget) {
        (self.budget, self.last_charged) = (budget.clone(), None);
    }

    /// Charges the memory for what is made of the source at `span`.
    #[inline]
    pub fn charge(&mut self, bytes: usize, span: Span) {
        if !self.budget.is_exhausted() {
            self.blame(span);
            self.budget.allocate(bytes);
        }
    }

    /// Does work that the user's source cannot make larger, and that must not be cut short.
    pub fn uncharged<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::take(&mut self.budget), self.last_charged);
        self.is_built_in.resize(self.sources.len(), false);
        let result = work(self);
        self.is_built_in.resize(self.sources.len(), true);
        (self.budget, self.last_charged) = outer;
        result
    }

    /// Blames `span` for an exhausted budget.
    pub fn blame(&mut self, span: Span) {
        if self.is_built_in.get(span.file.0 as usize) != Some(&true) {
            self.last_charged = Some(span);
        }
    }

    pub fn add_source(&mut self, source: Source) -> FileId {
        let file = FileId(self.sources.len() as u32);
        // The bytes as they were read, this copy, and the names and texts that are interned.
        self.charge(3 * source.text().len(), Span { file, start: 0, end: 0 });
        self.sources.push(source);
        file
    }

    /// Adds a file's content, and tells whether it is text. If not, that is reported.
    pub fn add_file(&mut self, name: &str, bytes: &[u8]) -> (FileId, bool) {
        let file = self.add_source(Source::new(name, String::from_utf8_lossy(bytes)));
        let Err(error) = str::from_utf8(bytes) else { return (file, true) };
        let start = error.valid_up_to() as u32;
        self.error(
            Code::Encoding,
            Span { file, start, end: start },
            "this file is not valid UTF-8",
        )
        .help("save it as UTF-8");
        (file, false)
    }

    pub fn ignore_warnings_in(&mut self, file: FileId) {
        self.without_warnings = Some(file);
    }

    pub fn forget_sources_from(&mut self, first: FileId) {
        self.sources.truncate(first.0 as usize);
    }

    pub fn source(&self, file: FileId) -> &Source {
        &self.sources[file.0 as usize]
    }

    pub fn text(&self, span: Span) -> &str {
        &self.source(span.file).text()[span.range()]
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported<'_> {
        self.errors += 1;
        self.add(span, Diagnostic::error(message).classified(code), self.errors)
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported<'_> {
        if self.without_warnings == Some(span.file) {
            return Reported { sources: &self.sources, diagnostic: None };
        }
        self.warnings += 1;
        self.add(span, Diagnostic::warning(message).classified(code), self.warnings)
    }

    fn add(&mut self, span: Span, diagnostic: Diagnostic, ordinal: usize) -> Reported<'_> {
        let diagnostic = (ordinal <= limits::DIAGNOSTICS).then(|| {
            let source = &self.sources[span.file.0 as usize];
            let diagnostic = diagnostic.with_label(source, span.range(), "");
            &mut self.diagnostics.push_mut((span, diagnostic)).1
        });
        Reported { sources: &self.sources, diagnostic }
    }

    /// Takes back all errors but the first `count`. No warning may have followed them.
    pub fn retract_errors_after(&mut self, count: usize) {
        let kept = |errors: usize| errors.min(limits::DIAGNOSTICS);
        self.diagnostics.truncate(self.diagnostics.len() - (kept(self.errors) - kept(count)));
        self.errors = count;
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether there is an error, or the budget is exhausted.
    pub fn has_failed(&self) -> bool {
        self.errors > 0 || self.budget.is_exhausted()
    }

    /// Whether further errors would go unseen, so that looking for them is wasted work.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.errors > limits::DIAGNOSTICS || self.budget.is_exhausted()
    }

    /// Takes the diagnostics, in source order. Errors hide warnings, which they often cause. An
    /// exhausted budget hides all else, since the passes were cut short.
    pub fn finish(&mut self) -> Vec<Diagnostic> {
        if let Err(cause) = self.budget.check() {
            (self.diagnostics, self.errors, self.warnings) = (Vec::new(), 0, 0);
            let error = Diagnostic::error(cause.to_string()).classified(Code::LimitExceeded);
            let Some(span) = self.last_charged else { return vec![error] };
            return vec![error.with_label(self.source(span.file), span.range(), "")];
        }
        let is_full = self.is_full();
        self.diagnostics.sort_by_key(|(span, _)| (span.file, span.start));
        let mut all: Vec<_> = self.diagnostics.drain(..).map(|(_, each)| each).collect();
        all.retain(|diagnostic| self.errors == 0 || diagnostic.is_error());
        if is_full && let Some(last) = all.last_mut() {
            last.notes.push(format!("only the first {} errors are shown", limits::DIAGNOSTICS));
        }
        (self.errors, self.warnings) = (0, 0);
        all
    }
}

impl Reported<'_> {
    /// Says what is wrong at the diagnostic's own place.
    pub fn label(self, message: impl Into<String>) -> Self {
        self.edit(|diagnostic| diagnostic.labels[0].message = message.into())
    }

    /// Points at a second place.
    pub fn also(self, span: Span, message: impl Into<String>) -> Self {
        let source = self.sources[span.file.0 as usize].clone();
        let label = Label { source, range: span.range(), message: message.into() };
        self.edit(|diagnostic| diagnostic.labels.push(label))
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        self.edit(|diagnostic| diagnostic.notes.push(note.into()))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help))
    }

    pub fn maybe_help(self, help: Option<impl Into<String>>) -> Self {
        self.edit(|diagnostic| diagnostic.help = help.map(Into::into))
    }

    fn edit(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Some(diagnostic) = &mut self.diagnostic {
            change(diagnostic);
        }
        self
    }
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}
