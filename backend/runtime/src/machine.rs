//! A machine keeps a program's decoded code between evaluations, with its classes and constants.

use std::sync::Arc;

use ribo_ir::Repository;

use crate::code::{Code, Setting};
use crate::convert::JsonCodec;
use crate::evaluation::{ComputeHandler, Evaluation, Host};
use crate::fault::Result;
use crate::limits::{self, Limits, Meter};
use crate::platform::Platform;
use crate::value::heap::{self, Classes, Statics};

/// Code with its classes and constants. It serves one evaluation at a time.
pub struct Machine {
    code: Code,
    statics: Statics,
    code_bytes: usize,
    platform: Arc<dyn Platform>,
    json: Option<JsonCodec>,
    compute: Option<ComputeHandler>,
}

impl Machine {
    pub fn new(setting: Setting, platform: Arc<dyn Platform>) -> Self {
        Self {
            code: Code::new(setting),
            statics: Statics::default(),
            code_bytes: 0,
            platform,
            json: None,
            compute: None,
        }
    }

    /// A machine without code, in which the numbers of another's classes mean the same.
    pub fn with_classes(setting: Setting, platform: Arc<dyn Platform>, classes: Classes) -> Self {
        Self { statics: classes.into(), ..Self::new(setting, platform) }
    }

    /// Without this, the operations under `ribo/json` fail. The codec is given values, so whoever
    /// chooses it must be trusted with those.
    pub fn with_json(self, _: crate::HeapAccess, codec: JsonCodec) -> Self {
        Self { json: Some(codec), ..self }
    }

    /// Without this, `system/compute` is a handler like any other.
    pub fn with_compute(self, _: crate::HeapAccess, handler: ComputeHandler) -> Self {
        Self { compute: Some(handler), ..self }
    }

    pub fn code(&self) -> &Code {
        &self.code
    }

    /// About how much memory its decoded and native code and its constants take.
    #[inline]
    pub fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    /// Frees what neither tier needs once it has its code. What is needed later is decoded again.
    /// `pause` is called now and then, if there is much.
    pub fn trim(&mut self, pause: &dyn Fn()) {
        self.code_bytes = self.code_bytes.saturating_sub(self.code.forget_decoded(pause));
    }

    /// Frees what an evaluation that [freed gradually](heap::free_gradually) has left.
    #[inline]
    pub fn give_back(&mut self, pause: &dyn Fn()) {
        while self.statics.remains.give_back_some() {
            pause();
        }
    }

    /// Whether its code still holds for `repository`. If not, the machine must be replaced.
    #[inline]
    pub fn is_current(&mut self, repository: &dyn Repository) -> Result<bool> {
        self.code.is_current(repository)
    }

    /// Runs `run` as one evaluation, and returns its outcome with the steps that it took.
    ///
    /// # Safety
    /// `run` and `host` keep the promises of [`HeapAccess::new`](crate::HeapAccess::new), and the
    /// host lends the same memory throughout. An interpreter or a JIT serves one machine only.
    #[inline]
    #[expect(unsafe_code, reason = "this is where a heap becomes current")]
    pub unsafe fn evaluate<T>(
        &mut self,
        repository: &dyn Repository,
        host: &mut dyn Host,
        limits: Limits,
        run: impl FnOnce(&mut Evaluation<'_>) -> Result<T>,
    ) -> (Result<T>, u64) {
        limits.enforce(&*self.platform, heap::reclaim, || {
            // SAFETY: the caller keeps values from crossing, `run` drops its own, and the code
            // keeps only constants.
            let entered = unsafe { self.statics.enter() };
            let mut evaluation = Evaluation {
                code: &mut self.code,
                repository,
                host,
                meter: Meter::new(limits.steps),
                limits,
                has_looked_outside: false,
                lines: Default::default(),
                platform: &self.platform,
                nesting: 0,
                compute: self.compute,
                resolved: None,
                json: self.json,
                found: None,
                streams: None,
            };
            let outcome = run(&mut evaluation);
            let (outcome, steps) = (evaluation.meter.settle(outcome), evaluation.meter.steps());
            self.code_bytes += limits::code_added();
            entered.leave(outcome.is_ok());
            (outcome, steps)
        })
    }
}
