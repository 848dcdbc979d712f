//! One page that needs no other file: the source, the IR and the native code side by side.
//!
//! Whatever came from a source line names it in `data-from`, followed by the lines of the loops,
//! functions and calls that it is part of. The script reads only such attributes, so the program's
//! text is only ever text.

mod ir;
mod native;

use std::collections::BTreeSet;

use html_escape::encode_text;
use ribo_diagnostics::lines;
use ribo_diagnostics::wording::printable;

use super::lines::SourceLine;
use super::listing::Stage;
use super::{Item, Subject, append};
use crate::Error;
use crate::language::Task;

const STAGES: [(Stage, &str); 3] =
    [(Stage::Asm, "Machine code"), (Stage::Clif, "CLIF"), (Stage::Mir, "MIR")];

/// The functions and loops that have a source, in its order.
type Outline<'a> = [(SourceLine, &'a Item)];

impl Subject {
    pub fn html(&self) -> Result<String, Error> {
        let task = &self.task();
        let heads = &self.heads(task);
        let outline = self.shown().filter_map(|(path, item)| Some((heads.of(path)?, item)));
        let mut outline = Vec::from_iter(outline);
        outline.sort_by_key(|&(line, _)| line);

        let source = [("Source", self.source_markup(&outline, task)?)];
        let source = pane("source", &source, &self.outline_menu(&outline, task)?);
        let ir = pane("ir", &[("IR", ir::markup(&self.listing(task)?, heads, task)?)], "");
        let mut panes = format!("<div>\n{source}{}{ir}</div>\n", divider("horizontal"));
        if cfg!(feature = "jit") {
            let stages = self.native_sections(STAGES.map(|(stage, _)| stage), heads, task)?;
            let tabs = STAGES.iter().zip(&stages).map(|(&(stage, title), sections)| {
                Ok((title, native::markup(stage, sections, task)?))
            });
            let tabs = tabs.collect::<Result<Vec<_>, Error>>()?;
            let functions = stages[0].iter().enumerate();
            let functions = functions.filter_map(|(index, it)| Some((index, it.name.as_ref()?)));
            let options = functions.map(|(index, name)| (index.to_string(), name.clone()));
            panes += &divider("vertical");
            panes += &pane("native", &tabs, &menu("Compiled functions", options, task)?);
        }

        let function = self.choice.iter().map(|name| format!(": {name}"));
        let title: String = [self.title.clone()].into_iter().chain(function).collect();
        let start = self.choice.as_ref().and(outline.first());
        Ok(format!(
            include_str!("page.html"),
            title = encode_text(&title),
            start = start.map(|&(line, _)| id(line)).unwrap_or_default(),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            panes = panes,
        ))
    }

    fn source_markup(&self, outline: &Outline, task: &Task) -> Result<String, Error> {
        let loops = BTreeSet::from_iter(outline.iter().filter(|it| it.1.is_helper).map(|it| it.0));
        let mut markup = String::new();
        for (file, source) in self.line_map.sources.iter().enumerate() {
            let name = printable(self.line_map.short_name(file));
            append(&mut markup, &format!("<article><h2>{}</h2>", encode_text(&name)), task)?;
            for (line, text) in lines::lines(source.text()).enumerate() {
                let (place, number, text) =
                    (SourceLine { file, line }, line + 1, encode_text(text));
                let (id, class) =
                    (id(place), if loops.contains(&place) { " class=loop" } else { "" });
                let line = format!(r#"<div id="{id}" data-number="{number}"{class}>{text}</div>"#);
                append(&mut markup, &line, task)?;
            }
            markup += "</article>";
        }
        Ok(markup)
    }

    fn outline_menu(&self, outline: &Outline, task: &Task) -> Result<String, Error> {
        let options = outline.iter().map(|&(place, item)| {
            let indent = if item.is_helper { "\u{2003}↻ " } else { "" };
            (id(place), format!("{indent}{}, line {}", item.name, place.line + 1))
        });
        menu("Functions and loops", options, task)
    }
}

/// `options` are values, which must be plain, with their titles.
fn menu(
    title: &str,
    options: impl Iterator<Item = (String, String)>,
    task: &Task,
) -> Result<String, Error> {
    let mut markup = format!(r#"<select aria-label="{title}"><option value="">{title}</option>"#);
    for (value, text) in options {
        let option = format!(r#"<option value="{value}">{}</option>"#, encode_text(&text));
        append(&mut markup, &option, task)?;
    }
    Ok(markup + "</select>")
}

/// `tabs` are titles with their markup, and the first is on top.
fn pane(name: &str, tabs: &[(&str, String)], menu: &str) -> String {
    let (mut buttons, mut sheets) = (String::new(), String::new());
    for (index, (title, markup)) in tabs.iter().enumerate() {
        let (is_top, hidden) = (index == 0, if index == 0 { "" } else { " hidden" });
        buttons += &format!(r#"<button aria-pressed="{is_top}">{title}</button>"#);
        sheets += &format!("<div class=\"sheet\"{hidden}>{markup}</div>\n");
    }
    format!("<section id=\"{name}\">\n<nav>{buttons}{menu}</nav>\n{sheets}</section>\n")
}

fn divider(orientation: &str) -> String {
    format!("<hr tabindex=0 aria-orientation={orientation} aria-label=\"Resize the panes\">\n")
}

/// The attribute that says where something came from, if that is known.
fn data_from(places: &[SourceLine]) -> String {
    let ids = Vec::from_iter(places.iter().copied().map(id)).join(" ");
    if ids.is_empty() { ids } else { format!(r#" data-from="{ids}""#) }
}

/// `L7` is line 7 of the root file, and `L7-2` that of the second.
fn id(SourceLine { file, line }: SourceLine) -> String {
    if file == 0 { format!("L{}", line + 1) } else { format!("L{}-{}", line + 1, file + 1) }
}
