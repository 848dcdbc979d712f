//! Builds a function, lowers it, and runs it on every tier.

use ribo_engine::runtime::value::heap;
use ribo_engine::{Entry, Fault, Grants, Limits, PlainHost, Policy, Reply, Runner, Setting, Tier};
use ribo_ir::program::Overlay;
use ribo_ir::{Data, MemoryRepository, Repository};
use ribo_lower::{Artifact, Expr, Local, Module};

pub struct Program {
    pub artifact: Artifact,
    pub limits: Limits,
}

pub struct Run {
    pub result: Result<Data, Fault>,
    /// Each line printed, and each call of a handler.
    pub effects: Vec<String>,
    /// The bytes allocated before each line was printed.
    pub allocated: Vec<u64>,
}

/// The program whose root is `fn main(params) = body`.
pub fn program<const N: usize>(
    params: [&str; N],
    body: impl FnOnce(&mut Module, [Local; N]) -> Expr,
) -> Program {
    let mut module = Module::new();
    let (main, params) = (module.declare("main"), params.map(|name| module.local(name)));
    let body = body(&mut module, params);
    module.define(main, params, body);
    Program { artifact: module.finish(main.get(), None).unwrap(), limits: Limits::default() }
}

impl Program {
    pub fn listing(&self) -> String {
        ribo_ir::text::print(&self.artifact).unwrap().text
    }

    /// Runs on every tier, each time with a fresh tree, and checks that the tiers agree.
    pub fn run_in(&self, tree: impl Fn() -> MemoryRepository, args: &[Data]) -> Vec<Run> {
        let changing = (Tier::Auto, Policy::restless(100));
        // A run that starts again repeats earlier allocations between two lines.
        let once = Policy { restart_nodes: 0, ..Policy::default() };
        let tiers = [&Tier::ALL.map(|tier| (tier, once))[..], &[changing]].concat();
        let run = |&tier| self.run_on(tier, &Overlay::new(self.artifact.clone(), tree()), args);
        let runs: Vec<_> = tiers.iter().map(run).collect();
        for (run, tier) in runs.iter().zip(tiers) {
            assert_eq!(run.outcome(), runs[0].outcome(), "{tier:?} differs on\n{}", self.listing());
        }
        runs
    }

    pub fn run(&self, args: impl IntoIterator<Item = impl Into<Data>>) -> Run {
        let args: Vec<Data> = args.into_iter().map(Into::into).collect();
        self.run_in(MemoryRepository::default, &args).remove(0)
    }

    #[track_caller]
    pub fn gives(
        &self,
        args: impl IntoIterator<Item = impl Into<Data>>,
        expected: impl Into<Data>,
    ) {
        assert_eq!(self.run(args).result, Ok(expected.into()));
    }

    #[track_caller]
    pub fn fails(&self, args: impl IntoIterator<Item = impl Into<Data>>, code: &str) {
        assert_eq!(self.run(args).outcome().0, Err(code));
    }

    #[track_caller]
    pub fn prints(&self, args: impl IntoIterator<Item = impl Into<Data>>, expected: &str) {
        assert_eq!(self.run(args).effects.join(" "), expected);
    }

    fn run_on(
        &self,
        (tier, policy): (Tier, Policy),
        repository: &dyn Repository,
        args: &[Data],
    ) -> Run {
        let root = self.artifact.program.root;
        let setting = Setting::new(vec![root], Grants::all_paths());
        let mut run = Run { result: Ok(Data::Null), effects: Vec::new(), allocated: Vec::new() };
        let entry = Entry::call(root, args.len());
        let outcome = Runner::tuned(setting, tier, None, policy.into()).evaluate(
            repository,
            &mut run,
            self.limits,
            &entry,
            args,
        );
        Run { result: outcome.result.map(|value| value.root.into()), ..run }
    }
}

impl Run {
    /// The value or the failure's code, and the effects.
    pub fn outcome(&self) -> (Result<&Data, &str>, &[String]) {
        (self.result.as_ref().map_err(Fault::code), &self.effects)
    }
}

impl PlainHost for Run {
    fn print(&mut self, line: &str) {
        self.effects.push(line.to_owned());
        self.allocated.push(heap::allocated());
    }

    /// Replies with its argument `a`.
    fn dispatch(&mut self, path: &str, operation: &str, arguments: Data) -> Result<Reply, Fault> {
        self.effects.push(format!("{path}:{operation}"));
        Ok(Reply::Data(arguments.get("a").cloned().unwrap_or(Data::Null)))
    }
}
