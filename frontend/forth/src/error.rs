//! What stops a program, from the inside ([`Stop`]) and as it is reported ([`Error`]).

use std::io;

use ribo_ir::Span;

use crate::Failure;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Such as `stack_underflow`, or one of the backend's codes.
    pub code: String,
    pub message: String,
    /// Where it happened, then the calls that led there. [`System::source`](crate::System::source)
    /// gives the text that a span points into.
    pub places: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub span: Span,
    pub remark: String,
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;

#[derive(Debug)]
pub(crate) enum Stop {
    Bye,
    Quit,
    Error(Box<Error>),
}

/// The codes of errors in a program's text, as opposed to errors in its run.
pub(crate) const UNKNOWN_WORD: &str = "unknown_word";
pub(crate) const BAD_STRUCTURE: &str = "bad_structure";

/// A condition that both compiled code and the text interpreter test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    StackUnderflow,
    StackOverflow,
    ReturnUnderflow,
    ReturnOverflow,
    ReturnLeftOver,
    BadPosition,
    DictionaryFull,
    OutOfMemory,
    BelowFence,
    PictureFull,
    BadBase,
    BadBlock,
    UnsetDeferred,
    DivisionByZero,
}

impl Problem {
    pub fn code_and_message(self) -> [&'static str; 2] {
        match self {
            Self::StackUnderflow => ["stack_underflow", "the stack is empty"],
            Self::StackOverflow => ["stack_overflow", "the stack is full"],
            Self::ReturnUnderflow => [
                "stack_underflow",
                "a definition may take from the return stack only what it put there",
            ],
            Self::ReturnOverflow => ["stack_overflow", "the return stack is full"],
            Self::ReturnLeftOver => [
                BAD_STRUCTURE,
                "cells are left on the return stack: each `>R` needs an `R>`, and an `EXIT` from a loop an `UNLOOP`",
            ],
            Self::BadPosition => {
                ["stack_underflow", "`PICK` and `ROLL` count from 1, up to the depth of the stack"]
            }
            Self::DictionaryFull => ["dictionary_full", "the dictionary is full: it holds 256 MiB"],
            Self::OutOfMemory => {
                ["memory_exhausted", "the dictionary needs more memory than the limit allows"]
            }
            Self::BelowFence => {
                ["index_out_of_range", "`ALLOT` cannot give back more than the newest word has"]
            }
            Self::PictureFull => {
                ["index_out_of_range", "a pictured number has at most 1024 characters"]
            }
            Self::BadBase => ["bad_base", "`BASE` must be from 2 to 36"],
            Self::BadBlock => ["bad_block", "blocks are numbered from 1 to 4095"],
            Self::UnsetDeferred => ["bad_token", "`IS` has not given this deferred word an action"],
            Self::DivisionByZero => ["division_by_zero", "division by zero"],
        }
    }
}

impl Stop {
    pub fn error(code: &str, message: impl Into<String>) -> Stop {
        let error = Error { code: code.into(), message: message.into(), places: Vec::new() };
        Stop::Error(Box::new(error))
    }

    /// Adds a place, further out than those that it has.
    pub fn at(mut self, span: Span, remark: impl Into<String>) -> Stop {
        if let Stop::Error(error) = &mut self
            && error.places.iter().all(|place| place.span != span)
        {
            error.places.push(Location { span, remark: remark.into() });
        }
        self
    }

    /// Gives it a place if it has none.
    pub fn or_at(self, span: Span) -> Stop {
        match &self {
            Stop::Error(error) if error.places.is_empty() => self.at(span, ""),
            _ => self,
        }
    }

    /// Adds the word that the text interpreter ran, and leaves out all but the innermost calls.
    pub fn run_from(mut self, span: Span) -> Stop {
        const MAX_INNER: usize = 4;
        if let Stop::Error(error) = &mut self {
            error.places.truncate(MAX_INNER);
        }
        self.or_at(span).at(span, "run from here")
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Stop {
        let [code, message] = problem.code_and_message();
        Stop::error(code, message)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::error("io_error", error.to_string())
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::error(&failure.code, failure.message)
    }
}

/// A program's own bytes for a message, cut so that messages stay short.
pub(crate) fn quoted(name: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if name.len() > SHOWN { "…" } else { "" };
    format!("`{}{more}`", String::from_utf8_lossy(&name[..name.len().min(SHOWN)]))
}
