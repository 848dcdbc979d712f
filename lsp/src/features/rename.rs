//! Renaming across files. The result is checked before it is offered, so a new name that would
//! collide with another, hide one or be hidden is refused.

use std::path::Path;

use lsp_types::{
    PrepareRenameParams, Range, RenameParams, TextDocumentPositionParams, WorkspaceEdit,
};
use ribo_diagnostics::Source;
use ribo_diagnostics::wording::quoted;
use ribo_frontend::analysis::{Analysis, Edit, Renaming};

use super::{Answer, Session};
use crate::files::{Document, path_of};
use crate::limits::budget;
use crate::positions;

pub fn prepare(session: &mut Session, params: PrepareRenameParams) -> Answer<Range> {
    renaming(session, &params.text_document_position_params).map(|(range, _)| range)
}

pub fn rename(session: &mut Session, params: RenameParams) -> Answer<WorkspaceEdit> {
    let (at, new) = (&params.text_document_position_params, &params.new_name);
    let ((_, renaming), own) = (renaming(session, at)?, path_of(&at.text_document.uri));
    renaming.check(new)?;
    let workspace = &mut session.workspace;
    let paths = if renaming.is_local {
        vec![own]
    } else {
        workspace.sources_with(&[&renaming.name, new], renaming.declaration.source.name().as_ref())
    };

    let (mut edits, mut renamed) = (Vec::new(), workspace.files.clone());
    for path in &paths {
        let analysis = workspace.analysis(path);
        let Some(file) = analysis.file(path) else { continue };
        let own = file.rename(&renaming, new);
        let source = Source::new("", apply(file.source().text(), &own));
        renamed.open.insert(path.clone(), Document { uri: "".into(), version: 0, source });
        edits.extend(own);
    }
    let errors = |it: &Analysis| it.problems().iter().filter(|it| it.diagnostic.is_error()).count();
    for path in &paths {
        let before = workspace.analysis(path);
        let after =
            Analysis::new(workspace.root(path), &mut |path: &Path| renamed.read(path), &budget());
        if !after.resolves_like(&before) || errors(&after) > errors(&before) {
            let file = path.file_name().unwrap_or_default().display();
            return Err(format!("{} would be confused with another name in {file}", quoted(new)));
        }
    }
    Ok(session.workspace_edit(&edits))
}

fn renaming(session: &mut Session, at: &TextDocumentPositionParams) -> Answer<(Range, Renaming)> {
    let found = session.ask_at(at, |file, offset| {
        Some(
            file.renaming(offset).map(|it| (positions::range(file.source(), it.range.clone()), it)),
        )
    });
    found.ok_or("this file cannot be checked")?
}

/// The edits are in source order.
fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut changed, mut done) = (String::new(), 0);
    for edit in edits {
        changed.extend([&text[done..edit.place.range.start], &edit.text]);
        done = edit.place.range.end;
    }
    changed + &text[done..]
}
