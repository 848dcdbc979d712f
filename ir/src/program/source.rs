//! Source texts, and the tables that lead from a node back into them.
//!
//! Equal nodes have one hash, so a node is placed by its *occurrence*: its position, in pre-order
//! by [`Node::operands`](crate::Node::operands), in the tree that the expression at a path expands
//! to. The root is 0, the count saturates, and an operand that is no expression counts as one.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Part;
use crate::Data;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub text: String,
}

/// A range of bytes in one of the program's sources. A span from a bundle may point anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The spans of one expression, as runs of occurrences. A node that was given no span has that of
/// the nearest node around it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpanTable(Vec<(u64, Option<Span>)>);

/// A run as it is stored: its distance from the run before, and its file, start and length.
type PackedRun = (u64, Option<(u32, u32, u32)>);

impl SpanTable {
    pub fn get(&self, occurrence: u64) -> Option<Span> {
        self.0[..self.0.partition_point(|run| run.0 <= occurrence)].last()?.1
    }

    /// Each run's first occurrence and span.
    pub fn runs(&self) -> &[(u64, Option<Span>)] {
        &self.0
    }

    /// Gives `span` to the occurrences from `first` on, which lies after every earlier run.
    pub(crate) fn push(&mut self, first: u64, span: Option<Span>) {
        if self.0.last().and_then(|run| run.1) != span {
            self.0.push((first, span));
        }
    }

    fn pack(&self) -> Vec<u8> {
        let mut previous = 0;
        let runs = self.0.iter().map(|&(first, span)| {
            let span = span.map(|span| (span.file, span.start, span.end.wrapping_sub(span.start)));
            (first - std::mem::replace(&mut previous, first), span)
        });
        postcard::to_stdvec(&runs.collect::<Vec<PackedRun>>()).expect("integers serialize")
    }

    fn unpack(bytes: &[u8]) -> Option<SpanTable> {
        let mut first = 0u64;
        let runs = postcard::from_bytes::<Vec<PackedRun>>(bytes).ok()?.into_iter();
        let runs = runs.map(|(distance, span)| {
            first = first.saturating_add(distance);
            let span =
                span.map(|(file, start, n)| Span { file, start, end: start.wrapping_add(n) });
            (first, span)
        });
        Some(SpanTable(runs.collect()))
    }
}

/// A program's span tables, by tree path or [`ROOT`](super::ROOT).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans(pub BTreeMap<String, SpanTable>);

impl Spans {
    pub fn get(&self, path: &str, occurrence: u64) -> Option<Span> {
        self.0.get(path)?.get(occurrence)
    }
}

impl Part for Spans {
    const TYPE: &str = "ribo/program/spans";

    fn to_data(&self) -> Data {
        Data::map(self.0.iter().map(|(path, table)| (path, Data::Bytes(table.pack()))))
    }

    fn from_data(data: &Data) -> Option<Spans> {
        data.fields(|table| SpanTable::unpack(table.as_bytes()?)).map(Spans)
    }
}

impl Part for Vec<Source> {
    const TYPE: &str = "ribo/program/sources";

    fn to_data(&self) -> Data {
        Data::array(
            self.iter().map(|Source { name, text }| {
                Data::map([("name", name.into()), ("text", text.into())])
            }),
        )
    }

    fn from_data(data: &Data) -> Option<Vec<Source>> {
        data.elements(|source| {
            Some(Source {
                name: source.get("name")?.to_text()?,
                text: source.get("text")?.to_text()?,
            })
        })
    }
}
