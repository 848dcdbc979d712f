//! One argument: typed in place, or a file.

use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use ribo_data::File;
use ribo_engine::runtime::value::Value;
use ribo_engine::{Fault, codes};

use super::{ReadOptions, Ty};
use crate::{Error, file};

pub enum Input<'a> {
    Typed(&'a str),
    File(File),
}

impl<'a> Input<'a> {
    /// `@name` is a file, `@-` is standard input, and `@@` stands for `@`. At most `limit` bytes of a
    /// file are held at once.
    pub fn open(argument: &'a str, limit: Option<usize>) -> Result<Self, Error> {
        let path = match argument.strip_prefix('@') {
            Some(rest) if rest.starts_with('@') => return Ok(Self::Typed(rest)),
            Some(path) if !path.is_empty() => path,
            _ => return Ok(Self::Typed(argument)),
        };
        let (name, opened) = match path {
            "-" => ("<stdin>", Ok((Box::new(io::stdin()) as Box<dyn Read + Send>, None))),
            _ => (path, open_file(path)),
        };
        let (reader, size) = opened.map_err(|error| Error::unreadable(name.as_ref(), &error))?;
        Ok(Self::File(File { name: name.into(), reader, size, limit: limit.unwrap_or(usize::MAX) }))
    }

    /// As [`Input::open`], but a pipe is read to its end, so that nothing waits for it later.
    pub fn gather(argument: &'a str, limit: Option<usize>) -> Result<Self, Error> {
        let mut file = match Self::open(argument, limit)? {
            Self::File(pipe @ File { size: None, .. }) => pipe,
            other => return Ok(other),
        };
        let name = &file.name;
        let bytes =
            file::read_stream(file.reader, 0, file.limit).map_err(|error| match error.kind() {
                ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => {
                    Fault::new(codes::MEMORY_EXHAUSTED, format!("{name}: {error}")).into()
                }
                _ => Error::unreadable(name.as_ref(), &error),
            })?;
        (file.size, file.reader) = (Some(bytes.len() as u64), Box::new(Cursor::new(bytes)));
        Ok(Self::File(file))
    }

    /// `subject` is what a message calls an input that is no file.
    pub fn read(self, subject: &str, ty: Ty<'_>, options: &ReadOptions) -> Result<Value, Error> {
        let text = match self {
            Self::File(file) => return Ok(ribo_data::read_file(file, ty, options)?),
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

/// Also gives its size, unless it is a pipe or a device.
fn open_file(path: &str) -> io::Result<(Box<dyn Read + Send>, Option<u64>)> {
    let file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}
