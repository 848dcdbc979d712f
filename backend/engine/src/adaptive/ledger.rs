//! The cost of decoding a large program, added up over its runs.
//!
//! A program that calls thousands of functions a few times each has nothing hot, yet every run must
//! decode them all, which loading its native code would save. So that cost is kept in the cache as
//! the heat of the whole program, and the run that finds it at the price compiles the program.

use std::sync::Arc;

use ribo_runtime::code::FuncId;
use ribo_runtime::{CodeCache, Evaluation};

use super::Policy;
use crate::summaries::key;

/// A run that decodes fewer instructions than this takes a few milliseconds, and writes nothing.
const LEAST_INSTRUCTIONS: u64 = 4096;

/// The entry of one run.
pub(crate) struct Ledger {
    cache: Arc<dyn CodeCache>,
    key: [u8; 32],
    /// The ticks that earlier runs have spent since the program was last compiled.
    heat: u64,
    /// The heat that was last weighed against the program's price.
    weighed: u64,
}

impl Ledger {
    pub(crate) fn open(cache: Arc<dyn CodeCache>, evaluation: &Evaluation<'_>) -> Option<Self> {
        let key = key("ledger", evaluation.code)?;
        let kept = cache.get(&key).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let (heat, weighed) = kept.unwrap_or_default();
        Some(Self { cache, key, heat, weighed })
    }

    /// The heat that this run starts with. Finding the price decodes code too, and a price is a
    /// power of two, so the heat counts only when it has passed another of those.
    pub(crate) fn due(&self) -> u64 {
        if self.heat.leading_zeros() < self.weighed.leading_zeros() { self.heat } else { 0 }
    }

    /// `interpreted` are the functions that the run has interpreted, or `None` if it was native.
    pub(crate) fn close(
        self,
        evaluation: &mut Evaluation<'_>,
        interpreted: Option<Vec<FuncId>>,
        policy: &Policy,
    ) {
        let size = |&function: &FuncId| {
            let resolved = evaluation.code.body(evaluation.repository, function).ok()?;
            Some(resolved.body.vars.len() as u64)
        };
        let decoded = interpreted.map(|functions| functions.iter().filter_map(size).sum::<u64>());
        let heat = match decoded {
            None => 0,
            Some(..LEAST_INSTRUCTIONS) => self.heat,
            // Compiling takes longer than decoding, but what runs twice is likely to run often.
            Some(decoded) => {
                self.heat.saturating_add(decoded.saturating_mul(policy.instruction_cost))
            }
        };
        let entry = (heat, self.weighed.max(self.due()).min(heat));
        if entry != (self.heat, self.weighed)
            && let Ok(entry) = postcard::to_stdvec(&entry)
        {
            #[expect(unsafe_code, reason = "a cache also holds code")]
            // SAFETY: no other kind of entry has this key, and any numbers are harmless.
            unsafe {
                self.cache.put(&[(self.key, entry)]);
            }
        }
    }
}
