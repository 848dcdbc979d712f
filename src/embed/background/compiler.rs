//! The threads that make native code for all engines, so that no call waits for that.
//!
//! A large script may take seconds. Those have a thread of their own, with a low priority, so that
//! they hold up neither other scripts' code nor, where all cores are busy, their calls.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex, PoisonError, Weak};
use std::thread;

use ribo_engine::{CompileJob, CompileQueue};
use ribo_ir::program::Overlay;

use super::LINGER;
use super::fork::{self, PerProcess};
use crate::embed::lock;
use crate::embed::script::Code;

/// For small scripts, and for large ones.
static COMPILERS: PerProcess<[Compiler; 2]> = PerProcess::new();

/// A script of more entities, which is about a thousand lines, is large.
const MAX_SMALL: usize = 10_000;

#[derive(Default)]
struct Compiler {
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<(Weak<Code>, Box<CompileJob>)>,
    has_thread: bool,
    submitted: u64,
    finished: u64,
}

/// The compiler's queue, for one script. It does not keep the script alive.
pub struct Queue(pub Weak<Code>);

impl CompileQueue for Queue {
    fn submit(&self, job: Box<CompileJob>) -> bool {
        let Some(code) = self.0.upgrade() else { return false };
        let is_large = code.artifact.entities.len() > MAX_SMALL;
        let compiler = &COMPILERS.get()[usize::from(is_large)];
        let mut state = lock(&compiler.state);
        let builder = || thread::Builder::new().name("ribo-compiler".into());
        state.has_thread =
            state.has_thread || builder().spawn(move || compiler.work(is_large)).is_ok();
        if state.has_thread {
            code.job_epoch.store(self.epoch(), Ordering::Relaxed);
            state.jobs.push_back((self.0.clone(), job));
            state.submitted += 1;
            compiler.has_changed.notify_all();
        }
        state.has_thread
    }

    fn is_busy(&self) -> bool {
        self.0.upgrade().is_some_and(|code| code.job_epoch.load(Ordering::Relaxed) == self.epoch())
    }

    fn epoch(&self) -> usize {
        1 + fork::count()
    }
}

/// Blocks until the jobs that were submitted so far are done.
pub fn wait() {
    for compiler in COMPILERS.get() {
        let state = lock(&compiler.state);
        let submitted = state.submitted;
        drop(compiler.has_changed.wait_while(state, |state| state.finished < submitted));
    }
}

/// Only on Linux does a thread have a niceness of its own.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "the standard library has no priorities")]
    // SAFETY: it takes and gives only a number.
    unsafe {
        libc::nice(10);
    }
}

impl Compiler {
    fn work(&self, is_large: bool) {
        if is_large {
            lower_priority();
        }
        while let Some((code, job)) = self.next() {
            // A job takes the locks of caches and of the store, which a child would find taken.
            fork::delayed(|| {
                let Some(code) = code.upgrade() else { return };
                let repository = Overlay::borrowing(&code.artifact, &code.store);
                let run = || job.run(&repository, code.tuning.platform.clone());
                // A fault of the compiler leaves that one function to the interpreter.
                _ = panic::catch_unwind(AssertUnwindSafe(run));
                code.job_epoch.store(0, Ordering::Relaxed);
            });
            lock(&self.state).finished += 1;
            self.has_changed.notify_all();
        }
    }

    fn next(&self) -> Option<(Weak<Code>, Box<CompileJob>)> {
        let is_idle = |state: &mut State| state.jobs.is_empty();
        let woken = self.has_changed.wait_timeout_while(lock(&self.state), LINGER, is_idle);
        let mut state = woken.unwrap_or_else(PoisonError::into_inner).0;
        let next = state.jobs.pop_front();
        state.has_thread = next.is_some();
        next
    }
}
