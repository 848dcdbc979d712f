//! Keeps the texts of the open documents as the editor has them.

use lsp_types::TextDocumentContentChangeEvent::{
    TextDocumentContentChangePartial as Partial, TextDocumentContentChangeWholeDocument as Whole,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
};
use ribo_diagnostics::Source;

use super::{Answer, Session};
use crate::files::{Document, is_scratch, path_of};
use crate::positions;

pub fn open(session: &mut Session, params: DidOpenTextDocumentParams) -> Answer<()> {
    let (item, files) = (params.text_document, &mut session.workspace.files);
    let path = path_of(&item.uri);
    // A copy of the library's source is no program.
    if !is_scratch(&path) {
        let document =
            Document { uri: item.uri, version: item.version, source: Source::new("", item.text) };
        files.open.insert(path.clone(), document);
        session.last_edited = Some(path);
    }
    Ok(())
}

pub fn change(session: &mut Session, params: DidChangeTextDocumentParams) -> Answer<()> {
    let path = path_of(&params.text_document.text_document_identifier.uri);
    let Some(document) = session.workspace.files.open.get_mut(&path) else { return Ok(()) };
    for change in params.content_changes {
        let text = match change {
            Whole(change) => change.text,
            Partial(change) => {
                let (old, range) =
                    (document.source.text(), positions::offsets(&document.source, change.range));
                [&old[..range.start], &change.text, &old[range.end..]].concat()
            }
        };
        document.source = Source::new("", text);
    }
    document.version = params.text_document.version;
    session.last_edited = Some(path);
    Ok(())
}

pub fn close(session: &mut Session, params: DidCloseTextDocumentParams) -> Answer<()> {
    let path = path_of(&params.text_document.uri);
    session.workspace.files.open.remove(&path);
    session.analysed.remove(&path);
    Ok(())
}
