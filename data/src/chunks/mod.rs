//! Reads a file of rows in chunks, which other threads scan while this one uses their rows.
//!
//! ```text
//! Source ─► Head ─► Pipeline ─► Chunks ─► a packed row ─► the unpacker ─► a value
//!  decodes   settles  cuts, scans  joins     any other ─► the converter ─► a value, or an error
//! ```
//!
//! Where a row ends can be known only from the start of the file, since a line break may be inside
//! quotes. So a chunk is cut where a row seems to end, and scanned on that guess. If the chunk before
//! it turns out to end inside a row, the two are joined and scanned again. Thus the rows never depend
//! on where the chunks end. See "Speculative Distributed CSV Data Parsing for Big Data Analytics"
//! (Ge, Li, Eilebrecht, Chandramouli and Kossmann).

mod chunk;
mod head;
mod pipeline;
mod search;
mod source;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ribo_diagnostics::Diagnostic;
use ribo_runtime::convert::{ConvertError, Converted};
use ribo_runtime::value::Value;
use ribo_runtime::{Fault, codes, limits};

use self::chunk::{Chunk, Position};
pub use self::chunk::{Found, MAX_PACKED_ROW, Row, Syntax, Text};
pub use self::head::Head;
use self::pipeline::Pipeline;
use self::search::Demand;
use self::source::End;
use crate::reading::Reading;
use crate::{Encoding, Error};

/// A chunk and its packed rows should stay in the cache of the processor that scans it.
const CHUNK_BYTES: usize = 1 << 17;
/// More than this many scan faster than any program takes the rows.
const MAX_THREADS: usize = 8;
/// How long a look ahead waits for a pipe, before it makes do with what has arrived.
const PATIENCE: Duration = Duration::from_millis(100);
/// More than a diagnostic shows of a line, on each side of its place.
const MARGIN: usize = 1024;

/// A file that has been opened, and is yet to be read.
pub struct File {
    /// What messages call it. Its extension tells its format.
    pub name: String,
    pub reader: Box<dyn Read + Send>,
    /// `None` for a pipe, whose bytes may keep the reader waiting.
    pub size: Option<u64>,
    /// The most bytes of it that may be held at once, as a row or as a value without rows.
    pub limit: usize,
}

/// The part of a reader that runs in the evaluation.
pub trait RowRules {
    /// Reads a row that was not packed. `None` if it is no data, as a repeated header is not.
    fn read(
        &mut self,
        chunks: &mut Chunks,
        row: Row,
        reading: &Reading<'_>,
    ) -> Converted<Option<Value>>;

    /// Hears of a chunk before its rows are read.
    fn begin_chunk(&mut self, _found: &Found) {}

    /// The last row has been read.
    fn finish(&mut self, _reading: &Reading<'_>) {}
}

/// How the rows of a file are read, as its head has shown.
pub struct Plan<'s> {
    pub syntax: Arc<dyn Syntax>,
    pub rules: Box<dyn RowRules + 's>,
    /// The byte of the head at which they start, and how many rows a spreadsheet has before that.
    pub start: usize,
    pub rows_before: usize,
}

/// The chunks of a file in order, each of which starts with a row.
pub struct Chunks {
    pipeline: Pipeline,
    syntax: Arc<dyn Syntax>,
    current: Chunk,
    /// Those that a look ahead has taken, without their rows, which are many times larger.
    ahead: VecDeque<Chunk>,
    demand: Demand,
    rows_before: usize,
    /// The last bytes before the current chunk in its first line, and where they start.
    lead_in: (String, Position),
    encoding: Encoding,
    chunk_bytes: usize,
    limit: usize,
}

/// A copy of the text that is to come.
pub struct Ahead {
    pub text: String,
    /// Whether the file ends with it.
    pub is_last: bool,
    pub has_more: bool,
}

