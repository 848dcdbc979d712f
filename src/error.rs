//! Everything that can go wrong, by who is at fault. Each kind renders as diagnostics.

use std::path::Path;
use std::{fmt, io};

use ribo_budget::Exhausted;
use ribo_diagnostics::{Code, Diagnostic};
use ribo_engine::{Fault, codes};
use ribo_ir::StoreError;

/// Why a call failed. `Display` renders it as the command does, with the source line.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The program was refused before it ran.
    Program(Vec<Diagnostic>),
    /// An argument, a file or a path was refused.
    Input(Box<Diagnostic>),
    /// The program failed, or met a limit.
    Failed(Box<Failure>),
    /// The `main` of a [run](crate::Run) returned an `Err`, whose content is shown here.
    Returned(String),
    /// The store cannot be used, or refused a write.
    Store(StoreError),
    /// What was printed could not be written.
    Output(io::Error),
}

/// A failure at run time.
#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    /// The fault with its source line and the calls that led there, as far as they are known.
    pub diagnostic: Diagnostic,
}

impl Error {
    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    #[doc(hidden)]
    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::input(format!("cannot read {}: {error}", path.display()))
    }

    /// The code of a run-time failure, such as `budget_exhausted`.
    pub fn code(&self) -> Option<&str> {
        if let Self::Failed(failure) = self { Some(failure.fault.code()) } else { None }
    }

    /// Each has a [code](Diagnostic::code).
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        vec![match self {
            Self::Program(all) => {
                return all.iter().map(|it| it.clone().classified(Code::InvalidProgram)).collect();
            }
            Self::Input(diagnostic) => (**diagnostic).clone().classified(Code::InvalidInput),
            Self::Failed(failure) => failure.diagnostic.clone(),
            Self::Returned(shown) => {
                Diagnostic { code: Some(codes::FAILED.into()), ..Diagnostic::error(shown) }
            }
            Self::Store(error) => Diagnostic::error(error.to_string()).classified(Code::StoreError),
            Self::Output(error) => Diagnostic {
                code: Some(codes::FAILED.into()),
                ..Diagnostic::error(format!("cannot write the output: {error}"))
            },
        }]
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics().iter().try_for_each(|diagnostic| diagnostic.fmt(f))
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(Box::new(diagnostic))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let diagnostic = Diagnostic::error(fault.message()).with_code(fault.code());
        Self::Failed(Box::new(Failure { fault, diagnostic }))
    }
}

impl From<ribo_data::Error> for Error {
    fn from(error: ribo_data::Error) -> Self {
        match error {
            ribo_data::Error::Refused(diagnostic) => Self::Input(diagnostic),
            ribo_data::Error::Failed(fault) => fault.into(),
            ribo_data::Error::Output(error) => Self::Output(error),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Exhausted(cause) => cause.into(),
            other => Self::Store(other),
        }
    }
}

impl From<Exhausted> for Error {
    fn from(cause: Exhausted) -> Self {
        let code = match cause {
            Exhausted::Memory { .. } => codes::MEMORY_EXHAUSTED,
            Exhausted::Time { .. } => codes::TIMEOUT,
        };
        Fault::new(code, cause.to_string()).into()
    }
}
