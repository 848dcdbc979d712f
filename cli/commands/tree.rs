//! `ribo put`, `get`, `ls` and `rm`.

use clap::Args;
use ribo::{Error, tree};

use super::cells::Writing;
use crate::context::Context;
use crate::options::{DataFiles, Format};

#[derive(Args)]
pub struct Put {
    /// Where the value goes, such as shop/rate
    path: String,
    /// The value, or @FILE (@- is standard input)
    #[arg(allow_negative_numbers = true)]
    json: String,
    #[command(flatten)]
    files: DataFiles,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Args)]
pub struct Get {
    /// Where the value is, such as shop/rate
    path: String,
    /// How the value is written
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "json")]
    output: Format,
}

#[derive(Args)]
pub struct Ls {
    /// List only this path and those below it
    prefix: Option<String>,
}

#[derive(Args)]
pub struct Rm {
    /// The one path to remove; those below it stay
    path: String,
    #[command(flatten)]
    writing: Writing,
}

impl Put {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        self.writing.execute(context, |engine| {
            engine.put_argument(&self.path, &self.json, &self.files.options())
        })
    }
}

impl Get {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        context.terminal.out.distrust();
        tree::get(&context.open_store()?, &self.path, self.output.into(), &mut context.terminal.out)
    }
}

impl Ls {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let paths = tree::list(&context.open_store()?, &self.prefix.unwrap_or_default())?;
        // A program chooses its paths, so none may pass for two lines or steer the terminal.
        paths.iter().try_for_each(|path| match path.contains(char::is_control) {
            true => context.terminal.print(format_args!("{path:?}")),
            false => context.terminal.print(path),
        })
    }
}

impl Rm {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        self.writing.execute(context, |engine| engine.remove(&self.path))
    }
}
