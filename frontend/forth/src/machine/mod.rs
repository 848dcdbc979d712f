//! The state of a Forth system, and its text interpreter.
//!
//! The machine never calls the backend. [`Machine::interpret`] performs what is only a few
//! primitives, and returns any other word to its caller, which is the [`System`](crate::System) or
//! the compiled loop of `LOAD` and `EVALUATE`. So calls into the backend never nest.

mod boot;
mod comments;
mod compiler;
mod control;
mod defining;
mod number;
mod primitives;
mod reports;
mod services;

use foldhash::HashMap;

use self::comments::Skipping;
use self::compiler::{Compiler, Known};
use crate::blocks::Blocks;
use crate::budget::Budget;
use crate::code::{DefinitionId, Definitions, Op};
use crate::dictionary::{Dictionary, Word};
use crate::error::{BAD_STRUCTURE, Problem, Result, Stop, UNKNOWN_WORD, quoted};
use crate::host::BLOCK_BYTES;
use crate::input::{Input, Parsed};
use crate::lower::Linker;
use crate::memory::{BASE, BLK, CELL, CONTEXT, Memory, RETURN_STACK, RP, STACK, STATE, TO_IN};
use crate::service::{Service, Usage};
use crate::{Devices, Heat};

pub(crate) struct Machine<'a> {
    pub memory: Memory<'a>,
    pub input: Input,
    pub definitions: Definitions,
    pub linker: Linker,
    pub budget: Budget,
    /// The stack pointer. It is stale while compiled code runs, except in a service on the stack.
    pub pointer: i64,
    /// Why a service told the backend to stop.
    pub stop: Option<Stop>,
    /// For `WORD-ENTROPY`, and kept up to date only once the program has named that word.
    pub heat: Option<HashMap<String, Heat>>,
    /// The first definition that is not the system's own.
    pub first_definition: DefinitionId,
    devices: &'a mut dyn Devices,
    dictionary: Dictionary,
    blocks: Blocks,
    compiler: Option<Compiler>,
    known: Known,
    /// The address of the word that `IMMEDIATE` and `DOES>` change.
    latest: i64,
    /// Words up to this address are the system's own. It is 0 while they are being defined.
    protected: i64,
    skipping: Option<Skipping>,
    /// Where in the input the text interpreter's word starts.
    word_offset: usize,
    /// Where in its buffers the latest interpreted `S"` has put its text.
    string_offset: usize,
}

/// How far the text interpreter got with a word.
pub(crate) enum Progress {
    Done,
    /// The word with this token has to run on the backend.
    Run(i64),
    EndOfInput,
}

