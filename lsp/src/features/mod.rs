//! One function for each message of the protocol, and the state that they share.

pub mod actions;
pub mod commands;
pub mod completion;
pub mod diagnostics;
pub mod documents;
pub mod formatting;
pub mod highlighting;
pub mod hover;
mod imports;
pub mod inlay_hints;
pub mod navigation;
pub mod rename;
pub mod signature;
pub mod symbols;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use lsp_types::{TextDocumentIdentifier, TextDocumentPositionParams, TextEdit, WorkspaceEdit};
use ribo_diagnostics::Source;
use ribo_frontend::analysis::{Analysis, Edit, File};

use crate::client::Client;
use crate::files::{is_scratch, path_of};
use crate::workspace::Workspace;
use crate::{Backend, positions};

pub struct Session {
    pub client: Arc<Client>,
    pub workspace: Workspace,
    backend: Arc<dyn Backend>,
    published: diagnostics::Published,
    /// For each open document, the version and the analysis of its last diagnostics.
    analysed: HashMap<PathBuf, (i32, Weak<Analysis>)>,
    has_stale_views: bool,
    /// Its diagnostics are made first.
    last_edited: Option<PathBuf>,
}

/// A result, or the reason for a refusal in words for the user.
pub type Answer<T> = Result<T, String>;

impl Session {
    pub fn new(client: Client, backend: Arc<dyn Backend>) -> Self {
        let (workspace, published, analysed, has_stale_views, last_edited) = Default::default();
        let client = Arc::new(client);
        Self { client, workspace, backend, published, analysed, has_stale_views, last_edited }
    }

    /// The text of a document, whether it is open or only on disk.
    fn source(&self, document: &TextDocumentIdentifier) -> Option<(PathBuf, Source)> {
        let path = path_of(&document.uri);
        self.workspace.files.text(&path).map(|source| (path, source))
    }

    /// A copy of the library's source is no program, and has none.
    fn analysis(&mut self, path: &Path) -> Option<Rc<Analysis>> {
        (!is_scratch(path)).then(|| self.workspace.analysis(path))
    }

    /// Asks the analysis of a document. Gives `None` if the document cannot be read.
    fn ask<T>(
        &mut self,
        document: &TextDocumentIdentifier,
        question: impl FnOnce(File) -> T,
    ) -> Option<T> {
        let path = path_of(&document.uri);
        self.analysis(&path)?.file(&path).map(question)
    }

    /// The same about the offset of a position.
    fn ask_at<T>(
        &mut self,
        at: &TextDocumentPositionParams,
        question: impl FnOnce(File, usize) -> Option<T>,
    ) -> Option<T> {
        self.ask(&at.text_document, |file| {
            question(file, positions::offset(file.source(), at.position))
        })?
    }

    fn workspace_edit<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> WorkspaceEdit {
        let mut changes = HashMap::<_, Vec<_>>::new();
        for Edit { place, text } in edits {
            let uri = self.workspace.files.uri(place.source.name().as_ref());
            let range = positions::range(&place.source, place.range.clone());
            changes.entry(uri).or_default().push(TextEdit { range, new_text: text.clone() });
        }
        WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }
    }
}

/// Turns a panic into a message. The state stays sound, since an analysis is stored only when whole.
pub fn contained<T>(work: impl FnOnce() -> T) -> Answer<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(|it| &**it).or(panic.downcast_ref().copied());
        format!("this is a bug in ribo: {}", cause.unwrap_or("the server panicked"))
    })
}
