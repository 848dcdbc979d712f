//! One argument: typed in place, or the content of a file.

use std::io::{self, ErrorKind};
use std::path::Path;

use ribo_engine::runtime::value::Value;
use ribo_engine::{Fault, codes};

use super::{ReadOptions, Ty};
use crate::{Error, file};

pub enum Input<'a> {
    Typed(&'a str),
    File { name: &'a str, bytes: Vec<u8> },
}

impl<'a> Input<'a> {
    /// `@name` is a file of at most `limit` bytes, `@-` is standard input, and `@@` stands for `@`.
    pub fn gather(argument: &'a str, limit: Option<usize>) -> Result<Self, Error> {
        let path = match argument.strip_prefix('@') {
            Some(rest) if rest.starts_with('@') => return Ok(Self::Typed(rest)),
            Some(path) if !path.is_empty() => path,
            _ => return Ok(Self::Typed(argument)),
        };
        let limit = limit.unwrap_or(usize::MAX);
        let (name, bytes) = match path {
            "-" => ("<stdin>", file::read_stream(io::stdin().lock(), 0, limit)),
            _ => (path, file::read(path.as_ref(), limit)),
        };
        bytes.map(|bytes| Self::File { name, bytes }).map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => {
                Fault::new(codes::MEMORY_EXHAUSTED, format!("{name}: {error}")).into()
            }
            _ => Error::unreadable(name.as_ref(), &error),
        })
    }

    /// `subject` is what a message calls an input that is no file.
    pub fn read(self, subject: &str, ty: Ty<'_>, options: &ReadOptions) -> Result<Value, Error> {
        let text = match self {
            Self::File { name, bytes } => {
                return Ok(ribo_data::read_file(name, &bytes, ty, options)?);
            }
            Self::Typed(text) => text,
        };
        ribo_data::read_argument(subject, text, ty).map_err(|error| match error {
            ribo_data::Error::Refused(diagnostic) if Path::new(text).is_file() => {
                diagnostic.with_help(format!("to read the file, write `@{text}`")).into()
            }
            other => other.into(),
        })
    }
}
