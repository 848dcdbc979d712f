//! The store as the backend's cache.

use ribo_engine::CodeCache;
use ribo_store::Store;

/// Native code in the store's cache, which gives back only what this user put there.
pub struct NativeCache(pub Store);

#[expect(unsafe_code, reason = "what a cache gives back is executed")]
// SAFETY: the store authenticates its entries, and only `put_code` writes those that `get_code` reads.
unsafe impl CodeCache for NativeCache {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.0.cache().get_code(key)
    }

    unsafe fn put(&self, entries: &[([u8; 32], Vec<u8>)]) {
        // SAFETY: the caller's promise.
        unsafe { self.0.cache().put_code(entries) }
    }
}
