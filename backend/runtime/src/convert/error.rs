//! Why a value could not be converted, and where in the input that was.

use std::fmt::{self, Write};
use std::ops::Range;

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::{cut, quoted};

use super::{Ty, TyKind};
use crate::fault::{Fault, codes};
use crate::value::Value;

pub type Converted<T = Value> = Result<T, ConvertError>;

/// The most steps that are shown of the path to a nested value.
const SHOWN_STEPS: usize = 8;

/// It is one word, so that the readers' results stay small.
#[derive(Debug)]
pub struct ConvertError(Box<Details>);

#[derive(Debug, Default)]
struct Details {
    message: String,
    /// Set if it was the evaluation that failed, as by running out of memory or time.
    fault: Option<Fault>,
    row: Option<usize>,
    /// The path to the value, innermost first. Of a long one, only the innermost steps and the
    /// outermost one are kept.
    path: Vec<Step>,
    /// The whole length of the path.
    depth: usize,
    range: Option<Range<usize>>,
    help: Option<String>,
}

#[derive(Debug)]
enum Step {
    Field(String),
    Index(usize),
}

impl ConvertError {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    #[cold]
    pub fn mismatch(expected: Ty<'_>, found: &str) -> Self {
        match expected.content().kind {
            TyKind::Opaque(what) => Self::new(format!("{what} cannot be read from data")),
            _ => Self::new(format!("expected {}, found {found}", expected.describe())),
        }
    }

    /// A mismatch with what someone typed.
    #[cold]
    pub fn unexpected(expected: Ty<'_>, typed: &str) -> Self {
        Self::mismatch(expected, &if typed.is_empty() { "nothing".into() } else { quoted(typed) })
    }

    #[cold]
    pub fn out_of_range(expected: Ty<'_>, number: &str) -> Self {
        Self::new(format!("{} is out of range for {}", quoted(number), expected.describe()))
    }

    /// Whether the data is at fault, so that another way of reading it may succeed. If not, the
    /// evaluation has failed, and nothing else may be tried.
    pub fn is_mismatch(&self) -> bool {
        self.0.fault.is_none()
    }

    /// For trying several readings of one input: a mismatch is `None`, and a fault is still an error.
    pub fn tolerate<T>(outcome: Converted<T>) -> Converted<Option<T>> {
        outcome.map(Some).or_else(|error| if error.is_mismatch() { Ok(None) } else { Err(error) })
    }

    /// As [`ConvertError::tolerate`], for a caller whose only errors are faults.
    #[cold]
    pub fn into_mismatch<T>(self) -> Result<Option<T>, Fault> {
        self.0.fault.map_or(Ok(None), Err)
    }

    /// Of the errors of two readings, the one that got further into the data, or else the second.
    pub(super) fn or_further(self, second: Self) -> Self {
        if second.is_mismatch() && self.0.depth > second.0.depth { self } else { second }
    }

    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    #[cold]
    pub fn in_field(self, name: &str) -> Self {
        self.inside(Step::Field(cut(name, 40).into()))
    }

    #[cold]
    pub fn in_element(self, index: usize) -> Self {
        self.inside(Step::Index(index))
    }

    fn inside(mut self, step: Step) -> Self {
        self.0.path.truncate(SHOWN_STEPS);
        self.0.path.push(step);
        self.0.depth += 1;
        self
    }

    pub fn in_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Calls the position in an outermost array a row, counted from 1.
    pub fn with_rows(mut self) -> Self {
        match self.0.path.pop_if(|step| matches!(step, Step::Index(_))) {
            Some(Step::Index(index)) => {
                self.0.depth -= 1;
                self.in_row(index + 1)
            }
            _ => self,
        }
    }

    /// Points at these bytes of the input, unless a part of them has been pointed at.
    pub fn at(mut self, range: Range<usize>) -> Self {
        self.0.range.get_or_insert(range);
        self
    }

    /// Takes away the bytes that it points at.
    pub fn take_range(&mut self) -> Option<Range<usize>> {
        self.0.range.take()
    }

    /// As the failure of a program. `subject` is what the message calls the value.
    pub fn into_fault(self, subject: &str) -> Fault {
        match self.into_diagnostic(subject) {
            Ok(Diagnostic { message, help, .. }) => {
                let help = help.map(|help| format!("; {help}")).unwrap_or_default();
                Fault::new(codes::TYPE_MISMATCH, message + &help)
            }
            Err(fault) => fault,
        }
    }

    /// As the refusal of an input, unless it was the evaluation that failed.
    pub fn into_diagnostic(self, subject: &str) -> Result<Diagnostic, Fault> {
        let Details { message, fault, row, path, depth, help, .. } = *self.0;
        fault.map_or(Ok(()), Err)?;
        let row = row.map(|row| format!("row {row}"));
        let field = (depth > 0).then(|| format!("field `{}`", written(&path, depth)));
        let place = Vec::from_iter([Some(subject.to_owned()), row, field].into_iter().flatten());
        Ok(Diagnostic { help, ..Diagnostic::error(format!("{}: {message}", place.join(", "))) })
    }
}

/// As `items[2].price`, with only the end of a long path.
fn written(path: &[Step], depth: usize) -> String {
    let mut text = String::from(if depth > SHOWN_STEPS { "…" } else { "" });
    for step in path.iter().take(SHOWN_STEPS).rev() {
        _ = match step {
            Step::Field(name) if text.is_empty() => write!(text, "{name}"),
            Step::Field(name) => write!(text, ".{name}"),
            Step::Index(index) => write!(text, "[{index}]"),
        };
    }
    text
}

impl fmt::Display for ConvertError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.fault.as_ref().map_or(&self.0.message, Fault::message))
    }
}

impl std::error::Error for ConvertError {}

impl From<Fault> for ConvertError {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Box::new(Details { fault: Some(fault), ..Details::default() }))
    }
}

impl serde::ser::Error for ConvertError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(cut(&message.to_string(), 300))
    }
}

impl serde::de::Error for ConvertError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        serde::ser::Error::custom(message)
    }
}
