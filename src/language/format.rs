//! Sources in the standard style.

use std::io::Read;
use std::path::Path;

use super::{Kind, MAX_SOURCE_BYTES};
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
    /// `name` is what diagnostics call the source.
    pub fn new(name: &str, source: impl AsRef<[u8]>) -> Result<Self, Error> {
        let after = ribo_frontend::format(name, source.as_ref()).map_err(Error::Program)?;
        Ok(Self { before: String::from_utf8_lossy(source.as_ref()).into_owned(), after })
    }

    /// Reads the source at `path`, and leaves it as it is. Other kinds of program are refused.
    pub fn of_file(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let kind = match Kind::of_file(path) {
            Kind::Source => {
                let bytes = file::read(path, MAX_SOURCE_BYTES);
                return Self::new(&name, bytes.map_err(|error| Error::unreadable(path, &error))?);
            }
            Kind::Ir => "text IR",
            Kind::Bundle => "a bundle or an executable",
            Kind::Forth => "Forth",
        };
        Err(Error::input(format!("cannot format {name}: it is {kind}, not a ribo source")))
    }

    pub fn of_stream(name: &str, stream: impl Read) -> Result<Self, Error> {
        let bytes = file::read_stream(stream, 0, MAX_SOURCE_BYTES);
        Self::new(name, bytes.map_err(|error| Error::unreadable(name.as_ref(), &error))?)
    }

    pub fn is_changed(&self) -> bool {
        self.before != self.after
    }
}
