//! Reactive cells, through the library.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ribo::{Change, Engine, Limits, Tier};
use serde_json::Value;

use crate::{code, compile, load_ir, message, on_every_tier, with_the_tree};

#[track_caller]
fn install(engine: &Engine, source: &str) -> ribo::Settled {
    engine.install(&compile(engine, source)).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn int(engine: &Engine, path: &str) -> i64 {
    engine.get(path).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn each_dependent_runs_once_in_order_and_only_as_far_as_results_change() {
    with_the_tree(|engine| {
        let log = Arc::new(Mutex::new(String::new()));
        let written = log.clone();
        engine.on_print(move |name| written.lock().unwrap().push_str(name));
        let ran = || std::mem::take(&mut *log.lock().unwrap());
        engine.put_all([("x", 1), ("y", 0)]).unwrap();
        // Installed last to first, and named against the order in which they must run.
        install(
            &engine,
            r#"input x: Int at "x"; input c: Int at "c"; input d: Int at "d";
            cell a: Int at "a" = { print("a"); x + c + d };"#,
        );
        install(
            &engine,
            r#"input x: Int at "x"; input y: Int at "y";
            cell c: Int at "c" = { print("c"); d * 10 };
            cell d: Int at "d" = { print("d"); x + y };
            cell sign: Bool at "z" = { print("s"); x > 0 };
            cell word: Text at "w" = { print("w"); if sign { "up" } else { "down" } };
            cell other: Int at "o" = { print("o"); y };"#,
        );
        assert_eq!((int(&engine, "a"), ran().len()), (12, 7));

        assert_eq!(engine.put("x", &2).unwrap().evaluated, 4);
        assert_eq!((int(&engine, "a"), &*ran()), (24, "dsca"));
        assert_eq!(engine.put("x", &2).unwrap().evaluated, 0);
        engine.put_all([("x", -1), ("y", 3)]).unwrap();
        assert_eq!((int(&engine, "a"), &*ran()), (21, "doswa"));
    });
}

#[test]
fn a_long_chain_settles() {
    for (tier, length) in [(Tier::Interp, 2000), (Tier::Native, 40)] {
        let engine = Engine::new().unwrap().with_tier(tier).allow_read("*").allow_write("*");
        let link = |n| format!("cell \"c/{n}\" fn c{n} = (tree \"c/{}\").value + 1;\n", n - 1);
        let text = String::from_iter((1..=length).map(link)) + "root = null;";
        let start = |value| engine.put("c/0", &serde_json::json!({ "value": value })).unwrap();
        start(0);
        assert_eq!(engine.install(&load_ir(&engine, &text)).unwrap().evaluated, length);
        assert_eq!(start(7).evaluated, length);
        assert_eq!(int(&engine, &format!("c/{length}")), length as i64 + 7);
    }
}

#[test]
fn a_cycle_that_settles_stays_alive() {
    with_the_tree(|engine| {
        engine.put_all([("goal", 5), ("a", 0), ("b", 0)]).unwrap();
        install(
            &engine,
            r#"input goal: Int at "goal";
            cell a: Int at "a" = (b + 1).min(goal);
            cell b: Int at "b" = a;
            cell after: Int at "after" = { print("once"); b * 2 };"#,
        );
        let runs = Arc::new(Mutex::new(0));
        let counted = runs.clone();
        engine.on_print(move |_| *counted.lock().unwrap() += 1);
        assert_eq!(int(&engine, "after"), 10);
        engine.put("goal", &12).unwrap();
        assert_eq!((int(&engine, "after"), *runs.lock().unwrap()), (24, 1));
    });
}

#[test]
fn a_cycle_that_does_not_settle_is_frozen_until_it_is_installed_again() {
    with_the_tree(|engine| {
        let source = r#"input on: Bool at "on";
            cell a: Int at "a" = if on { b + 1 } else { 0 };
            cell b: Int at "b" = a + 1;
            cell after: Int at "after" = b;
            cell apart: Bool at "apart" = !on;"#;
        engine.put("on", &false).unwrap();
        install(&engine, source);
        assert_eq!(int(&engine, "after"), 1);
        engine.put("on", &true).unwrap();
        assert!(!engine.get::<bool>("apart").unwrap());
        engine.put("on", &false).unwrap();
        for path in ["a", "b", "after"] {
            assert_eq!(code(engine.get::<i64>(path)), "cascade_limit");
        }
        assert!(message(engine.put("a", &0)).contains("frozen"));
        install(&engine, source);
        assert_eq!(int(&engine, "after"), 1);
    });
}

#[test]
fn a_write_gives_a_cycle_its_first_value() {
    with_the_tree(|engine| {
        install(
            &engine,
            r#"cell a: Int at "a" = b / 2 + 4; cell b: Int at "b" = a; cell n: Int at "n" = n + 1;"#,
        );
        assert_eq!(code(engine.get::<i64>("a")), "not_found");
        engine.put_all([("a", 0), ("n", 0)]).unwrap();
        assert_eq!((int(&engine, "a"), int(&engine, "b")), (7, 7));
        assert_eq!(code(engine.get::<i64>("n")), "cascade_limit");
    });
}

#[test]
fn a_failing_cell_holds_its_error_and_recovers() {
    with_the_tree(|engine| {
        let engine = engine.with_limits(Limits { steps: Some(10_000), ..Limits::default() });
        let source = "input n: Int at \"n\";\ncell share: Int at \"share\" = 12 / n;\n\
            cell twice: Int at \"twice\" = share * 2;\n\
            cell count: Int at \"count\" = { var i = 0; while i != n { i += 1; } i };";
        assert_eq!(install(&engine, source).failed.len(), 3);
        assert_eq!(code(engine.get::<i64>("twice")), "not_found");
        engine.put("n", &0).unwrap();
        assert_eq!(code(engine.get::<i64>("twice")), "division_by_zero");
        assert!(engine.get::<i64>("share").unwrap_err().to_string().contains("script.ribo:2:30"));
        engine.put("n", "three").unwrap();
        assert_eq!(code(engine.get::<i64>("share")), "type_mismatch");
        engine.put("n", &-1).unwrap();
        assert_eq!(
            (&*code(engine.get::<i64>("count")), int(&engine, "twice")),
            ("budget_exhausted", -24)
        );
        assert!(engine.put("n", &3).unwrap().failed.is_empty());
        assert_eq!((int(&engine, "twice"), int(&engine, "count")), (8, 3));
        engine.remove("n").unwrap();
        assert_eq!(code(engine.get::<i64>("twice")), "not_found");
    });
}

#[test]
fn installing_refuses_what_the_grants_do_not_cover() {
    on_every_tier(|engine| {
        let grants = ribo::Grants {
            read: vec!["in/*".into()],
            write: vec!["out/*".into()],
            ..Default::default()
        };
        let engine = engine.with_grants(grants);
        let fine = r#"cell fine: Int at "out/fine" = 1;"#;
        for (source, refusal) in [
            (r#"cell c: Int at "in/c" = 1;"#, "write `in/c`, as the cell at `in/c`"),
            (
                r#"input x: Int at "secret"; fn f(n: Int) -> Int { if n > 0 { x } else { 0 } } cell c: Int at "out/c" = f(0);"#,
                "read `secret`",
            ),
            (
                r#"extern "app" fn f() -> Int; cell c: [Int] at "out/c" = range(0).map(|_| f());"#,
                "call `app`",
            ),
            (r#"cell c: () at "out/c" = store("in/x", 1);"#, "write `in/x`"),
        ] {
            let outcome = || engine.install(&compile(&engine, &[fine, source].concat()));
            assert_eq!(code(outcome()), "permission_denied");
            assert!(message(outcome()).contains(refusal), "{}", message(outcome()));
        }
        let twice =
            engine.install(&compile(&engine, &format!(r#"{fine} cell c: Int at "out/fine" = 2;"#)));
        assert_eq!(message(twice), "two cells are at `out/fine`");
        assert_eq!([engine.list("").unwrap(), engine.list("system").unwrap()].concat(), [""; 0]);
    });
}

#[test]
fn a_cell_keeps_its_grants_and_owns_its_path() {
    with_the_tree(|engine| {
        let narrow =
            engine.clone().with_grants(Default::default()).allow_read("to").allow_write("out/*");
        install(&narrow, r#"input to: Text at "to"; cell c: () at "out/c" = store(to, 1);"#);
        install(&engine, r#"input x: Int at "out/x"; cell y: Int at "y" = x + 1;"#);
        engine.put("to", "elsewhere").unwrap();
        assert_eq!(code(engine.get::<()>("out/c")), "permission_denied");
        engine.put("to", "out/x").unwrap();
        assert_eq!(int(&engine, "y"), 2);

        let refusal = "cannot write `y`: it holds the result of an installed cell";
        assert_eq!(message(engine.put_all([("z", 1), ("y", 1)])), refusal);
        assert_eq!(message(engine.remove("y")), refusal);
        assert_eq!(code(engine.get::<i64>("z")), "not_found");
    });
}

#[test]
fn a_program_sees_the_cells_follow_its_own_writes() {
    on_every_tier(|engine| {
        let source = r#"input n: Int at "n"; cell twice: Int at "twice" = n * 2;
            fn main() -> [Int] { range(3).map(|i| { store("n", i); twice }) }"#;
        install(&engine.clone().allow_read("*").allow_write("*"), source);
        let script = compile(&engine.allow_read("*").allow_write("n"), source);
        assert_eq!(script.call::<Vec<i64>>("main", ()).unwrap(), [0, 2, 4]);
    });
}

#[test]
fn installing_again_replaces_and_uninstalling_leaves_the_value() {
    with_the_tree(|engine| {
        engine.put_all([("n", 1), ("m", 5)]).unwrap();
        install(
            &engine,
            r#"input n: Int at "n"; cell c: Int at "c" = n; cell d: Int at "d" = c + 1;"#,
        );
        let script = compile(&engine, r#"input m: Int at "m"; cell c: Int at "c" = m;"#);
        engine.install(&script).unwrap();
        assert_eq!((engine.put("n", &2).unwrap().evaluated, int(&engine, "d")), (0, 6));
        assert_eq!(engine.uninstall(&script).unwrap(), ["c"]);
        assert_eq!((engine.put("m", &9).unwrap().evaluated, int(&engine, "c")), (0, 5));
        engine.put("c", &20).unwrap();
        assert_eq!(int(&engine, "d"), 21);
        assert_eq!(engine.uninstall_at("d").unwrap(), ["d"]);
        assert_eq!(engine.list("system").unwrap(), [""; 0]);
    });
}

#[test]
fn an_expression_is_installed_as_the_specification_has_it() {
    with_the_tree(|engine| {
        engine.put("app/f/n", &serde_json::json!({"value": 4})).unwrap();
        engine
            .install_at("app/f", &load_ir(&engine, r#"root = (relative tree "n").value * 2;"#))
            .unwrap();
        assert_eq!(int(&engine, "app/f/result"), 8);
        // The name is the SHA-256 of `app/f` in base32.
        let record: Value = engine
            .get("system/compute/processes/6ubww77vbfm7sk3kwpnmkfnz42neerhzoizothaw2lu7e5nhjspq")
            .unwrap();
        let fields = ["root_expression_path", "result_path", "status"].map(|key| &record[key]);
        assert_eq!(fields, ["app/f", "app/f/result", "active"]);
        assert_eq!(engine.uninstall_at("app/f").unwrap(), ["app/f/result"]);
    });
}

#[test]
fn a_cell_follows_what_the_code_that_it_looks_up_reads() {
    with_the_tree(|engine| {
        install(&engine, r#"input f: Int at "f"; cell c: Int at "c" = f;"#);
        engine.put("n", &serde_json::json!({"value": 1})).unwrap();
        engine.install_at("f", &load_ir(&engine, r#"root = (tree "n").value + 1;"#)).unwrap();
        assert_eq!(int(&engine, "c"), 2);
        engine.put("n", &serde_json::json!({"value": 5})).unwrap();
        assert_eq!(int(&engine, "c"), 6);
    });
}

#[test]
fn no_reader_sees_a_half_updated_tree() {
    #[cfg(feature = "sqlite")]
    let home = tempfile::tempdir().unwrap();
    let stores = [
        (ribo::Store::in_memory(), Tier::Interp),
        #[cfg(feature = "sqlite")]
        (
            ribo::Store::open_with(
                home.path(),
                ribo::store::Options { secret_file: None, ..Default::default() },
            ),
            Tier::Native,
        ),
    ];
    for (store, tier) in stores {
        let engine = Engine::with_store(store.unwrap());
        let engine = engine.with_tier(tier).allow_read("*").allow_write("*");
        let script = compile(
            &engine,
            r#"input n: Int at "n"; cell a: Int at "a" = n + 1; cell b: Int at "b" = a + 1;
            fn main() -> (Int, Int, Int) { (n, a, b) }"#,
        );
        engine.put("n", &0).unwrap();
        engine.install(&script).unwrap();
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            let writer = scope.spawn(|| {
                (1..).take_while(|_| !is_done.load(Ordering::Relaxed)).for_each(|n: i64| {
                    engine.put("n", &n).unwrap();
                    thread::sleep(Duration::from_micros(200));
                })
            });
            let mut seen = Vec::new();
            while seen.len() < 40 && seen.iter().all(Result::is_ok) && !writer.is_finished() {
                seen.push(script.call::<(i64, i64, i64)>("main", ()).map_err(|it| it.to_string()));
                seen.dedup();
            }
            is_done.store(true, Ordering::Relaxed);
            for reading in seen {
                let (n, a, b) = reading.unwrap();
                assert_eq!((a, b), (n + 1, n + 2));
            }
        });
    }
}

#[test]
fn a_watch_reports_the_state_and_then_each_change() {
    with_the_tree(|engine| {
        engine.put("shop/n", &1).unwrap();
        install(&engine, r#"input n: Int at "shop/n"; cell share: Int at "shop/share" = 6 / n;"#);
        let mut watch = engine.watch("shop").unwrap();
        let mut changes = || {
            let shown = |Change { path, json }| format!("{path}={}", json.unwrap_or_default());
            Vec::from_iter(watch.wait(Duration::ZERO).unwrap().into_iter().map(shown)).join(" ")
        };
        assert_eq!(changes(), "shop/n=1 shop/share=6");
        engine.put("elsewhere", &1).unwrap();
        assert_eq!(changes(), "");
        engine.remove("shop/n").unwrap();
        assert_eq!(changes(), r#"shop/n= shop/share={"error":"not_found"}"#);
    });
}
