//! `ribo inspect`: one file for each thing that it can show.

mod ir;

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ribo::{Diagnostic, Error, program};
use ribo_frontend::Options;
use ribo_frontend::wording::{did_you_mean, list, quoted};
use ribo_ir::Artifact;

use super::Context;

#[derive(Args)]
pub struct Inspect {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// What to show
    #[arg(long, value_enum, value_name = "WHAT", default_value_t)]
    emit: Emit,
    /// Show only this function, with its loops
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Emit {
    /// The compute IR, as text that reads back as .rir to the same hashes
    #[default]
    Ir,
}

/// What is being inspected.
struct Subject {
    artifact: Artifact,
    /// The paths that `--fn` chose.
    chosen: Option<BTreeSet<String>>,
}

impl Inspect {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let built = program::build(&self.program, Options { exports: true, ..Options::default() })?;
        context.terminal.report(&built.warnings);
        let chosen = self.function.map(|name| paths_of(&built.artifact, &name)).transpose()?;
        let subject = Subject { artifact: built.artifact, chosen };
        let text = match self.emit {
            Emit::Ir => ir::emit(&subject)?,
        };
        context.terminal.out.write_all(text.as_bytes()).map_err(Error::Output)
    }
}

/// The paths of the functions called `name`, and of their loops and other helpers.
fn paths_of(artifact: &Artifact, name: &str) -> Result<BTreeSet<String>, Error> {
    let functions = artifact.functions()?;
    let is_named =
        |path: &String| functions.get(path).is_some_and(|function| function.name == name);
    let chosen =
        functions.iter().filter(|(path, it)| is_named(path) || it.owner.iter().any(is_named));
    let chosen: BTreeSet<_> = chosen.map(|(path, _)| path.clone()).collect();
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let names: BTreeSet<_> =
        functions.values().filter(|it| it.owner.is_none()).map(|it| &*it.name).collect();
    let all = || format!("it has {}", list(names.iter().map(|name| quoted(name)), "and"));
    let help = did_you_mean(name, names.iter().copied()).or((!names.is_empty()).then(all));
    Err(Diagnostic {
        help,
        ..Diagnostic::error(format!("the program has no function {}", quoted(name)))
    }
    .with_note("a program holds only what `main` and the `pub` functions use")
    .into())
}
