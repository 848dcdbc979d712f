//! Block buffers. Every block has one of its own, so an address stays valid until `EMPTY-BUFFERS`.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Problem, Result};
use crate::host::{BLOCK_BYTES, Devices};
use crate::memory::{BLOCKS, BUFFERS, Memory};

pub(crate) const LINE_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Blocks {
    assigned: BTreeSet<usize>,
    updated: BTreeSet<usize>,
    /// What `SAVE-BUFFERS` wrote, which lasts even if the devices keep nothing.
    saved: BTreeMap<usize, [u8; BLOCK_BYTES]>,
    /// The block that `UPDATE` marks.
    latest: Option<usize>,
}

impl Blocks {
    /// `BLOCK`.
    pub fn select(&mut self, number: i64, memory: Memory, io: &mut dyn Devices) -> Result<i64> {
        let address = self.fetch(number, memory, io)?;
        self.latest = Some(number as usize);
        Ok(address)
    }

    /// The address of a block's buffer, which is filled if need be.
    pub fn fetch(&mut self, number: i64, memory: Memory, io: &mut dyn Devices) -> Result<i64> {
        let Ok(number @ 1..BLOCKS) = usize::try_from(number) else {
            return Err(Problem::BadBlock.into());
        };
        if !self.assigned.contains(&number) {
            let mut block = [b' '; BLOCK_BYTES];
            match self.saved.get(&number) {
                Some(saved) => block = *saved,
                None => io.read_block(number, &mut block)?,
            }
            memory.write(buffer(number), &block)?;
            self.assigned.insert(number);
        }
        Ok(buffer(number))
    }

    pub fn update(&mut self) {
        self.updated.extend(self.latest);
    }

    /// A block that cannot be written stays marked, so that nothing is lost.
    pub fn save(&mut self, memory: Memory, io: &mut dyn Devices) -> Result<()> {
        while let Some(&number) = self.updated.first() {
            let cells = memory.range(buffer(number), BLOCK_BYTES as i64)?;
            let block = std::array::from_fn(|index| cells[index].get());
            io.write_block(number, &block)?;
            self.saved.insert(number, block);
            self.updated.remove(&number);
        }
        Ok(())
    }

    pub fn empty(&mut self) {
        *self = Blocks { saved: std::mem::take(&mut self.saved), ..Blocks::default() };
    }
}

fn buffer(number: usize) -> i64 {
    BUFFERS.start + (number * BLOCK_BYTES) as i64
}
