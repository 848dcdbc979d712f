//! A label as data: its file's name and its positions, without the source's text.

use serde::{Serialize, Serializer};

use crate::Label;

#[derive(Serialize)]
struct Located<'a> {
    file: &'a str,
    start: Position,
    end: Position,
    message: &'a str,
}

#[derive(Serialize)]
struct Position {
    offset: usize,
    line: usize,
    column: usize,
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [start, end] = [self.range.start, self.range.end].map(|offset| {
            let (line, column) = self.source.position(offset);
            Position { offset: self.source.skipped_bytes() + offset, line, column }
        });
        Located { file: self.source.name(), start, end, message: &self.message }
            .serialize(serializer)
    }
}
