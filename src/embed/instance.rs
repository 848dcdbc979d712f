//! An instance of a script, which is its decoded and loaded code, and one call of that.

use std::sync::atomic::Ordering;
use std::time::Duration;

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::code::FuncId;
use ribo_engine::runtime::limits;
use ribo_engine::runtime::value::heap;
use ribo_engine::{Fault, Limits, Runner, Session, Stats, World};
use ribo_ir::Repository;

use super::arguments::{Passing, Wanted};
use super::dispatch::Dispatcher;
use super::exchange::Exchange;
use super::iterators::Iterators;
use super::script::{Code, Export};
use super::task::{Overseer, Task};
use crate::data::{Schema, View, refusal};
use crate::{Error, HEAP, Report};

/// It serves one call at a time, on any thread.
pub(super) struct Instance {
    runner: Runner,
    /// By export.
    functions: Vec<FunctionState>,
}

/// What an instance keeps from one call of a function to the next.
struct FunctionState {
    prepared: Option<Box<Prepared>>,
    /// How many calls in a row were short, and ran in native code alone.
    streak: u32,
    /// The export's heat when this instance last added to it, and how much of that others had
    /// added which its runner has not been told of.
    heat: u64,
    untold_heat: u64,
}

struct Prepared {
    /// That of the runner, with which the others become void.
    generation: u64,
    function: FuncId,
    schema: Schema,
}

/// Choosing a tier and asking the memo cost as much as a short call does. After a few short calls
/// in a row, only one in this many pays for them, which is enough to keep its code loaded.
const SAMPLE_PERIOD: u32 = 256;
const LEAST_STREAK: u32 = 16;
const SHORT_STEPS: u64 = 10_000;

impl Code {
    /// The result is left in `exchange`.
    pub fn call(
        &self,
        index: usize,
        exchange: &mut dyn Exchange,
        tree: &dyn Repository,
        dispatcher: &Dispatcher<'_>,
        mut limits: Limits,
    ) -> Report {
        let (name, export) = self.exports.get_index(index).expect("an export is never removed");
        let is_supervised = dispatcher.token.is_some() || dispatcher.task.is_some();
        if is_supervised {
            // Only code that keeps a time limit stops to ask whether it should go on.
            limits.timeout.get_or_insert(Duration::MAX);
        }
        // A panic in the host's own conversions drops the instance, whatever state it is in.
        let mut resident = self.instances.take_or(|| self.new_instance());
        let weight = resident.weight();
        if dispatcher.task.is_some() {
            resident.weigh(0);
        }
        let Instance { runner, functions } = &mut resident.instance;
        let state = &mut functions[index];
        let world = World { program: &self.artifact, tree, handlers: dispatcher, limits };
        let mut refused = None;
        let outcome = runner.enter(HEAP, world, |session| {
            let is_cold =
                state.prepared.as_ref().is_none_or(|it| it.generation != session.generation());
            let Prepared { function, schema, .. } = match &mut state.prepared {
                Some(prepared) if !is_cold => &**prepared,
                stale if is_supervised => {
                    stale.insert(supervised(dispatcher, session, true, &mut |it| {
                        export.prepare(it)
                    })?)
                }
                stale => stale.insert(export.prepare(session)?),
            };
            let mut passing = Passing {
                signature: &export.signature,
                schema,
                values: Default::default(),
                has_streams: false,
            };
            let passed = match dispatcher.task.filter(|_| dispatcher.nesting == 0) {
                Some(task) => export.pass_once(task, name, exchange, &mut passing),
                None => exchange.pass(name, &mut passing),
            };
            if let Err(error) = passed {
                refused = Some(error);
                return Ok(());
            }
            let takes_fast_path =
                state.streak > LEAST_STREAK && !state.streak.is_multiple_of(SAMPLE_PERIOD);
            let mut run = |session: &mut Session<'_, '_>| {
                if passing.has_streams {
                    let pull =
                        &mut |position, wanted: &mut Wanted<'_>| exchange.pull(position, wanted);
                    return Iterators::run(
                        session,
                        &export.entry,
                        &mut passing,
                        pull,
                        &mut refused,
                    );
                }
                if takes_fast_path
                    && let Some(result) = session.run_loaded(*function, &mut passing.values)
                {
                    return result;
                }
                session.add_heat(*function, std::mem::take(&mut state.untold_heat));
                session.run(&export.entry, passing.values.drain(..).collect())
            };
            let result = match is_supervised {
                true => supervised(dispatcher, session, is_cold, &mut run),
                false => run(session),
            };
            if let Err(error) = exchange.receive(View::new(schema.result(), result?)) {
                refused = Some(refusal(&format!("the result of {}", quoted(name)), error));
            }
            Ok(())
        });
        state.count(export, &outcome.stats);
        let pause = || give_way(dispatcher);
        runner.give_back(&pause);
        let mut bytes = runner.bytes();
        if bytes != weight {
            runner.trim(&pause);
            bytes = runner.bytes();
        }
        self.instances.give_back(resident, bytes);
        let result = refused.map_or_else(|| outcome.result.map_err(Error::from), Err);
        Report { result, stats: outcome.stats }
    }

