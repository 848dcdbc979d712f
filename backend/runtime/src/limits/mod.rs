//! The limits of the evaluation that this thread is running: steps, time and memory.
//!
//! Steps are counted by the [`Meter`]. One step may take any time or memory, so an operation whose
//! cost depends on its operands reports its [`work`] as it goes, and [`charge`]s what it allocates
//! outside the heap of values. Outside an evaluation nothing is limited.

mod memory;
mod oversight;
mod steps;
mod time;

use std::time::Duration;

use ribo_ir::capability::Capability;

pub use self::memory::{
    CODE_ALLOWANCE, Reservation, STACK_BYTES, admit_code, bound_stack, charge, charge_code,
    memory_left, refund, refund_code, stack_bytes,
};
pub(crate) use self::memory::{admit, code_added, require_from_system, set_heap_size};
pub use self::oversight::Oversight;
pub use self::steps::Meter;
pub(crate) use self::time::{STRIDE, in_strides, longest_operation};
pub use self::time::{Supervisor, check_deadline, pinned, supervised, time_left, waiting, work};
use crate::platform::Platform;

/// `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub steps: Option<u64>,
    /// The logical depth. Without it, calls nest until the stack is full.
    pub depth: Option<u64>,
    pub memory: Option<usize>,
    pub timeout: Option<Duration>,
}

impl Limits {
    /// These limits, lowered to the constraints of `capability`.
    #[must_use]
    pub fn within(self, capability: Capability<'_>) -> Self {
        let steps = self.steps.into_iter().chain(capability.max_steps()).min();
        Self { steps, depth: self.depth.into_iter().chain(capability.max_depth()).min(), ..self }
    }
}

/// The limits on memory and time that a thread works under, and what is left of them.
pub(crate) struct InForce(memory::Account, time::Clock);

#[expect(unsafe_code, reason = "the clock points to its deadline")]
impl InForce {
    pub(crate) const NONE: Self = Self(memory::Account::UNLIMITED, time::Clock::STOPPED);

    /// Exchanges these for the thread's.
    ///
    /// # Safety
    /// They are [`InForce::NONE`], or belong to the evaluation that runs until the next exchange.
    #[inline]
    pub(crate) unsafe fn exchange(&mut self) {
        // SAFETY: that evaluation holds the deadline.
        *self = Self(memory::replace_account(self.0), unsafe { time::replace_clock(self.1) });
    }
}

#[expect(unsafe_code, reason = "the clock points to its deadline")]
impl Limits {
    /// Runs `work` under the limits on memory and time, and then restores those of the outer
    /// evaluation. `reclaim` is called before memory is refused, to make the heap give back what it
    /// does not use.
    #[inline]
    pub(crate) fn enforce<T>(
        self,
        platform: &dyn Platform,
        reclaim: fn(),
        work: impl FnOnce() -> T,
    ) -> T {
        struct Outer(InForce);
        impl Drop for Outer {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: the outer evaluation goes on.
                unsafe { self.0.exchange() }
            }
        }
        let memory = self.memory.unwrap_or(usize::MAX).min(platform.memory_limit());
        let deadline = time::Deadline::new(self.timeout, platform);
        let mut own = InForce(memory::Account::new(memory, reclaim), time::Clock::new(&deadline));
        // SAFETY: the guard takes them back before the deadline is dropped.
        unsafe { own.exchange() };
        let _outer = Outer(own);
        work()
    }
}
