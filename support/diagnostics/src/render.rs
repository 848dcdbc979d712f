//! Draws a diagnostic with ariadne.
//!
//! Ariadne sees only an excerpt of each source: the labelled lines, cut to a readable width and
//! cleared of control characters. So the output stays short, and is safe for a terminal, whatever
//! the input holds.

use std::ops::Range;

use ariadne::{Color, Config, Report, ReportKind};

use super::wording::cut;
use super::{Diagnostic, Label, Severity, Source};

/// The most characters shown of one line, and how many of them may precede its first label.
const LINE_WIDTH: usize = 140;
const LEAD_IN: usize = 60;
const MESSAGE_WIDTH: usize = 2_000;
/// Ariadne keeps 40 bytes for each line before an excerpt, so a later place is only named.
const LAST_DRAWN_LINE: usize = 100_000;

pub fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let (word, accent) = match diagnostic.severity {
        Severity::Error => ("error", Color::Red),
        Severity::Warning => ("warning", Color::Yellow),
    };
    let heading = match diagnostic.code.as_ref().filter(|_| diagnostic.shows_code) {
        Some(code) => format!("{word}[{}]", printable(code)),
        None => word.to_owned(),
    };
    let (drawn, named): (Vec<_>, Vec<_>) = (diagnostic.labels.iter())
        .partition(|label| label.source.position(label.range.start).0 <= LAST_DRAWN_LINE);
    let excerpts = excerpts(drawn);
    let anchor = excerpts.first().map_or((String::new(), 0..0), |excerpt| {
        (excerpt.name.clone(), excerpt.marks[0].range.clone())
    });
    let mut report = Report::build(ReportKind::Custom(&heading, accent), anchor)
        .with_config(Config::new().with_color(colour))
        .with_message(printable(&diagnostic.message));
    for (index, excerpt) in excerpts.iter().enumerate() {
        let mut marks: Vec<_> = excerpt.marks.iter().enumerate().collect();
        marks.sort_by_key(|(_, mark)| mark.range.start);
        for (position, mark) in marks {
            let message = if mark.label.message.is_empty() { "here" } else { &mark.label.message };
            report.add_label(
                ariadne::Label::new((excerpt.name.clone(), mark.range.clone()))
                    .with_message(printable(message))
                    .with_order(index as i32)
                    .with_color(if (index, position) == (0, 0) { accent } else { Color::Blue }),
            );
        }
    }

    let mut bytes = Vec::new();
    let cache = ariadne::sources(excerpts.iter().map(|e| (e.name.clone(), e.text.as_str())));
    report.finish().write(cache, &mut bytes).expect("writing to memory cannot fail");
    let drawn = String::from_utf8_lossy(&bytes);

    // Ariadne colours a custom heading even when told not to, and counts columns in the excerpt.
    let mut lines = drawn.lines();
    let mut output = String::new();
    if !colour {
        let message = printable(&diagnostic.message);
        lines.nth(message.matches('\n').count());
        output = format!("{heading}: {message}\n");
    }
    let mut headers = excerpts.iter().peekable();
    for line in lines {
        let header = headers.peek().and_then(|excerpt| excerpt.with_true_location(line));
        if header.is_some() {
            headers.next();
        }
        output.push_str(header.as_deref().unwrap_or(line).trim_end());
        output.push('\n');
    }
    for Label { source, range, .. } in named {
        output.push_str(&format!("  at: {}\n", printable(&source.location(range.start))));
    }
    let notes = diagnostic.notes.iter().map(|note| ("note", note));
    for (kind, text) in notes.chain(diagnostic.help.iter().map(|help| ("help", help))) {
        output.push_str(&format!("  {kind}: {}\n", printable(text).replace('\n', "\n        ")));
    }
    output
}

/// The labelled lines of one source, at their true line numbers.
struct Excerpt<'a> {
    name: String,
    text: String,
    /// In the order of the diagnostic's labels.
    marks: Vec<Mark<'a>>,
}

