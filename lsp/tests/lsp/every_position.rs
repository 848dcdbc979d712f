//! Edits the examples everywhere, and asks everything at each edit. No request may fail, and the
//! server must report each error that `ribo check` does.

use std::collections::HashSet;
use std::path::Path;

use ribo_frontend::analysis::{Analysis, Kind};
use serde_json::json;

use crate::editor::{Echo, Editor, position};
use crate::{MAIN, bytes, list, offset, texts};

const TYPED: [&str; 16] =
    [".", "(", "\"", "{", "}", "x", ",", " ", "${", "|", ")", "😀", ":", "/*", "<", "\nfn "];

#[test]
fn a_sample_of_the_positions_of_the_examples() {
    edit_examples(149);
}

#[test]
#[ignore = "it takes minutes without optimisation"]
fn every_position_of_the_examples() {
    edit_examples(1);
}

#[test]
fn a_name_of_the_examples_is_offered_before_the_rest_of_its_line_is_written() {
    let (mut editor, mut asked) = (Editor::start(Echo), HashSet::new());
    for text in examples() {
        let root = Path::new(MAIN);
        let analysis = Analysis::new(root, &mut |_| Ok(text.clone().into()), &Default::default());
        for it in analysis.file(root).unwrap().highlights() {
            let (name, end) = (&text[it.range.clone()], it.range.end);
            let is_use = !it.is_declaration
                && !matches!(it.kind, Kind::Keyword | Kind::Comment | Kind::Text | Kind::Number);
            // One name of each kind between the same two signs is enough.
            let signs =
                (text[..it.range.start].trim_end().chars().last(), text[end..].chars().next());
            if is_use && asked.insert((it.kind as u8, signs)) {
                let line_end = end + text[end..].find('\n').unwrap();
                editor.open(MAIN, &[&text[..end], &text[line_end..]].concat());
                let found = editor.request("textDocument/completion", editor.at(MAIN, end));
                assert!(texts(list(&found["items"]), "label").contains(&name), "{}", &text[..end]);
            }
        }
    }
    assert!(asked.len() > 100);
}

fn examples() -> impl Iterator<Item = String> {
    let folder = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"));
    let files = folder.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|path| path.extension().is_some_and(|it| it == "ribo"));
    sources.map(|path| std::fs::read_to_string(path).unwrap())
}

fn edit_examples(stride: usize) {
    let (mut editor, mut count) = (Editor::start(Echo), 0);
    editor.open(MAIN, "");
    for text in examples() {
        editor.edit(MAIN, 0..editor.text(MAIN).len(), &text);
        for (at, character) in text.char_indices().step_by(stride) {
            count += 1;
            let next = at + character.len_utf8();
            let line_end = text[at..].find('\n').map_or(text.len(), |end| at + end);
            // In turn: typing, deleting, a line that is half written, and a file that is.
            let (range, new) = match count % 4 {
                0 => (at..at, TYPED[count / 4 % TYPED.len()]),
                1 => (at..next, ""),
                2 => (at..line_end, ""),
                _ => (at..text.len(), ""),
            };
            editor.edit(MAIN, range.clone(), new);
            ask_everything(&mut editor, at + new.len());
            editor.edit(MAIN, at..at + new.len(), &text[range]);
        }
    }
    assert!(count >= 4 * TYPED.len());
}

fn ask_everything(editor: &mut Editor, cursor: usize) {
    let (text, mut params) = (editor.text(MAIN), editor.at(MAIN, cursor));
    params["range"] = json!({ "start": position(&text, 0), "end": position(&text, text.len()) });
    params["context"] = json!({ "diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
    params["newName"] = "fresh".into();

    let published = editor.diagnostics(MAIN);
    let read = |path: &Path| {
        if path == MAIN { Ok(text.clone()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    };
    for expected in ribo_frontend::check(Path::new(MAIN), read, &Default::default()) {
        let is_it = |it: &serde_json::Value| {
            it["message"].as_str().unwrap().starts_with(&expected.message)
                && offset(&text, &it["range"]["start"]) == expected.labels[0].range.start
        };
        assert!(published.iter().any(is_it), "{text}\n{expected}\n{published:#?}");
    }
    for method in [
        "completion",
        "signatureHelp",
        "hover",
        "definition",
        "typeDefinition",
        "references",
        "codeAction",
        "codeLens",
        "inlayHint",
        "semanticTokens/full",
    ] {
        let answer = editor.try_request(&format!("textDocument/{method}"), params.clone());
        assert!(answer.is_ok(), "{text}\n{method} at {cursor}: {answer:?}");
    }
    // An editor refuses all symbols if one's name lies outside it.
    for symbol in list(&editor.request("textDocument/documentSymbol", params.clone())) {
        let [whole, name] = ["range", "selectionRange"].map(|key| bytes(&text, &symbol[key]));
        assert!(whole.start <= name.start && name.end <= whole.end, "{text}\n{symbol}");
    }
    let refusal = editor.try_request("textDocument/rename", params).err().unwrap_or_default();
    assert!(
        !refusal.contains("bug") && !refusal.contains("confused"),
        "{text}\nat {cursor}: {refusal}"
    );
}
