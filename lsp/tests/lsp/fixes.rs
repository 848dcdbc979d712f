//! Each quick fix gives the text that the help describes, and that text has no such diagnostic.

use serde_json::json;

use crate::{MAIN, apply, list, project, texts};

const OTHERS: &str =
    "\n--- geo.ribo\npub enum Side { Left, Right } pub fn f() {} pub fn g() {} fn hidden() {}
--- maps/roads.ribo
pub struct Road {} pub fn f() {}
--- user.ribo
import main; pub fn f() {}";

#[test]
fn a_fix_removes_its_diagnostic() {
    for (title, before, after) in [
        (
            "Change to `count`",
            "pub fn f(count: Int) -> Int { cont }",
            "pub fn f(count: Int) -> Int { count }",
        ),
        ("Change to `Text`", "pub fn f(_a: String) {}", "pub fn f(_a: Text) {}"),
        ("Change to `len`", "pub fn f() -> Int { [1].size() }", "pub fn f() -> Int { [1].len() }"),
        ("Call the method", "pub fn f() -> Int { [1].length }", "pub fn f() -> Int { [1].len() }"),
        (
            "Add `;`",
            "pub fn f() {\n    print(1)\n    print(2);\n}",
            "pub fn f() {\n    print(1);\n    print(2);\n}",
        ),
        ("Remove the `;`", "pub fn f() -> Int { (1) ; }", "pub fn f() -> Int { (1)  }"),
        ("Mark it as unused with `_`", "pub fn f(a: Int) {}", "pub fn f(_a: Int) {}"),
        (
            "Mark it as unused with `_`",
            "pub struct P { x: Int } pub fn f(P(x:): P) {}",
            "pub struct P { x: Int } pub fn f(P(x: _): P) {}",
        ),
        ("Remove the import", "import geo;\npub fn f() {}", "pub fn f() {}"),
        (
            "Remove the import",
            "import geo.{f as e, g}; fn main() { g(); }",
            "import geo.{g}; fn main() { g(); }",
        ),
        (
            "Remove the import",
            "import geo.{f, g}; fn main() { f(); }",
            "import geo.{f}; fn main() { f(); }",
        ),
        ("Remove the function", "fn f() {\n}\nfn main() {}", "fn main() {}"),
        ("Export it with `pub`", "struct P {}", "pub struct P {}"),
        (
            "Import `geo`",
            "// Runs.\nfn main() { geo.f(); }",
            "import geo;\n\n// Runs.\nfn main() { geo.f(); }",
        ),
        (
            "Import `maps.roads`",
            "pub fn f(_a: roads.Road) {}",
            "import maps.roads;\n\npub fn f(_a: roads.Road) {}",
        ),
        (
            "Import `maps.roads.{Road}`",
            "// Maps.\nimport geo;\npub fn f(_a: Road) { geo.f(); }",
            "// Maps.\nimport maps.roads.{Road};\nimport geo;\npub fn f(_a: Road) { geo.f(); }",
        ),
        (
            "Change to `B.X`",
            "pub enum A { X } pub enum B { X } fn main() { print(X); }",
            "pub enum A { X } pub enum B { X } fn main() { print(B.X); }",
        ),
        (
            "Write `++`",
            "pub fn f(a: Text) -> Text { (a) + a }",
            "pub fn f(a: Text) -> Text { (a) ++ a }",
        ),
        (
            "Write `++`",
            "pub fn f(inout a: [Int]) { a += [1]; }",
            "pub fn f(inout a: [Int]) { a ++= [1]; }",
        ),
        (
            "Write `var`",
            "fn main() { let mut a = 1; a += 1; print(a); }",
            "fn main() { var a = 1; a += 1; print(a); }",
        ),
        ("Write `fn`", "function main() {}", "fn main() {}"),
        ("Write `.`", "fn main() { print(Int::MAX); }", "fn main() { print(Int.MAX); }"),
        ("Write `->`", "fn main(): Int { 1 }", "fn main() -> Int { 1 }"),
        ("Write `+= 1`", "pub fn f(inout a: Int) { a++; }", "pub fn f(inout a: Int) { a += 1; }"),
        ("Write `&&`", "pub fn f(a: Bool) { if a and a {} }", "pub fn f(a: Bool) { if a && a {} }"),
        ("Write `||`", "pub fn f(a: Bool) { if a or a {} }", "pub fn f(a: Bool) { if a || a {} }"),
        ("Write `==`", "pub fn f(a: Int) { if a = 1 {} }", "pub fn f(a: Int) { if a == 1 {} }"),
        (
            "Write `else if`",
            "pub fn f(a: Bool) { if a {} elif a {} }",
            "pub fn f(a: Bool) { if a {} else if a {} }",
        ),
        ("Write `,`", "pub struct P { x: Int; y: Int }", "pub struct P { x: Int, y: Int }"),
        ("Leave it out", "fn main() { print!(1); }", "fn main() { print(1); }"),
        (
            "Declare it with `var`",
            "pub fn f() -> Int { let (a, _) = (1, 2); a += 1; a }",
            "pub fn f() -> Int { var (a, _) = (1, 2); a += 1; a }",
        ),
        (
            "Declare it with `var`",
            "pub fn f(a: Int) -> Int { a += 1; a }",
            "pub fn f(var a: Int) -> Int { a += 1; a }",
        ),
        (
            "Pass it with `&`",
            "pub fn f(inout a: Int) { f(a); }",
            "pub fn f(inout a: Int) { f(&a); }",
        ),
        ("Remove the `&`", "pub fn f(var a: Int) { f(&a); }", "pub fn f(var a: Int) { f(a); }"),
        (
            "Write `Some(…)`",
            "pub fn f() -> Option<Text> { \"a\" }",
            "pub fn f() -> Option<Text> { Some(\"a\") }",
        ),
        ("Write `….0`", "pub fn f() -> Float { 2 }", "pub fn f() -> Float { 2.0 }"),
        (
            "Write `… as Float`",
            "pub fn f(a: Int) -> Float { a }",
            "pub fn f(a: Int) -> Float { a as Float }",
        ),
        (
            "Write `(…).to_text()`",
            "pub fn f(a: Int) -> Text { a + 1 }",
            "pub fn f(a: Int) -> Text { (a + 1).to_text() }",
        ),
        (
            "Discard it with `let _ =`",
            "pub fn f() { range(2); }",
            "pub fn f() { let _ = range(2); }",
        ),
        (
            "Assign the result to the receiver",
            "pub fn f(inout a: [Int]) { a.push(1); }",
            "pub fn f(inout a: [Int]) { a = a.push(1); }",
        ),
        (
            "Add the missing fields",
            "pub struct P { x: Int, y: Int } pub fn f() -> P { P(x: 1) }",
            "pub struct P { x: Int, y: Int } pub fn f() -> P { P(x: 1, y: fail(\"todo\")) }",
        ),
        (
            "Ignore the other fields",
            "pub struct P { x: Int, y: Int } pub fn f(P(x: _): P) {}",
            "pub struct P { x: Int, y: Int } pub fn f(P(x: _, ..): P) {}",
        ),
        (
            "Add the missing arms",
            "pub fn f(a: Option<Int>) {\n    match a {\n        None => () // Empty.\n    }\n}",
            "pub fn f(a: Option<Int>) {\n    match a {\n        None => (), // Empty.\n        Some(_) => fail(\"todo\"),\n    }\n}",
        ),
        (
            "Add the missing arms",
            "import geo; pub fn f(a: geo.Side) { match a { geo.Left => () } }",
            "import geo; pub fn f(a: geo.Side) { match a { geo.Left => (),\n    geo.Side.Right => fail(\"todo\"),\n} }",
        ),
    ] {
        let (mut editor, at) = project(&format!("{before}{OTHERS}"));
        let found = editor.diagnostics(MAIN);
        let context = json!({ "diagnostics": [], "only": ["quickfix"] });
        let params = json!({ "textDocument": at["textDocument"], "range": found[0]["range"], "context": context });
        let actions = editor.request("textDocument/codeAction", params);
        let action = list(&actions).iter().find(|it| it["title"] == title);
        let action = action.unwrap_or_else(|| panic!("{before}: {actions}"));
        assert_eq!(apply(before, &action["edit"]["changes"][editor.uri(MAIN)]), after);
        editor.edit(MAIN, 0..before.len(), after);
        assert_eq!(editor.diagnostics(MAIN), [json!(null); 0], "{after}");
    }
}

