//! What `compile` and `dump_ast` give.

use std::path::{Path, PathBuf};

use ribo_frontend::{Compiled, Diagnostic, Options, Source};
use ribo_ir::program::{Role, Shape, Type};

use crate::{ROOT, files, rendered};

fn compile(text: &str, options: Options) -> Result<Compiled, Vec<Diagnostic>> {
    ribo_frontend::compile(Path::new(ROOT), files(text), options, &Default::default())
}

fn function_names(compiled: &Compiled, role: &Role) -> Vec<String> {
    let functions = compiled.artifact.functions().unwrap().into_values();
    let own = functions.filter(|function| function.role == *role && function.owner.is_none());
    let mut names: Vec<_> = own.map(|function| function.name).collect();
    names.sort();
    names
}

#[test]
fn the_signature_of_main_reaches_into_modules() {
    let text = "import a.b;\nfn main(orders: [b.Order]) -> Int { orders.len() }
--- a/b.ribo\npub struct Order { total: Float, id: Option<UInt> }";
    let compiled = compile(text, Options::default()).unwrap();
    assert_eq!(compiled.files, ["main.ribo", "a/b.ribo"].map(PathBuf::from));
    let signature = compiled.artifact.program.signature.unwrap();
    let order = Type::Named("a.b.Order".into(), Vec::new());
    assert_eq!(signature.parameters, [("orders".into(), Type::Array(Box::new(order)))]);
    let id = Type::Named("Option".into(), vec![Type::UInt]);
    let fields = vec![("total".into(), Type::Float), ("id".into(), id)];
    assert_eq!(signature.definitions["a.b.Order"].shape, Shape::Struct(fields));
    assert_eq!(signature.definitions["Option"].entity_type, "ribo/Option");
}

#[test]
fn exports_and_tests_are_compiled_on_request() {
    let text = "pub fn one() -> Int { 1 }\ntest \"is one\" { assert_eq(one(), 1); }";
    let exports = compile(text, Options { exports: true, tests: false }).unwrap();
    assert_eq!(function_names(&exports, &Role::Exported), ["one"]);
    assert!(function_names(&exports, &Role::Test).is_empty());
    let tests = compile(text, Options { exports: false, tests: true }).unwrap();
    assert_eq!(function_names(&tests, &Role::Test), ["is one"]);
    insta::assert_snapshot!(rendered(&compile(text, Options::default()).unwrap_err()));
}

#[test]
fn a_program_holds_only_what_it_uses() {
    let compiled =
        compile("pub fn spare() {}\nfn main() { print(\"a\".len()); }", Options::default())
            .unwrap();
    assert_eq!(function_names(&compiled, &Role::Internal), ["main"]);
    assert_eq!(compiled.artifact.sources().unwrap().len(), 1);
}

#[test]
fn comments_and_layout_change_no_hash() {
    let bindings = |text| compile(text, Options::default()).unwrap().artifact.program.bindings;
    let plain = bindings("fn main(n: Int) { for i in 0..n { print([i].sort()); } }");
    let spaced = bindings(
        "// Counts.\nfn main(n: Int) {\n  for i in 0..(n) {\n    print([i].sort());\n  }\n}",
    );
    assert_eq!(plain, spaced);
}

#[test]
fn handlers_and_the_tree_show_in_the_audit() {
    let text = r#"extern "app/users" fn name(id: Int) -> Text;
input rate: Float at "shop/rate";
cell total: Float at "shop/total" = rate * 2.0;
fn main() { print(name(1)); print(total); }"#;
    assert_eq!(crate::check(text), []);
    let compiled = compile(text, Options::default()).unwrap();
    assert_eq!(function_names(&compiled, &Role::Cell { path: "shop/total".into() }), ["total"]);
    let artifact = &compiled.artifact;
    let effects = ribo_ir::audit::audit(artifact, &[artifact.program.root]).unwrap();
    let mut effects = Vec::from_iter(effects[0].iter().map(ToString::to_string));
    effects.retain(|effect| !effect.starts_with("call ribo/"));
    assert_eq!(effects, ["read shop/total", "call app/users name"]);
}

#[test]
fn the_first_byte_that_is_not_utf8_is_pointed_at() {
    let errors = ribo_frontend::check(
        Path::new(ROOT),
        |_| Ok(*b"fn main() {\n    print(\"caf\xe9\");\n}"),
        &Default::default(),
    );
    insta::assert_snapshot!(rendered(&errors));
}

#[test]
fn any_text_can_be_the_title_of_a_test() {
    let titles = ["", "..", "a/../b", "a/b", "zero", "é \\n"];
    let tests = titles.map(|title| format!("test \"{title}\" {{}}\n")).concat();
    let compiled =
        compile(&format!("{tests} pub fn main() {{}}"), Options { exports: true, tests: true })
            .unwrap();
    assert_eq!(
        function_names(&compiled, &Role::Test),
        titles.map(|title| title.replace("\\n", "\n"))
    );
    assert_eq!(function_names(&compiled, &Role::Exported), ["main"]);
}

#[test]
fn an_unreadable_root_is_named() {
    let errors = ribo_frontend::check(Path::new("absent.ribo"), files(""), &Default::default());
    assert_eq!(rendered(&errors), "error: cannot read absent.ribo: entity not found\n");
}

#[test]
fn the_outline_shows_precedence_and_spelling() {
    let text = r#"/// A sample.
fn f(t: ((Int, Int), Int)) -> Int {
    let add = |a||b| a + b * 0xff << 1;
    match -t.0.1 as UInt { 0 | 1 if !true => print("${t:>8}!"), _ => return 1 }
    for i in 0..=9 { a[i].x >>= P(x:, ..old)?; }
}"#;
    insta::assert_snapshot!(
        ribo_frontend::dump_ast(&Source::new(ROOT, text), &Default::default()).unwrap()
    );
}
