//! Keeps the [`Survey`] of a large program in the cache, so that its next run starts at once.

use std::sync::Arc;

use ribo_runtime::code::{Code, Survey};
use ribo_runtime::{CodeCache, Evaluation, Result};
use sha2::{Digest, Sha256};

/// Decoding fewer nodes than this takes no longer than writing to the store.
const LEAST_NODES: usize = 256;

pub(crate) struct Surveys {
    /// `None` once there is nothing more to do.
    cache: Option<Arc<dyn CodeCache>>,
    has_looked: bool,
    /// The number of decoded nodes from which a survey is worth writing.
    worthwhile: usize,
}

impl Surveys {
    pub(crate) fn new(cache: Option<Arc<dyn CodeCache>>) -> Self {
        Self { cache, has_looked: false, worthwhile: LEAST_NODES }
    }

    #[inline]
    pub(crate) fn recall(&mut self, evaluation: &mut Evaluation<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_looked, true) {
            return Ok(());
        }
        let Some((cache, key)) = self.cache.take().zip(key(evaluation.code)) else { return Ok(()) };
        let survey = cache.get(&key).and_then(|bytes| postcard::from_bytes::<Survey>(&bytes).ok());
        let adopt = |survey| evaluation.code.adopt(evaluation.repository, survey);
        if !survey.map_or(Ok(false), adopt)? {
            self.cache = Some(cache);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn keep(&mut self, code: &Code) {
        if let Some(cache) = self.cache.as_ref().filter(|_| self.has_looked)
            && code.decoded_nodes() >= self.worthwhile
            && let (Some(key), Ok(survey)) = (key(code), postcard::to_stdvec(&code.survey()))
        {
            self.worthwhile = 2 * code.decoded_nodes();
            cache.put(&[(key, survey)]);
        }
    }
}

/// Code without roots grows as it runs, and has no survey.
fn key(code: &Code) -> Option<[u8; 32]> {
    code.setting().roots.first()?;
    let subject = postcard::to_stdvec(&("survey", buildid::build_id()?, code.setting())).ok()?;
    Some(Sha256::digest(subject).into())
}
