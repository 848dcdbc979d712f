//! Compiling away from the evaluation that wants the code, which meanwhile goes on without it.
//!
//! A job runs in a machine of its own, which starts from a copy of the requester's classes and
//! shapes. An image refers to nothing by address, so the requester can then load it.

use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use ribo_ir::Repository;
use ribo_runtime::code::Setting;
use ribo_runtime::interpreter::{Call, Tiering};
use ribo_runtime::platform::Platform;
use ribo_runtime::value::heap::Classes;
use ribo_runtime::value::{Class, Value};
use ribo_runtime::{CodeCache, Evaluation, Fault, Host, Limits, Machine, Meter, Request, Result};

use super::{EntryKey, Jit};
use crate::compile::Counts;
use crate::image::Image;
use crate::native::Loaded;
use crate::shape::{Shape, Shapes};
use crate::speculation::RangeSpeculation;

/// Where a [`Jit`] sends what it would otherwise compile itself.
pub trait CompileQueue: Send + Sync {
    /// Sees to it that the job is run, or else gives `false`.
    fn submit(&self, job: Box<CompileJob>) -> bool;

    /// Whether a job of this program, from any of its machines, is still to be done. The next must
    /// wait for that, so that no program fills the queue.
    fn is_busy(&self) -> bool;

    /// A number that changes if the jobs submitted so far are lost, as they are in a forked child.
    fn epoch(&self) -> usize;
}

/// One entry to compile.
pub struct CompileJob {
    setting: Setting,
    limits: Limits,
    classes: Classes,
    function: Arc<Class>,
    /// Its function's number means nothing in another machine.
    entry_key: EntryKey,
    shapes: Shapes,
    args: Vec<Shape>,
    speculation: RangeSpeculation,
    patience: Duration,
    cache: Option<Arc<dyn CodeCache>>,
    outcome: Weak<Outcome>,
}

type Outcome = Mutex<Option<Result<(Image, Counts)>>>;

/// A job that was submitted. An entry has at most one at a time.
pub(super) struct Submitted {
    args: Vec<Shape>,
    epoch: usize,
    outcome: Arc<Outcome>,
}

/// A job has at least this long, since a call's time limit is not meant for compiling.
const LEAST_TIME: Duration = Duration::from_millis(500);

impl CompileJob {
    /// Compiles, within the limits on memory and time of the evaluation that asked for it.
    /// If that one's machine is gone by now, the next finds the code in the cache.
    #[expect(unsafe_code, reason = "compiling reads constants, and so is an evaluation")]
    pub fn run(self, repository: &dyn Repository, platform: Arc<dyn Platform>) {
        let mut machine = Machine::with_classes(self.setting, platform, self.classes);
        let mut jit = Jit { shapes: self.shapes, patience: self.patience, ..Jit::new(self.cache) };
        let timeout = self.limits.timeout.map(|timeout| timeout.max(LEAST_TIME));
        let compile = |evaluation: &mut Evaluation<'_>| {
            let function = evaluation.code.function_of(repository, self.function.intern()?)?;
            let entry_key = EntryKey { function, ..self.entry_key };
            let serves = |other: RangeSpeculation| {
                [self.speculation, RangeSpeculation::NONE].contains(&other)
            };
            let cached = jit.cached_image_if(evaluation, entry_key, &self.args, serves)?;
            cached.map_or_else(
                || jit.compile(evaluation, entry_key, &self.args, self.speculation),
                Ok,
            )
        };
        let limits = Limits { steps: None, timeout, ..self.limits };
        // SAFETY: an image holds no value, and the JIT serves this machine alone.
        let (image, _) = unsafe { machine.evaluate(repository, &mut Nobody, limits, compile) };
        if let Some(outcome) = self.outcome.upgrade() {
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(image.map(|image| (image, jit.counts)));
        }
    }
}

impl Jit {
    /// Whether compiling is left to a queue, which has taken the job or must be asked again later.
    pub(super) fn submit(
        &mut self,
        evaluation: &Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
        speculation: RangeSpeculation,
    ) -> bool {
        let Some(queue) = &self.queue else { return false };
        if queue.is_busy() {
            return true;
        }
        let submitted =
            Submitted { args: args.into(), epoch: queue.epoch(), outcome: Arc::default() };
        let is_taken = queue.submit(Box::new(CompileJob {
            setting: evaluation.code.setting().clone(),
            limits: evaluation.limits,
            classes: Classes::current(),
            function: evaluation.code.function(entry_key.function).class.clone(),
            entry_key,
            shapes: self.shapes.clone(),
            args: args.into(),
            speculation,
            patience: self.patience,
            cache: self.cache.clone(),
            outcome: Arc::downgrade(&submitted.outcome),
        }));
        self.submitted.extend(is_taken.then_some((entry_key, submitted)));
        is_taken
    }

    /// Loads what was compiled for this entry, if that is done, and then gives it if it fits `args`.
    /// A job that failed is this call's failure to compile.
    pub(super) fn collect(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Value],
    ) -> Result<Option<Rc<Loaded>>> {
        let Some(submitted) = self.submitted.get(&entry_key) else { return Ok(None) };
        let outcome = submitted.outcome.try_lock().ok().and_then(|mut outcome| outcome.take());
        let is_lost = self.queue.as_ref().is_none_or(|queue| queue.epoch() != submitted.epoch);
        let finished = (outcome.is_some() || is_lost).then(|| self.submitted.remove(&entry_key));
        let (Some(submitted), Some(outcome)) = (finished.flatten(), outcome) else {
            return Ok(None);
        };
        let (image, counts) = outcome.map_err(crate::target::cannot_compile)?;
        if !Self::holds(&image, evaluation)? {
            return Ok(None);
        }
        self.counts.compiled += counts.compiled;
        self.counts.cached += counts.cached;
        self.install(evaluation, entry_key, submitted.args, image)?;
        Ok(self.find(entry_key, args))
    }
}

/// While a call from native code is interpreted for lack of code, this looks now and then whether
/// one of its calls has code by now. Otherwise a long one would be interpreted to its end.
pub(super) struct Awaiting<'a> {
    pub jit: &'a mut Jit,
    pub calls: u32,
}

impl Tiering for Awaiting<'_> {
    fn intercept(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'_>,
    ) -> Option<Result<Value>> {
        /// A prime, so that no loop of a few calls always shows the same one.
        const PERIOD: u32 = 4099;
        self.calls = self.calls.wrapping_add(1);
        let is_due = self.calls.is_multiple_of(PERIOD);
        // Whether the native caller contains a failure is not known here.
        is_due.then(|| self.jit.call(evaluation, call.function, call.args, call.depth, true))?
    }
}

/// Compiling has no effects.
struct Nobody;

impl Host for Nobody {
    fn print(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn dispatch(&mut self, request: Request<'_>, _: &mut Meter) -> Result<Value> {
        Err(Fault::no_handler(request.path))
    }
}
