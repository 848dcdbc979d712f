//! A machine keeps a program's decoded code between evaluations; an evaluation is one run on it.

use std::sync::Arc;
use std::time::Duration;

use ribo_ir::Repository;

use crate::code::{Code, Setting};
use crate::fault::Result;
use crate::library::LinearMemory;
use crate::meter::Meter;
use crate::platform::{Deadline, OperatingSystem, Platform};
use crate::provenance::Found;
use crate::value::Value;
use crate::value::heap::{self, Heap};

/// A heap and the code whose constants are in it. It serves one evaluation at a time.
pub struct Machine {
    code: Code,
    heap: Heap,
    pub platform: Arc<dyn Platform>,
}

pub struct Evaluation<'a> {
    pub code: &'a mut Code,
    pub repository: &'a dyn Repository,
    pub host: &'a mut dyn Host,
    pub meter: Meter,
    pub limits: Limits,
    /// Whether it has read the tree's data, printed, stored or called the host.
    pub has_looked_outside: bool,
    pub(crate) found: Option<Found>,
}

/// `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub steps: Option<u64>,
    /// The logical depth. Without it, calls nest until the stack is full.
    pub depth: Option<u64>,
    pub memory: Option<usize>,
    pub timeout: Option<Duration>,
}

/// The world outside an evaluation, other than the store.
pub trait Host {
    fn print(&mut self, line: &str) -> Result<()>;

    /// Answers a dispatch to a path outside `ribo/` and the builtins. The grants are checked.
    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value>;

    /// What the handler `ribo/memory` works on. It is the same one for a whole evaluation.
    fn memory(&mut self) -> Option<&LinearMemory> {
        None
    }
}

/// Where native code is kept between runs. It must give back only what this user's ribo put there.
pub trait CodeCache: Send + Sync {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>>;
    fn put(&self, entries: &[([u8; 32], Vec<u8>)]);
}

pub struct Request<'a> {
    pub path: &'a str,
    pub operation: &'a str,
    /// In key order.
    pub arguments: Vec<(&'a str, Value)>,
    pub resource: Option<Value>,
    pub capability: Option<Value>,
}

impl Machine {
    pub fn new(setting: Setting) -> Self {
        Self { code: Code::new(setting), heap: Heap::new(), platform: Arc::new(OperatingSystem) }
    }

    pub fn code(&self) -> &Code {
        &self.code
    }

    /// Whether its code still holds for `repository`. If not, the machine must be replaced.
    #[inline]
    pub fn is_current(&mut self, repository: &dyn Repository) -> Result<bool> {
        self.code.is_current(repository)
    }

    /// Runs `run` as one evaluation, and returns its outcome with the steps that it took.
    ///
    /// # Safety
    /// No value enters `run` from outside, and none that it makes outlives it.
    #[expect(unsafe_code, reason = "this is where a heap becomes current")]
    pub unsafe fn evaluate<T>(
        &mut self,
        repository: &dyn Repository,
        host: &mut dyn Host,
        limits: Limits,
        run: impl FnOnce(&mut Evaluation<'_>) -> Result<T>,
    ) -> (Result<T>, u64) {
        // SAFETY: the caller keeps values from crossing, and the guard ends with this call.
        let _entered = unsafe { self.heap.enter() };
        let deadline = limits.timeout.map(|timeout| Deadline {
            platform: self.platform.clone(),
            timeout,
            started: Default::default(),
        });
        let memory = limits.memory.unwrap_or(usize::MAX).min(self.platform.memory_limit());
        heap::begin_evaluation(memory, deadline);
        let meter = Meter::new(limits.steps);
        let mut evaluation = Evaluation {
            code: &mut self.code,
            repository,
            host,
            meter,
            limits,
            has_looked_outside: false,
            found: None,
        };
        let outcome = run(&mut evaluation);
        let (outcome, steps) = (evaluation.meter.settle(outcome), evaluation.meter.steps());
        // SAFETY: `run` has dropped its values, and the code keeps only constants.
        unsafe { heap::end_evaluation(outcome.is_err()) };
        (outcome, steps)
    }
}

#[expect(unsafe_code, reason = "a machine's pointers all lead into the machine itself")]
// SAFETY: no `Rc` or value of a machine is reachable from outside it between evaluations, so all
// of them move to the other thread together.
unsafe impl Send for Machine {}
