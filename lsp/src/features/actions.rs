//! What the editor offers to do at a place: quick fixes, showing a function's code, running a test.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeLens, CodeLensParams, Command, Position,
    Range, Uri,
};
use ribo_frontend::analysis::{File, Kind, outline};
use serde_json::{Value, json};

use super::{Answer, Session, commands, diagnostics, imports};
use crate::files::path_of;
use crate::limits::budget;
use crate::positions;

pub fn code_actions(session: &mut Session, params: CodeActionParams) -> Answer<Vec<CodeAction>> {
    let (uri, path) = (&params.text_document.uri, path_of(&params.text_document.uri));
    let analysis = session.analysis(&path);
    let Some(file) = analysis.as_ref().and_then(|it| it.file(&path)) else { return Ok(Vec::new()) };
    let is_wanted = |kind| params.context.only.as_ref().is_none_or(|only| only.contains(&kind));
    let mut actions = Vec::new();
    if is_wanted(CodeActionKind::QuickFix) {
        actions.extend(quick_fixes(session, file, params.range));
    }
    if is_wanted(CodeActionKind::Source) {
        actions.extend(commands_at(file, uri, params.range.start).map(|command| CodeAction {
            title: command.title.clone(),
            kind: Some(CodeActionKind::Source),
            command: Some(command),
            ..CodeAction::default()
        }));
    }
    Ok(actions)
}

/// For the whole lines of `range`: that is how an editor shows a diagnostic, and a missing `;` has
/// no width at all.
fn quick_fixes(session: &mut Session, file: File, range: Range) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    for problem in file.problems() {
        let diagnostic = diagnostics::convert(&problem.diagnostic, &session.workspace.files);
        let Range { start, end } = diagnostic.range;
        if end.line < range.start.line || range.end.line < start.line {
            continue;
        }
        // A name that another file has is likelier than one that is spelled alike.
        let imports = imports::fixes(&mut session.workspace, file, problem);
        let fixes = imports.iter().chain(&problem.fixes).enumerate();
        for (index, fix) in fixes {
            let edit = Some(session.workspace_edit(&fix.edits));
            // One import may mend several names.
            if actions.iter().all(|earlier: &CodeAction| earlier.edit != edit) {
                actions.push(CodeAction {
                    title: fix.title.clone(),
                    kind: Some(CodeActionKind::QuickFix),
                    diagnostics: Some(vec![diagnostic.clone()]),
                    is_preferred: Some(index == 0),
                    edit,
                    ..CodeAction::default()
                });
            }
        }
    }
    actions
}

fn commands_at(file: File, uri: &Uri, position: Position) -> impl Iterator<Item = Command> {
    let offset = positions::offset(file.source(), position);
    let views = [(commands::SHOW_IR, "IR"), (commands::SHOW_MACHINE_CODE, "machine code")];
    let shows = file.function_at(offset).into_iter().flat_map(move |function| {
        views.map(|(name, view)| {
            command(
                &format!("Show the {view} of `{function}`"),
                name,
                [json!(uri), json!(position)],
            )
        })
    });
    // Not every editor has lenses.
    shows.chain(file.test_at(offset).map(|title| run_test(uri, title)))
}

pub fn code_lenses(session: &mut Session, params: CodeLensParams) -> Answer<Vec<CodeLens>> {
    let Some((_, source)) = session.source(&params.text_document) else { return Ok(Vec::new()) };
    let tests = outline(&source, &budget()).into_iter().filter(|item| item.kind == Kind::Test);
    Ok(Vec::from_iter(tests.map(|test| CodeLens {
        range: positions::range(&source, test.name_range),
        command: Some(run_test(&params.text_document.uri, &test.name)),
        data: None,
    })))
}

fn run_test(uri: &Uri, title: &str) -> Command {
    command("Run test", commands::RUN_TEST, [json!(uri), json!(title)])
}

fn command(title: &str, name: &str, arguments: [Value; 2]) -> Command {
    Command {
        title: title.into(),
        tooltip: None,
        command: name.into(),
        arguments: Some(arguments.into()),
    }
}
