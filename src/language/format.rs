//! Sources in the standard style.

use std::io::{self, Read};
use std::path::Path;

use ribo_engine::Limits;

use super::{Kind, MAX_SOURCE_BYTES, Task, read_within};
use crate::{Error, file};

/// A source before and after formatting, which needs only its syntax to be right.
///
/// ```
/// let formatted = ribo::Formatted::new("a.ribo", "const N:Int=1+2;")?;
/// assert_eq!(formatted.after, "const N: Int = 1 + 2;\n");
/// assert!(formatted.is_changed());
/// # Ok::<(), ribo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formatted {
    pub before: String,
    pub after: String,
}

impl Formatted {
    /// `name` is what diagnostics call the source. Formatting has the default limits of a source.
    pub fn new(name: &str, source: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::within(name, source.as_ref(), Kind::Source.default_limits())
    }

    /// Reads the source at `path`, and leaves it as it is. Other kinds of program are refused.
    pub fn of_file(path: &Path) -> Result<Self, Error> {
        Self::of_file_within(path, Kind::Source.default_limits())
    }

    /// As [`Formatted::of_file`], under these limits on memory and time.
    pub fn of_file_within(path: &Path, limits: Limits) -> Result<Self, Error> {
        let name = path.display().to_string();
        let kind = match Kind::of_file(path) {
            Kind::Source => return Self::read(&name, limits, |limit| file::read(path, limit)),
            Kind::Ir => "text IR",
            Kind::Bundle => "a bundle or an executable",
            Kind::Forth => "Forth",
        };
        Err(Error::input(format!("cannot format {name}: it is {kind}, not a ribo source")))
    }

    pub fn of_stream(name: &str, stream: impl Read) -> Result<Self, Error> {
        Self::within(name, stream, Kind::Source.default_limits())
    }

    /// As [`Formatted::of_stream`], under these limits on memory and time.
    pub fn within(name: &str, stream: impl Read, limits: Limits) -> Result<Self, Error> {
        Self::read(name, limits, |limit| file::read_stream(stream, 0, limit))
    }

    fn read(
        name: &str,
        limits: Limits,
        read: impl FnOnce(usize) -> io::Result<Vec<u8>>,
    ) -> Result<Self, Error> {
        let task = Task::new("formatting", limits);
        let source = read_within(&task, MAX_SOURCE_BYTES, read);
        let source =
            source.map_err(|error| task.refusal(Error::unreadable(name.as_ref(), &error)))?;
        let after = ribo_frontend::format(name, &source, task.budget());
        let after = after.map_err(|errors| task.refusal(Error::Program(errors)))?;
        Ok(Self { before: String::from_utf8_lossy(&source).into_owned(), after })
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }
}
