//! The life cycle, and messages that go wrong.

use std::io::Write;

use ribo_frontend::Compiled;
use ribo_ir::Artifact;
use ribo_lsp::{Backend, View};
use serde_json::json;

use crate::editor::Editor;
use crate::{MAIN, project};

#[test]
fn the_server_tells_whether_it_was_shut_down_before_the_exit() {
    for asks in [true, false] {
        let (mut editor, at) = project("");
        if asks {
            editor.request("shutdown", json!(null));
            assert_eq!(
                editor.try_request("textDocument/hover", at),
                Err("the server is shut down".into())
            );
        }
        editor.notify("exit", json!(null));
        assert_eq!(editor.server.join().unwrap(), asks);
    }
}

#[test]
fn a_bad_message_fails_alone() {
    let (mut editor, at) = project("fn $0main() {}\ntest \"panics\" {}");
    editor.input.write_all(b"Content-Length: 3\r\n\r\n{{{").unwrap();
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    let uri = editor.uri(MAIN);
    for (method, params, expected) in [
        ("textDocument/guess", json!({}), "there is no method `textDocument/guess`"),
        ("textDocument/hover", json!({}), "missing field"),
        ("workspace/executeCommand", json!({ "command": "ribo.showIr" }), "wrong arguments"),
        (
            "workspace/executeCommand",
            json!({ "command": "ribo.runTest", "arguments": [uri, "x"] }),
            "there is no test `x`",
        ),
        (
            "workspace/executeCommand",
            json!({ "command": "ribo.runTest", "arguments": [uri, "panics"] }),
            "this is a bug in ribo",
        ),
    ] {
        let refusal = editor.try_request(method, params).unwrap_err();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
    let nowhere = json!({ "line": 99, "character": 99 });
    for uri in [uri, editor.uri("absent.ribo"), editor.uri("")] {
        let params = json!({ "textDocument": { "uri": uri }, "position": nowhere });
        assert_eq!(editor.request("textDocument/hover", params), json!(null));
    }
    assert!(editor.request("textDocument/hover", at).is_object());
}

struct Broken;

impl Backend for Broken {
    fn run_test(&self, _: Compiled, _: &str) -> Result<String, String> {
        unreachable!()
    }

    fn show(&self, _: Artifact, _: &str, _: View) -> Result<String, String> {
        unreachable!()
    }

    fn library_manual(&self) -> &str {
        panic!("no manual")
    }
}

#[test]
fn a_panic_fails_only_its_request() {
    let mut editor = Editor::start(Broken);
    editor.open(MAIN, "fn main() { print(1); }");
    let refusal = editor.try_request("textDocument/hover", editor.at(MAIN, 13));
    assert_eq!(refusal, Err("this is a bug in ribo: no manual".into()));
    assert!(editor.request("textDocument/hover", editor.at(MAIN, 4)).is_object());
}
