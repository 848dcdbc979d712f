//! Ending calls from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;

use foldhash::HashMap;

use super::lock;

/// Ends the calls that were [given it](crate::Function::with_cancel), with the code `interrupted`.
/// Clones share it, and it stays cancelled.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_cancelled: AtomicBool,
    waiting: Mutex<Waiting>,
}

#[derive(Debug, Default)]
struct Waiting {
    wakers: HashMap<u64, Waker>,
    issued: u64,
}

/// While this lasts, cancelling wakes a task.
pub(super) struct Subscription<'a>(&'a CancelToken, u64);

impl CancelToken {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
        let wakers = std::mem::take(&mut lock(&self.0.waiting).wakers);
        wakers.into_values().for_each(Waker::wake);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// Ask [`CancelToken::is_cancelled`] afterwards, since that may be so already.
    pub(super) fn subscribe(&self, waker: Waker) -> Subscription<'_> {
        let Waiting { wakers, issued } = &mut *lock(&self.0.waiting);
        *issued += 1;
        wakers.insert(*issued, waker);
        Subscription(self, *issued)
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        // A waker may own a task, which must not be dropped under the lock.
        let _waker = lock(&self.0.0.waiting).wakers.remove(&self.1);
    }
}
