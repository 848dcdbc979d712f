//! `ribo inspect`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ribo::inspect::{Stage, Subject};
use ribo::language::Task;
use ribo::{Diagnostic, Error, language};
use ribo_frontend::Options;
use ribo_ir::audit::Class;

use crate::context::Context;
use crate::options::DataFiles;
use crate::options::Resources;

#[derive(Args)]
pub struct Inspect {
    /// A .ribo source, a .rir text IR file, a .ribx bundle, a .fth Forth file or an executable that ribo built
    program: PathBuf,
    /// For a vector: the arguments to call the program with, as for `run`
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,
    /// What to show
    #[arg(long, value_enum, value_name = "WHAT", default_value_t)]
    emit: Emit,
    /// Show only this function, with its loops
    #[arg(long = "fn", value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    files: DataFiles,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Emit {
    /// The source text that the program carries
    Source,
    /// The syntax tree, as an outline
    Ast,
    /// The compute IR, as text that reads back as .rir to the same hashes
    #[default]
    Ir,
    /// Each entity as a line of JSON
    Entities,
    /// Each function's name and hash
    Hashes,
    /// Each function's class (T, S or N), tree reads and writes, and handlers
    Effects,
    /// The optimiser's typed SSA, after its last pass
    Mir,
    /// What Cranelift is given
    Clif,
    /// Machine code, with source lines
    Asm,
    /// The IR as a graph, for Graphviz
    Dot,
    /// One page with the source, the IR and the machine code side by side, linked
    Html,
    /// A conformance vector, for other evaluators
    Vector,
}

impl Inspect {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        if !self.args.is_empty() && self.emit != Emit::Vector {
            let message = "only `--emit vector` takes arguments after the program";
            clap::Error::raw(clap::error::ErrorKind::TooManyValues, format!("{message}\n")).exit();
        }
        let text = self.resources.compile(&self.program, |task| self.text(task, context))?;
        // The source that a bundle carries is shown as it is.
        context.terminal.out.distrust();
        context.terminal.out.write_all(text.as_bytes()).map_err(Error::Output)
    }

    fn text(&self, task: &Task, context: &mut Context) -> Result<String, Error> {
        // A source has a syntax tree even while its types are wrong.
        if (self.emit, &self.function) == (Emit::Ast, &None)
            && let Some(outline) = language::outline(&self.program, task)
        {
            return outline;
        }
        let built =
            language::build(&self.program, Options { exports: true, ..Options::default() }, task)?;
        context.terminal.report(&built.warnings);
        let title = self.program.file_name().unwrap_or_default().to_string_lossy();
        let subject =
            Subject::within(&title, built.artifact, self.function.as_deref(), task.limits_left())?;
        match self.emit {
            Emit::Source => subject.source(),
            Emit::Ast => subject.ast(),
            Emit::Ir => Ok(subject.ir()?.text),
            Emit::Entities => subject.entities(),
            Emit::Hashes => Ok(subject.hashes()),
            Emit::Effects => subject.effects(),
            Emit::Mir => subject.native(Stage::Mir),
            Emit::Clif => subject.native(Stage::Clif),
            Emit::Asm => subject.native(Stage::Asm),
            Emit::Dot => subject.dot(),
            Emit::Html => subject.html(),
            Emit::Vector => {
                let (vector, class) = subject.vector(&self.args, &self.files.options())?;
                if class != Class::T {
                    let message = format!(
                        "the vector is of class {class}: it calls handlers that other evaluators lack"
                    );
                    let warning =
                        Diagnostic::warning(message).with_help("`--emit effects` lists them");
                    context.terminal.report(&[warning]);
                }
                Ok(vector)
            }
        }
    }
}
