//! The library's own threads. Each starts when it has work, and ends when it has had none for a while.

pub(super) mod alarm;
#[cfg(feature = "jit")]
pub(super) mod compiler;
mod fork;

use std::time::Duration;

/// How long a thread without work waits for more.
const LINGER: Duration = Duration::from_secs(1);
