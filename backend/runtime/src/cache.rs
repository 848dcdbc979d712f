//! The interface to where native code and remembered results are kept between runs.

#![expect(unsafe_code, reason = "what a cache gives back is executed")]

/// A map from keys to bytes, which may forget any entry.
///
/// The bytes are executed, so safe code can neither implement a cache nor write to one:
///
/// ```compile_fail,E0200
/// struct Forged;
/// impl ribo_runtime::CodeCache for Forged {
///     fn get(&self, _: &[u8; 32]) -> Option<Vec<u8>> { Some(vec![0xcc]) }
///     unsafe fn put(&self, _: &[([u8; 32], Vec<u8>)]) {}
/// }
/// ```
/// ```compile_fail,E0133
/// fn forge(cache: &dyn ribo_runtime::CodeCache) { cache.put(&[([0; 32], vec![0xcc])]) }
/// ```
///
/// # Safety
/// `get` gives only bytes that were `put` under the same key, in this process or in another that
/// the user trusts as much.
pub unsafe trait CodeCache: Send + Sync {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>>;

    /// # Safety
    /// Each entry is what this build of ribo derives from what its key is the hash of.
    unsafe fn put(&self, entries: &[([u8; 32], Vec<u8>)]);
}