impl Chunks {
    /// It starts at an empty chunk. A packed row has a word for each of its `fields`, however short
    /// its text is, so under a small limit wide rows get smaller chunks.
    pub fn new(head: Head, plan: &Plan<'_>, fields: usize, reading: &Reading<'_>) -> Self {
        let (options, limit, encoding) = (reading.options, head.limit, head.source.encoding);
        let chunk_bytes = options
            .chunk_bytes
            .map_or(CHUNK_BYTES.min(limit / 16 / fields.max(4)).max(1024), usize::from);
        let most = head.size().map_or(u64::MAX, |size| size / chunk_bytes as u64 / 2 + 1);
        let threads = match options.threads {
            Some(threads) => threads.into(),
            None if most == 1 => 1,
            None => std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS),
        };
        let mut lead_in = Default::default();
        let before = &head.text[..plan.start];
        pass(&mut lead_in, before, Position::of(before));
        let (source, syntax) = (head.into_source(plan.start), plan.syntax.clone());
        Self {
            pipeline: Pipeline::start(source, syntax.clone(), chunk_bytes, threads),
            syntax,
            current: Chunk::default(),
            ahead: VecDeque::new(),
            demand: Demand::default(),
            rows_before: plan.rows_before,
            lead_in,
            encoding,
            chunk_bytes,
            limit,
        }
    }

    #[inline]
    pub fn text(&self) -> &str {
        &self.current.text
    }

    #[inline]
    pub fn found(&self) -> &Found {
        &self.current.found
    }

    /// The most bytes that may be held at once.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// From 1 in the file.
    pub fn number(&self, row: Row) -> usize {
        self.rows_before + row.number
    }

    /// Where the pattern's groups lie, if `text` is the row at `index` and has been searched.
    #[inline]
    pub fn searched_ahead(
        &mut self,
        index: usize,
        pattern: &str,
        text: &str,
    ) -> Option<&[Range<usize>]> {
        let Chunk { text: whole, found, .. } = &self.current;
        if !found.has_lines || search::line(whole, found.rows.get(index)?)? != text {
            return None;
        }
        self.demand.note(pattern);
        found.searched.groups(index, pattern)
    }

    /// Moves to the next chunk, and tells whether there was one.
    pub fn advance(&mut self, reading: &Reading<'_>) -> Result<bool, Error> {
        if let Some(end) = &self.current.end {
            let (lead_in, start) = &self.lead_in;
            let line = || start.then(Position::of(&[&**lead_in, self.text()].concat())).lines + 1;
            return end.check(reading, self.encoding, line).map(|()| false);
        }
        let Chunk { text, found, extent, .. } = &self.current;
        pass(&mut self.lead_in, &text[..found.len], *extent);
        self.rows_before += found.row_count;
        if found.has_lines {
            self.pipeline.search_for(self.demand.settle(found.rows.len()));
        }
        if found.len < text.len() {
            self.join(reading)?;
        } else if let Some(Chunk { text, end, .. }) = self.ahead.pop_front() {
            let current = &mut self.current;
            (current.text, current.end, current.is_first) = (text, end, false);
            current.scan(&*self.syntax).map_err(|fault| reading.failure(fault))?;
        } else {
            let next = self.take(None, reading)?.expect("there is no deadline");
            self.replace(next);
        }
        // Another thread may have done the work, which counts the same.
        let units = 4 * self.text().len() + 32 * self.found().row_count;
        let reported = (0..=units >> 12).try_for_each(|_| limits::work(1 << 12));
        reported.map(|()| true).map_err(|fault| reading.failure(fault))
    }

    /// Continues the row that the current chunk ends in. The text doubles before it is scanned
    /// again, so that a long row takes linear time.
    #[cold]
    fn join(&mut self, reading: &Reading<'_>) -> Result<(), Error> {
        let current = &mut self.current;
        current.is_first &= current.found.row_count == 0;
        current.text.drain(..std::mem::take(&mut current.found.len));
        let (unfinished, mut deadline) = (current.text.len(), None);
        if unfinished > self.limit {
            return Err(too_large(reading, "a row", self.limit));
        }
        while let Some(mut next) = self.take(deadline, reading)? {
            let room = self.current.text.try_reserve(next.text.len()).map_err(Into::into);
            room.and_then(|()| limits::work(next.text.len())).map_err(|it| reading.failure(it))?;
            self.current.text += &next.text;
            self.current.end = next.end.take();
            self.pipeline.recycle(next);
            let len = self.current.text.len();
            if self.current.end.is_some() || len >= 2 * unfinished || len > self.limit {
                break;
            }
            let patience = if unfinished > self.chunk_bytes { PATIENCE } else { Duration::ZERO };
            deadline = deadline.or(self.deadline_after(patience));
        }
        self.current.scan(&*self.syntax).map_err(|fault| reading.failure(fault))
    }

    fn replace(&mut self, next: Chunk) {
        let used = std::mem::replace(&mut self.current, next);
        if used.text.capacity() <= 8 * self.chunk_bytes {
            self.pipeline.recycle(used);
        }
    }

    fn deadline_after(&self, patience: Duration) -> Option<Instant> {
        self.pipeline.is_pipe.then(|| Instant::now() + patience)
    }

    fn take(
        &mut self,
        deadline: Option<Instant>,
        reading: &Reading<'_>,
    ) -> Result<Option<Chunk>, Error> {
        match self.ahead.pop_front() {
            None => self.pull(deadline, reading).map_err(|fault| reading.failure(fault)),
            some => Ok(some),
        }
    }

    fn pull(
        &self,
        deadline: Option<Instant>,
        reading: &Reading<'_>,
    ) -> Result<Option<Chunk>, Fault> {
        reading.wait_unless(self.pipeline.is_ready(), || self.pipeline.take(deadline))?
    }

    /// The `most` bytes from the byte `start` of this chunk on. Of a pipe that pauses it may give
    /// fewer, but not fewer than `least`.
    pub fn look_ahead(
        &mut self,
        start: usize,
        [least, most]: [usize; 2],
        reading: &Reading<'_>,
    ) -> Result<Ahead, Fault> {
        let (mut text, mut deadline) = (String::new(), None);
        let (mut chunk, mut start, mut next) = (&self.current, start, 0);
        loop {
            let rest = &chunk.text[start..];
            let len = rest.ceil_char_boundary(most - text.len());
            limits::work(len)?;
            text.try_reserve(len)?;
            text += &rest[..len];
            if text.len() >= most {
                break;
            }
            if chunk.end.is_some() {
                return Ok(Ahead { text, is_last: chunk.is_last(), has_more: false });
            }
            if text.len() > self.limit {
                return Err(self.out_of_reach());
            }
            start = 0;
            if next == self.ahead.len() {
                deadline =
                    deadline.or(self.deadline_after(PATIENCE).filter(|_| text.len() >= least));
                let Some(pulled) = self.pull(deadline, reading)? else { break };
                start = self.keep_text(pulled);
                next = self.ahead.len() - 1;
            }
            (chunk, next) = (&self.ahead[next], next + 1);
        }
        Ok(Ahead { text, is_last: false, has_more: true })
    }

    /// Gives where the text starts in the last chunk ahead. A pipe's small chunks share one.
    fn keep_text(&mut self, mut chunk: Chunk) -> usize {
        let last = self.ahead.pop_back_if(|last| last.text.len() < self.chunk_bytes / 2);
        let mut kept = last.unwrap_or_default();
        let start = kept.text.len();
        kept.text += &chunk.text;
        kept.end = chunk.end.take();
        self.ahead.push_back(kept);
        self.pipeline.recycle(chunk);
        start
    }

    /// The failure of a look ahead that needs more than the limit.
    pub fn out_of_reach(&self) -> Fault {
        exhausted("the text that must be read ahead to settle this row", self.limit)
    }

    /// The error of a row of this chunk, with the line that it points at.
    #[cold]
    pub fn refusal(&mut self, mut error: ConvertError, reading: &Reading<'_>) -> Error {
        let Some(range) = error.take_range() else { return Error::about(&reading.name, error) };
        let is_cut = !self.text()[self.text().floor_char_boundary(range.start)..].contains('\n');
        let after = is_cut.then(|| self.look_ahead(self.text().len(), [0, MARGIN], reading).ok());
        let (lead_in, Position { lines, column }) = &self.lead_in;
        let shown = self.text().floor_char_boundary(range.start + 2 * MARGIN);
        let after = after.flatten().filter(|_| shown == self.text().len());
        let text =
            [&**lead_in, &self.text()[..shown], after.as_ref().map_or("", |it| &it.text)].concat();
        let error = error.at(lead_in.len() + range.start..lead_in.len() + range.end);
        Error::after(&reading.name, (*lines, *column), &text, error)
    }
}

