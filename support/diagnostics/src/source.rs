//! The text of a file, and where its lines are.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::lines;

/// A named text. Cloning it is cheap.
#[derive(Clone)]
pub struct Source {
    name: Arc<str>,
    text: Arc<str>,
    line_starts: Arc<OnceLock<Vec<usize>>>,
    /// For an excerpt: the lines before it, and the characters before it in its line.
    skipped: (usize, usize),
    skipped_bytes: usize,
}

impl Source {
    pub fn new(name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            line_starts: Arc::default(),
            skipped: (0, 0),
            skipped_bytes: 0,
        }
    }

    /// Enough of a text of any size to show where `range` starts, and that range within it. Its
    /// positions are those in the whole text.
    pub fn excerpt(name: &str, text: &str, range: Range<usize>) -> (Self, Range<usize>) {
        /// More than a diagnostic shows of a line.
        const MARGIN: usize = 1024;
        let focus = text.floor_char_boundary(range.start);
        // The end of a line belongs to it, even if that is two characters.
        let is_in_ending = text[..focus].ends_with('\r') && text[focus..].starts_with('\n');
        let before = &text[..focus - usize::from(is_in_ending)];
        let line = before.rfind(lines::ENDS).map_or(0, |end| end + 1);
        let start = text.floor_char_boundary(focus.saturating_sub(MARGIN)).max(line);
        let end = text.ceil_char_boundary(focus + MARGIN);
        let lone_returns =
            before.split('\r').skip(1).filter(|rest| !rest.starts_with('\n')).count();
        let feeds = before.bytes().filter(|&byte| byte == b'\n').count();
        let skipped = (feeds + lone_returns, text[line..start].chars().count());
        let range = focus - start..range.end.clamp(focus, end) - start;
        (Self { skipped, skipped_bytes: start, ..Self::new(name, &text[start..end]) }, range)
    }

    /// The same as a part of a larger text, in which so many lines and characters come before it.
    #[must_use]
    pub fn after(self, (lines, characters): (usize, usize)) -> Self {
        let own = self.skipped;
        Self { skipped: (lines + own.0, if own.0 == 0 { characters } else { 0 } + own.1), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// For an excerpt, the bytes of the whole text before it.
    pub(super) fn skipped_bytes(&self) -> usize {
        self.skipped_bytes
    }

    /// The line and column of a byte offset, both from 1, the column in characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset);
        let start = self.line_around(offset).start.min(offset);
        let (line, column) = (self.line_index(offset), self.text[start..offset].chars().count());
        (self.skipped.0 + line + 1, if line == 0 { self.skipped.1 } else { 0 } + column + 1)
    }

    /// `file:line:column`.
    pub fn location(&self, offset: usize) -> String {
        let (line, column) = self.position(offset);
        format!("{}:{line}:{column}", self.name)
    }

    /// The line that holds a byte offset, from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// The bytes of a line, with its ending.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let start_of = |index| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        start_of(index)..start_of(index + 1)
    }

    /// The line that holds a character boundary, without a byte order mark or its ending.
    pub(super) fn line_around(&self, offset: usize) -> Range<usize> {
        let first = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let Range { start, end } = self.line_range(self.line_index(offset));
        start.max(first)..start + self.text[start..end].trim_end_matches(lines::ENDS).len()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let rests = std::iter::successors(Some(&*self.text), |rest| lines::split_first(rest).1);
            rests.map(|rest| self.text.len() - rest.len()).collect()
        })
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.text) == (&other.name, &other.text)
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}
