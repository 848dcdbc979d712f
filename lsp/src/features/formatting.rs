//! `ribo fmt` for a document.

use lsp_types::{DocumentFormattingParams, TextEdit};

use super::{Answer, Session};
use crate::limits::budget;
use crate::positions;

/// A document with syntax errors is left alone, without a word: it is often formatted on each save.
pub fn format(session: &mut Session, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    let Some((_, source)) = session.source(&params.text_document) else { return Ok(Vec::new()) };
    let old = source.text();
    let formatted = ribo_frontend::format("", old.as_bytes(), &budget());
    let Some(new) = formatted.ok().filter(|new| new != old) else { return Ok(Vec::new()) };
    // The lines that stay at both ends are left out, so that the editor keeps its marks there.
    let start = common_length(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let (old_rest, new_rest) =
        (old[start..].split_inclusive('\n'), new[start..].split_inclusive('\n'));
    let end = common_length(old_rest.rev(), new_rest.rev());
    let range = positions::range(&source, start..old.len() - end);
    Ok(vec![TextEdit { range, new_text: new[start..new.len() - end].into() }])
}

fn common_length<'a>(
    ours: impl Iterator<Item = &'a str>,
    theirs: impl Iterator<Item = &'a str>,
) -> usize {
    ours.zip(theirs).take_while(|(ours, theirs)| ours == theirs).map(|(line, _)| line.len()).sum()
}
