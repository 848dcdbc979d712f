//! Cuts a file into chunks, scans them on several threads, and gives them out in order.
//!
//! A thread reads a chunk under a lock, and scans it outside. Only a few chunks are ahead of the one
//! in use, so memory is bounded. The thread that takes the chunks scans too when it would wait.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use ribo_runtime::{Result, SharedPattern};

use super::chunk::{Chunk, Found, Syntax};
use super::source::{Source, checked, whole_characters};

const STACK_BYTES: usize = 1 << 20;

pub struct Pipeline {
    shared: Arc<Shared>,
    /// A thread that reads a pipe may wait for ever, so the taker leaves that to others if it can.
    taker_scans: bool,
    pub is_pipe: bool,
}

struct Shared {
    syntax: Arc<dyn Syntax>,
    cutter: Mutex<Cutter>,
    queue: Mutex<Queue>,
    has_room: Condvar,
    has_chunk: Condvar,
    /// Whether the other threads are to stop searching, since the taker waits or has gone.
    is_urgent: AtomicBool,
}

struct Cutter {
    source: Source,
    chunk_bytes: usize,
    /// What was read past the end of the last chunk.
    rest: Vec<u8>,
    /// How many chunks it has cut. `None` after the last.
    count: Option<usize>,
}

#[derive(Default)]
struct Queue {
    /// By number.
    scanned: BTreeMap<usize, Chunk>,
    taken: usize,
    /// How many more chunks may be begun.
    room: usize,
    /// Used ones, for their memory.
    spare: Vec<Chunk>,
    /// What the other threads [search](super::search) their chunks for.
    pattern: Option<Arc<SharedPattern>>,
    is_closed: bool,
    has_panicked: bool,
}

impl Pipeline {
    pub fn start(
        source: Source,
        syntax: Arc<dyn Syntax>,
        chunk_bytes: usize,
        threads: usize,
    ) -> Self {
        let is_pipe = source.is_pipe();
        let shared = Arc::new(Shared {
            syntax,
            cutter: Mutex::new(Cutter { source, chunk_bytes, rest: Vec::new(), count: Some(0) }),
            queue: Mutex::new(Queue { room: 2 * threads + 2, ..Queue::default() }),
            has_room: Condvar::new(),
            has_chunk: Condvar::new(),
            is_urgent: AtomicBool::new(false),
        });
        // Where the system refuses a thread, there are fewer.
        let spawn = |_: &usize| {
            let (builder, shared) = (thread::Builder::new().name("reader".into()), shared.clone());
            builder.stack_size(STACK_BYTES).spawn(move || shared.work()).is_ok()
        };
        let helpers = (0..(threads - 1).max(is_pipe.into())).take_while(spawn).count();
        Self { shared, taker_scans: !is_pipe || helpers == 0, is_pipe }
    }

    /// Whether [`Pipeline::take`] would not wait for a pipe.
    pub fn is_ready(&self) -> bool {
        let queue = lock(&self.shared.queue);
        !self.is_pipe || queue.scanned.contains_key(&queue.taken)
    }

    /// The next chunk, unless the `deadline` comes first. The last must not have been taken.
    pub fn take(&self, deadline: Option<Instant>) -> Result<Option<Chunk>> {
        let (shared, mut queue) = (&*self.shared, lock(&self.shared.queue));
        loop {
            assert!(!queue.has_panicked, "a thread that reads the file has panicked");
            let next = queue.taken;
            if let Some(chunk) = queue.scanned.remove(&next) {
                (queue.taken, queue.room) = (next + 1, queue.room + 1);
                shared.is_urgent.store(false, Relaxed);
                shared.has_room.notify_one();
                return Ok(Some(chunk));
            }
            let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
            let can_scan = self.taker_scans && queue.room > 0 && !queue.is_closed;
            shared.is_urgent.store(!can_scan, Relaxed);
            queue = match left {
                Some(left) if left.is_zero() => return Ok(None),
                _ if can_scan => shared.scan_next(queue, None)?,
                Some(left) => {
                    shared
                        .has_chunk
                        .wait_timeout(queue, left)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                None => shared.has_chunk.wait(queue).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    pub fn search_for(&self, pattern: Option<Arc<SharedPattern>>) {
        lock(&self.shared.queue).pattern = pattern;
    }

    pub fn recycle(&self, chunk: Chunk) {
        lock(&self.shared.queue).spare.push(chunk);
    }
}

/// The other threads end by themselves: at once, or when the pipe that one waits for moves.
impl Drop for Pipeline {
    fn drop(&mut self) {
        lock(&self.shared.queue).is_closed = true;
        self.shared.is_urgent.store(true, Relaxed);
        self.shared.has_room.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        let work = std::panic::AssertUnwindSafe(|| {
            let mut queue = lock(&self.queue);
            while !queue.is_closed {
                let pattern = queue.pattern.clone();
                queue = match queue.room {
                    0 => self.has_room.wait(queue).unwrap_or_else(PoisonError::into_inner),
                    _ => self.scan_next(queue, pattern).expect("only an evaluation has limits"),
                };
            }
        });
        if std::panic::catch_unwind(work).is_err() {
            lock(&self.queue).has_panicked = true;
            self.has_chunk.notify_one();
        }
    }

    fn scan_next<'a>(
        &'a self,
        mut queue: MutexGuard<'a, Queue>,
        pattern: Option<Arc<SharedPattern>>,
    ) -> Result<MutexGuard<'a, Queue>> {
        queue.room -= 1;
        let mut chunk = queue.spare.pop().unwrap_or_default();
        drop(queue);
        let mut bytes = std::mem::take(&mut chunk.text).into_bytes();
        let number = lock(&self.cutter).cut(&*self.syntax, &mut bytes, &mut chunk);
        if number.is_some() {
            chunk.text = checked(bytes, &mut chunk.end);
            chunk.scan(&*self.syntax)?;
            if let Some(pattern) = pattern {
                let Found { rows, searched, .. } = &mut chunk.found;
                let rows = rows.iter().take_while(|_| !self.is_urgent.load(Relaxed));
                searched.search(pattern, &chunk.text, rows);
            }
        }
        let mut queue = lock(&self.queue);
        queue.is_closed |= number.is_none();
        queue.scanned.extend(number.map(|number| (number, chunk)));
        self.has_chunk.notify_one();
        Ok(queue)
    }
}

impl Cutter {
    /// Fills `bytes` for the next chunk, and gives its number. A row that is longer than a chunk is
    /// cut anywhere, so that only the taker, which heeds the limits, ever holds all of it.
    fn cut(
        &mut self,
        syntax: &dyn Syntax,
        bytes: &mut Vec<u8>,
        chunk: &mut Chunk,
    ) -> Option<usize> {
        let number = self.count?;
        bytes.clear();
        bytes.append(&mut self.rest);
        let len = loop {
            self.source.read(bytes, self.chunk_bytes, None);
            let is_ready = self.source.is_ready();
            chunk.end = self.source.take_end();
            if chunk.end.is_some() {
                break bytes.len();
            }
            let characters = &bytes[..whole_characters(bytes)];
            match syntax.guess_end(characters, is_ready) {
                Some(end @ 1..) if bytes.len() - end <= self.chunk_bytes => break end,
                _ if characters.len() >= self.chunk_bytes => break characters.len(),
                _ => {}
            }
        };
        self.rest.extend(bytes.drain(len..));
        chunk.is_first = number == 0;
        self.count = chunk.end.is_none().then_some(number + 1);
        Some(number)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
