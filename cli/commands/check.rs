//! `ribo check`.

use std::path::PathBuf;

use clap::Args;
use ribo::{Diagnostic, Error};

use crate::context::Context;
use crate::files::sources;

#[derive(Args)]
pub struct Check {
    /// .ribo sources, .rir text IR files, .ribx bundles, .fth Forth files, or folders of sources
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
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
                context.terminal.report_new(ribo::language::check(&program));
            }
        }
        Ok(())
    }
}
