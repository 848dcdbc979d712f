//! The limits of the evaluation that this thread is running: steps, time and memory.
//!
//! Steps are counted by the [`Meter`]. One step may take any time or memory, so an operation whose
//! cost depends on its operands reports its [`work`] as it goes, and [`charge`]s what it allocates
//! outside the heap of values. Outside an evaluation nothing is limited.

mod memory;
mod steps;
mod time;

use std::sync::Arc;
use std::time::Duration;

pub use self::memory::{
    CODE_ALLOWANCE, Reservation, admit_code, charge, charge_code, memory_left, refund, refund_code,
};
pub(crate) use self::memory::{admit, require_from_system, set_heap_size};
pub use self::steps::Meter;
pub(crate) use self::time::{STRIDE, in_strides};
pub use self::time::{check_deadline, time_left, work};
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

/// Keeps limits in force until it is dropped, and then restores those of the outer evaluation.
pub(crate) struct Enforced {
    _memory: memory::Outer,
    _time: time::Outer,
}

impl Limits {
    /// Puts the limits on memory and time in force on this thread. `reclaim` is called before
    /// memory is refused, to make the heap give back what it does not use.
    #[inline]
    pub(crate) fn enforce(self, platform: &Arc<dyn Platform>, reclaim: fn()) -> Enforced {
        let memory = self.memory.unwrap_or(usize::MAX).min(platform.memory_limit());
        Enforced {
            _memory: memory::open_account(memory, reclaim),
            _time: time::start_clock(self.timeout, platform),
        }
    }
}
