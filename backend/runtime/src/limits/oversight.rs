//! What an evaluation hands on to one that it starts, besides what is left of its limits.

use super::memory;
use super::time::{Supervisor, pinned, supervised, with_supervisor};

pub struct Oversight<'a> {
    supervisor: Option<&'a dyn Supervisor>,
    is_pinned: bool,
    stack_bytes: usize,
}

impl Oversight<'_> {
    /// Lends that of this evaluation to `start`, which starts the other.
    pub fn lend<T>(start: impl FnOnce(&Oversight<'_>) -> T) -> T {
        let stack_bytes = memory::stack_bytes();
        with_supervisor(|supervisor, is_pinned| {
            start(&Oversight { supervisor, is_pinned, stack_bytes })
        })
    }

    /// Runs the other evaluation's `work` under it.
    pub fn cover<T>(&self, work: impl FnOnce() -> T) -> T {
        memory::set_stack_bytes(self.stack_bytes);
        match self.supervisor {
            Some(supervisor) if self.is_pinned => pinned(|| supervised(supervisor, work)),
            Some(supervisor) => supervised(supervisor, work),
            None => work(),
        }
    }
}
