//! The time limit ends a long step, and a loop of few steps that are each costly.
//!
//! The clock moves only when it is read. Each program first builds its operands, and then calls a
//! handler that leaves it a few readings. An operation that does not report its work reads the
//! clock too seldom, so that its program finishes instead of timing out.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ribo::platform::InMemory;
use ribo::{Engine, Limits, Tuning};

use crate::{code, compile, load_ir, with_the_tree};

const READINGS: u64 = 1_000_000;
/// One goes to the handler's return.
const READINGS_LEFT: u64 = 5;

const DECLARATIONS: &str = r#"
    extern "test" fn start();
    enum Tree<T> { Leaf(T), Node(Tree<T>, Tree<T>) }
    fn doubled<T>(leaf: T) -> Tree<T> { range(60).fold(Leaf(leaf), |tree, _| Node(tree, tree)) }
    fn same<T>(a: T, b: T) -> Bool { a == b }
    fn save<T>(value: T) -> Int { store("saved", value); 1 }
    fn save_tree<T>(tree: Tree<T>) -> Int { store("saved", tree); 1 }
    fn int(test: Bool) -> Int { if test { 1 } else { 0 } }
    fn long(unit: Text) -> Text { unit.repeat(8_000_000 / unit.len()) }"#;

/// The operand `x`, and an integer whose evaluation alone outlasts the limit.
const LONG_STEPS: &[(&str, &str)] = &[
    (r#"["x".repeat(10_000_000); 100_000]"#, "dict().insert(x, 1).len()"),
    (r#"([long("x"); 1000], 1)"#, "int(dict().insert(([], 1), 1).contains(x))"),
    (r#"dict().insert(1, [long("x"); 1000])"#, "dict().insert(x, 1).len()"),
    (r#"[[long("x"); 1000]; 5000]"#, "x.group_by(|key| key).len()"),
    ("range(2_000_000)", "dict().insert(x, 1).len()"),
    (r#"([long("x"); 1000], [long("x"); 1000])"#, "int(x.0 == x.1)"),
    ("([true; 4_000_000], [true; 4_000_000])", "int(x.0 == x.1)"),
    ("(doubled(0.5), doubled(0.5))", "int(x.0 == x.1)"),
    ("(doubled(dict().insert(1, 2)), doubled(dict().insert(1, 2)))", "int(x.0 == x.1)"),
    ("(doubled([0.5]), doubled([0.5]))", "int(same(x.0, x.1))"),
    ("doubled(1)", r#""${x}".len()"#),
    (r#"[long("x"); 20]"#, "{ print(x); 1 }"),
    (r#"[long("x"); 20]"#, "save(x)"),
    ("range(1_000_000)", "save(x)"),
    ("doubled(1 as UInt)", "save_tree(x)"),
    (r#"long("ab")"#, r#"int(x.contains("ba "))"#),
    (r#"long("ab")"#, r#"x.split("ba ").len()"#),
    (r#"long("ab")"#, r#"x.split("b").len()"#),
    (r#"long("ab")"#, r#"x.split("").len()"#),
    (r#"long("ab")"#, r#"x.replace("ba ", "").len()"#),
    (r#"long("ab")"#, r#"x.replace("b", "").len()"#),
    (r#"long("ab")"#, "x.chars().len()"),
    (r#"long("ab")"#, "x.chars()[i].len()"),
    (r#"long("ab")"#, "x.bytes()[i]"),
    (r#"long("ab")"#, "x.words().len()"),
    (r#"long("a ")"#, "x.words().len()"),
    (r#"long("\n")"#, "x.lines().len()"),
    (r#"long(" ")"#, "x.trim().len()"),
    (r#"long(" ") ++ "x""#, "x.trim().len()"),
    (r#"long(" ")"#, "x.trim_start().len()"),
    (r#"long(" ")"#, "x.trim_end().len()"),
    (r#"long("ab")"#, r#"x.find("ba ").or(0)"#),
    (r#"long("ab")"#, r#"x.rfind("ba ").or(0)"#),
    (r#"long("ab")"#, "x.codes()[i]"),
    (r#"long("ab")"#, "int(x.is_alphabetic())"),
    (r#"long("ab")"#, "x.sha256().len()"),
    (r#"long("ab")"#, "x.base64().len()"),
    (r#"long("YWJj")"#, "int(x.parse_base64().is_some())"),
    ("[97; 4_000_000]", "int(x.utf8().is_some())"),
    ("(doubled(1), doubled(1))", "int(x.0 < x.1)"),
    (r#"long("ab")"#, r#"regex("b").find_all(x).len()"#),
    (r#"long("ab")"#, r#"regex("(a)").replace(x, "$1$1").len()"#),
    (r#"long("abé")"#, r#"int(regex(r"[abé]*a[abé]{900}c\b").is_match(x))"#),
    (r#""[${long("1,")}1]""#, "x.parse_json().or(Json.Null).array().or([]).len()"),
    ("doubled(1)", r#"int(x.to_json() == Json.Null)"#),
    (r#"long("é")"#, "x.upper().len()"),
    (r#"long("Σ")"#, "x.lower().len()"),
    (r#"[long("\n")]"#, r#""${x}".len()"#),
    (r#"long("x")"#, "(x ++ x).len()"),
    (r#"long("x")"#, "x.repeat(10).len()"),
    (r#"long("x")"#, r#"(x.slice(1, x.len()) ++ "!").len()"#),
    (r#"[""; 2_000_000]"#, r#"x.join("").len()"#),
    (r#"[long("x"); 10]"#, r#"x.join(",").len()"#),
    ("8_000_000", "[0.5; x].len()"),
    ("range(4_000_000)", "(x ++ x).len()"),
    ("range(8_000_000)", "x.slice(1, x.len()).push(0).len()"),
];

/// The operand `x`, and an integer that is costly enough for a hundred turns `i` to outlast the limit.
const COSTLY_TURNS: &[(&str, &str)] = &[
    (r#"[long("x"), long("x"), long("x")]"#, "int(x[i % 2] == x[2])"),
    (r#"[long("x"), long("x"), long("x")]"#, "int(x[i % 2] < x[2])"),
    (r#"[long("x"), long("x"), long("x")]"#, "x.push(x[i % 2]).sort().len()"),
    (r#"[long("x"), long("x"), long("x")]"#, "int(x[i % 2].starts_with(x[2]))"),
    (r#"[long("x"), long("x"), long("x")]"#, "int(x[i % 2].ends_with(x[2]))"),
    (r#"[long("x"), long("y")]"#, r#"int(dict().insert("", 1).contains(x[i % 2]))"#),
    (r#"[long("x"), long("y")]"#, r#"x[i % 2].split(",").len()"#),
    (r#"["0".repeat(100_000), "1"]"#, "x[i % 2].parse_int().or(0)"),
    (r#"["0".repeat(100_000), "1"]"#, "x[i % 2].parse_float().or(0.0) as Int"),
    ("[1e300, 1e301]", r#""${x[i % 2]:.700}".len()"#),
    ("[range(1_000_000), range(1_000_000)]", "int(x[i % 2] == x[1 - i % 2])"),
    ("range(500_000)", "{ var copy = x; copy[i] = 0; copy[1] + x[i] }"),
    ("range(30_000).fold(dict(), |d, n| d.insert(n, n))", "x.remove(i).keys().len()"),
    ("range(500_000)", "x.insert(1, i).len()"),
    ("range(500_000)", "x.remove(1 + i % 2).len()"),
    (r#""x".repeat(100_000)"#, "{ print(x); i }"),
    ("1", "save(x + i)"),
];

/// An engine on a clock of its own, with the handler `start`, and a way to set the clock back.
fn on_a_fake_clock(engine: &Engine) -> (Engine, impl Fn()) {
    let platform = Arc::new(InMemory { tick: Duration::from_secs(1), ..InMemory::default() });
    let clock = platform.clone();
    let start = move || {
        clock.readings.store(READINGS - READINGS_LEFT, Ordering::Relaxed);
        Ok(())
    };
    engine.register("test", "start", [], start).unwrap();
    let timeout = Some(Duration::from_secs(READINGS));
    let tuning = Tuning { platform: platform.clone(), ..Tuning::default() };
    let engine =
        engine.clone().with_limits(Limits { timeout, ..engine.limits() }).with_tuning(tuning);
    (engine, move || platform.readings.store(0, Ordering::Relaxed))
}

fn each_times_out(cases: &[(&str, &str)], turns: i64) {
    with_the_tree(|engine| {
        let (engine, rewind) = on_a_fake_clock(&engine);
        for (operand, costly) in cases {
            let source = format!(
                "{DECLARATIONS} pub fn run(turns: Int) -> Int {{
                    let x = {operand};
                    var total = 0;
                    start();
                    for i in 0..turns {{ total += i + {costly}; }}
                    total
                }}"
            );
            let script = compile(&engine, &source);
            let outcomes = [0, turns].map(|turns| {
                rewind();
                script.call::<i64>("run", turns).map_err(|error| error.code().map(str::to_owned))
            });
            assert_eq!(outcomes, [Ok(0), Err(Some("timeout".into()))], "{costly} of {operand}");
        }
    });
}

#[test]
fn one_long_step_times_out() {
    each_times_out(LONG_STEPS, 1);
}

#[test]
fn a_few_costly_turns_time_out() {
    each_times_out(COSTLY_TURNS, 100);
}

#[test]
fn reading_a_costly_constant_counts_its_steps_and_no_time() {
    let source = r#"
        extern "test" fn start();
        const SQUARES: [Int] = range(100_000).map(|n| n * n);
        pub fn run(turns: Int) -> Int {
            var total = SQUARES[0];
            start();
            for i in 0..turns { total += SQUARES[i]; }
            total
        }"#;
    with_the_tree(|engine| {
        let (engine, rewind) = on_a_fake_clock(&engine);
        let script = compile(&engine, source);
        let run = script.function("run").unwrap();
        let steps = run.measure::<i64>(20).stats.steps.unwrap();
        assert!(steps > 21 * 100_000, "{steps}");
        rewind();
        assert_eq!(run.with_steps(steps + 1).call::<i64>(20).unwrap(), 2470);
        for budget in [steps, steps / 2] {
            rewind();
            assert_eq!(code(run.with_steps(budget).call::<i64>(20)), "budget_exhausted");
        }
    });
}

#[test]
fn what_only_the_ir_can_say_times_out() {
    const TEXT: &str = r#"call "ribo/text" repeat(text: "0", count: 1000000).value"#;
    const ZEROS: &str = "builtin map(collection: builtin range(n: 200000), fn: fn(n) => 0)";
    let cases = [
        (ZEROS, r#"call "ribo/dict" len(dict: new "ribo/dict" {keys: x, values: x})"#),
        (TEXT, r#"new "app/tagged" {`$variant`: x}"#),
        (TEXT, r#"call "ribo/text" format(value: 1, spec: x)"#),
        (TEXT, "builtin `group-by`(collection: [1, 2], fn: fn(n) => x)"),
    ];
    with_the_tree(|engine| {
        let (engine, rewind) = on_a_fake_clock(&engine);
        for (operand, costly) in cases {
            let text = format!(
                r#"fn turns(n, x) = if n then (let _ = {costly} in @turns(n: n - 1, x: x)) else 0;
                root = let x = {operand}, _ = call "test" start() in @turns(n: 20, x: x);"#
            );
            rewind();
            assert_eq!(
                code(load_ir(&engine, &text).call::<i64>("main", ())),
                "timeout",
                "{costly}"
            );
        }
    });
}

#[test]
fn a_long_step_in_a_cell_ends_and_lets_the_write_commit() {
    with_the_tree(|engine| {
        let (engine, rewind) = on_a_fake_clock(&engine);
        let source = r#"
            extern "test" fn start();
            input copies: Int at "copies";
            cell size: Int at "size" = {
                let key = ["x".repeat(10_000_000); copies];
                start();
                dict().insert(key, 1).len()
            };"#;
        engine.put("copies", &0).unwrap();
        engine.install(&compile(&engine, source)).unwrap();
        rewind();
        assert!(engine.put("copies", &100_000).unwrap().failed.contains("size"));
        assert_eq!(code(engine.get::<i64>("size")), "timeout");
        rewind();
        engine.put("copies", &1).unwrap();
        assert_eq!(engine.get::<i64>("size").unwrap(), 1);
    });
}

#[test]
fn a_long_search_makes_one_quick_pass_or_is_refused() {
    let source = r#"pub fn search(pattern: Text, text: Text) -> (Bool, [Text], Option<[Text]>, Text) {
        let it = regex(pattern);
        (it.is_match(text), it.find_all(text), it.captures(text), it.replace(text, r"<$1>"))
    }"#;
    let script = compile(&Engine::new().unwrap().with_memo(false), source);
    let (token, unlimited) = (ribo::CancelToken::new(), Limits::default());
    let patient = script.function("search").unwrap().with_limits(unlimited);
    let (hurried, padding) = (patient.with_cancel(&token), "y{2000}|");
    let text = "é, ab=12 and c=345.".repeat(2) + &" ".repeat(3000);
    for pattern in [r"([a-z]+)=([0-9]*)", "(x*)", r"(?m)( )$", "(never)"] {
        let arguments = (format!("{padding}{pattern}"), &text);
        let expected: serde_json::Value = patient.call(arguments.clone()).unwrap();
        assert_eq!(hurried.call::<serde_json::Value>(arguments).unwrap(), expected, "{pattern}");
    }
    let noise = String::from_iter((0..20_000_u32).map(|n| format!("{:b}", n.wrapping_mul(n))));
    for (pattern, text) in [("[01]*1[01]{900}[^01]", &noise), (r"y{2000}|\bc\b", &text)] {
        assert_eq!(code(hurried.call::<serde_json::Value>((pattern, text))), "timeout");
    }
}
