//! The inputs that start with a colon.

use std::io::Write;
use std::path::Path;

use ribo::inspect::{Stage, Subject};
use ribo::language::{read_source, read_text};
use ribo::{Diagnostic, Error};
use ribo_diagnostics::wording::{did_you_mean, quoted};

use super::session::{Reply, Session, check};

/// Each with its name, its operand and what it does.
pub const COMMANDS: [(Command, &str, &str, &str); 6] = [
    (Command::Type, "type", "EXPR", "Show the type of an expression, without running it"),
    (Command::Ir, "ir", "EXPR", "Show the IR of a function or an expression"),
    (Command::Asm, "asm", "EXPR", "Show its machine code"),
    (Command::Load, "load", "FILE", "Define all the items of a file, private ones too"),
    (Command::Help, "help", "", "Show this"),
    (Command::Quit, "quit", "", "Leave, as Ctrl-D does"),
];

const INTRODUCTION: &str = "\
Enter an expression to see its value, `let` or `var` to keep one, or an item such as `fn`,
`struct` or `import`. An open bracket or a last operator continues on the next line.
Tab completes a name. Ctrl-C stops an evaluation, or clears the input.

";

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Type,
    Ir,
    Asm,
    Load,
    Help,
    Quit,
}

impl Session {
    /// `line` follows the colon.
    pub(super) fn command(&mut self, line: &str, output: &mut dyn Write) -> Result<Reply, Error> {
        let (command, operand) = parse(line)?;
        let text = match command {
            Command::Type | Command::Ir | Command::Asm => self.examine(command, operand)?,
            Command::Load => return self.load(Path::new(operand.trim_matches('"'))),
            Command::Help => help(),
            Command::Quit => return Ok(Reply { quits: true, ..Reply::default() }),
        };
        output.write_all(text.as_bytes()).map_err(Error::Output)?;
        Ok(Reply::default())
    }

    fn examine(&mut self, command: Command, expression: &str) -> Result<String, Error> {
        let (source, task) = (self.source(expression), self.task());
        let refusal = Diagnostic::error("expected an expression or a function's name");
        let refusal = refusal.with_label(&source, 0..expression.len(), "this has no value");
        let mut checked = check(&mut self.checker, source, &task)?;
        let ty = checked.described().ok_or(refusal.clone())?;
        if command == Command::Type {
            return Ok(format!("{ty}\n"));
        }
        let shown = checked.to_show().map_err(|errors| task.refusal(Error::Program(errors)))?;
        let (artifact, name) = shown.ok_or(refusal)?;
        let subject = Subject::within(&name, artifact, Some(&name), task.limits_left())?;
        if command == Command::Ir { Ok(subject.ir()?.text) } else { subject.native(Stage::Asm) }
    }

    fn load(&mut self, path: &Path) -> Result<Reply, Error> {
        // A module is known by its path, which an `import` writes without `./`.
        let path =
            path.strip_prefix(".").ok().filter(|it| it.file_name().is_some()).unwrap_or(path);
        let task = &self.task();
        let (text, read) = (read_text(path, task)?, |path: &Path| read_source(path, task));
        let checked = self.checker.check_file(path, text, read, task.budget());
        let checked = checked.map_err(|errors| task.refusal(Error::Program(errors)))?;
        Ok(Reply { warnings: checked.keep(), quits: false })
    }
}

/// Any start of a command's name will do.
pub fn named(word: &str) -> Option<(Command, &str, &str, &str)> {
    COMMANDS.into_iter().find(|it| !word.is_empty() && it.1.starts_with(word))
}

fn parse(line: &str) -> Result<(Command, &str), Error> {
    let (word, operand) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let Some((command, name, wanted, _)) = named(word) else {
        let names = COMMANDS.map(|it| format!(":{}", it.1));
        let word = format!(":{word}");
        let help = did_you_mean(&word, names.iter().map(String::as_str));
        let error = Diagnostic::error(format!("there is no command {}", quoted(&word)));
        return Err(error.with_help(help.unwrap_or("`:help` lists the commands".into())).into());
    };
    match operand.trim() {
        operand if operand.is_empty() == wanted.is_empty() => Ok((command, operand)),
        _ => Err(Error::input(format!("write `{}`", format!(":{name} {wanted}").trim_end()))),
    }
}

/// Points to a command if the input that was refused is how another prompt spells it.
pub(super) fn suggest(input: &str, mut error: Error) -> Error {
    let help = match input.trim().trim_end_matches(['(', ')', ';']) {
        "exit" | "quit" | ".exit" => "to leave, enter `:quit` or press Ctrl-D",
        "help" | ".help" | "?" => "`:help` lists the commands",
        _ => return error,
    };
    if let Error::Program(diagnostics) = &mut error {
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.help = Some(help.into()));
    }
    error
}

fn help() -> String {
    let lines = COMMANDS.map(|(_, name, operand, purpose)| {
        format!("  {:<12} {purpose}\n", format!(":{name} {operand}"))
    });
    [INTRODUCTION, &lines.concat()].concat()
}
