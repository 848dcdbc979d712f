//! Collects the diagnostics of one compilation, and the sources that spans refer to. It also holds the
//! budget, since running out of that is an error, and ends the search for others.

use std::fmt::Display;
use std::ops::Range;

use ribo_budget::Budget;
use ribo_diagnostics::wording::suggested;
use ribo_diagnostics::{Code, Diagnostic, Label, Source};

use crate::limits;

#[derive(Default)]
pub struct Reporter {
    sources: Vec<Source>,
    reports: Vec<Report>,
    errors: usize,
    /// The positions, among all errors, of those that are not shown.
    hidden: Vec<usize>,
    /// Whether the passes go on after errors, as an editor needs.
    is_tolerant: bool,
    /// Where the parser had to guess, so that an error there may be the guess's fault.
    doubtful: Vec<Span>,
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

pub struct Report {
    /// The place by which reports are put in order.
    span: Span,
    pub diagnostic: Diagnostic,
    pub fixes: Vec<Repair>,
}

/// A change to the sources that follows a diagnostic's advice.
pub struct Repair {
    pub title: String,
    pub edits: Vec<(Span, String)>,
}

/// A diagnostic that has been reported and can still be added to.
pub struct Reported<'a> {
    sources: &'a [Source],
    /// `None` if it is ignored, as all are once the limit on diagnostics is reached.
    report: Option<&'a mut Report>,
}

impl Reporter {
    pub fn within(budget: &Budget) -> Self {
        Self { budget: budget.clone(), ..Self::default() }
    }

    /// One for further work on the same sources.
    pub fn fork(&self, budget: &Budget) -> Self {
        let (sources, is_built_in) = (self.sources.clone(), self.is_built_in.clone());
        Self { sources, is_built_in, ..Self::within(budget) }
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
        let is_hidden = self.hides(span);
        self.hidden.extend(is_hidden.then_some(self.errors));
        self.errors += 1;
        let ordinal = if is_hidden { usize::MAX } else { self.shown_errors() };
        self.add(span, Diagnostic::error(message).classified(code), ordinal)
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported<'_> {
        if self.without_warnings == Some(span.file) {
            return Reported { sources: &self.sources, report: None };
        }
        self.warnings += 1;
        self.add(span, Diagnostic::warning(message).classified(code), self.warnings)
    }

    fn add(&mut self, span: Span, diagnostic: Diagnostic, ordinal: usize) -> Reported<'_> {
        let report = (ordinal <= limits::DIAGNOSTICS).then(|| {
            let source = &self.sources[span.file.0 as usize];
            let diagnostic = diagnostic.with_label(source, span.range(), "");
            self.reports.push_mut(Report { span, diagnostic, fixes: Vec::new() })
        });
        Reported { sources: &self.sources, report }
    }

    /// Takes back all errors but the first `count`. No warning may have followed them.
    pub fn retract_errors_after(&mut self, count: usize) {
        let before = self.shown_errors().min(limits::DIAGNOSTICS);
        self.hidden.truncate(self.hidden.partition_point(|&position| position < count));
        self.errors = count;
        let after = self.shown_errors().min(limits::DIAGNOSTICS);
        self.reports.truncate(self.reports.len() - (before - after));
    }

    fn shown_errors(&self) -> usize {
        self.errors - self.hidden.len()
    }

    /// Until [`Reporter::finish`], no number of errors makes it full.
    pub fn tolerate_errors(&mut self) {
        self.is_tolerant = true;
    }

    /// Later errors that touch `span` are counted, but not shown.
    pub fn doubt(&mut self, span: Span) {
        self.doubtful.push(span);
    }

    pub fn doubt_file(&mut self, file: FileId) {
        self.doubt(Span::of_file(file));
    }

    pub fn doubts_file(&self, file: FileId) -> bool {
        self.doubtful.contains(&Span::of_file(file))
    }

    /// Whether an error at `span` would go unseen, so that its help is not worth a search.
    pub fn hides(&self, span: Span) -> bool {
        let touches =
            |it: &Span| it.file == span.file && it.start <= span.end && span.start <= it.end;
        self.shown_errors() > limits::DIAGNOSTICS || self.doubtful.iter().any(touches)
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
        self.errors > limits::DIAGNOSTICS && !self.is_tolerant || self.budget.is_exhausted()
    }

    /// Takes the diagnostics, in source order. Errors hide warnings, which they often cause. An
    /// exhausted budget hides all else, since the passes were cut short.
    pub fn finish(&mut self) -> Vec<Diagnostic> {
        self.finish_with_fixes().into_iter().map(|report| report.diagnostic).collect()
    }

    pub fn finish_with_fixes(&mut self) -> Vec<Report> {
        let (has_errors, has_more) = (self.errors > 0, self.shown_errors() > limits::DIAGNOSTICS);
        let mut all = std::mem::take(&mut self.reports);
        (self.errors, self.warnings, self.is_tolerant) = (0, 0, false);
        (self.hidden, self.doubtful) = Default::default();
        if let Err(cause) = self.budget.check() {
            let mut diagnostic =
                Diagnostic::error(cause.to_string()).classified(Code::LimitExceeded);
            if let Some(span) = self.last_charged {
                diagnostic = diagnostic.with_label(self.source(span.file), span.range(), "");
            }
            return vec![Report { span: Span::of_file(FileId(0)), diagnostic, fixes: Vec::new() }];
        }
        all.sort_by_key(|report| (report.span.file, report.span.start));
        all.retain(|report| !has_errors || report.diagnostic.is_error());
        if has_more && let Some(last) = all.last_mut() {
            let note = format!("only the first {} errors are shown", limits::DIAGNOSTICS);
            last.diagnostic.notes.push(note);
        }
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

    /// A help that suggests another name also becomes a fix.
    pub fn maybe_help(mut self, help: Option<impl Into<String>>) -> Self {
        let Some(report) = &mut self.report else { return self };
        report.diagnostic.help = help.map(Into::into);
        let span = report.span;
        match report.diagnostic.help.as_deref().and_then(suggested).map(str::to_owned) {
            Some(name) => self.fix(format_args!("Change to `{name}`"), [(span, &name)]),
            None => self,
        }
    }

    /// Offers to replace each span by its text. Without edits it offers nothing.
    pub fn fix(
        mut self,
        title: impl Display,
        edits: impl IntoIterator<Item = (Span, impl Display)>,
    ) -> Self {
        if let Some(report) = &mut self.report {
            let edits = Vec::from_iter(edits.into_iter().map(|(span, it)| (span, it.to_string())));
            report
                .fixes
                .extend((!edits.is_empty()).then(|| Repair { title: title.to_string(), edits }));
        }
        self
    }

    fn edit(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Some(report) = &mut self.report {
            change(&mut report.diagnostic);
        }
        self
    }
}

impl Span {
    /// It covers a file of any length.
    pub fn of_file(file: FileId) -> Span {
        Span { file, start: 0, end: u32::MAX }
    }

    /// Whether `offset` lies in it or at one of its ends.
    pub fn touches(self, file: FileId, offset: u32) -> bool {
        self.file == file && (self.start..=self.end).contains(&offset)
    }

    /// The empty span just before this one.
    pub fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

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
