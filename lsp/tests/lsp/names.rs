//! Hover, definition, references and rename.

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::{MAIN, apply, bytes, list, project};

const GEO: &str = "
--- geo.ribo
// Plane geometry.

/// A place.
/// In metres.
pub struct Point {
    /// Eastwards.
    x: Int,
    y: Int,
}
pub type Spot = Point;
pub enum Shape { Dot(Point), Empty }
pub fn norm(p: Point) -> Int { let Point(x:, y:) = p; x + y }
--- other.ribo
import geo.{norm as size, Point}; pub fn f(x: Int) -> Int { size(Point(x:, y: 1)) }";

#[test]
fn hover_gives_types_comments_and_effects() {
    for (code, expected) in [
        ("fn f() { var $0a = [1.5]; a. }", "var a: [Float]"),
        ("fn f() { [\"a\"].map(|w$0| w", "w: Text"),
        ("fn f() { print((1, true)$0.1); }", "Bool"),
        ("fn f(p: geo.Point) { p.x$0 }", "x: Int|Eastwards."),
        (
            "fn f(p: geo.Po$0int) {}",
            "struct Point {\n    x: Int,\n    y: Int,\n}|A place.\nIn metres.",
        ),
        ("fn f(p: geo.Sp$0ot) {}", "type Spot = geo.Point"),
        ("fn f(p: g$0eo.Spot) {}", "import geo|Plane geometry."),
        ("fn f() { geo.Do$0t }", "geo.Shape.Dot(geo.Point)"),
        ("const $0N: Int = 3 * 4;", "const N: Int = 3 * 4"),
        ("fn f(p: geo.Point) { p.no$0rm() }", "fn norm(p: geo.Point) -> Int|No effects."),
        (
            "input n: Int at \"a/n\"; extern \"h\" fn e(); fn g() { print(n); e(); }\n// Does all.\nfn $0f<T>(inout t: T) { g(); store(\"b\", 1); }",
            "fn f<T>(inout t: T)|Does all.|Effects: calls `h`, prints, reads `a/n` and writes to the tree.",
        ),
        (
            "fn $0f(g: fn()) { g(); }",
            "fn f(g: fn())|No effects but those of the functions that it is given.",
        ),
    ] {
        let (mut editor, at) = project(&format!("import geo;\n{code}{GEO}"));
        let hover = editor.request("textDocument/hover", at);
        let text = hover["contents"]["value"].as_str().unwrap_or_else(|| panic!("{code}"));
        assert_eq!(
            text.replace("```ribo\n", "").replace("\n```", "").replace("\n\n", "|"),
            expected
        );
    }
}

/// Each location as its file's name, its line and the text that it covers.
fn located(editor: &Editor, locations: &Value) -> String {
    let places = list(locations).iter().map(|location| {
        let name = location["uri"].as_str().unwrap().strip_prefix(&editor.uri("")).unwrap();
        let (text, range) = (editor.text(name), &location["range"]);
        format!("{name}:{}:{}", range["start"]["line"], &text[bytes(&text, range)])
    });
    Vec::from_iter(places).join(" ")
}

#[test]
fn definitions_are_found_across_files() {
    for (method, code, expected) in [
        ("definition", "fn f(p: geo.Point) { p.no$0rm( }", "geo.ribo:11:norm"),
        ("definition", "fn f() { geo.Spot(y$0: 1) }", "geo.ribo:7:y"),
        ("definition", "fn f() { ge$0o.Empty }", "geo.ribo:0:"),
        (
            "definition",
            "fn f(s: geo.Shape) { match s { geo.Shape.Em$0pty => } }",
            "geo.ribo:10:Empty",
        ),
        ("definition", "fn f<T>() {}\nfn g<T>(\nt: $0T) {}", "main.ribo:2:T"),
        ("definition", "fn f(a: Int) {\nlet a = a;\n$0a = 1; }", "main.ribo:2:a"),
        ("typeDefinition", "fn f($0a: [geo.Spot]) {}", "geo.ribo:4:Point"),
    ] {
        let (mut editor, at) = project(&format!("import geo;\n{code}{GEO}"));
        let found = editor.request(&format!("textDocument/{method}"), at);
        assert_eq!(located(&editor, &found), expected, "{code}");
    }
}

#[test]
fn a_definition_in_the_library_is_shown_in_a_copy_of_its_source() {
    let (mut editor, at) = project("fn f() { [1].is_em$0pty() }");
    let location = &editor.request("textDocument/definition", at)[0];
    let text =
        std::fs::read_to_string(location["uri"].as_str().unwrap().strip_prefix("file://").unwrap())
            .unwrap();
    assert!(text[bytes(&text, &location["range"]).start..].starts_with("is_empty<T>("));

    // It is no program, also for a second server.
    let (mut other, uri) = (project("").0, location["uri"].as_str().unwrap());
    other.open(uri, &text);
    let mut at = other.at(uri, 0);
    at["position"] = location["range"]["start"].clone();
    assert_eq!(other.request("textDocument/hover", at.clone()), json!(null));
    assert_ne!(list(&other.request("textDocument/semanticTokens/full", at)["data"]).len(), 0);
}

