//! `ribo inspect`: the stages of native code. The optimiser is free to change, so these look only
//! for what any good listing has.

use std::collections::BTreeSet;

use crate::folder::Folder;

const MAIN: &str = "fn fib(n: Int) -> Int {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}
fn total(values: [Int]) -> Int {
    values.sum()
}
pub fn pick(n: Int, x: Float) -> Float {
    match n {
        0 => x * 4.7,
        1 => x.sin(),
        2 => x / 3.25,
        3 => x.cos(),
        4 => x.exp(),
        5 => fib(n) as Float,
        _ => x,
    }
}
fn main(values: [Int]) -> Int {
    total(values) + fib(values[0])
}";

fn inspect(options: &str) -> String {
    Folder::with_main(MAIN).ok(&format!("inspect main.ribo {options}"))
}

fn mir(source: &str) -> String {
    Folder::with_main(source).ok("inspect main.ribo --emit mir")
}

#[test]
fn every_stage_has_source_lines_and_names_its_calls() {
    for (stage, call) in [("mir", "call(fib)"), ("clif", "; fib"), ("asm", " fib")] {
        let listing = inspect(&format!("--emit {stage} --fn fib"));
        assert!(listing.starts_with("; fib: "), "{listing}");
        assert!(listing.contains("    ; main.ribo:2  if n < 2 { n } else"), "{listing}");
        assert!(listing.lines().any(|line| line.starts_with("    ")
            && line.contains(call)
            && !line.contains("main.ribo")));
        assert!(!listing.contains("main.entry"), "{listing}");
    }
}

#[test]
fn code_is_specialised_to_the_signature() {
    let listing = inspect("--emit mir --fn pick");
    assert!(
        listing.contains(": int = argument(0)") && listing.contains(": float = argument(1)"),
        "{listing}"
    );
    assert!(inspect("--emit mir --fn main").contains(": int = load[]"));
}

#[test]
fn an_inlined_function_is_shown_in_its_caller() {
    let listing = inspect("--emit asm --fn total");
    assert!(listing.starts_with("; `total` is inlined: its code is in `main.entry`"), "{listing}");
    assert!(listing.contains("main.ribo:5  values.sum()"), "{listing}");
}

#[test]
fn a_call_in_tail_position_keeps_its_callers_code() {
    let folder = Folder::with_main(
        "fn inner(n: Int) -> Int { n ^ 12345 }
        fn outer(n: Int) -> Int { inner(n) }
        fn main(n: Int) -> Int { outer(n) }",
    );
    let listing = folder.ok("inspect main.ribo --emit mir --fn outer");
    assert!(listing.starts_with("; `outer` is inlined"), "{listing}");
    assert!(listing.contains("; inner at main.ribo:1  fn inner("), "{listing}");
}

#[test]
fn labels_say_which_blocks_are_in_loops_and_which_are_cold() {
    let folder = Folder::with_main(
        "fn main(rows: [[Int]], limit: Int) -> Int {
            var total = 0;
            for row in rows { for cell in row { total = (total + cell) / limit; } }
            total
        }",
    );
    for stage in ["mir", "clif", "asm"] {
        let listing = folder.ok(&format!("inspect main.ribo --emit {stage}"));
        let has = |end: &str| listing.lines().any(|line| line.ends_with(end));
        assert!(has(":  ; loop, depth 1") && has(":  ; loop, depth 2"), "{listing}");
        assert!(!has("depth 3") && (stage != "asm" || has(":  ; cold")), "{listing}");
    }
}

#[test]
fn files_of_one_name_are_told_apart() {
    let folder = Folder::new();
    folder.write("app/a/util.ribo", "pub fn f(n: Int) -> Int { n ^ 111 }");
    folder.write("app/b/util.ribo", "pub fn f(n: Int) -> Int { n *% 222 }");
    folder.write(
        "app/main.ribo",
        "import a.util as a; import b.util as b; fn main(n: Int) -> Int { a.f(b.f(n)) }",
    );
    for view in ["mir", "html"] {
        let listing = folder.ok(&format!("inspect app/main.ribo --emit {view}"));
        for place in ["at a/util.ribo:1 ", "at b/util.ribo:1 "] {
            assert!(listing.contains(place) && !listing.contains("app/"), "{listing}");
        }
    }
}

