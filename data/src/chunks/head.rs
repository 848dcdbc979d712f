//! The start of a file, from which its format and its header are settled. For a value that has no
//! rows, it grows to be the whole file.

use std::time::Instant;

use ribo_runtime::limits;

use super::chunk::Position;
use super::source::{End, Source, checked, whole_characters};
use super::{File, PATIENCE, too_large};
use crate::Error;
use crate::reading::Reading;

/// How much is read between two reports of work.
const STRIDE: usize = 1 << 16;
/// How much is read at first.
const FIRST_BYTES: usize = 1 << 18;
/// How far a stream is read for the end of its first line, or for the rows that are sampled.
const STREAM_BYTES: usize = 1 << 24;

pub struct Head {
    pub text: String,
    /// The start of a character.
    unfinished: Vec<u8>,
    end: Option<End>,
    pub(super) source: Source,
    size: Option<u64>,
    pub(super) limit: usize,
}

impl Head {
    pub fn new(file: File, reading: &Reading<'_>) -> Result<Self, Error> {
        let File { reader, size, limit, .. } = file;
        let source = Source::new(reader, size.is_none(), reading.options.encoding);
        let source = source.map_err(|error| super::unreadable(reading, &error))?;
        Ok(Self { text: String::new(), unfinished: Vec::new(), end: None, source, size, limit })
    }

    /// `None` for a pipe.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.end, Some(End::Complete))
    }

    /// Whether it has as much as is read at first.
    pub fn is_long(&self) -> bool {
        self.text.len() >= FIRST_BYTES.min(self.limit)
    }

    /// Whether the start of the file has to be settled by this text. White space settles nothing.
    pub fn is_full(&self, reading: &Reading<'_>) -> bool {
        self.text.len() >= self.most(reading) && !self.text.trim_start().is_empty()
    }

    fn most(&self, reading: &Reading<'_>) -> usize {
        if reading.is_stream() { self.limit.min(STREAM_BYTES) } else { self.limit }
    }

    /// Doubles the text, but stops where it becomes full. Tells whether a pipe gave less in time.
    pub fn extend(&mut self, reading: &Reading<'_>) -> Result<bool, Error> {
        let (doubled, most) = (FIRST_BYTES.max(2 * self.text.len()), self.most(reading));
        let len = if self.text.len() < most { doubled.min(most) } else { doubled };
        self.grow(len, reading)?;
        Ok(self.text.len() < len && !self.has_ended())
    }

    /// Reads until it has `len` bytes, and at least once. From a pipe that pauses it may get fewer.
    fn grow(&mut self, len: usize, reading: &Reading<'_>) -> Result<(), Error> {
        let mut deadline = None;
        while self.end.is_none() && deadline.is_none_or(|it| Instant::now() < it) {
            if self.text.len() > self.limit {
                return Err(too_large(reading, "it", self.limit));
            }
            let (mut bytes, source) = (std::mem::take(&mut self.unfinished), &mut self.source);
            let is_ready = source.is_ready();
            let most = len.saturating_sub(self.text.len()).clamp(1, STRIDE);
            reading.wait_unless(is_ready, || source.read(&mut bytes, most, deadline))?;
            self.end = source.take_end();
            if self.end.is_none() {
                self.unfinished = bytes.split_off(whole_characters(&bytes));
            }
            let room = self.text.try_reserve(bytes.len()).map_err(Into::into);
            room.and_then(|()| limits::work(2 * bytes.len())).map_err(|it| reading.failure(it))?;
            self.text += &checked(bytes, &mut self.end);
            if self.text.len() >= len {
                break;
            }
            deadline =
                deadline.or_else(|| self.source.is_pipe().then(|| Instant::now() + PATIENCE));
        }
        Ok(())
    }

    pub fn read_all(&mut self, reading: &Reading<'_>) -> Result<(), Error> {
        let size = self.size.unwrap_or(0).try_into().unwrap_or(usize::MAX);
        if size <= self.limit {
            let room = self.text.try_reserve_exact(size.saturating_sub(self.text.len()));
            room.map_err(|error| reading.failure(error.into()))?;
        }
        while !self.has_ended() && size <= self.limit {
            self.grow(usize::MAX, reading)?;
        }
        if size.max(self.text.len()) > self.limit {
            return Err(too_large(reading, "it", self.limit));
        }
        self.require_readable(reading)
    }

    /// Fails if the file cannot be read past this text.
    pub fn require_readable(&self, reading: &Reading<'_>) -> Result<(), Error> {
        let line = || Position::of(&self.text).lines + 1;
        self.end.as_ref().map_or(Ok(()), |end| end.check(reading, self.source.encoding, line))
    }

    /// A file that starts with no line feed at all may end its lines as old Macs did.
    pub fn settle_line_ends(&mut self) {
        if !self.text.contains('\n') && self.text.contains('\r') {
            self.source.use_old_line_ends(self.text.ends_with('\r') && self.unfinished.is_empty());
            self.text = self.text.replace('\r', "\n");
        }
    }

    /// The rest of the file, from the byte `start` of this text on.
    pub(super) fn into_source(mut self, start: usize) -> Source {
        let rest = [&self.text.as_bytes()[start..], &self.unfinished].concat();
        self.source.put_back(&rest, self.end);
        self.source
    }
}
