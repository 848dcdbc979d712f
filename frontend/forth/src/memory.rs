//! The address space, which the text interpreter and compiled code share.
//!
//! A program may store anything anywhere, so nothing read from here is trusted.

use std::cell::Cell;

use crate::error::{Problem, Result, Stop};
use crate::host::BLOCK_BYTES;

/// How many blocks have a buffer. There is no block 0.
pub(crate) const BLOCKS: usize = 4096;

/// How many bytes a [`System`](crate::System) needs, all zero at first, for a dictionary of at most
/// `limit` bytes. Few are ever touched.
pub fn memory_bytes(limit: usize) -> usize {
    /// Holds the system's own words, with room to spare.
    const LEAST: usize = 1 << 16;
    DICTIONARY.start as usize + limit.clamp(LEAST, DICTIONARY.len())
}

pub(crate) const CELL: i64 = 8;

// Nothing lives in the first page, so that a store through a null address changes nothing else.
pub(crate) const BASE: i64 = 4096;
pub(crate) const STATE: i64 = BASE + CELL;
pub(crate) const TO_IN: i64 = STATE + CELL;
pub(crate) const BLK: i64 = TO_IN + CELL;
pub(crate) const CONTEXT: i64 = BLK + CELL;
pub(crate) const CURRENT: i64 = CONTEXT + CELL;
/// Holds `HERE`.
pub(crate) const DP: i64 = CURRENT + CELL;
/// Holds the lowest value that `HERE` may take: the newest word's address.
pub(crate) const FENCE: i64 = DP + CELL;
/// Holds the top of the return stack, for the few words that keep theirs in memory.
pub(crate) const RP: i64 = FENCE + CELL;
/// Holds the number of bytes that wait in [`OUTPUT`].
pub(crate) const PENDING: i64 = RP + CELL;

/// What compiled code has emitted. The system writes it out whenever it gets control.
pub(crate) const OUTPUT: Region = Region::new(PENDING + CELL, 1024);
pub(crate) const WORD_BUFFER: Region = Region::new(OUTPUT.end, 512);
pub(crate) const PICTURE: Region = Region::new(WORD_BUFFER.end, 1024);
pub(crate) const PAD: Region = Region::new(PICTURE.end, 1 << 16);
/// For an interpreted `S"`, which uses its two halves in turn.
pub(crate) const STRING_BUFFERS: Region = Region::new(PAD.end, 2 << 16);
/// Both stacks grow upwards, and a pointer is the address past the top cell.
pub(crate) const STACK: Region = Region::new(STRING_BUFFERS.end, CELL << 17);
pub(crate) const RETURN_STACK: Region = Region::new(STACK.end, CELL << 17);
pub(crate) const BUFFERS: Region = Region::new(RETURN_STACK.end, (BLOCKS * BLOCK_BYTES) as i64);
/// Where `SOURCE` shows a line of the program.
pub(crate) const LINE_BUFFER: Region = Region::new(BUFFERS.end, 1 << 16);
/// At its largest. It ends where the memory does.
pub(crate) const DICTIONARY: Region = Region::new(LINE_BUFFER.end, 256 << 20);

#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub start: i64,
    pub end: i64,
}

impl Region {
    const fn new(start: i64, len: i64) -> Region {
        Region { start, end: start + len }
    }

    pub const fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Memory<'m>(pub &'m [Cell<u8>]);

impl<'m> Memory<'m> {
    pub fn end(self) -> i64 {
        self.0.len() as i64
    }

    /// What it means that `HERE` has reached the end.
    pub fn no_room(self) -> Problem {
        if self.end() < DICTIONARY.end { Problem::OutOfMemory } else { Problem::DictionaryFull }
    }

    /// Empty, wherever it starts, if `count` is not positive.
    pub fn range(self, address: i64, count: i64) -> Result<&'m [Cell<u8>]> {
        let Ok(count @ 1..) = usize::try_from(count) else { return Ok(&[]) };
        let found = usize::try_from(address).ok().and_then(|at| self.0.get(at..)?.get(..count));
        found.ok_or_else(|| {
            let message = match count {
                ..=8 => format!("the address {address} is outside the memory"),
                _ => format!("the {count} bytes at {address} are not all inside the memory"),
            };
            Stop::error("index_out_of_range", message)
        })
    }

    pub fn read(self, address: i64, count: i64) -> Result<Vec<u8>> {
        Ok(self.range(address, count)?.iter().map(Cell::get).collect())
    }

    pub fn write(self, address: i64, bytes: &[u8]) -> Result<()> {
        let cells = self.range(address, bytes.len() as i64)?;
        cells.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
        Ok(())
    }

    /// Reads `size` bytes, up to a cell, without extending a sign.
    pub fn load(self, address: i64, size: i64) -> Result<i64> {
        let bytes = self.range(address, size)?.iter().rev();
        Ok(bytes.fold(0, |value, byte| value << 8 | i64::from(byte.get())))
    }

    pub fn store(self, address: i64, size: i64, value: i64) -> Result<()> {
        self.write(address, &value.to_le_bytes()[..size as usize])
    }

    /// The cell at an address that is known to be valid.
    pub fn get(self, address: i64) -> i64 {
        self.load(address, CELL).expect("the system's own addresses are inside the memory")
    }

    pub fn set(self, address: i64, value: i64) {
        self.store(address, CELL, value).expect("the system's own addresses are inside the memory");
    }
}
