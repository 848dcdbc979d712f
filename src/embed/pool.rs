//! An object pool that all threads share, so that it holds as many objects as were in use at once.

#![expect(unsafe_code, reason = "a slot owns its box through an atomic pointer")]

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};

use super::lock;

/// A power of two. With a few for each core, the threads that run at once seldom share one.
static SHARDS: LazyLock<usize> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
    4 * cores.min(8).next_power_of_two()
});

pub(super) struct Pool<T> {
    first: Slot<T>,
    /// Made once two objects are idle at a time. A thread then has a shard of its own, so it does not
    /// contend with others, and gets back the object that is in its processor's cache.
    shards: OnceLock<Box<[Shard<T>]>>,
    /// What a thread gave back while its shard was full.
    surplus: Mutex<Vec<Box<T>>>,
}

/// Aligned so that no two shards share a cache line.
#[repr(align(128))]
struct Shard<T>(Slot<T>);

/// An atomic `Option<Box<T>>`.
struct Slot<T>(AtomicPtr<T>, PhantomData<Mutex<Box<T>>>);

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHARD: usize = THREADS.fetch_add(1, Ordering::Relaxed);
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self { first: Slot::new(), shards: OnceLock::new(), surplus: Mutex::default() }
    }

    #[inline]
    pub fn take(&self) -> Option<Box<T>> {
        self.own_slot().take().or_else(|| self.take_any())
    }

    #[inline]
    pub fn give_back(&self, item: Box<T>) {
        if let Err(item) = self.own_slot().put(item) {
            self.put_elsewhere(item);
        }
    }

    /// Drops idle objects, of those beyond one for each thread.
    pub fn drop_surplus_while(&self, is_needed: impl Fn() -> bool) {
        let pop = || lock(&self.surplus).pop();
        while is_needed() && pop().is_some() {}
    }

    /// Drops the idle objects but for so many.
    pub fn drop_idle(&self, kept: usize) {
        self.drop_surplus_while(|| true);
        self.slots().filter(|slot| !slot.is_empty()).skip(kept).for_each(|slot| drop(slot.take()));
    }

    #[inline]
    fn own_slot(&self) -> &Slot<T> {
        let own = || ribo_stack::local(&OWN_SHARD, |&own| own);
        self.shards.get().map_or(&self.first, |shards| &shards[own() & (shards.len() - 1)].0)
    }

    fn slots(&self) -> impl Iterator<Item = &Slot<T>> {
        let shards = self.shards.get().into_iter().flat_map(|shards| shards.iter());
        [&self.first].into_iter().chain(shards.map(|shard| &shard.0))
    }

    #[cold]
    fn take_any(&self) -> Option<Box<T>> {
        let surplus = lock(&self.surplus).pop();
        surplus.or_else(|| self.slots().find_map(Slot::take))
    }

    #[cold]
    fn put_elsewhere(&self, item: Box<T>) {
        self.shards.get_or_init(|| (0..*SHARDS).map(|_| Shard(Slot::new())).collect());
        if let Err(item) = self.own_slot().put(item) {
            lock(&self.surplus).push(item);
        }
    }
}

impl<T> Slot<T> {
    fn new() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed).is_null()
    }

    #[inline]
    fn take(&self) -> Option<Box<T>> {
        // Reading first leaves an empty slot's cache line with the thread that owns it.
        if self.is_empty() {
            return None;
        }
        let taken = self.0.swap(ptr::null_mut(), Ordering::Acquire);
        // SAFETY: it came from `Box::into_raw` in `put`, and the swap gave it to this caller alone.
        (!taken.is_null()).then(|| unsafe { Box::from_raw(taken) })
    }

    /// Gives the item back if the slot is full.
    #[inline]
    fn put(&self, item: Box<T>) -> Result<(), Box<T>> {
        let item = Box::into_raw(item);
        let outcome =
            self.0.compare_exchange(ptr::null_mut(), item, Ordering::Release, Ordering::Relaxed);
        // SAFETY: the slot did not take it.
        outcome.map(drop).map_err(|_| unsafe { Box::from_raw(item) })
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        self.take();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_object_is_found_again_from_any_thread() {
        let pool = Pool::new();
        for number in 0..100 {
            std::thread::scope(|scope| _ = scope.spawn(|| pool.give_back(Box::new(number))));
        }
        let mut found = Vec::from_iter(std::iter::from_fn(|| pool.take()).map(|it| *it));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(0..100));
    }
}
