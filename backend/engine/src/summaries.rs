//! Keeps the [`Summary`] of a large program in the cache, so that its next run starts at once.

use std::sync::Arc;

use ribo_runtime::code::{Code, Summary};
use ribo_runtime::{CodeCache, Evaluation, Result};
use sha2::{Digest, Sha256};

/// Decoding fewer nodes than this takes no longer than writing to the store.
const LEAST_NODES: usize = 256;

pub(crate) struct SummaryCache {
    /// `None` once there is nothing more to do.
    cache: Option<Arc<dyn CodeCache>>,
    has_looked: bool,
    /// The number of decoded nodes from which a summary is worth writing.
    worthwhile: usize,
}

impl SummaryCache {
    pub(crate) fn new(cache: Option<Arc<dyn CodeCache>>) -> Self {
        Self { cache, has_looked: false, worthwhile: LEAST_NODES }
    }

    #[inline]
    pub(crate) fn load(&mut self, evaluation: &mut Evaluation<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_looked, true) {
            return Ok(());
        }
        let Some((cache, key)) = self.cache.take().zip(key("summary", evaluation.code)) else {
            return Ok(());
        };
        let summary =
            cache.get(&key).and_then(|bytes| postcard::from_bytes::<Summary>(&bytes).ok());
        let import_summary =
            |summary| evaluation.code.import_summary(evaluation.repository, summary);
        if !summary.map_or(Ok(false), import_summary)? {
            self.cache = Some(cache);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn save(&mut self, code: &Code) {
        if let Some(cache) = self.cache.as_ref().filter(|_| self.has_looked)
            && code.decoded_nodes() >= self.worthwhile
            && let (Some(key), Ok(summary)) =
                (key("summary", code), postcard::to_stdvec(&code.summary()))
        {
            self.worthwhile = 2 * code.decoded_nodes();
            #[expect(unsafe_code, reason = "a cache also holds code")]
            // SAFETY: this is the summary of the code that the key is the hash of.
            unsafe {
                cache.put(&[(key, summary)]);
            }
        }
    }
}

/// The key for one kind of fact about a program. Code without roots grows as it runs, and has none.
pub(crate) fn key(kind: &str, code: &Code) -> Option<[u8; 32]> {
    code.setting().roots.first()?;
    let subject = postcard::to_stdvec(&(kind, buildid::build_id()?, code.setting())).ok()?;
    Some(Sha256::digest(subject).into())
}
