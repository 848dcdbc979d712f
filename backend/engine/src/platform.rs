//! The platforms that an evaluation can run on: the operating system, or one that is all in memory.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

pub use ribo_runtime::platform::{InMemory, Platform};

/// The system's clock and standard output, and as much memory as it gives.
pub struct OperatingSystem;

/// The [`OperatingSystem`], with a flag that a signal or another thread sets to stop evaluations.
pub struct Interruptible<F = Arc<AtomicBool>>(pub F);

/// Is asked at each reading of the clock whether the evaluation must stop.
pub trait Flag: Send + Sync {
    fn is_set(&self) -> bool;
}

impl Flag for Arc<AtomicBool> {
    fn is_set(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

impl Platform for OperatingSystem {
    fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    fn print(&self, line: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{line}")
    }

    fn memory_limit(&self) -> usize {
        usize::MAX
    }

    fn executable_memory(&self) -> usize {
        usize::MAX
    }
}

impl<F: Flag> Platform for Interruptible<F> {
    fn now(&self) -> Duration {
        OperatingSystem.now()
    }

    fn print(&self, line: &str) -> io::Result<()> {
        OperatingSystem.print(line)
    }

    fn memory_limit(&self) -> usize {
        OperatingSystem.memory_limit()
    }

    fn executable_memory(&self) -> usize {
        OperatingSystem.executable_memory()
    }

    fn is_interrupted(&self) -> bool {
        self.0.is_set()
    }
}
