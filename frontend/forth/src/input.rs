//! The input stream: a line of a source, a line that `QUERY` read, a text that `EVALUATE` was given,
//! or the block in `BLK`.
//!
//! The position is the cell `>IN` and nothing else, since a program may move it.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;
use ribo_diagnostics::lines;
use ribo_ir::Span;
use ribo_ir::program::Source;

use crate::blocks::LINE_BYTES;
use crate::error::Result;
use crate::memory::{BLK, Memory, TO_IN};

/// The number of the source that holds the text which a system is given. The others show blocks.
pub const PROGRAM_SOURCE: u32 = 0;
/// Past this many sources, an edited block is shown as it was before.
const MAX_SOURCES: usize = 1 << 14;

pub(crate) struct Input {
    pub sources: Vec<Source>,
    /// Where the next line of the program starts.
    next_line: usize,
    line: Line,
    /// What each `EVALUATE` that is running has interrupted, outermost first.
    suspended: Vec<Suspended>,
    /// The text of the block that is being read, and the source that shows it.
    block: Option<(Vec<u8>, u32)>,
    block_sources: HashMap<i64, u32>,
    /// The word that the text interpreter read last.
    pub word: Span,
}

/// What is read while `BLK` is 0. Text that is in no source is shown as the word that brought it.
enum Line {
    Program {
        text: Vec<u8>,
        start: usize,
    },
    Queried {
        text: Vec<u8>,
        shown_as: Span,
    },
    /// It is read where it lies, so nesting `EVALUATE` takes no memory for copies.
    Evaluated {
        bytes: Range<usize>,
        shown_as: Span,
    },
}

struct Suspended {
    line: Line,
    block: i64,
    position: i64,
    word: Span,
}

/// The whole of what is being read.
pub(crate) enum Buffer<'a> {
    InMemory(Range<usize>),
    Outside(&'a [u8]),
}

/// Text that was taken from the input.
pub(crate) struct Parsed {
    pub text: Vec<u8>,
    /// The byte that ended it, unless the input did.
    pub delimiter: Option<u8>,
    pub span: Span,
    pub offset: usize,
}

impl Input {
    /// The program has no text so far.
    pub fn new(name: &str) -> Input {
        let nowhere = Span { file: PROGRAM_SOURCE, start: 0, end: 0 };
        Input {
            sources: vec![Source { name: name.into(), text: String::new() }],
            next_line: 0,
            line: Line::Program { text: Vec::new(), start: 0 },
            suspended: Vec::new(),
            block: None,
            block_sources: HashMap::default(),
            word: nowhere,
        }
    }

    /// Adds whole lines to the source, and skips any that were left unread.
    pub fn append(&mut self, lines: &str) {
        let text = &mut self.sources[PROGRAM_SOURCE as usize].text;
        let mark = if text.is_empty() {
            lines.len() - lines.trim_start_matches('\u{feff}').len()
        } else {
            0
        };
        self.next_line = text.len() + mark;
        text.push_str(lines);
        if !lines.ends_with('\n') {
            text.push('\n');
        }
    }

    /// Moves to the start of the next line, if there is one.
    pub fn refill(&mut self, memory: Memory) -> bool {
        let rest = &self.sources[PROGRAM_SOURCE as usize].text[self.next_line..];
        let (line, Some(later)) = lines::split_first(rest) else { return false };
        let length = rest.len() - later.len();
        self.start(Line::Program { text: line.into(), start: self.next_line }, memory);
        self.next_line += length;
        true
    }

    pub fn replace_line(&mut self, text: Vec<u8>, memory: Memory) {
        self.start(Line::Queried { text, shown_as: self.word }, memory);
    }

    /// Reads from these bytes of the memory until [`Input::leave_text`].
    pub fn enter_text(&mut self, address: i64, count: i64, memory: Memory) -> Result<()> {
        let bytes = match memory.range(address, count)?.len() {
            0 => 0..0,
            length => address as usize..address as usize + length,
        };
        let (block, position, word) = (memory.get(BLK), memory.get(TO_IN), self.word);
        let line = self.start(Line::Evaluated { bytes, shown_as: word }, memory);
        self.suspended.push(Suspended { line, block, position, word });
        Ok(())
    }

