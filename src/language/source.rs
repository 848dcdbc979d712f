//! The ribo language.

use std::io;
use std::path::Path;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_frontend::Options;

use super::{Built, Language, read_source, read_text};
use crate::Error;

pub(super) struct Ribo;

impl Language for Ribo {
    fn build(&self, path: &Path, options: Options, _: Option<usize>) -> Result<Built, Error> {
        compile(path, options, read_source)
    }

    fn check(&self, path: &Path) -> Vec<Diagnostic> {
        ribo_frontend::check(path, read_source)
    }

    fn outline(&self, path: &Path) -> Option<Result<String, Error>> {
        Some(read_text(path).and_then(|text| {
            let source = Source::new(path.display().to_string(), text);
            ribo_frontend::dump_ast(&source).map_err(Error::Program)
        }))
    }
}

/// Compiles the file `root` and all that it imports, whose texts come from `read`.
pub fn compile<B: Into<Vec<u8>>>(
    root: &Path,
    options: Options,
    read: impl FnMut(&Path) -> io::Result<B>,
) -> Result<Built, Error> {
    let compiled = ribo_frontend::compile(root, read, options).map_err(Error::Program)?;
    Ok(Built { artifact: compiled.artifact, warnings: compiled.warnings })
}
