//! `ribo check`.

use std::path::PathBuf;

use clap::Args;
use ribo::{Diagnostic, Error, language};

use crate::context::Context;
use crate::files::sources;
use crate::options::Resources;

#[derive(Args)]
pub struct Check {
    /// .ribo sources, .rir text IR files, .ribx bundles, .fth Forth files, or folders of sources
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    #[command(flatten)]
    resources: Resources,
}

impl Check {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        for path in self.programs {
            let programs = sources::find(std::slice::from_ref(&path))?;
            if programs.is_empty() {
                let message = format!("found no .ribo files in {}", path.display());
                context.terminal.report(&[Diagnostic::error(message)]);
            }
            for program in programs {
                let found =
                    self.resources.compile(&program, |task| language::check(&program, task));
                context.terminal.report_new(found.unwrap_or_else(|error| error.diagnostics()));
            }
        }
        Ok(())
    }
}
