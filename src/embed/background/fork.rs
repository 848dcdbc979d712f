//! Going on after `fork`, which copies the memory of every thread but only the one that calls it.

#![expect(unsafe_code, reason = "a forked child must replace state whose locks it cannot take")]

use std::sync::RwLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// How many forks lie between this process and the first.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Written while the process forks, and read by work that it must not fork in the middle of.
static GATE: RwLock<()> = RwLock::new(());

pub(super) fn count() -> usize {
    FORKS.load(Ordering::Relaxed)
}

/// Makes a fork on another thread wait until `work` is done.
#[cfg(feature = "jit")]
pub(super) fn delayed(work: impl FnOnce()) {
    let _open = GATE.read();
    work();
}

/// A static that a forked child makes anew. The parent's is left as it is, locked or not.
pub(super) struct PerProcess<T>(AtomicPtr<(usize, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&'static self) -> &'static T {
        loop {
            let (current, forks) = (self.0.load(Ordering::Acquire), count());
            // SAFETY: what was stored is never freed.
            match unsafe { current.as_ref() } {
                Some((made_at, value)) if *made_at == forks => return value,
                _ => watch_forks(),
            }
            let new = Box::into_raw(Box::new((forks, T::default())));
            if self.0.compare_exchange(current, new, Ordering::Release, Ordering::Relaxed).is_err()
            {
                // SAFETY: no other thread has seen it.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }
}

#[cfg(unix)]
fn watch_forks() {
    use std::cell::Cell;
    use std::sync::{Once, RwLockWriteGuard};

    thread_local! {
        static CLOSED: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
    }
    extern "C" fn before() {
        _ = CLOSED.try_with(|closed| closed.set(GATE.write().ok()));
    }
    extern "C" fn in_parent() {
        _ = CLOSED.try_with(Cell::take);
    }
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
        in_parent();
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: the handlers may run at any fork, and do not unwind.
        _ = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) }
    });
}

#[cfg(not(unix))]
fn watch_forks() {}
