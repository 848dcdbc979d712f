//! One run of an experiment.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cpu_time::ThreadTime;
use ribo::evaluation::{NativeCache, Scratch};
use ribo::forth::Stream;
use ribo::{Error, Loops, Program, Run, Stats, Store};

use crate::commands::forth;

pub enum Subject<'a> {
    Program(Program, &'a [String]),
    Forth(&'a Path),
}

pub struct Trial {
    pub loops: Loops,
    pub stats: Stats,
    /// A hash of what it printed.
    pub output: u64,
    /// Of the processor, which other processes disturb less than they do the wall clock.
    pub time: Duration,
}

impl Subject<'_> {
    pub fn run(&self, run: &Run) -> Result<Trial, Error> {
        let cache = Arc::new(NativeCache(Store::in_memory()?));
        let (mut output, start) = (Digest(DefaultHasher::new()), ThreadTime::now());
        let report = match self {
            Self::Program(program, arguments) => {
                let tree = Scratch::over(program.repository());
                run.execute_in(Some(&tree), cache, program, arguments, &mut output)
            }
            Self::Forth(path) => forth::like(run, cache)
                .run_file(path, &mut Stream { input: io::empty(), output: &mut output }),
        };
        let (loops, time) = (run.tuning.policy.loops, start.elapsed());
        report.result.map(|()| Trial {
            loops,
            stats: report.stats,
            output: output.0.finish(),
            time,
        })
    }
}

impl Trial {
    pub const COLUMNS: &str = "decisions,compiled,cached,evicted,steps,interpreted_steps,time_ms";
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { decisions, compiled, cached, evicted, steps, interpreted_steps, .. } =
            self.stats;
        let (steps, time) = (steps.unwrap_or(0), self.time.as_secs_f64() * 1e3);
        // The prefix keeps a spreadsheet from reading a hash as a number.
        write!(
            f,
            "0x{decisions:016x},{compiled},{cached},{evicted},{steps},{interpreted_steps},{time:.3}"
        )
    }
}

struct Digest(DefaultHasher);

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
