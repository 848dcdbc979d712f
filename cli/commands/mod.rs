//! The subcommands, one a file. Results go to standard output, and all else to standard error.

mod build;
mod cells;
mod check;
mod completions;
mod conform;
mod doe;
mod fmt;
mod forth;
#[cfg(test)]
mod help_tests;
mod inspect;
mod line;
mod lsp;
mod profile;
mod repl;
mod run;
mod standalone;
mod store;
mod test;
mod tree;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};

use crate::context::Context;
use crate::terminal::Terminal;

/// A small typed language, compiled through a content-addressed IR to native code
#[derive(Parser)]
#[command(name = "ribo", bin_name = "ribo", version, arg_required_else_help = true)]
#[command(after_help = "Example:\n  ribo run collatz.ribo 1000")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The store, created on first use [default: $RIBO_STORE, or in the user's data directory]
    #[arg(long, value_name = "DIR", global = true, value_hint = ValueHint::DirPath)]
    store: Option<OsString>,
}

#[derive(Subcommand)]
enum Command {
    /// Compile, store and run a program
    #[command(after_help = "Example:\n  ribo run report.ribo @orders.csv --output csv")]
    Run(run::Run),
    /// Report every error in programs, and run nothing
    #[command(after_help = "Example:\n  ribo check main.ribo rules.ribo")]
    Check(check::Check),
    /// Rewrite sources in the standard style
    Fmt(fmt::Fmt),
    /// Write a program as a bundle, or as a standalone executable
    #[command(after_help = "Example:\n  ribo build report.ribo --exe -o report")]
    Build(build::Build),
    /// Show what a program is compiled to
    #[command(after_help = "Example:\n  ribo inspect collatz.ribo --emit asm --fn steps")]
    Inspect(inspect::Inspect),
    /// Run the tests in sources
    #[command(after_help = "Example:\n  ribo test shop.ribo --filter discount")]
    Test(test::Test),
    /// Start an interactive prompt
    #[command(after_help = "Example:\n  ribo repl --timeout 10")]
    Repl(repl::Repl),
    /// Start the language server, which an editor talks to
    #[command(after_help = "Example:\n  ribo lsp")]
    Lsp(lsp::Lsp),
    /// Write a value to the tree
    #[command(after_help = "Example:\n  ribo put shop/prices '[2.5, 3.0]'")]
    Put(tree::Put),
    /// Print a value of the tree
    #[command(after_help = "Example:\n  ribo get shop/prices")]
    Get(tree::Get),
    /// List the paths of the tree
    #[command(after_help = "Example:\n  ribo ls shop")]
    Ls(tree::Ls),
    /// Remove a value from the tree
    #[command(after_help = "Example:\n  ribo rm shop/prices")]
    Rm(tree::Rm),
    /// Start a program's cells, which every write then keeps up to date
    #[command(after_help = "Example:\n  ribo install totals.ribo")]
    Install(cells::Install),
    /// Stop a program's cells, leaving their last values
    #[command(after_help = "Example:\n  ribo uninstall totals.ribo")]
    Uninstall(cells::Uninstall),
    /// Print the values under a path, then each change, as JSON Lines
    #[command(after_help = "Example:\n  ribo watch shop")]
    Watch(cells::Watch),
    /// Check, clean or describe the store
    #[command(subcommand)]
    #[command(after_help = "Example:\n  ribo store info")]
    Store(store::Action),
    /// Show the steps, calls, heat and tier of each function
    #[command(after_help = "Example:\n  ribo profile collatz.ribo 100000 --svg flame.svg")]
    Profile(profile::Profile),
    /// Run a program with each adaptive loop on and off, and write the results as CSV
    #[command(after_help = "Example:\n  ribo doe collatz.ribo 100000 --runs 3 > trials.csv")]
    Doe(doe::Doe),
    /// Start an interactive FORTH-79 prompt, or run a Forth script
    #[command(after_help = "Example:\n  ribo forth --blocks disk.fb")]
    Forth(forth::Forth),
    /// Evaluate conformance vectors
    #[command(after_help = "Example:\n  ribo conform vectors.jsonl --tier native")]
    Conform(conform::Conform),
    /// Print a script that makes a shell complete ribo's commands
    #[command(after_help = "Example:\n  ribo completions bash > ribo.bash")]
    Completions(completions::Completions),
}

pub fn main() -> ExitCode {
    if let Some(status) = standalone::main() {
        return status;
    }
    let mut parser = Cli::command();
    let arguments = line::separate(&parser, std::env::args_os());
    let matches = parser.try_get_matches_from_mut(arguments);
    let cli = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(answer) => {
            let mut terminal = Terminal::new();
            let result = terminal.answer_usage(answer);
            return terminal.finish(result);
        }
    };

    let mut context = Context::new(cli.store);
    let result = match cli.command {
        Command::Run(command) => command.execute(&mut context),
        Command::Check(command) => command.execute(&mut context),
        Command::Fmt(command) => command.execute(&mut context),
        Command::Build(command) => command.execute(&mut context),
        Command::Inspect(command) => command.execute(&mut context),
        Command::Test(command) => command.execute(&mut context),
        Command::Repl(command) => command.execute(&mut context),
        Command::Lsp(command) => command.execute(&mut context),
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
        Command::Completions(command) => command.execute(&mut context),
    };
    context.terminal.finish(result)
}
