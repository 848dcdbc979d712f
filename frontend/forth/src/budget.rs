//! What a run may still spend on words and their code, which lie outside the address space.

use ribo_budget::Limits;

use crate::error::{Problem, Result, Stop};

const MAX_COMPILED: usize = 1 << 23;
const MAX_LOWERED: usize = 1 << 21;

/// About what a word takes, a compiled instruction, and one that is lowered and given to the backend.
const WORD_BYTES: usize = 512;
const COMPILED_BYTES: usize = 64;
const LOWERED_BYTES: usize = 1536;

/// Nothing is given back, not even by `FORGET`.
pub(crate) struct Budget {
    bytes: usize,
    compiled: usize,
    lowered: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Budget {
        Budget { bytes, compiled: 0, lowered: 0 }
    }

    pub fn add_word(&mut self, name: &[u8]) -> Result<()> {
        self.spend(WORD_BYTES + 3 * name.len())
    }

    pub fn compile_instruction(&mut self) -> Result<()> {
        self.compiled += 1;
        if self.compiled > MAX_COMPILED {
            let message = format!("a run may compile at most {MAX_COMPILED} instructions");
            return Err(Stop::error("dictionary_full", message));
        }
        self.spend(COMPILED_BYTES)
    }

    pub fn lower(&mut self, instructions: usize) -> Result<()> {
        self.lowered += instructions;
        if self.lowered > MAX_LOWERED {
            let message = format!("a run may lower at most {MAX_LOWERED} instructions");
            return Err(Stop::error("too_large", message));
        }
        self.spend(LOWERED_BYTES * instructions)
    }

    /// What the toolkit may take while it lowers words, which can be more than their size suggests.
    pub fn for_toolkit(&self) -> ribo_budget::Budget {
        ribo_budget::Budget::new(Limits { memory: Some(self.bytes), ..Limits::none("compiling") })
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Problem::OutOfMemory)?;
        Ok(())
    }
}
