//! An instance of a script, which is its decoded and loaded code, and one call of that.

use std::time::Duration;

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::{count, quoted};
use ribo_engine::runtime::limits;
use ribo_engine::runtime::value::Value;
use ribo_engine::{Fault, Limits, Runner, Session, Stats, World};
use ribo_ir::Repository;
use ribo_ir::program::Signature;
use serde::de::DeserializeSeed;

use super::Arguments;
use super::arguments::{Passing, Wanted};
use super::dispatch::Dispatcher;
use super::iterators::Iterators;
use super::script::{Code, Export};
use super::task::Overseer;
use crate::data::{ConvertError, Schema, View, from_view_seed, refusal};
use crate::{Error, HEAP, Report};

/// It serves one call at a time, on any thread.
pub(super) struct Instance {
    runner: Runner,
    /// By export.
    functions: Vec<FunctionState>,
}

/// What an instance keeps from one call of a function to the next.
#[derive(Default)]
struct FunctionState {
    /// With the generation of the runner that it belongs to.
    schema: Option<(u64, Schema)>,
    /// How many calls in a row were short, and ran in native code alone.
    streak: u32,
}

/// Choosing a tier and asking the memo cost as much as a short call does. After this many short
/// calls in a row, only one in this many pays for them, which is enough to keep its code loaded.
const SAMPLE_PERIOD: u32 = 64;
const SHORT_STEPS: u64 = 10_000;

