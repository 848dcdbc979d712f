//! The cache of derived data: native code, memo entries, compiled programs.

use ribo_ir::StoreError;

use crate::backend::Backend;

/// What the keys of native code start with.
const CODE: &[u8] = b"native ";

/// A bounded map from bytes to bytes. A key should start with a name for its kind of entry, and
/// cover everything that the value depends on. Anything that goes wrong is a miss, never an error.
#[derive(Clone, Copy, Debug)]
pub struct Cache<'a>(pub(crate) &'a dyn Backend);

impl Cache<'_> {
    pub fn get(self, key: &[u8]) -> Option<Vec<u8>> {
        self.0.cache_get(key)
    }

    pub fn put(self, key: &[u8], value: &[u8]) {
        self.put_all([(key, value)]);
    }

    /// Writes several entries for the price of one commit. Keys that are reserved for
    /// [code](Cache::put_code) are left out.
    pub fn put_all(self, entries: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) {
        let entries = Vec::from_iter(entries);
        let borrowed = entries.iter().map(|(key, value)| (key.as_ref(), value.as_ref()));
        self.0.cache_put(&Vec::from_iter(borrowed.filter(|(key, _)| !key.starts_with(CODE))));
    }

    pub fn get_code(self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.get(&[CODE, key].concat())
    }

    /// Writes entries that the engine believes, and runs if they are machine code.
    ///
    /// # Safety
    /// Each entry is what the engine gave for its key.
    #[expect(unsafe_code, reason = "these entries are executed")]
    pub unsafe fn put_code(self, entries: &[([u8; 32], Vec<u8>)]) {
        let keys = Vec::from_iter(entries.iter().map(|(key, _)| [CODE, key].concat()));
        let borrowed = keys.iter().zip(entries).map(|(key, (_, code))| (&key[..], &code[..]));
        self.0.cache_put(&Vec::from_iter(borrowed));
    }

    /// Forgets every entry, whoever wrote it.
    pub fn clear(self) -> Result<(), StoreError> {
        self.0.cache_clear()
    }
}
