//! FORTH-79 on ribo's engine.
//!
//! ```
//! use ribo::forth::{Forth, Stream};
//!
//! let mut output = Vec::new();
//! let mut terminal = Stream { input: &b""[..], output: &mut output };
//! Forth::default().run("square.fth", ": SQUARE DUP * ; 7 SQUARE .", &mut terminal).result?;
//! assert_eq!(output, b"49 ");
//! # Ok::<(), ribo::Error>(())
//! ```

mod devices;
mod dry_run;
mod engine;
mod language;

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ribo_diagnostics::{Diagnostic, Source};
use ribo_engine::runtime::LinearMemory;
use ribo_engine::runtime::limits::CODE_ALLOWANCE;
use ribo_engine::{CodeCache, Fault, Limits, Tier, Tuning};
pub use ribo_forth::Ending;
use ribo_forth::{System, memory_bytes};

use self::devices::Devices;
pub use self::devices::{Stream, Terminal};
use self::engine::Engine;
pub(super) use self::language::Forth79;
use super::{Task, read_text};
use crate::evaluation::Report;
use crate::{Error, Failure};

/// How to run Forth.
#[derive(Clone, Default)]
pub struct Forth {
    pub tier: Tier,
    pub tuning: Tuning,
    /// The budget and the timeout cover a whole file, or one line at a prompt.
    pub limits: Limits,
    pub cache: Option<Arc<dyn CodeCache>>,
    /// The file that keeps saved blocks. Without one they last until the end of the session.
    pub blocks: Option<PathBuf>,
}

/// A live system, which keeps its dictionary and its stack from one line to the next.
pub struct Session<'a> {
    system: System<'a>,
    engine: &'a Engine<'a>,
    output_error: &'a Cell<Option<io::Error>>,
}

impl Forth {
    /// Runs a program in a fresh system.
    pub fn run(&self, name: &str, text: &str, terminal: &mut dyn Terminal) -> Report {
        self.session(name, terminal, |session| {
            session.system.run(text).map_err(|error| session.failure(&error))
        })
    }

    pub fn run_file(&self, path: &Path, terminal: &mut dyn Terminal) -> Report {
        match read_text(path, &Task::compiling(self.limits)) {
            Ok(text) => self.run(&path.display().to_string(), &text, terminal),
            Err(error) => error.into(),
        }
    }

    /// Lends `work` a fresh system, whose errors call its text `name`.
    pub fn session<T>(
        &self,
        name: &str,
        terminal: &mut dyn Terminal,
        work: impl FnOnce(&mut Session<'_>) -> Result<T, Error>,
    ) -> Report<T> {
        let limit =
            self.limits.memory.unwrap_or(usize::MAX).min(self.tuning.platform.memory_limit());
        let memory = LinearMemory::new(memory_bytes(limit));
        let (engine, output_error) = (Engine::new(self, &memory), Cell::new(None));
        let mut devices = Devices::new(terminal, self.blocks.as_deref(), &output_error);
        let mut backend = &engine;
        let limits = engine.code_limits(limit.saturating_add(CODE_ALLOWANCE));
        let system = System::new(name, memory.bytes(), limits, &mut backend, &mut devices);
        let result = work(&mut Session { system, engine: &engine, output_error: &output_error });
        Report { result, stats: engine.stats() }
    }
}

impl Session<'_> {
    /// Interprets a line, with a fresh budget. An error empties the stacks, and drops a definition
    /// that is open.
    pub fn interpret(&mut self, line: &str) -> Result<Ending, Error> {
        self.engine.renew_limits();
        self.system.interpret(line).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &ribo_forth::Error) -> Error {
        if let Some(error) = self.output_error.take() {
            return Error::Output(error);
        }
        let fault = self.engine.take_fault().filter(|fault| fault.code() == error.code);
        let fault = fault.unwrap_or_else(|| Fault::new(error.code.clone(), &error.message));
        Error::Failed(Box::new(Failure { fault, diagnostic: self.diagnostic(error) }))
    }

    fn diagnostic(&self, error: &ribo_forth::Error) -> Diagnostic {
        let diagnostic = Diagnostic::error(&error.message).with_code(&error.code);
        error.places.iter().fold(diagnostic, |diagnostic, place| {
            let source = self.system.source(place.span.file);
            let source = Source::new(&*source.name, &*source.text);
            diagnostic.with_label(&source, place.span.range(), &place.remark)
        })
    }
}

#[doc(hidden)]
pub fn refuse_arguments(arguments: &[String]) -> Result<(), Error> {
    match arguments {
        [] => Ok(()),
        _ => Err(Error::input(
            "a Forth program takes no arguments: `KEY` and `EXPECT` read standard input",
        )),
    }
}