    #[cold]
    fn new_instance(&self) -> Instance {
        let (setting, tuning) = (self.setting.clone(), self.tuning.clone());
        let runner = Runner::tuned(setting, self.tier, Some(self.native.clone()), tuning);
        #[cfg(feature = "jit")]
        let runner = runner.compiling_in(std::sync::Arc::new(super::background::compiler::Queue(
            self.itself.clone(),
        )));
        let functions = self.exports.values().map(FunctionState::new).collect();
        Instance { runner: runner.memoizing(self.memo.clone()), functions }
    }
}

impl FunctionState {
    #[inline]
    fn count(&mut self, export: &Export, &Stats { steps, interpreted_steps, .. }: &Stats) {
        let is_short = interpreted_steps == 0 && steps.is_some_and(|steps| steps < SHORT_STEPS);
        self.streak = if is_short { self.streak.wrapping_add(1) } else { 0 };
        if interpreted_steps > 0 {
            let before = export.heat.fetch_add(interpreted_steps, Ordering::Relaxed);
            self.untold_heat += before.saturating_sub(self.heat);
            self.heat = before + interpreted_steps;
        } else if self.heat > 0 {
            // It is spent. A new instance loads the code, and need not decode it to learn its price.
            export.heat.store(0, Ordering::Relaxed);
            self.heat = 0;
        }
    }

    fn new(export: &Export) -> Self {
        let heat = export.heat.load(Ordering::Relaxed);
        Self { prepared: None, streak: 0, heat, untold_heat: heat }
    }
}

impl Export {
    #[cold]
    fn prepare(&self, session: &mut Session<'_, '_>) -> Result<Box<Prepared>, Fault> {
        let function = session.function(&self.entry, self.signature.parameters.len())?;
        let schema = Schema::new(HEAP, &self.signature)?;
        Ok(Box::new(Prepared { generation: session.generation(), function, schema }))
    }

    /// Takes the arguments from the call's journal if this is not its first run, and else notes them.
    #[inline(never)]
    fn pass_once(
        &self,
        task: &Task<'_>,
        name: &str,
        exchange: &mut dyn Exchange,
        passing: &mut Passing<'_>,
    ) -> Result<(), Error> {
        if let Some(earlier) = task.journal.replay() {
            passing.values = earlier?.into();
            return Ok(());
        }
        exchange.pass(name, passing)?;
        // An iterator cannot be read again.
        if self.has_waited.load(Ordering::Relaxed) && !passing.has_streams {
            task.journal.open();
            task.journal.record(Ok(&passing.values));
        }
        Ok(())
    }
}

#[inline(never)]
#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
fn supervised<T>(
    dispatcher: &Dispatcher<'_>,
    session: &mut Session<'_, '_>,
    is_cold: bool,
    run: &mut dyn FnMut(&mut Session<'_, '_>) -> Result<T, Fault>,
) -> Result<T, Fault> {
    // SAFETY: a dispatcher with a task is used only on that task's fiber.
    let overseer = unsafe { Overseer::new(dispatcher.token, dispatcher.task.copied(), is_cold) };
    if dispatcher.task.is_some() {
        limits::bound_stack();
        heap::free_gradually();
    }
    limits::supervised(&overseer, || {
        // This shortens the first slices of fuel and of work, and meets a token that is cancelled.
        session.evaluation.meter.refuel()?;
        run(session)
    })
}

#[expect(unsafe_code, reason = "a paused call may go on on another thread")]
fn give_way(dispatcher: &Dispatcher<'_>) {
    // SAFETY: a dispatcher with a task is used only on that task's fiber, and not by a host's code.
    dispatcher.task.into_iter().for_each(|task| unsafe { task.give_way(8) });
}
