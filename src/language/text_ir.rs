//! The text form of the IR, `.rir`.

use std::path::Path;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_frontend::Options;
use ribo_ir::text;

use super::{Built, Language, Task, read_text};
use crate::Error;

pub(super) struct TextIr;

impl Language for TextIr {
    fn build(&self, path: &Path, _: Options, task: &Task) -> Result<Built, Error> {
        let text = read_text(path, task)?;
        let name = path.display().to_string();
        text::parse_within(&name, &text, task.budget()).map(Built::from).map_err(|error| {
            let source = Source::new(name, text);
            Error::Program(vec![Diagnostic::error(error.message).with_label(
                &source,
                error.range,
                "",
            )])
        })
    }
}
