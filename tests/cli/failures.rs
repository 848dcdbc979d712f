//! Run-time failures: the code, the place, the calls, and the option that would help.

use crate::folder::{Folder, TIERS};

#[test]
fn a_failure_shows_its_line_and_the_calls() {
    let folder = Folder::with_main(
        "import shares;

fn report(rows: [[Int]]) {
    for row in rows {
        for ways in row {
            print(\"é: ${shares.each(12, ways)}\");
        }
    }
    print(\"done\");
}

fn main(rows: [[Int]]) {
    report(rows);
    print(\"end\");
}",
    );
    folder.write(
        "shares.ribo",
        "pub fn each(total: Int, ways: Int) -> Int {\n    1 + total / ways\n}",
    );
    insta::assert_snapshot!(folder.on_every_tier(&["main.ribo [[4],[3,0]]"]));
}

#[test]
fn a_failure_in_the_library_points_at_the_users_call() {
    let folder = Folder::with_main(
        "fn first(xs: [Int]) -> Int {
    xs.first().unwrap()
}

fn main(case: Int) {
    let xs = range(case - 1);
    match case {
        1 => print(first(xs)),
        2 => print(xs.pop().pop()),
        3 => print(xs.sort_by(|a, b| a / (a * b) < b)),
        4 => assert_eq(xs, [0, 1]),
        _ => print(xs.map(|x| xs[x + 1])),
    }
}",
    );
    let lines =
        ["main.ribo 0", "main.ribo 1", "main.ribo 2", "main.ribo 3", "main.ribo 4", "main.ribo 5"];
    insta::assert_snapshot!(folder.on_every_tier(&lines));
}

#[test]
fn long_traces_are_cut() {
    let folder = Folder::with_main(
        "fn down(n: Int) -> Int {
    for i in 0..n {
        return 1 + down(n - 1 + i);
    }
    fail(\"the bottom\")
}
fn ping(n: Int) -> Int { if n == 0 { 1 / n } else { 1 + pong(n - 1) } }
fn pong(n: Int) -> Int { 1 + ping(n) }
fn main(a: Int, b: Int) { print(if a > 0 { down(a) } else { ping(b) }); }",
    );
    insta::assert_snapshot!(folder.on_every_tier(&["main.ribo 3 0", "main.ribo 0 1000"]));
}

const HUNGRY: &str = "fn deep(n: Int) -> Int { if n == 0 { 0 } else { deep(n - 1) / 2 + n } }

fn main(case: Text, n: Int) {
    match case {
        \"deep\" => print(deep(n)),
        \"wide\" => print(range(n).reverse()[n - 1]),
        _ => loop {},
    }
}";

#[test]
fn each_limit_names_its_option() {
    let folder = Folder::with_main(HUNGRY);
    let mut transcript = String::new();
    for line in [
        "--steps 1000 main.ribo spin 0",
        "--timeout 0.2 main.ribo spin 0",
        "--depth 50 main.ribo deep 100",
        "main.ribo deep -1",
        "--memory 8M main.ribo wide 2000000",
        "main.ribo wide 1000000000",
    ] {
        // Tiers may meet a limit at different nodes, so only the first line and the last are shown.
        let [shown, others @ ..] = TIERS.map(|tier| {
            let message = folder.refused(&format!("run --tier {tier} {line}"));
            assert!(message.len() < 1500, "{message}");
            format!("{}\n{}", message.lines().next().unwrap(), message.lines().last().unwrap())
        });
        assert!(others.iter().all(|other| *other == shown), "{shown} {others:?}");
        transcript += &format!("$ ribo run {line}\n{shown}\n\n");
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn there_is_room_for_100_000_nested_calls() {
    let folder = Folder::with_main(HUNGRY);
    for tier in TIERS {
        assert_eq!(folder.ok(&format!("run --tier {tier} main.ribo deep 100000")), "199998");
    }
}

#[test]
fn a_refused_grant_names_its_option() {
    let folder =
        Folder::with_main("fn main(path: Text) {\n    store(path, 1);\n    print(\"stored\");\n}");
    folder.write("read.rir", "root = tree \"shop/rate\";");
    folder.write("call.rir", "root = call \"app/users\" name(id: 1);");
    insta::assert_snapshot!(folder.on_every_tier(&[
        "main.ribo shop/rate",
        "--allow-write shop/* main.ribo shop//rate",
        "--allow-write shop/* main.ribo shop/../staff",
        "--allow-read shop/* main.ribo shop/rate",
        "main.ribo system/x",
        "read.rir",
        "--allow-read staff/* read.rir",
        "--allow-read shop/* call.rir",
        "call.rir",
    ]));
}

#[test]
fn text_ir_runs_and_fails_in_place() {
    let folder = Folder::new();
    folder.write("half.rir", "fn part(x, by) = x / by;\nroot = 1 + @part(x: 1, by: 0);");
    folder.write("value.rir", "root = new \"app/point\" {x: 1 + 1, tags: [\"a\", null]};");
    folder.write("typed.rir", "signature (n: Int) -> [UInt];\nroot = fn($0) => [-1];");
    let lines = ["half.rir", "value.rir", "value.rir 1", "typed.rir 5"];
    insta::assert_snapshot!(folder.on_every_tier(&lines));
}
