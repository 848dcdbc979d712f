//! An object pool, sharded by thread so that threads do not contend for one lock.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

const SHARDS: usize = 32;

/// A thread always uses the same shard, and so gets back the object that is in its processor's cache.
pub(super) struct Pool<T>(Box<[Shard<T>; SHARDS]>);

/// Aligned so that no two shards share a cache line.
#[repr(align(128))]
struct Shard<T>(Mutex<Vec<T>>);

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHARD: usize = THREADS.fetch_add(1, Ordering::Relaxed) % SHARDS;
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Box::new(std::array::from_fn(|_| Shard(Mutex::default()))))
    }

    #[inline]
    pub fn take(&self) -> Option<T> {
        self.own_shard().pop()
    }

    #[inline]
    pub fn give_back(&self, item: T) {
        self.own_shard().push(item);
    }

    #[inline]
    fn own_shard(&self) -> MutexGuard<'_, Vec<T>> {
        self.0[ribo_stack::local(&OWN_SHARD, |&own| own)]
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
