//! What the editor offers to do at a place: quick fixes, showing a function's code, running a test.

use std::path::Path;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeLens, CodeLensParams, Command, Uri,
};
use ribo_frontend::analysis::{Kind, outline};
use serde_json::{Value, json};

use super::{Answer, Session, commands, diagnostics};
use crate::files::path_of;
use crate::positions;
use crate::workspace::budget;

pub fn code_actions(session: &mut Session, params: CodeActionParams) -> Answer<Vec<CodeAction>> {
    let (document, path) = (&params.text_document, path_of(&params.text_document.uri));
    let Some((range, function)) = session.ask(document, |file| {
        let range = positions::offsets(file.source(), params.range);
        (range.clone(), file.function_at(range.start).map(str::to_owned))
    }) else {
        return Ok(Vec::new());
    };
    let (analysis, mut actions) = (session.workspace.analysis(&path), Vec::new());
    for problem in analysis.problems() {
        // An editor shows a diagnostic for its whole line, and a missing `;` has no width at all.
        let is_here = problem.diagnostic.labels.first().is_some_and(|label| {
            let [ours, asked] = [&label.range, &range]
                .map(|it| [it.start, it.end].map(|at| label.source.line_index(at)));
            Path::new(label.source.name()) == path && ours[0] <= asked[1] && asked[0] <= ours[1]
        });
        let fixes = problem.fixes.iter().enumerate().filter(|_| is_here);
        actions.extend(fixes.map(|(index, fix)| CodeAction {
            title: fix.title.clone(),
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![diagnostics::convert(
                &problem.diagnostic,
                &session.workspace.files,
            )]),
            is_preferred: Some(index == 0),
            edit: Some(session.workspace_edit(&fix.edits)),
            ..CodeAction::default()
        }));
    }
    let mut offered = Vec::new();
    for (name, view) in [(commands::SHOW_IR, "IR"), (commands::SHOW_MACHINE_CODE, "machine code")] {
        let arguments = || [json!(document.uri), json!(params.range.start)];
        offered.extend(
            function
                .iter()
                .map(|it| command(&format!("Show the {view} of `{it}`"), name, arguments())),
        );
    }
    // Not every editor has lenses.
    let title = analysis.file(&path).and_then(|file| file.test_at(range.start));
    offered.extend(title.map(|title| run_test(&document.uri, title)));
    actions.extend(offered.into_iter().map(|command| CodeAction {
        title: command.title.clone(),
        kind: Some(CodeActionKind::Source),
        command: Some(command),
        ..CodeAction::default()
    }));
    let is_wanted =
        |kind: &CodeActionKind| params.context.only.as_ref().is_none_or(|only| only.contains(kind));
    actions.retain(|action| action.kind.as_ref().is_some_and(is_wanted));
    Ok(actions)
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
