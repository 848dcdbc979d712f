//! `ribo doe`: a full factorial experiment on the loops of the adaptive runtime.
//!
//! Every run starts from the same tree and from an empty cache of code, and changes neither.

mod summary;
mod trial;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use ribo::{Error, Kind, Loop, Loops, Program, Tier};

use self::trial::{Subject, Trial};
use crate::context::Context;
use crate::options::{DataFiles, Execution, loops};
use crate::terminal::say;

#[derive(Args)]
pub struct Doe {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// The arguments of `main`, as for `ribo run`
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,
    #[command(flatten)]
    files: DataFiles,

    /// The loops to switch on and off. The others stay as `--loops` has them
    #[arg(long, value_name = "LIST", value_parser = loops, default_value = "all")]
    factors: Loops,
    /// How many times each combination runs
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    execution: Execution,
}

impl Doe {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let mut run = self.execution.for_kind(Kind::of_file(&self.program)).metered();
        run.read_options = self.files.options();
        if run.tier != Tier::Auto {
            return Err(Error::input("only the tier `auto` has loops to experiment on"));
        }
        let subject = self.subject(context)?;
        let factors: Vec<_> = Loop::ALL.into_iter().filter(|&it| self.factors.has(it)).collect();
        let (base, mut trials) = (run.tuning.policy.loops, Vec::new());
        // This run shows that the program works, and pays for all that a process does only once.
        subject.run(&run).map_err(|mut error| {
            self.execution.explain(&mut error);
            error
        })?;
        run.read_options.on_warning = None;

        let names = Loop::ALL.map(Loop::name).join(",");
        context.terminal.print(format!("run,{names},{}", Trial::COLUMNS))?;
        for round in 0..self.runs as usize {
            for position in 0..1_usize << factors.len() {
                let setting = combination(position, round, factors.len());
                let switch = |loops: Loops, (bit, &which): (usize, _)| {
                    loops.with(which, setting >> bit & 1 == 1)
                };
                run.tuning.policy.loops = (0..).zip(&factors).fold(base, switch);
                let trial = subject.run(&run)?;
                let switches = Loop::ALL.map(|it| u8::from(trial.loops.has(it)).to_string());
                context.terminal.print(format!(
                    "{},{},{trial}",
                    trials.len() + 1,
                    switches.join(",")
                ))?;
                context.terminal.out.flush().map_err(Error::Output)?;
                trials.push(trial);
            }
        }
        say(&summary::of(&trials, &factors));
        Ok(())
    }

    fn subject(&self, context: &mut Context) -> Result<Subject<'_>, Error> {
        if Kind::of(&self.program) == Kind::Forth {
            ribo::forth::refuse_arguments(&self.args)?;
            return Ok(Subject::Forth(&self.program));
        }
        if self.args.iter().any(|argument| argument == "@-") {
            return Err(Error::input("standard input can be read only once: name a file"));
        }
        let (path, store) = (&self.program, context.optional_store()?);
        let program = self
            .execution
            .resources
            .compile(path, |task| Program::load_within(path, &store, task))?;
        context.terminal.report(program.warnings());
        Ok(Subject::Program(program, &self.args))
    }
}

/// The combinations in a scrambled order that differs by round, so that a slow spell of the machine
/// is not taken for an effect. Each of the steps maps numbers of so many bits one to one.
fn combination(position: usize, round: usize, bits: usize) -> usize {
    let mask = (1 << bits) - 1;
    let mixed = (position * (37 + 46 * (round & mask)) + round) & mask;
    ((mixed ^ mixed >> 3) * 85) & mask
}
