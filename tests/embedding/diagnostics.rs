//! Diagnostics as data.

use ribo::Engine;
use ribo_diagnostics::Code;
use serde_json::{Value, json};

use crate::compile;

const MANUAL: &str = include_str!("../../docs/diagnostics.md");

#[test]
fn the_manual_lists_exactly_the_codes() {
    let listed = MANUAL.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(Vec::from_iter(listed), Vec::from_iter(Code::ALL.iter().map(|code| code.name())));
}

#[test]
fn a_diagnostic_serializes_as_the_manual_shows() {
    let error = Engine::new().unwrap().compile("pub fn f(total: Int) -> Int { totl }").unwrap_err();
    let shown = MANUAL.split("```").nth(1).unwrap().strip_prefix("json").unwrap();
    assert_eq!(json!(error.diagnostics()[0]), serde_json::from_str::<Value>(shown).unwrap());
}

#[test]
fn every_kind_of_error_and_warning_has_its_code() {
    let engine = Engine::new().unwrap();
    for (source, code) in [
        ("fn f( {", "syntax"),
        ("fn f() { \"a }", "unclosed"),
        ("import a;", "unreadable"),
        ("fn f(a: Nope) {}", "unknown_type"),
        ("fn f() -> Int { 1.5 }", "type_mismatch"),
        ("fn f(a: Int) { a = 1; }", "invalid_assignment"),
        ("fn f(a: Bool) -> Int { match a { true => 1 } }", "not_exhaustive"),
        ("fn f() {} fn f() {}", "duplicate"),
    ] {
        let found = engine.compile(source).unwrap_err().diagnostics();
        assert_eq!(found[0].code.as_deref(), Some(code), "{source}");
    }
    let script = compile(&engine, "pub fn f(n: Int) -> Int { let é = 1; 1 / n }");
    let warning = json!(script.warnings()[0]);
    assert_eq!([&warning["severity"], &warning["code"]], ["warning", "unused"]);
    assert_eq!(warning["labels"][0]["end"], json!({"offset": 32, "line": 1, "column": 32}));
    let outcomes = [script.call::<i64>("f", 0), script.call("f", "one"), script.call("g", 0)];
    let codes = outcomes.map(|it| it.unwrap_err().diagnostics().swap_remove(0).code.unwrap());
    assert_eq!(codes, ["division_by_zero", "invalid_input", "missing_function"]);
}
