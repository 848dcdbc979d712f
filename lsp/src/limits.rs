//! The limits of one analysis, so that no file can take all of the user's machine.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use ribo_budget::{Budget, Limits};

const TIME: Duration = Duration::from_secs(10);
const MEMORY: usize = 2 << 30;

/// Says whether the work is no longer wanted. Once it says so, it does until that work has ended.
pub trait Interruption: Fn() -> bool + Clone + Send + Sync + 'static {}

impl<F: Fn() -> bool + Clone + Send + Sync + 'static> Interruption for F {}

pub fn budget() -> Budget {
    budget_until(|| false)
}

/// The checker already stops when its time is up, so an interruption makes the clock leap ahead.
pub fn budget_until(must_stop: impl Interruption) -> Budget {
    let (start, leaps) = (Instant::now(), AtomicU32::new(0));
    let clock =
        move || start.elapsed() + TIME * leaps.fetch_add(must_stop().into(), Ordering::Relaxed);
    Budget::new(Limits {
        memory: Some(MEMORY),
        time: Some((TIME, Box::new(clock))),
        ..Limits::none("checking")
    })
}
