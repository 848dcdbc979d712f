//! `ribo test`.

use insta::assert_snapshot;

use crate::folder::{Folder, TIERS, text};

/// The titles of the tests that ran and passed, that were cached, and that failed.
#[track_caller]
fn verdicts(folder: &Folder, line: &str) -> [String; 3] {
    let output = folder.output(line);
    let shown = text(&output.stdout);
    let verdicts = [" ... ok", " ... ok (cached)", " ... FAILED"].map(|verdict| {
        let lines = shown.lines().filter_map(|line| line.strip_prefix("test "));
        Vec::from_iter(lines.filter_map(|line| line.strip_suffix(verdict))).join(" ")
    });
    assert_eq!(output.status.success(), verdicts[2].is_empty(), "{}", text(&output.stderr));
    verdicts
}

#[test]
fn a_failure_shows_both_sides_its_place_and_what_was_printed() {
    let folder = Folder::with_main(
        r#"fn half(n: Int) -> Int { n / 2 }

test "halves evenly" { print("unseen"); assert_eq(half(4), 2); }
test "rounds up" {
    print("half of 5");
    assert_eq([half(5)], [3]);
}
test "never ends" { loop {} }
test "comes last\n" { assert(true); }
"#,
    );
    folder.write("broken.ribo", "test \"typed\" { assert(1); }\n");
    folder.write("user.ribo", "import broken;\n");
    assert_snapshot!(folder.transcript(&[
        "test --steps 1000",
        "test main.ribo --steps 1000 comes",
        "test main.ribo --filter evenly --show-output",
    ]));
}

#[test]
fn sides_that_start_alike_are_shown_around_their_first_difference() {
    let folder = Folder::with_main(
        r#"enum Tree { Leaf, Pair(Tree, Tree) }
fn grown(levels: Int, step: fn(Tree) -> Tree) -> Tree { range(levels).fold(Leaf, |t, _| step(t)) }

test "last" { assert_eq(range(1000), range(999).push(5)); }
test "longer" { assert_eq(range(5000), range(5001)); }
test "text" { assert_eq("é".repeat(30_000) ++ "a" ++ "z".repeat(99), "é".repeat(30_000) ++ "b"); }
test "alike" { assert_eq([0.0 / 0.0], [0.0 / 0.0]); }
test "shared" { let t = grown(60, |t| Pair(t, t)); assert_eq((t, 1), (t, 2)); }
test "deep" { let t = grown(200_000, |t| Pair(t, Leaf)); assert_eq((t, 1), (t, 2)); }
"#,
    );
    let [interp, native, auto] = TIERS.map(|tier| {
        let report = text(&folder.output(&format!("test --tier {tier}")).stderr);
        let lines = report.lines().filter(|line| !line.contains(['│', '╭', '╯']));
        String::from_iter(lines.map(|line| format!("{line:.200}\n")))
    });
    assert_eq!([&native, &auto], [&interp; 2]);
    assert_snapshot!(interp);
}

#[test]
fn finding_nothing_is_said() {
    let folder = Folder::with_main("test \"one\" {}");
    folder.write("plain/a.ribo", "fn main() {}").write("empty/notes.txt", "").write("a.fth", "");
    assert_snapshot!(folder.transcript(&[
        "test plain",
        "test empty",
        "test --filter two",
        "test plian",
        "test missing.ribo",
        "test a.fth",
    ]));
}

