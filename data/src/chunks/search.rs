//! Searches lines for a pattern's groups before the program asks for them.
//!
//! A program that matched one pattern against most lines of a chunk is likely to go on so. The other
//! threads then search the chunks that they scan, until the program waits for one. A line that they did
//! not reach is searched when it is asked for, so the guess changes only the time.

use std::ops::Range;
use std::sync::Arc;

use ribo_runtime::SharedPattern;

use super::chunk::Row;

/// What was found in the first rows of a chunk.
#[derive(Default)]
pub struct Searched {
    pattern: Option<Arc<SharedPattern>>,
    /// By row, its part of `places`. `None` if it was left out.
    rows: Vec<Option<Range<usize>>>,
    places: Vec<Range<usize>>,
}

/// The first pattern that the program has matched against a line of this chunk, and how often.
#[derive(Default)]
pub struct Demand {
    source: String,
    count: usize,
    shared: Option<Arc<SharedPattern>>,
}

#[inline]
pub fn line<'a>(text: &'a str, row: &Row) -> Option<&'a str> {
    text.get(row.word?.text_range())
}

impl Searched {
    pub fn clear(&mut self) {
        self.pattern = None;
        self.rows.clear();
        self.places.clear();
    }

    pub fn search<'a>(
        &mut self,
        pattern: Arc<SharedPattern>,
        text: &str,
        rows: impl Iterator<Item = &'a Row>,
    ) {
        let mut search = self.pattern.insert(pattern).searcher();
        for row in rows {
            let start = self.places.len();
            // The places lie outside the heap and its limit, so they stay in proportion to the text.
            if start + self.rows.len() > text.len() / 4 {
                break;
            }
            let is_searched = line(text, row).is_some_and(|line| search(line, &mut self.places));
            self.rows.push(is_searched.then_some(start..self.places.len()));
        }
    }

    /// Where the groups lie in the row at `index`, if that was searched for this pattern.
    #[inline]
    pub fn groups(&self, index: usize, pattern: &str) -> Option<&[Range<usize>]> {
        let part = self.rows.get(index)?.clone()?;
        (*self.pattern.as_ref()?.source == *pattern).then(|| &self.places[part])
    }
}

impl Demand {
    #[inline]
    pub fn note(&mut self, pattern: &str) {
        if self.count == 0 {
            pattern.clone_into(&mut self.source);
        }
        self.count += usize::from(self.source == pattern);
    }

    /// Ends a chunk of so many rows, and gives the pattern that is worth searching the next for.
    pub fn settle(&mut self, rows: usize) -> Option<Arc<SharedPattern>> {
        if std::mem::take(&mut self.count) <= rows / 4 {
            return None;
        }
        if self.shared.as_ref().is_none_or(|shared| *shared.source != *self.source) {
            // A pattern that fails does so where the program uses it.
            self.shared = SharedPattern::new(&self.source).ok().map(Arc::new);
        }
        self.shared.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pattern_that_compiles_and_is_asked_for_often_is_searched_for() {
        let settled = |pattern, times| {
            let mut demand = Demand::default();
            (0..times).for_each(|_| demand.note(pattern));
            demand.settle(100).is_some()
        };
        assert_eq!([settled("(a)", 90), settled("(a)", 9), settled("(", 90)], [true, false, false]);
    }
}
