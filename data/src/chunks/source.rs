//! The bytes of a file or a pipe, in UTF-8 that is still to be checked.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use crate::encoding::{Decoder, Encoding, may_become_mark};

/// What is read at once from a pipe, or to be decoded.
const BLOCK: usize = 1 << 16;
const QUEUED_BLOCKS: usize = 8;

/// Why no more bytes come.
pub enum End {
    Complete,
    Malformed,
    Unreadable(io::Error),
}

pub struct Source {
    raw: Raw,
    pub encoding: Encoding,
    /// The first bytes, until they show whether they are a byte order mark.
    start: Option<Vec<u8>>,
    decoder: Option<Decoder>,
    old_line_ends: Option<OldLineEnds>,
    /// Decoded, and from `offset` on not yet given out.
    pending: Vec<u8>,
    offset: usize,
    end: Option<End>,
}

/// Makes a line feed of each carriage return, and of each pair of the two.
struct OldLineEnds {
    is_after_return: bool,
}

impl OldLineEnds {
    fn convert(&mut self, bytes: &mut Vec<u8>) {
        bytes.retain_mut(|byte| {
            let is_second = self.is_after_return && *byte == b'\n';
            self.is_after_return = *byte == b'\r';
            if self.is_after_return {
                *byte = b'\n';
            }
            !is_second
        });
    }
}

enum Raw {
    File(Box<dyn Read + Send>),
    /// A thread of its own reads a pipe, so that others can tell whether something has arrived.
    Pipe(Receiver<io::Result<Vec<u8>>>),
}

impl Source {
    pub fn new(
        reader: Box<dyn Read + Send>,
        is_pipe: bool,
        encoding: Encoding,
    ) -> io::Result<Self> {
        let raw = if is_pipe { Raw::Pipe(relay(reader)?) } else { Raw::File(reader) };
        Ok(Self {
            raw,
            encoding,
            start: Some(Vec::new()),
            decoder: None,
            old_line_ends: None,
            pending: Vec::new(),
            offset: 0,
            end: None,
        })
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.raw, Raw::Pipe(_))
    }

    /// Why it has ended, once all of its bytes have been given out.
    pub fn take_end(&mut self) -> Option<End> {
        self.end.take_if(|_| self.offset == self.pending.len())
    }

    /// Makes `bytes` the next to be given out, and after them `end`, if it has been taken.
    pub fn put_back(&mut self, bytes: &[u8], end: Option<End>) {
        self.pending.splice(..std::mem::take(&mut self.offset), bytes.iter().copied());
        self.end = end.or(self.end.take());
    }

    /// From now on a carriage return alone ends a line. The last byte given out may have been one.
    pub fn use_old_line_ends(&mut self, is_after_return: bool) {
        self.pending.drain(..std::mem::take(&mut self.offset));
        self.old_line_ends.insert(OldLineEnds { is_after_return }).convert(&mut self.pending);
    }

    /// Whether more can be read without waiting.
    pub fn is_ready(&mut self) -> bool {
        !self.is_pipe() || self.refill(Some(Instant::now()))
    }

    /// Appends at most `most` bytes. It waits only for the first, and until the `deadline`.
    pub fn read(&mut self, out: &mut Vec<u8>, most: usize, mut deadline: Option<Instant>) {
        let full = out.len() + most;
        while out.len() < full {
            let is_plain = self.start.is_none()
                && self.decoder.is_none()
                && self.old_line_ends.is_none()
                && self.end.is_none();
            match &mut self.raw {
                Raw::File(file) if is_plain && self.offset == self.pending.len() => {
                    match read_some(file, out, full - out.len()) {
                        Ok(0) => self.end = Some(End::Complete),
                        Ok(_) => {}
                        Err(error) => self.end = Some(End::Unreadable(error)),
                    }
                }
                _ => {
                    if !self.refill(deadline) {
                        break;
                    }
                    let count = (self.pending.len() - self.offset).min(full - out.len());
                    out.extend_from_slice(&self.pending[self.offset..][..count]);
                    self.offset += count;
                    deadline = self.is_pipe().then(Instant::now);
                }
            }
        }
    }

    /// Tells whether bytes are pending.
    fn refill(&mut self, deadline: Option<Instant>) -> bool {
        while self.offset == self.pending.len() && self.end.is_none() {
            match self.raw.next_block(deadline) {
                Some(Ok(block)) => self.decode(block),
                Some(Err(error)) => self.end = Some(End::Unreadable(error)),
                None => break,
            }
        }
        self.offset < self.pending.len()
    }

    /// An empty block is the last.
    fn decode(&mut self, mut block: Vec<u8>) {
        let is_last = block.is_empty();
        if let Some(mut start) = self.start.take() {
            start.append(&mut block);
            if may_become_mark(&start) && !is_last {
                self.start = Some(start);
                return;
            }
            let (encoding, mark) = self.encoding.or_marked(&start);
            (self.encoding, self.decoder) = (encoding, encoding.decoder());
            block = start.split_off(mark);
        }
        self.end = is_last.then_some(End::Complete);
        self.offset = 0;
        if let Some(decoder) = &mut self.decoder {
            self.pending.clear();
            if !decoder.decode(&block, is_last, &mut self.pending) {
                self.end = Some(End::Malformed);
            }
        } else {
            self.pending = block;
        }
        if let Some(line_ends) = &mut self.old_line_ends {
            line_ends.convert(&mut self.pending);
        }
    }
}

impl Raw {
    /// `None` if nothing has arrived by the `deadline`.
    fn next_block(&mut self, deadline: Option<Instant>) -> Option<io::Result<Vec<u8>>> {
        let received = match (self, deadline) {
            (Self::File(file), _) => return Some(read_block(file)),
            (Self::Pipe(blocks), None) => blocks.recv().map_err(RecvTimeoutError::from),
            (Self::Pipe(blocks), Some(deadline)) => {
                blocks.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            }
        };
        match received {
            Err(RecvTimeoutError::Timeout) => None,
            other => Some(other.unwrap_or_else(|error| Err(io::Error::other(error)))),
        }
    }
}

/// The thread ends with the pipe, or at its next block once nobody takes them.
fn relay(mut pipe: Box<dyn Read + Send>) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = mpsc::sync_channel(QUEUED_BLOCKS);
    thread::Builder::new().name("pipe".into()).spawn(move || {
        loop {
            let block = read_block(&mut pipe);
            let has_ended = block.as_ref().map_or(true, Vec::is_empty);
            if sender.send(block).is_err() || has_ended {
                break;
            }
        }
    })?;
    Ok(receiver)
}

fn read_block(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    read_some(reader, &mut block, BLOCK).map(|_| block)
}

fn read_some(reader: &mut dyn Read, out: &mut Vec<u8>, most: usize) -> io::Result<usize> {
    let start = out.len();
    out.resize(start + most, 0);
    let count = loop {
        match reader.read(&mut out[start..]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => break outcome,
        }
    };
    out.truncate(start + *count.as_ref().unwrap_or(&0));
    count
}

/// Where the last character starts if more bytes may belong to it, and otherwise the length.
pub fn whole_characters(bytes: &[u8]) -> usize {
    let last = (bytes.len().saturating_sub(3)..bytes.len()).rfind(|&at| bytes[at] & 0xc0 != 0x80);
    last.filter(|&at| bytes[at].leading_ones() as usize > bytes.len() - at).unwrap_or(bytes.len())
}

/// The bytes as far as they are UTF-8. If they are not all, that is why the file ends.
pub fn checked(bytes: Vec<u8>, end: &mut Option<End>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        *end = Some(End::Malformed);
        String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]).into()
    })
}
