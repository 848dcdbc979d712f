//! `ribo completions`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use ribo::Error;

use super::{Cli, Context};

#[derive(Args)]
pub struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        // The generator panics if its output fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ribo", &mut script);
        context.terminal.out.write_all(&script).map_err(Error::Output)
    }
}
