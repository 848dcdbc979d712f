//! What is asked of a whole document, and the commands.

use serde_json::{Value, json};

use crate::editor::position;
use crate::{MAIN, apply, bytes, list, offset, project, texts};

#[test]
fn symbols_survive_syntax_errors() {
    let text = "enum E { A, B(n: Int) }\nfn f() { if {\ntest \"\" {}\nconst N: Int = ;";
    let (mut editor, at) = project(&format!("{text}\n--- lib/far.ribo\npub struct Fence {{}}"));
    let symbols = editor.request("textDocument/documentSymbol", at);
    assert_eq!(texts(list(&symbols), "name"), ["E", "f", "test \"\"", "N"]);
    assert_eq!(&text[bytes(text, &symbols[1]["range"])], "fn f() { if {");
    assert_eq!(symbols[0]["children"][1]["children"][0]["name"], "n");
    let found = editor.request("workspace/symbol", json!({ "query": "fnc" }));
    assert_eq!(texts(list(&found), "name"), ["Fence"]);
    assert_eq!(found[0]["location"]["uri"], editor.uri("lib/far.ribo"));
}

#[test]
fn formatting_changes_only_the_lines_between_the_first_and_the_last_difference() {
    let text = "// 😀\nfn f() {}\n\nfn g( a:Int ){}\n\nfn h() {}\n";
    let (mut editor, mut at) = project(text);
    at["options"] = json!({ "tabSize": 8, "insertSpaces": false });
    let edits = editor.request("textDocument/formatting", at.clone());
    assert_eq!(edits[0]["newText"], "fn g(a: Int) {}\n");
    assert_eq!(apply(text, &edits), text.replace("( a:Int )", "(a: Int) "));
    editor.edit(MAIN, 0..0, "fn (");
    assert_eq!(editor.request("textDocument/formatting", at), json!([]));
}

#[test]
fn inlay_hints_give_the_types_that_are_not_written() {
    let text = "fn f(n: Int) { let (é, b) = (\"😀\", n); let c: Int = 1; let d = lost; for i in [1.5] { [é].map(|w| w. }";
    let (mut editor, mut at) = project(text);
    at["range"] = json!({ "start": position(text, 0), "end": position(text, text.len()) });
    let hints = editor.request("textDocument/inlayHint", at);
    let shown = list(&hints).iter().map(|hint| {
        let name = text[..offset(text, &hint["position"])].chars().next_back().unwrap();
        format!("{name}{}", hint["label"].as_str().unwrap())
    });
    assert_eq!(Vec::from_iter(shown), ["é: Text", "b: Int", "i: Float", "w: Text"]);
}

#[test]
fn hints_are_asked_for_again_when_only_an_import_has_changed() {
    let (mut editor, at) = project("import lib; fn main() { let _a = lib.f(); }\n--- lib.ribo\n");
    editor.diagnostics(MAIN);
    let mut refreshes_after = |name, text| {
        editor.open(name, "");
        editor.edit(name, 0..0, text);
        editor.diagnostics(name);
        editor.request("textDocument/hover", at.clone());
        editor.received.iter().any(|it| it.0 == "workspace/inlayHint/refresh")
    };
    assert!(!refreshes_after("unrelated.ribo", "fn main() {}"));
    assert!(refreshes_after("lib.ribo", "pub fn f() -> Int { 1 }"));
}

#[test]
fn semantic_tokens_tell_names_apart_and_never_span_lines() {
    let text = "/* a\n😀 */ test \"t\" { var test = Some(N); test. }\nconst N: Int = 1;";
    let (mut editor, at) = project(text);
    let data = &editor.request("textDocument/semanticTokens/full", at)["data"];
    let (mut line, mut column, mut found) = (0, 0, Vec::new());
    for token in Vec::from_iter(list(data).iter().filter_map(Value::as_u64)).chunks(5) {
        (line, column) = (line + token[0], if token[0] == 0 { column } else { 0 } + token[1]);
        let [start, end] = [column, column + token[2]]
            .map(|it| offset(text, &json!({ "line": line, "character": it })));
        found.push((&text[start..end], token[3], token[4]));
    }
    let (ty, variant, variable, keyword, comment, string, number) = (3, 5, 8, 10, 11, 12, 13);
    let (declaration, readonly, mutable, library) = (1, 2, 4, 8);
    let expected = [
        ("/* a", comment, 0),
        ("😀 */", comment, 0),
        ("test", keyword, 0),
        ("\"t\"", string, 0),
        ("var", keyword, 0),
        ("test", variable, declaration | mutable),
        ("Some", variant, library),
        ("N", variable, readonly),
        ("test", variable, mutable),
        ("const", keyword, 0),
        ("N", variable, declaration | readonly),
        ("Int", ty, library),
        ("1", number, 0),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_lens_runs_the_unsaved_test() {
    let (mut editor, at) = project("test \"one\" {}\ntest \"two\" {}");
    let lenses = editor.request("textDocument/codeLens", at.clone());
    let params = json!({ "textDocument": at["textDocument"], "range": lenses[1]["range"], "context": { "diagnostics": [] } });
    assert_eq!(
        editor.request("textDocument/codeAction", params)[0]["command"],
        lenses[1]["command"]
    );
    assert_eq!(lenses[1]["range"]["start"]["line"], 1);
    let result = editor.request("workspace/executeCommand", lenses[1]["command"].clone());
    assert_eq!(result, json!({ "passed": true, "output": "two of 2" }));
    assert_eq!(editor.received[0].1["message"], "test `two` passed: two of 2");
    editor.edit(MAIN, 0..0, "fn f() { g }\n");
    let refusal =
        editor.try_request("workspace/executeCommand", lenses[1]["command"].clone()).unwrap_err();
    assert!(refusal.ends_with("main.ribo:1:10: unknown name `g`"), "{refusal}");
}

#[test]
fn an_action_shows_a_function_that_nothing_uses() {
    let (mut editor, at) = project("fn main() {}\nfn twice(n: Int) -> Int { 2 $0* n }");
    let range = json!({ "start": at["position"], "end": at["position"] });
    let context = json!({ "diagnostics": [], "only": ["source"] });
    let params = json!({ "textDocument": at["textDocument"], "range": range, "context": context });
    let actions = editor.request("textDocument/codeAction", params);
    assert_eq!(
        texts(list(&actions), "title"),
        ["Show the IR of `twice`", "Show the machine code of `twice`"]
    );
    editor.request("workspace/executeCommand", actions[1]["command"].clone());
    let (method, params) = &editor.received[0];
    let shown =
        std::fs::read_to_string(params["uri"].as_str().unwrap().strip_prefix("file://").unwrap());
    assert_eq!(
        (&**method, &*shown.unwrap()),
        ("window/showDocument", "MachineCode of twice: true")
    );
}