#[test]
fn a_fix_may_change_another_file() {
    let (mut editor, at) = project(&format!("import geo; fn main() {{ geo.hid$0den(); }}{OTHERS}"));
    let range = json!({ "start": at["position"], "end": at["position"] });
    let params = json!({ "textDocument": at["textDocument"], "range": range, "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", params);
    let changed =
        apply(&editor.text("geo.ribo"), &actions[0]["edit"]["changes"][editor.uri("geo.ribo")]);
    assert!(changed.ends_with("pub fn hidden() {}"), "{changed}");
}

#[test]
fn only_imports_that_would_work_are_offered() {
    for (body, expected) in [
        ("f();", "Import `geo.{f}`, Import `maps.roads.{f}`"),
        ("geo.f(); geo.g();", "Import `geo`"),
        ("hidden();", ""),
        ("nowhere.f();", ""),
        ("user.f();", ""),
        ("Option.Road", ""),
    ] {
        let (mut editor, at) = project(&format!("fn main() {{ {body} }}{OTHERS}"));
        let range = editor.diagnostics(MAIN)[0]["range"].clone();
        let params = json!({ "textDocument": at["textDocument"], "range": range, "context": { "diagnostics": [] } });
        let actions = editor.request("textDocument/codeAction", params);
        let mut titles = texts(list(&actions), "title");
        titles.retain(|it| it.starts_with("Import"));
        assert_eq!(titles.join(", "), expected, "{body}");
    }
}
