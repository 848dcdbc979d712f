//! Running a program: its arguments in, its printing and its result out.

use std::io::Write;
use std::sync::Arc;

use ribo_data::{FileStream, StreamWriter};
use ribo_engine::cells::{Cells, Formula};
use ribo_engine::runtime::Streams;
use ribo_engine::runtime::convert::TyKind;
use ribo_engine::runtime::value::Value;
use ribo_engine::{
    CodeCache, Entry, Fault, Grants, Limits, Runner, Session, Setting, Tier, Tuning,
};
use ribo_ir::program::{Signature, Type};
use ribo_ir::{Data, Hash, Node, Repository};

use super::Program;
use super::streams::FileStreams;
use crate::data::{self, Arguments, Format, ReadOptions, Schema, Ty, View};
use crate::evaluation::session::Console;
use crate::evaluation::{EntryPoint, NativeCache, Report, session, unfolded};
use crate::language::{self, Kind, Launch};
use crate::{Diagnostic, Error, HEAP};

/// A program takes at least a step for so many bytes of a stream.
const BYTES_PER_STEP: u64 = 4;

/// How to run a program.
#[derive(Clone)]
pub struct Run {
    pub tier: Tier,
    pub tuning: Tuning,
    pub limits: Limits,
    pub grants: Grants,
    /// Whether a costly pure result is kept in the store, and served from there. That happens only
    /// on the tier `Auto`: to name a tier is to ask for the program to run on it.
    pub memoizes: bool,
    /// Without one, `()` is not written, a text is written as it is, and the rest as JSON.
    pub format: Option<Format>,
    /// For the files among the arguments.
    pub read_options: ReadOptions,
}

impl Run {
    /// The defaults for a kind of program.
    pub fn new(kind: Kind) -> Self {
        let (limits, grants) = (kind.default_limits(), kind.default_grants());
        let (tier, tuning, read_options) = Default::default();
        Self { tier, tuning, limits, grants, memoizes: true, format: None, read_options }
    }

    /// The same with a budget, if need be one that never runs out, so that steps are counted.
    #[must_use]
    pub fn metered(mut self) -> Self {
        self.limits.steps.get_or_insert(i64::MAX as u64);
        self
    }

    /// Calls the program with `arguments` as they are typed on a command line, where `@name` reads
    /// a file. What it prints, and then its result, go to `output`. Of a `Result`, that is what
    /// is in the `Ok`.
    pub fn execute(
        &self,
        program: &Program,
        arguments: &[String],
        output: &mut dyn Write,
    ) -> Report {
        self.execute_in(None, program.code_cache(), program, arguments, output)
    }

    /// As [`Run::execute`], with this cache of code. A `tree` takes the place of the program's
    /// repository, and then no cell runs and nothing is memoized.
    pub fn execute_in(
        &self,
        tree: Option<&dyn Repository>,
        cache: Arc<dyn CodeCache>,
        program: &Program,
        arguments: &[String],
        output: &mut dyn Write,
    ) -> Report {
        // A program that brings its native code never needs to warm up.
        let tier =
            if program.has_code() && self.tier == Tier::Auto { Tier::Native } else { self.tier };
        let ribo_ir::Program { root, .. } = program.entity();
        if let Some(driver) = language::driver_of(program.entity()) {
            let (tuning, limits) = (self.tuning.clone(), self.limits);
            let (program, repository) = (program.entity(), program.repository());
            let launch =
                Launch { program, repository, arguments, output, tier, tuning, limits, cache };
            return driver.run(launch);
        }
        if let Err(error) = require_main(program) {
            return error.into();
        }
        let EntryPoint { entry, signature } = &EntryPoint::root(program.entity());
        let mut arguments = match Arguments::gather(signature, arguments, self.limits.memory) {
            Ok(arguments) => arguments,
            Err(error) => return error.into(),
        };

        let store = || Arc::new(NativeCache(program.store().clone())) as Arc<dyn CodeCache>;
        let cells = Cells::new(program.store().clone(), self.tier, Some(store()), None);
        let live = program.over(cells.tree(&())).filter(|_| tree.is_none());
        let repository = live.as_ref().map_or(tree.unwrap_or(program.repository()), |live| live);
        let memo = (self.memoizes && tier == Tier::Auto && live.is_some()).then(store);
        let mut runner = self.runner(vec![*root], tier, cache).memoizing(memo);
        let mut report = session::enter(
            HEAP,
            &mut runner,
            repository,
            self.limits,
            output,
            |session, console| {
                let schema = Schema::new(HEAP, signature)?;
                if program.has_code() && tier == Tier::Native {
                    prepare(session, entry, &schema)?;
                }
                let flush = || console.flush();
                let mut streams = self.streams(&mut arguments, signature, &schema, console, &flush);
                let values: Vec<Value> = arguments.read(&schema, &self.read_options)?;
                if streams.bytes > 0 {
                    // The work to come is known. Compiling the whole program ahead of it saves
                    // entering each loop midway, which must look through all that was kept so far.
                    let main = session.function(entry, values.len())?;
                    session.add_heat(main, streams.bytes / BYTES_PER_STEP);
                }
                let result =
                    match streams.writer.is_some() || streams.files.iter().any(Option::is_some) {
                        true => session.run_streaming(entry, values, &mut streams),
                        false => session.run(entry, values),
                    }?;
                streams.files.clear();
                // Steps are charged in batches, and a result that came too late must not be seen.
                session.evaluation.meter.charge(0)?;
                unfolded::check(&result, self.limits)?;
                // Only a program in the IR can leave elements of a stream for its result.
                if let Some(rest) = result.as_array().filter(|_| streams.writer.is_some()) {
                    rest.iter().try_for_each(|element| streams.write(&element).map(drop))?;
                }
                if let Some(writer) = streams.writer.take() {
                    return Ok(console.write(|out| writer.finish(out))?);
                }
                self.write_result(View::new(schema.result(), result), console)
            },
        );
        drop(live);
        if let Err(Error::Failed(failure)) = &mut report.result {
            program.locate(failure);
        }
        report
    }

