//! Errors and warnings as plain data. A diagnostic owns the sources that it points into, so it can
//! be kept, sent and rendered long after the compilation that made it.

mod code;
pub mod lines;
mod misleading;
mod render;
mod serialize;
mod source;
pub mod wording;

use std::fmt;
use std::ops::Range;

use serde::Serialize;

pub use code::Code;
pub use misleading::Misleading;
pub use source::Source;

/// A message about a program or its input, with the places that it concerns.
///
/// ```
/// use ribo_diagnostics::{Diagnostic, Source};
///
/// let source = Source::new("rates.csv", "rate\nhigh\n");
/// let diagnostic = Diagnostic::error("expected a number").with_label(&source, 5..9, "found a word");
/// assert!(diagnostic.to_string().contains("rates.csv:2:1"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The name of a [`Code`], or a run-time failure's code such as `division_by_zero`.
    pub code: Option<String>,
    /// Whether it is rendered with its code, as a failure is, since scripts can raise and test those.
    #[serde(skip)]
    pub shows_code: bool,
    pub message: String,
    /// The first label is the place of the fault; the others give context.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// A remark on a range of bytes in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub source: Source,
    pub range: Range<usize>,
    pub message: String,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: None,
            shows_code: false,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn with_code(mut self, code: impl Into<String>) -> Self {
        (self.code, self.shows_code) = (Some(code.into()), true);
        self
    }

    /// Gives it a code that is not rendered, unless it has one.
    pub fn classified(mut self, code: Code) -> Self {
        self.code.get_or_insert_with(|| code.name().into());
        self
    }

    pub fn with_label(
        mut self,
        source: &Source,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Self {
        self.labels.push(Label { source: source.clone(), range, message: message.into() });
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with its source lines, ending in a newline. `Display` gives it without colour.
    pub fn render(&self, colour: bool) -> String {
        render::render(self, colour)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
