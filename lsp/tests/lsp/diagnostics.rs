//! Diagnostics follow the texts in the editor, and those on disk.

use serde_json::json;

use crate::{MAIN, bytes, list, project, texts};

#[test]
fn columns_count_utf16_units_in_both_directions() {
    let text = "fn main() {\r\n    print(\"😀é\"); print(totl);\r\n}\r\nfn total() {}";
    let (mut editor, _) = project(text);
    let found = editor.diagnostics(MAIN);
    let range =
        json!({ "start": { "line": 1, "character": 24 }, "end": { "line": 1, "character": 28 } });
    assert_eq!((&found[0]["range"], &found[0]["code"]), (&range, &json!("unknown_name")));
    assert_eq!(
        found[0]["message"],
        "unknown name `totl`\nnot in scope\nhelp: did you mean `total`?"
    );
    editor.edit(MAIN, bytes(text, &range), "total()");
    assert_eq!(editor.diagnostics(MAIN), [json!(null); 0]);
}

#[test]
fn a_syntax_error_hides_only_the_errors_that_it_may_have_caused() {
    let other = "\nfn other() -> Int { true }";
    for (code, expected) in [
        (
            "fn main() {\n    let a: Int = true;\n    let b = a.;\n    print(c);\n}",
            "type_mismatch syntax type_mismatch",
        ),
        ("fn main() {\n    if true {\n        print(1);\n}", "unclosed type_mismatch"),
        ("fn main() { helper(1, 2); }\nfn helper(a: Int, {}", "syntax"),
        ("fn main() { print(\"a); }", "unclosed"),
        ("import gone; fn main() { gone.f(); }", "unreadable"),
    ] {
        let (mut editor, _) = project(&format!("{code}{other}"));
        assert_eq!(texts(&editor.diagnostics(MAIN), "code").join(" "), expected, "{code}");
    }
}

#[test]
fn an_importer_sees_the_unsaved_text_and_after_closing_the_saved_one() {
    let (mut editor, _) =
        project("import lib; fn main() -> Int { lib.f() }\n--- lib.ribo\npub fn f() -> Int { 1 }");
    assert!(editor.diagnostics(MAIN).is_empty());
    editor.open("lib.ribo", "pub fn f() -> Bool { true }");
    let found = editor.diagnostics_once(MAIN, |it| !list(&it["diagnostics"]).is_empty());
    assert_eq!(texts(&found, "code"), ["type_mismatch"]);
    editor.notify(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.uri("lib.ribo") } }),
    );
    editor.diagnostics_once(MAIN, |it| list(&it["diagnostics"]).is_empty());
}

#[test]
fn an_error_in_a_file_that_is_not_open_is_shown_there_until_it_is_mended() {
    let (mut editor, _) =
        project("import lib; fn main() { lib.f(); }\n--- lib.ribo\npub fn f() { g(); }");
    assert_eq!(texts(&editor.diagnostics_once("lib.ribo", |_| true), "code"), ["unknown_name"]);
    let mention = &editor.diagnostics(MAIN)[0];
    assert_eq!(
        (&mention["message"], bytes(&editor.text(MAIN), &mention["range"])),
        (&json!("lib.ribo has errors"), 7..10)
    );
    std::fs::write(editor.folder.path().join("lib.ribo"), "pub fn f() {}").unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    editor.diagnostics_once("lib.ribo", |it| list(&it["diagnostics"]).is_empty());
}

#[test]
fn an_import_is_also_found_beside_the_root_file() {
    let (mut editor, _) =
        project("import sub.lib; fn main() { lib.f(); }\n--- util.ribo\npub fn g() {}");
    editor.open("sub/lib.ribo", "import util; pub fn f() { util.g(); }");
    assert_eq!(editor.diagnostics("sub/lib.ribo"), [json!(null); 0]);
    let found = editor.request("textDocument/completion", editor.at("sub/lib.ribo", 31));
    assert_eq!(texts(list(&found["items"]), "label"), ["g"]);
}

#[test]
fn a_document_needs_no_file() {
    let (mut editor, _) = project("");
    editor.open("untitled:Untitled-1", "fn main() { let a = 1; }");
    let found = editor.diagnostics("untitled:Untitled-1");
    assert_eq!((&found[0]["severity"], &found[0]["tags"]), (&json!(2), &json!([1])));
    assert_eq!(found[0]["range"]["start"]["character"], 16);
}
