//! The subcommands, one a file. Results go to standard output, and all else to standard error.

mod build;
mod cells;
mod check;
mod conform;
mod doe;
mod fmt;
mod forth;
mod inspect;
mod line;
mod options;
mod profile;
mod progress;
mod run;
mod sources;
mod standalone;
mod store;
mod terminal;
mod tree;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use directories::ProjectDirs;
use ribo::{Error, Store};

use self::terminal::Terminal;

/// A small typed language, compiled through a content-addressed IR to native code
#[derive(Parser)]
#[command(name = "ribo", bin_name = "ribo", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The store, created on first use [default: in the user's data directory]
    #[arg(long, value_name = "DIR", env = "RIBO_STORE", global = true, hide_env_values = true)]
    store: Option<std::ffi::OsString>,
}

#[derive(Subcommand)]
enum Command {
    /// Compile, store and run a program
    Run(run::Run),
    /// Report every error in programs, and run nothing
    Check(check::Check),
    /// Rewrite sources in the standard style
    Fmt(fmt::Fmt),
    /// Write a program as a bundle, or as a standalone executable
    Build(build::Build),
    /// Show what a program is compiled to
    Inspect(inspect::Inspect),
    /// Write a value to the tree
    Put(tree::Put),
    /// Print a value of the tree
    Get(tree::Get),
    /// List the paths of the tree
    Ls(tree::Ls),
    /// Remove a value from the tree
    Rm(tree::Rm),
    /// Start a program's cells, which every write then keeps up to date
    Install(cells::Install),
    /// Stop a program's cells, leaving their last values
    Uninstall(cells::Uninstall),
    /// Print the values under a path, then each change, as JSON Lines
    Watch(cells::Watch),
    /// Check, clean or describe the store
    #[command(subcommand)]
    Store(store::Action),
    /// Show the steps, calls, heat and tier of each function
    Profile(profile::Profile),
    /// Run a program with each adaptive loop on and off, and write the results as CSV
    Doe(doe::Doe),
    /// Start an interactive FORTH-79 prompt
    Forth(forth::Forth),
    /// Evaluate conformance vectors
    Conform(conform::Conform),
}

/// What every subcommand is given.
struct Context {
    terminal: Terminal,
    store: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    if let Some(status) = standalone::main() {
        return status;
    }
    let mut parser = Cli::command();
    let arguments = line::separate(&parser, std::env::args_os());
    let matches = parser.try_get_matches_from_mut(arguments);
    let cli =
        matches.and_then(|it| Cli::from_arg_matches(&it)).unwrap_or_else(|error| error.exit());

    let store = cli.store.filter(|directory| !directory.is_empty()).map(PathBuf::from);
    let mut context = Context { terminal: Terminal::new(), store };
    let result = match cli.command {
        Command::Run(command) => command.execute(&mut context),
        Command::Check(command) => command.execute(&mut context),
        Command::Fmt(command) => command.execute(&mut context),
        Command::Build(command) => command.execute(&mut context),
        Command::Inspect(command) => command.execute(&mut context),
        Command::Put(command) => command.execute(&mut context),
        Command::Get(command) => command.execute(&mut context),
        Command::Ls(command) => command.execute(&mut context),
        Command::Rm(command) => command.execute(&mut context),
        Command::Install(command) => command.execute(&mut context),
        Command::Uninstall(command) => command.execute(&mut context),
        Command::Watch(command) => command.execute(&mut context),
        Command::Store(command) => command.execute(&mut context),
        Command::Profile(command) => command.execute(&mut context),
        Command::Doe(command) => command.execute(&mut context),
        Command::Forth(command) => command.execute(&mut context),
        Command::Conform(command) => command.execute(&mut context),
    };
    context.terminal.finish(result)
}

impl Context {
    fn open_store(&self) -> Result<Store, Error> {
        open_store(self.store.clone())
    }
}

fn open_store(directory: Option<PathBuf>) -> Result<Store, Error> {
    let default = || Some(ProjectDirs::from("", "", "ribo")?.data_dir().join("store"));
    let directory = directory.or_else(default).ok_or_else(|| {
        Error::input(
            "there is no home directory for the store: name one with `--store DIR` or RIBO_STORE",
        )
    })?;
    Ok(Store::open(directory)?)
}
