//! The store in memory.
//!
//! Its contents are persistent maps, which are copied in constant time. A transaction works on a
//! copy, and commits by making that the current one, so readers never wait.

mod contents;
mod transaction;

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use ribo_ir::{Artifact, Entity, Hash, StoreError};

use self::contents::Contents;
use self::transaction::MemoryView;
use crate::backend::{Backend, CACHE_LIMIT, LOCKED, LONGEST_WAIT, Patience, Result, Version, View};
use crate::mark::is_collection_due;
use crate::report::{Collected, Info};
use crate::{FORMAT, lock};

#[derive(Debug, Default)]
pub(crate) struct Memory {
    current: Mutex<Arc<Contents>>,
    has_writer: Mutex<bool>,
    writer_left: Condvar,
    /// Locked throughout a collection, so that it misses none.
    pins: Mutex<HashSet<Hash>>,
    cache: Mutex<MemoryCache>,
}

/// Emptied whenever it is full.
#[derive(Debug, Default)]
struct MemoryCache {
    entries: HashMap<Vec<u8>, Vec<u8>>,
    bytes: u64,
}

impl Memory {
    fn current(&self) -> Arc<Contents> {
        lock(&self.current).clone()
    }

    /// Waits to become the only writer, until `end_writing` is called.
    fn begin_writing(&self, patience: Patience) -> Result<()> {
        let longest = if patience == Patience::Wait { LONGEST_WAIT } else { Default::default() };
        let waited = self.writer_left.wait_timeout_while(lock(&self.has_writer), longest, |it| *it);
        let (mut has_writer, _) = waited.unwrap_or_else(PoisonError::into_inner);
        match std::mem::replace(&mut *has_writer, true) {
            true => {
                Err(StoreError::Unavailable { place: "(memory)".into(), reason: LOCKED.into() })
            }
            false => Ok(()),
        }
    }

    fn end_writing(&self) {
        *lock(&self.has_writer) = false;
        self.writer_left.notify_one();
    }

    fn publish(&self, mut contents: Contents) {
        contents.version += 1;
        // The old contents are dropped after the lock is released, since that may take long.
        let _old = std::mem::replace(&mut *lock(&self.current), Arc::new(contents));
    }

    /// Runs `work` as the only writer.
    fn write<T>(&self, patience: Patience, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin_writing(patience)?;
        let outcome = work();
        self.end_writing();
        outcome
    }
}

impl Backend for Memory {
    fn directory(&self) -> Option<&Path> {
        None
    }

    fn begin(self: Arc<Self>, is_writer: bool) -> Result<Box<dyn View>> {
        Ok(Box::new(MemoryView::begin(self, is_writer)?))
    }

    fn version(self: Arc<Self>) -> Result<Box<dyn Version>> {
        Ok(Box::new(self))
    }

    fn entity(&self, hash: Hash) -> Result<Option<Entity>> {
        Ok(self.current().entity(hash))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>> {
        Ok(self.current().binding(path))
    }

    fn pin(&self, hash: Hash) -> Result<bool> {
        Ok(lock(&self.pins).insert(hash))
    }

    fn release(&self) {
        lock(&self.pins).clear();
    }

    fn install(&self, artifact: &Artifact, patience: Patience) -> Result<Hash> {
        let program = artifact.program.to_entity();
        if !self.hold_program(program.hash())? {
            self.write(patience, || {
                let mut contents = Contents::clone(&self.current());
                contents.install(artifact, &program).map(|()| self.publish(contents))
            })?;
        }
        Ok(program.hash())
    }

    fn hold_program(&self, hash: Hash) -> Result<bool> {
        self.pin(hash).map(|_| self.current().programs.contains(&hash))
    }

    fn gc(&self) -> Result<Collected> {
        self.write(Patience::Wait, || {
            let pins = lock(&self.pins);
            let (contents, collected) = self.current().collect(pins.iter().copied());
            self.publish(contents);
            Ok(collected)
        })
    }

    fn collect_if_due(&self, _: u64) -> Result<()> {
        let contents = self.current();
        match is_collection_due(contents.used_bytes(), contents.kept_bytes) {
            true => self.gc().map(drop),
            false => Ok(()),
        }
    }

    fn info(&self) -> Result<Info> {
        let (contents, cache) = (self.current(), lock(&self.cache));
        Ok(Info {
            directory: None,
            format: FORMAT,
            file_bytes: 0,
            entities: contents.entities.size() as u64,
            entity_bytes: contents.entity_bytes,
            paths: contents.tree.size() as u64,
            functions: contents.code.size() as u64,
            programs: contents.programs.size() as u64,
            cache_entries: cache.entries.len() as u64,
            cache_bytes: cache.bytes,
            cache_limit: CACHE_LIMIT,
            cache_problem: None,
        })
    }

    fn cache_get(&self, key: &[u8]) -> Option<Vec<u8>> {
        lock(&self.cache).entries.get(key).cloned()
    }

    fn cache_put(&self, entries: &[(&[u8], &[u8])]) {
        let mut cache = lock(&self.cache);
        for (key, value) in entries {
            let size = (key.len() + value.len()) as u64;
            if cache.bytes + size > CACHE_LIMIT {
                *cache = MemoryCache::default();
            }
            cache.bytes += size;
            cache.entries.insert(key.to_vec(), value.to_vec());
        }
    }

    fn cache_clear(&self) -> Result<()> {
        *lock(&self.cache) = MemoryCache::default();
        Ok(())
    }
}

impl Version for Arc<Memory> {
    fn current(&mut self) -> Result<i64> {
        Ok(Memory::current(self).version)
    }
}
