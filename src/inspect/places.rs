//! From a node to its line in the sources.

use std::ops::Range;

use ribo_ir::program::{Source, Spans};
use ribo_ir::{Artifact, Span, StoreError};

pub struct Places {
    pub sources: Vec<Source>,
    /// For each source, the offset of each of its lines.
    line_starts: Vec<Vec<usize>>,
    spans: Spans,
    /// What the spans call the first of `sources`.
    first_file: u32,
}

/// A line of a source. Both count from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub line: usize,
}

impl Places {
    pub fn new(artifact: &Artifact) -> Result<Self, StoreError> {
        // The kernel that comes before a Forth file is its library.
        let is_forth = artifact.program.root == ribo_forth::root().hash();
        let first_file = if is_forth { ribo_forth::PROGRAM_SOURCE } else { 0 };
        let sources = Vec::from_iter(artifact.sources()?.into_iter().skip(first_file as usize));
        let starts = |source: &Source| {
            let later = source.text.match_indices('\n').map(|(offset, _)| offset + 1);
            [0].into_iter().chain(later).collect()
        };
        Ok(Self {
            line_starts: sources.iter().map(starts).collect(),
            sources,
            spans: artifact.spans()?,
            first_file,
        })
    }

    /// The line on which a node starts. Library code and generated code have none.
    pub fn of(&self, path: &str, occurrence: u64) -> Option<Place> {
        let span = self.checked(self.spans.get(path, occurrence)?)?;
        Some(self.at(span.file as usize, span.start as usize))
    }

    pub fn at(&self, file: usize, offset: usize) -> Place {
        Place { file, line: self.line_starts[file].partition_point(|&start| start <= offset) - 1 }
    }

    /// The spans of all the nodes at `path`.
    pub fn spans_in(&self, path: &str) -> impl Iterator<Item = Span> {
        let runs = self.spans.0.get(path).into_iter().flat_map(|table| table.runs());
        runs.filter_map(|run| self.checked(run.1?))
    }

    /// The bytes of a line, with its ending.
    pub fn range(&self, Place { file, line }: Place) -> Range<usize> {
        let starts = &self.line_starts[file];
        starts[line]..starts.get(line + 1).copied().unwrap_or(self.sources[file].text.len())
    }

    /// The span with its file as a position in `sources`, if it lies within one of them.
    fn checked(&self, span: Span) -> Option<Span> {
        let file = span.file.checked_sub(self.first_file)?;
        self.sources.get(file as usize)?.text.get(span.range()).map(|_| Span { file, ..span })
    }
}
