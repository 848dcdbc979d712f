//! Why a value could not be read, and where in the input that was.

use std::fmt::{self, Write};
use std::ops::Range;

use ribo_diagnostics::wording::{count, cut, list, quoted};
use ribo_diagnostics::{Diagnostic, Source};
use ribo_engine::{Fault, codes};

use super::schema::{Form, Ty};
use crate::Error;

/// The most steps shown of the way to a nested value.
const SHOWN_STEPS: usize = 8;

/// It is one word, so that the readers' results stay small.
#[derive(Debug)]
pub struct Problem(Box<Details>);

#[derive(Debug, Default)]
struct Details {
    message: String,
    /// Set if it was the evaluation that failed, by running out of memory or time.
    fault: Option<Fault>,
    row: Option<usize>,
    /// The way to the value, innermost first.
    steps: Vec<Step>,
    range: Option<Range<usize>>,
    help: Option<String>,
}

#[derive(Debug)]
pub(super) enum Step {
    Field(String),
    Index(usize),
}

impl Problem {
    #[cold]
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    #[cold]
    pub(super) fn mismatch(expected: Ty<'_>, found: &str) -> Self {
        match expected.form {
            Form::Opaque(what) => Self::new(format!("{what} cannot be read from data")),
            _ => Self::new(format!("expected {}, found {found}", describe(expected))),
        }
    }

    /// A mismatch with what someone typed.
    #[cold]
    pub(super) fn unexpected(expected: Ty<'_>, typed: &str) -> Self {
        Self::mismatch(expected, &if typed.is_empty() { "nothing".into() } else { quoted(typed) })
    }

    #[cold]
    pub(super) fn out_of_range(expected: Ty<'_>, number: &str) -> Self {
        Self::new(format!("{} is out of range for {}", quoted(number), describe(expected)))
    }

    pub(super) fn saying(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    pub(super) fn inside(mut self, step: Step) -> Self {
        self.0.steps.push(step);
        self
    }

    #[cold]
    pub(super) fn in_field(self, name: &str) -> Self {
        self.inside(Step::Field(name.to_owned()))
    }

    pub(super) fn in_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Calls the position in an outermost array a row, counted from 1.
    pub(super) fn with_rows(mut self) -> Self {
        match self.0.steps.pop_if(|step| matches!(step, Step::Index(_))) {
            Some(Step::Index(index)) => self.in_row(index + 1),
            _ => self,
        }
    }

    /// The bytes of the input that it concerns.
    pub(super) fn at(mut self, range: Range<usize>) -> Self {
        self.0.range = Some(range);
        self
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// As the failure of a program, which is at fault for `subject`.
    pub(crate) fn into_fault(self, subject: &str) -> Fault {
        match self.into_error(subject, None) {
            Error::Failed(failure) => failure.fault,
            other => Fault::new(codes::TYPE_MISMATCH, other.diagnostics().swap_remove(0).message),
        }
    }

    /// The error about `subject`, pointing into `source` if there is one.
    pub fn into_error(self, subject: &str, source: Option<Source>) -> Error {
        let Details { message, fault, row, steps, range, help } = *self.0;
        if let Some(fault) = fault {
            return Fault::new(fault.code().to_owned(), format!("{subject}: {}", fault.message()))
                .into();
        }
        let row = row.map(|row| format!("row {row}"));
        let field = (!steps.is_empty()).then(|| format!("field `{}`", way(&steps)));
        let place = Vec::from_iter([Some(subject.to_owned()), row, field].into_iter().flatten());
        let diagnostic =
            Diagnostic { help, ..Diagnostic::error(format!("{}: {message}", place.join(", "))) };
        match source.zip(range) {
            Some((source, range)) => diagnostic.with_label(&source, range, "").into(),
            None => diagnostic.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.fault.as_ref().map_or(&self.0.message, Fault::message))
    }
}

impl std::error::Error for Problem {}

impl From<Fault> for Problem {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Box::new(Details { fault: Some(fault), ..Details::default() }))
    }
}

/// As `items[2].price`, with only the end of a long way.
fn way(steps: &[Step]) -> String {
    let mut way = String::from(if steps.len() > SHOWN_STEPS { "…" } else { "" });
    for step in steps.iter().take(SHOWN_STEPS).rev() {
        _ = match step {
            Step::Field(name) if way.is_empty() => write!(way, "{}", cut(name, 40)),
            Step::Field(name) => write!(way, ".{}", cut(name, 40)),
            Step::Index(index) => write!(way, "[{index}]"),
        };
    }
    way
}

/// What the data for a type looks like.
pub(super) fn describe(ty: Ty<'_>) -> String {
    match ty.required().form {
        Form::Any | Form::Option(_) => "JSON".into(),
        Form::Unit => "null".into(),
        Form::Bool => "`true` or `false`".into(),
        Form::Int => "an Int".into(),
        Form::UInt => "a UInt".into(),
        Form::Float => "a Float".into(),
        Form::Text => "a Text".into(),
        Form::Array(_) => "an array".into(),
        Form::Dict(..) => "an object, or an array of pairs".into(),
        Form::Tuple(tuple) => format!("an array of {}", count(tuple.fields.len(), "value")),
        Form::Struct(product) => format!("an object for {}", quoted(&product.name)),
        Form::Enum(variants) => {
            let written = variants.all.iter().map(|variant| match variant.fields.len() {
                0 => quoted(&variant.name),
                _ => quoted(&format!("{{\"{}\":[…]}}", variant.name)),
            });
            list(written, "or")
        }
        Form::Opaque(what) => (*what).into(),
    }
}
