//! What the command is when a program is attached to it. The whole command line is the program's,
//! so options come from the environment.

use std::env;
use std::process::ExitCode;

use clap::Parser;
use ribo::{Error, Kind};

use super::run::Settings;
use crate::context::Context;
use crate::executable::Executable;

const VARIABLE: &str = "RIBO_OPTIONS";

/// The options of `ribo run`, separated by spaces
#[derive(Parser)]
#[command(name = VARIABLE, no_binary_name = true)]
struct Options {
    #[command(flatten)]
    settings: Settings,
}

/// `None` if this is plain ribo.
pub fn main() -> Option<ExitCode> {
    let executable = Executable::current().transpose()?;
    let mut context = Context::new(None);
    let result = executable.and_then(|executable| execute(executable, &mut context));
    Some(context.terminal.finish(result))
}

fn execute(executable: Executable, context: &mut Context) -> Result<(), Error> {
    let options = env::var_os(VARIABLE).unwrap_or_default();
    let settings = match Options::try_parse_from(options.to_string_lossy().split_whitespace()) {
        Ok(options) => options.settings,
        Err(answer) => return context.terminal.answer_usage(answer),
    };
    let arguments = env::args_os().skip(1).map(|argument| argument.into_string());
    let arguments = arguments.collect::<Result<Vec<_>, _>>();
    let arguments =
        arguments.map_err(|it| Error::input(format!("the argument {it:?} is not in UTF-8")))?;

    let program = executable.load(|| context.optional_store())?;
    if program.kind() == Kind::Bundle {
        context.terminal.out.distrust();
    }
    let report = settings.run(&program, &arguments, context);
    let mut result = settings.conclude(report, true, context);
    let help = match &mut result {
        Err(Error::Failed(failure)) => failure.diagnostic.help.as_mut(),
        Err(Error::Input(diagnostic)) => diagnostic.help.as_mut(),
        _ => None,
    };
    if let Some(help) = help.filter(|help| help.contains("`--")) {
        *help += &format!(" in the environment variable {VARIABLE}");
    }
    result
}