#[test]
fn references_include_files_that_are_neither_open_nor_imported() {
    let (mut editor, mut at) =
        project(&format!("import geo; fn norm(p: geo.Point) {{ geo.no$0rm(p); }}{GEO}"));
    let uses = "main.ribo:0:norm other.ribo:0:norm other.ribo:0:size other.ribo:0:size";
    for (includes, expected) in [(false, uses.into()), (true, format!("geo.ribo:11:norm {uses}"))] {
        at["context"] = json!({ "includeDeclaration": includes });
        let found = editor.request("textDocument/references", at.clone());
        assert_eq!(located(&editor, &found), expected);
    }
    assert_eq!(list(&editor.request("textDocument/documentHighlight", at)).len(), 1);
}

#[test]
fn without_a_workspace_folder_every_program_that_holds_the_file_is_searched() {
    let (mut editor, _) = project(
        "\n--- shop/tax.ribo\npub fn rate() {}
--- shop/cart.ribo\nimport tax.{rate};
--- app.ribo\nimport web.page;
--- web/page.ribo\nimport shop.tax.{rate};
--- alone.ribo\nfn rate() {}",
    );
    let event = json!({ "added": [], "removed": [{ "uri": editor.uri("") }] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    let mut at = editor.at("shop/tax.ribo", "pub fn r".len());
    at["context"] = json!({ "includeDeclaration": false });
    let found = editor.request("textDocument/references", at);
    assert_eq!(located(&editor, &found), "shop/cart.ribo:0:rate web/page.ribo:0:rate");
}

/// The lines that a rename changes, as they are afterwards.
fn renamed(code: &str, new: &str) -> Result<String, String> {
    let (mut editor, mut at) = project(&format!("{code}{GEO}"));
    editor.try_request("textDocument/prepareRename", at.clone())?;
    at["newName"] = new.into();
    let edit = editor.try_request("textDocument/rename", at)?;
    let mut changed = Vec::new();
    for name in [MAIN, "geo.ribo", "other.ribo"] {
        let before = editor.text(name);
        let after = apply(&before, &edit["changes"][editor.uri(name)]);
        changed.extend(
            after
                .lines()
                .zip(before.lines())
                .filter(|(a, b)| a != b)
                .map(|it| it.0.trim().to_owned()),
        );
    }
    Ok(changed.join("\n"))
}

#[test]
fn rename_keeps_shorthands_and_aliases_right() {
    for (code, new, expected) in [
        (
            "import geo; pub fn f(p: geo.Point) -> Int { p.$0x }",
            "east",
            "import geo; pub fn f(p: geo.Point) -> Int { p.east }\neast: Int,\n\
             pub fn norm(p: Point) -> Int { let Point(east: x, y:) = p; x + y }\n\
             import geo.{norm as size, Point}; pub fn f(x: Int) -> Int { size(Point(east: x, y: 1)) }",
        ),
        (
            "import geo.{norm}; pub fn f() { print($0norm); }",
            "length",
            "import geo.{length}; pub fn f() { print(length); }\n\
             pub fn length(p: Point) -> Int { let Point(x:, y:) = p; x + y }\n\
             import geo.{length as size, Point}; pub fn f(x: Int) -> Int { size(Point(x:, y: 1)) }",
        ),
        (
            "import geo; fn f() { geo.Sp$0ot(x: 1, y: 2) }",
            "Site",
            "import geo; fn f() { geo.Site(x: 1, y: 2) }\npub type Site = Point;",
        ),
        (
            "import geo; fn f($0x: Int) { geo.Point(x:, y: x) }",
            "a",
            "import geo; fn f(a: Int) { geo.Point(x: a, y: a) }",
        ),
        (
            "import geo.{norm as size}; fn f() { $0size }",
            "s",
            "import geo.{norm as s}; fn f() { s }",
        ),
        (
            "import geo as g; fn f(p: $0g.Point) { g.Empty }",
            "h",
            "import geo as h; fn f(p: h.Point) { h.Empty }",
        ),
        ("fn f<$0T>(t: T) {} fn g<T>() {}", "U", "fn f<U>(t: U) {} fn g<T>() {}"),
        (
            "fn f() { let Ok($0a) | Err(a) = Ok(1); \"${a}\". }",
            "é",
            "fn f() { let Ok(é) | Err(é) = Ok(1); \"${é}\". }",
        ),
    ] {
        assert_eq!(renamed(code, new).as_deref(), Ok(expected));
    }
}

#[test]
fn rename_refuses_what_would_change_the_program() {
    for (code, new, expected) in [
        (
            "fn f(a: Int) -> Int { let $0b = 1; a + b }",
            "a",
            "`a` would be confused with another name in main.ribo",
        ),
        ("fn $0f() {} fn g() {}", "g", "`g` would be confused with another name in main.ribo"),
        (
            "import geo; fn f() { geo.$0Point }",
            "Shape",
            "`Shape` would be confused with another name in geo.ribo",
        ),
        ("fn $0f() {}", "match", "`match` is not a name"),
        ("fn $0f() {}", "a b", "`a b` is not a name"),
        ("fn $0f() {}", "F", "this name must not start with a capital"),
        ("fn f() { $0print(1); }", "say", "`print` belongs to ribo's library"),
        (
            "import $0geo;",
            "g",
            "a module has the name of its file: rename that, or import it with `as`",
        ),
    ] {
        assert_eq!(renamed(code, new), Err(expected.into()));
    }
}
