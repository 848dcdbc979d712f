//! One page that needs no other file: the source, the IR and the native code side by side.
//!
//! Whatever came from a source line names it in `data-from`, followed by the lines of the calls that
//! it was inlined into. The script reads nothing else, so the program's text is only ever text.

use std::ops::Range;

use html_escape::encode_text;
use ribo_diagnostics::lines;
use ribo_ir::text::Listing;

use super::lines::SourceLine;
use super::listing::{Line, Stage};
use super::{Subject, append};
use crate::Error;
use crate::language::Task;

const STAGES: [(Stage, &str); 3] =
    [(Stage::Asm, "Machine code"), (Stage::Clif, "CLIF"), (Stage::Mir, "MIR")];

impl Subject {
    pub fn html(&self) -> Result<String, Error> {
        let task = &self.task();
        let mut panes = pane("source", &[("Source", self.source_markup(task)?)]);
        panes += &pane("ir", &[("IR", self.ir_markup(&self.listing(task)?, task)?)]);
        if cfg!(feature = "jit") {
            let stages = self.native_lines(STAGES.map(|(stage, _)| stage), task)?;
            let tabs = STAGES.iter().zip(stages);
            let tabs = tabs.map(|((_, title), lines)| Ok((*title, native_markup(&lines, task)?)));
            panes += &pane("native", &tabs.collect::<Result<Vec<_>, Error>>()?);
        }
        let function = self.choice.iter().map(|name| format!(": {name}"));
        let title: String = [self.title.clone()].into_iter().chain(function).collect();
        Ok(format!(
            include_str!("page.html"),
            title = encode_text(&title),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            panes = panes,
        ))
    }

    fn source_markup(&self, task: &Task) -> Result<String, Error> {
        let mut markup = String::new();
        for (file, source) in self.line_map.sources.iter().enumerate() {
            markup += &format!("<h2>{}</h2>", encode_text(source.name()));
            for (line, text) in lines::lines(source.text()).enumerate() {
                let (id, number) = (id(SourceLine { file, line }), line + 1);
                let line =
                    format!(r#"<div id="{id}" data-number="{number}">{}</div>"#, encode_text(text));
                append(&mut markup, &line, task)?;
            }
        }
        Ok(markup)
    }

    /// Each stretch of the text belongs to the innermost node around it.
    fn ir_markup(&self, Listing { text, pieces }: &Listing, task: &Task) -> Result<String, Error> {
        let mut stretches: Vec<(Range<usize>, Option<SourceLine>)> = Vec::new();
        let mut extend_to = |end: usize, place| match stretches.last_mut() {
            Some((last, _)) if last.end >= end => {}
            Some((last, earlier)) if *earlier == place => last.end = end,
            last => {
                let start = last.map_or(0, |(last, _)| last.end);
                stretches.push((start..end, place));
            }
        };
        let mut open: Vec<(usize, Option<SourceLine>)> = Vec::new();
        let nodes =
            pieces.iter().map(|it| (it.range.clone(), self.line_map.of(&it.path, it.occurrence)));
        for (range, place) in nodes.chain([(text.len()..text.len(), None)]) {
            while let Some((end, place)) = open.pop_if(|(end, _)| *end <= range.start) {
                extend_to(end, place);
            }
            extend_to(range.start, open.last().and_then(|&(_, place)| place));
            open.push((range.end, place));
        }

        let mut markup = String::new();
        for (range, place) in stretches {
            let starts_line = text[..range.start].ends_with('\n');
            for (index, part) in text[range].split_inclusive('\n').enumerate() {
                let words =
                    if index > 0 || starts_line { part.trim_start_matches(' ') } else { part };
                append(&mut markup, &part[..part.len() - words.len()], task)?;
                let (words, ending) = words.split_at(words.trim_end_matches('\n').len());
                let words = match place.filter(|_| !words.is_empty()) {
                    Some(place) => {
                        format!(r#"<span data-from="{}">{}</span>"#, id(place), encode_text(words))
                    }
                    None => encode_text(words).into(),
                };
                append(&mut markup, &(words + ending), task)?;
            }
        }
        Ok(markup)
    }
}

fn native_markup(lines: &[Line], task: &Task) -> Result<String, Error> {
    let markup = |Line { text, is_comment, places }: &Line| {
        let class = if *is_comment { r#" class="comment""# } else { "" };
        let from = Vec::from_iter(places.iter().copied().map(id)).join(" ");
        let from = if from.is_empty() { from } else { format!(r#" data-from="{from}""#) };
        format!("<div{class}{from}>{}</div>", encode_text(text))
    };
    let mut all = String::new();
    lines.iter().try_for_each(|line| append(&mut all, &markup(line), task)).map(|()| all)
}

/// `tabs` are titles with their markup, and the first is on top.
fn pane(name: &str, tabs: &[(&str, String)]) -> String {
    let (mut buttons, mut sheets) = (String::new(), String::new());
    for (index, (title, markup)) in tabs.iter().enumerate() {
        let (is_top, hidden) = (index == 0, if index == 0 { "" } else { " hidden" });
        buttons += &format!(r#"<button aria-pressed="{is_top}">{title}</button>"#);
        sheets += &format!("<div class=\"sheet\"{hidden}><div>{markup}</div></div>\n");
    }
    format!("<section id=\"{name}\">\n<nav>{buttons}</nav>\n{sheets}</section>\n")
}

/// `L7` is line 7 of the root file, and `L7-2` that of the second.
fn id(SourceLine { file, line }: SourceLine) -> String {
    if file == 0 { format!("L{}", line + 1) } else { format!("L{}-{}", line + 1, file + 1) }
}