/// Adds `text`, which has this `extent`, to what lies before the current chunk.
fn pass((lead_in, start): &mut (String, Position), text: &str, extent: Position) {
    let end = start.then(Position::of(lead_in)).then(extent);
    *lead_in += &text[text.floor_char_boundary(text.len().saturating_sub(2 * MARGIN))..];
    let line = lead_in.rfind(['\n', '\r']).map_or(0, |end| end + 1);
    lead_in.drain(..lead_in.floor_char_boundary(lead_in.len().saturating_sub(MARGIN)).max(line));
    *start = Position { column: end.column - lead_in.chars().count(), ..end };
}

impl End {
    /// `line` is the last that could be read.
    fn check(
        &self,
        reading: &Reading<'_>,
        encoding: Encoding,
        line: impl FnOnce() -> usize,
    ) -> Result<(), Error> {
        match self {
            Self::Complete => Ok(()),
            Self::Malformed => Err(encoding.refusal(&reading.name, line()).into()),
            Self::Unreadable(error) => Err(unreadable(reading, error)),
        }
    }
}

fn unreadable(reading: &Reading<'_>, error: &io::Error) -> Error {
    Diagnostic::error(format!("cannot read {}: {error}", reading.name)).into()
}

fn too_large(reading: &Reading<'_>, what: &str, limit: usize) -> Error {
    reading.failure(exhausted(what, limit))
}

fn exhausted(what: &str, limit: usize) -> Fault {
    let message = format!("{what} is larger than the limit of {limit} bytes");
    Fault::new(codes::MEMORY_EXHAUSTED, message)
}
