//! `ribo profile`. The report is the result, so what the program prints goes to standard error.

mod flame_graph;
mod table;

use std::io;
use std::path::PathBuf;

use clap::Args;
use ribo::evaluation::SourceMap;
use ribo::forth::Stream;
use ribo::{Error, Kind, Report};
use ribo_engine::profile::Profiler;

use super::forth;
use crate::context::Context;
use crate::options::{DataFiles, Execution};
use crate::watchdog::Watchdog;

#[derive(Args)]
pub struct Profile {
    /// A .ribo source, a .rir text IR file, a .ribx bundle or a .fth Forth file
    program: PathBuf,
    /// The arguments of `main`, as for `ribo run`
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,
    #[command(flatten)]
    files: DataFiles,

    /// Draw a flame graph of the steps in this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Run native code at its own speed. Its steps then count for the function that was entered
    #[arg(long)]
    fast: bool,
    /// How many functions, and changes of tier, to show
    #[arg(long, value_name = "N", default_value_t = 40)]
    top: usize,
    #[command(flatten)]
    execution: Execution,
}

/// A function as its author knows it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Label {
    name: String,
    place: Option<String>,
}

impl Profile {
    pub fn execute(mut self, context: &mut Context) -> Result<(), Error> {
        if let Some(svg) = self.svg.as_ref().filter(|svg| is_same_file(svg, &self.program)) {
            return Err(Error::input(format!("cannot write {}: it is the program", svg.display())));
        }
        let profiler = if self.fast { Profiler::fast() } else { Profiler::exact() };
        let (Report { mut result, .. }, map) = self.start(&profiler, context)?;
        if let Err(error) = &mut result {
            self.execution.explain(error);
        }

        // A run that failed has a profile too, unless it never began.
        let profile = profiler.profile();
        if result.is_err() && profile.functions.is_empty() {
            return result;
        }
        let label = |function: &ribo_engine::profile::FunctionProfile| Label {
            name: map.function_name(&function.origin),
            place: map.place(&function.origin),
        };
        let labels: Vec<_> = profile.functions.iter().map(label).collect();
        if let Some(svg) = &self.svg {
            let title = self.program.file_name().unwrap_or_default().to_string_lossy();
            std::fs::write(svg, flame_graph::draw(&title, &profile, &labels)).map_err(|error| {
                Error::input(format!("cannot write {}: {error}", svg.display()))
            })?;
        }
        context.terminal.print(table::report(&profile, &labels, self.top))?;
        result
    }

    fn start(
        &mut self,
        profiler: &Profiler,
        context: &mut Context,
    ) -> Result<(Report, SourceMap), Error> {
        let program = match Kind::of(&self.program) {
            Kind::Forth => None,
            _ => Some(self.execution.load(&self.program, context)?),
        };
        let mut run = self.execution.for_kind(Kind::of_file(&self.program)).metered();
        run.read_options = self.files.options();
        (run.tuning.profiler, run.memoizes) = (Some(profiler.clone()), false);
        let _watchdog = Watchdog::start(run.limits.timeout);
        let (report, map) = match program {
            Some(program) => {
                let map = SourceMap::load(program.entity(), program.repository())?;
                (context.terminal.out.diverted(|out| run.execute(&program, &self.args, out)), map)
            }
            None => {
                ribo::forth::refuse_arguments(&self.args)?;
                let (forth, input) = (forth::configure(run, None, context), io::stdin().lock());
                let report = context.terminal.out.diverted(|output| {
                    forth.run_file(&self.program, &mut Stream { input, output })
                });
                (report, SourceMap::default())
            }
        };
        Ok((report.map_err(Error::Output)?, map))
    }
}

fn is_same_file(a: &std::path::Path, b: &std::path::Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
