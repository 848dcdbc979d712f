//! Running a program: its arguments in, its printing and its result out.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use ribo_engine::runtime::value::Value;
use ribo_engine::{CodeCache, Grants, Limits, Runner, Setting, Stats, Tier};
use ribo_ir::Store;

use crate::data::{self, Arguments, Format, Progress, Schema, View};
use crate::start::Start;
use crate::{Error, Kind, Program, session};

/// How to run a program.
#[derive(Clone)]
pub struct Run {
    pub tier: Tier,
    pub limits: Limits,
    pub grants: Grants,
    /// Without one, `()` is not written, a text is written as it is, and the rest as JSON.
    pub format: Option<Format>,
    pub progress: Option<Arc<dyn Progress>>,
}

pub struct Report<T = ()> {
    pub result: Result<T, Error>,
    pub stats: Stats,
}

impl Run {
    /// The defaults for a kind of program. A bundle may come from anyone, so it is granted nothing
    /// and must end.
    pub fn new(kind: Kind) -> Self {
        let gibibytes = |count: usize| Some(count.saturating_mul(1 << 30));
        let (limits, grants) = match kind {
            Kind::Source | Kind::Ir | Kind::Forth => {
                (Limits { memory: gibibytes(4), ..Limits::default() }, Grants::all_paths())
            }
            Kind::Bundle => {
                let (steps, timeout) = (Some(1_000_000_000), Some(Duration::from_secs(60)));
                (Limits { steps, depth: None, memory: gibibytes(1), timeout }, Grants::default())
            }
        };
        Self { tier: Tier::default(), limits, grants, format: None, progress: None }
    }

    /// Calls the program with `arguments` as they are typed on a command line, where `@name` reads
    /// a file. What it prints, and then its result, go to `output`.
    pub fn execute(
        &self,
        program: &Program,
        arguments: &[String],
        output: &mut dyn Write,
    ) -> Report {
        let ribo_ir::Program { root, .. } = program.entity();
        if *root == ribo_forth::root().hash() {
            return crate::forth::execute(self, program, arguments, output);
        }
        let Start { entry, signature } = &Start::root(program.entity());
        let arguments = match Arguments::gather(signature, arguments, self.limits.memory) {
            Ok(arguments) => arguments,
            Err(error) => return Report { result: Err(error), stats: Stats::default() },
        };

        let setting =
            Setting { roots: vec![*root], root_path: String::new(), grants: self.grants.clone() };
        let cache = Arc::new(NativeCache(program.store().clone()));
        let mut runner = Runner::new(setting, self.tier, Some(cache));
        let repository = program.repository();
        let mut report =
            session::enter(&mut runner, repository, self.limits, output, |session, console| {
                let schema = Schema::new(signature)?;
                let values: Vec<Value> = arguments.read(&schema, self.progress.as_deref())?;
                let result = session.run(entry, values)?;
                // Steps are charged in batches, and a result that came too late must not be seen.
                session.evaluation.meter.charge(0)?;
                console
                    .write(|out| data::write(View::new(schema.result(), result), self.format, out))
            });
        if let Err(Error::Failed(failure)) = &mut report.result {
            program.locate(failure);
        }
        report
    }
}

/// Native code in the store's cache, which gives back only what this user put there.
pub struct NativeCache(pub Store);

impl NativeCache {
    fn key(key: &[u8; 32]) -> Vec<u8> {
        [b"native ", &key[..]].concat()
    }
}

impl CodeCache for NativeCache {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.0.cache().get(&Self::key(key))
    }

    fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        self.0.cache().put_all(entries.iter().map(|(key, code)| (Self::key(key), code)));
    }
}
