//! A stage of native code, in which jumps and calls are links.
//!
//! The function `Asm-2` is section 2 of the machine code, and `Asm-2-.L5` is a label in it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use html_escape::encode_text;

use super::data_from;
use crate::Error;
use crate::inspect::append;
use crate::inspect::listing::{Line, Section, Stage};
use crate::language::Task;

/// What the lines of one section can link to.
struct Targets<'a> {
    stage: Stage,
    id: String,
    entry: usize,
    labels: HashSet<&'a str>,
    /// The index of each function's section, by its entry and its name.
    functions: &'a HashMap<(usize, &'a str), usize>,
}

pub fn markup(stage: Stage, sections: &[Section], task: &Task) -> Result<String, Error> {
    let functions = sections.iter().enumerate();
    let functions =
        functions.filter_map(|(index, it)| Some(((it.entry, it.name.as_deref()?), index)));
    let (functions, mut markup) = (&functions.collect(), String::new());
    for (index, Section { entry, lines, .. }) in sections.iter().enumerate() {
        let Some((heading, lines)) = lines.split_first() else { continue };
        let labels = lines.iter().filter_map(|line| stage.label(&line.text)).collect();
        let id = format!("{stage:?}-{index}");
        let (from, title) = (data_from(&heading.places), encode_text(&heading.text));
        append(&mut markup, &format!(r#"<article id="{id}"><h2{from}>{title}</h2>"#), task)?;
        let targets = Targets { stage, id, entry: *entry, labels, functions };
        lines.iter().try_for_each(|line| append(&mut markup, &targets.line(line), task))?;
        markup += "</article>";
    }
    Ok(markup)
}

impl Targets<'_> {
    fn line(&self, Line { text, is_comment, places, loop_depth, is_cold }: &Line) -> String {
        let label = self.stage.label(text);
        let classes = [(*is_comment, "comment"), (label.is_some(), "label"), (*is_cold, "cold")];
        let classes = Vec::from_iter(classes.iter().filter(|it| it.0).map(|it| it.1)).join(" ");
        let mut markup = format!("<div{}", data_from(places));
        markup.extend(label.map(|label| format!(r#" id="{}-{label}""#, self.id)));
        markup.extend((!classes.is_empty()).then(|| format!(r#" class="{classes}""#)));
        markup.extend((*loop_depth > 0).then(|| format!(r#" style="--depth:{loop_depth}""#)));
        markup += ">";
        let links = if *is_comment || label.is_some() { Vec::new() } else { self.links(text) };
        let mut written = 0;
        for (range, target) in links {
            markup += &encode_text(&text[written..range.start]);
            written = range.end;
            markup += &format!(r##"<a href="#{target}">{}</a>"##, encode_text(&text[range]));
        }
        markup + &*encode_text(&text[written..]) + "</div>"
    }

    /// The parts of an instruction that name a function or a label, in order, with their ids.
    fn links(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let call = self.stage.callee(text).and_then(|range| {
            let index = self.functions.get(&(self.entry, &text[range.clone()]))?;
            Some((range, format!("{:?}-{index}", self.stage)))
        });
        // Labels come after any callee, and after any text that the program spells out.
        let literal_end = text.rfind('"').unwrap_or(0);
        let mut start = call.as_ref().map_or(0, |(range, _)| range.end).max(literal_end);
        let mut links = Vec::from_iter(call);
        for piece in text[start..].split_inclusive(is_punctuation) {
            let word = piece.trim_end_matches(is_punctuation);
            if self.labels.contains(word) {
                links.push((start..start + word.len(), format!("{}-{word}", self.id)));
            }
            start += piece.len();
        }
        links
    }
}

fn is_punctuation(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '.' | '_')
}
