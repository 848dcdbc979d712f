//! The terminal and the block file.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use ribo_forth::BLOCK_BYTES;

/// Where `KEY` reads and `EMIT` writes.
pub trait Terminal: BufRead + Write {}

impl<T: BufRead + Write> Terminal for T {}

/// A reader and a writer as one terminal.
pub struct Stream<R, W> {
    pub input: R,
    pub output: W,
}

pub(super) struct Devices<'a> {
    terminal: &'a mut dyn Terminal,
    /// How many bytes can be read without waiting.
    buffered: usize,
    /// Why the output failed, which is not the program's fault.
    output_error: &'a Cell<Option<io::Error>>,
    /// Block `n` is at `n` times 1024, as in gforth.
    blocks: Option<&'a Path>,
}

impl<'a> Devices<'a> {
    pub fn new(
        terminal: &'a mut dyn Terminal,
        blocks: Option<&'a Path>,
        output_error: &'a Cell<Option<io::Error>>,
    ) -> Self {
        Self { terminal, buffered: 0, output_error, blocks }
    }

    fn note_output(&self, result: io::Result<()>) -> io::Result<()> {
        result.map_err(|error| {
            let kind = error.kind();
            self.output_error.set(Some(error));
            kind.into()
        })
    }
}

impl ribo_forth::Devices for Devices<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let written = self.terminal.write_all(bytes);
        self.note_output(written)
    }

    fn read(&mut self) -> io::Result<Option<u8>> {
        // Whoever is to answer must first see the question.
        if self.buffered == 0 {
            let flushed = self.terminal.flush();
            self.note_output(flushed)?;
        }
        let buffer =
            self.terminal.fill_buf().map_err(|error| failed("read", "the input", error))?;
        let Some((&byte, rest)) = buffer.split_first() else { return Ok(None) };
        self.buffered = rest.len();
        self.terminal.consume(1);
        Ok(Some(byte))
    }

    fn read_block(&mut self, number: usize, block: &mut [u8; BLOCK_BYTES]) -> io::Result<()> {
        let Some(path) = self.blocks else { return Ok(()) };
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start((number * BLOCK_BYTES) as u64))?;
            io::copy(&mut file.take(BLOCK_BYTES as u64), &mut &mut block[..])
        });
        match read {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(failed("read", path.display(), error))
            }
            _ => Ok(()),
        }
    }

    fn write_block(&mut self, number: usize, block: &[u8; BLOCK_BYTES]) -> io::Result<()> {
        let Some(path) = self.blocks else { return Ok(()) };
        let start = (number * BLOCK_BYTES) as u64;
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let written = file.and_then(|mut file| {
            // A hole would read back as zeros, and a block that was never saved is blank.
            let gap = start.saturating_sub(file.seek(SeekFrom::End(0))?);
            io::copy(&mut io::repeat(b' ').take(gap), &mut file)?;
            file.seek(SeekFrom::Start(start))?;
            file.write_all(block)
        });
        written.map_err(|error| failed("write", path.display(), error))
    }
}

fn failed(verb: &str, what: impl std::fmt::Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {verb} {what}: {error}"))
}

impl<R: Read, W> Read for Stream<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer)
    }
}

impl<R: BufRead, W> BufRead for Stream<R, W> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.input.consume(count);
    }
}

impl<R, W: Write> Write for Stream<R, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
