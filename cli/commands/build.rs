//! `ribo build`.

use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use ribo::language::{self, Built};
use ribo::{Error, Kind};
use ribo_ir::{Artifact, bundle};

use crate::context::Context;
use crate::executable::Executable;
use crate::files::replace;
use crate::options::Resources;

#[derive(Args)]
pub struct Build {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// The file to write [default: the program's name with .ribx, or for an executable with nothing]
    #[arg(short, long, value_name = "OUT")]
    out: Option<PathBuf>,
    /// Write a standalone executable, with native code and the bundle inside
    #[arg(long)]
    exe: bool,
    #[command(flatten)]
    resources: Resources,
}

impl Build {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let extension = if self.exe { EXE_EXTENSION } else { "ribx" };
        let out = self.out.clone().unwrap_or_else(|| self.program.with_extension(extension));
        let cannot_write = |reason: &dyn std::fmt::Display| {
            Error::input(format!("cannot write {}: {reason}", out.display()))
        };
        if let Some(reason) = self.objection_to(&out) {
            return Err(cannot_write(&reason));
        }
        let bytes = self.resources.compile(&self.program, |task| {
            let Built { mut artifact, warnings } =
                language::build(&self.program, Default::default(), task)?;
            context.terminal.report(&warnings);
            name_sources_from(self.program.parent().unwrap_or(Path::new("")), &mut artifact)?;
            match self.exe {
                true => Executable::build(
                    artifact,
                    Kind::of_file(&self.program),
                    task.limits_left().memory,
                ),
                false => bundle::encode(&artifact).map_err(|error| cannot_write(&error)),
            }
        })?;
        replace::with_new(&out, &bytes, self.exe).map_err(|error| cannot_write(&error))
    }

    /// The name decides how a file is run, and this keeps a slip from overwriting a source.
    fn objection_to(&self, out: &Path) -> Option<&'static str> {
        let is_ribo = out.extension().is_some_and(|it| it.eq_ignore_ascii_case("ribo"));
        let is_input = || {
            fs::canonicalize(out)
                .is_ok_and(|it| fs::canonicalize(&self.program).is_ok_and(|input| input == it))
        };
        match (self.exe, Kind::of(out)) {
            (false, Kind::Bundle) => None,
            (false, _) => Some("a bundle's name ends in `.ribx`"),
            (true, Kind::Source) if !is_ribo && !is_input() => None,
            (true, _) => {
                Some("that is the name of a program: give the executable another with `-o`")
            }
        }
    }
}

/// A bundle is the same wherever it was built, and does not tell where that was.
fn name_sources_from(folder: &Path, artifact: &mut Artifact) -> Result<(), Error> {
    let mut sources = artifact.sources()?;
    for source in &mut sources {
        if let Ok(relative) = Path::new(&source.name).strip_prefix(folder) {
            source.name =
                Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join("/");
        }
    }
    artifact.set_sources(sources);
    Ok(())
}
