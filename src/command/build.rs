//! `ribo build`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ribo::program::{self, Built};
use ribo::{Error, Kind};
use ribo_ir::{Artifact, bundle};

use super::Context;

#[derive(Args)]
pub struct Build {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// The bundle to write [default: the program's name with .ribx]
    #[arg(short, long, value_name = "OUT.ribx")]
    out: Option<PathBuf>,
}

impl Build {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let out = self.out.unwrap_or_else(|| self.program.with_extension("ribx"));
        let cannot_write = |reason: &dyn std::fmt::Display| {
            Error::input(format!("cannot write {}: {reason}", out.display()))
        };
        // The name decides how a file is run, and this keeps a slip from overwriting a source.
        if Kind::of(&out) != Kind::Bundle {
            return Err(cannot_write(&"a bundle's name ends in `.ribx`"));
        }
        let Built { mut artifact, warnings } = program::build(&self.program, Default::default())?;
        context.terminal.report(&warnings);
        name_sources_from(self.program.parent().unwrap_or(Path::new("")), &mut artifact)?;
        let bytes = bundle::encode(&artifact).map_err(|error| cannot_write(&error))?;
        replace(&out, &bytes).map_err(|error| cannot_write(&error))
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

/// Readers see the old file or the new one, never a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
