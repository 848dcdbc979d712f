//! The bound on the memory of an engine's idle instances.
//!
//! Past it, the scripts are visited in turn, as in the clock algorithm for pages. One that was not
//! called since its last visit loses its instances, and makes one again at its next call. Any other
//! keeps one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::lock;
use super::pool::Pool;

pub(super) struct Residents<T> {
    limit: usize,
    bytes: Arc<AtomicUsize>,
    /// The next to be visited is first.
    scripts: Mutex<VecDeque<Weak<Instances<T>>>>,
}

/// Those of one script.
pub(super) struct Instances<T> {
    pool: Pool<Resident<T>>,
    was_called: AtomicBool,
    residents: Arc<Residents<T>>,
}

pub(super) struct Resident<T> {
    pub instance: T,
    /// Its share of `total`.
    bytes: usize,
    total: Arc<AtomicUsize>,
}

impl<T> Residents<T> {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, bytes: Arc::default(), scripts: Mutex::default() })
    }

    pub fn add_script(self: &Arc<Self>) -> Arc<Instances<T>> {
        let (pool, was_called) = (Pool::new(), AtomicBool::new(false));
        let instances = Arc::new(Instances { pool, was_called, residents: self.clone() });
        let mut scripts = lock(&self.scripts);
        if scripts.len() == scripts.capacity() {
            scripts.retain(|script| script.strong_count() > 0);
            let live = scripts.len();
            scripts.reserve(live);
        }
        scripts.push_back(Arc::downgrade(&instances));
        instances
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// `current` keeps an instance, so that a script larger than the bound is not decoded each time.
    #[cold]
    fn make_room(&self, current: &Instances<T>) {
        // Freeing takes a while, so the lock is held only to move the hand.
        let next = || {
            let mut scripts = lock(&self.scripts);
            let script = std::iter::from_fn(|| scripts.pop_front()).find_map(|it| it.upgrade())?;
            scripts.push_back(Arc::downgrade(&script));
            Some(script)
        };
        let visits = 2 * lock(&self.scripts).len();
        current.pool.drop_surplus_while(|| self.bytes() > self.limit);
        for _ in 0..visits {
            let Some(script) = (self.bytes() > self.limit).then(next).flatten() else { break };
            let is_in_use =
                script.was_called.swap(false, Ordering::Relaxed) || std::ptr::eq(&*script, current);
            script.pool.drop_idle(is_in_use.into());
        }
    }
}

impl<T> Instances<T> {
    #[inline]
    pub fn take_or(&self, new: impl FnOnce() -> T) -> Box<Resident<T>> {
        if !self.was_called.load(Ordering::Relaxed) {
            self.was_called.store(true, Ordering::Relaxed);
        }
        self.pool.take().unwrap_or_else(|| {
            Box::new(Resident { instance: new(), bytes: 0, total: self.residents.bytes.clone() })
        })
    }

    /// `bytes` is what the instance holds now.
    #[inline]
    pub fn give_back(&self, mut resident: Box<Resident<T>>, bytes: usize) {
        let has_grown = bytes > resident.bytes;
        resident.weigh(bytes);
        self.pool.give_back(resident);
        if has_grown && self.residents.bytes() > self.residents.limit {
            self.residents.make_room(self);
        }
    }
}

impl<T> Resident<T> {
    #[inline]
    pub fn weight(&self) -> usize {
        self.bytes
    }

    /// Sets what it counts for. A call that may wait for long sets that to nothing meanwhile, or a
    /// burst of such calls would push out every other script.
    #[inline]
    pub fn weigh(&mut self, bytes: usize) {
        if bytes != self.bytes {
            let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
            self.total.fetch_add(change, Ordering::Relaxed);
        }
    }
}

impl<T> Drop for Resident<T> {
    fn drop(&mut self) {
        self.weigh(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the call had to make an instance.
    fn is_cold(script: &Instances<()>) -> bool {
        let mut is_new = false;
        script.give_back(script.take_or(|| is_new = true), 100);
        is_new
    }

    #[test]
    fn scripts_in_use_keep_their_instances_and_the_rest_stay_within_the_bound() {
        let residents = Residents::new(1000);
        let (busy, others) = (residents.add_script(), [(); 50].map(|()| residents.add_script()));
        let cold_calls = others.iter().filter(|other| is_cold(other) & is_cold(&busy)).count();
        assert!(cold_calls <= 2 && residents.bytes() <= 1000, "{cold_calls}");
        drop((busy, others));
        assert_eq!(residents.bytes(), 0);
    }

    #[test]
    fn a_burst_of_waiting_calls_pushes_out_only_its_own_surplus() {
        let residents = Residents::new(1000);
        let [quiet, bursting] = [(); 2].map(|()| residents.add_script());
        is_cold(&quiet);
        let waiting = [(); 100].map(|()| bursting.take_or(|| ()));
        waiting.into_iter().for_each(|resident| bursting.give_back(resident, 100));
        assert_eq!((residents.bytes(), is_cold(&quiet), is_cold(&bursting)), (1000, false, false));
    }
}