struct Mark<'a> {
    label: &'a Label,
    /// In characters of the excerpt.
    range: Range<usize>,
}

fn excerpts(labels: Vec<&Label>) -> Vec<Excerpt<'_>> {
    let mut groups: Vec<Vec<&Label>> = Vec::new();
    for label in labels {
        match groups.iter_mut().find(|group| group[0].source.name() == label.source.name()) {
            Some(group) => group.push(label),
            None => groups.push(vec![label]),
        }
    }
    groups.iter().map(|group| Excerpt::new(&group[0].source, group)).collect()
}

impl<'a> Excerpt<'a> {
    fn new(source: &Source, labels: &[&'a Label]) -> Self {
        let text = source.text();
        let start_of = |label: &Label| text.floor_char_boundary(label.range.start);
        let mut lines: Vec<_> = (labels.iter())
            .map(|label| (source.position(label.range.start).0, start_of(label)))
            .collect();
        lines.sort_by_key(|&(number, _)| number);
        lines.dedup_by_key(|&mut (number, _)| number);

        let mut excerpt = String::new();
        let mut marks: Vec<Option<Mark>> = labels.iter().map(|_| None).collect();
        let mut current = 1;
        for (number, focus) in lines {
            excerpt.push_str(&"\n".repeat(number - current));
            current = number;
            let line = source.line_around(focus);
            let shown = window(text, line.clone(), focus.clamp(line.start, line.end));
            if shown.start > line.start {
                excerpt.push('…');
            }
            let base = excerpt.chars().count();
            let column = |offset: usize| {
                let offset = text.floor_char_boundary(offset.clamp(shown.start, shown.end));
                base + text[shown.start..offset].chars().count()
            };
            for (mark, &label) in marks.iter_mut().zip(labels) {
                if mark.is_none() && source.line_index(start_of(label)) < number {
                    let start = column(label.range.start);
                    let end = column(label.range.end).max(start + 1);
                    *mark = Some(Mark { label, range: start..end });
                }
            }
            excerpt.extend(text[shown.clone()].chars().map(visible));
            // The space leaves room for a label just past the end of the line.
            excerpt.push(if text[shown.end..line.end].trim_end().is_empty() { ' ' } else { '…' });
        }
        let marks = marks.into_iter().flatten().collect();
        Self { name: source.name().chars().map(visible).collect(), text: excerpt, marks }
    }

    /// If `line` is this excerpt's `[ name:line:column ]` header, the same with the true place.
    fn with_true_location(&self, line: &str) -> Option<String> {
        let start =
            line.find(&format!(" {}:", self.name)).filter(|&at| line[..at].contains('─'))?;
        let numbers = start + self.name.len() + 2;
        let length = line[numbers..].find(' ')?;
        let label = self.marks[0].label;
        let (row, column) = label.source.position(label.range.start);
        Some(format!("{}{row}:{column}{}", &line[..numbers], &line[numbers + length..]))
    }
}

/// The part of `line` to show: all of it, or a stretch around `focus`.
fn window(text: &str, line: Range<usize>, focus: usize) -> Range<usize> {
    let advance = |from: usize| {
        let beyond = text[from..line.end].char_indices().nth(LINE_WIDTH);
        beyond.map_or(line.end, |(length, _)| from + length)
    };
    if advance(line.start) == line.end {
        return line;
    }
    let lead_in = text[line.start..focus].char_indices().nth_back(LEAD_IN);
    let start = line.start + lead_in.map_or(0, |(offset, _)| offset);
    start..advance(start)
}

fn printable(message: &str) -> String {
    let keep_lines = |c| if c == '\n' { c } else { visible(c) };
    cut(message, MESSAGE_WIDTH).chars().map(keep_lines).collect()
}

fn visible(c: char) -> char {
    let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if reorders || c.is_control() && c != '\t' { '\u{fffd}' } else { c }
}
