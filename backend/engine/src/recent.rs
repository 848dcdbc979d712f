//! Bounded caches in memory, which forget what has gone unused longest.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use ribo_runtime::CodeCache;

use crate::lock;

/// Shares native code or memo entries among the threads of one process.
pub struct MemoryCache {
    entries: Mutex<Recent<[u8; 32], Vec<u8>>>,
    behind: Option<Arc<dyn CodeCache>>,
}

/// About what an entry costs beyond its value.
const ENTRY_BYTES: usize = 128;

impl MemoryCache {
    /// Holds about `bytes` at most, in front of a cache that lasts longer, if there is one.
    pub fn new(bytes: usize, behind: Option<Arc<dyn CodeCache>>) -> Self {
        Self { entries: Mutex::new(Recent::new(bytes)), behind }
    }

    fn keep(&self, key: [u8; 32], value: &[u8]) {
        lock(&self.entries).insert(key, value.to_vec(), ENTRY_BYTES + value.len());
    }
}

#[expect(unsafe_code, reason = "what a cache gives back is executed")]
// SAFETY: it holds only what it was given by `put`, or by the cache behind it.
unsafe impl CodeCache for MemoryCache {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        let near = lock(&self.entries).take(key);
        let value = near.or_else(|| self.behind.as_ref()?.get(key))?;
        self.keep(*key, &value);
        Some(value)
    }

    unsafe fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        entries.iter().for_each(|(key, value)| self.keep(*key, value));
        // SAFETY: the caller's promise.
        self.behind.iter().for_each(|behind| unsafe { behind.put(entries) });
    }
}

/// Two generations: when the young one has half of the capacity, the old one goes.
pub(crate) struct Recent<K, V> {
    young: HashMap<K, (V, usize)>,
    old: HashMap<K, (V, usize)>,
    young_weight: usize,
    capacity: usize,
}

impl<K: Eq + Hash, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), young_weight: 0, capacity }
    }

    /// Removes an entry. Inserting it again renews it.
    pub fn take(&mut self, key: &K) -> Option<V> {
        let young = self.young.remove(key).inspect(|(_, weight)| self.young_weight -= weight);
        young.or_else(|| self.old.remove(key)).map(|(value, _)| value)
    }

    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        self.take(&key);
        if self.young_weight + weight > self.capacity / 2 {
            (self.old, self.young_weight) = (std::mem::take(&mut self.young), 0);
        }
        self.young_weight += weight;
        self.young.insert(key, (value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_in_use_outlasts_the_capacity() {
        let cache = MemoryCache::new(10 * (ENTRY_BYTES + 1), None);
        for number in 0..100 {
            cache.keep([number; 32], &[number]);
            assert_eq!(cache.get(&[0; 32]), Some(vec![0]));
        }
        let entries = lock(&cache.entries);
        assert!(entries.young.len() + entries.old.len() <= 10);
    }
}