#[test]
fn jumps_tables_and_constants_have_labels() {
    let listing = inspect("--emit asm --fn pick");
    let labels = |pattern: fn(&&str) -> bool| {
        let words =
            listing.lines().filter(pattern).flat_map(|line| line.split([' ', '[', ']', ':']));
        BTreeSet::from_iter(words.filter(|word| word.starts_with(".L")))
    };
    assert_eq!(labels(|line| line.starts_with(".L")), labels(|line| line.starts_with(' ')));
    for expected in [".case ", ".quad   0x4012cccccccccccd  ; 4.7", "<helper math(sin)>", "    ret"]
    {
        assert!(listing.contains(expected), "{expected} in {listing}");
    }
    assert!(
        !listing.contains(".bytes") && !listing.contains('$') && !listing.contains("rip"),
        "{listing}"
    );
}

#[test]
fn a_programs_text_cannot_drive_the_terminal() {
    let folder = Folder::with_main("fn main(n: Int) -> Int { n * n } // \u{1b}[2J");
    let listing = folder.ok("inspect main.ribo --emit asm");
    assert!(listing.contains(r"// \u{1b}[2J") && !listing.contains('\u{1b}'), "{listing}");
}

#[test]
fn a_function_that_another_entry_reaches_is_not_listed_again() {
    let folder = Folder::with_main(
        "pub fn alone(n: Int) -> Int { n + 1 }
        pub fn base(n: Int) -> Int { n * 3 }
        pub fn even(n: Int) -> Int { if n < 1 { base(n) } else { odd(n - 1) + 1 } }
        pub fn odd(n: Int) -> Int { even(n - 1) * 2 }",
    );
    let listing = folder.ok("inspect main.ribo --emit mir");
    let entries = listing.lines().filter_map(|line| line.strip_suffix(".entry -> tagged"));
    assert_eq!(Vec::from_iter(entries), ["alone", "even"]);
}

#[test]
fn a_cell_is_compiled_as_a_value() {
    let folder = Folder::with_main(
        "input rate: Int at \"rate\";\ncell triple: Int at \"triple\" = rate * 3;",
    );
    assert!(folder.ok("inspect main.ribo --emit mir --fn triple").contains(" = mul "));
}