#[test]
fn a_word_that_is_no_path_is_a_filter() {
    let folder = Folder::with_main(r#"test "red" {} test "green" {} test "blue" {}"#);
    folder.write("more/other.ribo", r#"test "reddish" {}"#);
    let ran = |line: &str| verdicts(&folder, &format!("test --no-memo {line}"))[0].clone();
    assert_eq!(ran("red"), "red reddish");
    assert_eq!(ran("main.ribo red"), "red");
    assert_eq!(ran("more"), "reddish");
    assert_eq!(ran("blue --filter een"), "green blue");
}

#[test]
fn an_edit_reruns_just_the_tests_that_reach_it() {
    let folder = Folder::with_main(
        r#"import numbers;
        fn twice() -> Int { 2 * numbers.one() }
        test "one" { assert_eq(twice(), 2); }
        test "two" { assert_eq(numbers.two(), numbers.TWO); }"#,
    );
    let numbers = |one: &str, two: &str| {
        let text = format!(
            "pub fn one() -> Int {{ {one} }} pub fn two() -> Int {{ 2 }} pub const TWO: Int = {two};"
        );
        verdicts(folder.write("numbers.ribo", text), "test")
    };
    assert_eq!(numbers("1", "2"), ["one two", "", ""]);
    assert_eq!(numbers("/* the same */\n 1", "2"), ["", "one two", ""]);
    assert_eq!(numbers("[1].sum()", "2"), ["one", "two", ""]);
    assert_eq!(numbers("1", "3"), ["", "one", "two"]);
    assert_eq!(numbers("1", "3"), ["", "one", "two"]);
    assert_eq!(verdicts(&folder, "test --no-memo"), ["one", "", "two"]);
}

#[test]
fn a_pass_counts_only_under_the_same_limits_and_tier() {
    let folder = Folder::with_main(
        r#"fn depth(n: Int) -> Int { if n == 0 { 0 } else { 1 + depth(n - 1) } }
        test "big" { assert_eq(range(1_000_000).map(|n| [n]).len(), 1000 * depth(1000)); }"#,
    );
    assert_eq!(verdicts(&folder, "test"), ["big", "", ""]);
    for limit in ["--steps 100", "--depth 100", "--memory 1M", "--timeout 0"] {
        assert_eq!(verdicts(&folder, &format!("test {limit}")), ["", "", "big"]);
    }
    for tier in ["interp", "native"] {
        assert_eq!(verdicts(&folder, &format!("test --tier {tier}")), ["big", "", ""]);
        assert_eq!(verdicts(&folder, &format!("test --tier {tier}")), ["", "big", ""]);
    }
    assert_eq!(verdicts(&folder, "test"), ["", "big", ""]);
}

#[test]
fn tests_with_effects_always_run_and_leave_no_trace() {
    let folder = Folder::with_main(
        r#"input rate: Int at "shop/rate";
        test "writes" { store("shop/rate", 9); store("shop/new", 1); assert_eq(rate, 9); }
        test "reads" { assert_eq(rate, 5); }
        test "rereads" { assert_eq(rate, 5); }
        test "prints" { print(1); }
        test "pure" {}"#,
    );
    for tier in TIERS {
        let line = format!("test --tier {tier}");
        folder.ok("put shop/rate 5");
        assert_eq!(verdicts(&folder, &line), ["writes reads rereads prints pure", "", ""]);
        assert_eq!(verdicts(&folder, &line), ["writes reads rereads prints", "pure", ""]);
        assert_eq!([folder.ok("ls"), folder.ok("get shop/rate")], ["shop/rate", "5"]);
        folder.ok("put shop/rate 6");
        assert_eq!(verdicts(&folder, &line), ["writes prints", "pure", "reads rereads"]);
    }
}

#[test]
fn a_shared_modules_tests_run_once() {
    let folder = Folder::new();
    folder.write("lib/shared.ribo", r#"pub fn nothing() {} test "shared" {}"#);
    for name in ["a.ribo", "z.ribo"] {
        folder.write(name, r#"import lib.shared; test "own" { shared.nothing(); }"#);
    }
    assert_eq!(verdicts(&folder, "test"), ["own shared own", "", ""]);
    assert_eq!(verdicts(&folder, "test a.ribo z.ribo ./a.ribo"), ["", "own own shared", ""]);
}

#[test]
fn every_kind_of_runaway_test_leaves_the_others_running() {
    let folder = Folder::with_main(
        r#"fn down(n: Int) -> Int { 1 + down(n) }
        test "loops" { loop { print("${[0; 1000]}"); } }
        test "recurses" { assert_eq(down(0), 0); }
        test "grows" { var text = "x"; loop { text = text ++ text; } }
        test "fine" {}"#,
    );
    for tier in TIERS {
        let line = format!("test --no-memo --steps 3e6 --memory 32M --tier {tier}");
        assert_eq!(verdicts(&folder, &line), ["fine", "", "loops recurses grows"]);
    }
    let shown = folder.refused("test loops --steps 3e6");
    assert!(shown.contains("bytes are left out") && shown.len() < 70_000);
}

#[test]
fn many_failures_are_all_counted_and_few_are_explained() {
    let tests = (0..200).map(|n| format!("test \"{n}\" {{ assert({n} % 2 == 0); }}\n"));
    let output = Folder::with_main(&tests.collect::<String>()).output("test");
    assert!(text(&output.stdout).ends_with("test result: FAILED. 100 passed; 100 failed\n"));
    assert_eq!(text(&output.stderr).matches("assertion failed").count(), 50);
}

#[test]
fn the_examples_pass_their_tests() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let shown = Folder::new().ok(&format!("test '{examples}'"));
    assert!(shown.contains("calculator.ribo") && shown.ends_with(" passed; 0 failed"), "{shown}");
}
