//! What a run may still spend on words and their code, which lie outside the address space.

use std::time::Duration;

use ribo_budget::{Clock, Limits};

use crate::error::{Problem, Result, Stop};

const MAX_COMPILED: usize = 1 << 23;
const MAX_LOWERED: usize = 1 << 21;

/// About what a word takes, a compiled instruction, and one that is lowered and given to the backend.
const WORD_BYTES: usize = 512;
const COMPILED_BYTES: usize = 64;
const LOWERED_BYTES: usize = 1536;

/// What a system's words and their code may take.
pub struct CodeLimits {
    pub bytes: usize,
    /// Gives the time that is left for lowering, if that is limited, and a clock to measure it by.
    pub time_left: Box<dyn Fn() -> Option<(Duration, Clock)>>,
}

/// Nothing is given back, not even by `FORGET`.
pub(crate) struct Budget {
    left: CodeLimits,
    compiled: usize,
    lowered: usize,
}

impl Budget {
    pub fn new(limits: CodeLimits) -> Budget {
        Budget { left: limits, compiled: 0, lowered: 0 }
    }

    pub fn unlimited() -> Budget {
        Budget::new(CodeLimits { bytes: usize::MAX, time_left: Box::new(|| None) })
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
        let (memory, time) = (Some(self.left.bytes), (self.left.time_left)());
        ribo_budget::Budget::new(Limits { memory, time, ..Limits::none("compiling") })
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.left.bytes = self.left.bytes.checked_sub(bytes).ok_or(Problem::OutOfMemory)?;
        Ok(())
    }
}
