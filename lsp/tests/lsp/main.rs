//! The server as an editor sees it: every test speaks the protocol.

mod completion;
mod diagnostics;
mod editor;
mod every_position;
mod fixes;
mod names;
mod protocol;
mod views;

use std::fs;
use std::ops::Range;

use editor::{Echo, Editor};
use serde_json::Value;

const MAIN: &str = "main.ribo";

/// Opens the start of `text` as an unsaved `main.ribo`. Each line `--- name` starts a file on disk.
/// Also gives the parameters of a request at the `$0` in the first.
fn project(text: &str) -> (Editor, Value) {
    let (mut editor, mut parts) = (Editor::start(Echo), text.split("\n--- "));
    let main = parts.next().unwrap();
    for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
        let path = editor.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    editor.open(MAIN, &main.replace("$0", ""));
    let at = editor.at(MAIN, main.find("$0").unwrap_or(0));
    (editor, at)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}

fn texts<'a>(values: &'a [Value], key: &str) -> Vec<&'a str> {
    values.iter().map(|value| value[key].as_str().unwrap()).collect()
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start
        + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(column)))
            .unwrap()
            .len()
}

fn bytes(text: &str, range: &Value) -> Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

fn apply(text: &str, edits: &Value) -> String {
    let mut edits =
        Vec::from_iter(list(edits).iter().map(|it| (bytes(text, &it["range"]), &it["newText"])));
    edits.sort_by_key(|(range, _)| range.start);
    let mut text = text.to_owned();
    for (range, new) in edits.into_iter().rev() {
        text.replace_range(range, new.as_str().unwrap());
    }
    text
}
