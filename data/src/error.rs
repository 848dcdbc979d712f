//! Why data could not be read or written.

use std::io;
use std::ops::Range;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_runtime::Fault;
use ribo_runtime::convert::ConvertError;

#[derive(Debug)]
pub enum Error {
    /// The data is malformed, or does not fit its type.
    Refused(Box<Diagnostic>),
    /// The evaluation failed, as by meeting a limit.
    Failed(Fault),
    Output(io::Error),
}

impl Error {
    /// `subject` is what the message calls the data.
    pub fn about(subject: &str, error: ConvertError) -> Self {
        match error.into_diagnostic(subject) {
            Ok(diagnostic) => diagnostic.into(),
            Err(fault) => {
                Fault::new(fault.code().to_owned(), format!("{subject}: {}", fault.message()))
                    .into()
            }
        }
    }

    /// As [`Error::about`], and shows the place in `text`, which is called `name`.
    pub(crate) fn within(subject: &str, name: &str, text: &str, error: ConvertError) -> Self {
        Self::labelled(subject, error, |range| Source::excerpt(name, text, range))
    }

    /// The same for a `text` that comes after so many lines and characters of the file `name`.
    pub(crate) fn after(
        name: &str,
        skipped: (usize, usize),
        text: &str,
        error: ConvertError,
    ) -> Self {
        Self::labelled(name, error, |range| {
            let (source, range) = Source::excerpt(name, text, range);
            (source.after(skipped), range)
        })
    }

    /// A file may be huge, so the diagnostic keeps only an `excerpt` around the place.
    fn labelled(
        subject: &str,
        mut error: ConvertError,
        excerpt: impl FnOnce(Range<usize>) -> (Source, Range<usize>),
    ) -> Self {
        match (error.take_range().map(excerpt), Self::about(subject, error)) {
            (Some((source, range)), Self::Refused(diagnostic)) => {
                diagnostic.with_label(&source, range, "").into()
            }
            (_, other) => other,
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}
