//! Hovers, and the Markdown that other features show of a name too.

use lsp_types::{Contents, Documentation, Hover, HoverParams, MarkupContent, MarkupKind};
use ribo_frontend::analysis::Description;

use super::{Answer, Session};
use crate::{manual, positions};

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

pub fn documentation(session: &Session, description: &Description) -> Option<Documentation> {
    prose(session, description).map(|text| Documentation::MarkupContent(markdown(text)))
}

/// What the manual says of a function of the library, or else the comment on a declaration.
fn prose(session: &Session, description: &Description) -> Option<String> {
    match &description.manual {
        Some((section, name)) => manual::entry(session.backend.library_manual(), section, name),
        None => description.comment.clone(),
    }
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}
