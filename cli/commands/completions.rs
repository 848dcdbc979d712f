//! `ribo completions`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use ribo::Error;

use super::Cli;
use crate::context::Context;

#[derive(Args)]
pub struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

/// For an empty word the generated function offers options, which keeps bash from offering files.
const BASH_FILES_FIRST: &str = r#"
_ribo_files_first() {
    _ribo "$@"
    [[ $2 == -* ]] && return
    local word offered=("${COMPREPLY[@]}")
    COMPREPLY=()
    for word in "${offered[@]}"; do [[ $word == -* ]] || COMPREPLY+=("$word"); done
}
complete -F _ribo_files_first -o bashdefault -o default ribo
"#;

impl Completions {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        // The generator panics if its output fails, as a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ribo", &mut script);
        if self.shell == Shell::Bash {
            script.extend(BASH_FILES_FIRST.bytes());
        }
        context.terminal.out.write_all(&script).map_err(Error::Output)
    }
}