    pub(super) fn write_result(&self, whole: View<'_>, console: &Console<'_>) -> Result<(), Error> {
        match whole.outcome().unwrap_or(Ok(whole)) {
            Ok(view) => console.write(|out| data::write(view, self.format, out)),
            Err(error) => Err(Error::Returned(data::show(&error)?)),
        }
    }

    /// Takes from `arguments` the files that are read as the program goes.
    fn streams<'a, 'c>(
        &'a self,
        arguments: &mut Arguments<'_>,
        signature: &Signature,
        schema: &'a Schema,
        console: &'a Console<'c>,
        flush: &'a dyn Fn() -> Result<(), Fault>,
    ) -> FileStreams<'a, 'c> {
        let element_of = |array: Ty<'a>| match *array.kind {
            TyKind::Array(element) => Some(array.part(element)),
            _ => None,
        };
        let files = arguments.take_streams();
        let bytes = files.iter().flatten().filter_map(|file| file.size).sum();
        let files = files.into_iter().enumerate().map(|(position, file)| {
            let array = schema.parameter(position);
            Some((FileStream::new(file?, array, &self.read_options, flush), element_of(array)?))
        });
        let result =
            element_of(schema.result()).filter(|_| matches!(signature.result, Type::Stream(_)));
        let writer = result.and_then(|element| StreamWriter::new(element, self.format));
        FileStreams { files: files.collect(), bytes, writer, console, limits: self.limits }
    }

    /// Puts into the program's cache the code that serves such a run with any arguments.
    pub fn precompile(&self, program: &Program) -> Result<(), Error> {
        let repository = program.repository();
        let mut runner =
            self.runner(vec![program.entity().root], Tier::Native, program.code_cache());
        let functions = program.entity().functions(repository)?;
        let mut starts = vec![EntryPoint::root(program.entity())];
        if let Some(driver) = language::driver_of(program.entity()) {
            runner = Runner::new(driver.setting(), Tier::Native, Some(program.code_cache()));
            starts = EntryPoint::outermost(
                EntryPoint::exported(program.entity(), &functions).collect(),
                repository,
            )?;
        }
        let report = session::enter(
            HEAP,
            &mut runner,
            repository,
            self.limits,
            &mut std::io::sink(),
            |session, _| {
                starts.iter().try_for_each(|it| {
                    prepare(session, &it.entry, &Schema::new(HEAP, &it.signature)?)
                })
            },
        );
        report.result
    }

    /// For evaluations that start from any of `roots`.
    pub fn runner(&self, roots: Vec<Hash>, tier: Tier, cache: Arc<dyn CodeCache>) -> Runner {
        let setting = Setting::new(roots, self.grants.clone());
        Runner::tuned(setting, tier, Some(cache), self.tuning.clone())
    }
}

#[cfg_attr(not(feature = "jit"), expect(unused_variables, reason = "there is nothing to prepare"))]
fn prepare(session: &mut Session<'_, '_>, entry: &Entry, schema: &Schema) -> Result<(), Error> {
    #[cfg(feature = "jit")]
    session.prepare(entry, &ribo_engine::Domain::of(schema, schema.parameters()))?;
    Ok(())
}

pub(super) fn require_main(program: &Program) -> Result<(), Error> {
    if has_only_cells(program) {
        let error = Diagnostic::error("there is no `main` function to run");
        let error = error.with_help("to start the program's cells, use `ribo install`");
        return Err(Error::Program(vec![error]));
    }
    Ok(())
}

fn has_only_cells(program: &Program) -> bool {
    let cells = || Formula::declared(program.entity(), program.repository());
    program.entity().signature.is_none()
        && program.entity().root == Node::Literal(Data::Null).to_entity().hash()
        && cells().is_ok_and(|cells| !cells.is_empty())
}
