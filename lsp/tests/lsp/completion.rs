//! Completion and signature help, mostly in code that does not parse.

use crate::{bytes, list, project, texts};

const ITEMS: &str = "
struct Point { x: Int, y: Int, tag: Text }
enum Shape { Dot, Line(Point, Point), Box(corner: Point, size: Int) }
fn moved(point: Point, by: Int) -> Point { point }
fn shout(text: Text) -> Text { text }
--- geo.ribo
pub enum Side { Left, Right }
pub struct Plot { area: Int }
pub fn plot() -> Plot { Plot(area: 1) }
pub fn rent(plot: Plot) -> Int { secret() }
fn secret() -> Int { 1 }
--- maps/roads.ribo
pub const LANES: Int = 2;";

fn offered(code: &str) -> Vec<String> {
    let (mut editor, at) = project(&format!("{code}{ITEMS}"));
    let mut items = list(&editor.request("textDocument/completion", at)["items"]).to_vec();
    items.sort_by_key(|item| item["sortText"].to_string());
    texts(&items, "label").into_iter().map(Into::into).collect()
}

#[test]
fn members_follow_the_receiver_however_unfinished_its_surroundings() {
    for body in [
        "p.$0 }",
        "p.$0",
        "let a = p.$0\n    print(a); }",
        "print(moved(p.$0\n}",
        "if p.$0\n    print(1);\n}",
        "match p.$0 }",
        "for i in 0..p.$0 }",
        "[p].map(|it| it.$0 }",
        "print(\"at ${p.$0}\"); }",
        "print(\"at ${p.$0\n}",
        "let s = \"open;\n    p.$0 }",
        "let = ; 1 < 2 < 3; @ ; p.$0 }",
        "var all = []; all[0].$0; all = all.push(p); }",
        "if true { if true {\n    moved(p, 1).$0\n}",
    ] {
        let found = offered(&format!("fn f(p: Point) {{ {body}"));
        assert_eq!(found.join(" "), "tag x y f moved clamp max min to_json to_text", "{body}");
    }
}

#[test]
fn each_place_has_its_own_names() {
    for (code, expected) in [
        ("fn f() { Shape.$0 }", "Box Dot Line"),
        ("fn f() { Int.$0 }", "MAX MIN"),
        ("fn f() { (1, 2).$0 }", "0 1 clamp max min to_json to_text"),
        ("fn f() { \"a\".sho$0 }", "shout"),
        ("fn f() { Point(x: 1, $0) }", "tag y"),
        ("fn f(s: Shape) { match s { Dot => 1, $0 } }", "Box Dot Line"),
        ("fn f(s: Shape) { match s { Box(size:, $0) => 1 } }", "corner"),
        ("fn f(s: Option<Shape>) { if let Some(Li$0) = s {} }", "Line"),
        ("fn f() { if let Som$0 }", "Some"),
        ("fn f() {\n    let Poi$0\n    print(1);\n}", "Point"),
        (
            "const LOW: Int = 1; const LOWER: Int = LOW - 1; fn f(n: Int) { match n { LOW$0 } }",
            "LOW",
        ),
        ("fn f() { let $0 }", ""),
        ("fn f() { // p$0\n}", ""),
        ("fn f() { \"p$0\" }", ""),
        ("fn $0", ""),
        ("fn f<Pot>(a: Pot$0", "Pot Point"),
        ("struct S { a: [Sha$0 }", "Shape"),
        ("fn f() {}\nimp$0", "import"),
        ("fn f() { { let apple = 1; } let apply = 2; app$0; let appear = 3; }", "apply"),
        ("import $0", "geo maps"),
        ("import maps.$0", "roads"),
        ("import geo.{Pl$0", "Plot plot"),
        ("import geo; fn f() { geo.$0 }", "Left Plot Right Side plot rent"),
        ("import geo; fn f(a: geo.$0) {}", "Plot Side"),
        ("import geo; fn f() { geo.plot().re$0 }", "rent area"),
        ("import geo; fn f(s: geo.Side) { match s { $0 } }", "geo.Side.Left geo.Side.Right"),
        ("import nowhere; fn f(p: Point) { p.ta$0 }", "tag"),
    ] {
        assert_eq!(offered(code).join(" "), expected, "{code}");
    }
}

