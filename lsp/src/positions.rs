//! Between offsets in bytes and the protocol's positions, whose columns count UTF-16 code units.

use std::ops::Range;

use lsp_types::Position;
use ribo_diagnostics::{Source, lines};

pub fn position(source: &Source, offset: usize) -> Position {
    let offset = source.text().floor_char_boundary(offset);
    let line = source.line_index(offset);
    let before = &source.text()[source.line_range(line).start..offset];
    Position { line: line as u32, character: width(before) }
}

pub fn range(source: &Source, range: Range<usize>) -> lsp_types::Range {
    lsp_types::Range { start: position(source, range.start), end: position(source, range.end) }
}

/// A position past the end of its line is that end, and one inside a character is its start.
pub fn offset(source: &Source, position: Position) -> usize {
    let line = source.line_range(position.line as usize);
    let (text, mut units) = (source.text()[line.clone()].trim_end_matches(lines::ENDS), 0);
    let found = text.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    line.start + found.map_or(text.len(), |(at, _)| at)
}

pub fn offsets(source: &Source, range: lsp_types::Range) -> Range<usize> {
    let [start, end] = [range.start, range.end].map(|it| offset(source, it));
    start.min(end)..start.max(end)
}

pub fn width(text: &str) -> u32 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as u32
}
