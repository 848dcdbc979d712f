//! The cache of derived data: native code, memo entries, compiled programs.

use ribo_ir::StoreError;

use crate::backend::Backend;

/// A bounded map from bytes to bytes. A key should start with a name for its kind of entry, and
/// cover everything that the value depends on. Anything that goes wrong is a miss, never an error.
#[derive(Clone, Copy, Debug)]
pub struct Cache<'a>(pub(crate) &'a dyn Backend);

impl Cache<'_> {
    pub fn get(self, key: &[u8]) -> Option<Vec<u8>> {
        self.0.cache_get(key)
    }

    pub fn put(self, key: &[u8], value: &[u8]) {
        self.0.cache_put(&[(key, value)]);
    }

    /// Writes several entries for the price of one commit.
    pub fn put_all(self, entries: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) {
        let entries = Vec::from_iter(entries);
        let borrowed = entries.iter().map(|(key, value)| (key.as_ref(), value.as_ref()));
        self.0.cache_put(&Vec::from_iter(borrowed));
    }

    /// Forgets every entry, whoever wrote it.
    pub fn clear(self) -> Result<(), StoreError> {
        self.0.cache_clear()
    }
}
