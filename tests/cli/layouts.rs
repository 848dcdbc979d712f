//! How native code lays arrays out shows neither in results nor, by much, in memory.

use crate::folder::Folder;

const POINTS: &str = r#"fn points(n) = builtin map(
    collection: builtin range(n: n),
    fn: fn(i) => new "app/P" {x: i + 10, y: i + 20}
);"#;

fn run_ir(root: &str) -> String {
    let folder = Folder::new();
    folder.write("main.rir", format!("{POINTS}\n{root};")).on_every_tier(&["main.rir"])
}

#[test]
fn the_runtime_reads_the_arrays_of_a_plain_entity_that_it_takes_for_a_dict() {
    for call in ["get(dict: d, key: 2)", "values(dict: d)"] {
        let shown = run_ir(&format!(
            r#"root = let d = new "ribo/dict" {{keys: [1, 2], values: @points(n: 2)}}
            in (call "ribo/dict" {call}).value"#
        ));
        assert!(shown.contains("21") && shown.contains("[0]"), "{shown}");
    }
}

#[test]
fn an_array_in_the_field_that_names_a_variant_is_read_whole() {
    let arm = |k| format!(r#"if k == {k} then new "app/A{k}" {{`$variant`: a}} else "#);
    let shown = run_ir(&format!(
        r#"fn pick(k, a) = {} new "app/B" {{`$variant`: a}};
        root = let a = @points(n: 3) in @pick(k: length(a), a: a).`$variant`"#,
        String::from_iter((0..8).map(arm))
    ));
    assert!(shown.contains("22") && shown.contains("[0]"), "{shown}");
}

#[test]
fn a_failure_counts_elements_and_not_their_words() {
    let cases = [
        ("all.slice(1, n + 1)", "the range is 1..4, but the length is 3"),
        ("all.slice(n, 1)", "the range is 3..1, but the length is 3"),
        ("all.insert(n + 1, (0, 0))", "cannot insert at 4 in an array of length 3"),
        ("all.remove(-n)", "cannot remove at -3 in an array of length 3"),
        ("[all[0]; n * 1000000000]", "memory_exhausted"),
    ];
    for (array, message) in cases {
        let source = format!(
            "fn main(n: Int) -> Int {{ let all = range(n).map(|i| (i, n)); ({array})[n - 3].0 }}"
        );
        let shown = Folder::with_main(&source).on_every_tier(&["main.ribo 3"]);
        assert!(shown.contains(message), "{shown}");
    }
}

#[test]
fn room_that_may_stay_unused_is_not_taken() {
    const PRELUDE: &str = "
        pub struct Wide { a: Int, b: Int, c: Int, d: Int, e: Int, f: Int, g: Int }
        pub fn wide(i: Int) -> Wide { Wide(a: i, b: i, c: i, d: i, e: i, f: i, g: i) }
        pub fn upto(n: Int) -> [Int] { var out = []; for i in 0..n { out = out.push(i); } out }
        pub fn halves(start: Int) -> [Int] {
            var (out, n, turns) = ([], start, 0);
            while n > 1 { assert(turns < 1000000); out = out.push(n); n /= 2; turns += 1; }
            out
        }";
    let cases = [
        ("range(n).map(halves).map(|it| it.len()).sum()", 1000, "7978"),
        ("range(n).map(|i| upto(i / (n - 1))).map(|it| it.len()).sum()", 500_000, "1"),
        (
            "var all = [None; n]; all[n / 2] = Some(wide(n)); all.count(|it| it != None)",
            500_000,
            "1",
        ),
        (
            "let all = range(20).map(wide);
            range(n).map(|i| all.filter(|it| it.a == i % 20)).map(|it| it.len()).sum()",
            40_000,
            "40000",
        ),
    ];
    for (body, n, expected) in cases {
        let folder = Folder::with_main(&format!("{PRELUDE} fn main(n: Int) -> Int {{ {body} }}"));
        let shown = folder.on_every_tier(&[&format!("--memory 16M main.ribo {n}")]);
        assert!(shown.ends_with(&format!("\n{expected}\n[0]\n\n")), "{shown}");
    }
}
