//! `ribo repl` with piped input. `terminal.rs` has what needs a terminal.

use insta::assert_snapshot;

use crate::folder::{Folder, TIERS, text};

/// What a session prints and reports, which must be the same on every tier.
#[track_caller]
fn session(folder: &Folder, input: &str) -> [String; 2] {
    let [interp, native, auto] = TIERS.map(|tier| {
        let command = folder.command(&format!("repl --tier {tier}"));
        let output = assert_cmd::Command::from(command).write_stdin(input).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        [text(&output.stdout), text(&output.stderr)]
    });
    assert_eq!(interp, native);
    assert_eq!(interp, auto);
    interp
}

/// The lines that start with `=> ` are what the others must print, without any diagnostic.
#[track_caller]
fn check_in(folder: &Folder, script: &str) {
    let lines = script.lines().map(|line| format!("{}\n", line.trim_start()));
    let (expected, input): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("=> "));
    let expected = expected.iter().map(|line| &line[3..]).collect();
    assert_eq!(session(folder, &input.concat()), [expected, String::new()]);
}

#[track_caller]
fn check(script: &str) {
    check_in(&Folder::new(), script);
}

#[test]
fn inout_aliases_labels_and_imported_items_work_at_the_prompt() {
    let folder = Folder::new();
    folder.write("shapes.ribo", "pub enum Shape { Circle(radius: Int) }");
    check_in(
        &folder,
        r##"type Queue = [Int];
        fn add(inout queue: Queue, item: Int) { queue = queue.push(item); }
        var queue: Queue = (1..3)
        add(&queue, '(')
        queue.pop_first()
        => Some(1)
        queue
        => [2, 40]
        let [first, ..rest] = queue else { fail("empty") };
        {first: rest.to_set()}
        => {2: {40}}
        'outer: loop {
            loop { break 'outer r#"{ "x"#; }
        }
        => "{ \"x"
        import shapes.{Shape};
        Circle(radius: 1).max(Circle(radius: 2))
        => Circle(radius: 2)"##,
    );
}

#[test]
fn values_show_as_they_are_written() {
    check(
        r#"1 + 2
        => 3
        "a\n".upper();
        => "A\n"
        (0.5, [Some(18446744073709551615 as UInt)], |x: Int| x)
        => (0.5, [Some(18446744073709551615)], <function>)
        print("plain")
        => plain

        // nothing
        ;
        for i in 0..2 { print(i); }
        => 0
        => 1
        if true { 1 } else { 2 }
        => 1
        :quit
        4"#,
    );
}

#[test]
fn variables_persist_and_nothing_runs_twice() {
    check(
        r#"let a = { print("once"); 20 }
        => once
        var (b, c) = (1, [0, 0]);
        b += a; c[1] = b
        let copy = c
        (b, c[0]) = (c[0], 7)
        (a, b, c, copy)
        => (20, 0, [7, 21], [0, 21])
        let a = "${a}!"
        a
        => "20!"
        { let a = 1; b = a; }
        (a, b)
        => ("20!", 1)
        var ages: Dict<Text, (Float, Bool)> = dict()
        for name in ["z", "y", "x"] { ages[name] = (1.5, true); }
        ages = ages.remove("y")
        (ages, ages["x"], [true, false], [0.5; 2])
        => ({"z": (1.5, true), "x": (1.5, true)}, (1.5, true), [true, false], [0.5, 0.5])
        let (v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10) = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
        [v10, v9, v2, v1]
        => [10, 9, 2, 1]"#,
    );
}

#[test]
fn closures_generic_functions_and_user_types_persist() {
    check(
        r#"enum Tree<T> {
            Leaf, // (
            Node(Tree<T>, T, Tree<T>),
        }
        struct Box { tree: Tree<Text>, apply: fn(Int) -> Int }
        fn shower<T>(value: T) -> fn() -> Text { || "<${value}>" }
        const STEP: Int = if true { 10 } else { 0 }
        var k = 1
        var b = Box(tree: Node(Leaf, "}", Leaf), apply: |n| n * STEP + k)
        k = 2
        let show = shower(b.tree)
        let both = || "${show()} ${b.apply(4)}"
        b.tree = Leaf
        (both(), b.tree)
        => ("<Node(Leaf, \"}\", Leaf)> 41", Leaf)
        const TEN: Int = 10
        match STEP { TEN => 1, _ => 0 }
        => 1
        fn even(n: Int) -> Bool { n == 0 || odd(n - 1) } fn odd(n: Int) -> Bool { !even(n) } 1
        => 1
        "two
        lines" /* and
        a comment */.len()
        => 9"#,
    );
}

#[test]
fn an_input_goes_on_while_more_must_follow() {
    check(
        "let y =
            1 +
            3
        fn twice(n: Int) ->
            Int
        { 2 * n }
        twice(y)
        => 8",
    );
}

