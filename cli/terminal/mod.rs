//! Standard output and standard error, kept in order, and the exit status.

mod buffer;
mod output;
pub mod progress;
pub mod prompt;
#[cfg(unix)]
mod signals;

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufRead, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use ribo::{Diagnostic, Error};
use ribo_diagnostics::wording::error_line;

use self::output::Output;

pub struct Terminal {
    /// For output that should stop the command when nobody reads it, unlike [`Terminal::print`].
    pub out: Output,
    /// The last line for standard error.
    pub epilogue: Option<String>,
    reported: HashSet<String>,
    has_reported: bool,
    has_failed: bool,
}

impl Terminal {
    pub fn new() -> Self {
        Self {
            out: Output::new(),
            epilogue: None,
            reported: HashSet::new(),
            has_reported: false,
            has_failed: false,
        }
    }

    /// Prints a line of a report. If the reader has closed the pipe, the command still runs to its
    /// end, so that its status does not depend on how much was read.
    pub fn print(&mut self, line: impl Display) -> Result<(), Error> {
        unless_pipe_closed(writeln!(self.out, "{line}")).map_err(Error::Output)
    }

    /// Answers a command line that clap did not accept, which may be a request for help.
    pub fn answer_usage(&mut self, answer: clap::Error) -> Result<(), Error> {
        if answer.use_stderr() {
            answer.exit();
        }
        answer.print().and_then(|()| io::stdout().flush()).map_err(Error::Output)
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

    /// Ends the process from any thread, after all that was printed and these diagnostics.
    pub fn abort(diagnostics: impl IntoIterator<Item = Diagnostic>) -> ! {
        buffer::close();
        diagnostics.into_iter().for_each(|diagnostic| Self::show(&diagnostic));
        std::process::exit(1)
    }

    pub fn show(diagnostic: &Diagnostic) {
        let colour =
            io::stderr().is_terminal() && AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        say(&diagnostic.render(colour));
    }

    pub fn finish(mut self, result: Result<(), Error>) -> ExitCode {
        match result.and_then(|()| self.out.flush().map_err(Error::Output)) {
            Ok(()) => {}
            Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {}
            Err(Error::Returned(shown)) => {
                _ = self.out.flush();
                say(&error_line(&shown, io::stderr().is_terminal()));
                self.has_failed = true;
            }
            Err(error) => self.report(&error.diagnostics()),
        }
        if let Some(line) = self.epilogue {
            say(&(line + "\n"));
        }
        let has_failed = self.has_failed || HAS_LOST_MESSAGE.load(Ordering::Relaxed);
        if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// Whether a write to standard error has failed. Only the exit status is left to say so.
static HAS_LOST_MESSAGE: AtomicBool = AtomicBool::new(false);

/// Writes to standard error.
pub fn say(text: &str) {
    if unless_pipe_closed(io::stderr().write_all(text.as_bytes())).is_err() {
        HAS_LOST_MESSAGE.store(true, Ordering::Relaxed);
    }
}

/// A reader that closes the pipe has seen enough, which is no error.
pub fn unless_pipe_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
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
