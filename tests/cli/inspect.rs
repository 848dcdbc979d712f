//! `ribo inspect`: the views that do not depend on the processor.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::folder::{Folder, TIERS, text};

const MAIN: &str = r#"import maths;

struct Item { price: Int, parts: [Item] }

/// All the way down.
pub fn cost(
    items: [Item],
) -> Int {
    var sum = 0;
    for item in items { sum += item.price + cost(item.parts); }
    sum
}

fn main(n: Int) -> Int {
    let scale = |k: Int| k * n;
    store("last", n);
    print("n is ${n}");
    scale(maths.half(n))
}
"#;

fn project() -> Folder {
    let folder = Folder::with_main(MAIN);
    folder.write("maths.ribo", "pub fn half(n: Int) -> Int { n / 2 }");
    folder.write("words.fth", ": SQUARE DUP * ;\n: SHOW SQUARE . ;\n");
    folder.write(
        "host.rir",
        "fn ask(x) = call \"host/clock\" now(x: tree \"rate\");\nroot = @ask(x: 1);",
    );
    folder
}

#[test]
fn sources_trees_and_effects() {
    insta::assert_snapshot!(project().transcript(&[
        "inspect main.ribo --emit source",
        "inspect main.ribo --emit source --fn cost",
        "inspect main.ribo --emit ast --fn maths.half",
        "inspect main.ribo --emit effects",
        "inspect host.rir --emit effects",
        "inspect host.rir --emit ast",
        "inspect words.fth --emit ast",
        "inspect words.fth --emit source --fn SHOW",
        "inspect words.fth --emit effects --fn SQUARE",
        "inspect main.ribo 5",
    ]));
}

#[test]
fn every_view_works_for_every_kind_of_program() {
    let folder = project();
    folder.ok("build main.ribo");
    let views = "source ir entities hashes effects dot html mir clif asm".split(' ');
    for view in views.take(if cfg!(feature = "jit") { 10 } else { 7 }) {
        for (program, function) in [
            ("main.ribo", "cost"),
            ("main.ribx", "maths.half"),
            ("host.rir", "ask"),
            ("words.fth", "SQUARE"),
        ] {
            let whole = folder.ok(&format!("inspect {program} --emit {view}"));
            let part = folder.ok(&format!("inspect {program} --emit {view} --fn {function}"));
            assert!(
                part.contains(function.trim_start_matches("maths.")) && part != whole,
                "{view} of {program}: {part}"
            );
        }
    }
    assert_eq!(
        folder.ok("inspect main.ribx --emit ast"),
        folder.ok("inspect main.ribo --emit ast")
    );
}

#[test]
fn a_function_is_found_by_the_name_that_the_source_uses() {
    let folder = Folder::with_main(
        "import lib.heap; import lib.list as l; fn main() { print(heap.push(l.push(1))); }",
    );
    folder.write("lib/heap.ribo", "pub fn push(n: Int) -> Int { n +% 111 }");
    folder.write("lib/list.ribo", "pub fn push(n: Int) -> Int { n +% 222 }");
    let shown = |name| {
        let listing = folder.ok(&format!("inspect main.ribo --fn {name}"));
        ["111", "222"].map(|number| listing.contains(number))
    };
    assert_eq!(
        ["heap.push", "lib.list.push", "l.push"].map(shown),
        [[true, false], [false, true], [true, true]]
    );
}

#[test]
fn the_tree_shows_inout_labels_and_patterns() {
    let folder = Folder::with_main(
        "import a.{f as g}; type T = [Int]; enum E { V(x: Int) }
        fn take(inout a: T) { 'all: loop { let [1..=2, ..rest] = g({'a': (0..9)}) else { break 'all; }; g(&a); } }",
    );
    insta::assert_snapshot!(folder.ok("inspect main.ribo --emit ast"));
}

#[test]
fn a_source_with_wrong_types_has_a_tree() {
    let folder = Folder::with_main("fn main() -> Int { true }");
    assert_eq!(
        folder.ok("inspect main.ribo --emit ast"),
        "fn main() -> Int\n  block\n    literal true"
    );
}

#[test]
fn entities_are_complete_and_have_the_hashes_of_their_names() {
    let folder = project();
    let lines = folder.ok("inspect main.ribo --emit entities");
    let entities =
        Vec::<Value>::from_iter(lines.lines().map(|line| serde_json::from_str(line).unwrap()));
    let hashes = BTreeSet::from_iter(entities.iter().map(|it| it["hash"].as_str().unwrap()));
    let mentioned =
        BTreeSet::from_iter(lines.split('"').filter(|it| it.starts_with("ecfv1-sha256:")));
    assert!(hashes == mentioned && hashes.len() == entities.len());
    assert_eq!(entities[0]["type"], "ribo/program");
    let named = entities
        .iter()
        .filter_map(|it| Some(format!("{} {}", it["name"].as_str()?, it["hash"].as_str()?)));
    let listed = folder.ok("inspect main.ribo --emit hashes");
    assert_eq!(BTreeSet::from_iter(named), listed.lines().map(String::from).collect());
}

#[test]
fn a_vector_holds_its_arguments_and_its_outcome() {
    let folder = project();
    let items = r#"[{"price":3,"parts":[{"price":4,"parts":[]}]},{"price":5,"parts":[]}]"#;
    folder.write("loop.ribo", "fn main() -> Int { var sum = 0; for i in 0..5 { sum += i; } sum }");
    folder.write("share.ribo", "fn main(a: Int, b: Int) -> Int { a / b }");
    for (line, expected) in [
        (&*format!("main.ribo --fn cost {items}"), r#"{"kind":"value","cbor":"0c"}"#),
        ("loop.ribo", r#"{"kind":"value","cbor":"0a"}"#),
        ("share.ribo -7 2", r#"{"kind":"value","cbor":"22"}"#),
        ("share.ribo 1 0", r#"{"kind":"error","code":"division_by_zero"}"#),
    ] {
        let vector = folder.ok(&format!("inspect --emit vector {line}"));
        assert!(vector.contains(&format!(r#""expect":{expected}"#)), "{vector}");
        for tier in TIERS {
            assert!(folder.piped(&vector, &format!("conform - --tier {tier}")).contains(expected));
        }
    }
    assert!(folder.refused("inspect --emit vector share.ribo").contains("takes 2 arguments"));
    assert!(text(&folder.output("inspect --emit vector main.ribo 1").stderr).contains("class S"));
}

#[test]
fn the_graph_shows_closures_and_keeps_text_as_text() {
    let folder = Folder::with_main(r#"fn main() -> [Text] { ["a"].map(|it| it ++ "</td>\\N&") }"#);
    let graph = folder.ok("inspect main.ribo --emit dot --fn main");
    assert!(graph.contains(r#""&lt;/td&gt;\\\\N&amp;""#), "{graph}");
    insta::assert_snapshot!(project().ok("inspect main.ribo --emit dot --fn maths.half"));
}
