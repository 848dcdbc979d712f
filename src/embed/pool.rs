//! Things that threads borrow one at a time, without getting in each other's way.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

const SHELVES: usize = 32;

/// A thread goes to its own shelf, and so finds what its caches still hold.
pub(super) struct Pool<T>(Box<[Shelf<T>; SHELVES]>);

/// Each has its cache lines to itself.
#[repr(align(128))]
struct Shelf<T>(Mutex<Vec<T>>);

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHELF: usize = THREADS.fetch_add(1, Ordering::Relaxed) % SHELVES;
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Box::new(std::array::from_fn(|_| Shelf(Mutex::default()))))
    }

    #[inline]
    pub fn take(&self) -> Option<T> {
        self.own_shelf().pop()
    }

    #[inline]
    pub fn give_back(&self, item: T) {
        self.own_shelf().push(item);
    }

    #[inline]
    fn own_shelf(&self) -> MutexGuard<'_, Vec<T>> {
        self.0[OWN_SHELF.with(|&own| own)].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
