//! Publishes the errors and warnings of the open files, and of the files that they import.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location,
    PublishDiagnosticsNotification, PublishDiagnosticsParams,
};
use ribo_diagnostics::{Code, Diagnostic, Label};
use ribo_frontend::analysis::Analysis;

use super::Session;
use crate::files::Files;
use crate::limits::Interruption;
use crate::positions;

/// What the editor was last told of each file.
pub type Published = HashMap<PathBuf, PublishDiagnosticsParams>;

/// Tells the editor what has changed. It stops once `must_stop` says so, and then gives `false`.
pub fn publish(session: &mut Session, must_stop: impl Interruption) -> bool {
    let mut open = Vec::from_iter(session.workspace.files.open.keys().cloned());
    open.sort_by_key(|path| Some(path) != session.last_edited.as_ref());
    let mut of_imports = BTreeMap::new();
    for path in &open {
        let Some(analysis) = session.workspace.analysis_until(path, &must_stop) else {
            return false;
        };
        note_analysis(session, path, &analysis);
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for problem in analysis.problems() {
            let files = &session.workspace.files;
            let place = problem.diagnostic.labels.first().map(|it| Path::new(it.source.name()));
            let file = place.filter(|it| is_users(files, it)).unwrap_or(path);
            by_file.entry(file.to_owned()).or_default().push(convert(&problem.diagnostic, files));
        }
        let mut own = by_file.remove(path).unwrap_or_default();
        let is_root = session.workspace.root(path) == path;
        own.extend(
            faulty_imports(&analysis, path, is_root)
                .iter()
                .map(|it| convert(it, &session.workspace.files)),
        );
        send(session, path, own);
        of_imports.extend(by_file.into_iter().filter(|(file, _)| !open.contains(file)));
    }
    let is_gone = |path: &&PathBuf| !open.contains(path) && !of_imports.contains_key(*path);
    for path in Vec::from_iter(session.published.keys().filter(is_gone).cloned()) {
        if let Some(last) = session.published.remove(&path) {
            let cleared =
                PublishDiagnosticsParams { version: None, diagnostics: Vec::new(), ..last };
            session.client.notify::<PublishDiagnosticsNotification>(cleared);
        }
    }
    of_imports.into_iter().for_each(|(path, diagnostics)| send(session, &path, diagnostics));
    if std::mem::take(&mut session.has_stale_views) {
        session.client.refresh_views();
    }
    session.workspace.trim();
    true
}

/// An editor asks for a document's colours and hints again when its text changes. It must be told
/// when only an import has.
fn note_analysis(session: &mut Session, path: &Path, analysis: &Rc<Analysis>) {
    let Some(document) = session.workspace.files.open.get(path) else { return };
    let new = (document.version, Rc::downgrade(analysis));
    if let Some((version, old)) = session.analysed.insert(path.into(), new.clone()) {
        session.has_stale_views |= version == new.0 && !old.ptr_eq(&new.1);
    }
}

/// An error in an imported file may keep this one from being checked, and few editors show it
/// unless that file is open. So it is mentioned at the `import`, or for an indirect one at the top.
fn faulty_imports(analysis: &Analysis, path: &Path, is_root: bool) -> Vec<Diagnostic> {
    let Some(file) = analysis.file(path) else { return Vec::new() };
    let errors = analysis.problems().iter().map(|it| &it.diagnostic).filter(|it| it.is_error());
    let mut places =
        Vec::from_iter(errors.filter_map(|it| Some((it.labels.first()?, &it.message))));
    places.dedup_by_key(|(label, _)| label.source.name());
    places.retain(|(label, _)| Path::new(label.source.name()) != path);
    Vec::from_iter(places.into_iter().filter_map(|(label, message)| {
        let range = file.import_of(&label.source).or(is_root.then_some(0..0))?;
        let name = Path::new(label.source.name()).file_name()?.display();
        let mention =
            Diagnostic::error(format!("{name} has errors")).with_label(file.source(), range, "");
        Some(mention.with_label(&label.source, label.range.clone(), message))
    }))
}

fn send(session: &mut Session, path: &Path, diagnostics: Vec<lsp_types::Diagnostic>) {
    let files = &session.workspace.files;
    let version = files.open.get(path).map(|document| document.version);
    let params = PublishDiagnosticsParams { uri: files.uri(path), version, diagnostics };
    if session.published.get(path) != Some(&params) {
        session.client.notify::<PublishDiagnosticsNotification>(params.clone());
        session.published.insert(path.into(), params);
    }
}

/// Whether a source of this name is the user's, and not the library's.
fn is_users(files: &Files, name: &Path) -> bool {
    name.is_absolute() || files.open.contains_key(name)
}

pub fn convert(diagnostic: &Diagnostic, files: &Files) -> lsp_types::Diagnostic {
    let locate = |label: &Label| {
        let path = Some(Path::new(label.source.name())).filter(|it| is_users(files, it))?;
        Some(Location {
            uri: files.uri(path),
            range: positions::range(&label.source, label.range.clone()),
        })
    };
    let first = diagnostic.labels.first();
    let label = first.map(|it| it.message.clone()).filter(|it| !it.is_empty());
    let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
    let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
    let lines = [diagnostic.message.clone()].into_iter().chain(label).chain(notes).chain(help);
    let related = diagnostic.labels.iter().skip(1).filter_map(|label| {
        Some(DiagnosticRelatedInformation {
            location: locate(label)?,
            message: label.message.clone(),
        })
    });
    let code = diagnostic.code.as_deref();
    let is_needless = [Code::Unused, Code::Unreachable].iter().any(|it| code == Some(it.name()));
    lsp_types::Diagnostic {
        range: first.and_then(locate).map(|it| it.range).unwrap_or_default(),
        severity: Some(if diagnostic.is_error() {
            DiagnosticSeverity::Error
        } else {
            DiagnosticSeverity::Warning
        }),
        code: code.map(|code| lsp_types::Code::String(code.into())),
        source: Some("ribo".into()),
        message: Vec::from_iter(lines).join("\n").into(),
        tags: is_needless.then(|| vec![DiagnosticTag::Unnecessary]),
        related_information: Some(Vec::from_iter(related)).filter(|it| !it.is_empty()),
        ..Default::default()
    }
}