/// The host's side of a call. Its serde impls may use thread-locals, so they get frames of their
/// own, which are not on the stack while the call is paused.
pub(super) trait Exchange: Send {
    fn pass(&mut self, passing: &mut Passing<'_>) -> Result<(), Error>;

    fn pull(&mut self, position: usize, wanted: &mut Wanted<'_>);

    fn receive(&mut self, result: View<'_>) -> Result<(), ConvertError>;
}

struct Typed<A, S, R> {
    arguments: A,
    seed: Option<S>,
    result: Option<R>,
}

impl<A, S, R> Exchange for Typed<A, S, R>
where
    A: Arguments,
    S: for<'de> DeserializeSeed<'de, Value = R> + Send,
    R: Send,
{
    #[inline(never)]
    fn pass(&mut self, passing: &mut Passing<'_>) -> Result<(), Error> {
        self.arguments.pass(passing)
    }

    #[inline(never)]
    fn pull(&mut self, position: usize, wanted: &mut Wanted<'_>) {
        self.arguments.pull(position, wanted);
    }

    #[inline(never)]
    fn receive(&mut self, result: View<'_>) -> Result<(), ConvertError> {
        self.result = self.seed.take().map(|seed| from_view_seed(result, seed)).transpose()?;
        Ok(())
    }
}

impl Code {
    #[inline]
    pub fn call<R: Send>(
        &self,
        export: usize,
        arguments: impl Arguments,
        seed: impl for<'de> DeserializeSeed<'de, Value = R> + Send,
        tree: &dyn Repository,
        dispatcher: &Dispatcher<'_>,
        limits: Limits,
    ) -> Report<R> {
        let given = arguments.count();
        let mut typed = Typed { arguments, seed: Some(seed), result: None };
        let Report { result, stats } =
            self.call_untyped(export, given, &mut typed, tree, dispatcher, limits);
        Report { result: result.map(|()| typed.result.expect("a success gives a result")), stats }
    }

    pub fn call_untyped(
        &self,
        index: usize,
        given: usize,
        exchange: &mut dyn Exchange,
        tree: &dyn Repository,
        dispatcher: &Dispatcher<'_>,
        mut limits: Limits,
    ) -> Report {
        let (name, export) = self.exports.get_index(index).expect("an export is never removed");
        let signature = &export.signature;
        if given != signature.parameters.len() {
            return wrong_count(name, signature, given).into();
        }
        let is_supervised = dispatcher.token.is_some() || dispatcher.task.is_some();
        if is_supervised {
            // Only code that keeps a time limit stops to ask whether it should go on.
            limits.timeout.get_or_insert(Duration::MAX);
        }
        // A panic in the host's own conversions drops the instance, whatever state it is in.
        let mut instance = self.instances.take().unwrap_or_else(|| self.new_instance());
        let Instance { runner, functions } = &mut *instance;
        let FunctionState { schema: kept, streak } = &mut functions[index];
        let takes_fast_path = *streak > SAMPLE_PERIOD && !streak.is_multiple_of(SAMPLE_PERIOD);
        let world = World { program: &self.artifact, tree, handlers: dispatcher, limits };
        let mut refused = None;
        let outcome = runner.enter(HEAP, world, |session| {
            let (_, schema) = match kept {
                Some(kept) if kept.0 == session.generation() => kept,
                _ => kept.insert((session.generation(), Schema::new(HEAP, signature)?)),
            };
            let mut passing =
                Passing { signature, schema, values: Default::default(), has_streams: false };
            if let Err(error) = exchange.pass(&mut passing) {
                return Ok(Err(error));
            }
            let mut run = |session: &mut Session<'_, '_>| match passing.has_streams {
                false => export.run(session, &mut passing, takes_fast_path),
                true => {
                    let pull =
                        &mut |position, wanted: &mut Wanted<'_>| exchange.pull(position, wanted);
                    Iterators::run(session, &export.entry, &mut passing, pull, &mut refused)
                }
            };
            let result =
                if is_supervised { supervised(dispatcher, session, run) } else { run(session) };
            let received = exchange.receive(View::new(schema.result(), result?));
            Ok(received.map_err(|it| refusal(&format!("the result of {}", quoted(name)), it)))
        });
        let Stats { steps, interpreted_steps, .. } = outcome.stats;
        let is_short = interpreted_steps == 0 && steps.is_some_and(|steps| steps < SHORT_STEPS);
        *streak = if is_short { streak.wrapping_add(1) } else { 0 };
        self.instances.give_back(instance);
        Report {
            result: outcome
                .result
                .unwrap_or_else(|fault| Err(refused.unwrap_or_else(|| fault.into()))),
            stats: outcome.stats,
        }
    }

    #[cold]
    fn new_instance(&self) -> Box<Instance> {
        let (setting, tuning) = (self.setting.clone(), self.tuning.clone());
        let runner = Runner::tuned(setting, self.tier, Some(self.native.clone()), tuning);
        let functions = self.exports.iter().map(|_| FunctionState::default()).collect();
        Box::new(Instance { runner: runner.memoizing(self.memo.clone()), functions })
    }
}

impl Export {
    #[inline]
    fn run(
        &self,
        session: &mut Session<'_, '_>,
        passing: &mut Passing<'_>,
        takes_fast_path: bool,
    ) -> Result<Value, Fault> {
        match takes_fast_path.then(|| session.run_loaded(&self.entry, &mut passing.values)) {
            Some(Some(result)) => result,
            _ => session.run(&self.entry, std::mem::take(&mut passing.values).into_vec()),
        }
    }
}

#[inline(never)]
#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
fn supervised(
    dispatcher: &Dispatcher<'_>,
    session: &mut Session<'_, '_>,
    run: impl FnOnce(&mut Session<'_, '_>) -> Result<Value, Fault>,
) -> Result<Value, Fault> {
    // SAFETY: a dispatcher with a task is used only on that task's fiber.
    let overseer = unsafe { Overseer::new(dispatcher.token, dispatcher.task) };
    limits::supervised(&overseer, || {
        // This shortens the first slices of fuel and of work, and meets a token that is cancelled.
        session.evaluation.meter.refuel()?;
        run(session)
    })
}

#[cold]
fn wrong_count(name: &str, signature: &Signature, given: usize) -> Error {
    let takes = count(signature.parameters.len(), "argument");
    let error = Diagnostic::error(format!("{} takes {takes}, but is given {given}", quoted(name)));
    error.with_help("pass `()` for none, a reference for one, and a tuple for several").into()
}
