//! The one way into an evaluation, inside which values can be made and read.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};

use ribo_diagnostics::wording::error_line;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Host, Meter, Request, Result};
use ribo_engine::{Fault, Grants, HeapAccess, Limits, Runner, Session, Setting, Tier, codes};
use ribo_ir::Repository;

use super::Report;
use crate::Error;

/// Runs `work` as one evaluation, whose printing goes to `output`.
#[expect(unsafe_code, reason = "this is the safe way into a session")]
pub fn enter<T: Send>(
    _: HeapAccess,
    runner: &mut Runner,
    repository: &dyn Repository,
    limits: Limits,
    output: &mut dyn Write,
    work: impl FnOnce(&mut Session<'_, '_>, &Console<'_>) -> std::result::Result<T, Error> + Send,
) -> Report<T> {
    let console = Console { output: RefCell::new(output), error: Cell::new(None) };
    // SAFETY: the caller has promised to keep values within the evaluation, and the console keeps
    // none.
    let outcome = unsafe {
        runner.session(repository, &mut &console, limits, |session| match work(session, &console) {
            Err(Error::Failed(failure)) => Err(failure.fault),
            other => Ok(other),
        })
    };
    let result = match console.error.take() {
        Some(error) => Err(error),
        None => outcome.result.unwrap_or_else(|fault| Err(fault.into())),
    };
    Report { result, stats: outcome.stats }
}

/// A runner for an evaluation that only makes or reads values, and needs no more than a heap.
pub fn runner_without_code() -> Runner {
    Runner::new(Setting::new(Vec::new(), Grants::default()), Tier::Interp, None)
}

/// The host of a program that has nothing but its output.
pub struct Console<'a> {
    output: RefCell<&'a mut dyn Write>,
    /// Why the program was stopped, if it was not at fault.
    error: Cell<Option<Error>>,
}

impl Console<'_> {
    pub fn write<T>(&self, write: impl FnOnce(&mut dyn Write) -> T) -> T {
        write(*self.output.borrow_mut())
    }

    pub fn flush(&self) -> Result<()> {
        self.write(|out| out.flush()).map_err(|error| self.stop(Error::Output(error)))
    }

    /// The fault that ends the evaluation, so that its outcome is `error`.
    #[cold]
    pub fn stop(&self, error: Error) -> Fault {
        if let Error::Failed(failure) = error {
            return failure.fault;
        }
        self.error.set(Some(error));
        Fault::fatal(codes::FAILED, "the input cannot be read, or the output written")
    }
}

impl Host for &Console<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        let written = self.write(|out| out.write_all(line.as_bytes()).and(out.write_all(b"\n")));
        written.map_err(|error| self.stop(Error::Output(error)))
    }

    fn eprint(&mut self, line: &str) -> Result<()> {
        // Where both go to one terminal, the lines keep their order. A failure to write the output
        // shows at its next write, and a closed standard error does not stop the program.
        _ = self.write(|out| out.flush());
        _ = io::stderr().write_all(error_line(line, io::stderr().is_terminal()).as_bytes());
        Ok(())
    }

    fn resolve(&mut self, path: &str, _: &str) -> Result<()> {
        Err(Fault::no_handler(path))
    }

    fn dispatch(&mut self, request: Request<'_>, _: &mut Meter) -> Result<Value> {
        Err(Fault::no_handler(request.path))
    }
}
