//! `ribo check`.

use std::path::PathBuf;

use clap::Args;
use ribo::Error;

use super::Context;

#[derive(Args)]
pub struct Check {
    /// .ribo sources, .rir text IR files, .ribx bundles or .fth Forth files
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
}

impl Check {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let mut shown = Vec::new();
        for program in &self.programs {
            // Programs that import the same file have its faults in common.
            let mut diagnostics = ribo::program::check(program);
            diagnostics.retain(|diagnostic| !shown.contains(diagnostic));
            context.terminal.report(&diagnostics);
            shown.append(&mut diagnostics);
        }
        Ok(())
    }
}
