//! Hovers, and the Markdown that other features show of a name too.

use lsp_types::{Contents, Hover, HoverParams, MarkupContent, MarkupKind};
use ribo_frontend::analysis::Description;

use super::{Answer, Session};
use crate::positions;

pub fn hover(session: &mut Session, params: HoverParams) -> Answer<Option<Hover>> {
    let found = session.ask_at(&params.text_document_position_params, |file, offset| {
        let (range, description) = file.hover(offset)?;
        Some((positions::range(file.source(), range), description))
    });
    Ok(found.map(|(range, description)| {
        // The code may hold a text with backticks, which must not end the block.
        let longest = description.code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let code = format!("{fence}ribo\n{}\n{fence}", description.code);
        let parts = [Some(code), prose(session, &description), description.effects];
        let text = Vec::from_iter(parts.into_iter().flatten()).join("\n\n");
        Hover { contents: Contents::MarkupContent(markdown(text)), range: Some(range) }
    }))
}

/// What the manual says of a function of the library, or else the comment on a declaration.
pub fn prose(session: &Session, description: &Description) -> Option<String> {
    match &description.manual {
        Some((section, name)) => manual_entry(session.backend.library_manual(), section, name),
        None => description.comment.clone(),
    }
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// The second cell of the section's row whose first cell lists the function `name`.
fn manual_entry(manual: &str, section: &str, name: &str) -> Option<String> {
    let (section, call) =
        (manual.split("\n## ").find(|it| it.starts_with(section))?, format!("`{name}("));
    let mut rows = section.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" |"));
    let (_, entry) = rows.find(|(functions, _)| functions.contains(&call))?;
    let entry = entry.trim_end_matches('|').trim().replace("\\|", "|");
    Some(without_links(&entry)).filter(|it| !it.is_empty())
}

/// Leaves the words of each link, which leads nowhere outside the manual.
fn without_links(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once("](")
        && let (Some((lead, words)), Some((_, after))) =
            (before.rsplit_once('['), rest.split_once(')'))
    {
        plain.extend([lead, words]);
        text = after;
    }
    plain + text
}
