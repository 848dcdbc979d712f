//! The memo: results of the host's calls, kept by content hash.
//!
//! Nobody can tell a hit from an evaluation. The key covers the code, the arguments, the grants and
//! every limit but the budget. A hit charges the steps again, and is not taken if they would
//! exhaust the budget. Only a success is kept, and only if it never looked outside the evaluation.
//!
//! Hashing arguments costs more than most calls do, so an entry point whose calls have all been
//! cheap lately is not looked up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use ribo_ir::code::is_code;
use ribo_runtime::code::{Assumption, Entry, FuncId};
use ribo_runtime::value::Value;
use ribo_runtime::{CodeCache, Evaluation, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Flat, HEAP};

/// What a call must have cost for its result to be worth keeping: steps, where they are counted.
const WORTHWHILE_STEPS: u64 = 1_000_000;
const WORTHWHILE_TIME: Duration = Duration::from_millis(20);
/// After so many cheap calls in a row, an entry point is no longer looked up.
const PATIENCE: u8 = 8;
const MAX_ARGUMENT_BYTES: usize = 64 << 10;
const MAX_RESULT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Memo {
    /// Without one, nothing is memoized.
    pub cache: Option<Arc<dyn CodeCache>>,
    pub hits: usize,
    patience: HashMap<FuncId, u8>,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    /// Zero where steps are not counted, which is part of the key.
    steps: u64,
    result: Flat,
}

impl Memo {
    /// What `call` gives for `values`, which it need not be asked for.
    #[inline]
    pub fn call<'e>(
        &mut self,
        evaluation: &mut Evaluation<'e>,
        (entry, function): (&Entry, FuncId),
        values: Vec<Value>,
        call: impl FnOnce(&mut Evaluation<'e>, Vec<Value>) -> Result<Value>,
    ) -> Result<Value> {
        let Some(cache) = &self.cache else { return call(evaluation, values) };
        let patience = self.patience.entry(function).or_insert(PATIENCE);
        let key = if *patience > 0 { key(evaluation, entry, &values) } else { None };
        if let Some(result) = key.and_then(|key| recall(evaluation, &cache.get(&key)?)) {
            (*patience, self.hits) = (PATIENCE, self.hits + 1);
            return result;
        }

        let started = evaluation.limits.steps.is_none().then(Instant::now);
        let before = evaluation.meter.steps();
        let result = call(evaluation, values);
        let steps = if started.is_none() { evaluation.meter.steps() - before } else { 0 };
        let is_costly =
            started.map_or(steps >= WORTHWHILE_STEPS, |at| at.elapsed() >= WORTHWHILE_TIME);
        match &result {
            Ok(value) if is_costly && is_pure(evaluation) => {
                *patience = PATIENCE;
                let entry = key.and_then(|key| Some((key, remember(steps, value)?)));
                #[expect(unsafe_code, reason = "a cache also holds code")]
                // SAFETY: this is the result of the call that the key is the hash of.
                entry.into_iter().for_each(|entry| unsafe { cache.put(&[entry]) });
            }
            _ => *patience = patience.saturating_sub(1),
        }
        result
    }

    /// For another machine, whose functions have other numbers.
    pub fn renewed(&mut self) -> Self {
        Self { cache: self.cache.take(), ..Self::default() }
    }
}

#[cold]
fn key(evaluation: &Evaluation<'_>, entry: &Entry, values: &[Value]) -> Option<[u8; 32]> {
    let (setting, limits) = (evaluation.code.setting(), evaluation.limits);
    let subject = (
        ("memo", buildid::build_id()?),
        (entry.expression, &entry.scope, entry.arguments),
        (&setting.root_path, &setting.grants, &setting.sealed),
        (limits.steps.is_some(), limits.depth, limits.memory, limits.timeout),
        flat(values, MAX_ARGUMENT_BYTES)?,
    );
    Some(Sha256::digest(postcard::to_stdvec(&subject).ok()?).into())
}

#[cold]
fn recall(evaluation: &mut Evaluation<'_>, bytes: &[u8]) -> Option<Result<Value>> {
    let Remembered { steps, result } = postcard::from_bytes(bytes).ok()?;
    // Only running it can tell where the budget would end.
    if evaluation.limits.steps.is_some_and(|budget| steps >= budget - evaluation.meter.steps()) {
        return None;
    }
    let value = result.build(HEAP).ok()?.pop()?;
    Some(evaluation.meter.charge(steps).map(|()| value))
}

#[cold]
fn remember(steps: u64, result: &Value) -> Option<Vec<u8>> {
    let result = flat(std::slice::from_ref(result), MAX_RESULT_BYTES)?;
    postcard::to_stdvec(&Remembered { steps, result }).ok()
}

/// Another run may lack a closure's code.
fn flat(values: &[Value], bytes: usize) -> Option<Flat> {
    Flat::of(values, bytes).ok()?.filter(|flat| flat.closures().next().is_none())
}

/// Whether the evaluation so far is within its budget, and depends on nothing that the key omits.
#[cold]
pub(crate) fn is_pure(evaluation: &mut Evaluation<'_>) -> bool {
    // Data is read only when it is reached. Any other assumption has gone into the code itself.
    let is_harmless = |it: &Assumption| matches!(it, Assumption::Data(path) if !is_code(path));
    !evaluation.has_looked_outside
        && evaluation.lines.printed == 0
        && evaluation.host.memory().is_none()
        && evaluation.code.assumptions().all(is_harmless)
        && evaluation.meter.settle(Ok(())).is_ok()
}
