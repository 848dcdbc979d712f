//! The ribo language.

use std::io;
use std::path::Path;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_frontend::Options;

use super::{Built, Language, Task, read_source, read_text};
use crate::Error;

pub(super) struct Ribo;

impl Language for Ribo {
    fn build(&self, path: &Path, options: Options, task: &Task) -> Result<Built, Error> {
        compile(path, options, |path| read_source(path, task), task)
    }

    fn check(&self, path: &Path, task: &Task) -> Result<Vec<Diagnostic>, Error> {
        let found = ribo_frontend::check(path, |path| read_source(path, task), task.budget());
        if found.iter().any(Diagnostic::is_error) { Err(Error::Program(found)) } else { Ok(found) }
    }

    fn outline(&self, path: &Path, task: &Task) -> Option<Result<String, Error>> {
        Some(read_text(path, task).and_then(|text| {
            let source = Source::new(path.display().to_string(), text);
            ribo_frontend::dump_ast(&source, task.budget()).map_err(Error::Program)
        }))
    }
}

/// Compiles the file `root` and all that it imports, whose texts come from `read`.
pub fn compile<B: Into<Vec<u8>>>(
    root: &Path,
    options: Options,
    read: impl FnMut(&Path) -> io::Result<B>,
    task: &Task,
) -> Result<Built, Error> {
    let compiled = ribo_frontend::compile(root, read, options, task.budget());
    let compiled = compiled.map_err(|errors| task.refusal(Error::Program(errors)))?;
    Ok(Built { artifact: compiled.artifact, warnings: compiled.warnings })
}
