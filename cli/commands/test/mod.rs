//! `ribo test`.

mod passes;
mod printed;
mod tester;

use std::collections::{HashSet, VecDeque};
use std::io::Write;
use std::path::{Path, PathBuf, is_separator};
use std::time::Duration;

use clap::Args;
use ribo::{Diagnostic, Error, Kind, Run, Store};
use ribo_diagnostics::wording::{count, list, printable, quoted};
use ribo_frontend::Compiled;

use self::tester::{Event, Suite, Tester};
use crate::context::Context;
use crate::files::sources;
use crate::options::Execution;
use crate::terminal::{Terminal, say, unless_pipe_closed};

#[derive(Args)]
#[command(
    mut_arg("timeout", |it| it.help("The wall-clock limit of each test [default: 60]")),
    mut_arg("no_memo", |it| it.help("Run every test, also those that are cached"))
)]
pub struct Test {
    /// .ribo sources, or folders of them [default: the current folder]. Any other word is a filter
    #[arg(value_name = "PATH")]
    operands: Vec<PathBuf>,
    /// Run only the tests whose title contains TEXT; if repeated, any of the texts
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Show what passing tests print too
    #[arg(long, alias = "nocapture")]
    show_output: bool,
    #[command(flatten)]
    execution: Execution,
}

const TIMEOUT: Duration = Duration::from_secs(60);
/// How many failures are shown with their cause.
const SHOWN_FAILURES: usize = 50;

/// The command's progress through the files.
struct Progress<'a> {
    options: &'a Test,
    terminal: &'a mut Terminal,
    /// The heading, with what the test printed, and the cause.
    failures: Vec<(String, Vec<Diagnostic>)>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    passed: usize,
    cached: usize,
    failed: usize,
    filtered: usize,
    refused_files: usize,
}

impl Test {
    pub fn execute(mut self, context: &mut Context) -> Result<(), Error> {
        let (paths, words): (Vec<_>, Vec<_>) = self.operands.drain(..).partition(|it| is_path(it));
        self.filter.extend(words.iter().map(|word| word.to_string_lossy().into_owned()));
        let mut pending = VecDeque::from(sources::find(&paths)?);
        if pending.is_empty() {
            return Err(no_tests(Diagnostic::error("found no .ribo files to test")).into());
        }
        let mut run = self.execution.for_kind(Kind::Source);
        run.limits.timeout.get_or_insert(TIMEOUT);
        let mut tester = Tester::new(run, context.optional_store()?);

        let mut progress = Progress::new(&self, &mut context.terminal);
        let mut seen = HashSet::new();
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        while let Some(path) = pending.pop_front() {
            if seen.insert(identity(&path)) {
                for (import, has_tests) in progress.file(&path, &mut tester)? {
                    match has_tests {
                        true => pending.push_back(import),
                        false => _ = seen.insert(identity(&import)),
                    }
                }
            }
        }
        progress.finish(!words.is_empty())
    }
}

/// Runs the test `title`, even if it has passed before.
pub fn run_one(
    program: Compiled,
    title: &str,
    mut run: Run,
    store: Store,
    output: &mut String,
) -> Result<(), Error> {
    let mut suite = Suite::new(program)?;
    suite.tests.retain(|test| test.title == printable(title));
    (run.limits.timeout, run.memoizes) = (Some(TIMEOUT), false);
    Tester::new(run, store).run(&suite, |_, event| {
        let Event::Finished { mut result, printed } = event else { return Ok(()) };
        if let Err(Error::Failed(failure)) = &mut result {
            suite.locate(failure);
        }
        *output = printed;
        result
    })
}

impl<'a> Progress<'a> {
    fn new(options: &'a Test, terminal: &'a mut Terminal) -> Self {
        Self { options, terminal, failures: Vec::new(), counts: Counts::default() }
    }