#[test]
fn a_failure_that_passes_an_inout_on_leaves_the_results_apart() {
    let source = "
        fn check(inout log: [Int], n: Int) -> Result<(), Text> {
            log = log.push(n);
            if n > 9 { check(&log, n / 2) } else if n == 0 { Err(\"zero\") } else { Ok(()) }
        }
        fn names(inout log: [Int], n: Int) -> Result<[Text], Text> {
            check(&log, n)?;
            Ok(if n > 1 { names(&log, n - 1)?.push(\"x\") } else { [] })
        }
        fn main(n: Int) -> Int { var log = []; names(&log, n).map(|it| it.len()).or(0) }";
    let listing = Folder::with_main(source).ok("inspect main.ribo --emit mir --fn names");
    assert!(listing.contains("call(names)") && !listing.contains("tagged"), "{listing}");
}

#[test]
fn a_none_that_leaves_a_loop_with_an_inout_leaves_the_results_apart() {
    let source = "
        fn next(inout at: Int) -> Option<Int> { at -= 1; if at < 0 { None } else { Some(at) } }
        fn items(inout at: Int) -> Option<[Int]> {
            var all = [];
            while at % 5 != 0 { all = all.push(next(&at)?); }
            Some(if at > 9 { at /= 2; all ++ items(&at)? } else { all })
        }
        fn main(var n: Int) -> Int { items(&n).map(|it| it.len()).or(0) }";
    let listing = Folder::with_main(source).ok("inspect main.ribo --emit mir --fn items");
    assert!(listing.contains("call(items)") && !listing.contains("tagged"), "{listing}");
}

#[test]
fn a_function_over_a_tree_of_many_variants_is_typed_and_compiled_once() {
    let names = ["Not", "Neg", "Abs", "Sign", "Twice", "Half", "Next", "Last"];
    let each = |form: &dyn Fn(usize, &str) -> String| {
        String::from_iter(names.iter().enumerate().map(|(at, it)| form(at, it)))
    };
    let source = format!(
        "enum Expr {{ {} Pair(Expr, Expr), Leaf(Int) }}
        fn grow(n: Int) -> Expr {{ match n % 10 {{ {} 8 => Pair(grow(n / 3), grow(n / 7)), _ => Leaf(n) }} }}
        fn mirror(e: Expr) -> Expr {{ match e {{ {} Pair(a, b) => Pair(mirror(b), mirror(a)), Leaf(n) => Leaf(-n) }} }}
        fn size(e: Expr) -> Int {{ match e {{ {} Pair(a, b) => size(a) + size(b), Leaf(n) => n }} }}
        fn main(n: Int) -> Int {{ size(mirror(grow(n))) + size(Not(grow(n))) + size(Pair(grow(n), Leaf(1))) }}",
        each(&|_, name| format!("{name}(Expr),")),
        each(&|at, name| format!("{at} => {name}(grow(n / 2 + 9)),")),
        each(&|_, name| format!("{name}(x) => {name}(mirror(x)),")),
        each(&|_, name| format!("{name}(x) => 1 + size(x),")),
    );
    let listing = mir(&source);
    assert!(listing.contains("call(size)") && !listing.contains("size#2"), "{listing}");
    assert!(!listing.contains("tagged = load") && !listing.contains("runtime"), "{listing}");
}

#[test]
fn arrays_of_small_values_are_flat_unless_the_runtime_reads_them() {
    let listing = |last: &str| {
        let source = format!(
            "enum Shape {{ Dot, Disc(Float), Box(Int, Int) }}
            struct Body {{ at: (Int, Int), shape: Shape }}
            fn main(n: Int) {{
                let shape = |i: Int| if i < 3 {{ Dot }} else if i < 9 {{ Disc(0.5) }} else {{ Box(i, n) }};
                let bodies = range(n).map(|i| Body(at: (i, n), shape: shape(i))).sort_by(|a, b| a.at.0 > b.at.0);
                print({last});
            }}"
        );
        mir(&source)
    };
    let flat = listing("bodies.count(|body| body.shape == Dot)");
    assert!(!flat.contains("= new ") && !flat.contains("stamp"), "{flat}");
    assert!(listing("bodies.to_json()").contains("= new Body"));
}

#[test]
fn variants_with_other_payloads_are_ordered_without_the_runtime() {
    let source = "
        enum Value { Null, Number(Int), Word(Text) }
        fn main(values: [Value]) -> Int { values.count(|it| it < values[0]) }";
    let listing = mir(source);
    assert!(listing.contains("text_order") && !listing.contains("runtime"), "{listing}");
}

#[test]
fn small_nested_values_are_compared_without_the_runtime() {
    let source = "
        enum Action { Wait, Send([Int]) }
        struct Event { time: Int, action: Action }
        fn main(events: [Event], last: Option<(Int, Option<Int>)>) -> Bool {
            events.fold(heap(), |all, it| all.push(it)).len() > 3 && last == Some((1, Some(2)))
        }";
    let listing = mir(source);
    assert!(listing.contains("push") && !listing.contains("runtime compare"), "{listing}");
}

#[test]
fn a_dict_of_dicts_is_not_taken_for_a_recursive_type() {
    let source = "
        fn main(n: Int) -> Int {
            var sites: Dict<Int, Dict<Int, [Int]>> = dict();
            for site in 0..n { sites[site] = dict(); }
            for lot in 0..n { sites[lot % 3][lot] = [lot]; }
            sites[0].len()
        }";
    let listing = mir(source);
    assert!(listing.contains("dict_put") && !listing.contains("dict_insert"), "{listing}");
}

#[test]
fn arrays_of_one_kind_are_joined_without_a_way_to_fail() {
    let source = "
        fn pairs(rows: [[Int]], other: [Int]) -> [[Int]] { rows.map(|row| row ++ other) }
        fn main(rows: [[Int]]) -> Int { pairs(pairs(rows, rows[0]), rows[1])[0][0] }";
    let listing = mir(source);
    assert!(listing.contains("append") && !listing.contains("box(error)"), "{listing}");
}

#[test]
fn a_texts_characters_are_counted_without_an_array() {
    let folder = Folder::with_main(
        "fn main(text: Text) -> [Int] { [text.chars().len(), text.codes().len(), text.bytes().len()] }",
    );
    assert_eq!(folder.ok("run main.ribo aé€").trim(), "[3,3,6]");
    let listing = folder.ok("inspect main.ribo --emit mir");
    assert!(!listing.contains("array = runtime"), "{listing}");
}