#[test]
fn deep_shared_and_long_values_are_kept_and_cut() {
    let input = "enum T { End, Pair(T, T) }
        var (wide, deep) = (End, End)
        for _ in 0..60 { wide = Pair(wide, wide); }
        for _ in 0..100_000 { deep = Pair(End, deep); }
        wide\ndeep\nrange(100_000)\n\"é\".repeat(9_000)";
    let [shown, reported] = session(&Folder::new(), input);
    assert_eq!((shown.lines().count(), &*reported), (4, ""));
    assert!(shown.lines().all(|line| line.ends_with('…') && (1_990..2_010).contains(&line.len())));
}

#[test]
fn the_tree_is_read_and_written_also_through_closures() {
    let folder = Folder::new();
    check_in(
        &folder,
        r#"input rate: Int at "shop/rate"
        let (set, get) = (|n: Int| store("shop/rate", n), || rate)
        set(1); let first = get(); set(2); (first, rate)
        => (1, 2)"#,
    );
    assert_eq!(folder.ok("get shop/rate"), "2");
}

#[test]
fn errors_point_at_what_was_typed_and_change_nothing() {
    let input = r#"var n = 1
1 +

let m = n ++ "x"
(1, 2]
}
print('ab')
let = 3
1 2
fn half(n: Int)

fn sees() -> Int { n }
return 1
fn lost() {} let gone = 1; n = 5; [0][n]
lost()
gone
let divide = |a: Int| 10 / a
fn run(f: fn(Int) -> Int) -> Int { 1 + f(0) }
run(divide)
loop { n += 1; let _ = 1 / (9 - n); }
divide = divide
const LOUD: () = print(1)
var empty = []
test "ignored" {}
:tpye 1
:type
:type let x = 1
if true {1} fn h() {} else {2}
n
[1,
"#;
    let [shown, reported] = session(&Folder::new(), input);
    assert_eq!(shown, "1\n");
    assert_snapshot!(reported);
}

#[test]
fn limits_hold_for_each_input() {
    let input = "var n = 1\nloop { n += 1; }\nlet all = range(10_000_000)\nrange(99).sum() * n";
    let folder = Folder::new();
    let mut command = assert_cmd::Command::from(folder.command("repl --steps 1e4 --memory 8M"));
    let output = command.write_stdin(input).output().unwrap();
    assert_eq!(text(&output.stdout), "4851\n");
    let reported = text(&output.stderr);
    assert!(reported.contains("budget_exhausted") && reported.contains("memory_exhausted"));
}

#[test]
fn what_used_a_redefined_item_keeps_the_earlier_one() {
    let input = r#"fn f() -> Int { 1 }
fn g() -> Int { f() + 1 }
fn f() -> Text { "new" }
(f(), g())
fn f() -> Int { "wrong" }
f()
struct P { x: Int }
let old = P(x: 1)
struct P { y: Text }
(old, old.x, P(y: ""))
old == P(y: "")
enum E { A, B }
enum E { B, C }
(B, E.C)
A
let g = 7
fn g() -> Int { 8 }
g()
"#;
    assert_snapshot!(session(&Folder::new(), input).concat());
}

#[test]
fn files_are_imported_and_loaded() {
    let folder = Folder::new();
    folder.write("lib/point.ribo", "pub struct P { x: Int }");
    folder.write("lib/use.ribo", "import point; pub fn x(p: point.P) -> Int { p.x }");
    folder.write(
        "lib/app.ribo",
        "import use; fn main() { print(hidden()); } fn hidden() -> Int { 3 } test \"t\" {}",
    );
    check_in(
        &folder,
        "import lib.point
        let p = point.P(x: 4)
        import lib.use as u;
        u.x(p)
        => 4
        :type (p, u.x)
        => (point.P, fn(point.P) -> Int)
        :load ./lib/app.ribo
        main()
        => 3
        use.x(p) + hidden()
        => 7",
    );
    let [_, reported] = session(&folder, ":load nothing.ribo\nimport nowhere\n");
    assert!(reported.contains("cannot read nothing.ribo"), "{reported}");
    assert!(reported.contains("<input 2>:1:8"), "{reported}");
}

#[test]
fn types_are_shown_without_running_anything() {
    check(
        r#"fn first<T>(items: [T]) -> T { items[0] }
        :type first
        => fn([T]) -> T
        :t { print("unseen"); first([Some(1.0)]) }
        => Option<Float>
        :type []
        => [_]
        :type |a, b| (
            a + b
        )
        => fn(Int, Int) -> Int"#,
    );
}

#[test]
fn ir_and_machine_code_are_shown_for_functions_and_expressions() {
    let shown = |command: &str| {
        let input = format!("fn cube(n: Int) -> Int {{ n * n * n }}\nlet side = 3\n{command}");
        session(&Folder::new(), &input).concat()
    };
    assert_snapshot!(shown(":ir cube\n:ir cube(side) + 1"));
    for (command, name) in [(":asm cube", "; cube"), (":asm side * side", "; (expression)")] {
        let listing = shown(command);
        let expected = if cfg!(feature = "jit") { name } else { "without the feature `jit`" };
        assert!(listing.contains(expected), "{listing}");
    }
}