    /// Runs a file's own tests, and gives its imports.
    fn file(&mut self, path: &Path, tester: &mut Tester) -> Result<Vec<(PathBuf, bool)>, Error> {
        let compiled =
            self.options.execution.resources.compile(path, |task| Suite::compile(path, task));
        let mut suite = match compiled {
            Ok(suite) => suite,
            Err(error) => {
                self.counts.refused_files += 1;
                self.terminal.report_new(error.diagnostics());
                return Ok(Vec::new());
            }
        };
        self.terminal.report_new(std::mem::take(&mut suite.warnings));
        let (filters, all) = (&self.options.filter, suite.tests.len());
        suite.tests.retain(|test| {
            filters.is_empty() || filters.iter().any(|filter| test.title.contains(filter))
        });
        self.counts.filtered += all - suite.tests.len();
        if !suite.tests.is_empty() {
            let tests = count(suite.tests.len(), "test");
            self.terminal.print(format_args!("running {tests} from {}", path.display()))?;
            tester.run(&suite, |test, event| self.show(&suite, path, &test.title, event))?;
            self.terminal.print("")?;
        }
        Ok(suite.imports)
    }

    fn show(&mut self, suite: &Suite, path: &Path, title: &str, event: Event) -> Result<(), Error> {
        let out = &mut self.terminal.out;
        let written = match event {
            // Whoever waits for a slow test can see which it is.
            Event::Started => write!(out, "test {title} ... ").and_then(|()| out.flush()),
            Event::Cached => {
                self.counts.passed += 1;
                self.counts.cached += 1;
                writeln!(out, "ok (cached)")
            }
            Event::Finished { result: Ok(()), printed } => {
                self.counts.passed += 1;
                write!(out, "ok\n{}", if self.options.show_output { &printed } else { "" })
            }
            Event::Finished { result: Err(mut error), printed } => {
                self.counts.failed += 1;
                if self.counts.failed <= SHOWN_FAILURES {
                    if let Error::Failed(failure) = &mut error {
                        suite.locate(failure);
                    }
                    self.options.execution.explain(&mut error);
                    let heading = format!("---- {}: {title} ----\n{printed}", path.display());
                    self.failures.push((heading, error.diagnostics()));
                }
                writeln!(out, "FAILED")
            }
        };
        unless_pipe_closed(written).map_err(Error::Output)
    }

    /// With `has_words`, some filter may be a mistyped path.
    fn finish(self, has_words: bool) -> Result<(), Error> {
        let (terminal, Counts { passed, cached, failed, filtered, refused_files }) =
            (self.terminal, self.counts);
        if passed + failed + refused_files == 0 {
            let filters = list(self.options.filter.iter().map(|filter| quoted(filter)), "or");
            let unmatched = format!("no test has {filters} in its title");
            terminal.report(&[match (has_words, filtered) {
                (true, _) => Diagnostic::error(unmatched + ", and no file or folder has that name"),
                (false, 0) => no_tests(Diagnostic::warning("found no tests")),
                (false, _) => Diagnostic::warning(unmatched),
            }]);
            if has_words {
                return Ok(());
            }
        }
        for (heading, cause) in &self.failures {
            terminal.report_under(heading, cause);
        }
        if failed > SHOWN_FAILURES {
            say(&format!("\nonly the first {SHOWN_FAILURES} failures are shown\n"));
        }
        if failed > 0 {
            say("\n");
        }

        let verdict = if failed + refused_files == 0 { "ok" } else { "FAILED" };
        let unless_zero = |number: usize, text: String| if number > 0 { text } else { "".into() };
        let cached = unless_zero(cached, format!(" ({cached} cached)"));
        let filtered = unless_zero(filtered, format!("; {filtered} filtered out"));
        let refused = format!("; {} did not compile", count(refused_files, "file"));
        let refused = unless_zero(refused_files, refused);
        terminal.print(format_args!(
            "test result: {verdict}. {passed} passed{cached}; {failed} failed{filtered}{refused}"
        ))
    }
}

/// Whether an operand names a file or a folder, or was plainly meant to.
fn is_path(operand: &Path) -> bool {
    operand.exists()
        || operand.extension().is_some_and(|extension| extension == "ribo")
        || operand.to_string_lossy().contains(is_separator)
}

fn no_tests(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.with_help("a test is written `test \"title\" { assert_eq(1 + 1, 2); }`")
}
