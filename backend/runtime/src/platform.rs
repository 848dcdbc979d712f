//! All that the runtime asks of the machine under it. The runtime itself does no I/O.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub trait Platform: Send + Sync {
    /// The time since some fixed moment. Only a timeout reads it.
    fn now(&self) -> Duration;

    /// Writes a line to the console.
    fn print(&self, line: &str) -> io::Result<()>;

    /// The most bytes that an evaluation may take, whatever its own limit is.
    fn memory_limit(&self) -> usize;

    /// The most bytes of native code that `auto` may keep loaded. With none, every tier interprets.
    fn executable_memory(&self) -> usize;

    /// Whether an engine may make native code on a thread of its own. If not, a call does that itself.
    fn has_threads(&self) -> bool {
        true
    }

    /// Whether to end the evaluation with `interrupted`. This is asked only where the clock is read,
    /// so the evaluation must have a timeout, which may be as long as one likes.
    fn is_interrupted(&self) -> bool {
        false
    }
}

/// A platform that touches nothing outside itself, so even a timeout comes out the same each run.
pub struct InMemory {
    /// How far the clock moves each time that it is read.
    pub tick: Duration,
    pub memory_limit: usize,
    pub executable_memory: usize,
    pub readings: AtomicU64,
    pub console: Mutex<String>,
}

impl InMemory {
    /// What was printed since the last call.
    pub fn take_output(&self) -> String {
        std::mem::take(&mut self.console.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Default for InMemory {
    fn default() -> Self {
        Self {
            tick: Duration::from_millis(1),
            memory_limit: usize::MAX,
            executable_memory: usize::MAX,
            readings: AtomicU64::new(0),
            console: Mutex::default(),
        }
    }
}

impl Platform for InMemory {
    fn now(&self) -> Duration {
        let readings = self.readings.fetch_add(1, Ordering::Relaxed);
        self.tick.saturating_mul(readings.try_into().unwrap_or(u32::MAX))
    }

    fn print(&self, line: &str) -> io::Result<()> {
        self.console.lock().unwrap_or_else(PoisonError::into_inner).extend([line, "\n"]);
        Ok(())
    }

    fn memory_limit(&self) -> usize {
        self.memory_limit
    }

    fn executable_memory(&self) -> usize {
        self.executable_memory
    }

    fn has_threads(&self) -> bool {
        false
    }
}
