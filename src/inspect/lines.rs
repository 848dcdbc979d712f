//! From a node to its line in the sources.

use std::ops::Range;
use std::path::Path;

use ribo_diagnostics::Source;
use ribo_ir::program::Spans;
use ribo_ir::{Artifact, Span, StoreError};

pub struct LineMap {
    pub sources: Vec<Source>,
    spans: Spans,
}

/// A line of a source. Both count from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: usize,
    pub line: usize,
}

impl LineMap {
    pub fn new(artifact: &Artifact) -> Result<Self, StoreError> {
        let sources = artifact.sources()?.into_iter();
        let sources = sources.map(|source| Source::new(source.name, source.text)).collect();
        Ok(Self { sources, spans: artifact.spans()? })
    }

    /// The line on which a node starts. Library code and generated code have none.
    pub fn of(&self, path: &str, occurrence: u64) -> Option<SourceLine> {
        let span = self.spans.get(path, occurrence).filter(|span| self.has(span))?;
        Some(self.at(span.file as usize, span.start as usize))
    }

    pub fn at(&self, file: usize, offset: usize) -> SourceLine {
        SourceLine { file, line: self.sources[file].line_index(offset) }
    }

    /// The spans of all the nodes at `path`.
    pub fn spans_in(&self, path: &str) -> impl Iterator<Item = Span> {
        let runs = self.spans.0.get(path).into_iter().flat_map(|table| table.runs());
        runs.filter_map(|run| run.1).filter(|span| self.has(span))
    }

    /// The path of a source from the root file's folder, which tells it from all the others.
    pub fn short_name(&self, file: usize) -> &str {
        let name = self.sources[file].name();
        let folder = Path::new(self.sources[0].name()).parent();
        let inside = folder.and_then(|folder| Path::new(name).strip_prefix(folder).ok()?.to_str());
        inside.unwrap_or(name)
    }

    /// The bytes of a line, with its ending.
    pub fn range(&self, SourceLine { file, line }: SourceLine) -> Range<usize> {
        self.sources[file].line_range(line)
    }

    fn has(&self, span: &Span) -> bool {
        self.sources.get(span.file as usize).is_some_and(|it| it.text().get(span.range()).is_some())
    }
}
