//! The IR's text, in which each stretch belongs to the innermost node around it.

use std::ops::Range;

use html_escape::encode_text;
use ribo_ir::text::Listing;

use super::data_from;
use crate::Error;
use crate::inspect::append;
use crate::inspect::heads::Heads;
use crate::inspect::lines::SourceLine;
use crate::language::Task;

pub fn markup(listing: &Listing, heads: &Heads<'_>, task: &Task) -> Result<String, Error> {
    let (text, mut markup) = (&listing.text, String::new());
    for (range, places) in stretches(listing, heads) {
        let (starts_line, from) = (text[..range.start].ends_with('\n'), data_from(&places));
        for (index, part) in text[range].split_inclusive('\n').enumerate() {
            let words = if index > 0 || starts_line { part.trim_start_matches(' ') } else { part };
            append(&mut markup, &part[..part.len() - words.len()], task)?;
            let (words, ending) = words.split_at(words.trim_end_matches('\n').len());
            let words = match from.is_empty() || words.is_empty() {
                true => encode_text(words).into(),
                false => format!("<span{from}>{}</span>", encode_text(words)),
            };
            append(&mut markup, &(words + ending), task)?;
        }
    }
    Ok(markup)
}

/// They cover the text, and neighbours have different places.
fn stretches(listing: &Listing, heads: &Heads<'_>) -> Vec<(Range<usize>, Vec<SourceLine>)> {
    let mut stretches: Vec<(Range<usize>, Vec<SourceLine>)> = Vec::new();
    let mut extend_to = |end: usize, places: &[SourceLine]| match stretches.last_mut() {
        Some((last, _)) if last.end >= end => {}
        Some((last, earlier)) if earlier == places => last.end = end,
        last => {
            let start = last.map_or(0, |(last, _)| last.end);
            stretches.push((start..end, places.into()));
        }
    };
    let mut open: Vec<(usize, Vec<SourceLine>)> = Vec::new();
    let nodes = listing.pieces.iter();
    let nodes = nodes.map(|it| (it.range.clone(), heads.places([(&*it.path, it.occurrence)])));
    for (range, places) in nodes.chain([(listing.text.len()..listing.text.len(), Vec::new())]) {
        while let Some((end, places)) = open.pop_if(|(end, _)| *end <= range.start) {
            extend_to(end, &places);
        }
        extend_to(range.start, open.last().map_or(&[], |(_, places)| places));
        open.push((range.end, places));
    }
    stretches
}