#[test]
fn what_has_the_expected_type_comes_first() {
    let found = offered("fn f(a: Int, z: Point) { moved($0");
    assert_eq!(found[..4], ["z", "Point", "moved", "a"]);
    assert!(["print", "Some", "match"].iter().all(|name| found.iter().any(|it| it == name)));
}

#[test]
fn a_long_list_is_cut_after_the_names_that_start_as_typed() {
    let others = String::from_iter((0..300).map(|it| format!("fn a_print{it}() {{}}\n")));
    let (mut editor, at) = project(&format!("fn f() {{ prin$0 }}\n{others}"));
    let found = editor.request("textDocument/completion", at);
    assert_eq!(
        (&found["isIncomplete"], &found["items"][0]["label"]),
        (&true.into(), &"print".into())
    );
}

#[test]
fn the_dots_of_a_range_open_no_list() {
    let (mut editor, mut at) = project("fn f(n: Int) { for i in 0..$0 }");
    assert_eq!(editor.request("textDocument/completion", at.clone())["items"][0]["label"], "n");
    at["context"] = serde_json::json!({ "triggerKind": 2, "triggerCharacter": "." });
    assert!(editor.request("textDocument/completion", at).is_null());
}

#[test]
fn a_field_that_is_being_given_brings_its_colon() {
    for (body, expected) in [
        ("Point(ta$0)", Some("tag: ")),
        ("let Point(ta$0", Some("tag: ")),
        ("Point(ta$0: 1)", None),
        ("p.ta$0", None),
    ] {
        let (mut editor, at) = project(&format!("fn f(p: Point) {{ {body} }}{ITEMS}"));
        let item = &editor.request("textDocument/completion", at)["items"][0];
        assert_eq!((item["label"].as_str(), item["insertText"].as_str()), (Some("tag"), expected));
    }
}

#[test]
fn an_item_shows_its_declaration_and_its_line_of_the_manual() {
    let (mut editor, at) = project("fn f() { [1].contain$0 }");
    let item = &editor.request("textDocument/completion", at)["items"][0];
    assert_eq!(item["detail"], "fn contains<T>(items: [T], wanted: T) -> Bool");
    assert!(item["documentation"]["value"].as_str().unwrap().contains("equal"), "{item}");
}

#[test]
fn signature_help_marks_the_argument_at_the_cursor() {
    for (body, expected) in [
        ("moved($0", "fn moved(«point: Point», by: Int) -> Point"),
        ("moved(p, $0\n    print(1); }", "fn moved(point: Point, «by: Int») -> Point"),
        ("moved(p$0, 1) }", "fn moved(«point: Point», by: Int) -> Point"),
        ("moved(moved(p, 1), 1$0", "fn moved(point: Point, «by: Int») -> Point"),
        ("p.moved($0) }", "fn moved(point: Point, «by: Int») -> Point"),
        ("print(shout(\"a, b$0\")) }", "fn shout(«text: Text») -> Text"),
        ("Point(tag: \"\", x: $0) }", "Point(«x: Int», y: Int, tag: Text)"),
        ("Shape.Line(p, $0) }", "Line(Point, «Point»)"),
        ("let é = |a: Int, b: Text| a; é(1, $0) }", "é(Int, «Text») -> Int"),
        ("moved(p, 1)$0 }", ""),
    ] {
        let (mut editor, at) = project(&format!("fn f(p: Point) {{ {body}{ITEMS}"));
        let help = editor.request("textDocument/signatureHelp", at);
        let marked = help["activeParameter"].as_u64().map(|active| {
            let signature = &help["signatures"][0];
            let (label, ends) = (
                signature["label"].as_str().unwrap(),
                &signature["parameters"][active as usize]["label"],
            );
            let [start, end] =
                [0, 1].map(|at| serde_json::json!({ "line": 0, "character": ends[at] }));
            let range = bytes(label, &serde_json::json!({ "start": start, "end": end }));
            format!("{}«{}»{}", &label[..range.start], &label[range.clone()], &label[range.end..])
        });
        assert_eq!(marked.unwrap_or_default(), expected, "{body}");
    }
}
