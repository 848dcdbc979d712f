//! What each [`Service`] does, whether the text interpreter or compiled code asks for it.

use super::{Machine, Progress, number};
use crate::code::{Op, When};
use crate::error::{Result, Stop};
use crate::host::BLOCK_BYTES;
use crate::input::Buffer;
use crate::lower::{Version, operations};
use crate::memory::{BLK, CELL, LINE_BUFFER, OUTPUT, PENDING, STACK, STRING_BUFFERS, WORD_BUFFER};
use crate::service::Service::{self, *};
use crate::{Answer, Services};

const QUERY_BYTES: usize = 80;
/// The widest field of `.R`, `U.R` and `D.R`.
const MAX_WIDTH: i64 = 1 << 20;

impl Services for Machine<'_> {
    fn serve(&mut self, operation: &str, arguments: &[i64]) -> Answer {
        self.answer(operation, arguments).unwrap_or_else(|stop| {
            self.stop = Some(stop);
            Answer::Stop
        })
    }
}

impl Machine<'_> {
    /// Sets the stack pointer to one that compiled code gave.
    pub fn accept_pointer(&mut self, pointer: i64) {
        assert!(
            (STACK.start..=STACK.end).contains(&pointer) && (pointer - STACK.start) % CELL == 0
        );
        self.pointer = pointer;
    }

    /// Writes out what compiled code has emitted.
    pub fn drain(&mut self) -> Result<()> {
        let count = self.memory.get(PENDING).min(OUTPUT.len() as i64);
        if count != 0 {
            self.memory.set(PENDING, 0);
            self.devices.write(&self.memory.read(OUTPUT.start, count)?)?;
        }
        Ok(())
    }

    fn answer(&mut self, operation: &str, arguments: &[i64]) -> Result<Answer> {
        self.drain()?;
        let version = match (Service::named(operation), operation, arguments) {
            (Some(service), _, &[pointer]) if service.effect().is_none() => {
                self.accept_pointer(pointer);
                return self.service(service, &[]).map(|_| Answer::Cell(self.pointer));
            }
            (Some(service), ..) => return self.service(service, arguments).map(Answer::Cell),
            (None, operations::RESOLVE, &[token]) => {
                let code = self.code_at(token)?;
                self.linker.note_miss(code);
                Version::Token(code)
            }
            (None, operations::CAREFUL, &[code]) => {
                Version::Careful(self.definitions.with_number(code).expect("it was lowered"))
            }
            _ => unreachable!("only this crate's code dispatches here"),
        };
        self.linker.closure(version, &self.definitions, &mut self.budget).map(Answer::Function)
    }

    /// Gives the service's result, or 0 if it has none.
    pub(super) fn service(&mut self, service: Service, arguments: &[i64]) -> Result<i64> {
        match (service, arguments) {
            (Emit, &[byte]) => self.devices.write(&[byte as u8])?,
            (Type, &[address, count]) => self.devices.write(&self.memory.read(address, count)?)?,
            (Number, &[low, high, width]) => {
                self.print(i128::from(high) << 64 | i128::from(low as u64), width)?;
            }
            (ShowStack, _) => self.show_stack()?,
            (Key, _) => return Ok(self.devices.read()?.map_or(-1, i64::from)),
            (Fill, &[address, count, byte]) => {
                self.memory.range(address, count)?.iter().for_each(|cell| cell.set(byte as u8));
            }
            (Move, &[from, to, count]) => {
                let pairs =
                    self.memory.range(from, count)?.iter().zip(self.memory.range(to, count)?);
                pairs.for_each(|(from, to)| to.set(from.get()));
            }

            (Word, &[delimiter]) => return self.word(delimiter as u8),
            (Char, _) => return Ok(self.parse_name()?.text[0].into()),
            (Query, _) => self.query()?,
            (Interpret, _) => self.interpret_nested()?,
            (EnterText, &[address, count]) => self.input.enter_text(address, count, self.memory)?,
            (LeaveText, _) => _ = self.input.leave_text(self.memory),
            (Source, _) => return Ok(self.source()?.0),
            (SourceSize, _) => return Ok(self.source()?.1),
            (Comment, _) => self.skip_comment(self.input.word)?,
            (LineComment, _) => self.skip_line()?,
            (BracketIf, [0]) | (BracketElse, _) => self.skip_branch(),
            (BracketIf | BracketThen, _) => {}
            (DotParen, _) => {
                let text = self.parse(b')', false)?.text;
                self.devices.write(&text)?;
            }

            (Create, _) => self.create()?,
            (Colon | NoName, _) => return self.colon(service),
            (To | Is, _) => self.assign(service)?,
            (Semicolon, _) => self.semicolon()?,
            (Does, _) => self.end_part(Does)?,
            (SetCode, &[code]) => self.does(code)?,
            (MakeImmediate, _) => self.make_immediate()?,
            (Forget, _) => self.forget()?,
            (Find, _) => {
                let name = self.parse(b' ', true)?;
                return self.find(&name.text).map_or(Ok(0), |word| self.hand_out(word.address));
            }
            (Words, _) => self.show_words()?,
            (Entropy, _) => self.show_heat()?,

            (Block, &[number]) => return self.blocks.select(number, self.memory, self.devices),
            (Update, _) => self.blocks.update(),
            (SaveBuffers, _) => self.blocks.save(self.memory, self.devices)?,
            (EmptyBuffers, _) => self.blocks.empty(),

            (Bye, _) => return Err(Stop::Bye),
            (Quit, _) => return Err(Stop::Quit),
            (Abort, &[_, 0]) => return Err(Stop::error("aborted", "the program aborted")),
            (Abort, &[address, count]) => {
                let message = self.memory.read(address, count)?;
                return Err(Stop::error("aborted", String::from_utf8_lossy(&message)));
            }
            _ => self.compiling_service(service, arguments)?,
        }
        Ok(0)
    }

    fn compiling_service(&mut self, service: Service, arguments: &[i64]) -> Result<()> {
        match (service, arguments) {
            (CompileWord, &[address]) => self.compile_word(address),
            (Recurse, _) => self.emit(Op::Recurse),
            (Literal, _) if self.is_compiling() => self.pop().and_then(|value| self.literal(value)),
            (Literal, _) => Ok(()),
            (Tick | BracketTick, _) => {
                let address = self.parse_word()?.address;
                self.hand_out(address)?;
                if service == Tick {
                    self.literal(address)
                } else {
                    self.emit(Op::Literal(address))
                }
            }
            (BracketChar, _) => {
                self.service(Char, &[]).and_then(|byte| self.emit(Op::Literal(byte)))
            }
            (BracketCompile, _) => {
                self.parse_word().and_then(|word| self.compile_word(word.address))
            }
            (Compile, _) => self.parse_word().and_then(|word| self.compile_later(word.address)),
            (Postpone, _) => self.postpone(),
            (DotQuote | StringQuote | AbortQuote, _) => {
                let text = self.parse(b'"', false)?.text;
                self.quotation(service, &text)
            }
            _ => self.control(service),
        }
    }

    fn quotation(&mut self, service: Service, text: &[u8]) -> Result<()> {
        match (service, self.is_compiling()) {
            (DotQuote, false) => Ok(self.devices.write(text)?),
            (DotQuote, true) => self.compile_text(text).and_then(|()| self.emit(Op::Service(Type))),
            (StringQuote, false) => {
                let half = STRING_BUFFERS.len() / 2;
                require_length(text, half)?;
                self.string_offset ^= half;
                let address = STRING_BUFFERS.start + self.string_offset as i64;
                self.memory.write(address, text)?;
                self.push(address)?;
                self.push(text.len() as i64)
            }
            (StringQuote, true) => self.compile_text(text),
            _ => {
                let end = self.label()?;
                self.emit(Op::Jump(When::Zero, end))?;
                self.compile_text(text)?;
                self.emit(Op::Service(Abort))?;
                self.emit(Op::Join(end))
            }
        }
    }

    /// Notes that the program has a word's token, and so may execute it.
    pub(super) fn hand_out(&mut self, address: i64) -> Result<i64> {
        self.linker.note_token(self.code_at(address)?);
        Ok(address)
    }

    /// One turn of the loop of `LOAD` and `EVALUATE`: leaves a token to execute, or 0 at the end.
    fn interpret_nested(&mut self) -> Result<()> {
        // A text can loop through `>IN`. Coming up for air lets the backend apply its limits.
        const WORDS_A_TURN: usize = 64;
        for _ in 0..WORDS_A_TURN {
            match self.interpret()? {
                Progress::Done => {}
                Progress::Run(token) => return self.push(token),
                Progress::EndOfInput => {
                    let is_block = self.input.is_in_block();
                    let what = if is_block { "the block" } else { "the evaluated text" };
                    return self.require_nothing_skipped(what).and_then(|()| self.push(0));
                }
            }
        }
        self.push(self.dictionary.core("79-STANDARD"))
    }

    /// The address and the length of what is being read.
    fn source(&mut self) -> Result<(i64, i64)> {
        match (self.memory.get(BLK), self.input.buffer()) {
            (0, Buffer::InMemory(bytes)) => Ok((bytes.start as i64, bytes.len() as i64)),
            (0, Buffer::Outside(line)) => {
                require_length(line, LINE_BUFFER.len())?;
                self.memory.write(LINE_BUFFER.start, line)?;
                Ok((LINE_BUFFER.start, line.len() as i64))
            }
            (block, _) => {
                Ok((self.blocks.fetch(block, self.memory, self.devices)?, BLOCK_BYTES as i64))
            }
        }
    }

    fn word(&mut self, delimiter: u8) -> Result<i64> {
        let parsed = self.parse(delimiter, true)?;
        require_length(&parsed.text, u8::MAX.into())?;
        let ends = ([parsed.text.len() as u8], [parsed.delimiter.unwrap_or(0)]);
        self.memory.write(WORD_BUFFER.start, &[&ends.0, &parsed.text[..], &ends.1].concat())?;
        Ok(WORD_BUFFER.start)
    }

    fn query(&mut self) -> Result<()> {
        let mut line = Vec::new();
        while line.len() < QUERY_BYTES
            && let Some(byte) = self.devices.read()?.filter(|&byte| byte != b'\n')
        {
            line.push(byte);
        }
        self.input.replace_line(line, self.memory);
        Ok(())
    }

    /// Writes a number at the right of a field.
    pub(super) fn print(&mut self, value: i128, width: i64) -> Result<()> {
        if width > MAX_WIDTH {
            let message = format!("a number's field is at most {MAX_WIDTH} characters wide");
            return Err(Stop::error("index_out_of_range", message));
        }
        let digits = number::format(value, self.base()?);
        if let padding @ 1.. = width.saturating_sub(digits.len() as i64) {
            self.devices.write(&vec![b' '; padding as usize])?;
        }
        Ok(self.devices.write(&digits)?)
    }
}

fn require_length(text: &[u8], limit: usize) -> Result<()> {
    if text.len() > limit {
        let message = format!("the text has {} bytes, and there is room for {limit}", text.len());
        return Err(Stop::error("index_out_of_range", message));
    }
    Ok(())
}