    /// Goes back to what the innermost `EVALUATE` interrupted, and says whether there was one.
    pub fn leave_text(&mut self, memory: Memory) -> bool {
        let Some(Suspended { line, block, position, word }) = self.suspended.pop() else {
            return false;
        };
        (self.line, self.word) = (line, word);
        memory.set(BLK, block);
        memory.set(TO_IN, position);
        true
    }

    /// Moves to the start of `line`, and gives the one that it replaces.
    fn start(&mut self, line: Line, memory: Memory) -> Line {
        memory.set(BLK, 0);
        memory.set(TO_IN, 0);
        std::mem::replace(&mut self.line, line)
    }

    /// Says which block is being read, and what it holds now.
    pub fn set_block(&mut self, block: Option<(i64, Vec<u8>)>) {
        let Some((number, bytes)) = block else {
            self.block = None;
            return;
        };
        let known = self.block_sources.get(&number).copied();
        if self.block.as_ref().is_some_and(|(old, file)| *old == bytes && Some(*file) == known) {
            return;
        }
        let shown = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { ' ' };
        let lines = bytes.chunks(LINE_BYTES).flat_map(|line| line.iter().map(shown).chain(['\n']));
        let text: String = lines.collect();
        let is_full = self.sources.len() >= MAX_SOURCES;
        let file = known.filter(|&file| is_full || self.sources[file as usize].text == text);
        let file = file.unwrap_or_else(|| {
            self.sources.push(Source { name: format!("block {number}"), text });
            self.sources.len() as u32 - 1
        });
        self.block_sources.insert(number, file);
        self.block = Some((bytes, file));
    }

    pub fn text_at(&self, span: Span) -> &[u8] {
        self.sources[span.file as usize].text.as_bytes().get(span.range()).unwrap_or_default()
    }

    pub fn is_in_block(&self) -> bool {
        self.block.is_some()
    }

    /// Whether it is a block or an evaluated text, after which no next line is read.
    pub fn is_nested(&self) -> bool {
        self.is_in_block() || !self.suspended.is_empty()
    }

    /// Whether the text interpreter's word is the first thing in the program.
    pub fn is_at_first_word(&self) -> bool {
        let before = self.sources[PROGRAM_SOURCE as usize].text.get(..self.word.start as usize);
        !self.is_nested() && matches!(before, Some("" | "\u{feff}"))
    }

    /// What is read while `BLK` is 0.
    pub fn buffer(&self) -> Buffer<'_> {
        match &self.line {
            Line::Program { text, .. } | Line::Queried { text, .. } => Buffer::Outside(text),
            Line::Evaluated { bytes, .. } => Buffer::InMemory(bytes.clone()),
        }
    }

    /// Takes the text up to `delimiter`. A space stands for any blank or control character.
    pub fn parse(&mut self, delimiter: u8, skips_leading: bool, memory: Memory) -> Parsed {
        let text = match (&mut self.block, &mut self.line) {
            (Some((text, _)), _) | (_, Line::Program { text, .. } | Line::Queried { text, .. }) => {
                Cell::from_mut(&mut text[..]).as_slice_of_cells()
            }
            (None, Line::Evaluated { bytes, .. }) => &memory.0[bytes.clone()],
        };
        let from = |start: usize| text[start..].iter().map(Cell::get);
        let is_delimiter = |byte: &u8| *byte == delimiter || (delimiter == b' ' && *byte < b' ');
        let mut start = (memory.get(TO_IN) as u64).min(text.len() as u64) as usize;
        if skips_leading {
            start += from(start).take_while(is_delimiter).count();
        }
        let taken = Vec::from_iter(from(start).take_while(|byte| !is_delimiter(byte)));
        let end = start + taken.len();
        memory.set(TO_IN, text.len().min(end + 1) as i64);
        let delimiter = from(end).next();
        Parsed { text: taken, delimiter, span: self.span(start..end), offset: start }
    }

    fn span(&self, range: Range<usize>) -> Span {
        let (file, shift) = match (&self.block, &self.line) {
            (Some((_, file)), _) => (*file, range.start / LINE_BYTES),
            (None, Line::Program { start, .. }) => (PROGRAM_SOURCE, *start),
            (None, Line::Queried { shown_as, .. } | Line::Evaluated { shown_as, .. }) => {
                return *shown_as;
            }
        };
        Span { file, start: (range.start + shift) as u32, end: (range.end + shift) as u32 }
    }
}
