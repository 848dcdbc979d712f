//! `ribo forth`, and `ribo run` of a Forth file.

use std::cell::RefCell;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::Args;
use ribo::evaluation::NativeCache;
use ribo::forth::{self, Ending, Session, Stream};
use ribo::{Error, Kind, Report};
use ribo_engine::CodeCache;

use crate::context::{Context, optional_store};
use crate::options::Execution;
use crate::terminal::prompt::{Prompt, Typed};
use crate::terminal::{Terminal, say};
use crate::watchdog::Watchdog;

#[derive(Args)]
pub struct Forth {
    /// Run this file, whatever its name, and start no prompt
    file: Option<PathBuf>,
    /// Keep saved blocks in this file
    #[arg(long, value_name = "FILE")]
    blocks: Option<PathBuf>,
    #[command(flatten)]
    execution: Execution,
}

impl Forth {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        if let Some(path) = &self.file {
            let result = run(path, &self.execution, self.blocks.clone(), context).result;
            return result.map_err(|mut error| {
                self.execution.explain(&mut error);
                error
            });
        }
        let mut run = self.execution.for_kind(Kind::Forth);
        let greeting = "ribo FORTH-79. WORDS lists the words, and BYE leaves.\n";
        let prompt = Prompt::open("forth", greeting, &mut run)?;
        let forth = configure(run, self.blocks.clone(), context);
        let terminal = RefCell::new(&mut context.terminal);
        // `KEY` and the prompt take turns at the same input, so neither may read ahead.
        let input = BufReader::with_capacity(1, io::stdin());
        let mut stream = Stream { input, output: Shared(&terminal) };
        forth
            .session("<stdin>", &mut stream, |session| self.read_lines(session, prompt, &terminal))
            .result
    }

    fn read_lines(
        &self,
        session: &mut Session,
        mut prompt: Prompt<'_>,
        terminal: &RefCell<&mut Terminal>,
    ) -> Result<(), Error> {
        loop {
            let line = match prompt.read("")? {
                Typed::Line(line) => line,
                Typed::Cancelled => continue,
                Typed::End => break,
            };
            prompt.remember(&line);
            let ended = session.interpret(&line);
            let mut terminal = terminal.borrow_mut();
            terminal.out.flush().map_err(Error::Output)?;
            prompt.take_interrupt();
            match ended {
                Ok(Ending::Complete) => say(" ok\n"),
                Ok(Ending::Unfinished) => say(" compiled\n"),
                Ok(Ending::Quit) => say("\n"),
                Ok(Ending::Bye) => break,
                Err(error @ Error::Output(_)) => return Err(error),
                Err(mut error) => {
                    self.execution.explain(&mut error);
                    terminal.answer(&error.diagnostics());
                }
            }
        }
        Ok(())
    }
}

pub fn run(
    path: &Path,
    execution: &Execution,
    blocks: Option<PathBuf>,
    context: &mut Context,
) -> Report {
    let forth = configure(execution.for_kind(Kind::Forth), blocks, context);
    let _watchdog = Watchdog::start(forth.limits.timeout);
    forth.run_file(
        path,
        &mut Stream { input: io::stdin().lock(), output: &mut context.terminal.out },
    )
}

pub fn configure(run: ribo::Run, blocks: Option<PathBuf>, context: &Context) -> forth::Forth {
    let cache = LazyCache { directory: context.store.clone(), opened: OnceLock::new() };
    forth::Forth { blocks, ..like(&run, Arc::new(cache)) }
}

/// Forth with the tier and the limits of `run`.
pub fn like(run: &ribo::Run, cache: Arc<dyn CodeCache>) -> forth::Forth {
    let (tier, tuning, limits) = (run.tier, run.tuning.clone(), run.limits);
    forth::Forth { tier, tuning, limits, cache: Some(cache), blocks: None }
}

/// Standard output, which the prompt also writes to between lines.
struct Shared<'a, 't>(&'a RefCell<&'t mut Terminal>);

impl Write for Shared<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().out.flush()
    }
}

/// Forth needs the store only for native code, so a short program never opens it, and one that
/// cannot be opened is a cache that always misses.
struct LazyCache {
    directory: Option<PathBuf>,
    opened: OnceLock<Option<NativeCache>>,
}

impl LazyCache {
    fn open(&self) -> Option<&NativeCache> {
        self.opened.get_or_init(|| optional_store(&self.directory).ok().map(NativeCache)).as_ref()
    }
}

#[expect(unsafe_code, reason = "what a cache gives back is executed")]
// SAFETY: it only passes on to another cache.
unsafe impl CodeCache for LazyCache {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.open()?.get(key)
    }

    unsafe fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        if let Some(cache) = self.open() {
            // SAFETY: the caller's promise.
            unsafe { cache.put(entries) };
        }
    }
}
