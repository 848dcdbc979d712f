//! The interface to where native code and remembered results are kept between runs.

/// Where native code is kept between runs. It must give back only what this user's ribo put there.
pub trait CodeCache: Send + Sync {
    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>>;
    fn put(&self, entries: &[([u8; 32], Vec<u8>)]);
}