impl Machine<'_> {
    /// Interprets or compiles the next word of the line or block.
    pub fn interpret(&mut self) -> Result<Progress> {
        self.interpret_next().map_err(|stop| stop.or_at(self.input.word))
    }

    fn interpret_next(&mut self) -> Result<Progress> {
        if let Some(Skipping::Comment(start)) = self.skipping {
            self.skip_comment(start)?;
        }
        let name = self.parse(b' ', true)?;
        if name.text.is_empty() {
            return Ok(Progress::EndOfInput);
        }
        (self.input.word, self.word_offset) = (name.span, name.offset);
        if self.skipping.is_some() {
            self.skip_word(&name)?;
        } else if name.text.starts_with(b"#!") && self.input.is_at_first_word() {
            self.memory.set(TO_IN, 0);
            self.skip_line()?;
        } else {
            return self.interpret_name(&name.text);
        }
        Ok(Progress::Done)
    }

    /// Gives the code of the word with this token, having pushed its address if it wants that.
    pub fn enter(&mut self, token: i64) -> Result<DefinitionId> {
        let code = self.code_at(token)?;
        if self.definitions[code].takes_address {
            self.push(token)?;
        }
        Ok(code)
    }

    pub fn depth(&self) -> usize {
        ((self.pointer - STACK.start) / CELL) as usize
    }

    pub fn push(&mut self, value: i64) -> Result<()> {
        if self.pointer == STACK.end {
            return Err(Problem::StackOverflow.into());
        }
        self.memory.set(self.pointer, value);
        self.pointer += CELL;
        Ok(())
    }

    /// The top `count` cells, the deepest first.
    pub fn take(&mut self, count: usize) -> Result<Vec<i64>> {
        let (start, end) = (self.item(count)?, self.pointer);
        self.pointer = start;
        Ok((start..end).step_by(CELL as usize).map(|address| self.memory.get(address)).collect())
    }

    /// Whether a definition, a comment or a branch that is skipped is open.
    pub fn is_unfinished(&self) -> bool {
        self.compiler.is_some() || self.skipping.is_some()
    }

    /// Fails if the program must not end here.
    pub fn finish(&mut self) -> Result<()> {
        self.require_nothing_skipped("the file")?;
        let Some(compiler) = &self.compiler else { return Ok(()) };
        let message = format!("the file ends inside the definition of `{}`", compiler.name);
        Err(Stop::error(BAD_STRUCTURE, message).at(compiler.span, "this has no `;`"))
    }

    /// Goes back to interpreting, as `QUIT` does. An open definition is dropped.
    pub fn quit(&mut self) {
        if let Some(compiler) = self.compiler.take() {
            self.truncate(compiler.address);
        }
        self.skipping = None;
        self.memory.set(STATE, 0);
        self.leave_calls();
    }

    /// Lets a check go on after an error, at the next word or past the definition that it broke.
    pub fn recover(&mut self, is_broken: bool) {
        // The rest of a block or an evaluated text is lost, and with it the `;` of what it opened.
        let has_lost_end =
            self.input.is_nested() && self.compiler.as_ref().is_some_and(|open| open.is_nested);
        while self.input.leave_text(self.memory) {}
        if self.memory.get(BLK) != 0 {
            self.memory.set(TO_IN, i64::MAX);
        }
        self.leave_calls();
        self.pointer = STACK.start;
        if (is_broken || has_lost_end) && self.salvage(!has_lost_end).is_err() {
            self.quit();
        }
    }

    /// Drops what the calls that an error cut short had set up.
    fn leave_calls(&mut self) {
        while self.input.leave_text(self.memory) {}
        self.memory.set(RP, RETURN_STACK.start);
        self.memory.set(BLK, 0);
    }

    fn interpret_name(&mut self, name: &[u8]) -> Result<Progress> {
        let is_compiling = self.is_compiling();
        match self.find(name) {
            Some(word) => match (word.usage, is_compiling) {
                (Usage::Ordinary | Usage::Inside, true) => self.compile_word(word.address)?,
                (Usage::Control | Usage::Inside, false) => {
                    let message = format!("{} works only inside a definition", quoted(name));
                    return Err(Stop::error(BAD_STRUCTURE, message));
                }
                _ => return self.perform_word(word.address),
            },
            None => {
                let value = number::parse(name, self.base()?).ok_or_else(|| unknown(name))?;
                self.literal(value)?;
            }
        }
        Ok(Progress::Done)
    }

    /// Compiles a number, or pushes it.
    fn literal(&mut self, value: i64) -> Result<()> {
        if self.is_compiling() { self.emit(Op::Literal(value)) } else { self.push(value) }
    }

    fn pop(&mut self) -> Result<i64> {
        self.pointer = self.item(1)?;
        Ok(self.memory.get(self.pointer))
    }

    /// The address of a cell of the stack, counting from 1 at the top.
    fn item(&self, position: usize) -> Result<i64> {
        if position > self.depth() {
            return Err(Problem::StackUnderflow.into());
        }
        Ok(self.pointer - position as i64 * CELL)
    }

    fn is_booting(&self) -> bool {
        self.protected == 0
    }

    fn is_compiling(&self) -> bool {
        self.memory.get(STATE) != 0
    }

    fn base(&self) -> Result<u32> {
        match self.memory.get(BASE) {
            base @ 2..=36 => Ok(base as u32),
            _ => Err(Problem::BadBase.into()),
        }
    }

    fn find(&mut self, name: &[u8]) -> Option<Word> {
        if name.eq_ignore_ascii_case(Service::Entropy.name().as_bytes()) {
            self.heat.get_or_insert_default();
        }
        self.dictionary.find(self.memory.get(CONTEXT), name).cloned()
    }

    fn code_at(&self, token: i64) -> Result<DefinitionId> {
        let code = self.dictionary.at(token).and_then(|word| word.code);
        code.ok_or_else(|| {
            Stop::error("bad_token", format!("{token} is not the address of a word"))
        })
    }

    fn parse(&mut self, delimiter: u8, skips_leading: bool) -> Result<Parsed> {
        let block = match self.memory.get(BLK) {
            0 => None,
            number => {
                let address = self.blocks.fetch(number, self.memory, self.devices)?;
                Some((number, self.memory.read(address, BLOCK_BYTES as i64)?))
            }
        };
        self.input.set_block(block);
        Ok(self.input.parse(delimiter, skips_leading, self.memory))
    }

    /// The name that a word such as `CREATE` needs.
    fn parse_name(&mut self) -> Result<Parsed> {
        let name = self.parse(b' ', true)?;
        if name.text.is_empty() {
            return Err(Stop::error(BAD_STRUCTURE, "a name must follow, on the same line"));
        }
        Ok(name)
    }

    /// Reads a name, and gives its word.
    fn parse_word(&mut self) -> Result<Word> {
        let name = self.parse_name()?;
        self.find(&name.text).ok_or_else(|| unknown(&name.text).at(name.span, ""))
    }
}

fn unknown(name: &[u8]) -> Stop {
    Stop::error(UNKNOWN_WORD, format!("there is no word {}", quoted(name)))
}
