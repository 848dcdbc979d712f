//! Standard output and standard error, kept in order, and the exit status.

pub mod progress;
pub mod prompt;

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufRead, BufWriter, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use ribo::{Diagnostic, Error};

pub struct Terminal {
    /// Written a line at a time to a terminal, and in blocks to anything else.
    pub out: Box<dyn Write>,
    /// The last line for standard error.
    pub epilogue: Option<String>,
    reported: HashSet<String>,
    has_reported: bool,
    has_failed: bool,
}

impl Terminal {
    pub fn new() -> Self {
        let stdout = io::stdout().lock();
        let out: Box<dyn Write> = match stdout.is_terminal() {
            true => Box::new(stdout),
            false => Box::new(BufWriter::with_capacity(1 << 16, stdout)),
        };
        Self {
            out,
            epilogue: None,
            reported: HashSet::new(),
            has_reported: false,
            has_failed: false,
        }
    }

    pub fn print(&mut self, line: impl Display) -> Result<(), Error> {
        writeln!(self.out, "{line}").map_err(Error::Output)
    }

    /// Shows diagnostics after all that was printed. An error among them makes the command fail.
    pub fn report(&mut self, diagnostics: &[Diagnostic]) {
        self.mention(diagnostics);
        self.has_failed |= diagnostics.iter().any(Diagnostic::is_error);
    }

    /// Reports those that it was not given before. Files that import one file share its faults.
    pub fn report_new(&mut self, mut diagnostics: Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| self.reported.insert(diagnostic.to_string()));
        self.report(&diagnostics);
    }

    /// As [`Terminal::report`], directly below `heading`.
    pub fn report_under(&mut self, heading: &str, diagnostics: &[Diagnostic]) {
        _ = self.out.flush();
        let gap = if std::mem::take(&mut self.has_reported) { "\n" } else { "" };
        say(&[gap, heading].concat());
        self.report(diagnostics);
    }

    /// As [`Terminal::mention`], directly below the input that they concern.
    pub fn answer(&mut self, diagnostics: &[Diagnostic]) {
        self.has_reported &= !io::stdin().is_terminal();
        self.mention(diagnostics);
    }

    /// Shows diagnostics that the command goes on from.
    pub fn mention(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            // An output that fails does so again at the end.
            _ = self.out.flush();
            say(if std::mem::replace(&mut self.has_reported, true) { "\n" } else { "" });
            Self::show(diagnostic);
        }
    }

    /// Shows a diagnostic at once, whatever still waits to be printed.
    pub fn show(diagnostic: &Diagnostic) {
        let colour =
            io::stderr().is_terminal() && AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        say(&diagnostic.render(colour));
    }

    pub fn finish(mut self, result: Result<(), Error>) -> ExitCode {
        match result.and_then(|()| self.out.flush().map_err(Error::Output)) {
            Ok(()) => {}
            // Whoever reads the output has seen enough.
            Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {}
            Err(error) => self.report(&error.diagnostics()),
        }
        if let Some(line) = self.epilogue {
            say(&(line + "\n"));
        }
        if self.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn say(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// The next line with its end, or `None` when there are no more. An endless one is refused.
pub fn read_line(input: impl BufRead) -> io::Result<Option<String>> {
    const MAX_BYTES: usize = 256 << 20;
    let mut line = Vec::new();
    match input.take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? {
        0 => Ok(None),
        1..=MAX_BYTES => Ok(Some(String::from_utf8_lossy(&line).into())),
        _ => Err(io::Error::other(format!("a line is longer than the limit of {MAX_BYTES} bytes"))),
    }
}
