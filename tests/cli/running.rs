//! Arguments, streams and exit statuses.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::folder::{Folder, text};

#[test]
fn scalars_are_taken_as_typed() {
    let folder = Folder::with_main(
        "fn main(a: Int, b: UInt, c: Float, d: Bool, e: Text) { print((a, b, c, d, e)); }",
    );
    for (arguments, shown) in [
        (
            "-5 18446744073709551615 -2.5e-3 true 007",
            r#"(-5, 18446744073709551615, -0.0025, true, "007")"#,
        ),
        ("-9223372036854775808 0xff 3 false ''", r#"(-9223372036854775808, 255, 3.0, false, "")"#),
        ("1_000 1 -.5 TRUE @@home", r#"(1000, 1, -0.5, true, "@home")"#),
        ("-1 --tier interp 1 1 true --steps=1000 -x", r#"(-1, 1, 1.0, true, "-x")"#),
        ("1 1 1 true -- --stats", r#"(1, 1, 1.0, true, "--stats")"#),
    ] {
        assert_eq!(folder.ok(&format!("run main.ribo {arguments}")), shown);
    }
}

#[test]
fn the_last_options_may_be_left_out() {
    let folder = Folder::with_main("enum Mode { Fast, Safe }
        fn main(mode: Mode, limit: Option<Int>, name: Option<Text>) { print((mode, limit, name)); }");
    assert_eq!(folder.ok("run main.ribo fast"), "(Fast, None, None)");
    assert_eq!(folder.ok("run main.ribo Safe -3 x"), r#"(Safe, Some(-3), Some("x"))"#);
    assert_eq!(folder.ok(r#"run main.ribo "Safe" null "null""#), r#"(Safe, None, Some("null"))"#);
}

#[test]
fn wrong_arguments_and_usage() {
    let folder = Folder::with_main(
        "fn main(n: Int, rate: Float, ids: [UInt], all: Option<Bool>) { print((n, rate, ids, all)); }",
    );
    folder.write("ids.json", "[1]");
    insta::assert_snapshot!(folder.transcript(&[
        "run main.ribo 1",
        "run main.ribo 1 2 [] true extra",
        "run main.ribo ten 2 []",
        "run main.ribo 1.5 2 []",
        "run main.ribo 9223372036854775808 2 []",
        "run main.ribo 1 1e999 []",
        "run main.ribo 1 2 [1,-2]",
        "run main.ribo 1 2 [] yes",
        "run main.ribo 1 2 ids.json",
        "run main.ribo 1 2 @absent.json",
        "run main.ribo @- @- []",
        "run absent.ribo",
        "run",
        "run --teir native main.ribo",
        "run --tier fast main.ribo",
        "run --memory lots main.ribo",
        "run --steps 1.5 main.ribo",
        "run --timeout=-1 main.ribo",
        "rnu main.ribo",
    ]));
}

#[test]
fn help_goes_to_standard_output() {
    let folder = Folder::new();
    assert!(folder.ok("--help").contains("conform"));
    assert!(folder.ok("run -h").contains("--allow-read <GLOB>"));
    assert_eq!(folder.ok("--version"), concat!("ribo ", env!("CARGO_PKG_VERSION")));
    assert_eq!(folder.output("").status.code(), Some(2));
}

#[test]
fn check_takes_a_folder_for_its_sources() {
    let folder = Folder::with_main("fn main() {}");
    assert_eq!(folder.ok("check ."), "");
    folder.write("lib/bad.ribo", "fn f() -> Int { true }").write("notes/a.txt", "");
    assert!(folder.refused("check .").contains("lib/bad.ribo:1:17"));
    assert!(folder.refused("check notes").contains("found no .ribo files in notes"));
}

#[test]
fn check_reports_every_program_and_runs_none() {
    let folder = Folder::with_main("fn main() { print(1); }");
    folder.write("syntax.ribo", "fn main() {\n    let é = (1 + ;\n}");
    folder.write("types.ribo", "fn main() {\n    let n: Int = \"one\";\n    print(m);\n}");
    folder.write("unused.ribo", "pub fn f() {\n    let spare = 1;\n}");
    folder.write("bad.rir", "root = 1 +;");
    insta::assert_snapshot!(folder.transcript(&[
        "check main.ribo",
        "check unused.ribo",
        "check syntax.ribo main.ribo types.ribo absent.ribo bad.rir",
        "run types.ribo",
        "run unused.ribo",
    ]));
    assert!(!folder.path("home").join(".local/share").exists());
}

#[test]
fn printing_stays_in_order_with_diagnostics() {
    let folder =
        Folder::with_main("fn main() { let spare = 1; print(\"before\"); fail(\"stop\"); }");
    let both = File::create(folder.path("both")).unwrap();
    let mut command = folder.command("run --stats main.ribo");
    assert_eq!(
        command.stdout(both.try_clone().unwrap()).stderr(both).status().unwrap().code(),
        Some(1)
    );
    let both = text(&folder.read("both"));
    let places =
        ["warning", "\nbefore\n", "error[failed]", "\"steps\""].map(|it| both.find(it).unwrap());
    assert!(places.is_sorted() && both.ends_with("}\n") && !both.contains('\u{1b}'), "{both}");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with_main("fn main() { loop { print(\"y\"); } }");
    folder.write("large.ribo", "fn main() -> [Int] { print(\"y\"); range(1000000) }");
    for line in ["main.ribo", "large.ribo", "--output csv large.ribo", "--output cbor large.ribo"] {
        let mut command = folder.command(&format!("run {line}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).skip_until(b'\n').unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), text(&output.stderr)),
            (Some(0), String::new()),
            "{line}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let folder = Folder::with_main("fn main() { print(1); }");
    let output = folder
        .command("run main.ribo")
        .stdout(File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).starts_with("error: cannot write the output: No space left"));
}

#[test]
fn steps_are_counted_only_under_a_budget_which_is_exact() {
    let folder = Folder::with_main(
        "fn main(n: Int) -> Int { var sum = 0; for i in 0..n { sum += i; } sum }",
    );
    let (_, stats) = folder.stats("run main.ribo 100");
    assert!(
        stats["steps"].is_null()
            && ["compiled", "cached", "memo_hits"].iter().all(|key| stats[key].is_u64())
    );
    let steps = folder.stats("run --steps 1e9 main.ribo 100").1["steps"].as_u64().unwrap();
    for tier in crate::folder::TIERS {
        assert_eq!(
            folder.ok(&format!("run --tier {tier} --steps {} main.ribo 100", steps + 1)),
            "4950"
        );
        let late = folder.output(&format!("run --tier {tier} --steps {steps} main.ribo 100"));
        assert!(
            late.stdout.is_empty() && text(&late.stderr).contains("budget_exhausted"),
            "{late:?}"
        );
    }
}

#[test]
fn the_store_is_where_the_option_or_else_the_environment_says() {
    let folder = Folder::new();
    folder.ok("--store first put a 1");
    folder.ok("put a 2 --store second");
    folder.ok("put a 3");
    let values =
        ["--store first", "--store second", ""].map(|option| folder.ok(&format!("get a {option}")));
    assert_eq!(values, ["1", "2", "3"]);
    let info = folder.command("store info").env("RIBO_STORE", "").output().unwrap();
    assert!(text(&info.stdout).contains(folder.path("home").to_str().unwrap()));
    folder.write("file", "");
    assert!(folder.refused("get a --store file").starts_with("error: cannot use the store at"));
}
