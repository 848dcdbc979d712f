//! The input stream: a line of a source, a line that `QUERY` read, or the block in `BLK`.
//!
//! The position is the cell `>IN` and nothing else, since a program may move it.

use std::ops::Range;

use foldhash::HashMap;
use ribo_diagnostics::lines;
use ribo_ir::Span;
use ribo_ir::program::Source;

use crate::blocks::LINE_BYTES;
use crate::memory::{BLK, Memory, TO_IN};

/// The number of the source that holds the text which a system is given. The others show blocks.
pub const PROGRAM_SOURCE: u32 = 0;
/// Past this many sources, an edited block is shown as it was before.
const MAX_SOURCES: usize = 1 << 14;

pub(crate) struct Input {
    pub sources: Vec<Source>,
    /// Where the next line of the program starts.
    next_line: usize,
    line: Vec<u8>,
    /// Where the line starts, unless `QUERY` read it.
    line_start: Option<usize>,
    /// The text of the block that is being read, and the source that shows it.
    block: Option<(Vec<u8>, u32)>,
    block_sources: HashMap<i64, u32>,
    /// The word that the text interpreter read last, and the last one that was in no block.
    pub word: Span,
    pub outer_word: Span,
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
            line: Vec::new(),
            line_start: None,
            block: None,
            block_sources: HashMap::default(),
            word: nowhere,
            outer_word: nowhere,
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
        self.replace_line(line.into(), memory);
        self.line_start = Some(self.next_line);
        self.next_line += length;
        true
    }

    pub fn replace_line(&mut self, line: Vec<u8>, memory: Memory) {
        (self.line, self.line_start) = (line, None);
        memory.set(BLK, 0);
        memory.set(TO_IN, 0);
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

    /// Takes the text up to `delimiter`. A space stands for any blank or control character.
    pub fn parse(&self, delimiter: u8, skips_leading: bool, memory: Memory) -> Parsed {
        let text = self.block.as_ref().map_or(&self.line, |(text, _)| text);
        let is_delimiter = |byte: &&u8| **byte == delimiter || (delimiter == b' ' && **byte < b' ');
        let mut start = (memory.get(TO_IN) as u64).min(text.len() as u64) as usize;
        if skips_leading {
            start += text[start..].iter().take_while(is_delimiter).count();
        }
        let end = start + text[start..].iter().take_while(|byte| !is_delimiter(byte)).count();
        memory.set(TO_IN, text.len().min(end + 1) as i64);
        Parsed {
            text: text[start..end].to_vec(),
            delimiter: text.get(end).copied(),
            span: self.span(start..end),
            offset: start,
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        let (file, shift) = match (&self.block, self.line_start) {
            (Some((_, file)), _) => (*file, range.start / LINE_BYTES),
            (None, Some(start)) => (PROGRAM_SOURCE, start),
            (None, None) => return self.outer_word,
        };
        Span { file, start: (range.start + shift) as u32, end: (range.end + shift) as u32 }
    }
}
