//! The store as the backend's cache.

use ribo_engine::CodeCache;
use ribo_store::Store;

/// Native code in the store's cache, which gives back only what this user put there.
pub struct NativeCache(pub Store);

impl NativeCache {
    fn key(key: &[u8; 32]) -> Vec<u8> {
        [b"native ", &key[..]].concat()
    }
}

impl CodeCache for NativeCache {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.0.cache().get(&Self::key(key))
    }

    fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        self.0.cache().put_all(entries.iter().map(|(key, code)| (Self::key(key), code)));
    }
}
