//! Which tests have passed without looking outside themselves.
//!
//! A test's path is made from the hash of all the code that it reaches. With the build of ribo, the
//! tier, the limits and the grants, that is everything on which a pure test's outcome depends.

use std::sync::Arc;

use foldhash::HashSet;
use ribo::{Limits, Run};
use ribo_engine::Entry;
use ribo_store::Store;

pub struct Passes {
    store: Store,
    /// How tests are run. `None` for an executable without a build identifier.
    conditions: Option<Vec<u8>>,
    is_trusted: bool,
    /// Each key, with what is to be written there.
    unsaved: Vec<(Vec<u8>, &'static [u8])>,
    /// The same test in another file has the same path, and is not reported as cached at once.
    ran: HashSet<Arc<str>>,
}

const PASSED: &[u8] = b"passed";

impl Passes {
    pub fn new(run: &Run, store: Store) -> Self {
        let Limits { steps, depth, memory, timeout } = run.limits;
        let conditions = buildid::build_id().and_then(|build| {
            let limits = (steps, depth, memory, timeout);
            postcard::to_stdvec(&("test", build, run.tier as u8, limits, &run.grants)).ok()
        });
        let (unsaved, ran) = Default::default();
        Self { store, conditions, is_trusted: run.memoizes, unsaved, ran }
    }

    pub fn has(&self, test: &Entry) -> bool {
        self.is_trusted && !self.ran.contains(&test.path) && self.is_kept(test)
    }

    /// A pass that did not repeat, as under a timeout, is forgotten.
    pub fn note(&mut self, test: &Entry, has_passed_purely: bool) {
        self.ran.insert(test.path.clone());
        if has_passed_purely || self.is_kept(test) {
            let value = if has_passed_purely { PASSED } else { b"" };
            self.unsaved.extend(self.key(test).map(|key| (key, value)));
        }
    }

    pub fn save(&mut self) {
        self.store.cache().put_all(self.unsaved.drain(..));
    }

    fn is_kept(&self, test: &Entry) -> bool {
        self.key(test).and_then(|key| self.store.cache().get(&key)).is_some_and(|it| it == PASSED)
    }

    fn key(&self, test: &Entry) -> Option<Vec<u8>> {
        Some([self.conditions.as_deref()?, test.path.as_bytes()].concat())
    }
}
