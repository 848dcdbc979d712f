//! Standard output: a line at a time to a terminal, and in blocks to anything else.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use super::buffer::{Buffer, CAPACITY};
use super::progress;

/// What goes anywhere else may reach the terminal, also through another program.
static IS_FILE: LazyLock<bool> =
    LazyLock::new(|| std::fs::metadata("/dev/stdout").is_ok_and(|it| it.is_file()));

pub struct Output {
    buffer: Buffer,
    is_terminal: bool,
    /// Whether control characters are kept from reaching a terminal.
    is_filtered: bool,
    /// The last byte that went through the filter.
    previous: u8,
}

impl Output {
    /// # Panics
    /// If it is called twice.
    pub fn new() -> Self {
        #[cfg(unix)]
        super::signals::install();
        let buffer = Buffer::take().expect("the command has one terminal");
        Self { buffer, is_terminal: io::stdout().is_terminal(), is_filtered: false, previous: 0 }
    }

    /// What follows may come from anyone, so on a terminal its escape codes are shown, not obeyed.
    pub fn distrust(&mut self) {
        self.is_filtered = true;
    }

    /// Sends what `work` writes to standard error.
    pub fn diverted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        self.flush()?;
        let was_terminal = std::mem::replace(&mut self.is_terminal, io::stderr().is_terminal());
        self.buffer.divert(true);
        let (result, flushed) = (work(self), self.flush());
        self.buffer.divert(false);
        self.is_terminal = was_terminal;
        super::unless_pipe_closed(flushed).map(|()| result)
    }

    #[cold]
    fn write_slowly(&mut self, bytes: &[u8]) -> io::Result<()> {
        let filtered = (self.is_terminal && self.is_filtered).then(|| self.filter(bytes));
        for chunk in filtered.as_deref().unwrap_or(bytes).chunks(CAPACITY) {
            while !self.buffer.append(chunk) {
                self.write_out()?;
            }
        }
        if self.is_terminal && bytes.contains(&b'\n') { self.flush() } else { Ok(()) }
    }

    fn write_out(&mut self) -> io::Result<()> {
        if progress::is_in_use() && !*IS_FILE {
            progress::make_way();
        }
        let flushed = self.buffer.flush();
        #[cfg(unix)]
        super::signals::end_if_received();
        flushed
    }

    /// A character may be split between two writes, as Forth's `EMIT` splits it.
    fn filter(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut shown = Vec::with_capacity(bytes.len());
        for &byte in bytes {
            match (std::mem::replace(&mut self.previous, byte), byte) {
                (_, b'\n' | b'\r' | b'\t') => shown.push(byte),
                // Caret notation, such as `^[` for the escape character.
                (_, 0..0x20 | 0x7f) => shown.extend([b'^', byte ^ 0x40]),
                // U+0080 to U+009F are controls too. With this second byte they become `¿`.
                (0xc2, 0x80..0xa0) => shown.push(0xbf),
                _ => shown.push(byte),
            }
        }
        shown
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match !self.is_terminal && self.buffer.append(bytes) {
            true => Ok(()),
            false => self.write_slowly(bytes),
        }
    }

    /// What comes next may be a line on standard error, or a long wait.
    fn flush(&mut self) -> io::Result<()> {
        progress::make_way();
        self.write_out()
    }
}

impl Drop for Output {
    /// What was printed before a panic is still shown.
    fn drop(&mut self) {
        _ = self.flush();
    }
}
